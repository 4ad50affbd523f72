/* How a communicator fails. */
#include "base/log.h"
#include "engine/comm.h"

anax_status comm_fail(anax_comm *comm, anax_status status)
{
    const bool is_first = !board_fails(comm->board, NOT_A_CALL);
    board_fail(comm->board, comm->size, comm->rank, comm->rank, status);
    if (is_first)
        LOG(LOG_INFO, "%s", anax_last_error());
    return board_failure(comm->board, comm->size);
}

anax_status anax_comm_abort(anax_comm *comm, const char *reason)
{
    TRY(check_comm(comm));
    struct failure before; /* `reason` may be the last error, which a success leaves alone */
    failure_capture(&before, ANAX_OK);
    comm_fail(comm, FAIL(ANAX_ERR_ABORTED, "rank %d aborted the communicator%s%s", comm->rank,
                         reason ? ": " : "", reason ? reason : ""));
    return failure_raise(&before);
}

anax_status anax_comm_status(anax_comm *comm)
{
    TRY(check_comm(comm));
    return comm_health(comm, NOT_A_CALL);
}
