#include "kernels/divide.h"

#include <string.h>

/* Replaces each `x` of type T in values[0, bytes) by `quotient`. */
#define DIVIDE_EACH(T, quotient)                                                                   \
    for (size_t at = 0; at < bytes; at += sizeof(T)) {                                             \
        T x;                                                                                       \
        memcpy(&x, (char *)values + at, sizeof x);                                                 \
        x = (T)(quotient);                                                                         \
        memcpy((char *)values + at, &x, sizeof x);                                                 \
    }

/* With reciprocal = ceil(2^64 / divisor), the excess is too small to change a 32-bit quotient. */
static inline uint32_t unsigned_quotient(uint32_t x, uint64_t reciprocal)
{
    return (uint32_t)(__extension__(unsigned __int128) x * reciprocal >> 64);
}

static inline int64_t signed_quotient(int64_t x, uint64_t reciprocal)
{
    const int64_t magnitude = unsigned_quotient((uint32_t)(x < 0 ? -x : x), reciprocal);
    return x < 0 ? -magnitude : magnitude;
}

void kernel_divide_integers(void *values, size_t bytes, anax_dtype type, uint32_t divisor)
{
    const uint64_t reciprocal = UINT64_MAX / divisor + 1;
    switch (type) {
    case ANAX_I8:
        DIVIDE_EACH(int8_t, signed_quotient(x, reciprocal));
        break;
    case ANAX_I16:
        DIVIDE_EACH(int16_t, signed_quotient(x, reciprocal));
        break;
    case ANAX_I32:
        DIVIDE_EACH(int32_t, signed_quotient(x, reciprocal));
        break;
    case ANAX_I64:
        DIVIDE_EACH(int64_t, x / (int64_t)divisor);
        break;
    case ANAX_U8:
        DIVIDE_EACH(uint8_t, unsigned_quotient(x, reciprocal));
        break;
    case ANAX_U16:
        DIVIDE_EACH(uint16_t, unsigned_quotient(x, reciprocal));
        break;
    case ANAX_U32:
        DIVIDE_EACH(uint32_t, unsigned_quotient(x, reciprocal));
        break;
    default:
        DIVIDE_EACH(uint64_t, x / divisor);
        break;
    }
}

/* An f64 quotient that rounds to the right f32. The plain one does, unless its own rounding put it
 * exactly between two f32 values; then it is moved one step back towards the true quotient. */
static double wide_quotient(double x, uint32_t divisor)
{
    union {
        double value;
        uint64_t bits;
    } quotient = {x / divisor};
    const uint64_t below_midpoint_bit = (UINT64_C(1) << 28) - 1;
    if (quotient.bits & below_midpoint_bit)
        return quotient.value;

    /* The quotient has at most 25 bits, so its product with each half of the divisor is exact. */
    const double high = quotient.value * (divisor & 0xffff0000);
    const double low = quotient.value * (divisor & 0x0000ffff);
    const double shortfall = (x - high - low) * x;
    if (shortfall > 0)
        quotient.bits++;
    else if (shortfall < 0)
        quotient.bits--;
    return quotient.value;
}

void kernel_divide_f32(void *values, size_t bytes, uint32_t divisor)
{
    DIVIDE_EACH(float, wide_quotient(x, divisor));
}
