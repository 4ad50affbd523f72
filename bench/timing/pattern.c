#include "pattern.h"

#include <stdint.h>
#include <string.h>

/* An input is a series of runs, each copied from some place in a table. Rewriting is thus cheap and
 * costs the same for every type. Runs are short, so that memcpy never bypasses the cache. */
enum { RUN = 256, BF16_EXACT_LIMIT = 256 };

static float f32_table[2 * RUN];
static uint16_t bf16_table[2 * RUN];
static struct job job;
static uint32_t generation;

size_t element_bytes(enum element element)
{
    return element == BF16 ? sizeof(uint16_t) : sizeof(float);
}

static uint16_t to_bf16(float exact)
{
    uint32_t bits = 0;
    memcpy(&bits, &exact, sizeof bits);
    return (uint16_t)(bits >> 16);
}

void pattern_init(struct job this_job)
{
    job = this_job;
    const int limit = BF16_EXACT_LIMIT / job.ranks + 1;
    for (int i = 0; i < 2 * RUN; i++) {
        f32_table[i] = (float)(i % limit);
        bf16_table[i] = to_bf16(f32_table[i]);
    }
}

/* Where in the table element `index` of a rank's input comes from. */
static size_t table_position(int rank, size_t index)
{
    const uint32_t scattered = (uint32_t)(index / RUN) * UINT32_C(2654435761) >> 24;
    return (scattered + 37 * (uint32_t)rank + generation) % RUN + index % RUN;
}

static size_t rest_of_run(size_t index, size_t end)
{
    const size_t rest = RUN - index % RUN;
    return rest < end - index ? rest : end - index;
}

void pattern_rewrite_input(const struct call *call)
{
    const size_t count = call->collective == ALLGATHER ? call->block : call->count;
    const size_t width = element_bytes(call->element);
    const char *table = call->element == BF16 ? (const char *)bf16_table : (const char *)f32_table;

    generation++;
    if (call->collective == BROADCAST && job.rank != 0)
        return;
    for (size_t i = 0; i < count; i += RUN)
        memcpy((char *)call->input + i * width, table + table_position(job.rank, i) * width,
               rest_of_run(i, count) * width);
}

/* A part of the output: the sum over some ranks of a range of their inputs. */
struct part {
    size_t output_start;
    size_t input_start;
    size_t count;
    int first_rank;
    int rank_count;
};

static bool run_equals(const void *actual, const float *expected, size_t count, enum element type)
{
    if (type == F32)
        return memcmp(actual, expected, count * sizeof *expected) == 0;
    uint16_t narrow[RUN];
    for (size_t i = 0; i < count; i++)
        narrow[i] = to_bf16(expected[i]);
    return memcmp(actual, narrow, count * sizeof *narrow) == 0;
}

static bool part_is_right(const struct call *call, struct part part)
{
    const size_t width = element_bytes(call->element);
    const size_t end = part.input_start + part.count;
    const char *actual = (const char *)call->output + part.output_start * width;

    for (size_t index = part.input_start; index < end;) {
        const size_t count = rest_of_run(index, end);
        float expected[RUN] = {0};
        for (int rank = part.first_rank; rank < part.first_rank + part.rank_count; rank++) {
            const float *terms = &f32_table[table_position(rank, index)];
            for (size_t i = 0; i < count; i++)
                expected[i] += terms[i];
        }
        if (!run_equals(actual, expected, count, call->element))
            return false;
        actual += count * width;
        index += count;
    }
    return true;
}

/* Block i of the output is one block of rank i's input. */
static bool blocks_are_right(const struct call *call, size_t input_start)
{
    for (int rank = 0; rank < job.ranks; rank++) {
        const struct part block = {.output_start = (size_t)rank * call->block,
                                   .input_start = input_start,
                                   .count = call->block,
                                   .first_rank = rank,
                                   .rank_count = 1};
        if (!part_is_right(call, block))
            return false;
    }
    return true;
}

static bool is_sum(const struct call *call, size_t input_start, size_t count)
{
    return part_is_right(
        call, (struct part){.input_start = input_start, .count = count, .rank_count = job.ranks});
}

static bool is_input_of(const struct call *call, int rank)
{
    return part_is_right(call,
                         (struct part){.count = call->count, .first_rank = rank, .rank_count = 1});
}

bool pattern_output_is_right(const struct call *call)
{
    const size_t my_block = (size_t)job.rank * call->block;

    switch (call->collective) {
    case ALLREDUCE:
        return is_sum(call, 0, call->count);
    case REDUCE_SCATTER:
        return is_sum(call, my_block, call->block);
    case ALLGATHER:
        return blocks_are_right(call, 0);
    case ALLTOALL:
        return blocks_are_right(call, my_block);
    case BROADCAST:
        return job.rank == 0 || is_input_of(call, 0);
    case PINGPONG:
        return job.rank > 1 || is_input_of(call, 1 - job.rank);
    case BARRIER:
        break;
    }
    return true;
}
