#include "measure/pattern.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are the low bytes of a word");

/* bf16 holds integers only up to 256 and i8 up to 127. So at each element only this many ranks,
 * taking turns, add to a sum or a product; the others give its identity. */
enum { CONTRIBUTORS = 8, LARGEST_ADDEND = 15, LARGEST_EXTREME = 120 };

static bool is_float(anax_dtype type)
{
    return type == ANAX_F16 || type == ANAX_BF16 || type == ANAX_F32 || type == ANAX_F64;
}

static bool is_unsigned(anax_dtype type)
{
    return type == ANAX_U8 || type == ANAX_U16 || type == ANAX_U32 || type == ANAX_U64;
}

bool pattern_supports(anax_dtype type, anax_op op)
{
    return !is_float(type) || (op != ANAX_BAND && op != ANAX_BOR && op != ANAX_BXOR);
}

/* The output function of SplitMix64. */
static uint64_t noise(const struct pattern *pattern, int rank, size_t index)
{
    uint64_t bits = ((uint64_t)pattern->seed << 48) + ((uint64_t)rank << 16) + index + 1;

    bits *= UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static int64_t term(const struct pattern *pattern, int rank, size_t index)
{
    uint64_t bits = noise(pattern, rank, index);
    bool contributes = ((size_t)rank + index) % (size_t)pattern->ranks < CONTRIBUTORS;
    int64_t sign = !is_unsigned(pattern->type) && bits >> 63 ? -1 : 1;

    switch (pattern->op) {
    case ANAX_SUM:
    case ANAX_AVG:
        return contributes ? 1 + (int64_t)(bits % LARGEST_ADDEND) : 0;
    case ANAX_PROD:
        return contributes ? sign * (1 + (int64_t)(bits % 2)) : 1;
    case ANAX_MIN:
    case ANAX_MAX:
        return sign * (1 + (int64_t)(bits % LARGEST_EXTREME));
    case ANAX_BAND:
        return contributes ? (int64_t)bits : -1;
    case ANAX_BOR:
    case ANAX_BXOR:
        break;
    }
    return contributes ? (int64_t)bits : 0;
}

static int64_t combine(anax_op op, int64_t left, int64_t right)
{
    switch (op) {
    case ANAX_PROD:
        return left * right;
    case ANAX_MIN:
        return left < right ? left : right;
    case ANAX_MAX:
        return left > right ? left : right;
    case ANAX_BAND:
        return left & right;
    case ANAX_BOR:
        return left | right;
    case ANAX_BXOR:
        return left ^ right;
    case ANAX_SUM:
    case ANAX_AVG:
        break;
    }
    return left + right;
}

/* Truncates. `value` is zero, or normal in the type. */
static uint64_t float_bits(anax_dtype type, double value)
{
    union {
        double value;
        uint64_t bits;
    } wide = {value};
    union {
        float value;
        uint32_t bits;
    } single = {(float)value};

    if (type == ANAX_F64 || value == 0)
        return wide.bits;
    if (type == ANAX_F32)
        return single.bits;
    if (type == ANAX_BF16)
        return single.bits >> 16;

    const uint32_t bias_difference = (127 - 15) << 10;
    return (single.bits >> 16 & 0x8000) | (((single.bits & 0x7fffffff) >> 13) - bias_difference);
}

static uint64_t quotient_bits(anax_dtype type, int64_t value, int divisor)
{
    return is_float(type) ? float_bits(type, (double)value / divisor) : (uint64_t)(value / divisor);
}

static void set_element(struct period *period, size_t index, uint64_t bits)
{
    memcpy(period->bytes + index * period->element_bytes, &bits, period->element_bytes);
}

void pattern_input(const struct pattern *pattern, int rank, size_t first, struct period *period)
{
    period->element_bytes = anax_dtype_size(pattern->type);
    period->tolerance = 0;
    for (size_t i = 0; i < PATTERN_PERIOD; i++) {
        size_t index = (first + i) % PATTERN_PERIOD;
        set_element(period, i,
                    pattern->reduced ? quotient_bits(pattern->type, term(pattern, rank, index), 1)
                                     : noise(pattern, rank, index));
    }
}

void pattern_reduction(const struct pattern *pattern, size_t first, struct period *period)
{
    int divisor = pattern->op == ANAX_AVG ? pattern->ranks : 1;

    period->element_bytes = anax_dtype_size(pattern->type);
    /* An average is the one result that is rounded. */
    period->tolerance = divisor > 1 && is_float(pattern->type);
    for (size_t i = 0; i < PATTERN_PERIOD; i++) {
        size_t index = (first + i) % PATTERN_PERIOD;
        int64_t result = term(pattern, 0, index);
        for (int rank = 1; rank < pattern->ranks; rank++)
            result = combine(pattern->op, result, term(pattern, rank, index));
        set_element(period, i, quotient_bits(pattern->type, result, divisor));
    }
}

static size_t at_most_a_period(size_t count)
{
    return count < PATTERN_PERIOD ? count : PATTERN_PERIOD;
}

void period_fill(const struct period *period, void *buffer, size_t count)
{
    for (size_t done = 0; done < count; done += PATTERN_PERIOD)
        memcpy((char *)buffer + done * period->element_bytes, period->bytes,
               at_most_a_period(count - done) * period->element_bytes);
}

static size_t count_wrong_once(const struct period *period, const char *actual, size_t count)
{
    size_t bytes = period->element_bytes;
    size_t wrong = 0;

    if (memcmp(actual, period->bytes, count * bytes) == 0)
        return 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t got = 0;
        uint64_t wanted = 0;
        memcpy(&got, actual + i * bytes, bytes);
        memcpy(&wanted, period->bytes + i * bytes, bytes);
        wrong += (got > wanted ? got - wanted : wanted - got) > period->tolerance;
    }
    return wrong;
}

size_t period_count_wrong(const struct period *period, const void *buffer, size_t count)
{
    size_t wrong = 0;

    for (size_t done = 0; done < count; done += PATTERN_PERIOD)
        wrong += count_wrong_once(period, (const char *)buffer + done * period->element_bytes,
                                  at_most_a_period(count - done));
    return wrong;
}
