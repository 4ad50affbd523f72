/* Symbolic values: which ranks' inputs have been reduced into an element, how often and from where.
 *
 * A term does not say which element it is for, so one term describes a whole range. Equal terms
 * have equal numbers, and each way of combining two is worked out once. */
#ifndef ANAX_TOOLS_CHECK_TERMS_H
#define ANAX_TOOLS_CHECK_TERMS_H

#include "tools/check/heap.h"

/* What else has gone into a value. Each set of these is also the term that holds nothing more. */
enum taint {
    TAINT_UNKNOWN = 1, /* data that the recording does not show */
    TAINT_UNSET = 2,   /* bytes that nobody wrote */
    TAINT_STALE = 4,   /* bytes that another call left */
    TAINT_GARBLED = 8, /* arithmetic of the wrong kind */
    TAINT_SETS = 16
};

/* The inputs of the ranks from `first` to before `end`, each counted `times` over. */
struct addend {
    int64_t distance; /* in bytes of the input, from the term's position; the least is 0 */
    uint32_t divisor;
    uint32_t first, end;
    uint32_t times;
};

struct term {
    uint32_t first_addend, addend_count; /* sorted by distance, divisor and rank */
    uint32_t taints;
};

struct terms {
    struct heap *heap;
    VECTOR(struct term) terms;
    VECTOR(struct addend) addends;
    VECTOR(uint32_t) inputs; /* by rank */
    struct index by_digest, sums[2];
};

void terms_init(struct terms *terms, struct heap *heap);

static inline const struct term *term_at(const struct terms *terms, uint32_t term)
{
    return &terms->terms.items[term];
}

static inline const struct addend *addends_of(const struct terms *terms, uint32_t term)
{
    return terms->addends.items + term_at(terms, term)->first_addend;
}

static inline bool term_has_inputs(uint32_t term)
{
    return term >= TAINT_SETS;
}

uint32_t term_of_input(struct terms *terms, uint32_t rank);

/* Reduces `a` with `b`, whose position is `distance` further on; that is not negative. If the
 * operator is idempotent, as MAX is, an input counts once however often it comes. */
uint32_t term_sum(struct terms *terms, uint32_t a, uint32_t b, int64_t distance,
                  bool is_idempotent);

uint32_t term_divided(struct terms *terms, uint32_t term, uint32_t divisor);

bool term_is_divided(const struct terms *terms, uint32_t term);

#endif
