#include "coll/network/ladder.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* A rank's share in a child, on its way to becoming its share in the parent. */
struct claim {
    uint64_t start, end, weight;
    int seat;
};

struct builder {
    struct ladder *ladder;
    int size;
    const int *order, *host_of_rank;
    struct claim *claims; /* one for each rank */
};

int rung_find(const struct rung *rung, int place)
{
    int low = 0, high = rung->domain_count;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        *(rung->firsts[middle] <= place ? &low : &high) = middle;
    }
    return low;
}

static anax_status rung_allocate(struct rung *rung, int size, int most_domains)
{
    const size_t ranks = (size_t)size;
    rung->holders = calloc(3 * ranks + (size_t)most_domains + 1, sizeof(int));
    if (!rung->holders)
        return OUT_OF_MEMORY("the shares of the ranks");
    rung->seats = rung->holders + ranks;
    rung->starts = (uint32_t *)(rung->seats + ranks);
    rung->firsts = rung->seats + 2 * ranks;
    return ANAX_OK;
}

static int compare_claims(const void *a, const void *b)
{
    const struct claim *x = a, *y = b;
    const uint64_t x_middle = x->start + x->end, y_middle = y->start + y->end;
    return x_middle != y_middle ? (x_middle < y_middle ? -1 : 1) : x->seat - y->seat;
}

/* Between hosts the network cards set the pace, so each host gets the same, however many ranks. */
static uint64_t weight_of(const struct builder *builder, struct span child, bool is_local)
{
    if (is_local)
        return (uint64_t)span_size(child);
    uint64_t hosts = 1;
    for (int place = child.first + 1; place < child.end; place++)
        hosts += builder->host_of_rank[builder->order[place]] !=
                 builder->host_of_rank[builder->order[place - 1]];
    return hosts;
}

/* Makes one domain of `rung` from some of the rung below. */
static void join(const struct builder *builder, struct rung *rung, struct span children)
{
    const struct rung *below = rung - 1;
    const struct span all = {below->firsts[children.first], below->firsts[children.end]};
    struct claim *claims = builder->claims;
    uint64_t total_weight = 0;
    for (int child = children.first; child < children.end; child++) {
        const struct span span = rung_span(below, child);
        const uint64_t weight = weight_of(builder, span, rung->is_local);
        total_weight += weight;
        for (int seat = span.first; seat < span.end; seat++) {
            const uint64_t start = below->starts[seat];
            const uint64_t end = seat + 1 < span.end ? below->starts[seat + 1] : WHOLE;
            claims[seat] = (struct claim){start, end, weight, seat};
        }
    }
    qsort(claims + all.first, (size_t)span_size(all), sizeof *claims, compare_claims);
    uint64_t filled = 0;
    for (int seat = all.first; seat < all.end; seat++) {
        const struct claim *claim = &claims[seat];
        const uint64_t start = MIN(filled / MAX(total_weight, 1), WHOLE - 1);
        filled += (claim->end - claim->start) * claim->weight;
        const uint64_t end = filled / MAX(total_weight, 1);
        rung->holders[seat] = below->holders[claim->seat];
        rung->seats[rung->holders[seat]] = seat;
        rung->starts[seat] = (uint32_t)start;
        if (span_size(children) == 1)
            continue;
        rung->widest = MAX(rung->widest, end - start);
        rung->busiest = MAX(rung->busiest, claim->end - claim->start -
                                               MIN(end - start, claim->end - claim->start));
        rung->has_shift |= start < claim->start || end > claim->end;
    }
    rung->radix = MAX(rung->radix, span_size(children));
    rung->firsts[++rung->domain_count] = all.end;
}

static int64_t power(int base, int exponent)
{
    int64_t result = 1;
    while (exponent--)
        result *= base;
    return result;
}

/* Into how many parts to cut `count` children so that `rungs` rungs join them all. Equal parts are
 * worth a radix that is somewhat larger than need be. */
static int count_parts(int count, int rungs, int most_radix)
{
    int radix = 1;
    while (power(radix, rungs) < count)
        radix++;
    for (int even = radix; even <= MIN(2 * radix, most_radix); even++)
        if (count % even == 0)
            return count / even;
    return (count + radix - 1) / radix;
}

/* The domains of a rung, from `first` on, that lie in one domain of the storey. */
static struct span siblings_from(const struct builder *builder, const struct rung *rung,
                                 const struct storey *storey, int first)
{
    const int *labels = storey->domain_of_rank;
    int end = labels ? first + 1 : rung->domain_count;
    while (end < rung->domain_count &&
           labels[builder->order[rung->firsts[end]]] == labels[builder->order[rung->firsts[first]]])
        end++;
    return (struct span){first, end};
}

static anax_status add_rung(const struct builder *builder, const struct storey *storey,
                            int rungs_left)
{
    struct ladder *ladder = builder->ladder;
    if (ladder->top + 1 == MOST_RUNGS)
        return FAIL(ANAX_ERR_UNSUPPORTED, "the ranks nest in more than %d levels", MOST_RUNGS - 1);
    const struct rung *below = &ladder->rungs[ladder->top];
    struct rung *rung = &ladder->rungs[++ladder->top];
    TRY(rung_allocate(rung, builder->size, below->domain_count));
    rung->is_local = storey->is_local;
    for (struct span siblings = {0, 0}; siblings.end < below->domain_count;) {
        siblings = siblings_from(builder, below, storey, siblings.end);
        const int64_t count = span_size(siblings);
        const int parts = count_parts((int)count, rungs_left, storey->radix);
        for (int part = 0; part < parts; part++)
            join(builder, rung,
                 (struct span){siblings.first + (int)(part * count / parts),
                               siblings.first + (int)((part + 1) * count / parts)});
    }
    return ANAX_OK;
}

static anax_status add_storey(const struct builder *builder, const struct storey *storey)
{
    const struct rung *below = &builder->ladder->rungs[builder->ladder->top];
    int rungs = 0;
    for (struct span siblings = {0, 0}; siblings.end < below->domain_count;) {
        siblings = siblings_from(builder, below, storey, siblings.end);
        while (power(storey->radix, rungs) < span_size(siblings))
            rungs++;
    }
    for (; rungs > 0; rungs--)
        TRY(add_rung(builder, storey, rungs));
    return ANAX_OK;
}

anax_status ladder_build(struct ladder *ladder, int size, const int *order, const int *host_of_rank,
                         const struct storey *storeys, int storey_count)
{
    memset(ladder, 0, sizeof *ladder);
    struct rung *floor = &ladder->rungs[0];
    TRY(rung_allocate(floor, size, size));
    floor->domain_count = size;
    floor->is_local = true;
    for (int place = 0; place < size; place++) {
        floor->firsts[place + 1] = place + 1;
        floor->holders[place] = order[place];
        floor->seats[order[place]] = place;
    }
    const struct builder builder = {ladder, size, order, host_of_rank,
                                    malloc((size_t)size * sizeof(struct claim))};
    anax_status status = builder.claims ? ANAX_OK : OUT_OF_MEMORY("the shares of the ranks");
    for (int i = 0; i < storey_count && status == ANAX_OK; i++)
        status = add_storey(&builder, &storeys[i]);
    free(builder.claims);
    return status;
}

void ladder_destroy(struct ladder *ladder)
{
    for (int i = 0; i <= ladder->top; i++)
        free(ladder->rungs[i].holders);
}
