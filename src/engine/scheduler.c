#include "engine/scheduler.h"

#include "engine/journal.h"
#include "engine/workers.h"

#include <stdlib.h>

/* With nothing to do, a thread spins, then yields, then sleeps. */
#define SPIN_TIME (20 * MICROSECOND)
#define YIELD_TIME MILLISECOND

/* Waking a worker costs more than a small collective, and the worker would then compete with a
 * caller that waits at once. So a stream whose caller tends to do that is left to it for a moment,
 * and a worker that naps picks it up if the caller goes away instead. */
#define HEAD_START (50 * MICROSECOND)
#define NAP_TIME MILLISECOND
#define NAPPING_LASTS (20 * MILLISECOND)

enum { SPINS_PER_CLOCK = 64, SPARE_FIBERS = 32, RETRY_HEAD_START_EVERY = 64 };

/* For virtual ranks. */
enum { LARGE_WORLD = 256, LONGEST_HOLDUP = 8, MOST_TURNS = 1024, MOST_TURNS_AWAY = 16 };

atomic_int active_queues, pooled_queues;

static struct {
    struct link active;
    int open_queues;
    struct crew *crew; /* while there are open queues */
    uint64_t last_head_start;
    struct fiber *spare_fibers[SPARE_FIBERS];
    int spare_count;
} all = {.active = LIST_INIT(all.active)};

/* Not inlined or cached: the compiler does not know that a fiber can change threads. */
__attribute__((noinline)) struct thread *this_thread(void)
{
    static _Thread_local struct thread thread;
    __asm__ volatile("" ::: "memory");
    if (UNLIKELY(!thread.id))
        thread.id = new_object_id();
    return &thread;
}

uint64_t scheduler_now(void)
{
    const struct world *world = this_thread()->world;
    return world ? world->now : clock_now();
}

static void free_queue_locked(struct queue *queue)
{
    if (all.spare_count < SPARE_FIBERS && all.crew)
        all.spare_fibers[all.spare_count++] = queue->fiber;
    else
        fiber_destroy(queue->fiber);
    all.open_queues -= !queue->world;
    journal_close_pen(queue->handle.pen);
    free(queue);
}

static bool may_drive(const struct thread *thread, const struct queue *queue)
{
    if (thread->role == WORKER)
        return !queue->attendant && thread->crew == all.crew;
    return queue->attendant == thread->id;
}

static void attend(struct thread *thread, struct queue *queue, uint64_t now)
{
    if (queue->attendant ||
        (queue != thread->wait->target && (queue->submitter != thread->id || queue->calls)))
        return;
    queue->attendant = thread->id;
    queue->is_left_to_caller |= now < queue->activated_at + HEAD_START;
    thread->is_attending = true;
}

/* When the queue can go on, if nothing else happens; 0 if it has something to do. */
static uint64_t ready_at(const struct thread *thread, const struct queue *queue)
{
    if (queue->parked)
        return wait_is_over(queue->parked) ? 0 : queue->parked->wake_at;
    return thread->role == WORKER && queue->is_left_to_caller ? queue->activated_at + HEAD_START
                                                              : 0;
}

static void summon_if_needed_locked(void)
{
    LIST_FOR_EACH (struct queue, queue, &all.active, link) {
        if (!queue->attendant && !queue->is_driven) {
            crew_summon(all.crew);
            return;
        }
    }
}

static void finish_entry_locked(struct queue *queue)
{
    /* Publishes the entry's effects to anax_stream_synchronize. */
    store_release(&queue->completed, load_relaxed(&queue->completed) + 1);
    if (!list_empty(&queue->entries))
        return;
    list_remove(&queue->link);
    atomic_fetch_sub(&active_queues, 1);
    queue->attendant = 0;
    if (queue->is_detached)
        free_queue_locked(queue);
}

/* Runs the queue, without the lock, until it parks or ends an entry. */
static void drive_locked(struct thread *thread, struct queue *queue)
{
    if (!queue->current) {
        queue->current = CONTAINER_OF(queue->entries.next, struct entry, link);
        queue->is_skipping = queue->failure.status != ANAX_OK;
        list_remove(&queue->current->link);
    }
    queue->is_driven = true;
    if (thread->role == WORKER) {
        queue->is_left_to_caller = false;
        all.crew->busy++;
        summon_if_needed_locked();
    }
    process_unlock(LOCK_SCHEDULER);
    thread->running = queue;
    fiber_resume(queue->fiber);
    thread->running = NULL;
    process_lock(LOCK_SCHEDULER);
    if (thread->role == WORKER)
        all.crew->busy--;
    queue->is_driven = false;
    const bool is_orphan = thread->role == CALLER && !queue->attendant;
    const bool is_wanted = thread->role == WORKER && queue->attendant;
    const bool has_finished = !queue->current;
    if (has_finished)
        finish_entry_locked(queue);
    if (has_finished || is_wanted)
        bell_ring(&local_bell);
    if (is_orphan)
        summon_if_needed_locked();
}

enum outcome { NOTHING_TO_DO, ALL_PARKED, PROGRESS };

static enum outcome drive_one(struct thread *thread, uint64_t now)
{
    enum outcome outcome = NOTHING_TO_DO;
    if (!scheduler_has_work())
        return outcome;
    process_lock(LOCK_SCHEDULER);
    LIST_FOR_EACH (struct queue, queue, &all.active, link) {
        if (thread->role == CALLER)
            attend(thread, queue, now);
        if (queue->is_driven || !may_drive(thread, queue))
            continue;
        /* A worker may just have ended the wait, and what comes next in the queue may block. */
        if (thread->role == CALLER && wait_is_met(thread->wait))
            break;
        const uint64_t ready = ready_at(thread, queue);
        if (queue->parked)
            outcome = ALL_PARKED;
        if (ready > now)
            continue;
        if (!queue->parked || ready == 0) /* and not merely due for a check */
            outcome = PROGRESS;
        list_remove(&queue->link);
        list_append(&all.active, &queue->link);
        drive_locked(thread, queue);
        break;
    }
    process_unlock(LOCK_SCHEDULER);
    return outcome;
}

void scheduler_listen_for(struct bell_set *bells, const struct wait *wait)
{
    if (wait->peer < 0)
        bell_arm(bells, &local_bell);
    if (wait->comm)
        bell_arm(bells, &wait->comm->page->bell);
}

/* Returns the latest time to wake for the sake of this thread's queues. */
static uint64_t listen_for_queues_locked(const struct thread *thread, struct bell_set *bells)
{
    uint64_t until = NEVER;
    LIST_FOR_EACH (struct queue, queue, &all.active, link) {
        if (!may_drive(thread, queue))
            continue;
        if (queue->is_driven) {
            if (thread->role == CALLER)
                bell_arm(bells, &local_bell);
            continue;
        }
        if (queue->parked)
            scheduler_listen_for(bells, queue->parked);
        const uint64_t ready = ready_at(thread, queue);
        until = MIN(until, ready);
    }
    return until;
}

static void sleep_as_caller(const struct thread *thread, const struct wait *wait, uint64_t now)
{
    struct bell_set bells = {0};
    uint64_t until = NEVER;
    if (thread->is_attending) {
        process_lock(LOCK_SCHEDULER);
        until = listen_for_queues_locked(thread, &bells);
        process_unlock(LOCK_SCHEDULER);
    }
    scheduler_listen_for(&bells, wait);
    until = MIN(until, wait->wake_at);
    if (until > now && !wait_is_over(wait))
        bell_sleep(&bells, now, until);
}

static void sleep_as_worker(const struct thread *thread, struct crew *crew, uint64_t now)
{
    struct bell_set bells = {0};
    process_lock(LOCK_SCHEDULER);
    bell_arm(&bells, &crew->bell);
    uint64_t until = listen_for_queues_locked(thread, &bells);
    if (now < all.last_head_start + NAPPING_LASTS) {
        until = MIN(until, now + NAP_TIME);
        crew->naps_until = now + NAP_TIME;
    }
    process_unlock(LOCK_SCHEDULER);
    if (until > now && !atomic_load(&crew->is_dismissed))
        bell_sleep(&bells, now, until);
}

/* Under a quota, yielding would burn time that the awaited rank needs. */
static bool should_yield(uint64_t idle)
{
    return idle < YIELD_TIME &&
           !(load_relaxed(&has_cpu_quota) && load_relaxed(&crowded_communicators));
}

static void *work(void *argument)
{
    struct crew *crew = argument;
    struct thread *thread = this_thread();
    thread->role = WORKER;
    thread->crew = crew;
    for (uint64_t idle_since = 0; !atomic_load(&crew->is_dismissed);) {
        const uint64_t now = clock_now();
        const enum outcome outcome = drive_one(thread, now);
        if (outcome == PROGRESS)
            idle_since = clock_now();
        else if (outcome == ALL_PARKED && should_yield(now - idle_since))
            sched_yield();
        else
            sleep_as_worker(thread, crew, now);
    }
    return NULL;
}

static void wait_as_caller(struct thread *thread, struct wait *wait)
{
    thread->wait = wait;
    while (!wait_is_over(wait)) {
        const uint64_t now = clock_now();
        if (now >= wait->wake_at)
            return;
        const uint64_t idle = now - wait->idle_since;
        if (drive_one(thread, now) == PROGRESS) {
            wait->idle_since = clock_now();
        } else if (idle < SPIN_TIME && !load_relaxed(&crowded_communicators)) {
            const int spins = thread->is_attending ? 1 : SPINS_PER_CLOCK;
            for (int i = 0; i < spins && !wait_is_met(wait); i++)
                cpu_relax();
        } else if (should_yield(idle)) {
            sched_yield();
        } else {
            sleep_as_caller(thread, wait, now);
        }
    }
}

static void park(struct queue *queue, const struct wait *wait)
{
    queue->parked = wait;
    fiber_suspend(queue->fiber);
    queue->parked = NULL;
}

void scheduler_wait(struct wait *wait)
{
    struct thread *thread = this_thread();
    if (thread->running)
        park(thread->running, wait);
    else
        wait_as_caller(thread, wait);
}

static void stop_attending_locked(struct thread *thread)
{
    thread->is_attending = false;
    LIST_FOR_EACH (struct queue, queue, &all.active, link) {
        if (queue->attendant == thread->id)
            queue->attendant = 0;
    }
    summon_if_needed_locked();
}

void scheduler_stop_attending(void)
{
    struct thread *thread = this_thread();
    if (!thread->is_attending || thread->running)
        return;
    process_lock(LOCK_SCHEDULER);
    stop_attending_locked(thread);
    process_unlock(LOCK_SCHEDULER);
}

void scheduler_enter_call(void)
{
    struct thread *thread = this_thread();
    struct queue *queue = thread->running;
    if (!queue || queue->world)
        return;
    process_lock(LOCK_SCHEDULER);
    queue->calls++;
    queue->attendant = 0;
    if (thread->role == CALLER && queue != thread->wait->target) {
        queue->is_left_to_caller = false;
        process_unlock(LOCK_SCHEDULER);
        fiber_suspend(queue->fiber);
        process_lock(LOCK_SCHEDULER);
        thread = this_thread();
    }
    all.crew->in_call++;
    if (thread->role == CALLER)
        stop_attending_locked(thread);
    else
        summon_if_needed_locked();
    process_unlock(LOCK_SCHEDULER);
}

void scheduler_leave_call(void)
{
    struct queue *queue = this_thread()->running;
    if (!queue || queue->world)
        return;
    process_lock(LOCK_SCHEDULER);
    queue->calls--;
    all.crew->in_call--;
    process_unlock(LOCK_SCHEDULER);
}

static void activate_locked(struct queue *queue, uint64_t now)
{
    atomic_fetch_add(&active_queues, 1);
    list_append(queue->world ? &queue->world->active : &all.active, &queue->link);
    if (queue->world)
        return;
    queue->activated_at = now;
    queue->is_left_to_caller |= queue->activations++ % RETRY_HEAD_START_EVERY == 0;
    if (queue->is_left_to_caller)
        all.last_head_start = now;
    if (!queue->is_left_to_caller || all.crew->naps_until <= now || all.crew->busy)
        crew_summon(all.crew);
}

static void submit_to_pool(struct queue *queue, struct entry *entry)
{
    store_release(&queue->submitted, load_relaxed(&queue->submitted) + 1);
    struct link *newest = load_relaxed(&queue->incoming);
    do
        entry->link.next = newest;
    while (!atomic_compare_exchange_weak(&queue->incoming, &newest, &entry->link));
}

void scheduler_submit(struct queue *queue, struct entry *entry)
{
    if (queue->is_pooled) {
        submit_to_pool(queue, entry);
        return;
    }
    const uint64_t submitter = this_thread()->id, now = clock_now();
    process_lock(LOCK_SCHEDULER);
    list_append(&queue->entries, &entry->link);
    store_release(&queue->submitted, load_relaxed(&queue->submitted) + 1);
    queue->submitter = submitter;
    if (list_empty(&queue->link))
        activate_locked(queue, now);
    process_unlock(LOCK_SCHEDULER);
}

static void forget_queues(void)
{
    list_init(&all.active);
    store_relaxed(&active_queues, 0);
    all.open_queues = 0;
    free(all.crew);
    all.crew = NULL;
}

static anax_status open_locked(struct queue *queue)
{
    if (!queue->world && !all.crew)
        TRY(crew_create(work, &all.crew));
    if (all.spare_count)
        queue->fiber = all.spare_fibers[--all.spare_count];
    else
        TRY(fiber_create(queue_run_entries, &queue->fiber));
    all.open_queues += !queue->world;
    return ANAX_OK;
}

anax_status scheduler_open(struct queue *queue)
{
    process_on_fork(LOCK_SCHEDULER, forget_queues);
    process_lock(LOCK_SCHEDULER);
    const anax_status status = open_locked(queue);
    process_unlock(LOCK_SCHEDULER);
    return status;
}

void scheduler_close(struct queue *queue)
{
    struct crew *idle_crew = NULL;
    process_lock(LOCK_SCHEDULER);
    queue->is_detached = true;
    if (list_empty(&queue->link))
        free_queue_locked(queue);
    if (all.open_queues == 0) {
        idle_crew = all.crew;
        all.crew = NULL;
        while (all.spare_count)
            fiber_destroy(all.spare_fibers[--all.spare_count]);
    }
    process_unlock(LOCK_SCHEDULER);
    if (idle_crew)
        crew_dismiss(idle_crew);
}

/* The queue of the virtual rank that a queue waits for, or NULL. */
static struct queue *awaited_queue(const struct world *world, const struct queue *queue)
{
    const struct wait *wait = queue->parked;
    return wait && wait->peer >= 0 && wait->peer < world->size ? world->ranks[wait->peer] : NULL;
}

/* The first queue with something to do among the one that `queue` waits for, the one that that
 * waits for, and so on; NULL if there is none close by. */
static struct queue *find_holdup(const struct thread *thread, const struct queue *queue)
{
    for (int i = 0; i < LONGEST_HOLDUP; i++) {
        struct queue *awaited = awaited_queue(thread->world, queue);
        if (!awaited || ready_at(thread, awaited) == 0)
            return awaited;
        queue = awaited;
    }
    return NULL;
}

/* A large world does not fit in the cache. So a few ranks that talk to each other go on doing that
 * for a while, before the rest get their turns. They are not few if the first stays away. */
static void drive_with_partners_locked(struct thread *thread, struct queue *queue)
{
    struct queue *const *ranks = thread->world->ranks;
    const int first = queue->virtual_rank->rank;
    for (int turn = 0, away = 0; queue && turn < MOST_TURNS && away < MOST_TURNS_AWAY; turn++) {
        const int rank = queue->virtual_rank->rank;
        away = rank == first ? 0 : away + 1;
        drive_locked(thread, queue); /* which may free it */
        queue = ranks[rank] ? find_holdup(thread, ranks[rank]) : NULL;
    }
}

/* Returns when the soonest of the queues could go on. */
static uint64_t visit_world_locked(struct thread *thread, struct world *world)
{
    uint64_t soonest = NEVER;
    struct link bookmark; /* since any queue may leave the list */
    list_append(world->active.next, &bookmark);
    while (bookmark.next != &world->active) {
        struct queue *queue = CONTAINER_OF(bookmark.next, struct queue, link);
        list_remove(&bookmark);
        list_append(queue->link.next, &bookmark);
        const uint64_t ready = ready_at(thread, queue);
        soonest = MIN(soonest, ready);
        if (ready > world->now)
            continue;
        if (world->size < LARGE_WORLD)
            drive_locked(thread, queue);
        else
            drive_with_partners_locked(thread, queue);
    }
    list_remove(&bookmark);
    return soonest;
}

void scheduler_run_world(struct world *world)
{
    struct thread *thread = this_thread();
    process_lock(LOCK_SCHEDULER);
    while (!list_empty(&world->active)) {
        const uint64_t soonest = visit_world_locked(thread, world);
        world->now = MAX(world->now, soonest);
    }
    process_unlock(LOCK_SCHEDULER);
}
