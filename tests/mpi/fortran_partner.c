/* One rank's side of calls that the other makes from Fortran. */
#include <mpi.h>

void sum_and_wait_in_c(const MPI_Fint *comm, int *term);

void sum_and_wait_in_c(const MPI_Fint *comm, int *term)
{
    MPI_Allreduce(MPI_IN_PLACE, term, 1, MPI_INTEGER, MPI_SUM, MPI_Comm_f2c(*comm));
    MPI_Barrier(MPI_Comm_f2c(*comm));
}
