/* Many threads on many queues: barriers, following, handles, and the ways to end. */
#include "scene.h"

#include <pthread.h>
#include <string.h>

static void post_copy(anax_server *server, int queue, const void *from, void *to, size_t bytes,
                      int rank, anax_server_handle *handle)
{
    const anax_item32 item = item32(from, to, bytes, rank);
    const anax_batch_spec spec = batch_of(&item, 1, 0);
    EXPECT_OK(anax_server_prepare_items(server, queue, &spec, ANAX_SERVER_COMMIT, handle));
}

/* ---- 24 threads with 2 queues each, on 4 workers ----
 *
 * A relay: in each stage, queue q reads what queue q + 1 wrote at the peer in the stage before, and
 * writes it back to its own place there. No thread waits, so only barriers order the stages. */

enum { THREADS = 24, QUEUES = 2 * THREADS, WORKERS = 4, STAGES = UNDER_SANITIZER ? 6 : 20 };

struct baton {
    uint64_t words[32];
};

struct runner {
    anax_server *server;
    int peer, first_queue;
    struct baton carried[2];
    pthread_t thread;
};

static struct baton baton_of(int rank, int queue)
{
    struct baton baton;
    for (uint64_t i = 0; i < 32; i++)
        baton.words[i] = random_mix((i * 2 + (uint64_t)rank) * QUEUES + (uint64_t)queue + 1);
    return baton;
}

static void run_stage(struct runner *runner, int stage, int which)
{
    struct baton *track = anax_server_window_in(runner->server, runner->peer);
    const int queue = runner->first_queue + which;
    struct baton *carried = &runner->carried[which];
    const anax_item64 item = item64(track + stage * QUEUES + queue, carried, sizeof *carried);
    const anax_batch_spec write = {sizeof write, &item, 1, .layout = ANAX_ITEMS_64};
    if (stage > 0) {
        const anax_item32 next =
            item32(carried, track + (stage - 1) * QUEUES + (queue + 1) % QUEUES, sizeof *carried,
                   runner->peer);
        const anax_batch_spec read = batch_of(&next, 1, ANAX_BATCH_READ);
        EXPECT_OK(
            anax_server_prepare_items(runner->server, queue, &read, ANAX_SERVER_COMMIT, NULL));
    }
    EXPECT_OK(anax_server_prepare_items(runner->server, queue, &write, ANAX_SERVER_COMMIT, NULL));
    EXPECT_OK(anax_server_barrier(runner->server, queue));
}

static void *run_stages(void *argument)
{
    struct runner *runner = argument;
    for (int stage = 0; stage < STAGES; stage++) {
        if (stage * 2 == runner->first_queue)
            sleep_seconds(0.002); /* the others must not pass it */
        run_stage(runner, stage, 0);
        run_stage(runner, stage, 1);
    }
    const uint32_t flags = runner->first_queue % 4 ? ANAX_SERVER_NO_WAIT : 0;
    EXPECT_OK(anax_server_finalize(runner->server, runner->first_queue, ANAX_SERVER_NO_WAIT));
    EXPECT_OK(anax_server_finalize(runner->server, runner->first_queue + 1, flags));
    return NULL;
}

static void run_relay(struct rank *self)
{
    anax_server *server = server_of(self, QUEUES, WORKERS, sizeof(struct baton) * STAGES * QUEUES);
    struct runner runners[THREADS];
    EXPECT_EQ(anax_server_queues(server), QUEUES);
    for (int i = 0; i < THREADS; i++) {
        runners[i] = (struct runner){
            server, 1 - self->rank, 2 * i,
            .carried = {baton_of(self->rank, 2 * i), baton_of(self->rank, 2 * i + 1)}};
        EXPECT_EQ(pthread_create(&runners[i].thread, NULL, run_stages, &runners[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(runners[i].thread, NULL);
    EXPECT_OK(anax_server_finalize(server, ANAX_ALL_QUEUES, 0));
    ranks_meet(self);
    const struct baton *track = anax_server_window_in(server, self->rank);
    for (int i = 0; i < STAGES * QUEUES; i++) {
        const struct baton expected = baton_of(1 - self->rank, (i % QUEUES + i / QUEUES) % QUEUES);
        EXPECT_THAT(!memcmp(&track[i], &expected, sizeof expected), "stage %d, queue %d is wrong",
                    i / QUEUES, i % QUEUES);
    }
    EXPECT_OK(anax_server_destroy(server));
}

static void barriers_order_48_queues(void **state)
{
    run_placed(state, 2, run_relay);
}

/* ---- Barriers, one step at a time ---- */

static void expect_held(anax_server *server, anax_server_handle handle)
{
    uint32_t ended;
    sleep_seconds(0.01);
    EXPECT_OK(anax_server_query(server, handle, &ended));
    EXPECT_EQ(ended, 0);
}

static void hold_at_barrier(struct rank *self)
{
    anax_server *server = server_of(self, 3, 1, 4096);
    char *in = anax_server_window_in(server, 0), *out = anax_server_window_out(server, 0);
    anax_server_handle held, free_to_run;
    EXPECT(in && out && in != out);
    EXPECT(!anax_server_window_in(server, 1) && !anax_server_window_out(server, -1));
    EXPECT_OK(anax_server_barrier(server, 0));
    post_copy(server, 0, out, in, 8, 0, &held);
    post_copy(server, 1, "one", out, 4, 0, &free_to_run);
    EXPECT_OK(anax_server_wait(server, free_to_run));
    EXPECT_OK(anax_server_barrier(server, 1));
    expect_held(server, held);
    post_copy(server, 2, "+two", out + 3, 5, 0, NULL);
    EXPECT_OK(
        anax_server_finalize(server, 2, ANAX_SERVER_NO_WAIT)); /* which stands for its barrier */
    EXPECT_OK(anax_server_wait(server, held));
    EXPECT(!strcmp(in, "one+two"));
    EXPECT_OK(anax_server_destroy(server));
}

static void a_barrier_waits_for_every_queue_or_its_end(void **state)
{
    run_placed(state, 1, hold_at_barrier);
}

/* ---- Following another communicator's work ---- */

static void follow_a_sum(struct rank *self)
{
    anax_server *follower = server_of(self, 1, 1, 4096), *leader;
    anax_comm *other;
    EXPECT_OK(anax_comm_split(self->comm, 0, 0, NULL, &other));
    EXPECT_OK(anax_server_create(other, NULL, &leader));
    EXPECT(!anax_server_window_in(leader, 0));
    int32_t sums[2] = {1, 10}, *copy = anax_server_window_in(follower, self->rank);
    const anax_rounds_spec spec = {sizeof spec, ANAX_ALLREDUCE, ANAX_I32, ANAX_SUM,
                                   2,           sums,           sums,     .count = 1};
    anax_server_handle sum, copied;
    EXPECT_OK(anax_server_prepare(leader, 0, &spec, 0, &sum));
    EXPECT_OK(anax_server_follow(follower, 0, leader, sum));
    post_copy(follower, 0, sums, copy, sizeof sums, self->rank, &copied);
    EXPECT_OK(anax_server_commit(leader, sum));
    EXPECT_OK(anax_server_wait(leader, sum));
    expect_held(follower, copied);
    EXPECT_OK(anax_server_commit(leader, sum));
    EXPECT_OK(anax_server_destroy(leader));
    EXPECT_OK(anax_comm_destroy(other));
    EXPECT_OK(anax_server_wait(follower, copied));
    EXPECT(copy[0] == 2 && copy[1] == 20);
    EXPECT_OK(anax_server_destroy(follower));
}

static void a_queue_follows_another_server(void **state)
{
    run_placed(state, 2, follow_a_sum);
}

/* ---- Handles ---- */

enum { WATCHERS = 3, WATCHED_ROUNDS = 200 };

struct watch {
    anax_server *server;
    anax_server_handle handle;
    const int32_t *results;
};

static void *watch_rounds(void *argument)
{
    const struct watch *watch = argument;
    for (uint32_t round = 0; round < WATCHED_ROUNDS; round++) {
        EXPECT_OK(anax_server_wait_until(watch->server, watch->handle, round + 1));
        EXPECT_EQ(watch->results[round], 2 * round + 1);
    }
    return NULL;
}

static void commit_while_watched(struct rank *self)
{
    int32_t terms[WATCHED_ROUNDS], results[WATCHED_ROUNDS];
    struct watch watch = {server_of(self, 1, 1, 0), .results = results};
    const anax_rounds_spec spec = {sizeof spec,    ANAX_ALLREDUCE, ANAX_I32, ANAX_SUM,
                                   WATCHED_ROUNDS, terms,          results,  .count = 1};
    pthread_t watchers[WATCHERS];
    EXPECT_OK(anax_server_prepare(watch.server, 0, &spec, 0, &watch.handle));
    for (int i = 0; i < WATCHERS; i++)
        EXPECT_EQ(pthread_create(&watchers[i], NULL, watch_rounds, &watch), 0);
    for (int round = 0; round < WATCHED_ROUNDS; round++) {
        terms[round] = round + self->rank;
        EXPECT_OK(anax_server_commit(watch.server, watch.handle));
        if (round % 20 == 0)
            sleep_seconds(0.001);
    }
    for (int i = 0; i < WATCHERS; i++)
        pthread_join(watchers[i], NULL);
    EXPECT_OK(anax_server_release(watch.server, watch.handle));
    EXPECT_OK(anax_server_destroy(watch.server));
}

static void other_threads_wait_for_rounds_yet_to_be_committed(void **state)
{
    run_placed(state, 2, commit_while_watched);
}

static void use_many_handles(struct rank *self)
{
    enum { AT_ONCE = 300, TURNS = UNDER_SANITIZER ? 5 : 50 };
    anax_server *server = server_of(self, 1, 1, AT_ONCE * sizeof(int));
    int *window = anax_server_window_in(server, 0), values[AT_ONCE];
    anax_server_handle handles[AT_ONCE], old[AT_ONCE] = {0};
    uint32_t ended;
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < AT_ONCE; i++) {
            values[i] = turn * AT_ONCE + i;
            post_copy(server, 0, &values[i], &window[i], sizeof(int), 0, &handles[i]);
        }
        for (int i = AT_ONCE - 1; i >= 0; i--) {
            EXPECT_REFUSED(anax_server_query(server, old[i], &ended), "stale");
            EXPECT_OK(i % 2 ? anax_server_wait(server, handles[i])
                            : anax_server_release(server, handles[i]));
            EXPECT_EQ(window[i], values[i]);
            EXPECT((handles[i] & 0xfffff) < AT_ONCE); /* its slot: no more are made than needed */
            old[i] = handles[i];
        }
    }
    EXPECT_OK(anax_server_destroy(server));
}

static void handles_are_recycled(void **state)
{
    run_placed(state, 1, use_many_handles);
}

/* The sender never waits, so its worker alone does the work. */
static void send_unattended(struct rank *self)
{
    enum { REPEAT = 5 };
    anax_window *window = window_of(self, 4096);
    const anax_server_config config = {sizeof config, .in = window};
    const int peer = 1 - self->rank;
    const anax_item32 item = item32("arrived", part_of(window, peer), 8, peer);
    const anax_batch_spec spec = batch_of(&item, 1, ANAX_BATCH_NOTIFY);
    anax_server *server;
    anax_batch *batch;
    EXPECT_OK(anax_server_create(self->comm, &config, &server));
    EXPECT(anax_server_window_in(server, peer) == part_of(window, peer));
    if (self->rank == 0) {
        EXPECT_OK(anax_batch_create(self->comm, &spec, &batch));
        EXPECT_OK(anax_server_prepare_batch(server, 0, batch, REPEAT, ANAX_SERVER_COMMIT, NULL));
        EXPECT_OK(anax_batch_destroy(batch));
        EXPECT_OK(anax_server_finalize(server, 0, ANAX_SERVER_NO_WAIT));
    } else {
        EXPECT_OK(anax_channel_wait_until(channel_to(self->comm, 0, 0), 0, REPEAT, 0, NULL));
        EXPECT(!strcmp(part_of(window, 1), "arrived"));
    }
    ranks_meet(self);
    EXPECT_OK(anax_server_destroy(server));
    EXPECT_EQ(anax_window_bytes(window), 4096); /* it was only lent */
    ranks_meet(self);
}

static void work_goes_on_after_finalizing_without_a_wait(void **state)
{
    run_placed(state, 2, send_unattended);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_TRANSPORTS(barriers_order_48_queues, 1),
        ON_BOTH_TRANSPORTS(work_goes_on_after_finalizing_without_a_wait, 1),
        cmocka_unit_test(a_barrier_waits_for_every_queue_or_its_end),
        cmocka_unit_test(a_queue_follows_another_server),
        cmocka_unit_test(other_threads_wait_for_rounds_yet_to_be_committed),
        cmocka_unit_test(handles_are_recycled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
