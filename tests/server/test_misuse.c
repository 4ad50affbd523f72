/* Misuse of a server is an error and never a hang; nor is the failure of a peer. */
#include "scene.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT_MISUSE(call, ...) EXPECT_FAILS(call, ANAX_ERR_STATE, __VA_ARGS__)

static anax_rounds_spec sum_of(int32_t *values, uint32_t repeat)
{
    return (anax_rounds_spec){sizeof(anax_rounds_spec),
                              ANAX_ALLREDUCE,
                              ANAX_I32,
                              ANAX_SUM,
                              repeat,
                              values,
                              values,
                              .count = 1};
}

static anax_server_handle prepare_sum(anax_server *server, int32_t *values, uint32_t repeat,
                                      uint32_t flags)
{
    const anax_rounds_spec spec = sum_of(values, repeat);
    anax_server_handle handle;
    EXPECT_OK(anax_server_prepare(server, 0, &spec, flags, &handle));
    return handle;
}

static void misuse_handles(struct rank *self)
{
    anax_server *server = server_of(self, 2, 1, 0), *other = server_of(self, 2, 1, 0);
    int32_t values[2] = {0};
    uint32_t ended;
    const anax_server_handle foreign = prepare_sum(other, values, 1, ANAX_SERVER_COMMIT);
    const anax_server_handle handle = prepare_sum(server, values, 2, 0);
    EXPECT_REFUSED(anax_server_commit(server, foreign), "not this server's");
    EXPECT_REFUSED(anax_server_commit(server, 0), "stale");
    for (int i = 0; i < 10000; i++)
        EXPECT_REFUSED(anax_server_wait(server, random_next(&self->random) >> i % 64), "stale");
    EXPECT_MISUSE(anax_server_wait(server, handle), "round 1 of 2 has not been committed");
    EXPECT_MISUSE(anax_server_release(server, handle), "only 0 of the handle's 2 rounds");
    EXPECT_MISUSE(anax_server_follow(server, 0, server, handle), "would wait for ever");
    EXPECT_REFUSED(anax_server_wait_until(server, handle, 3), "the handle has 2");
    EXPECT_REFUSED(anax_server_query(server, handle, NULL), "NULL");
    EXPECT_OK(anax_server_commit(server, handle));
    EXPECT_OK(anax_server_commit(server, handle));
    EXPECT_MISUSE(anax_server_commit(server, handle), "one commit too many");
    EXPECT_OK(anax_server_wait(server, handle));
    EXPECT_OK(anax_server_wait(server, handle));
    EXPECT_REFUSED(anax_server_wait(server, handle), "stale");
    EXPECT_REFUSED(anax_server_commit(server, handle), "stale");
    EXPECT_REFUSED(anax_server_query(server, handle, &ended), "stale");
    EXPECT_REFUSED(anax_server_release(server, handle), "stale");

    const anax_rounds_spec spec = sum_of(values, 1);
    EXPECT_OK(anax_server_finalize(server, 0, 0));
    EXPECT_MISUSE(anax_server_prepare(server, 0, &spec, ANAX_SERVER_COMMIT, NULL),
                  "has been finalized");
    EXPECT_MISUSE(anax_server_barrier(server, 0), "queue 0 has been finalized");
    EXPECT_REFUSED(anax_server_barrier(server, 2), "the queue is 2");
    EXPECT_REFUSED(anax_server_finalize(server, -2, 0), "the queue is -2");
    EXPECT_REFUSED(anax_server_finalize(server, 1, ANAX_SERVER_COMMIT), "unknown flags");
    EXPECT_OK(anax_server_prepare(server, 1, &spec, ANAX_SERVER_COMMIT, NULL));
    EXPECT_OK(anax_server_destroy(server));
    EXPECT_OK(anax_server_destroy(other));
}

static void handles_and_commits_are_checked(void **state)
{
    run_placed(state, 1, misuse_handles);
}

static void refuse_rounds(anax_server *server)
{
    int32_t values[64] = {0};
    const size_t ones[] = {1, 1}, twos[] = {2, 2}, huge[] = {SIZE_MAX, SIZE_MAX}, same[] = {0, 0};
    anax_rounds_spec spec = sum_of(values, 2);
    anax_server_handle handle = 0;
    EXPECT_REFUSED(anax_server_prepare(server, 0, &spec, 0, NULL), "`handle` is NULL");
    EXPECT_REFUSED(anax_server_prepare(server, 0, &spec, 2, &handle), "unknown flags");
    EXPECT_REFUSED(anax_server_prepare(server, -1, &spec, 0, &handle), "the queue is -1");
    EXPECT_REFUSED(anax_server_prepare(NULL, 0, &spec, 0, &handle), "NULL");
#define EXPECT_BAD(reason, ...)                                                                    \
    (spec = sum_of(values, 2), __VA_ARGS__,                                                        \
     EXPECT_REFUSED(anax_server_prepare(server, 0, &spec, ANAX_SERVER_COMMIT, &handle), reason))
#define AS_V spec.collective = ANAX_ALLTOALLV, spec.recv = values + 32, spec.send_counts = ones
    EXPECT_BAD("but not broadcast", spec.collective = ANAX_BROADCAST);
    EXPECT_BAD("an unknown collective", spec.collective = (anax_collective)99);
    EXPECT_BAD("not an element type", spec.type = (anax_dtype)99);
    EXPECT_BAD("not a reduction operator", spec.op = (anax_op)99);
    EXPECT_BAD("is NULL", spec.send = NULL);
    EXPECT_BAD("not aligned", spec.recv = (char *)values + 33);
    EXPECT_BAD("overlap", spec.recv = values + 1);
    EXPECT_BAD("overflow", spec.count = (size_t)1 << 50, spec.repeat = 1000);
    EXPECT_BAD("less than the count", spec.count = 2, spec.stride = 1);
    EXPECT_BAD("does not take `step`", spec.step = 1);
    EXPECT_BAD("does not take `skips_own_block`", spec.skips_own_block = 1);
    EXPECT_BAD("overlap", spec.collective = ANAX_ALLTOALL, spec.step = 1);
    EXPECT_BAD("recv_counts", AS_V);
    EXPECT_BAD("sends to itself", AS_V, spec.recv_counts = twos);
    EXPECT_BAD("overflow", AS_V, spec.recv_counts = huge);
    EXPECT_BAD("overlap", AS_V, spec.recv_counts = ones, spec.recv_offsets = same);
    EXPECT_EQ(handle, 0);
}

static void refuse_batches(struct rank *self, anax_server *server, anax_comm *other)
{
    anax_batch_spec spec = batch_of(NULL, 0, ANAX_BATCH_NOTIFY);
    anax_batch *foreign;
    EXPECT_OK(anax_server_prepare_items(server, 1, &spec, ANAX_SERVER_COMMIT, NULL));
    EXPECT_REFUSED(anax_server_prepare_items(server, 0, &spec, ANAX_SERVER_COMMIT, NULL),
                   "notify 0 of lane 0 belongs to queue 1");
    EXPECT_OK(anax_batch_create(other, &spec, &foreign));
    EXPECT_REFUSED(anax_server_prepare_batch(server, 1, foreign, 1, ANAX_SERVER_COMMIT, NULL),
                   "another communicator");
    EXPECT_OK(anax_batch_destroy(foreign));
    spec.lane = ANAX_LANE_COLLECTIVE;
    EXPECT_REFUSED(anax_server_prepare_items(server, 1, &spec, ANAX_SERVER_COMMIT, NULL), "lane");
    const anax_item32 item = item32(&spec, &spec, 1, self->rank);
    spec = batch_of(&item, 1, 0);
    EXPECT_REFUSED(anax_server_prepare_items(server, 1, &spec, ANAX_SERVER_COMMIT, NULL),
                   "item 0 of 1");
}

static void refuse_descriptions(struct rank *self)
{
    anax_server *server = NULL;
    anax_comm *other;
    EXPECT_OK(anax_comm_split(self->comm, 0, 0, NULL, &other));
#define EXPECT_BAD_CONFIG(reason, ...)                                                             \
    EXPECT_REFUSED(                                                                                \
        anax_server_create(                                                                        \
            self->comm, &(anax_server_config){sizeof(anax_server_config), __VA_ARGS__}, &server),  \
        reason)
    EXPECT_BAD_CONFIG("1025 queues", .queues = ANAX_MAX_QUEUES + 1);
    EXPECT_BAD_CONFIG("-1 workers", .workers = -1);
    EXPECT_BAD_CONFIG("not both", .window_bytes = 1, .out = anax_comm_scratch(self->comm));
    EXPECT_BAD_CONFIG("another communicator", .in = anax_comm_scratch(other));
    EXPECT_BAD_CONFIG("too large", .window_bytes = SIZE_MAX);
    EXPECT(!server);
    server = server_of(self, 2, 1, 0);
    refuse_rounds(server);
    refuse_batches(self, server, other);
    int32_t value = 1;
    EXPECT_OK(anax_server_wait(server, prepare_sum(server, &value, 1, ANAX_SERVER_COMMIT)));
    EXPECT_EQ(value, 2);
    EXPECT_OK(anax_server_destroy(server));
    EXPECT_OK(anax_comm_destroy(other));
}

static void bad_descriptions_change_nothing(void **state)
{
    run_placed(state, 2, refuse_descriptions);
}

static void drop_a_collective_round(struct rank *self)
{
    anax_server *server = server_of(self, 1, 1, 0);
    int32_t values[3] = {1, 1, 1};
    const anax_server_handle handle =
        prepare_sum(server, values, 3, self->rank ? ANAX_SERVER_COMMIT : 0);
    if (self->rank == 0)
        EXPECT_OK(anax_server_commit(server, handle));
    EXPECT_OK(anax_server_wait(server, handle));
    ranks_meet(self);
    if (self->rank == 0) {
        EXPECT_MISUSE(anax_server_finalize(server, 0, 0), "2 of the 3 rounds");
    } else {
        EXPECT_FAILS(anax_server_wait(server, handle), ANAX_ERR_ABORTED, "never committed");
        EXPECT_OK(anax_server_wait_until(server, handle, 1));
    }
    EXPECT_EQ(values[0], 2);
    EXPECT_FAILS(anax_server_destroy(server), self->rank ? ANAX_ERR_ABORTED : ANAX_ERR_STATE,
                 "never committed");
}

static void a_round_never_committed_fails_its_peers(void **state)
{
    run_placed(state, 2, drop_a_collective_round);
}

static void drop_a_quiet_batch(struct rank *self)
{
    anax_server *server = server_of(self, 1, 1, 0), *follower;
    const anax_batch_spec spec = batch_of(NULL, 0, 0);
    anax_comm *other;
    anax_server_handle handle;
    uint32_t ended;
    EXPECT_OK(anax_comm_split(self->comm, 0, 0, NULL, &other));
    EXPECT_OK(anax_server_create(other, NULL, &follower));
    EXPECT_OK(anax_server_prepare_items(server, 0, &spec, 0, &handle));
    EXPECT_OK(anax_server_follow(follower, 0, server, handle));
    EXPECT_MISUSE(anax_server_finalize(server, ANAX_ALL_QUEUES, ANAX_SERVER_NO_WAIT),
                  "never committed");
    EXPECT_MISUSE(anax_server_wait_until(server, handle, 1), "never committed");
    EXPECT_MISUSE(anax_server_query(server, handle, &ended), "never committed");
    EXPECT_MISUSE(anax_server_destroy(server), "never committed");
    EXPECT_OK(anax_barrier(self->comm, NULL));
    EXPECT_FAILS(anax_server_destroy(follower), ANAX_ERR_ABORTED, "followed rounds that failed");
    EXPECT_OK(anax_comm_destroy(other));
}

static void a_batch_never_committed_fails_its_followers(void **state)
{
    run_placed(state, 1, drop_a_quiet_batch);
}

static void wait_in_vain(struct rank *self)
{
    anax_server *server = server_of(self, 2, 1, 0);
    int32_t value = 0;
    if (self->context) {
        EXPECT_OK(anax_server_barrier(server, 0));
        EXPECT_FAILS(anax_server_finalize(server, 0, 0), ANAX_ERR_TIMEOUT,
                     "queue 1 of the server to reach barrier 1");
    } else {
        EXPECT_FAILS(anax_server_wait_until(server, prepare_sum(server, &value, 1, 0), 1),
                     ANAX_ERR_TIMEOUT, "another thread to commit");
    }
    EXPECT_STATUS(anax_server_destroy(server), ANAX_ERR_TIMEOUT);
}

static void every_wait_has_a_deadline(void **state)
{
    (void)state;
    const anax_config config = {sizeof config, .timeout = 0.1};
    RUN_JOB(.ranks = 1, .run = wait_in_vain, .config = &config);
    RUN_JOB(.ranks = 1, .run = wait_in_vain, .config = &config, .context = "at a barrier");
}

static void lose_a_peer(struct rank *self)
{
    anax_server *server = server_of(self, 2, 2, 0);
    int32_t values[4] = {0};
    uint32_t ended;
    if (self->rank == 1) {
        ranks_meet(self);
        raise(SIGKILL);
    }
    const anax_server_handle handle = prepare_sum(server, values, 4, ANAX_SERVER_COMMIT);
    EXPECT_OK(anax_server_barrier(server, 1));
    ranks_meet(self);
    EXPECT_FAILS(anax_server_wait(server, handle), ANAX_ERR_PEER, "rank 1");
    EXPECT_STATUS(anax_server_query(server, handle, &ended), ANAX_ERR_PEER);
    EXPECT_STATUS(anax_server_destroy(server), ANAX_ERR_PEER);
}

static void a_dead_peer_fails_the_rounds(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = lose_a_peer, .per_process = AS_PROCESSES, .killed = RANK_BIT(1));
}

static _Thread_local bool is_interrupted;

static int interrupt(void *context)
{
    (void)context;
    return is_interrupted;
}

static void be_interrupted(struct rank *self)
{
    anax_server *server = server_of(self, 1, 1, 0);
    int32_t value = 0;
    is_interrupted = self->rank == 0;
    if (self->rank == 0)
        EXPECT_FAILS(anax_server_wait(server, prepare_sum(server, &value, 1, ANAX_SERVER_COMMIT)),
                     ANAX_ERR_ABORTED, "wait hook");
    ranks_meet(self);
    anax_server_destroy(server);
}

static void the_wait_hook_ends_a_wait(void **state)
{
    (void)state;
    const anax_config config = {sizeof config, .wait_hook = interrupt};
    RUN_JOB(.ranks = 2, .run = be_interrupted, .config = &config);
}

static void use_in_a_child(struct rank *self)
{
    anax_server *server = server_of(self, 1, 1, 0);
    const pid_t child = fork();
    if (child == 0)
        _exit(anax_server_barrier(server, 0) != ANAX_ERR_STATE ||
              anax_server_destroy(server) != ANAX_ERR_STATE);
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    EXPECT_OK(anax_server_destroy(server));
}

static void a_forked_child_is_refused(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 1, .run = use_in_a_child, .needs_processes = true);
}

/* A recorder runs in the middle of a post, so it can stand in for a second thread. */
static void post_meanwhile(const anax_task *task, void *context)
{
    if (task->kind == ANAX_TASK_SUBMIT)
        EXPECT_MISUSE(anax_server_barrier(context, 0), "another thread is posting on queue 0");
    if (task->kind == ANAX_TASK_SUBMIT)
        anax_last_error_set("met");
}

static void post_twice_at_once(struct rank *self)
{
    anax_server *server = server_of(self, 1, 1, 0);
    anax_recorder_set(post_meanwhile, server);
    EXPECT_OK(anax_server_finalize(server, 0, 0));
    EXPECT_ERROR_HAS("met");
    EXPECT_OK(anax_server_destroy(server));
    anax_recorder_set(NULL, NULL);
}

static void two_posts_on_one_queue_are_caught(void **state)
{
    run_placed(state, 1, post_twice_at_once);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(handles_and_commits_are_checked),
        cmocka_unit_test(bad_descriptions_change_nothing),
        ON_BOTH_TRANSPORTS(a_round_never_committed_fails_its_peers, 1),
        cmocka_unit_test(a_batch_never_committed_fails_its_followers),
        cmocka_unit_test(every_wait_has_a_deadline),
        cmocka_unit_test(a_dead_peer_fails_the_rounds),
        cmocka_unit_test(the_wait_hook_ends_a_wait),
        cmocka_unit_test(a_forked_child_is_refused),
        cmocka_unit_test(two_posts_on_one_queue_are_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
