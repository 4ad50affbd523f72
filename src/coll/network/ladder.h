/* How the ranks share out a vector, level by level.
 *
 * Each rung of a ladder divides the ranks into domains, which are unions of the domains of the rung
 * below: their children. On the lowest rung each rank is alone, and on the highest all are
 * together. The ranks of a domain hold one vector between them, a contiguous share each.
 *
 * A rank's share is cut from about the middle of its share on the rung below. If the children are
 * alike it lies within that share, and if not, little of it sticks out. So domains of any mix of
 * sizes need no special case, and every rank has work on every rung. */
#ifndef ANAX_COLL_NETWORK_LADDER_H
#define ANAX_COLL_NETWORK_LADDER_H

#include "base/common.h"

#include <anax/types.h>

enum { MOST_RUNGS = 16 };

/* Shares are fractions of this. */
#define WHOLE ((uint64_t)1 << 32)

/* Ranks that are next to each other in the order of the topology, or the seats that they fill. */
struct span {
    int first, end;
};

static inline bool span_has(struct span span, int place)
{
    return place >= span.first && place < span.end;
}

static inline int span_size(struct span span)
{
    return span.end - span.first;
}

struct rung {
    int domain_count;
    int *firsts;      /* by domain, and one more: its first place */
    int *holders;     /* by seat: each domain's ranks, in the order of their shares */
    int *seats;       /* by rank */
    uint32_t *starts; /* by seat: where that share starts */
    bool is_local;    /* no domain spans hosts */
    int radix;        /* the most children of a domain */
    bool has_shift;   /* some share sticks out of the one below */
    uint64_t widest;  /* share, among the domains that have several children */
    uint64_t busiest; /* the most that one rank hands over to others */
};

struct ladder {
    int top; /* the index of the last rung */
    struct rung rungs[MOST_RUNGS];
};

/* One layer of locality, for a ladder to follow. */
struct storey {
    const int *domain_of_rank; /* NULL for all ranks */
    int radix;                 /* a domain with more children gets several rungs */
    bool is_local;
};

/* `order` keeps the ranks of every domain together. The storeys rise, and the last holds all. */
anax_status ladder_build(struct ladder *ladder, int size, const int *order, const int *host_of_rank,
                         const struct storey *storeys, int storey_count);

/* Also for a ladder of zeros, or one that failed to build. */
void ladder_destroy(struct ladder *ladder);

/* The domain that holds a place. */
int rung_find(const struct rung *rung, int place);

static inline struct span rung_span(const struct rung *rung, int domain)
{
    return (struct span){rung->firsts[domain], rung->firsts[domain + 1]};
}

#endif
