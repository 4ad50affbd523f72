/* The timing program's output. */
#ifndef TIMING_PRINT_H
#define TIMING_PRINT_H

#include "measure.h"
#include "options.h"

/* A line for each batch, for compare.py. */
void print_batches(struct cell cell, const struct measurement *measurement);

/* For people: a heading, then a line for each cell. */
void print_heading(void);
void print_summary(struct cell cell, const struct measurement *measurement);

#endif
