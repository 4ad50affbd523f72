#include "engine/stall.h"

#include "base/text.h"
#include "engine/signature.h"

/* A rank that waits shows a sign of life more often than this. */
#define SILENCE (200 * MILLISECOND)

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
    const struct rank_page *page = &comm->board->pages[rank];
    const uint64_t entered = load_acquire(&page->entered);
    if (entered <= counter_origin) {
        text_add(text, "rank %d has made no collective call", rank);
        return;
    }
    text_add(text, "rank %d %s ", rank,
             load_acquire(&page->completed) < entered ? "is in" : "last finished");
    add_call(text, comm, rank, entered);
}

anax_status stall_check_peer(const struct wait *wait)
{
    anax_comm *comm = wait->comm;
    TRY(signatures_compare(comm, wait->peer));
    if (!load_acquire(&comm->board->pages[wait->peer].has_left) || wait_is_met(wait))
        return ANAX_OK;
    struct text text = {0};
    add_whereabouts(&text, comm, wait->peer);
    return comm_fail(comm, FAIL(ANAX_ERR_PEER,
                                "rank %d exited or destroyed the communicator while rank %d waits "
                                "for %s from it (%s); check that all ranks make the same calls",
                                wait->peer, comm->rank, wait->awaited, text.chars));
}

static bool is_late(const void *context, int rank)
{
    const struct scene *scene = context;
    return load_acquire(&scene->comm->board->pages[rank].entered) < scene->call;
}

static bool is_silent(const void *context, int rank)
{
    const struct scene *scene = context;
    const struct rank_page *page = &scene->comm->board->pages[rank];
    return !is_late(context, rank) && load_acquire(&page->completed) < scene->call &&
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

anax_status stall_time_out(const struct wait *wait, uint64_t now, bool is_virtual)
{
    anax_comm *comm = wait->comm;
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
        add_absentees(&text, &(struct scene){comm, wait->call, is_virtual ? 0 : now});
    } else if (comm && wait->peer >= 0) {
        text_add(&text, " (");
        add_whereabouts(&text, comm, wait->peer);
        text_add(&text, ")");
    }
    error_format("%s%s", text.chars,
                 is_virtual ? ""
                            : ". Find what holds that up, or raise the timeout (ANAX_TIMEOUT)");
    return comm ? comm_fail(comm, ANAX_ERR_TIMEOUT) : ANAX_ERR_TIMEOUT;
}
