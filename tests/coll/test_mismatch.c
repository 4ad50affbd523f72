/* One rank disagrees with the others about a call. Every rank must get ANAX_ERR_MISMATCH, from that
 * call or from the barrier after it, with both ranks and the field named. */
#include "survey.h"

#include <stdio.h>
#include <string.h>

/* Far more than a mismatch takes to show, so a hang fails as a timeout. */
static const anax_config impatient = {sizeof(anax_config), .timeout = 20};

struct quarrel {
    struct trial usual, odd;
    int odd_rank;
    const char *field;
    const char *algorithm, *odd_algorithm; /* NULL leaves the choice to Anax */
    const char *barrier;
};

static bool error_names_rank(int rank)
{
    char name[32];
    snprintf(name, sizeof name, "rank %d ", rank);
    const char *account = strstr(anax_last_error(), "disagree");
    return account && strstr(account, name);
}

static void expect_both_ranks_named(const struct rank *self, const struct quarrel *quarrel)
{
    int others = 0;
    for (int rank = 0; rank < self->size; rank++)
        others += rank != quarrel->odd_rank && error_names_rank(rank);
    EXPECT_ERROR_HAS("disagree on the %s", quarrel->field);
    EXPECT(error_names_rank(quarrel->odd_rank));
    EXPECT_EQ(others, 1);
}

/* A mismatch is sticky, so each gets a communicator of its own. */
static void quarrel_over(struct rank *self, const struct quarrel *quarrel)
{
    const bool is_odd = self->rank == quarrel->odd_rank;
    const struct trial *trial = is_odd ? &quarrel->odd : &quarrel->usual;
    const char *algorithm = is_odd ? quarrel->odd_algorithm : quarrel->algorithm;
    anax_comm *comm;
    struct call call;
    EXPECT_OK(anax_comm_split(self->comm, 0, 0, NULL, &comm));
    force(comm, trial->collective, algorithm ? algorithm : "auto");
    call_prepare(&call, comm, trial);
    const anax_status status = issue(comm, &call.arguments, NULL);
    if (status == ANAX_OK) {
        force(comm, ANAX_BARRIER, quarrel->barrier ? quarrel->barrier : "auto");
        EXPECT_STATUS(anax_barrier(comm, NULL), ANAX_ERR_MISMATCH);
    } else {
        EXPECT_STATUS(status, ANAX_ERR_MISMATCH);
    }
    expect_both_ranks_named(self, quarrel);
    EXPECT_STATUS(anax_comm_status(comm), ANAX_ERR_MISMATCH);
    ranks_meet(self); /* by now every write that was going to happen has */
    const bool shares_signature = quarrel->odd.miscount.extra != 0;
    call_finish(&call, status == ANAX_OK             ? RESULT_IS_RIGHT
                       : is_odd && !shares_signature ? NOTHING_CAME_FROM_PEERS
                                                     : RESULT_IS_ANYTHING);
    EXPECT_OK(anax_comm_destroy(comm));
}

static struct quarrel draw_quarrel(const struct rank *self, struct random *random,
                                   anax_collective collective, const char *algorithm)
{
    static const size_t counts[] = {3, 3, 700, 30000};
    struct quarrel quarrel = {random_trial(random, collective, self->size), .algorithm = algorithm,
                              .odd_algorithm = algorithm};
    quarrel.usual.type = ANAX_I32;
    quarrel.usual.spread = EVEN;
    quarrel.usual.placing = OUT_OF_PLACE;
    quarrel.usual.count = counts[random_below(random, LENGTH(counts))];
    quarrel.odd = quarrel.usual;
    quarrel.odd_rank = (int)random_below(random, (uint64_t)self->size);
    quarrel.barrier = anax_algorithm_name(ANAX_BARRIER, (int)random_below(random, 5));
    return quarrel;
}

/* Makes the odd rank wrong about one block that concerns it. */
static void miscount_one_block(struct quarrel *quarrel, int ranks)
{
    struct trial *odd = &quarrel->odd;
    const int rank = quarrel->odd_rank;
    const int peer = has_root(odd->collective) && rank != odd->root ? rank : (rank + 1) % ranks;
    const bool sends = odd->collective != ANAX_ALLTOALLV || odd->seed % 2;
    odd->miscount.from = odd->collective == ANAX_ALLTOALLV && sends ? rank : peer;
    odd->miscount.to = sends ? peer : rank;
    odd->miscount.extra = 1;
}

enum field { COLLECTIVE, COUNT, NO_COUNT, TYPE, OPERATOR, ROOT, ALGORITHM, FIELDS };

/* Returns whether the collective has that field. */
static bool disagree_on(enum field field, struct quarrel *quarrel, int ranks)
{
    static const char *const names[FIELDS] = {"collective", "count", "count",    "type",
                                              "operator",   "root",  "algorithm"};
    struct trial *odd = &quarrel->odd;
    const anax_collective collective = odd->collective;
    quarrel->field = names[field];
    switch (field) {
    case COLLECTIVE:
        odd->collective = (collective + 1 + odd->seed % (COLLECTIVE_COUNT - 1)) % COLLECTIVE_COUNT;
        quarrel->odd_algorithm = NULL;
        return true;
    case COUNT:
        if (has_counts(collective))
            miscount_one_block(quarrel, ranks);
        else
            odd->count++;
        return collective != ANAX_BARRIER;
    case NO_COUNT:
        odd->count = 0;
        return collective != ANAX_BARRIER && !has_counts(collective);
    case TYPE:
        odd->type = ANAX_U32;
        return collective != ANAX_BARRIER;
    case OPERATOR:
        odd->op = (odd->op + 1) % OP_COUNT;
        return is_reduction(collective);
    case ROOT:
        odd->root = odd->root == quarrel->odd_rank ? (odd->root + 1) % ranks : quarrel->odd_rank;
        return has_root(collective);
    default:
        quarrel->odd_algorithm =
            strcmp(quarrel->algorithm, "eager") != 0 ? "eager" : anax_algorithm_name(collective, 1);
        return true;
    }
}

static void disagree_on_every_field(struct rank *self)
{
    struct random random = random_seeded((uint64_t)self->size);
    const char *algorithm;
    for (anax_collective collective = 0; anax_collective_name(collective); collective++)
        for (int index = 0; (algorithm = anax_algorithm_name(collective, index)); index++)
            for (enum field field = 0; field < FIELDS; field++) {
                struct quarrel quarrel = draw_quarrel(self, &random, collective, algorithm);
                if (disagree_on(field, &quarrel, self->size))
                    quarrel_over(self, &quarrel);
            }
}

static void every_field_of_every_algorithm_is_compared(void **state)
{
    (void)state;
    if (!UNDER_TSAN)
        RUN_JOB(.ranks = 2, .run = disagree_on_every_field, .per_process = AS_PROCESSES,
                .config = &impatient);
    RUN_JOB(.ranks = SCALED(4, 3, 3), .run = disagree_on_every_field, .per_process = 2,
            .config = &impatient);
}

static const char *choice_for(anax_comm *comm, anax_collective collective, size_t count)
{
    const char *name;
    EXPECT_OK(anax_comm_algorithm(comm, collective, count, ANAX_I32, &name));
    return name;
}

static void straddle_every_switch(struct rank *self)
{
    struct random random = random_seeded((uint64_t)self->size);
    int switches = 0;
    for (anax_collective collective = 0; anax_collective_name(collective); collective++)
        for (size_t count = 1; count < MIB; count *= 2) {
            if (!strcmp(choice_for(self->comm, collective, count),
                        choice_for(self->comm, collective, 2 * count)))
                continue;
            switches++;
            for (int odd_is_larger = 0; odd_is_larger <= 1; odd_is_larger++) {
                struct quarrel quarrel = draw_quarrel(self, &random, collective, NULL);
                quarrel.field = "count";
                quarrel.usual.count = count << !odd_is_larger;
                quarrel.odd.count = count << odd_is_larger;
                quarrel_over(self, &quarrel);
            }
        }
    EXPECT(switches > 0);
}

static void counts_on_either_side_of_a_switch_of_algorithm_are_compared(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = straddle_every_switch, .per_process = AS_THREADS,
            .config = &impatient);
    RUN_JOB(.ranks = 5, .run = straddle_every_switch, .per_process = AS_PROCESSES,
            .config = &impatient);
}

/* A rank that takes itself for the root only posts, and so does the real root. What they posted may
 * lie in mailboxes that the next call has no use for. */
static void claim_to_be_root(struct rank *self)
{
    struct random random = random_seeded(0);
    const char *barrier;
    for (int index = 0; (barrier = anax_algorithm_name(ANAX_BARRIER, index)); index++)
        for (int rank = 1; rank < self->size; rank++) {
            struct quarrel quarrel = draw_quarrel(self, &random, ANAX_BROADCAST, "ring");
            quarrel.usual.count = quarrel.odd.count = 1;
            quarrel.usual.root = (rank + 1) % self->size;
            quarrel.odd_rank = quarrel.odd.root = rank;
            quarrel.field = "root";
            quarrel.barrier = barrier;
            quarrel_over(self, &quarrel);
        }
}

static void the_next_barrier_reports_what_no_rank_could_notice(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 6, .run = claim_to_be_root, .config = &impatient);
}

static void disagree_on_a_stream(struct rank *self)
{
    int first = 1, second[2] = {0}, third = 1;
    anax_stream *stream;
    EXPECT_OK(anax_stream_create(&stream));
    EXPECT_OK(anax_allreduce(self->comm, &first, &first, 1, ANAX_I32, ANAX_SUM, stream));
    EXPECT_OK(anax_allreduce(self->comm, second, second, 1 + (self->rank == 1), ANAX_I32, ANAX_SUM,
                             stream));
    /* Queued or refused, depending on whether the mismatch has shown yet. */
    (void)anax_allreduce(self->comm, &third, &third, 1, ANAX_I32, ANAX_SUM, stream);
    EXPECT_FAILS(anax_stream_synchronize(stream), ANAX_ERR_MISMATCH, "count of call 2");
    EXPECT_EQ(first, self->size);
    EXPECT_EQ(third, 1);
    EXPECT_FAILS(anax_barrier(self->comm, NULL), ANAX_ERR_MISMATCH, "count of call 2");
    EXPECT_OK(anax_stream_destroy(stream));
}

static void a_mismatch_spares_earlier_calls_and_stops_later_ones(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 3, .run = disagree_on_a_stream, .per_process = AS_PROCESSES,
            .config = &impatient);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_of_every_algorithm_is_compared),
        cmocka_unit_test(counts_on_either_side_of_a_switch_of_algorithm_are_compared),
        cmocka_unit_test(the_next_barrier_reports_what_no_rank_could_notice),
        cmocka_unit_test(a_mismatch_spares_earlier_calls_and_stops_later_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
