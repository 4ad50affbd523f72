/* The data that ranks send, and what must come of it.
 *
 * Element i of a rank's input depends only on the rank and on i modulo a prime, so any rank can
 * predict any result, and a misplaced chunk shows. Values that are reduced stay exact in every
 * type, whatever the order of the reduction. */
#ifndef ANAX_CLI_MEASURE_PATTERN_H
#define ANAX_CLI_MEASURE_PATTERN_H

#include <anax/types.h>
#include <stdbool.h>

enum { PATTERN_PERIOD = 1021 };

struct pattern {
    anax_dtype type;
    anax_op op;
    bool reduced; /* if not, `op` is ignored and any bits may occur */
    int ranks;
    uint32_t seed;
};

/* One period of a vector. */
struct period {
    size_t element_bytes;
    unsigned tolerance; /* in units of the last place */
    unsigned char bytes[PATTERN_PERIOD * sizeof(uint64_t)];
};

bool pattern_supports(anax_dtype type, anax_op op);

/* Both give the vector from its element `first` on. */
void pattern_input(const struct pattern *pattern, int rank, size_t first, struct period *period);
void pattern_reduction(const struct pattern *pattern, size_t first, struct period *period);

void period_fill(const struct period *period, void *buffer, size_t count);

/* How many of the `count` elements differ from the vector. */
size_t period_count_wrong(const struct period *period, const void *buffer, size_t count);

#endif
