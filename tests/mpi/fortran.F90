! Makes the same calls through the binding that the argument names. It passes without the preload too.
program fortran
    character(16) :: binding
    call get_command_argument(1, binding)
    if (binding == 'mpif.h') call through_header()
    if (binding == 'mpi') call through_module()
    if (binding == 'mpi_f08') call through_f08()
end program

#define HANDLE(kind) integer
#define NUMBER_OF(handle) handle

subroutine through_header()
    implicit none
    include 'mpif.h'
#include "fortran_calls.inc"
end subroutine

subroutine through_module()
    use mpi
    implicit none
#include "fortran_calls.inc"
end subroutine

#undef HANDLE
#undef NUMBER_OF
#define HANDLE(kind) type(kind)
#define NUMBER_OF(handle) handle%MPI_VAL

subroutine through_f08()
    use mpi_f08
    implicit none
#include "fortran_calls.inc"
end subroutine
