/* The inputs of trials, and what reducing them must give. */
#include "trial.h"

#include <math.h>
#include <string.h>

uint64_t trial_hash(const struct trial *trial, uint64_t a, uint64_t b)
{
    return random_mix(random_mix(random_mix(trial->seed + 1) + a) + b);
}

static uint64_t random_bits(const struct trial *trial, int rank, int block, size_t index)
{
    return trial_hash(trial, (uint64_t)(rank + 1) << 32 | (uint64_t)block, index);
}

/* No partial sum of such whole numbers needs more bits than the type has. */
static double exact_term(const struct trial *trial, uint64_t bits)
{
    const uint64_t most =
        MAX((UINT64_C(2) << layout_of(trial->type).fraction_bits) / (uint64_t)trial->ranks, 1);
    return (double)((int64_t)(bits % (2 * most + 1)) - (int64_t)most);
}

/* Only a few ranks have a factor other than 1 or -1, so no partial product leaves f16's range. */
static double exact_factor(const struct trial *trial, int rank, size_t index, uint64_t bits)
{
    static const double factors[] = {1, -1, 2, -2, 0.5, -0.5};
    const bool may_scale = ((size_t)rank + 7 * index) % (size_t)trial->ranks < 12;
    return factors[bits % (may_scale ? LENGTH(factors) : 2)];
}

uint64_t exact_value(const struct trial *trial, int rank, int block, size_t index)
{
    const uint64_t bits = random_bits(trial, rank, block, index);
    if (!is_reduction(trial->collective))
        return bits;
    if (is_float(trial->type))
        return encode_float(trial->type, trial->op == ANAX_PROD
                                             ? exact_factor(trial, rank, index, bits)
                                             : exact_term(trial, bits));
    /* These keep the result from collapsing to all zeros or all ones. */
    const uint64_t few = bits & random_mix(bits) & random_mix(~bits);
    switch (trial->op) {
    case ANAX_PROD:
        return bits | 1;
    case ANAX_BAND:
        return ~few;
    case ANAX_BOR:
        return few;
    default:
        return bits;
    }
}

uint64_t inexact_value(const struct trial *trial, int rank, int block, size_t index)
{
    const uint64_t bits = random_bits(trial, rank, block, index);
    const double fraction = (double)(bits >> 11) * 0x1p-52 - 1;
    const int exponent = trial->op == ANAX_PROD ? 1 : (int)(bits % 16) - 8;
    return encode_float(trial->type, ldexp(fraction, exponent));
}

void input_period(const struct trial *trial, int rank, int block, size_t count, void *period)
{
    const value_function value = trial->value ? trial->value : exact_value;
    for (size_t i = 0; i < MIN(count, PERIOD); i++)
        set_element(period, trial->type, i, value(trial, rank, block, i));
}

void reduced_period(const struct trial *trial, int block, size_t count, void *period)
{
    uint64_t inputs[ANAX_MAX_OPERANDS][PERIOD];
    anax_source sources[ANAX_MAX_OPERANDS];
    for (int rank = 0; rank < trial->ranks; rank++) {
        input_period(trial, rank, block, count, inputs[rank]);
        sources[rank] = (anax_source){inputs[rank], trial->type};
    }
    const bool averages = trial->op == ANAX_AVG;
    const anax_move_spec fold = {.sources = sources,
                                 .source_count = trial->ranks,
                                 .op = averages ? ANAX_SUM : trial->op,
                                 .divisor = averages ? (uint32_t)trial->ranks : 0};
    for (size_t i = 0; i < MIN(count, PERIOD); i++)
        set_element(period, trial->type, i, reference_element(&fold, trial->type, i));
}

void repeat(char *data, size_t bytes, const void *period, size_t period_bytes)
{
    memcpy(data, period, MIN(bytes, period_bytes));
    for (size_t done = period_bytes; done < bytes; done *= 2)
        memcpy(data + done, data, MIN(done, bytes - done));
}

bool repeats(const char *data, size_t bytes, const void *period, size_t period_bytes)
{
    return memcmp(data, period, MIN(bytes, period_bytes)) == 0 &&
           (bytes <= period_bytes || memcmp(data, data + period_bytes, bytes - period_bytes) == 0);
}
