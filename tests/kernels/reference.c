#include "reference.h"

#include <math.h>
#include <string.h>

size_t element_bytes(anax_dtype type)
{
    static const size_t bytes[] = {1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
    return bytes[type];
}

bool is_float(anax_dtype type)
{
    return type >= ANAX_F16;
}

static bool is_signed(anax_dtype type)
{
    return type <= ANAX_I64;
}

uint64_t get_element(const void *array, anax_dtype type, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)array + index * element_bytes(type), element_bytes(type));
    return bits;
}

void set_element(void *array, anax_dtype type, size_t index, uint64_t bits)
{
    memcpy((char *)array + index * element_bytes(type), &bits, element_bytes(type));
}

/* ---- Floating point ---- */

float_layout layout_of(anax_dtype type)
{
    static const float_layout layouts[] = {
        [ANAX_F16] = {10, 15, 0x8000, 0x7c00},
        [ANAX_BF16] = {7, 127, 0x8000, 0x7f80},
        [ANAX_F32] = {23, 127, 0x80000000, 0x7f800000},
        [ANAX_F64] = {52, 1023, 0x8000000000000000, 0x7ff0000000000000},
    };
    return layouts[type];
}

static double decode_float(anax_dtype type, uint64_t bits)
{
    const float_layout l = layout_of(type);
    const uint64_t magnitude = bits & ~l.sign, one = UINT64_C(1) << l.fraction_bits;
    const int exponent = (int)(magnitude / one);
    double value;
    if (magnitude >= l.infinity)
        value = magnitude == l.infinity ? INFINITY : NAN;
    else if (exponent == 0)
        value = ldexp((double)magnitude, 1 - l.bias - l.fraction_bits);
    else
        value = ldexp((double)(one + magnitude % one), exponent - l.bias - l.fraction_bits);
    return bits & l.sign ? -value : value;
}

uint64_t encode_float(anax_dtype type, double value)
{
    const float_layout l = layout_of(type);
    const uint64_t sign = signbit(value) ? l.sign : 0;
    if (isnan(value))
        return l.infinity | (UINT64_C(1) << l.fraction_bits) / 2;
    if (isinf(value))
        return sign | l.infinity;
    const int lowest = 1 - l.bias;
    const int exponent = value == 0 || ilogb(value) < lowest ? lowest : ilogb(value);
    const uint64_t steps = (uint64_t)rint(ldexp(fabs(value), l.fraction_bits - exponent));
    const uint64_t magnitude = ((uint64_t)(exponent - lowest) << l.fraction_bits) + steps;
    return sign | (magnitude < l.infinity ? magnitude : l.infinity);
}

static double combine_floats(anax_op op, double x, double y)
{
    if (isnan(x) || isnan(y))
        return NAN;
    const bool x_is_lower = x < y || (x == y && signbit(x));
    switch (op) {
    case ANAX_SUM:
        return x + y;
    case ANAX_PROD:
        return x * y;
    case ANAX_MIN:
        return x_is_lower ? x : y;
    default:
        return x_is_lower ? y : x;
    }
}

static double float_source(const anax_move_spec *spec, int source, size_t index)
{
    const anax_source *s = &spec->sources[source];
    return decode_float(s->type, get_element(s->address, s->type, index));
}

/* Rounding twice is harmless here: double has more than twice the bits of float, and long double
 * more than those of a float and a divisor together. */
static uint64_t float_element(const anax_move_spec *spec, anax_dtype type, size_t index)
{
    double result = float_source(spec, 0, index);
    for (int i = 1; i < spec->source_count; i++) {
        result = combine_floats(spec->op, result, float_source(spec, i, index));
        if (type != ANAX_F64)
            result = (float)result;
    }
    if (spec->divisor > 1 && type == ANAX_F64)
        result /= spec->divisor;
    else if (spec->divisor > 1)
        result = (float)((long double)result / spec->divisor);
    return encode_float(type, result);
}

/* ---- Integers ---- */

__extension__ typedef __int128 wide;

static wide decode_integer(anax_dtype type, uint64_t bits)
{
    const wide range = (wide)1 << 8 * element_bytes(type), value = bits & (range - 1);
    return is_signed(type) && value >= range / 2 ? value - range : value;
}

static uint64_t combine_integers(anax_dtype type, anax_op op, uint64_t x, uint64_t y)
{
    switch (op) {
    case ANAX_SUM:
        return x + y;
    case ANAX_PROD:
        return x * y;
    case ANAX_MIN:
        return decode_integer(type, x) < decode_integer(type, y) ? x : y;
    case ANAX_MAX:
        return decode_integer(type, x) > decode_integer(type, y) ? x : y;
    case ANAX_BAND:
        return x & y;
    case ANAX_BOR:
        return x | y;
    default:
        return x ^ y;
    }
}

static uint64_t integer_element(const anax_move_spec *spec, anax_dtype type, size_t index)
{
    uint64_t result = get_element(spec->sources[0].address, type, index);
    for (int i = 1; i < spec->source_count; i++)
        result = combine_integers(type, spec->op, result,
                                  get_element(spec->sources[i].address, type, index));
    if (spec->divisor > 1)
        result = (uint64_t)(decode_integer(type, result) / spec->divisor);
    return result & UINT64_MAX >> (64 - 8 * element_bytes(type));
}

static bool is_copy(const anax_move_spec *spec)
{
    if (spec->source_count > 1 || spec->divisor > 1)
        return false;
    for (int i = 0; i < spec->destination_count; i++)
        if (spec->destinations[i].type != spec->sources[0].type)
            return false;
    return true;
}

uint64_t reference_element(const anax_move_spec *spec, anax_dtype type, size_t index)
{
    if (is_copy(spec))
        return get_element(spec->sources[0].address, type, index);
    return is_float(type) ? float_element(spec, type, index) : integer_element(spec, type, index);
}
