! The body of each subroutine in fortran.F90, for 2 ranks.
interface
    subroutine sum_and_wait_in_c(comm, term) bind(c)
        use iso_c_binding
        integer(c_int) :: comm, term
    end subroutine
end interface
HANDLE(MPI_Comm) :: reversed
HANDLE(MPI_Datatype) :: absolute
integer :: rank, error, term, total
integer, volatile :: hidden
integer(MPI_ADDRESS_KIND) :: address(1)
double precision :: located(2)
logical :: flags(2)
complex :: factor

call MPI_Init(error)
call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)

term = rank + 1
if (rank == 0) then
    call sum_and_wait_in_c(NUMBER_OF(reversed), term)
else
    call MPI_Allreduce(MPI_IN_PLACE, term, 1, MPI_INTEGER, MPI_SUM, reversed, error)
    call MPI_Barrier(reversed, error)
end if
if (term /= 3) error stop 'the sum with C is wrong'

call MPI_Scan(rank + 1, total, 1, MPI_INTEGER, MPI_SUM, reversed, error)
if (total /= 3 - rank) error stop 'the scan is wrong'
call MPI_Comm_free(reversed, error)
if (reversed /= MPI_COMM_NULL) error stop 'the communicator was not freed'

located = [5 - rank, rank]
call MPI_Allreduce(MPI_IN_PLACE, located, 1, MPI_2DOUBLE_PRECISION, MPI_MINLOC, MPI_COMM_WORLD, error)
if (any(located /= [4, 1])) error stop 'the minimum is wrong'

flags = [.true., rank == 0]
call MPI_Allreduce(MPI_IN_PLACE, flags, 2, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, error)
if (.not. flags(1) .or. flags(2)) error stop 'the conjunction is wrong'

factor = cmplx(1 + rank, 1)
call MPI_Allreduce(MPI_IN_PLACE, factor, 1, MPI_COMPLEX, MPI_PROD, MPI_COMM_WORLD, error)
if (factor /= (1, 3)) error stop 'the product is wrong'

hidden = 7 + rank
call MPI_Get_address(hidden, address(1), error)
call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, error)
call MPI_Type_commit(absolute, error)
call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, error)
call MPI_Type_free(absolute, error)
if (hidden /= 8) error stop 'the broadcast from MPI_BOTTOM is wrong'

if (rank == 0) call MPI_Send(term, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
if (rank == 1) call MPI_Recv(term, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
call MPI_Finalize(error)
