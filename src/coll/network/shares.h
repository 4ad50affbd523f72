/* A domain's shares of one vector, in elements. */
#ifndef ANAX_COLL_NETWORK_SHARES_H
#define ANAX_COLL_NETWORK_SHARES_H

#include "coll/network/ladder.h"

struct range {
    size_t start, end;
};

static inline bool is_empty(struct range range)
{
    return range.start >= range.end;
}

static inline size_t length_of(struct range range)
{
    return is_empty(range) ? 0 : range.end - range.start;
}

static inline struct range common_part(struct range a, struct range b)
{
    return (struct range){MAX(a.start, b.start), MIN(a.end, b.end)};
}

struct shares {
    struct span seats;
    const int *holders;     /* by seat; NULL if seats are ranks */
    const uint32_t *starts; /* by seat; NULL if each has `grain` elements */
    size_t count;           /* of the vector; below 2^31 */
    size_t grain;           /* shares start at multiples of it */
};

static inline struct shares shares_of(const struct rung *rung, int domain, size_t count,
                                      size_t grain)
{
    return (struct shares){rung_span(rung, domain), rung->holders, rung->starts, count, grain};
}

static inline int holder_of(const struct shares *shares, int seat)
{
    return shares->holders ? shares->holders[seat] : seat;
}

static inline size_t share_start(const struct shares *shares, int seat)
{
    if (seat == shares->seats.end)
        return shares->count;
    if (!shares->starts)
        return (size_t)(seat - shares->seats.first) * shares->grain;
    const size_t nearest = (shares->count * shares->starts[seat] + shares->grain * WHOLE / 2) >> 32;
    return MIN(nearest - nearest % shares->grain, shares->count);
}

/* Empty for a seat outside the domain. */
static inline struct range share_of(const struct shares *shares, int seat)
{
    if (!span_has(shares->seats, seat))
        return (struct range){0, 0};
    return (struct range){share_start(shares, seat), share_start(shares, seat + 1)};
}

/* No share of the rung's domains with several children is longer. The last share of each may be
 * rounded up at its start, but not at its end, which half a grain allows for. */
static inline size_t longest_share(const struct rung *rung, size_t count, size_t grain)
{
    const size_t exact = divide_up(count * rung->widest, WHOLE);
    return round_up(exact + (count % grain ? grain / 2 : 0), grain);
}

/* The seat whose share holds an element. */
static inline int seat_holding(const struct shares *shares, size_t element)
{
    int low = shares->seats.first, high = shares->seats.end;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        *(share_start(shares, middle) <= element ? &low : &high) = middle;
    }
    return low;
}

/* The seats whose shares overlap a range, and the empty ones between them. */
static inline struct span seats_over(const struct shares *shares, struct range range)
{
    if (is_empty(range))
        return (struct span){0, 0};
    return (struct span){seat_holding(shares, range.start),
                         seat_holding(shares, range.end - 1) + 1};
}

/* Goes round a span: the one `distance` places after `from`, which need not be in it. */
static inline int span_after(struct span span, int from, int distance)
{
    const int size = span_size(span), offset = (from - span.first + distance) % size;
    return span.first + (offset < 0 ? offset + size : offset);
}

/* Where one rank stands on a rung. */
struct foothold {
    int domain;
    struct span children; /* of that domain, as domains of the rung below */
    int child;            /* the one that the rank is in */
};

static inline struct foothold foothold_on(const struct rung *rung, int place)
{
    const int domain = rung_find(rung, place);
    const struct span span = rung_span(rung, domain);
    return (struct foothold){
        domain,
        {rung_find(rung - 1, span.first), rung_find(rung - 1, span.end - 1) + 1},
        rung_find(rung - 1, place)};
}

#endif
