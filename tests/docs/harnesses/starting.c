#include "harness.h"

#include <mpi.h>

#include "without-a-launcher.inc"

int main(void)
{
    anax_comm *comm;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(comm_from_mpi(MPI_COMM_WORLD, &comm));
    assert(anax_comm_rank(comm) == rank);

    float values[2];
    compute(values, 2);
    CHECK(anax_allreduce(comm, values, values, 2, ANAX_F32, ANAX_SUM, NULL));
    expect_summed(values, 2);
    CHECK(anax_comm_destroy(comm));
    return MPI_Finalize();
}
