/* How a communicator fails. */
#include "base/log.h"
#include "base/text.h"
#include "engine/hearsay.h"
#include "engine/signature.h"

enum { CALLS_LOGGED = 8 };

static void log_call(const anax_comm *comm, int rank, uint64_t call)
{
    anax_signature signature;
    if (!signature_of(comm, rank, call, &signature))
        return;
    struct text text = {0};
    signature_describe(&text, &signature, false);
    log_line("rank %d, call %llu: %s%s", rank, (unsigned long long)(call - counter_origin),
             text.chars,
             load_acquire(&page_of(comm, rank)->completed) < call ? ", unfinished" : "");
}

static void log_message(const struct rank_page *page, int rank, uint64_t number)
{
    anax_signature signature;
    if (!shown_call_read(&page->messages[number % MESSAGES_SHOWN], number, &signature))
        return;
    struct text text = {0};
    signature_describe(&text, &signature, true);
    log_line("rank %d, message %llu: %s", rank, (unsigned long long)number, text.chars);
}

static void log_last_calls(const anax_comm *comm, int rank)
{
    const struct rank_page *page = &comm->board->pages[rank];
    const uint64_t last = load_acquire(&page->entered);
    const uint64_t messages = load_acquire(&page->messages_begun);
    for (uint64_t back = MIN(last - counter_origin, CALLS_LOGGED); back > 0; back--)
        log_call(comm, rank, last - back + 1);
    for (uint64_t back = MIN(messages, MESSAGES_SHOWN); back > 0; back--)
        log_message(page, rank, messages - back + 1);
}

/* Each rank logs its own calls. A dead rank's outlive it on the board, so a neighbour logs those.
 */
static void log_failure(const anax_comm *comm)
{
    struct board *board = comm->board;
    if (atomic_exchange(&comm->page->has_logged, true))
        return;
    log_line("the communicator has failed on rank %d: %s", comm->rank, anax_last_error());
    log_last_calls(comm, comm->rank);
    for (int rank = 0; rank < comm->size; rank++)
        if (!is_afar(comm, rank) && load_acquire(&board->pages[rank].has_died) &&
            !atomic_exchange(&board->pages[rank].has_logged, true))
            log_last_calls(comm, rank);
}

anax_status comm_failure(const anax_comm *comm)
{
    watch_spread(comm->transport);
    const anax_status status = board_failure(comm->board, comm->size);
    if (load_relaxed(&log_level) >= LOG_INFO)
        log_failure(comm);
    return status;
}

anax_status comm_fail(anax_comm *comm, anax_status status)
{
    board_fail(comm->board, comm->size, comm->rank, comm->rank, status);
    return comm_failure(comm);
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
