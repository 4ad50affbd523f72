/* Random collectives, sizes, streams and communicators, over and over: no wrong byte, and no growth
 * in memory, descriptors or threads. ANAX_TEST_SOAK_SECONDS makes it as long as you like. */
#include "../engine/census.h"
#include "base/dtype.h"
#include "trial.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { RANKS = 4, TRIALS_PER_ROUND = 40, WARM_ROUNDS = 4 };

struct holdings {
    int descriptors, threads, mappings;
    size_t heap, resident;
};

static struct trial random_trial(struct random *random, int ranks)
{
    struct trial trial = {.ranks = ranks, .seed = random_next(random)};
    trial.collective = (anax_collective)random_below(random, ANAX_BARRIER + 1);
    trial.count = random_below(random, UINT64_C(1) << random_below(random, 18));
    trial.type = (anax_dtype)random_below(random, DTYPES);
    trial.op = (anax_op)random_below(random, trial.type >= ANAX_F16 ? ANAX_BAND : OPS);
    trial.root = (int)random_below(random, (uint64_t)ranks);
    trial.memory = (enum memory)random_below(random, MEMORIES);
    trial.placing = (enum placing)random_below(random, PLACINGS);
    trial.spread = (enum spread)random_below(random, SPREADS);
    trial.is_queued = random_below(random, 2);
    return trial;
}

/* Calls alternate between the whole job and a new communicator of part of it. */
static void run_round(struct rank *self, uint64_t round)
{
    struct random random = random_seeded(round);
    const int color = (int)(random_mix(round * RANKS + (uint64_t)self->rank) % 4 == 0);
    anax_comm *part;
    anax_stream *stream;
    EXPECT_OK(anax_comm_split(self->comm, color, (int)random_below(&self->random, 9), NULL, &part));
    EXPECT_OK(anax_stream_create(&stream));
    for (int i = 0; i < TRIALS_PER_ROUND; i++) {
        anax_comm *comm = i % 2 ? part : self->comm;
        const struct trial trial = random_trial(&random, anax_comm_size(comm));
        trial_run(comm, &trial, stream);
    }
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_OK(anax_comm_destroy(part));
}

static struct holdings take_stock(struct rank *self)
{
    ranks_meet(self);
    sleep_seconds(0.1); /* connections that peers have closed go too */
    const struct mallinfo2 heap = mallinfo2();
    const struct holdings holdings = {count_descriptors(), count_threads(),
                                      count_lines("/proc/self/maps", ""),
                                      heap.uordblks + heap.hblkhd, status_bytes("VmRSS")};
    ranks_meet(self);
    return holdings;
}

static uint64_t run_for(struct rank *self, uint64_t round, double seconds)
{
    const double end = wall_seconds() + seconds;
    for (int32_t goes_on = 1, done = 0; goes_on; round++) {
        run_round(self, round);
        goes_on = ++done < WARM_ROUNDS || wall_seconds() < end;
        EXPECT_OK(anax_broadcast(self->comm, &goes_on, 1, ANAX_I32, 0, NULL));
    }
    return round;
}

/* Rings and arenas fill their pages at first, so the first quarter only sets the level. */
static void soak(struct rank *self)
{
    const double seconds = *(const double *)self->context;
    const uint64_t warm = run_for(self, 0, seconds / 4);
    const struct holdings before = take_stock(self);
    const uint64_t rounds = run_for(self, warm, seconds * 3 / 4);
    const struct holdings after = take_stock(self);
    printf("rank %d, %llu calls: descriptors %d to %d, threads %d to %d, mappings %d to %d, heap "
           "%zu to %zu KiB, resident %zu to %zu KiB\n",
           self->rank, (unsigned long long)rounds * TRIALS_PER_ROUND, before.descriptors,
           after.descriptors, before.threads, after.threads, before.mappings, after.mappings,
           before.heap / KIB, after.heap / KIB, before.resident / KIB, after.resident / KIB);
    fflush(stdout); /* a failed expectation ends the process */
    EXPECT(after.descriptors <= before.descriptors);
    EXPECT(after.threads <= before.threads);
    if (UNDER_SANITIZER) /* they hold on to freed memory */
        return;
    EXPECT(after.mappings <= before.mappings + 16);
    EXPECT(after.heap <= before.heap + MIB);
    if (seconds >= 60)
        EXPECT(after.resident <= before.resident + 16 * MIB);
}

static void nothing_goes_wrong_and_nothing_grows(void **state)
{
    const char *setting = getenv("ANAX_TEST_SOAK_SECONDS");
    const double seconds = setting ? strtod(setting, NULL) : 2;
    (void)state;
    RUN_JOB(.ranks = RANKS, .run = soak, .context = &seconds, .per_process = AS_PROCESSES,
            .needs_processes = true, .seconds = seconds + 120);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(nothing_goes_wrong_and_nothing_grows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
