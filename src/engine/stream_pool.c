#include "engine/stream_pool.h"

#include "engine/scheduler.h"
#include "topo/cpus.h"
#include "transport/net/fabric.h"

#include <stdlib.h>

/* How long a thread with nothing to do keeps looking. A worker that shares its CPU with the program
 * sleeps at once instead: woken, it gets the CPU at once, but having yielded it waits for a slice.
 */
#define SPIN_TIME (50 * MICROSECOND)
#define HELP_TIME MILLISECOND
#define SHORTEST_SLEEP_ON_FABRIC MILLISECOND

struct worker {
    _Alignas(LINE_PAIR) struct bell bell;
    struct stream_pool *pool;
    int first; /* of its members */
    pthread_t thread;
};

struct member {
    _Alignas(LINE_PAIR) atomic_bool is_claimed; /* by the thread that drives it */
    struct queue *queue;
};

struct stream_pool {
    struct member *members;
    struct worker *workers;
    int member_count, worker_count;
    int started; /* workers */
    bool has_spare_cpus;
    atomic_bool is_dismissed;
};

/* Claims, counts of entries and bells are all sequentially consistent, so a worker never sleeps on
 * tasks that nobody else will run. */
static bool claim(struct member *member)
{
    return !atomic_load(&member->is_claimed) && !atomic_exchange(&member->is_claimed, true);
}

static void let_go(struct member *member)
{
    atomic_store(&member->is_claimed, false);
}

static bool has_entries(const struct queue *queue)
{
    return atomic_load(&queue->submitted) != atomic_load(&queue->completed);
}

/* Senders push onto a stack, so the newest comes first. */
static struct entry *next_entry(struct queue *queue)
{
    if (list_empty(&queue->entries)) {
        struct link *later = &queue->entries;
        for (struct link *link = atomic_exchange(&queue->incoming, NULL), *older; link;
             later = link, link = older) {
            older = link->next;
            list_append(later, link);
        }
    }
    if (list_empty(&queue->entries))
        return NULL;
    struct entry *entry = CONTAINER_OF(queue->entries.next, struct entry, link);
    list_remove(&entry->link);
    return entry;
}

/* Runs a claimed queue until it parks or ends an entry. Returns whether it got any further. */
static bool drive(struct thread *thread, struct queue *queue, uint64_t now)
{
    const bool can_go_on = !queue->parked || wait_is_over(queue->parked);
    if (!can_go_on && now < queue->parked->wake_at)
        return false;
    if (!queue->current) {
        queue->current = next_entry(queue);
        if (!queue->current)
            return false;
        queue->is_skipping = queue->failure.status != ANAX_OK;
    }
    thread->running = queue;
    fiber_resume(queue->fiber);
    thread->running = NULL;
    if (!queue->current) {
        store_release(&queue->completed, load_relaxed(&queue->completed) + 1);
        if (list_empty(&queue->entries)) /* for anax_stream_synchronize */
            bell_ring(&local_bell);
    }
    return can_go_on;
}

#define FOR_EACH_MEMBER(member, worker)                                                            \
    for (struct member *member = (worker)->pool->members + (worker)->first;                        \
         member < (worker)->pool->members + (worker)->pool->member_count;                          \
         member += (worker)->pool->worker_count)

static bool drive_each(struct thread *thread, struct worker *worker, uint64_t now)
{
    bool has_progressed = false;
    FOR_EACH_MEMBER(member, worker)
    {
        if (has_entries(member->queue) && claim(member)) {
            has_progressed |= drive(thread, member->queue, now);
            let_go(member);
        }
    }
    return has_progressed;
}

/* Returns when the queue needs its worker, if no bell rings; 0 if it does now. */
static uint64_t listen_for_queue(struct bell_set *bells, const struct queue *queue, uint64_t now)
{
    if (!queue->parked)
        return has_entries(queue) ? 0 : NEVER;
    scheduler_listen_for(bells, queue->parked);
    if (wait_is_over(queue->parked))
        return 0;
    const anax_comm *comm = queue->parked->comm;
    if (!comm || !comm->transport->fabric)
        return queue->parked->wake_at;
    /* The wait may ask to be woken only to poll, which the fabric's thread can do for it. */
    fabric_hand_over(comm->transport->fabric);
    return MAX(queue->parked->wake_at, now + SHORTEST_SLEEP_ON_FABRIC);
}

/* A member that a helper has claimed is passed over: the helper rings when it lets go. */
static void sleep_as_worker(struct worker *worker, uint64_t now)
{
    struct bell_set bells = {0};
    uint64_t until = NEVER;
    bell_arm(&bells, &worker->bell);
    FOR_EACH_MEMBER(member, worker)
    {
        if (has_entries(member->queue) && claim(member)) {
            const uint64_t needed_at = listen_for_queue(&bells, member->queue, now);
            until = MIN(until, needed_at);
            let_go(member);
        }
    }
    if (until > now && !atomic_load(&worker->pool->is_dismissed))
        bell_sleep(&bells, now, until);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct thread *thread = this_thread();
    thread->role = WORKER;
    for (uint64_t idle_since = 0; !atomic_load(&worker->pool->is_dismissed);) {
        const uint64_t now = clock_now();
        if (drive_each(thread, worker, now))
            idle_since = clock_now();
        else if (now - idle_since < SPIN_TIME && worker->pool->has_spare_cpus &&
                 !load_relaxed(&crowded_communicators))
            cpu_relax();
        else
            sleep_as_worker(worker, now);
    }
    return NULL;
}

void stream_pool_announce(struct stream_pool *pool, int index)
{
    /* A read-modify-write, so that the worker sees the tasks or this sees its bell armed. */
    struct bell *bell = &pool->workers[index % pool->worker_count].bell;
    if (atomic_fetch_add(&bell->state, 0) & 1)
        bell_wake(bell);
}

/* Returns when the wait is met, or nothing has happened for a while. */
static void help(struct stream_pool *pool, int index, const struct wait *wait)
{
    struct member *member = &pool->members[index];
    struct thread *thread = this_thread();
    const uint64_t spin_time = load_relaxed(&crowded_communicators) ? 0 : SPIN_TIME;
    bool is_mine = false;
    thread->wait = wait;
    for (uint64_t now = clock_now(), idle_since = now; !wait_is_met(wait); now = clock_now()) {
        is_mine = is_mine || claim(member);
        if (is_mine && drive(thread, member->queue, now))
            idle_since = clock_now();
        else if (now - idle_since < spin_time && (is_mine || pool->has_spare_cpus))
            cpu_relax();
        else if (now - idle_since < HELP_TIME && !load_relaxed(&has_cpu_quota))
            sched_yield();
        else
            break;
    }
    if (is_mine) {
        let_go(member);
        if (has_entries(member->queue))
            stream_pool_announce(pool, index);
    }
}

void stream_pool_await(struct stream_pool *pool, int index, anax_comm *comm, const counter *word,
                       uint64_t value)
{
    struct wait wait = wait_for_streams(word, value, pool->members[index].queue);
    if (wait_is_met(&wait))
        return;
    if (!this_thread()->running)
        help(pool, index, &wait);
    struct wait with_hook = wait;
    with_hook.comm = comm;
    with_hook.call = NOT_A_CALL;
    if (await(&with_hook) != ANAX_OK) /* the task will end soon, and give up its buffers */
        await(&wait);
}

anax_stream *stream_pool_at(const struct stream_pool *pool, int index)
{
    return &pool->members[index].queue->handle;
}

static void *allocate_lines(int count, size_t each)
{
    void *memory = aligned_alloc(LINE_PAIR, (size_t)count * each);
    return memory ? memset(memory, 0, (size_t)count * each) : NULL;
}

static anax_status fill(struct stream_pool *pool, int streams)
{
    const bool is_virtual = this_thread()->world;
    pool->members = allocate_lines(streams, sizeof *pool->members);
    pool->workers = allocate_lines(pool->worker_count, sizeof *pool->workers);
    if (!pool->members || !pool->workers)
        return OUT_OF_MEMORY("the workers");
    while (pool->member_count < streams) {
        anax_stream *stream;
        TRY(anax_stream_create(&stream));
        stream->queue->is_pooled = !is_virtual;
        pool->members[pool->member_count++].queue = stream->queue;
        atomic_fetch_add(&pooled_queues, 1);
    }
    for (; !is_virtual && pool->started < pool->worker_count; pool->started++) {
        struct worker *worker = &pool->workers[pool->started];
        worker->pool = pool;
        worker->first = pool->started;
        TRY(thread_start(&worker->thread, "anax-server", work, worker));
    }
    return ANAX_OK;
}

anax_status stream_pool_create(int streams, int workers, struct stream_pool **pool)
{
    struct stream_pool *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("the workers");
    struct cpu_mask cpus;
    cpus_allowed(&cpus);
    made->worker_count = MIN(workers, streams);
    made->has_spare_cpus = cpu_mask_count(&cpus) > made->worker_count;
    const anax_status status = fill(made, streams);
    if (status == ANAX_OK)
        *pool = made;
    else
        stream_pool_destroy(made);
    return status;
}

void stream_pool_destroy(struct stream_pool *pool)
{
    if (!pool)
        return;
    for (int i = 0; i < pool->member_count; i++) {
        struct queue *queue = pool->members[i].queue;
        struct wait drained =
            wait_for_streams(&queue->completed, load_acquire(&queue->submitted), queue);
        await(&drained);
    }
    atomic_store(&pool->is_dismissed, true);
    for (int i = 0; i < pool->started; i++)
        bell_wake(&pool->workers[i].bell);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->workers[i].thread, NULL);
    for (int i = 0; i < pool->member_count; i++)
        scheduler_close(pool->members[i].queue);
    atomic_fetch_sub(&pooled_queues, pool->member_count);
    free(pool->members);
    free(pool->workers);
    free(pool);
}
