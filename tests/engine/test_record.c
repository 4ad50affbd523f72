/* Recording, and virtual ranks. */
#include "fixtures.h"

#include "engine/comm.h"

enum { MOST_TASKS = 4096, RANKS = 2 };

/* Each rank's tasks as they end. Pointers in them are only compared. */
struct log {
    pthread_mutex_t mutex;
    int begun, counts[RANKS];
    anax_task tasks[RANKS][MOST_TASKS];
    size_t moved[RANKS][MOST_TASKS];
};

static void keep_task(const anax_task *task, void *context)
{
    struct log *log = context;
    const int rank = MAX(task->rank, 0);
    pthread_mutex_lock(&log->mutex);
    if (task->ended) {
        EXPECT(log->counts[rank] < MOST_TASKS);
        log->moved[rank][log->counts[rank]] = task->move ? task->move->count : 0;
        log->tasks[rank][log->counts[rank]++] = *task;
    } else {
        log->begun++;
    }
    pthread_mutex_unlock(&log->mutex);
}

static struct log real_log = {.mutex = PTHREAD_MUTEX_INITIALIZER};
static struct log virtual_log = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static const anax_task *expect_last(anax_task_kind kind, const char *site)
{
    const anax_task *task = &real_log.tasks[0][real_log.counts[0] - 1];
    EXPECT_EQ(task->kind, kind);
    EXPECT_THAT(strcmp(task->site, site) == 0, "the site is %s, not %s", task->site, site);
    EXPECT_EQ(real_log.begun, real_log.counts[0]);
    return task;
}

#define RECORD_OF(call, kind) ((void)(call), expect_last(ANAX_TASK_##kind, ANAX_HERE))

static anax_status flush_once(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)arguments;
    return anax_channel_flush(channel_to(comm, 0, 0), stream);
}

static void every_kind_of_task_is_recorded_with_its_line(struct rank *self)
{
    anax_channel *loop = channel_to(self->comm, 0, 2);
    const anax_envelope envelope = {5, 6};
    const anax_call_spec failing = {.size = sizeof failing, .function = fail_as_unsupported};
    const anax_operator op = operator_of(flush_once, NULL, ANAX_ORDER_COLLECTIVE);
    int from = 1, to;
    anax_recorder_set(keep_task, &real_log);

    const anax_task *task = RECORD_OF(anax_copy(&to, &from, sizeof to, NULL), MOVE);
    EXPECT(task->rank == -1 && task->peer == -1 && real_log.moved[0][0] == sizeof to);
    task = RECORD_OF(anax_channel_record(loop, 9, NULL), RECORD);
    EXPECT(task->comm == self->comm && task->rank == 0 && task->peer == 0);
    EXPECT(task->lane == 2 && task->index == 9 && task->number == 1);
    task = RECORD_OF(anax_channel_wait(loop, 9, 0, NULL), WAIT);
    EXPECT(task->index == 9 && task->number == 1 && task->status == ANAX_OK);
    RECORD_OF(anax_channel_flush(loop, NULL), FLUSH);
    task = RECORD_OF(anax_post(loop, &envelope, &from, sizeof from, NULL), POST);
    EXPECT(task->envelope.tag == 5 && task->envelope.total == 6 && task->number == 1);
    task = RECORD_OF(anax_take(loop, &envelope, &to, sizeof to, NULL), TAKE);
    EXPECT(task->payload.address == &to && task->payload.bytes == sizeof to);
    task = RECORD_OF(anax_call(&failing, NULL), CALL);
    EXPECT(task->call == &failing && task->status == ANAX_ERR_UNSUPPORTED);
    task = RECORD_OF(anax_launch(self->comm, &op, NULL), OPERATOR);
    EXPECT(task->op == &op && task->number == 1 && task[-1].kind == ANAX_TASK_FLUSH);

    const int count = real_log.begun;
    anax_recorder_set(NULL, NULL);
    EXPECT_OK(anax_channel_flush(loop, NULL));
    EXPECT_EQ(real_log.begun, count);
}

static void a_recording_tells_streams_and_objects_apart(struct rank *self)
{
    (void)self;
    anax_stream *stream = new_stream();
    anax_notify *notify = new_notify();
    anax_recorder_set(keep_task, &real_log);
    EXPECT_OK(anax_notify_record(notify, NULL));
    EXPECT_OK(anax_notify_wait(notify, 0, stream));
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_OK(anax_notify_destroy(notify));

    const anax_task *record = real_log.tasks[0], *submit = record + 1, *dequeue = record + 2;
    const anax_task *wait = record + 3, *join = record + 4;
    EXPECT_EQ(real_log.counts[0], 5);
    EXPECT(submit->kind == ANAX_TASK_SUBMIT && submit->stream == record->stream);
    EXPECT(dequeue->kind == ANAX_TASK_DEQUEUE && dequeue->stream == submit->object);
    EXPECT(submit->number == 1 && dequeue->number == 1 && join->number == 1);
    EXPECT(record->object != 0 && wait->object == record->object && wait->number == 1);
    EXPECT(wait->stream != record->stream && strstr(wait->site, "test_record.c:"));
    EXPECT(join->kind == ANAX_TASK_WAIT && join->object == wait->stream);
    EXPECT_EQ(join->stream, record->stream);
}

static anax_status run_virtually(anax_status (*run)(anax_comm *, void *), int ranks, void *context)
{
    const anax_config endless = {.size = sizeof endless, .timeout = ANAX_FOREVER};
    return anax_virtual_run(&(anax_virtual_job){sizeof(anax_virtual_job), run, context,
                                                .config = &endless, .ranks = ranks});
}

static const size_t counts[] = {0, 1, 1000, 300000};

/* With ordinary buffers, shareable ones, and a mix. */
static anax_status reduce_all_ways(anax_comm *comm, bool is_virtual)
{
    const size_t bytes = counts[LENGTH(counts) - 1] * sizeof(float);
    void *buffers[2] = {0};
    for (int shareable = 0; shareable < 2; shareable++)
        if (is_virtual)
            EXPECT_OK(anax_virtual_buffer(comm, bytes, shareable, &buffers[shareable]));
        else
            buffers[shareable] = memset(shareable ? new_shareable(bytes) : malloc(bytes), 0, bytes);
    for (int sharers = 0; sharers <= RANKS; sharers++)
        for (size_t i = 0; i < LENGTH(counts); i++) {
            void *buffer = buffers[anax_comm_rank(comm) < sharers];
            EXPECT_OK(anax_allreduce(comm, buffer, buffer, counts[i], ANAX_F32, ANAX_SUM, NULL));
        }
    if (!is_virtual)
        free(buffers[0]);
    return ANAX_OK;
}

static anax_status reduce_virtually(anax_comm *comm, void *context)
{
    (void)context;
    return reduce_all_ways(comm, true);
}

static void expect_equal_logs(int rank)
{
    EXPECT(real_log.counts[rank] > 0);
    for (int i = 0; i < real_log.counts[rank]; i++) {
        const anax_task *a = &real_log.tasks[rank][i], *b = &virtual_log.tasks[rank][i];
        expect_case("task %d of rank %d, at %s and %s", i, rank, a->site, b->site);
        EXPECT(a->kind == b->kind && a->site == b->site && a->number == b->number);
        EXPECT(a->peer == b->peer && a->lane == b->lane && a->index == b->index);
        EXPECT(a->envelope.tag == b->envelope.tag && a->envelope.total == b->envelope.total);
        EXPECT_EQ(a->payload.bytes, b->payload.bytes);
        EXPECT_EQ(real_log.moved[rank][i], virtual_log.moved[rank][i]);
    }
    EXPECT_EQ(real_log.counts[rank], virtual_log.counts[rank]);
}

/* The algorithm is named, since the choice depends on the host's caches. */
static void virtual_ranks_issue_the_tasks_of_real_ones(struct rank *self)
{
    const anax_config config = {.size = sizeof config, .algorithm = self->context};
    EXPECT_OK(anax_comm_create(&self->id, self->rank, self->size, &config, &self->comm));
    if (self->comm->roster->cpus)
        ranks_skip("ranks that outnumber the CPUs use larger chunks than virtual ones");
    ranks_meet(self);
    if (self->rank == 0) {
        anax_recorder_set(keep_task, &real_log);
        EXPECT_OK(anax_virtual_run(&(anax_virtual_job){sizeof(anax_virtual_job), reduce_virtually,
                                                       &virtual_log, keep_task, &config,
                                                       .ranks = RANKS}));
        EXPECT_EQ(real_log.begun, 0);
    }
    ranks_meet(self);
    reduce_all_ways(self->comm, false);
    ranks_meet(self);
    expect_equal_logs(self->rank);
}

static anax_status pass_rank_on(anax_comm *comm, void *finished)
{
    const int rank = anax_comm_rank(comm), size = anax_comm_size(comm);
    const int previous = (rank + size - 1) % size;
    anax_stream *stream = new_stream();
    int heard = -1;
    EXPECT_OK(anax_take(channel_to(comm, previous, 0), NULL, &heard, sizeof heard, stream));
    EXPECT_OK(anax_post(channel_to(comm, (rank + 1) % size, 0), NULL, &rank, sizeof rank, NULL));
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_EQ(heard, previous);
    EXPECT_OK(anax_barrier(comm, NULL));
    return count_up(finished);
}

static void many_virtual_ranks_use_streams_and_deliver_payloads(struct rank *self)
{
    (void)self;
    enum { MANY = UNDER_TSAN ? 50 : 1000 };
    atomic_int finished = 0;
    EXPECT_OK(run_virtually(pass_rank_on, MANY, &finished));
    EXPECT_EQ(finished, MANY);
}

static anax_status look_around(anax_comm *comm, void *real_stream)
{
    const int rank = anax_comm_rank(comm), *hosts;
    char *buffer;
    int host_count;
    EXPECT_OK(anax_comm_domains(comm, ANAX_LAYER_HOST, &hosts, &host_count));
    EXPECT(host_count == 3 && hosts[rank] == rank / 2);
    EXPECT_OK(anax_virtual_buffer(comm, GIB, 0, (void **)&buffer));
    const anax_address_info inside = anax_address_locate(buffer + 77);
    EXPECT(inside.rank == rank && inside.offset == 77);
    EXPECT_EQ(anax_address_locate(&host_count).rank, -1);

    EXPECT_OK(anax_copy(buffer, part_of(anax_comm_scratch(comm), 0), MIB, NULL));
    EXPECT_REFUSED(anax_copy(buffer + GIB - 1, "ab", 2, NULL), "out of the bounds");
    const anax_range range = {buffer, 1};
    const anax_call_spec call = {sizeof call, fail_as_unsupported, NULL, &range, .read_count = 1};
    EXPECT_OK(anax_call(&call, NULL));

    EXPECT_REFUSED(anax_virtual_buffer(comm, SIZE_MAX, 0, (void **)&buffer), "overflows");
    EXPECT_FAILS(anax_barrier(comm, real_stream), ANAX_ERR_STATE, "each other's streams");
    EXPECT_FAILS(anax_comm_destroy(comm), ANAX_ERR_STATE, "ends with its job");
    EXPECT_FAILS(run_virtually(look_around, 1, NULL), ANAX_ERR_STATE, "from a task");
    return ANAX_OK;
}

static void virtual_memory_is_checked_but_never_touched(struct rank *self)
{
    (void)self;
    anax_stream *stream = new_stream();
    EXPECT_OK(anax_virtual_run(&(anax_virtual_job){sizeof(anax_virtual_job), look_around, stream,
                                                   .ranks = 5, .ranks_per_host = 2}));
    EXPECT_OK(anax_stream_destroy(stream));
}

static anax_status wait_for_each_other(anax_comm *comm, void *context)
{
    (void)context;
    return anax_channel_wait(channel_to(comm, anax_comm_rank(comm) ^ 1, 0), 0, ANAX_FOREVER, NULL);
}

static anax_status disagree(anax_comm *comm, void *context)
{
    (void)context;
    int32_t values[3] = {0};
    const size_t count = 1 + (size_t)anax_comm_rank(comm);
    return anax_allreduce(comm, values, values, count, ANAX_I32, ANAX_SUM, NULL);
}

static anax_status leave_early(anax_comm *comm, void *context)
{
    (void)context;
    return anax_comm_rank(comm) == 1 ? ANAX_OK : anax_barrier(comm, NULL);
}

static anax_status fail_quietly(anax_comm *comm, void *context)
{
    (void)context;
    return anax_comm_rank(comm) == 1 ? ANAX_ERR_SYSTEM : anax_barrier(comm, NULL);
}

/* There is no timeout, so anything but an immediate report would hang. */
static void virtual_ranks_that_cannot_go_on_say_why(struct rank *self)
{
    (void)self;
    EXPECT_FAILS(run_virtually(wait_for_each_other, 2, NULL), ANAX_ERR_TIMEOUT,
                 "rank 0 deadlocked waiting for a notify from rank 1");
    EXPECT_FAILS(run_virtually(disagree, 3, NULL), ANAX_ERR_MISMATCH, "disagree on the count");
    EXPECT_FAILS(run_virtually(leave_early, 3, NULL), ANAX_ERR_PEER, "rank 1 exited");
    EXPECT_FAILS(run_virtually(fail_quietly, 3, NULL), ANAX_ERR_SYSTEM,
                 "virtual rank 1 returned ANAX_ERR_SYSTEM");
}

struct chatter {
    bool has_last_rank_run, may_stop;
};

/* Ranks 0 and 1 never run out of things to do, until the last rank has had a turn. */
static anax_status chat(anax_comm *comm, void *context)
{
    struct chatter *chatter = context;
    const int rank = anax_comm_rank(comm);
    chatter->has_last_rank_run |= rank == anax_comm_size(comm) - 1;
    while (rank < 2 && !chatter->may_stop) {
        anax_channel *channel = channel_to(comm, 1 - rank, 0);
        TRY(rank == 0 ? anax_post(channel, NULL, NULL, 0, NULL)
                      : anax_take(channel, NULL, NULL, 0, NULL));
        chatter->may_stop |= rank == 1 && chatter->has_last_rank_run;
        TRY(rank == 1 ? anax_post(channel, NULL, NULL, 0, NULL)
                      : anax_take(channel, NULL, NULL, 0, NULL));
    }
    return ANAX_OK;
}

/* There, ranks that talk to each other run out of turn. */
static void a_large_world_is_fair_and_says_why_it_cannot_go_on(struct rank *self)
{
    (void)self;
    enum { LARGE = 256 };
    EXPECT_OK(run_virtually(chat, LARGE, &(struct chatter){0}));
    EXPECT_FAILS(run_virtually(wait_for_each_other, LARGE, NULL), ANAX_ERR_TIMEOUT,
                 "rank 0 deadlocked waiting for a notify from rank 1");
    EXPECT_FAILS(run_virtually(leave_early, LARGE, NULL), ANAX_ERR_PEER, "rank 1 exited");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        LONE_TEST(every_kind_of_task_is_recorded_with_its_line),
        BARE_TEST(a_recording_tells_streams_and_objects_apart),
        JOB_TEST(virtual_ranks_issue_the_tasks_of_real_ones, .ranks = RANKS, .without_comm = true,
                 .context = "allreduce=direct"),
        JOB_TEST(virtual_ranks_issue_the_tasks_of_real_ones, .ranks = RANKS, .without_comm = true,
                 .context = "allreduce=ring"),
        JOB_TEST(virtual_ranks_issue_the_tasks_of_real_ones, .ranks = RANKS, .without_comm = true,
                 .context = "allreduce=halving_doubling"),
        BARE_TEST(many_virtual_ranks_use_streams_and_deliver_payloads),
        BARE_TEST(virtual_memory_is_checked_but_never_touched),
        BARE_TEST(virtual_ranks_that_cannot_go_on_say_why),
        BARE_TEST(a_large_world_is_fair_and_says_why_it_cannot_go_on),
    };
    return RUN_TESTS(tests, argv);
}
