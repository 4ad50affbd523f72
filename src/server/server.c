/* A server's life, and its queues. */
#include "server/server.h"

#include "base/sized.h"
#include "engine/batch.h"

#include <anax/window.h>
#include <stdlib.h>

anax_status check_server(const anax_server *server)
{
    REQUIRE(server);
    return check_generation(server->generation, "server");
}

static anax_status check_queue_index(const anax_server *server, int index)
{
    if ((unsigned)index >= (unsigned)server->queue_count)
        return REFUSE("the queue is %d, but the server's are 0 to %d", index,
                      server->queue_count - 1);
    return ANAX_OK;
}

/* Never waits: a queue is one thread's, and this only catches a program that breaks that rule. */
static anax_status claim_queue(struct server_queue *queue)
{
    if (atomic_exchange_explicit(&queue->is_posting, true, memory_order_acquire))
        return FAIL(ANAX_ERR_STATE,
                    "another thread is posting on queue %d; give each thread queues of its own",
                    queue->index);
    return ANAX_OK;
}

anax_status queue_enter(anax_server *server, int index, struct server_queue **queue)
{
    TRY(check_server(server));
    TRY(check_queue_index(server, index));
    *queue = &server->queues[index];
    TRY(claim_queue(*queue));
    if (LIKELY(!load_relaxed(&(*queue)->is_finalized)))
        return ANAX_OK;
    queue_leave(*queue);
    return FAIL(ANAX_ERR_STATE, "queue %d has been finalized", index);
}

void queue_leave(struct server_queue *queue)
{
    store_release(&queue->is_posting, false);
}

anax_status anax_server_barrier_at(anax_server *server, int queue, const char *site)
{
    struct server_queue *entered;
    TRY(queue_enter(server, queue, &entered));
    const anax_status status = issue_barrier(entered, site);
    queue_leave(entered);
    stream_pool_announce(server->pool, queue);
    return status;
}

/* ---- Ending ---- */

static COLD anax_status drop_rounds(struct work *work)
{
    anax_comm *comm = work->queue->server->comm;
    const uint64_t last = load_relaxed(&work->last);
    const unsigned rounds = (unsigned)(last - load_relaxed(&work->before));
    const unsigned dropped = (unsigned)(last - load_relaxed(&work->committed));
    const bool concerns_peers = work->rounds || batch_notifies(work->batch);
    const bool is_issued = issue_drop(work) == ANAX_OK;
    work_forget_rounds(work);
    if (is_issued) {
        store_release(&work->committed, last);
        bell_ring(&local_bell);
    }
    TRY(comm_health(comm, NOT_A_CALL)); /* which is why they were not committed */
    struct failure misuse;
    failure_capture(&misuse, FAIL(ANAX_ERR_STATE,
                                  "rank %d finalized queue %d, but %u of the %u rounds of a handle "
                                  "were never committed",
                                  comm->rank, work->queue->index, dropped, rounds));
    if (concerns_peers || !is_issued)
        comm_fail(comm, ANAX_ERR_ABORTED);
    return failure_raise(&misuse);
}

static void keep_first(struct failure *first, anax_status status)
{
    if (status != ANAX_OK && first->status == ANAX_OK)
        failure_capture(first, status);
}

static void finalize_queue(struct server_queue *queue, struct failure *first)
{
    if (load_acquire(&queue->is_finalized))
        return;
    anax_status status = claim_queue(queue);
    keep_first(first, status);
    if (status != ANAX_OK)
        return;
    for (uint32_t i = 0; i < queue->works.count; i++) {
        struct work *work = work_at(&queue->works, i);
        if (work->batch || work->rounds)
            keep_first(first, drop_rounds(work));
    }
    status = load_relaxed(&queue->is_finalized) ? ANAX_OK : issue_queue_end(queue);
    if (status == ANAX_OK)
        store_release(&queue->is_finalized, true);
    else /* barriers would wait for it */
        keep_first(first, comm_fail(queue->server->comm, status));
    queue_leave(queue);
    stream_pool_announce(queue->server->pool, queue->index);
}

anax_status anax_server_finalize(anax_server *server, int queue, uint32_t flags)
{
    TRY(check_server(server));
    if (queue != ANAX_ALL_QUEUES)
        TRY(check_queue_index(server, queue));
    if (flags & ~ANAX_SERVER_NO_WAIT)
        return REFUSE("there are unknown flags %#x", flags & ~ANAX_SERVER_NO_WAIT);
    const int begin = queue == ANAX_ALL_QUEUES ? 0 : queue;
    const int end = queue == ANAX_ALL_QUEUES ? server->queue_count : queue + 1;
    struct failure first;
    first.status = ANAX_OK;
    for (int i = begin; i < end; i++)
        finalize_queue(&server->queues[i], &first);
    for (int i = begin; i < end && !(flags & ANAX_SERVER_NO_WAIT); i++)
        if (load_acquire(&server->queues[i].is_finalized))
            keep_first(&first, await_queue_end(&server->queues[i]));
    return first.status == ANAX_OK ? ANAX_OK : failure_raise(&first);
}

void server_release(anax_server *server)
{
    if (atomic_fetch_sub(&server->users, 1) > 1)
        return;
    for (int i = 0; i < server->queue_count; i++)
        work_table_free(&server->queues[i].works);
    free(server);
}

/* Leaves the last error alone. */
static void dismantle(anax_server *server)
{
    struct failure before;
    failure_capture(&before, ANAX_OK);
    stream_pool_destroy(server->pool);
    if (server->owns_windows) {
        anax_window_destroy(server->in);
        anax_window_destroy(server->out);
    }
    server_release(server);
    failure_raise(&before);
}

anax_status anax_server_destroy(anax_server *server)
{
    if (!server)
        return ANAX_OK;
    TRY(check_server(server));
    const anax_status status = anax_server_finalize(server, ANAX_ALL_QUEUES, 0);
    dismantle(server);
    return status;
}

/* ---- Making ---- */

static anax_status check_config(const anax_comm *comm, const anax_server_config *config)
{
    CHECK_SIZED(anax_server_config, config);
    if ((unsigned)config->queues > ANAX_MAX_QUEUES || (unsigned)config->workers > ANAX_MAX_WORKERS)
        return REFUSE("there are %d queues and %d workers, but a server has up to %d and %d",
                      config->queues, config->workers, ANAX_MAX_QUEUES, ANAX_MAX_WORKERS);
    if (config->window_bytes && (config->in || config->out))
        return REFUSE("give `window_bytes` or windows, not both");
    if ((config->in && config->in->comm != comm) || (config->out && config->out->comm != comm))
        return REFUSE("a window belongs to another communicator than the server");
    return ANAX_OK;
}

static anax_status start(anax_server *server, const anax_server_config *config)
{
    if (server->owns_windows) {
        TRY(anax_window_create(server->comm, config->window_bytes, &server->in));
        TRY(anax_window_create(server->comm, config->window_bytes, &server->out));
    }
    TRY(stream_pool_create(server->queue_count, MAX(config->workers, 1), &server->pool));
    for (int i = 0; i < server->queue_count; i++) {
        struct server_queue *queue = &server->queues[i];
        queue->server = server;
        queue->stream = stream_pool_at(server->pool, i);
        queue->index = i;
        queue->id = new_object_id();
    }
    return ANAX_OK;
}

anax_status anax_server_create(anax_comm *comm, const anax_server_config *config,
                               anax_server **server)
{
    static const anax_server_config defaults = {.size = sizeof defaults};
    config = config ? config : &defaults;
    TRY(check_comm(comm));
    TRY(check_config(comm, config));
    REQUIRE(server);
    const int queues = MAX(config->queues, 1);
    const size_t bytes = sizeof(anax_server) + (size_t)queues * sizeof(struct server_queue);
    anax_server *made = aligned_alloc(LINE_PAIR, bytes);
    if (!made)
        return OUT_OF_MEMORY("a server");
    memset(made, 0, bytes);
    made->generation = comm->generation;
    store_relaxed(&made->users, 1);
    made->comm = comm;
    made->in = config->in;
    made->out = config->out;
    made->owns_windows = config->window_bytes > 0;
    made->queue_count = queues;
    const anax_status status = start(made, config);
    if (status == ANAX_OK)
        *server = made;
    else
        dismantle(made);
    return status;
}

int anax_server_queues(const anax_server *server)
{
    return server ? server->queue_count : -1;
}

static void *part_of(anax_window *window, int rank)
{
    void *address;
    return anax_window_address(window, rank, &address) == ANAX_OK ? address : NULL;
}

void *anax_server_window_in(const anax_server *server, int rank)
{
    return server ? part_of(server->in, rank) : NULL;
}

void *anax_server_window_out(const anax_server *server, int rank)
{
    return server ? part_of(server->out, rank) : NULL;
}
