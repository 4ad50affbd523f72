/* Telling beforehand whether a collective fits in memory.
 *
 * What grows faster than the ranks is the channels, their flows and the recording. These are
 * measured on two samples of the ranks, so that this holds for a user's algorithm too. The
 * recording of a long vector also grows with its pieces, which is measured on two lengths. */
#include "base/dtype.h"
#include "tools/recording/recording.h"
#include "tools/sim/cases.h"
#include "tools/sim/wires.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SMALL_SAMPLE = 96,
    LARGE_SAMPLE = 2 * SMALL_SAMPLE,
    SAMPLED_BLOCK_BYTES = 1024,
    LONG_SAMPLE = 16,
    LONG_SAMPLE_BYTES = 128 * 1024 * 1024,
    BYTES_PER_RANK = 32 * 1024,
    BYTES_PER_FLOW = 450,
    BYTES_PER_CHANNEL = 500 /* while it is recorded, or while it is played */
};

static double memory_of_this_computer(void)
{
    const double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    char text[32] = "";
    FILE *cgroup = fopen("/sys/fs/cgroup/memory.max", "re");
    if (cgroup) {
        if (!fgets(text, sizeof text, cgroup))
            text[0] = '\0';
        fclose(cgroup);
    }
    const double limit = (double)strtoull(text, NULL, 10);
    return limit > 0 ? MIN(limit, physical) : physical;
}

anax_status check_memory(const anax_sim_setup *setup, double bytes)
{
    const double limit =
        setup->memory_limit ? (double)setup->memory_limit : memory_of_this_computer();
    const double unit = (double)(limit < (double)GIB ? MIB : GIB);
    const char *name = limit < (double)GIB ? "MiB" : "GiB";
    if (bytes > limit)
        return FAIL(ANAX_ERR_MEMORY,
                    "the simulation would need about %.1f %s of memory, and the limit is %.1f %s",
                    bytes / unit, name, limit / unit, name);
    return ANAX_OK;
}

/* What a channel takes besides, while a message is on its way. */
static double bytes_per_flow(const anax_sim_setup *setup)
{
    return BYTES_PER_FLOW + (setup->routing == ANAX_ROUTING_MINIMAL ? MORE_FOR_MINIMAL_ROUTES : 0);
}

/* Means for one rank. */
struct usage {
    double peers, recorded_bytes;
    double burst; /* the most posts in a row with no take between them */
};

static anax_status measure_usage(const anax_recording *recording, int ranks, struct usage *usage)
{
    *usage = (struct usage){0};
    for (uint32_t stream = 0; stream < recording->stream_count; stream++) {
        bool has_met[LARGE_SAMPLE] = {0};
        int posts = 0, burst = 0;
        struct task_cursor cursor;
        TRY(cursor_open(recording, stream, &cursor));
        for (const struct recorded_task *task; (task = cursor_next(&cursor));) {
            posts = task->kind == RECORDED_TAKE ? 0 : posts + (task->kind == RECORDED_POST);
            burst = MAX(burst, posts);
            if (task->peer >= 0 && !has_met[task->peer]) {
                has_met[task->peer] = true;
                usage->peers += 1.0 / ranks;
            }
        }
        cursor_close(&cursor);
        usage->burst += (double)burst / ranks;
        usage->recorded_bytes +=
            (double)(recording->streams[stream].word_count * sizeof(uint32_t)) / ranks;
    }
    return ANAX_OK;
}

/* The sample keeps runs of neighbours, and so has hosts and groups as the job does. */
static anax_status sample(const anax_sim_setup *setup, anax_collective_case call, int ranks,
                          size_t count, struct usage *usage)
{
    enum { RUNS = 8 };
    int nodes[LARGE_SAMPLE];
    const int run = ranks / RUNS;
    for (int rank = 0; rank < ranks; rank++)
        nodes[rank] = setup->node_of_rank[rank / run * (setup->ranks / RUNS) + rank % run];
    const anax_sim_setup few = {
        .size = sizeof few, .machine = setup->machine, .node_of_rank = nodes, .ranks = ranks};
    call.count = count;
    call.root = 0;
    call.calls = 1;

    anax_recording *recording;
    TRY(record_on_machine(&few, &call, NULL, NULL, &recording));
    const anax_status status = measure_usage(recording, ranks, usage);
    anax_recording_destroy(recording);
    return status;
}

/* What nearly doubles with the ranks is taken to go on so. Anything else grows by as much with
 * each doubling. */
static double extrapolate(double small, double large, int ranks)
{
    const double times = (double)ranks / LARGE_SAMPLE;
    return large > 1.9 * small ? large * times : large + MAX(large - small, 0) * log2(times);
}

static anax_status sample_short(const anax_sim_setup *setup, anax_collective_case call, int ranks,
                                struct usage *usage)
{
    const size_t most =
        anax_sim_count(call.collective, call.type, (size_t)ranks * SAMPLED_BLOCK_BYTES, ranks);
    return sample(setup, call, ranks, MIN(call.count, most), usage);
}

/* The vector's length, in lengths of the long sample. */
static double times_long_sample(const anax_sim_setup *setup, const anax_collective_case *call)
{
    const size_t count =
        anax_sim_count(call->collective, call->type, LONG_SAMPLE_BYTES, setup->ranks);
    return count ? (double)call->count / (double)count : 0;
}

/* Gives what the vector's length adds to the recording of one rank. */
static anax_status measure_length(const anax_sim_setup *setup, anax_collective_case call,
                                  double *bytes)
{
    const size_t count = anax_sim_count(call.collective, call.type, LONG_SAMPLE_BYTES, LONG_SAMPLE);
    struct usage half, whole;
    TRY(sample(setup, call, LONG_SAMPLE, count / 2, &half));
    TRY(sample(setup, call, LONG_SAMPLE, count, &whole));
    *bytes =
        2 * MAX(whole.recorded_bytes - half.recorded_bytes, 0) * times_long_sample(setup, &call);
    return ANAX_OK;
}

struct question {
    const anax_collective_case *call;
    const char *algorithm;
};

static anax_status ask_for_algorithm(anax_comm *comm, void *context)
{
    struct question *question = context;
    const anax_collective_case *call = question->call;
    return question->algorithm ? ANAX_OK
                               : anax_comm_algorithm(comm, call->collective, call->count,
                                                     call->type, &question->algorithm);
}

anax_status check_case_fits(const anax_sim_setup *setup, const anax_collective_case *call)
{
    const double ranks = setup->ranks;
    const bool is_long = setup->ranks >= LONG_SAMPLE && times_long_sample(setup, call) > 4;
    /* Even with a channel between any two ranks? */
    if (!is_long &&
        check_memory(setup, ranks * (BYTES_PER_RANK + 4 * ranks * BYTES_PER_CHANNEL)) == ANAX_OK)
        return ANAX_OK;
    TRY(check_memory(setup, ranks * BYTES_PER_RANK));
    if (!is_long && setup->ranks <= LARGE_SAMPLE)
        return ANAX_OK;

    struct question question = {call, call->algorithm};
    if (!question.algorithm) {
        anax_recording *recording;
        TRY(record_on_machine(setup, NULL, ask_for_algorithm, &question, &recording));
        anax_recording_destroy(recording);
    }
    anax_collective_case named = *call;
    named.size = sizeof named;
    named.algorithm = question.algorithm;
    double each = BYTES_PER_RANK, for_length = 0;
    if (is_long)
        TRY(measure_length(setup, named, &for_length));
    each += for_length;
    if (setup->ranks <= LARGE_SAMPLE)
        return check_memory(setup, ranks * each);
    struct usage small, large;
    TRY(sample_short(setup, named, SMALL_SAMPLE, &small));
    TRY(sample_short(setup, named, LARGE_SAMPLE, &large));
    const double peers = MIN(extrapolate(small.peers, large.peers, setup->ranks), ranks);
    const double recorded = extrapolate(small.recorded_bytes, large.recorded_bytes, setup->ranks);
    const double flows = large.burst < large.peers ? peers * large.burst / large.peers : peers;
    return check_memory(setup, ranks * (each + peers * BYTES_PER_CHANNEL +
                                        flows * bytes_per_flow(setup) + recorded));
}
