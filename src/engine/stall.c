#include "engine/stall.h"

#include "engine/hearsay.h"
#include "engine/signature.h"

/* A rank that waits shows a sign of life more often than this. */
#define SILENCE (200 * MILLISECOND)

/* A wait for another host that ends sooner than this asks nothing. */
#define FIRST_INQUIRY (50 * MILLISECOND)
#define LONGEST_BETWEEN_INQUIRIES SECOND

/* News that a peer has gone may overtake its last data, or the failure that made it go. */
#define LAST_ECHO (200 * MILLISECOND)

enum { LATECOMERS_DESCRIBED = 4 };

struct scene {
    const anax_comm *comm;
    uint64_t call, now;
};

static void add_call(struct text *text, const anax_comm *comm, int rank, uint64_t call)
{
    anax_signature signature;
    if (signature_of(comm, rank, call, &signature))
        text_add(text, "%.*s, ", (int)sizeof signature.name, signature.name);
    text_add(text, "call %llu", (unsigned long long)(call - counter_origin));
}

static void add_whereabouts(struct text *text, const anax_comm *comm, int rank)
{
    const struct rank_page *page = page_of(comm, rank);
    const uint64_t entered = load_acquire(&page->entered);
    if (is_afar(comm, rank) && !watch_contact(comm->transport, rank).seen_at) {
        text_add(text, "where rank %d was is not known", rank);
        return;
    }
    if (entered <= counter_origin) {
        text_add(text, "rank %d has made no collective call", rank);
        return;
    }
    text_add(text, "rank %d %s ", rank,
             load_acquire(&page->completed) < entered ? "is in" : "last finished");
    add_call(text, comm, rank, entered);
}

/* Whether the peer will send no more. `is_certain` says that it has left in good order. */
static bool has_gone(const struct wait *wait, uint64_t now, uint64_t waited, bool *is_certain)
{
    const anax_comm *comm = wait->comm;
    *is_certain = load_acquire(&comm->board->pages[wait->peer].has_left);
    if (!is_afar(comm, wait->peer))
        return *is_certain;
    if (waited < FIRST_INQUIRY)
        return false;
    const uint64_t since = now - MIN(waited / 2, LONGEST_BETWEEN_INQUIRIES);
    const uint64_t gone_at = watch_inquire(comm->transport, wait->peer, since).gone_at;
    return gone_at && gone_at + LAST_ECHO < now;
}

anax_status stall_check_peer(const struct wait *wait, uint64_t now, uint64_t waited)
{
    anax_comm *comm = wait->comm;
    bool has_left;
    TRY(signatures_compare_known(comm, wait->peer));
    if (!has_gone(wait, now, waited, &has_left) || wait_is_met(wait))
        return ANAX_OK;
    if (is_afar(comm, wait->peer) && load_acquire(&comm->page->has_left))
        return comm_fail(comm,
                         FAIL(ANAX_ERR_PEER,
                              "rank %d made a call while it was exiting, when it had left the "
                              "network already; register that exit handler after making the "
                              "first communicator",
                              comm->rank));
    struct text text = {0};
    add_whereabouts(&text, comm, wait->peer);
    return comm_fail(
        comm, FAIL(ANAX_ERR_PEER,
                   "rank %d %sexited or destroyed the communicator while rank %d waits "
                   "for %s from it (%s); check that all ranks make the same calls",
                   wait->peer, has_left ? "" : "died, ", comm->rank, wait->awaited, text.chars));
}

static bool is_in_sight(const struct scene *scene, int rank)
{
    if (!is_afar(scene->comm, rank))
        return true;
    const struct contact contact = watch_contact(scene->comm->transport, rank);
    return contact.seen_at >= scene->now || contact.gone_at;
}

static bool is_out_of_sight(const void *context, int rank)
{
    return !is_in_sight(context, rank);
}

static bool is_late(const void *context, int rank)
{
    const struct scene *scene = context;
    return is_in_sight(scene, rank) &&
           load_acquire(&page_of(scene->comm, rank)->entered) < scene->call;
}

static bool is_silent(const void *context, int rank)
{
    const struct scene *scene = context;
    const struct rank_page *page = page_of(scene->comm, rank);
    return is_in_sight(scene, rank) && !is_late(context, rank) &&
           load_acquire(&page->completed) < scene->call &&
           load_relaxed(&page->stalled_at) + SILENCE < scene->now;
}

static void add_absentees(struct text *text, const struct scene *scene)
{
    struct text late = {0}, silent = {0};
    if (text_add_ranks(&late, scene->comm->size, is_late, scene)) {
        text_add(text, ". Not arrived: %s", late.chars);
        for (int rank = 0, described = 0;
             rank < scene->comm->size && described < LATECOMERS_DESCRIBED; rank++)
            if (is_late(scene, rank)) {
                text_add(text, described++ ? "; " : " (");
                add_whereabouts(text, scene->comm, rank);
            }
        text_add(text, ")");
    }
    if (text_add_ranks(&silent, scene->comm->size, is_silent, scene))
        text_add(text, ". In the call but not responding, so perhaps stopped: %s", silent.chars);
}

static void add_unreachable(struct text *text, const struct scene *scene)
{
    struct text ranks = {0};
    if (text_add_ranks(&ranks, scene->comm->size, is_out_of_sight, scene))
        text_add(text, ". Cannot be reached, so cut off or stopped: %s", ranks.chars);
}

anax_status stall_time_out(const struct wait *wait, uint64_t now, bool is_virtual)
{
    anax_comm *comm = wait->comm;
    const struct scene scene = {comm, wait->call, is_virtual ? 0 : now};
    if (comm && wait->peer >= 0) {
        hear_from_all_hosts(comm, wait->peer);
        if (wait_is_met(wait))
            return ANAX_OK;
        TRY(signatures_compare_known(comm, wait->peer));
    }
    struct text text = {0};
    if (comm)
        text_add(&text, "rank %d ", comm->rank);
    if (is_virtual)
        text_add(&text, "deadlocked");
    else
        text_add(&text, "timed out after %g s", wait->timeout);
    if (comm && wait->call != NOT_A_CALL) {
        text_add(&text, " in ");
        add_call(&text, comm, comm->rank, wait->call);
        text_add(&text, ",");
    }
    text_add(&text, " waiting for %s", wait->awaited);
    if (wait->peer >= 0)
        text_add(&text, " from rank %d", wait->peer);
    if (comm && wait->peer >= 0 && wait->call != NOT_A_CALL) {
        add_absentees(&text, &scene);
    } else if (comm && wait->peer >= 0) {
        text_add(&text, " (");
        add_whereabouts(&text, comm, wait->peer);
        text_add(&text, ")");
    }
    if (comm && wait->peer >= 0)
        add_unreachable(&text, &scene);
    error_format("%s%s", text.chars,
                 is_virtual ? ""
                            : ". Find what holds that up, or raise the timeout (ANAX_TIMEOUT)");
    return comm ? comm_fail(comm, ANAX_ERR_TIMEOUT) : ANAX_ERR_TIMEOUT;
}
