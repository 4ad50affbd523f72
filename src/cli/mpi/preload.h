/* anax run --mpi: starting an MPI program under its own launcher, with libanax-mpi preloaded. */
#ifndef ANAX_CLI_MPI_PRELOAD_H
#define ANAX_CLI_MPI_PRELOAD_H

/* "openmpi" and "mpich"; NULL past the last. */
const char *mpi_family_name(int family);

/* Becomes the launcher. A negative `family` is the program's own, or else libanax-mpi.so's. */
_Noreturn void mpi_run_preloaded(int family, int ranks, char *const *program);

#endif
