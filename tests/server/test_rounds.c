/* Collectives in rounds, against the formulas of server.h written out element by element. */
#include "scene.h"

#include <string.h>

enum { RANKS = 3, ELEMENTS = 1 << 15, UNTOUCHED = -1, CASES = UNDER_SANITIZER ? 60 : 250 };

/* All ranks draw the same one. */
struct trial {
    anax_rounds_spec spec;
    size_t counts[RANKS][RANKS]; /* from, to */
    size_t send_offsets[RANKS][RANKS], recv_offsets[RANKS][RANKS];
    bool is_in_place, commits_at_once;
    uint32_t parts;
};

static int32_t input(int rank, size_t index)
{
    return (int32_t)(random_mix(index * RANKS + (uint64_t)rank) % 100000);
}

static int32_t reduced(anax_op op, size_t index)
{
    int32_t result = input(0, index);
    for (int rank = 1; rank < RANKS; rank++) {
        const int32_t term = input(rank, index);
        result = op == ANAX_SUM ? result + term : term > result ? term : result;
    }
    return result;
}

static void draw_counts(struct trial *trial, struct random *random)
{
    size_t sent[RANKS] = {0}, received[RANKS] = {0};
    for (int from = RANKS - 1; from >= 0; from--)
        for (int to = 0; to < RANKS; to++) {
            const size_t count = trial->counts[from][to] = random_below(random, 4) * 5;
            trial->send_offsets[from][to] = sent[from] + random_below(random, 3);
            trial->recv_offsets[to][from] = received[to] + random_below(random, 3);
            sent[from] = trial->send_offsets[from][to] + count * trial->spec.repeat;
            received[to] = trial->recv_offsets[to][from] + count * trial->spec.repeat;
        }
}

static struct trial draw_trial(int number)
{
    static const anax_collective collectives[] = {
        ANAX_ALLREDUCE, ANAX_ALLGATHER, ANAX_REDUCE_SCATTER, ANAX_ALLTOALL, ANAX_ALLTOALLV};
    struct random random = random_seeded((uint64_t)number);
    struct trial trial = {{sizeof trial.spec, collectives[number % 5], .type = ANAX_I32},
                          .parts = 1};
    anax_rounds_spec *spec = &trial.spec;
    const bool reduces = number % 5 == 0 || number % 5 == 2;
    spec->op = random_below(&random, 2) ? ANAX_SUM : ANAX_MAX;
    spec->repeat = 1 + (uint32_t)random_below(&random, 4);
    spec->count = random_below(&random, number % 11 ? 9 : 2500);
    const bool is_packed = random_below(&random, 3) == 0; /* so that rounds land on each other */
    spec->stride = is_packed ? 0 : spec->count * spec->repeat + random_below(&random, 3);
    spec->skips_own_block = !reduces && random_below(&random, 4) == 0;
    if (number % 5 >= 3 && random_below(&random, 2)) {
        spec->step = 1 + (uint32_t)random_below(&random, RANKS + 1);
        trial.parts = (RANKS + spec->step - 1) / spec->step;
    }
    trial.is_in_place = !is_packed && !spec->step && !spec->skips_own_block &&
                        spec->collective != ANAX_ALLTOALLV && random_below(&random, 3) == 0;
    trial.commits_at_once = random_below(&random, 2);
    draw_counts(&trial, &random);
    return trial;
}

/* What rank j's `recv` gets from rank i in round k. */
static void model_block(const struct trial *trial, size_t k, int i, int j, int32_t *recv)
{
    const anax_rounds_spec *spec = &trial->spec;
    const size_t c = spec->count, stride = spec->stride ? spec->stride : c;
    const size_t mine = (size_t)j * stride, theirs = (size_t)i * stride;
    if (spec->collective == ANAX_ALLTOALLV) {
        const size_t count = trial->counts[i][j];
        for (size_t e = k * count; e < (k + 1) * count; e++)
            recv[trial->recv_offsets[j][i] + e] = input(i, trial->send_offsets[i][j] + e);
        return;
    }
    for (size_t e = k * c; e < (k + 1) * c; e++)
        if (spec->collective == ANAX_ALLREDUCE)
            recv[e] = reduced(spec->op, e);
        else if (spec->collective == ANAX_REDUCE_SCATTER)
            recv[e] = reduced(spec->op, mine + e);
        else
            recv[theirs + e] = input(i, spec->collective == ANAX_ALLGATHER ? e : mine + e);
}

static void model_round(const struct trial *trial, uint32_t round, int me, int32_t *recv)
{
    const anax_rounds_spec *spec = &trial->spec;
    for (int from = 0; from < RANKS; from++) {
        const uint32_t distance = (uint32_t)((me - from + RANKS) % RANKS);
        if ((!spec->step || distance / spec->step == round % trial->parts) &&
            (from != me || !spec->skips_own_block))
            model_block(trial, round / trial->parts, from, me, recv);
    }
}

/* `send` and `recv` lie in one array, so that the model also shows what must not change. */
struct memory {
    int32_t actual[2 * ELEMENTS], model[2 * ELEMENTS];
};

/* Returns where `recv` starts. */
static size_t place_buffers(struct trial *trial, struct memory *memory, int me, size_t extent)
{
    anax_rounds_spec *spec = &trial->spec;
    const size_t own = (size_t)me * spec->stride;
    const bool gathers = spec->collective == ANAX_ALLGATHER;
    const size_t send = trial->is_in_place && gathers ? own : 0;
    const size_t recv = !trial->is_in_place                       ? extent
                        : spec->collective == ANAX_REDUCE_SCATTER ? own
                                                                  : 0;
    for (size_t i = 0; i < 2 * extent; i++)
        memory->actual[i] = i >= send && i < extent ? input(me, i - send) : UNTOUCHED;
    memcpy(memory->model, memory->actual, 2 * extent * sizeof(int32_t));
    spec->send = memory->actual + send;
    spec->recv = memory->actual + recv;
    return recv;
}

static void run_trial(anax_server *server, struct trial trial, struct memory *memory, int me)
{
    const size_t extent = trial.spec.count > 8 ? ELEMENTS : 256;
    const size_t recv = place_buffers(&trial, memory, me, extent);
    const uint32_t rounds = trial.spec.repeat * trial.parts;
    size_t recv_counts[RANKS];
    for (int from = 0; from < RANKS; from++)
        recv_counts[from] = trial.counts[from][me];
    trial.spec.send_counts = trial.counts[me];
    trial.spec.send_offsets = trial.send_offsets[me];
    trial.spec.recv_counts = recv_counts;
    trial.spec.recv_offsets = trial.recv_offsets[me];
    anax_server_handle handle;
    uint32_t ended;
    EXPECT_OK(anax_server_prepare(server, me % 2, &trial.spec,
                                  trial.commits_at_once ? ANAX_SERVER_COMMIT : 0, &handle));
    memset(recv_counts, 0xff, sizeof recv_counts);
    for (uint32_t round = 0; round < rounds; round++) {
        EXPECT_OK(anax_server_query(server, handle, &ended));
        EXPECT(trial.commits_at_once ? ended >= round && ended <= rounds : ended == round);
        if (!trial.commits_at_once)
            EXPECT_OK(anax_server_commit(server, handle));
        EXPECT_OK(anax_server_wait(server, handle));
        model_round(&trial, round, me, memory->model + recv);
        if (!trial.commits_at_once || round == rounds - 1)
            EXPECT_THAT(!memcmp(memory->actual, memory->model, 2 * extent * sizeof(int32_t)),
                        "round %u is wrong", round);
    }
    EXPECT_REFUSED(anax_server_wait(server, handle), "stale");
}

static void run_trials(struct rank *self)
{
    anax_server *server = server_of(self, 2, 2, 0);
    for (int number = 0; number < CASES; number++) {
        expect_case("case %d", number);
        run_trial(server, draw_trial(number), (struct memory *)self->scratch + self->rank,
                  self->rank);
    }
    EXPECT_OK(anax_server_destroy(server));
}

static void rounds_follow_the_formulas(void **state)
{
    run_placed(state, RANKS, run_trials);
}

/* Two ranks, a count of 2, three rounds and a stride of 6, worked out by hand. */
static void gather_letters(struct rank *self)
{
    anax_server *server = server_of(self, 0, 0, 0);
    static const char *const after[] = {"ab....AB....", "abcd..ABCD..", "abcdefABCDEF"};
    char recv[] = "............";
    const anax_rounds_spec spec = {sizeof spec,
                                   ANAX_ALLGATHER,
                                   ANAX_U8,
                                   .repeat = 3,
                                   .send = self->rank ? "ABCDEF" : "abcdef",
                                   .recv = recv,
                                   .count = 2,
                                   .stride = 6};
    anax_server_handle handle;
    EXPECT_OK(anax_server_prepare(server, 0, &spec, 0, &handle));
    for (int round = 0; round < 3; round++) {
        EXPECT_OK(anax_server_commit(server, handle));
        EXPECT_OK(anax_server_wait(server, handle));
        EXPECT_THAT(!strcmp(recv, after[round]), "round %d gave %s", round, recv);
    }
    EXPECT_OK(anax_server_destroy(server));
}

static void a_worked_example(void **state)
{
    run_placed(state, 2, gather_letters);
}

/* Data is read when its round runs, and the program's own collectives keep their place. */
static void interleave(struct rank *self)
{
    enum { ROUNDS = 100 };
    anax_server *server = server_of(self, 2, 2, 0);
    int32_t values[2][ROUNDS];
    anax_server_handle handles[2];
    for (int queue = 0; queue < 2; queue++) {
        const anax_rounds_spec spec = {sizeof spec, ANAX_ALLREDUCE, ANAX_I32,      ANAX_SUM,
                                       ROUNDS,      values[queue],  values[queue], .count = 1};
        EXPECT_OK(anax_server_prepare(server, queue, &spec, 0, &handles[queue]));
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (int queue = 1; queue >= 0; queue--) {
            values[queue][round] = round + queue + self->rank;
            EXPECT_OK(anax_server_commit(server, handles[queue]));
        }
        int64_t own = round;
        if (round % 9 == 0) {
            EXPECT_OK(anax_allreduce(self->comm, &own, &own, 1, ANAX_I64, ANAX_SUM, NULL));
            EXPECT_EQ(own, 2 * round);
        }
    }
    EXPECT_OK(anax_server_finalize(server, ANAX_ALL_QUEUES, 0));
    for (int round = 0; round < ROUNDS; round++)
        for (int queue = 0; queue < 2; queue++)
            EXPECT_EQ(values[queue][round], 2 * (round + queue) + 1);
    EXPECT_OK(anax_server_destroy(server));
}

static void rounds_and_calls_run_in_call_order(void **state)
{
    run_placed(state, 2, interleave);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worked_example),
        ON_BOTH_TRANSPORTS(rounds_follow_the_formulas, 2),
        cmocka_unit_test(rounds_and_calls_run_in_call_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
