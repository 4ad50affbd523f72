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
    if (meeting->rank_at_root < 0)
        return FAIL(status,
                    "the process that made the id (rank 0 or the launcher, usually) cannot be "
                    "reached: %s. It must run until all ranks have joined, and an id serves only "
                    "one communicator",
                    anax_last_error());
    if (status == ANAX_ERR_PEER && meeting->visit.socket >= 0)
        return FAIL(status, "rank %d died during start-up; see its output", meeting->rank_at_root);
    return FAIL(status, "rank %d, at which the ranks meet, cannot be reached: %s",
                meeting->rank_at_root, anax_last_error());
}

/* Waits a moment for the answer: if the root is in this process, it must have told the others
 * before the process ends. */
static anax_status send_excuse(struct visit *visit, int rank, int size, anax_status status)
{
    struct excuse excuse = {.header = {.rank = rank, .size = size}};
    struct frame reply;
    failure_capture(&excuse.failure, status);
    visit->patience.interrupt = NULL;
    visit->deadline = clock_now() + LAST_WORD;
    if (visit_send(visit, FRAME_EXCUSE, &excuse, sizeof excuse) == ANAX_OK)
        visit_read(visit, &reply, sizeof reply);
    return failure_raise(&excuse.failure);
}

anax_status meeting_attend(struct meeting *meeting, const struct invitation *invitation,
                           const struct token *own_service, const struct patience *patience)
{
    const struct pass *pass = &invitation->pass;
    const int rank = invitation->rank, size = invitation->size;
    *meeting = (struct meeting){.rank = rank,
                                .size = size,
                                .rank_at_root = pass->traits & PASS_LEADS_TO_RANK_0 ? 0 : -1,
                                .is_at_root = token_equal(own_service, &pass->service),
                                .is_over = true};
    TRY(about_root(meeting, visit_begin(&meeting->visit, pass, patience)));
    const anax_status status =
        venue_choose(invitation->interface, meeting->visit.socket, &meeting->choice);
    if (status != ANAX_OK)
        return send_excuse(&meeting->visit, rank, size, status);
    meeting->is_over = false;
    return ANAX_OK;
}

anax_status meeting_excuse(const struct pass *pass, int rank, int size, anax_status status)
{
    struct failure own;
    struct visit visit;
    failure_capture(&own, status);
    if (visit_begin(&visit, pass, &(struct patience){.timeout = EXCUSE_SECONDS}) == ANAX_OK)
        send_excuse(&visit, rank, size, failure_raise(&own));
    visit_end(&visit);
    return failure_raise(&own);
}

/* Reads the header of the next table or failure. */
static anax_status read_reply(struct meeting *meeting, struct frame *reply)
{
    for (;;) {
        int32_t rank;
        TRY(visit_read(&meeting->visit, reply, sizeof *reply));
        if (reply->kind != FRAME_ROOT || reply->bytes != sizeof rank)
            return ANAX_OK;
        TRY(visit_read(&meeting->visit, &rank, sizeof rank));
        if (meeting->rank_at_root < 0 && rank < meeting->size)
            meeting->rank_at_root = rank;
    }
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
    } request = {.header = {meeting->rank, meeting->size, is_last, meeting->is_at_root,
                            interface_families(&meeting->choice)}};
    if (card_bytes > sizeof request.card)
        return FAIL(ANAX_ERR_UNSUPPORTED, "a card of %zu bytes is too large", card_bytes);
    if (card_bytes)
        memcpy(request.card, card, card_bytes);
    /* If the root has hung up, the reason that it gave first is still there to read. */
    const anax_status sent =
        visit_send(&meeting->visit, FRAME_CARD, &request, sizeof request.header + card_bytes);
    if (sent != ANAX_ERR_PEER)
        TRY(about_root(meeting, sent));

    struct frame reply;
    const size_t table_bytes = (size_t)meeting->size * card_bytes;
    TRY(about_root(meeting, read_reply(meeting, &reply)));
    if (reply.kind == FRAME_FAILURE)
        return read_failure(meeting);
    if (reply.kind != FRAME_TABLE || reply.bytes != sizeof meeting->venue + table_bytes)
        return FAIL(ANAX_ERR_PEER, "the process that made the id sent a malformed reply");
    TRY(about_root(meeting, visit_read(&meeting->visit, &meeting->venue, sizeof meeting->venue)));
    TRY(about_root(meeting, visit_read(&meeting->visit, table, table_bytes)));
    meeting->is_over = is_last;
    return ANAX_OK;
}

anax_status meeting_own_address(struct meeting *meeting, struct sockaddr_storage *address)
{
    struct address own;
    TRY(venue_address(&meeting->venue, &meeting->choice, &own));
    address_to_socket(&own, address);
    return ANAX_OK;
}

/* A rank of the root's process waits for the reply in any case, lest it end the process before the
 * others have heard. */
static anax_status give_up(struct meeting *meeting, anax_status status)
{
    struct failure own;
    struct frame reply;
    failure_capture(&own, status);
    meeting->visit.patience.interrupt = NULL;
    meeting->visit.deadline = clock_now() + LAST_WORD;
    visit_send(&meeting->visit, FRAME_FAILURE, &own, sizeof own);
    const bool root_knows_more = status == ANAX_ERR_TIMEOUT || status == ANAX_ERR_PEER;
    if (!root_knows_more && !meeting->is_at_root)
        return failure_raise(&own);
    const anax_status answer = read_reply(meeting, &reply);
    if (root_knows_more && answer == ANAX_OK && reply.kind == FRAME_FAILURE)
        return read_failure(meeting);
    /* Only a root that has died hangs up without a word, and a peer that seemed gone may just have
     * noticed that first. */
    if (status == ANAX_ERR_PEER && answer == ANAX_ERR_PEER)
        return about_root(meeting, answer);
    return failure_raise(&own);
}

anax_status meeting_leave(struct meeting *meeting, anax_status status)
{
    if (status != ANAX_OK && !meeting->is_over)
        status = give_up(meeting, status);
    visit_end(&meeting->visit);
    return status;
}
