/* The algorithms that a user has named, as in ANAX_ALGO. */
#ifndef ANAX_COLL_FORCING_H
#define ANAX_COLL_FORCING_H

#include "coll/catalog.h"

struct forcing {
    struct choice choices[COLLECTIVES];
};

/* Reads "ring" or "allreduce=ring,broadcast=binomial". A later item overrides an earlier one, and
 * a collective's name covers its V form where that has the algorithm. */
anax_status forcing_parse(const char *text, struct forcing *forcing);

/* Refuses an algorithm that would reduce in another order than deterministic mode's. */
anax_status forcing_check_order(const struct forcing *forcing);

uint64_t forcing_digest(const struct forcing *forcing);

#endif
