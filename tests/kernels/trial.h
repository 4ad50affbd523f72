/* Builds a move between guard pages, runs it and compares it with the reference. */
#ifndef ANAX_TESTS_KERNELS_TRIAL_H
#define ANAX_TESTS_KERNELS_TRIAL_H

#include "reference.h"

#include <stdio.h>
#include <stdlib.h>

/* These tests do without cmocka, so that they can be cross-compiled. */
#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum { TRIAL_MAX_BYTES = 1 << 19 };

/* An operand's place: this many bytes after a guard page, or else right before one. */
enum { AGAINST_END = -1 };

typedef struct trial {
    anax_move_spec spec;
    anax_source sources[ANAX_MAX_OPERANDS];
    anax_destination destinations[ANAX_MAX_OPERANDS];
} trial;

/* The same sequence in every run. */
uint64_t random_bits(void);
size_t random_below(size_t limit);

/* Only one trial exists at a time. */
trial *trial_begin(size_t count, anax_op op, uint32_t divisor);

/* Returns the source's elements, which are random and include awkward values. */
void *trial_add_source(trial *t, anax_dtype type, int place);
void *trial_add_destination(trial *t, anax_dtype type, int place, uint32_t flags);
void trial_add_destination_in_place(trial *t, int source, uint32_t flags);

/* Exits unless `move` gives the right results and leaves the sources and the bytes around the
 * destinations alone. */
void trial_check(const trial *t, void (*move)(const anax_move_spec *spec));

/* Zeros, infinities, NaNs and the ends of the type's ranges. */
enum { SPECIAL_VALUES = 16 };
uint64_t special_value(anax_dtype type, int which);

#endif
