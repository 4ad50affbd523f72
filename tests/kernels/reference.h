/* A move computed one element at a time, sharing no code or technique with the kernels.
 * Elements travel as their bits, zero-extended. */
#ifndef ANAX_TESTS_KERNELS_REFERENCE_H
#define ANAX_TESTS_KERNELS_REFERENCE_H

#include <anax/tasks.h>
#include <stdbool.h>

size_t element_bytes(anax_dtype type);
bool is_float(anax_dtype type);

uint64_t get_element(const void *array, anax_dtype type, size_t index);
void set_element(void *array, anax_dtype type, size_t index, uint64_t bits);

typedef struct float_layout {
    int fraction_bits, bias;
    uint64_t sign, infinity;
} float_layout;

float_layout layout_of(anax_dtype type);

/* The nearest value of a floating-point type; the canonical NaN for any NaN. */
uint64_t encode_float(anax_dtype type, double value);

/* What the move must store at `index` in a destination of the given type. */
uint64_t reference_element(const anax_move_spec *spec, anax_dtype type, size_t index);

#endif
