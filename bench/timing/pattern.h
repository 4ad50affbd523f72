/* The input of each call, and the check of its output. Inputs are small integers, so that sums are
 * exact in any order, and they change with every call, so that a stale output is caught. */
#ifndef TIMING_PATTERN_H
#define TIMING_PATTERN_H

#include "backend.h"

#include <stdbool.h>

size_t element_bytes(enum element element);

/* Call it once, before the functions below. */
void pattern_init(struct job job);

/* Writes the next call's input. All ranks call it equally often. */
void pattern_rewrite_input(const struct call *call);

/* Whether this rank's output is right for the inputs that were written last. */
bool pattern_output_is_right(const struct call *call);

#endif
