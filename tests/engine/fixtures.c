#include "fixtures.h"

void run_once(void **job)
{
    run_job(*job);
}

void run_in_every_layout(void **job)
{
    struct job laid_out = *(const struct job *)*job;
    const int most_per_process = UNDER_TSAN ? AS_THREADS : MIN(2, laid_out.ranks - 1);
    for (; laid_out.per_process <= most_per_process; laid_out.per_process++)
        run_job(&laid_out);
}

struct performance {
    struct rank *self;
    anax_window *window;
};

static void perform(const struct performance *performance, anax_stream *stream, bool is_queued)
{
    const struct program *program = performance->self->context;
    const struct way way = {stream, is_queued, performance->window};
    program->run(performance->self, &way);
    settle(&way);
}

static anax_status perform_within(anax_comm *comm, const void *performance, anax_stream *stream)
{
    (void)comm;
    perform(performance, stream, false);
    return ANAX_OK;
}

void run_in_every_way(struct rank *self)
{
    anax_comm *const parent = self->comm;
    for (int way = 0; way < 4; way++) {
        const bool is_queued = way & 1, is_within = way & 2;
        expect_case("%s%s", is_queued ? "queued" : "blocking", is_within ? ", in an operator" : "");
        self->comm = duplicate(parent); /* so that notifies count from zero */
        const struct performance performance = {self, new_window(self->comm, WINDOW_BYTES)};
        const anax_operator op = operator_of(perform_within, &performance, ANAX_ORDER_STREAM);
        anax_stream *stream = is_queued ? new_stream() : NULL;
        if (is_within)
            EXPECT_OK(anax_launch(self->comm, &op, stream));
        else
            perform(&performance, stream, is_queued);
        EXPECT_OK(anax_stream_destroy(stream));
        EXPECT_OK(anax_barrier(self->comm, NULL));
        EXPECT_OK(anax_comm_destroy(self->comm));
    }
    self->comm = parent;
}

void settle(const struct way *way)
{
    if (way->is_queued)
        EXPECT_OK(anax_stream_synchronize(way->stream));
}

anax_stream *new_stream(void)
{
    anax_stream *stream;
    EXPECT_OK(anax_stream_create(&stream));
    return stream;
}

anax_event *new_event(void)
{
    anax_event *event;
    EXPECT_OK(anax_event_create(&event));
    return event;
}

anax_notify *new_notify(void)
{
    anax_notify *notify;
    EXPECT_OK(anax_notify_create(&notify));
    return notify;
}

anax_window *new_window(anax_comm *comm, size_t bytes)
{
    anax_window *window;
    EXPECT_OK(anax_window_create(comm, bytes, &window));
    return window;
}

void *new_shareable(size_t bytes)
{
    void *memory;
    EXPECT_OK(anax_mem_alloc(bytes, &memory));
    return memory;
}

anax_channel *channel_to(anax_comm *comm, int peer, int lane)
{
    anax_channel *channel;
    EXPECT_OK(anax_channel_get(comm, peer, lane, &channel));
    return channel;
}

void *part_of(anax_window *window, int rank)
{
    void *address;
    EXPECT_OK(anax_window_address(window, rank, &address));
    return address;
}

bool is_idle(anax_stream *stream)
{
    int idle = -1;
    (void)anax_stream_query(stream, &idle); /* a failed stream becomes idle too */
    EXPECT(idle == 0 || idle == 1);
    return idle;
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    EXPECT_EQ(pthread_create(&thread, NULL, run, argument), 0);
    return thread;
}

anax_comm *duplicate(anax_comm *comm)
{
    anax_comm *copy;
    EXPECT_OK(anax_comm_split(comm, 0, 0, NULL, &copy));
    return copy;
}

void expect_comm_works(anax_comm *comm)
{
    const int size = anax_comm_size(comm);
    int32_t sum = anax_comm_rank(comm) + 1;
    EXPECT_OK(anax_allreduce(comm, &sum, &sum, 1, ANAX_I32, ANAX_SUM, NULL));
    EXPECT_EQ(sum, size * (size + 1) / 2);
}

static unsigned char pattern_at(size_t offset, uint64_t seed)
{
    return (unsigned char)random_mix(random_mix(seed) + offset);
}

void fill_pattern(void *buffer, size_t bytes, uint64_t seed)
{
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)buffer)[i] = pattern_at(i, seed);
}

bool has_pattern(const void *buffer, size_t bytes, uint64_t seed)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)buffer)[i] != pattern_at(i, seed))
            return false;
    return true;
}

anax_status issue_call(anax_status (*function)(void *), void *context, anax_stream *stream)
{
    const anax_call_spec spec = {.size = sizeof spec, .function = function, .context = context};
    return anax_call(&spec, stream);
}

anax_status count_up(void *count)
{
    atomic_fetch_add((atomic_int *)count, 1);
    return ANAX_OK;
}

anax_status fail_as_unsupported(void *unused)
{
    (void)unused;
    return ANAX_ERR_UNSUPPORTED;
}

anax_status wait_at_gate(void *gate)
{
    struct gate *own = gate;
    own->is_reached = true;
    AWAIT(own->is_open);
    return ANAX_OK;
}

anax_operator operator_of(anax_status (*run)(anax_comm *, const void *, anax_stream *),
                          const void *arguments, anax_order order)
{
    return (anax_operator){.size = sizeof(anax_operator),
                           .run = run,
                           .arguments = arguments,
                           .signature.name = "trial",
                           .order = order};
}
