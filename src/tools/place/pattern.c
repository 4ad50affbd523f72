/* The traffic of stencils, rings and parallel grids. */
#include "base/sized.h"
#include "tools/place/traffic.h"

#include <limits.h>
#include <math.h>

enum { PARALLEL_DIMENSIONS = 3, PIPELINE = 0, USUAL_DIMENSIONS = 3 };

/* Writes `count` falling factors of `product`, none above `most`, with the least sum: the most
 * cubic grid. Returns that sum, or INT_MAX if there are no such factors. */
static int factor_evenly(int product, int count, int most, int *factors)
{
    int least = INT_MAX;

    if (count == 1) {
        factors[0] = product;
        return product <= most ? product : INT_MAX;
    }
    for (int first = (int)pow(product, 1.0 / count); first <= MIN(most, product) && first < least;
         first++) {
        int rest[ANAX_MAX_DIMENSIONS] = {0};
        if (product % first != 0)
            continue;
        const int sum = factor_evenly(product / first, count - 1, first, rest);
        if (sum >= least - first)
            continue;
        least = first + sum;
        factors[0] = first;
        for (int i = 1; i < count; i++)
            factors[i] = rest[i - 1];
    }
    return least;
}

static anax_status complete_dimensions(anax_pattern *pattern)
{
    static const int usual[] = {USUAL_DIMENSIONS, 1, PARALLEL_DIMENSIONS};
    const int given = pattern->dimensions;

    if ((unsigned)pattern->kind >= LENGTH(usual))
        return REFUSE("%d is not a kind of pattern", (int)pattern->kind);
    pattern->dimensions = given ? given : usual[pattern->kind];
    if (pattern->kind != ANAX_PATTERN_STENCIL && pattern->dimensions != usual[pattern->kind])
        return REFUSE("this pattern has %d dimensions, not %d", usual[pattern->kind], given);
    if (given < 0 || given > ANAX_MAX_DIMENSIONS)
        return REFUSE("a stencil has 1 to %d dimensions, not %d", ANAX_MAX_DIMENSIONS, given);
    if (pattern->is_open && pattern->kind != ANAX_PATTERN_STENCIL)
        return REFUSE("only a stencil can be open");
    return ANAX_OK;
}

static anax_status complete_extents(anax_pattern *pattern)
{
    int factors[ANAX_MAX_DIMENSIONS] = {0};
    int product = 1;
    int unknown = 0;

    for (int d = 0; d < pattern->dimensions; d++) {
        const int extent = pattern->extents[d];
        if (extent < 0)
            return REFUSE("an extent of the grid is %d", extent);
        if (extent > ANAX_MAX_TRAFFIC_RANKS / product)
            return REFUSE("the grid has more ranks than the limit of %d", ANAX_MAX_TRAFFIC_RANKS);
        product *= MAX(extent, 1);
        unknown += extent == 0;
    }
    if (pattern->ranks == 0 && unknown > 0)
        return REFUSE("the pattern needs a count of ranks, or all of its extents");
    if (pattern->ranks == 0)
        pattern->ranks = product;
    TRY(check_rank_count(pattern->ranks));
    if (unknown == 0 && product != pattern->ranks)
        return REFUSE("the grid has %d ranks, and the job %d", product, pattern->ranks);
    if (pattern->ranks % product != 0)
        return REFUSE("the product of the grid's extents, %d, does not divide the job's %d ranks",
                      product, pattern->ranks);
    if (unknown > 0)
        factor_evenly(pattern->ranks / product, unknown, INT_MAX, factors);
    for (int d = 0, next = 0; d < pattern->dimensions; d++)
        if (pattern->extents[d] == 0)
            pattern->extents[d] = factors[next++];
    return ANAX_OK;
}

anax_status anax_pattern_complete(anax_pattern *pattern)
{
    CHECK_SIZED(anax_pattern, pattern);

    anax_pattern complete = *pattern;
    TRY(complete_dimensions(&complete));
    TRY(complete_extents(&complete));
    for (int d = 0; d < complete.dimensions; d++) {
        TRY(check_bytes(complete.bytes[d]));
        if (complete.bytes[d] == 0)
            complete.bytes[d] = 1;
    }
    *pattern = complete;
    return ANAX_OK;
}

static anax_status add_neighbours(anax_traffic *draft, int rank)
{
    const anax_pattern *pattern = &draft->pattern;
    int stride = 1;

    for (int d = pattern->dimensions - 1; d >= 0; stride *= pattern->extents[d--]) {
        const bool is_pipeline = pattern->kind == ANAX_PATTERN_PARALLEL && d == PIPELINE;
        const bool wraps = !pattern->is_open && !is_pipeline;
        const int last_step = pattern->kind == ANAX_PATTERN_STENCIL || is_pipeline ? -1 : 1;
        const int extent = pattern->extents[d];
        const int at = rank / stride % extent;

        for (int step = 1; step >= last_step; step -= 2) {
            const int to = (at + step + extent) % extent;
            if (wraps || to == at + step)
                TRY(traffic_add(draft, rank, rank + (to - at) * stride, pattern->bytes[d]));
        }
    }
    return ANAX_OK;
}

anax_status anax_traffic_of_pattern(const anax_pattern *pattern, anax_traffic **traffic)
{
    CHECK_SIZED(anax_pattern, pattern);
    REQUIRE(traffic);

    anax_traffic draft = {.pattern = *pattern};
    draft.pattern.size = sizeof draft.pattern;
    anax_status status = anax_pattern_complete(&draft.pattern);
    draft.ranks = draft.pattern.ranks;
    for (int rank = 0; status == ANAX_OK && rank < draft.ranks; rank++)
        status = add_neighbours(&draft, rank);
    return traffic_finish(&draft, status, traffic);
}
