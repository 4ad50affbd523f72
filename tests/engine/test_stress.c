/* Seeded random programs over many streams, threads and communicators. A lost wake-up shows as a
 * hang, and a broken order as a wrong value. */
#include "fixtures.h"

enum { STREAMS = 6, THREADS = 4, STEPS = UNDER_SANITIZER ? 2000 : 6000 };

static void use_four_workers(int rank, const void *context)
{
    (void)rank, (void)context;
    setenv("ANAX_WORKERS", "4", 1);
}

/* Sometimes long enough for every other thread to fall asleep. */
static void dawdle(struct random *random)
{
    if (random_below(random, 200) == 0)
        sleep_seconds((double)random_below(random, 3000) * 1e-6);
}

/* Each step adds the value of an earlier one, which may be on any stream of any thread. */
struct graph {
    pthread_mutex_t mutex; /* for `count`, and for queuing steps in that order */
    int count;
    anax_stream *streams[STREAMS];
    anax_event *events[STEPS];
    uint64_t values[STEPS], expected[STEPS];
    atomic_int seeds, calls;
};

static void link_by_notify(anax_event *after, anax_stream *stream)
{
    anax_stream *relay = new_stream();
    anax_notify *notify = new_notify();
    EXPECT_OK(anax_notify_wait(notify, ANAX_FOREVER, stream));
    EXPECT_OK(anax_event_wait(after, relay));
    EXPECT_OK(anax_notify_record(notify, relay));
    EXPECT_OK(anax_notify_destroy(notify));
    EXPECT_OK(anax_stream_detach(relay));
}

static int add_step_locked(struct graph *graph, struct random *random)
{
    const int step = graph->count++;
    anax_stream *stream = graph->streams[random_below(random, STREAMS)];
    graph->values[step] = graph->expected[step] = random_next(random);
    if (step > 0) {
        const int earlier = step - 1 - (int)random_below(random, (uint64_t)MIN(step, 8));
        graph->expected[step] += graph->expected[earlier];
        if (random_below(random, 16) == 0)
            link_by_notify(graph->events[earlier], stream);
        else
            EXPECT_OK(anax_event_wait(graph->events[earlier], stream));
        EXPECT_OK(anax_local_reduce(&graph->values[step], &graph->values[earlier], 1, ANAX_U64,
                                    ANAX_SUM, stream));
    }
    if (step % 4 == 0)
        EXPECT_OK(issue_call(count_up, &graph->calls, stream));
    graph->events[step] = new_event();
    EXPECT_OK(anax_event_record(graph->events[step], stream));
    return step;
}

static void *grow_graph(void *argument)
{
    struct graph *graph = argument;
    struct random random = random_seeded((uint64_t)graph->seeds++);
    for (int i = 0; i < STEPS / THREADS; i++) {
        pthread_mutex_lock(&graph->mutex);
        const int step = add_step_locked(graph, &random);
        pthread_mutex_unlock(&graph->mutex);
        dawdle(&random);
        const uint64_t choice = random_below(&random, 8);
        int reached = 0;
        if (choice == 0)
            EXPECT_OK(anax_stream_synchronize(graph->streams[random_below(&random, STREAMS)]));
        if (choice == 1)
            EXPECT_OK(anax_event_wait(graph->events[step], NULL));
        do
            EXPECT_OK(anax_event_query(graph->events[step], &reached));
        while (choice == 2 && !reached && sched_yield() == 0);
        EXPECT(reached ? graph->values[step] == graph->expected[step] : choice != 1);
    }
    return NULL;
}

static void random_dependencies_between_streams_are_kept(struct rank *self)
{
    (void)self;
    static struct graph graph = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    pthread_t threads[THREADS];
    for (int i = 0; i < STREAMS; i++)
        graph.streams[i] = new_stream();
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(grow_graph, &graph);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < STREAMS; i++)
        EXPECT_OK(anax_stream_destroy(graph.streams[i]));
    for (int step = 0; step < STEPS; step++) {
        EXPECT_EQ(graph.values[step], graph.expected[step]);
        EXPECT_OK(anax_event_destroy(graph.events[step]));
    }
    EXPECT_EQ(graph.calls, STEPS / 4);
}

static void *come_and_go(void *calls)
{
    for (int round = 0; round < 200; round++) {
        anax_stream *stream = new_stream();
        anax_event *done = new_event();
        EXPECT_OK(issue_call(count_up, calls, stream));
        EXPECT_OK(anax_event_record(done, stream));
        EXPECT_OK(round % 3 ? anax_stream_destroy(stream) : anax_stream_detach(stream));
        EXPECT_OK(anax_event_wait(done, NULL));
        EXPECT_OK(anax_event_destroy(done));
    }
    return NULL;
}

/* The workers start with the first stream and stop with the last. */
static void streams_come_and_go_on_many_threads(struct rank *self)
{
    (void)self;
    atomic_int calls = 0;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(come_and_go, &calls);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    EXPECT_EQ(calls, THREADS * 200);
}

/* Every call works on the last one's result, and each rank picks its streams differently. */
static void chain_collectives(anax_comm *comm, uint64_t seed)
{
    enum { COUNT = 3000 };
    const uint64_t size = (uint64_t)anax_comm_size(comm);
    struct random own = random_seeded(seed), common = random_seeded(size);
    anax_stream *streams[] = {NULL, new_stream(), new_stream(), new_stream()};
    uint64_t *values = malloc(COUNT * sizeof *values), expected = 3;
    for (int i = 0; i < COUNT; i++)
        values[i] = expected;
    for (int step = 0; step < STEPS / 20; step++) {
        const bool is_sum = random_below(&common, 2);
        const size_t count = random_below(&common, 8) ? 1 : COUNT;
        EXPECT_OK(anax_allreduce(comm, values, values, count, ANAX_U64,
                                 is_sum ? ANAX_SUM : ANAX_PROD,
                                 streams[random_below(&own, LENGTH(streams))]));
        const uint64_t term = expected;
        for (uint64_t rank = 1; rank < size; rank++)
            expected = is_sum ? expected + term : expected * term;
        dawdle(&own);
    }
    for (size_t i = 0; i < LENGTH(streams); i++)
        EXPECT_OK(anax_stream_destroy(streams[i]));
    EXPECT_EQ(values[0], expected);
    free(values);
}

static void collectives_keep_call_order_across_streams(struct rank *self)
{
    chain_collectives(self->comm, (uint64_t)self->rank);
}

static void *chain_and_destroy(void *comm)
{
    chain_collectives(comm, 100 + (uint64_t)anax_comm_rank(comm));
    EXPECT_OK(anax_comm_destroy(comm));
    return NULL;
}

static void threads_use_several_communicators_at_once(struct rank *self)
{
    const pthread_t other = start_thread(chain_and_destroy, duplicate(self->comm));
    chain_collectives(self->comm, (uint64_t)self->rank);
    pthread_join(other, NULL);
}

/* There are more of them than one sleep can listen to. */
static void communicators_progress_independently(struct rank *self)
{
    enum { COMMS = 20 };
    anax_comm *comms[COMMS];
    anax_stream *streams[COMMS];
    int32_t sums[COMMS];
    for (int i = 0; i < COMMS; i++) {
        comms[i] = duplicate(self->comm);
        streams[i] = new_stream();
        sums[i] = i;
    }
    for (int turn = 0; turn < COMMS; turn++) {
        const int i = self->rank == 0 ? turn : COMMS - 1 - turn;
        EXPECT_OK(anax_allreduce(comms[i], &sums[i], &sums[i], 1, ANAX_I32, ANAX_SUM,
                                 self->rank == 0 ? streams[i] : streams[0]));
    }
    ranks_meet(self);
    for (int i = 0; i < COMMS; i++) {
        AWAIT(is_idle(streams[i]));
        EXPECT_OK(anax_stream_destroy(streams[i]));
        EXPECT_EQ(sums[i], i * self->size);
        EXPECT_OK(anax_comm_destroy(comms[i]));
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        BARE_TEST(random_dependencies_between_streams_are_kept),
        JOB_TEST(random_dependencies_between_streams_are_kept, .ranks = 1,
                 .prepare = use_four_workers),
        BARE_TEST(streams_come_and_go_on_many_threads),
        JOB_TEST(streams_come_and_go_on_many_threads, .ranks = 1, .prepare = use_four_workers),
        LAYOUT_TEST(collectives_keep_call_order_across_streams, .ranks = 3),
        LAYOUT_TEST(threads_use_several_communicators_at_once, .ranks = 3),
        LAYOUT_TEST(threads_use_several_communicators_at_once, .ranks = 3,
                    .prepare = use_four_workers),
        LAYOUT_TEST(communicators_progress_independently, .ranks = 2),
    };
    return RUN_TESTS(tests, argv);
}
