/* Prepare, commit and wait. */
#include "engine/batch.h"
#include "server/rounds.h"
#include "server/server.h"

#include <stdlib.h>

static anax_status commit_round(struct work *work, const char *site)
{
    const struct server_queue *queue = work->queue;
    const uint64_t committed = load_relaxed(&work->committed);
    const uint32_t round = (uint32_t)(committed - load_relaxed(&work->before));
    TRY(work->batch ? anax_batch_post_at(work->batch, queue->stream, site)
                    : rounds_issue(work->rounds, round, queue->stream));
    const anax_status status = issue_round_end(work, site);
    if (status != ANAX_OK)
        return comm_fail(queue->server->comm, status);
    if (committed + 1 == load_relaxed(&work->last))
        work_forget_rounds(work);
    store_release(&work->committed, committed + 1);
    bell_ring(&local_bell);
    return ANAX_OK;
}

/* If the first round is refused, nothing has happened. A later one cannot be taken back. */
static anax_status commit_all(struct work *work, uint32_t rounds)
{
    TRY(commit_round(work, NULL));
    for (uint32_t round = 1; round < rounds; round++) {
        const anax_status status = commit_round(work, NULL);
        if (status != ANAX_OK)
            return comm_fail(work->queue->server->comm, status);
    }
    return ANAX_OK;
}

/* What a prepare hands over: one of the two. */
struct plan {
    anax_batch *batch;
    struct rounds *rounds;
    uint32_t count;
};

/* Two streams that record one notify would lose records. */
static anax_status claim_notify(struct server_queue *queue, const anax_batch *batch)
{
    if (batch->lane == ANAX_LANE_COLLECTIVE)
        return REFUSE("the collective lane works only on the stream of a collective operator");
    if (!batch_notifies(batch))
        return ANAX_OK;
    atomic_int *notifier = &queue->server->notifiers[batch->lane][batch->notify];
    int found = load_relaxed(notifier);
    if (found == queue->index + 1 ||
        (!found && atomic_compare_exchange_strong(notifier, &found, queue->index + 1)))
        return ANAX_OK;
    return REFUSE("notify %d of lane %d belongs to queue %d; give queue %d one of its own",
                  batch->notify, batch->lane, found - 1, queue->index);
}

/* Empties the plan if it takes it over. */
static anax_status prepare_in(struct server_queue *queue, struct plan *plan, uint32_t flags,
                              anax_server_handle *handle)
{
    struct work *work;
    if (plan->batch)
        TRY(claim_notify(queue, plan->batch));
    TRY(work_open(queue, plan->count, &work));
    work->batch = plan->batch;
    work->rounds = plan->rounds;
    *plan = (struct plan){.count = plan->count};
    const anax_server_handle made = load_relaxed(&work->handle);
    const anax_status status = flags & ANAX_SERVER_COMMIT ? commit_all(work, plan->count) : ANAX_OK;
    if (status == ANAX_OK && handle) {
        *handle = made;
        return ANAX_OK;
    }
    work_forget_rounds(work);
    work_close(work, made);
    return status;
}

static anax_status check_prepare(const anax_server *server, uint32_t flags,
                                 const anax_server_handle *handle)
{
    TRY(check_server(server));
    if (flags & ~ANAX_SERVER_COMMIT)
        return REFUSE("there are unknown flags %#x", flags & ~ANAX_SERVER_COMMIT);
    if (!handle && !(flags & ANAX_SERVER_COMMIT))
        return REFUSE(
            "`handle` is NULL, so without ANAX_SERVER_COMMIT nothing could commit the rounds");
    return comm_health(server->comm, NOT_A_CALL);
}

static anax_status prepare(anax_server *server, int index, struct plan plan, uint32_t flags,
                           anax_server_handle *handle)
{
    struct server_queue *queue;
    anax_status status = queue_enter(server, index, &queue);
    if (status == ANAX_OK) {
        status = prepare_in(queue, &plan, flags, handle);
        queue_leave(queue);
        if (flags & ANAX_SERVER_COMMIT)
            stream_pool_announce(server->pool, index);
    }
    batch_release(plan.batch);
    free(plan.rounds);
    return status;
}

anax_status anax_server_prepare(anax_server *server, int queue, const anax_rounds_spec *spec,
                                uint32_t flags, anax_server_handle *handle)
{
    struct rounds *rounds;
    CHECK_TASK("anax_server_prepare", NULL, check_prepare(server, flags, handle));
    CHECK_TASK("anax_server_prepare", NULL, rounds_create(server->comm, spec, &rounds));
    return prepare(server, queue, (struct plan){NULL, rounds, rounds_count(rounds)}, flags, handle);
}

anax_status anax_server_prepare_items(anax_server *server, int queue, const anax_batch_spec *spec,
                                      uint32_t flags, anax_server_handle *handle)
{
    anax_batch *batch;
    CHECK_TASK("anax_server_prepare_items", NULL, check_prepare(server, flags, handle));
    CHECK_TASK("anax_server_prepare_items", NULL, batch_from_items(server->comm, spec, &batch));
    return prepare(server, queue, (struct plan){batch, NULL, 1}, flags, handle);
}

anax_status anax_server_prepare_batch(anax_server *server, int queue, anax_batch *batch,
                                      uint32_t repeat, uint32_t flags, anax_server_handle *handle)
{
    CHECK_TASK("anax_server_prepare_batch", NULL, check_prepare(server, flags, handle));
    CHECK_TASK("anax_server_prepare_batch", NULL, check_batch(batch));
    if (batch->comm != server->comm)
        return REFUSE("the batch belongs to another communicator than the server");
    batch_retain(batch);
    return prepare(server, queue, (struct plan){batch, NULL, MAX(repeat, 1)}, flags, handle);
}

static unsigned rounds_in(struct use use)
{
    return (unsigned)(use.last - use.before);
}

static unsigned committed_in(struct use use)
{
    const uint64_t committed = load_acquire(&use.work->committed);
    return (unsigned)(MIN(committed, use.last) - use.before);
}

anax_status anax_server_commit_at(anax_server *server, anax_server_handle handle, const char *site)
{
    struct use use;
    struct server_queue *queue;
    TRY(work_find(server, handle, &use));
    TRY(queue_enter(server, use.work->queue->index, &queue));
    const anax_status status =
        committed_in(use) < rounds_in(use)
            ? commit_round(use.work, site)
            : FAIL(ANAX_ERR_STATE, "there is one commit too many: the handle has %u round%s",
                   rounds_in(use), rounds_in(use) == 1 ? "" : "s");
    queue_leave(queue);
    stream_pool_announce(server->pool, queue->index);
    return status;
}

anax_status anax_server_wait_at(anax_server *server, anax_server_handle handle, const char *site)
{
    struct use use;
    TRY(work_find(server, handle, &use));
    const uint64_t round = load_relaxed(&use.work->waited) + 1;
    if (round > use.before + committed_in(use)) {
        TRY(comm_health(server->comm, NOT_A_CALL));
        return FAIL(ANAX_ERR_STATE,
                    "round %u of %u has not been committed, so the wait would never end; if "
                    "another thread will commit it, use anax_server_wait_until",
                    (unsigned)(round - use.before), rounds_in(use));
    }
    store_relaxed(&use.work->waited, round);
    const anax_status status = await_round(use.work, round, site);
    if (round == use.last)
        TRY(work_close(use.work, handle));
    return status;
}

anax_status anax_server_wait_until_at(anax_server *server, anax_server_handle handle,
                                      uint32_t rounds, const char *site)
{
    struct use use;
    TRY(work_find(server, handle, &use));
    if (rounds > rounds_in(use))
        return REFUSE("the wait is for %u rounds, but the handle has %u", rounds, rounds_in(use));
    return rounds ? await_round(use.work, use.before + rounds, site) : ANAX_OK;
}

anax_status anax_server_query(anax_server *server, anax_server_handle handle, uint32_t *rounds)
{
    struct use use;
    TRY(work_find(server, handle, &use));
    REQUIRE(rounds);
    /* A virtual rank that polls must let the others run. */
    if (UNLIKELY(server->comm->is_virtual) && load_acquire(&use.work->ended) < use.last)
        wait_a_moment(server->comm, NOT_A_CALL);
    const uint64_t ended = load_acquire(&use.work->ended), seen = MIN(ended, use.last);
    if (seen > use.before)
        TRY(note_round_seen(use.work, seen));
    *rounds = seen > use.before ? (uint32_t)(seen - use.before) : 0;
    /* What a failure keeps from being committed would otherwise be polled for ever. */
    return *rounds == committed_in(use) && seen < use.last ? comm_health(server->comm, NOT_A_CALL)
                                                           : ANAX_OK;
}

anax_status anax_server_release(anax_server *server, anax_server_handle handle)
{
    struct use use;
    TRY(work_find(server, handle, &use));
    if (committed_in(use) < rounds_in(use))
        return FAIL(ANAX_ERR_STATE, "only %u of the handle's %u rounds have been committed",
                    committed_in(use), rounds_in(use));
    return work_close(use.work, handle);
}

anax_status anax_server_follow_at(anax_server *server, int queue, anax_server *leader,
                                  anax_server_handle handle, const char *site)
{
    struct use use;
    struct server_queue *follower;
    TRY(work_find(leader, handle, &use));
    TRY(queue_enter(server, queue, &follower));
    const anax_status status =
        use.work->queue == follower && committed_in(use) < rounds_in(use)
            ? FAIL(ANAX_ERR_STATE, "queue %d would wait for ever for rounds that come after", queue)
            : issue_follow(follower, use.work, use.last, site);
    queue_leave(follower);
    stream_pool_announce(server->pool, queue);
    return status;
}
