/* The matrix: every algorithm of every collective, forced, against the reference. Each sweep goes
 * through one property and draws the others at random. */
#ifndef ANAX_TESTS_COLL_SWEEP_H
#define ANAX_TESTS_COLL_SWEEP_H

#include "survey.h"

struct sweep {
    anax_comm *comm;
    anax_stream *stream;
    int ranks;
    struct forced forced;
    struct random random;
};

struct sweep sweep_begin(const struct rank *self, int seed);
void sweep_end(struct sweep *sweep);

/* A trial of the collective that is forced. */
struct trial sweep_draw(struct sweep *sweep, size_t most_count);

/* Counts, roots and kinds of buffer. */
void sweep_all_shapes(struct sweep *sweep);

void sweep_all_arithmetic(struct sweep *sweep);

/* One trial of each algorithm, with a vector of that size or up to twice as large. */
void sweep_all_at(struct sweep *sweep, size_t bytes);

#endif
