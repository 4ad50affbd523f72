#include "boot/meeting.h"

#include "base/clock.h"
#include "base/error.h"
#include "boot/rendezvous.h"

/* How long a rank that gives up waits for the root's fuller account. */
#define LAST_WORD (250 * MILLISECOND)

/* How long a rank that has failed already tries to reach the root. */
#define EXCUSE_SECONDS 5.0

static anax_status about_root(const struct meeting *meeting, anax_status status)
{
    if ((status != ANAX_ERR_PEER && status != ANAX_ERR_TIMEOUT) || meeting->visit.was_interrupted)
        return status;
    return FAIL(status,
                "the process that made the id (rank 0 or the launcher, usually) cannot be reached: "
                "%s. It must run on this host until all ranks have joined, and an id serves only "
                "one communicator",
                anax_last_error());
}

anax_status meeting_join(struct meeting *meeting, const struct pass *pass, int rank, int size,
                         const struct token *own_service, const struct patience *patience)
{
    *meeting = (struct meeting){
        .rank = rank, .size = size, .is_at_root = token_equal(own_service, &pass->service)};
    const anax_status status = about_root(meeting, visit_begin(&meeting->visit, pass, patience));
    meeting->is_over = status != ANAX_OK;
    return status;
}

anax_status meeting_excuse(const struct pass *pass, int rank, int size, anax_status status)
{
    struct excuse excuse = {.header = {.rank = rank, .size = size}};
    struct visit visit;
    failure_capture(&excuse.failure, status);
    if (visit_begin(&visit, pass, &(struct patience){.timeout = EXCUSE_SECONDS}) == ANAX_OK)
        visit_send(&visit, FRAME_EXCUSE, &excuse, sizeof excuse);
    visit_end(&visit);
    return failure_raise(&excuse.failure);
}

static anax_status read_failure(struct meeting *meeting)
{
    struct failure failure;
    meeting->is_over = true;
    TRY(about_root(meeting, visit_read(&meeting->visit, &failure, sizeof failure)));
    return failure.status ? failure_raise(&failure) : FAIL(ANAX_ERR_PEER, "start-up failed");
}

anax_status meeting_exchange(struct meeting *meeting, const void *card, size_t card_bytes,
                             void *table, bool is_last)
{
    struct {
        struct card_header header;
        char card[MOST_REQUEST_BYTES - sizeof(struct card_header)];
    } request = {.header = {meeting->rank, meeting->size, is_last, meeting->is_at_root}};
    memcpy(request.card, card, card_bytes);
    /* If the root has hung up, the reason that it gave first is still there to read. */
    const anax_status sent =
        visit_send(&meeting->visit, FRAME_CARD, &request, sizeof request.header + card_bytes);
    if (sent != ANAX_ERR_PEER)
        TRY(about_root(meeting, sent));

    struct frame reply;
    TRY(about_root(meeting, visit_read(&meeting->visit, &reply, sizeof reply)));
    if (reply.kind == FRAME_FAILURE)
        return read_failure(meeting);
    if (reply.kind != FRAME_TABLE || reply.bytes != (size_t)meeting->size * card_bytes)
        return FAIL(ANAX_ERR_PEER, "the process that made the id sent a malformed reply");
    TRY(about_root(meeting, visit_read(&meeting->visit, table, reply.bytes)));
    meeting->is_over = is_last;
    return ANAX_OK;
}

static anax_status give_up(struct meeting *meeting, anax_status status)
{
    struct failure own;
    struct frame reply;
    failure_capture(&own, status);
    meeting->visit.patience.interrupt = NULL;
    meeting->visit.deadline = clock_now() + LAST_WORD;
    visit_send(&meeting->visit, FRAME_FAILURE, &own, sizeof own);
    const bool root_knows_more = status == ANAX_ERR_TIMEOUT || status == ANAX_ERR_PEER;
    if (root_knows_more && visit_read(&meeting->visit, &reply, sizeof reply) == ANAX_OK &&
        reply.kind == FRAME_FAILURE)
        return read_failure(meeting);
    return failure_raise(&own);
}

anax_status meeting_leave(struct meeting *meeting, anax_status status)
{
    if (status != ANAX_OK && !meeting->is_over)
        status = give_up(meeting, status);
    visit_end(&meeting->visit);
    return status;
}
