/* Bad input is refused with an error that names it, and changes nothing. */
#include "fixtures.h"

#include <math.h>

#define EXPECT_NULL_REFUSED(call, name) EXPECT_REFUSED(call, "`%s` is NULL", name)

static void null_handles_and_results(struct rank *self)
{
    anax_comm *comm = self->comm;
    anax_window *window = anax_comm_scratch(comm);
    anax_stream *stream = new_stream();
    anax_event *event = new_event();
    anax_channel *channel;
    const int *domains;
    void *address;
    int number;
    EXPECT_NULL_REFUSED(anax_stream_create(NULL), "stream");
    EXPECT_NULL_REFUSED(anax_stream_synchronize(NULL), "stream");
    EXPECT_NULL_REFUSED(anax_stream_detach(NULL), "stream");
    EXPECT_NULL_REFUSED(anax_stream_query(NULL, &number), "stream");
    EXPECT_NULL_REFUSED(anax_stream_query(stream, NULL), "idle");
    EXPECT_NULL_REFUSED(anax_event_create(NULL), "event");
    EXPECT_NULL_REFUSED(anax_event_query(NULL, &number), "event");
    EXPECT_NULL_REFUSED(anax_event_query(event, NULL), "reached");
    EXPECT_NULL_REFUSED(anax_notify_create(NULL), "notify");
    EXPECT_NULL_REFUSED(anax_channel_get(NULL, 0, 0, &channel), "comm");
    EXPECT_NULL_REFUSED(anax_channel_get(comm, 0, 0, NULL), "channel");
    EXPECT_NULL_REFUSED(anax_window_create(NULL, 1, &window), "comm");
    EXPECT_NULL_REFUSED(anax_window_create(comm, 1, NULL), "window");
    EXPECT_NULL_REFUSED(anax_window_address(NULL, 0, &address), "window");
    EXPECT_NULL_REFUSED(anax_window_address(window, 0, NULL), "address");
    EXPECT_NULL_REFUSED(anax_virtual_run(NULL), "job");
    EXPECT_NULL_REFUSED(anax_virtual_buffer(NULL, 1, 0, &address), "comm");
    EXPECT_NULL_REFUSED(anax_virtual_buffer(comm, 1, 0, NULL), "buffer");
    EXPECT_NULL_REFUSED(anax_fail(NULL, ANAX_ERR_SYSTEM, "no"), "stream");
    EXPECT_NULL_REFUSED(anax_id_create(NULL), "id");
    EXPECT_NULL_REFUSED(anax_comm_create(NULL, 0, 1, NULL, &comm), "id");
    EXPECT_NULL_REFUSED(anax_comm_create(&self->id, 0, 1, NULL, NULL), "comm");
    EXPECT_NULL_REFUSED(anax_comm_from_env(NULL, NULL), "comm");
    EXPECT_NULL_REFUSED(anax_comm_abort(NULL, NULL), "comm");
    EXPECT_NULL_REFUSED(anax_comm_status(NULL), "comm");
    EXPECT_NULL_REFUSED(anax_comm_domains(NULL, ANAX_LAYER_HOST, &domains, &number), "comm");
    EXPECT_NULL_REFUSED(anax_job_create(NULL), "job");
    EXPECT_NULL_REFUSED(anax_job_rank_ended(NULL, 0, "ended"), "job");
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_OK(anax_event_destroy(event));
}

static void null_where_it_is_allowed(struct rank *self)
{
    (void)self;
    EXPECT_OK(anax_stream_destroy(NULL));
    EXPECT_OK(anax_event_destroy(NULL));
    EXPECT_OK(anax_notify_destroy(NULL));
    EXPECT_OK(anax_window_destroy(NULL));
    EXPECT_OK(anax_comm_destroy(NULL));
    EXPECT_OK(anax_job_destroy(NULL));
    EXPECT(anax_comm_rank(NULL) == -1 && anax_comm_size(NULL) == -1);
    EXPECT(anax_channel_peer(NULL) == -1 && anax_post_limit(NULL) == 0);
    EXPECT(anax_window_bytes(NULL) == 0 && !anax_comm_scratch(NULL) && !anax_job_ticket(NULL));
}

static void numbers_out_of_bounds(struct rank *self)
{
    anax_comm *comm = self->comm;
    anax_window *window = anax_comm_scratch(comm);
    anax_channel *channel = NULL;
    void *address = NULL;
    const int *domains;
    int count;
    EXPECT_REFUSED(anax_channel_get(comm, -1, 0, &channel), "peer is -1");
    EXPECT_REFUSED(anax_channel_get(comm, 2, 0, &channel), "peer is 2");
    EXPECT_REFUSED(anax_channel_get(comm, 0, ANAX_USER_LANES, &channel), "lane is 4");
    EXPECT_REFUSED(anax_channel_get(comm, 0, -3, &channel), "lane is -3");
    EXPECT_REFUSED(anax_window_address(window, -1, &address), "rank is -1");
    EXPECT_REFUSED(anax_window_address(window, 2, &address), "rank is 2");
    EXPECT_REFUSED(anax_window_create(comm, SIZE_MAX, &window), "too large");
    EXPECT_REFUSED(anax_window_destroy(window), "scratch window");
    EXPECT_REFUSED(anax_virtual_buffer(comm, 1, 0, &address), "only a virtual rank");
    EXPECT_REFUSED(anax_comm_domains(comm, (anax_layer)6, &domains, &count), "layer");
    EXPECT(!channel && !address && window == anax_comm_scratch(comm));
    expect_comm_works(comm);
}

/* What bad tasks are aimed at. */
struct target {
    anax_comm *comm;
    anax_stream *stream;
    anax_channel *channel;
    char *local, *own, *remote; /* BYTES each */
};

enum { BYTES = 1024 };

static void refuse_signals(const struct target *at)
{
    anax_channel *channel = at->channel;
    anax_stream *stream = at->stream;
    anax_notify *notify = new_notify();
    EXPECT_NULL_REFUSED(anax_channel_record(NULL, 0, stream), "channel");
    EXPECT_NULL_REFUSED(anax_channel_wait(NULL, 0, 0, stream), "channel");
    EXPECT_NULL_REFUSED(anax_channel_wait_until(NULL, 0, 1, 0, stream), "channel");
    EXPECT_NULL_REFUSED(anax_channel_flush(NULL, stream), "channel");
    EXPECT_NULL_REFUSED(anax_notify_record(NULL, stream), "notify");
    EXPECT_NULL_REFUSED(anax_notify_wait(NULL, 0, stream), "notify");
    EXPECT_NULL_REFUSED(anax_notify_wait_until(NULL, 1, 0, stream), "notify");
    EXPECT_NULL_REFUSED(anax_event_record(NULL, stream), "event");
    EXPECT_NULL_REFUSED(anax_event_wait(NULL, stream), "event");
    EXPECT_REFUSED(anax_channel_record(channel, -1, stream), "notify is -1");
    EXPECT_REFUSED(anax_channel_wait(channel, 64, 0, stream), "notify is 64");
    EXPECT_REFUSED(anax_channel_wait_until(channel, 64, 1, 0, stream), "notify is 64");
    EXPECT_REFUSED(anax_write_notify(channel, at->remote, at->local, 8, 64, stream),
                   "notify is 64");
    EXPECT_REFUSED(anax_channel_wait(channel, 0, -2, stream), "timeout is -2");
    EXPECT_REFUSED(anax_notify_wait(notify, NAN, stream), "timeout is nan");
    EXPECT_OK(anax_notify_destroy(notify));
}

static void refuse_plain_moves(const struct target *at)
{
    anax_channel *channel = at->channel;
    anax_stream *stream = at->stream;
    char *local = at->local, *remote = at->remote;
    EXPECT_REFUSED(anax_copy(NULL, local, 1, stream), "destination is NULL");
    EXPECT_REFUSED(anax_copy(local, NULL, 1, stream), "source is NULL");
    EXPECT_REFUSED(anax_copy(local + 1, local, 2, stream), "overlaps");
    EXPECT_REFUSED(anax_copy(local, remote, SIZE_MAX, stream), "overflows");
    EXPECT_REFUSED(anax_copy(remote + 1, local, BYTES, stream), "out of the bounds of rank");
    EXPECT_REFUSED(anax_local_reduce(local, remote, SIZE_MAX / 4 + 2, ANAX_I32, ANAX_SUM, stream),
                   "overflows");
    EXPECT_REFUSED(anax_local_reduce(local + 1, remote, 1, ANAX_I32, ANAX_SUM, stream), "aligned");
    EXPECT_REFUSED(anax_local_reduce(local, remote, 1, (anax_dtype)12, ANAX_SUM, stream),
                   "12 is not an element type");
    EXPECT_REFUSED(anax_local_reduce(local, remote, 1, ANAX_I8, (anax_op)8, stream),
                   "8 is not a reduction");
    EXPECT_REFUSED(anax_local_reduce(local, remote, 1, ANAX_F32, ANAX_BOR, stream), "integers");
    EXPECT_REFUSED(anax_local_reduce(local, remote, 1, ANAX_F32, ANAX_AVG, stream), "ANAX_AVG");
    EXPECT_NULL_REFUSED(anax_read(NULL, local, remote, 1, stream), "channel");
    EXPECT_NULL_REFUSED(anax_write(NULL, remote, local, 1, stream), "channel");
    EXPECT_REFUSED(anax_read(channel, local, local + 8, 1, stream), "in no window");
    EXPECT_REFUSED(anax_write(channel, at->own, local, 1, stream), "the channel leads to");
    EXPECT_REFUSED(anax_write(channel, remote + BYTES, local, 1, stream), "out of the bounds");
    EXPECT_REFUSED(anax_write(channel, remote - 1, local, 2, stream), "anax_write: ");
    EXPECT_REFUSED(anax_write_notify(channel, remote + 1, local, BYTES, 0, stream), "bounds");
    EXPECT_REFUSED(anax_read_reduce(channel, local, remote + 4, BYTES / 4, ANAX_I32, 0, stream),
                   "out of the bounds");
    EXPECT_REFUSED(anax_write_reduce(channel, remote + 4, local, BYTES / 4, ANAX_I32, 0, stream),
                   "out of the bounds");
}

/* Tries a copy of `good`, named `bad`, with one thing changed. */
#define EXPECT_SPOILT(good, change, call, ...)                                                     \
    do {                                                                                           \
        __typeof__(good) bad = (good);                                                             \
        bad.change;                                                                                \
        EXPECT_REFUSED(call, __VA_ARGS__);                                                         \
    } while (0)

static void refuse_general_moves(const struct target *at)
{
    anax_stream *stream = at->stream;
    const anax_source source = {at->local, ANAX_I32}, narrow = {at->local, ANAX_I16};
    const anax_destination twice[] = {{at->remote, ANAX_I32, 0}, {at->remote, ANAX_I32, 0}};
    const anax_destination flagged = {at->remote, ANAX_I32, 2};
    anax_move_spec move = {sizeof move, 4, &source, twice, 1, 1, ANAX_SUM, 0};
    EXPECT_NULL_REFUSED(anax_move(NULL, stream), "spec");
    EXPECT_SPOILT(move, size--, anax_move(&bad, stream), "sizeof(anax_move_spec)");
    EXPECT_SPOILT(move, sources = NULL, anax_move(&bad, stream), "sources` is NULL");
    EXPECT_SPOILT(move, destinations = NULL, anax_move(&bad, stream), "destinations` is NULL");
    EXPECT_SPOILT(move, source_count = 0, anax_move(&bad, stream), "0 sources");
    EXPECT_SPOILT(move, destination_count = 257, anax_move(&bad, stream), "257 destinations");
    EXPECT_SPOILT(move, destination_count = 2, anax_move(&bad, stream), "overlaps destination");
    EXPECT_SPOILT(move, sources = &narrow, anax_move(&bad, stream), "one type");
    EXPECT_SPOILT(move, destinations = &flagged, anax_move(&bad, stream), "unknown flags");
    EXPECT_REFUSED(anax_take_move(at->channel, NULL, &move, stream), "stands for the payload");
    EXPECT_NULL_REFUSED(anax_take_move(at->channel, NULL, NULL, stream), "spec");
    EXPECT_NULL_REFUSED(anax_take_move(NULL, NULL, &move, stream), "channel");
}

static void refuse_mail(const struct target *at)
{
    const size_t too_many = anax_post_limit(at->comm) + 1;
    anax_stream *stream = at->stream;
    EXPECT_NULL_REFUSED(anax_post(NULL, NULL, at->local, 1, stream), "channel");
    EXPECT_NULL_REFUSED(anax_take(NULL, NULL, at->local, 1, stream), "channel");
    EXPECT_REFUSED(anax_post(at->channel, NULL, NULL, 1, stream), "payload is NULL");
    EXPECT_REFUSED(anax_take(at->channel, NULL, NULL, 1, stream), "payload is NULL");
    EXPECT_REFUSED(anax_post(at->channel, NULL, at->local, too_many, stream),
                   "anax_channel_post_limit");
    EXPECT_REFUSED(anax_take(at->channel, NULL, at->local, too_many, stream),
                   "anax_channel_post_limit");
    EXPECT_REFUSED(anax_take(at->channel, NULL, at->own, BYTES + 1, stream), "out of the bounds");
}

static anax_status must_not_run(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)comm, (void)arguments;
    return anax_fail(stream, ANAX_ERR_STATE, "a refused operator ran");
}

static void refuse_functions(const struct target *at)
{
    anax_comm *comm = at->comm;
    anax_stream *stream = at->stream;
    const anax_range beyond = {at->remote, BYTES + 1};
    anax_call_spec call = {sizeof call, fail_as_unsupported, .writes = &beyond};
    anax_operator op = operator_of(must_not_run, NULL, ANAX_ORDER_INCOMING);
    EXPECT_NULL_REFUSED(anax_call(NULL, stream), "spec");
    EXPECT_SPOILT(call, size = 0, anax_call(&bad, stream), "sizeof(anax_call_spec)");
    EXPECT_SPOILT(call, function = NULL, anax_call(&bad, stream), "function` is NULL");
    EXPECT_SPOILT(call, read_count = 1, anax_call(&bad, stream), "reads is NULL");
    EXPECT_SPOILT(call, write_count = -1, anax_call(&bad, stream), "negative count");
    EXPECT_SPOILT(call, write_count = 1, anax_call(&bad, stream), "out of the bounds");
    EXPECT_NULL_REFUSED(anax_launch(NULL, &op, stream), "comm");
    EXPECT_NULL_REFUSED(anax_launch(comm, NULL, stream), "op");
    EXPECT_SPOILT(op, size = 8, anax_launch(comm, &bad, stream), "sizeof(anax_operator)");
    EXPECT_SPOILT(op, run = NULL, anax_launch(comm, &bad, stream), "run` is NULL");
    EXPECT_SPOILT(op, argument_bytes = 1, anax_launch(comm, &bad, stream), "arguments");
    EXPECT_SPOILT(op, order = (anax_order)4, anax_launch(comm, &bad, stream), "not an order");
    EXPECT_SPOILT(op, peer = 2, anax_launch(comm, &bad, stream), "peer is 2");
}

static void bad_tasks_touch_no_memory_and_fail_nothing(struct rank *self)
{
    _Alignas(8) char local[BYTES];
    anax_window *window = new_window(self->comm, BYTES);
    struct target at = {self->comm,
                        NULL,
                        channel_to(self->comm, 1 - self->rank, 0),
                        local,
                        part_of(window, self->rank),
                        part_of(window, 1 - self->rank)};
    fill_pattern(at.local, BYTES, 1);
    fill_pattern(at.own, BYTES, 2);
    for (int is_queued = 0; is_queued < 2; is_queued++) {
        at.stream = is_queued ? new_stream() : NULL;
        refuse_signals(&at);
        refuse_plain_moves(&at);
        refuse_general_moves(&at);
        refuse_mail(&at);
        refuse_functions(&at);
        EXPECT_OK(anax_stream_destroy(at.stream));
    }
    expect_comm_works(self->comm);
    EXPECT(has_pattern(at.local, BYTES, 1) && has_pattern(at.own, BYTES, 2));
}

static void a_window_of_another_communicator_is_out_of_reach(struct rank *self)
{
    anax_comm *other = duplicate(self->comm);
    EXPECT_REFUSED(anax_write(channel_to(self->comm, 0, 0), part_of(anax_comm_scratch(other), 0),
                              "x", 1, NULL),
                   "no window of the channel's communicator");
    EXPECT_OK(anax_comm_destroy(other));
}

struct loan {
    int peer;
    uint64_t segment_mask, offset;
    size_t bytes;
    const char *complaint;
};

static anax_status borrow_badly(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)comm;
    const struct loan *loan = arguments;
    anax_ref ref;
    void *address;
    EXPECT_OK(anax_lend(new_shareable(1), 1, &ref, stream));
    ref = (anax_ref){ref.segment & loan->segment_mask, loan->offset};
    return anax_borrow(loan->peer, ref, loan->bytes, &address, stream);
}

static void bad_references_fail_their_operator(struct rank *self)
{
    static const struct loan loans[] = {{1, UINT64_MAX, 0, 1, "peer is 1"},
                                        {0, 0, 0, 1, "not shareable"},
                                        {0, UINT64_MAX, UINT64_MAX, 2, "out of the bounds"},
                                        {0, UINT64_MAX, 0, SIZE_MAX, "out of the bounds"}};
    for (size_t i = 0; i < LENGTH(loans); i++) {
        anax_comm *comm = duplicate(self->comm);
        const anax_operator op = operator_of(borrow_badly, &loans[i], ANAX_ORDER_COLLECTIVE);
        EXPECT_REFUSED(anax_launch(comm, &op, NULL), "%s", loans[i].complaint);
        EXPECT_STATUS(anax_comm_status(comm), ANAX_ERR_ABORTED);
        EXPECT_OK(anax_comm_destroy(comm));
    }
}

static anax_status do_nothing(anax_comm *comm, void *context)
{
    (void)comm, (void)context;
    return ANAX_OK;
}

static void bad_jobs_and_configurations(struct rank *self)
{
    const anax_id *id = &self->id;
    anax_virtual_job job = {sizeof job, do_nothing, .ranks = 2};
    anax_config config = ANAX_CONFIG_INIT;
    anax_comm *comm = NULL;
    EXPECT_SPOILT(job, size = 0, anax_virtual_run(&bad), "sizeof(anax_virtual_job)");
    EXPECT_SPOILT(job, run = NULL, anax_virtual_run(&bad), "run` is NULL");
    EXPECT_SPOILT(job, ranks = 0, anax_virtual_run(&bad), "0 ranks");
    EXPECT_SPOILT(job, ranks = INT32_MAX, anax_virtual_run(&bad), "2147483647 ranks");
    EXPECT_SPOILT(job, ranks_per_host = -1, anax_virtual_run(&bad), "-1 ranks per host");
    EXPECT_SPOILT(config, size = 4, anax_comm_from_env(&bad, &comm), "sizeof(anax_config)");
    EXPECT_SPOILT(config, timeout = -5, anax_comm_from_env(&bad, &comm), "timeout is -5");
    EXPECT_SPOILT(config, flags = 2, anax_comm_from_env(&bad, &comm), "unknown flags");
    EXPECT_SPOILT(config, algorithm = "magic", anax_comm_from_env(&bad, &comm), "magic");
    EXPECT_REFUSED(anax_comm_create(&(anax_id){0}, 0, 1, NULL, &comm), "anax_id_create");
    EXPECT_REFUSED(anax_comm_create(id, -1, 2, NULL, &comm), "rank is -1");
    EXPECT_REFUSED(anax_comm_create(id, 2, 2, NULL, &comm), "rank is 2");
    EXPECT_REFUSED(anax_comm_create(id, 0, 0, NULL, &comm), "size is 0");
    EXPECT_REFUSED(anax_comm_create(id, 0, 65537, NULL, &comm), "size is 65537");
    EXPECT(!comm);

    struct {
        anax_config config;
        uint64_t new_field;
    } newer = {{.size = sizeof newer}, 1};
    EXPECT_FAILS(anax_comm_create(id, 0, 1, &newer.config, &comm), ANAX_ERR_UNSUPPORTED, "newer");
    newer.new_field = 0;
    EXPECT_OK(anax_comm_create(id, 0, 1, &newer.config, &self->comm));
}

static void malformed_settings_are_named(struct rank *self)
{
    static const char *const settings[][2] = {
        {"ANAX_TIMEOUT", "soon"},    {"ANAX_TIMEOUT", "-1"},
        {"ANAX_TIMEOUT", "nan"},     {"ANAX_TIMEOUT", "5s"},
        {"ANAX_ALGO", "magic"},      {"ANAX_ALGO", "allreduce="},
        {"ANAX_DETERMINISTIC", "2"}, {"ANAX_TUNING", "/proc/self/none"},
        {"ANAX_LOG", "loud"},        {"ANAX_ISA", "mmx"},
        {"ANAX_WORKERS", "0"},       {"ANAX_WORKERS", "65"},
        {"ANAX_RANK", "-1"},         {"ANAX_RANK", "1.5"},
        {"ANAX_SIZE", "0"},          {"ANAX_SIZE", "99999999999999999999"}};
    for (size_t i = 0; i < LENGTH(settings); i++) {
        const char *name = settings[i][0];
        setenv(name, settings[i][1], 1);
        EXPECT_REFUSED(anax_settings_check(), "%s", name);
        EXPECT_REFUSED(anax_comm_from_env(NULL, &self->comm), "%s", name);
        unsetenv(name);
    }
    setenv("ANAX_RANK", "2", 1);
    EXPECT_REFUSED(anax_comm_from_env(NULL, &self->comm), "ANAX_SIZE is not set");
    setenv("ANAX_SIZE", "2", 1);
    EXPECT_REFUSED(anax_comm_from_env(NULL, &self->comm), "below ANAX_SIZE");
    setenv("ANAX_SIZE", "3", 1);
    EXPECT_REFUSED(anax_comm_from_env(NULL, &self->comm), "ANAX_JOB is not set");
    setenv("ANAX_JOB", "secret", 1);
    EXPECT_REFUSED(anax_comm_from_env(NULL, &self->comm), "ANAX_JOB is malformed");
    EXPECT(!strstr(anax_last_error(), "secret") && !self->comm);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        LONE_TEST(null_handles_and_results),
        BARE_TEST(null_where_it_is_allowed),
        JOB_TEST(numbers_out_of_bounds, .ranks = 2),
        LAYOUT_TEST(bad_tasks_touch_no_memory_and_fail_nothing, .ranks = 2),
        LONE_TEST(a_window_of_another_communicator_is_out_of_reach),
        LONE_TEST(bad_references_fail_their_operator),
        BARE_TEST(bad_jobs_and_configurations),
        BARE_TEST(malformed_settings_are_named),
    };
    return RUN_TESTS(tests, argv);
}
