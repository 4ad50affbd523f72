/* Batches of sends and receives. */
#include "parcel.h"

#include <stdlib.h>
#include <string.h>

static const anax_config impatient = {sizeof(anax_config), .timeout = 20};

enum { LETTERS = 40 };

/* This rank's part in random traffic among all ranks, which all of them draw alike. */
struct traffic {
    size_t count;
    anax_message messages[2 * LETTERS];
    struct parcel parcels[2 * LETTERS];
};

static void add_message(struct rank *self, struct traffic *traffic, anax_message message,
                        uint64_t label)
{
    struct parcel *parcel = &traffic->parcels[traffic->count];
    *parcel = parcel_make(message.direction, message.count, label, random_below(&self->random, 2));
    message.buffer = parcel->data;
    traffic->messages[traffic->count++] = message;
}

/* The messages come in an order in which single blocking calls would go through, as long as no rank
 * sends to itself. */
static void draw_traffic(struct rank *self, uint64_t seed, bool to_self, struct traffic *traffic)
{
    static const size_t most_bytes[] = {1, 64, 30000, 900000};
    struct random common = random_seeded(seed);
    traffic->count = 0;
    for (uint64_t label = 0; label < LETTERS; label++) {
        const int from = (int)random_below(&common, (uint64_t)self->size);
        const int to = (int)random_below(&common, (uint64_t)self->size);
        const int tag = (int)random_below(&common, 3);
        const size_t bytes = random_below(&common, most_bytes[label % LENGTH(most_bytes)]);
        if (from == to && !to_self)
            continue;
        if (self->rank == from)
            add_message(self, traffic, (anax_message){ANAX_SEND, ANAX_U8, NULL, bytes, to, tag},
                        label);
        if (self->rank == to)
            add_message(self, traffic, (anax_message){ANAX_RECV, ANAX_U8, NULL, bytes, from, tag},
                        label);
    }
}

/* Messages with the same direction, peer and tag match by their order, so they keep it. */
static void shuffle(struct rank *self, struct traffic *traffic)
{
    for (size_t i = 0; traffic->count > 1 && i < 50 * traffic->count; i++) {
        anax_message *pair = &traffic->messages[random_below(&self->random, traffic->count - 1)];
        const anax_message first = pair[0];
        if (first.direction != pair[1].direction || first.peer != pair[1].peer ||
            first.tag != pair[1].tag) {
            pair[0] = pair[1];
            pair[1] = first;
        }
    }
}

static void expect_delivered(struct traffic *traffic)
{
    for (size_t i = 0; i < traffic->count; i++)
        parcel_expect_full(&traffic->parcels[i]);
}

static anax_status run_traffic(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    const struct traffic *traffic = arguments;
    return anax_send_recv_batch(comm, traffic->messages, traffic->count, stream);
}

static anax_status launch_traffic(anax_comm *comm, const struct traffic *traffic, anax_order order,
                                  anax_stream *stream)
{
    const anax_operator op = {
        sizeof op,     run_traffic, traffic, sizeof *traffic, .signature.name = "traffic",
        .order = order};
    return anax_launch(comm, &op, stream);
}

enum manner { BLOCKING, QUEUED, IN_OPERATOR, IN_QUEUED_OPERATOR, IN_COLLECTIVE };

static void exchange_batches(struct rank *self)
{
    const enum manner manner = *(const enum manner *)self->context;
    anax_stream *stream = NULL;
    if (manner == QUEUED || manner == IN_QUEUED_OPERATOR)
        EXPECT_OK(anax_stream_create(&stream));
    for (uint64_t round = 0; round < SCALED(8, 3, 3); round++) {
        struct traffic traffic;
        draw_traffic(self, round, true, &traffic);
        shuffle(self, &traffic);
        if (manner < IN_OPERATOR)
            EXPECT_OK(run_traffic(self->comm, &traffic, stream));
        else
            EXPECT_OK(launch_traffic(
                self->comm, &traffic,
                manner == IN_COLLECTIVE ? ANAX_ORDER_COLLECTIVE : ANAX_ORDER_STREAM, stream));
        memset(traffic.messages, 0xff, sizeof traffic.messages); /* they were copied */
        if (stream)
            EXPECT_OK(anax_stream_synchronize(stream));
        expect_delivered(&traffic);
    }
    EXPECT_OK(anax_stream_destroy(stream));
}

static void no_order_of_a_batch_deadlocks(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 5; ranks++)
        RUN_JOB(.ranks = ranks, .run = exchange_batches, .context = &(enum manner){BLOCKING},
                .per_process = ranks % 3, .config = &impatient);
}

static void a_batch_runs_on_a_stream_and_inside_an_operator(void **state)
{
    (void)state;
    for (enum manner manner = QUEUED; manner <= IN_COLLECTIVE; manner++)
        RUN_JOB(.ranks = 3, .run = exchange_batches, .context = &manner, .per_process = 2,
                .config = &impatient);
}

static void answer_singly_on_odd_ranks(struct rank *self)
{
    for (uint64_t round = 0; round < SCALED(8, 3, 3); round++) {
        struct traffic traffic;
        draw_traffic(self, round, false, &traffic);
        if (self->rank % 2 == 0) {
            shuffle(self, &traffic);
            EXPECT_OK(run_traffic(self->comm, &traffic, NULL));
        }
        for (size_t i = 0; self->rank % 2 && i < traffic.count; i++) {
            const anax_message *m = &traffic.messages[i];
            EXPECT_OK(m->direction == ANAX_SEND ? anax_send_tagged(self->comm, m->buffer, m->count,
                                                                   m->type, m->peer, m->tag, NULL)
                                                : anax_recv_tagged(self->comm, m->buffer, m->count,
                                                                   m->type, m->peer, m->tag, NULL));
        }
        expect_delivered(&traffic);
    }
}

static void single_calls_may_answer_a_batch(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 4, .run = answer_singly_on_odd_ranks, .per_process = AS_PROCESSES,
            .config = &impatient);
}

/* Each batch sends on what the one before received, with no wait in between. */
static void relay_on_a_stream(struct rank *self)
{
    enum { HOPS = 50 };
    int values[HOPS + 1] = {self->rank};
    anax_stream *stream;
    EXPECT_OK(anax_stream_create(&stream));
    for (int hop = 0; hop < HOPS; hop++) {
        const anax_message messages[] = {
            {ANAX_RECV, ANAX_I32, &values[hop + 1], 1, (self->rank + 1) % self->size, hop % 2},
            {ANAX_SEND, ANAX_I32, &values[hop], 1, (self->rank + self->size - 1) % self->size,
             hop % 2}};
        EXPECT_OK(anax_send_recv_batch(self->comm, messages, LENGTH(messages), stream));
    }
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_EQ(values[HOPS], (self->rank + HOPS) % self->size);
}

static void a_queued_batch_keeps_its_place_in_the_stream(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 3, .run = relay_on_a_stream, .per_process = AS_PROCESSES,
            .config = &impatient);
}

static void misuse_batches(struct rank *self)
{
    enum { TOO_MANY = 4097 };
    int out = 1, in = 0;
    anax_message messages[] = {{ANAX_SEND, ANAX_I32, &out, 1, !self->rank, 0},
                               {ANAX_RECV, ANAX_I32, &in, 1, .peer = 2}};
    EXPECT_OK(anax_send_recv_batch(self->comm, NULL, 0, NULL));
    EXPECT_REFUSED(anax_send_recv_batch(NULL, messages, 1, NULL), "comm");
    EXPECT_REFUSED(anax_send_recv_batch(self->comm, NULL, 1, NULL), "messages");
    EXPECT_REFUSED(anax_send_recv_batch(self->comm, messages, 2, NULL), "message 1: the peer is 2");
    messages[1].peer = !self->rank;
    messages[1].direction = (anax_direction)2;
    EXPECT_REFUSED(anax_send_recv_batch(self->comm, messages, 2, NULL), "not a direction");
    messages[1].direction = ANAX_RECV;

    anax_message *many = calloc(TOO_MANY, sizeof *many);
    EXPECT(many);
    for (int tag = 0; tag < TOO_MANY; tag++)
        many[tag] = (anax_message){ANAX_SEND, ANAX_I32, &out, 1, !self->rank, tag};
    EXPECT_REFUSED(anax_send_recv_batch(self->comm, many, TOO_MANY, NULL), "the limit is 4096");
    free(many);

    out = 2;
    EXPECT_OK(anax_send_recv_batch(self->comm, messages, 2, NULL));
    EXPECT_EQ(in, 2);
}

static void a_refused_batch_sends_nothing(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = misuse_batches, .config = &impatient);
}

static void disagree_in_a_batch(struct rank *self)
{
    int out[2] = {0}, in[2] = {0}, never = 0;
    const anax_message messages[] = {{ANAX_SEND, ANAX_I32, out, 2, !self->rank, 0},
                                     {ANAX_RECV, ANAX_I32, in, self->rank ? 1 : 2, !self->rank, 0},
                                     {ANAX_RECV, ANAX_I32, &never, 1, !self->rank, 1}};
    EXPECT_FAILS(anax_send_recv_batch(self->comm, messages, LENGTH(messages), NULL),
                 ANAX_ERR_MISMATCH, "rank 0 sends 8 bytes, but rank 1 expects 4");
}

static void a_mismatch_ends_the_whole_batch(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = disagree_in_a_batch, .per_process = AS_PROCESSES,
            .config = &impatient);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_order_of_a_batch_deadlocks),
        cmocka_unit_test(a_batch_runs_on_a_stream_and_inside_an_operator),
        cmocka_unit_test(single_calls_may_answer_a_batch),
        cmocka_unit_test(a_queued_batch_keeps_its_place_in_the_stream),
        cmocka_unit_test(a_refused_batch_sends_nothing),
        cmocka_unit_test(a_mismatch_ends_the_whole_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
