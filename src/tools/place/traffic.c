#include "tools/place/traffic.h"

#include <stdlib.h>

anax_status check_rank_count(int ranks)
{
    if (ranks < 1 || ranks > ANAX_MAX_TRAFFIC_RANKS)
        return REFUSE("a job has 1 to %d ranks, not %d", ANAX_MAX_TRAFFIC_RANKS, ranks);
    return ANAX_OK;
}

anax_status check_bytes(double bytes)
{
    if (!(bytes >= 0 && bytes <= MOST_BYTES))
        return REFUSE("a count of bytes is from 0 to %g, not %g", MOST_BYTES, bytes);
    return ANAX_OK;
}

anax_status traffic_add(anax_traffic *draft, int from, int to, double bytes)
{
    TRY(check_bytes(bytes));
    if (from == to || bytes == 0)
        return ANAX_OK;
    if (draft->count == ANAX_MAX_TRAFFIC_PAIRS)
        return REFUSE("more pairs of ranks talk than the limit of %d", ANAX_MAX_TRAFFIC_PAIRS);
    if (draft->count == draft->capacity) {
        const size_t capacity = MAX(2 * draft->capacity, 64);
        anax_traffic_pair *grown = realloc(draft->pairs, capacity * sizeof *grown);
        if (!grown)
            return OUT_OF_MEMORY("the traffic");
        draft->pairs = grown;
        draft->capacity = capacity;
    }
    draft->pairs[draft->count++] = (anax_traffic_pair){from, to, bytes};
    return ANAX_OK;
}

static int compare_pairs(const void *left, const void *right)
{
    const anax_traffic_pair *a = left;
    const anax_traffic_pair *b = right;

    if (a->from != b->from)
        return a->from - b->from;
    /* Repeats are added in one order, whichever they came in. */
    return a->to != b->to ? a->to - b->to : (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static void merge_repeats(anax_traffic *traffic)
{
    anax_traffic_pair *pairs = traffic->pairs;
    size_t last = 0;

    qsort(pairs, traffic->count, sizeof *pairs, compare_pairs);
    for (size_t i = 1; i < traffic->count; i++) {
        if (pairs[i].from == pairs[last].from && pairs[i].to == pairs[last].to)
            pairs[last].bytes += pairs[i].bytes;
        else
            pairs[++last] = pairs[i];
    }
    traffic->count = last + 1;
}

anax_status traffic_finish(anax_traffic *draft, anax_status status, anax_traffic **traffic)
{
    anax_traffic *made = status == ANAX_OK ? malloc(sizeof *made) : NULL;

    if (!made) {
        free(draft->pairs);
        return status == ANAX_OK ? OUT_OF_MEMORY("the traffic") : status;
    }
    if (draft->pairs)
        merge_repeats(draft);
    *made = *draft;
    *traffic = made;
    return ANAX_OK;
}

static anax_status add_pairs(anax_traffic *draft, const anax_traffic_pair *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const anax_traffic_pair *pair = &pairs[i];
        if (MIN(pair->from, pair->to) < 0 || MAX(pair->from, pair->to) >= draft->ranks)
            return REFUSE("pair %zu is from rank %d to rank %d, but there are %d ranks", i,
                          pair->from, pair->to, draft->ranks);
        TRY(traffic_add(draft, pair->from, pair->to, pair->bytes));
    }
    return ANAX_OK;
}

anax_status anax_traffic_create(int ranks, const anax_traffic_pair *pairs, size_t count,
                                anax_traffic **traffic)
{
    anax_traffic draft = {.ranks = ranks};

    REQUIRE(traffic);
    if (count > 0)
        REQUIRE(pairs);
    TRY(check_rank_count(ranks));
    return traffic_finish(&draft, add_pairs(&draft, pairs, count), traffic);
}

int anax_traffic_ranks(const anax_traffic *traffic)
{
    return traffic->ranks;
}

const anax_traffic_pair *anax_traffic_pairs(const anax_traffic *traffic, size_t *count)
{
    *count = traffic->count;
    return traffic->pairs;
}

void anax_traffic_destroy(anax_traffic *traffic)
{
    if (traffic)
        free(traffic->pairs);
    free(traffic);
}
