/* Send and receive. */
#include "parcel.h"

#include <limits.h>

static const anax_config impatient = {sizeof(anax_config), .timeout = 20};

/* Short, in a few chunks, and long enough to wait for the receiver's answer. */
static const size_t sizes[] = {0, 24, 5000, 20000, 700001};

static anax_status transfer(anax_comm *comm, anax_direction direction, const struct parcel *parcel,
                            int peer, int tag, anax_stream *stream)
{
    char *data = parcel->bytes ? parcel->data : NULL;
    return direction == ANAX_SEND
               ? anax_send_tagged(comm, data, parcel->bytes, ANAX_U8, peer, tag, stream)
               : anax_recv_tagged(comm, data, parcel->bytes, ANAX_U8, peer, tag, stream);
}

static anax_direction direction_of(const struct rank *self)
{
    return self->rank == 0 ? ANAX_SEND : ANAX_RECV;
}

static void create_streams(anax_stream **streams, size_t count)
{
    for (size_t i = 0; i < count; i++)
        EXPECT_OK(anax_stream_create(&streams[i]));
}

static void destroy_streams(anax_stream **streams, size_t count)
{
    for (size_t i = 0; i < count; i++)
        EXPECT_OK(anax_stream_destroy(streams[i]));
}

enum venue { OWN_CPUS, SHARED_CPUS, SEVERAL_HOSTS, VENUES };

static void pass_every_size(struct rank *self)
{
    const enum venue venue = *(const enum venue *)self->context;
    pretend_crowded(self->comm, venue == SHARED_CPUS);
    if (venue == SEVERAL_HOSTS)
        pretend_several_hosts(self->comm);
    uint64_t label = 0;
    for (size_t power = 1; power <= (venue == OWN_CPUS ? SCALED(4, 1, 1) * MIB : 256 * KIB);
         power *= 2)
        for (size_t bytes = power - 1; bytes <= power + 1; bytes++)
            for (int shareable = 0; shareable < 4; shareable++) {
                expect_case("%zu bytes, shareable on ranks %#x", bytes, shareable);
                const anax_direction direction = (bytes + (size_t)self->rank) % 2;
                struct parcel parcel =
                    parcel_make(direction, bytes, label++, shareable >> self->rank & 1);
                EXPECT_OK(transfer(self->comm, direction, &parcel, !self->rank, 0, NULL));
                parcel_expect_full(&parcel);
            }
}

static void every_size_arrives_between_every_kind_of_memory(void **state)
{
    (void)state;
    for (enum venue venue = 0; venue < VENUES; venue++)
        RUN_JOB(.ranks = 2, .run = pass_every_size, .context = &venue, .per_process = AS_PROCESSES);
}

static void receive_tags_backwards(struct rank *self)
{
    enum { TAGS = 100 }; /* more than a mailbox holds */
    for (int i = 0; i < TAGS; i++) {
        const int index = self->rank == 0 ? i : TAGS - 1 - i, tag = index ? index : INT_MAX;
        struct parcel parcel = parcel_make(direction_of(self), (size_t)index * 7, (uint64_t)tag, 0);
        EXPECT_OK(transfer(self->comm, direction_of(self), &parcel, !self->rank, tag, NULL));
        parcel_expect_full(&parcel);
    }

    /* A long send waits for its receive, so each needs a stream of its own. */
    enum { LONG_TAGS = 4 * LENGTH(sizes) };
    anax_stream *streams[LONG_TAGS] = {NULL};
    struct parcel parcels[LONG_TAGS];
    create_streams(streams, self->rank == 0 ? LONG_TAGS : 0);
    for (size_t i = 0; i < LONG_TAGS; i++) {
        const size_t tag = self->rank == 0 ? i : LONG_TAGS - 1 - i;
        parcels[i] = parcel_make(direction_of(self), sizes[tag / 4], tag, tag >> self->rank & 1);
        EXPECT_OK(transfer(self->comm, direction_of(self), &parcels[i], !self->rank, (int)tag,
                           streams[i]));
    }
    destroy_streams(streams, LONG_TAGS);
    for (size_t i = 0; i < LONG_TAGS; i++)
        parcel_expect_full(&parcels[i]);
}

static void tags_may_be_received_in_any_order(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = receive_tags_backwards, .per_process = AS_PROCESSES,
            .config = &impatient);
}

static void spread_over_streams(struct rank *self)
{
    enum { STREAMS = 4, MESSAGES = 200 };
    anax_stream *streams[STREAMS + 1] = {NULL};
    struct parcel parcels[MESSAGES];
    struct random common = random_seeded(9);
    create_streams(streams, STREAMS);
    for (size_t i = 0; i < MESSAGES; i++) {
        parcels[i] = parcel_make(direction_of(self), sizes[random_below(&common, LENGTH(sizes))], i,
                                 random_below(&self->random, 2));
        EXPECT_OK(transfer(self->comm, direction_of(self), &parcels[i], !self->rank, 7,
                           streams[random_below(&self->random, STREAMS + 1)]));
    }
    destroy_streams(streams, STREAMS);
    for (size_t i = 0; i < MESSAGES; i++)
        parcel_expect_full(&parcels[i]);
}

static void messages_of_one_tag_match_in_call_order_whatever_their_streams(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = spread_over_streams, .per_process = AS_PROCESSES,
            .config = &impatient);
}

static void send_to_self(struct rank *self)
{
    anax_stream *stream;
    create_streams(&stream, 1);
    for (size_t i = 0; i < 4 * LENGTH(sizes); i++) {
        struct parcel out = parcel_make(ANAX_SEND, sizes[i / 4], i, i & 1);
        struct parcel in = parcel_make(ANAX_RECV, sizes[i / 4], i, i & 2);
        EXPECT_OK(transfer(self->comm, ANAX_SEND, &out, self->rank, 0, stream));
        EXPECT_OK(transfer(self->comm, ANAX_RECV, &in, self->rank, 0, NULL));
        EXPECT_OK(anax_stream_synchronize(stream));
        parcel_expect_full(&out);
        parcel_expect_full(&in);
    }
    destroy_streams(&stream, 1);
}

static void a_rank_may_send_to_itself(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 1, .run = send_to_self, .config = &impatient);
    RUN_JOB(.ranks = 2, .run = send_to_self, .per_process = AS_PROCESSES, .config = &impatient);
}

static void pass_round_during_collectives(struct rank *self)
{
    const int next = (self->rank + 1) % self->size;
    const int previous = (self->rank + self->size - 1) % self->size;
    struct random common = random_seeded(1);
    anax_stream *stream;
    create_streams(&stream, 1);
    for (size_t i = 0; i < 4 * COLLECTIVE_COUNT; i++) {
        const size_t bytes = sizes[i % LENGTH(sizes)];
        struct parcel out = parcel_make(ANAX_SEND, bytes, 64 * i + (size_t)self->rank, i & 1);
        struct parcel in = parcel_make(ANAX_RECV, bytes, 64 * i + (size_t)previous, i & 2);
        struct trial trial = random_trial(&common, i % COLLECTIVE_COUNT, self->size);
        trial.count = 10000;
        EXPECT_OK(transfer(self->comm, ANAX_SEND, &out, next, 0, stream));
        trial_run(self->comm, &trial, NULL);
        EXPECT_OK(transfer(self->comm, ANAX_RECV, &in, previous, 0, NULL));
        EXPECT_OK(anax_stream_synchronize(stream));
        parcel_expect_full(&out);
        parcel_expect_full(&in);
    }
    destroy_streams(&stream, 1);
}

static void messages_and_collectives_pass_each_other(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 3, .run = pass_round_during_collectives, .per_process = AS_PROCESSES,
            .config = &impatient);
}

static void disagree_on_size(struct rank *self, size_t sent, size_t expected, bool is_shareable)
{
    anax_comm *comm;
    expect_case("%zu bytes for %zu", sent, expected);
    EXPECT_OK(anax_comm_split(self->comm, 0, 0, NULL, &comm));
    struct parcel parcel =
        parcel_make(direction_of(self), self->rank == 0 ? sent : expected, 0, is_shareable);
    anax_status status = transfer(comm, direction_of(self), &parcel, !self->rank, 0, NULL);
    ranks_meet(self);
    if (self->rank == 0 && status == ANAX_OK) /* it needed no answer */
        status = anax_comm_status(comm);
    EXPECT_FAILS(status, ANAX_ERR_MISMATCH, "rank 0 sends %zu bytes, but rank 1 expects %zu", sent,
                 expected);
    (self->rank == 0 ? parcel_expect_full : parcel_expect_blank)(&parcel);
    EXPECT_OK(anax_comm_destroy(comm));
}

static void disagree_on_every_size(struct rank *self)
{
    /* 16 bytes is also the size of what announces a long message. */
    static const size_t awkward[] = {0, 16, 17, 8192, 8193, 700000, 700001};
    for (size_t sent = 0; sent < LENGTH(awkward); sent++)
        for (size_t expected = 0; expected < LENGTH(awkward); expected++)
            if (sent != expected)
                disagree_on_size(self, awkward[sent], awkward[expected], sent > expected);
}

static void unequal_sizes_are_a_mismatch_and_deliver_nothing(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = disagree_on_every_size, .per_process = AS_PROCESSES,
            .config = &impatient);
}

static void misuse_messages(struct rank *self)
{
    anax_comm *comm = self->comm;
    int32_t values[2] = {self->rank, 0};
    EXPECT_REFUSED(anax_send(NULL, values, 1, ANAX_I32, 0, NULL), "comm");
    EXPECT_REFUSED(anax_send(comm, values, 1, ANAX_I32, 2, NULL), "the peer is 2");
    EXPECT_REFUSED(anax_recv(comm, values, 1, ANAX_I32, -1, NULL), "the peer is -1");
    EXPECT_REFUSED(anax_recv_tagged(comm, values, 1, ANAX_I32, 0, -1, NULL), "the tag is -1");
    EXPECT_REFUSED(anax_send(comm, NULL, 1, ANAX_I32, 0, NULL), "`buffer` is NULL");
    EXPECT_REFUSED(anax_recv(comm, (char *)values + 1, 1, ANAX_I32, 0, NULL), "not aligned");
    EXPECT_REFUSED(anax_recv(comm, values, SIZE_MAX / 2, ANAX_I32, 0, NULL), "overflows");
    EXPECT_REFUSED(anax_send(comm, values, 1, (anax_dtype)99, 0, NULL), "not an element type");
    /* Only the size in bytes has to match. */
    EXPECT_OK(self->rank == 1 ? anax_send(comm, values, 1, ANAX_I32, 0, NULL)
                              : anax_recv(comm, values, 4, ANAX_U8, 1, NULL));
    EXPECT_EQ(values[0], 1);
}

static void bad_arguments_are_refused_and_change_nothing(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = misuse_messages, .config = &impatient);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_arrives_between_every_kind_of_memory),
        cmocka_unit_test(tags_may_be_received_in_any_order),
        cmocka_unit_test(messages_of_one_tag_match_in_call_order_whatever_their_streams),
        cmocka_unit_test(a_rank_may_send_to_itself),
        cmocka_unit_test(messages_and_collectives_pass_each_other),
        cmocka_unit_test(unequal_sizes_are_a_mismatch_and_deliver_nothing),
        cmocka_unit_test(bad_arguments_are_refused_and_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
