#include "tools/check/terms.h"

#include "base/hash.h"

#include <string.h>

/* No collective needs so many. Past this a term is given up, or sums could grow without bound. */
enum { MOST_ADDENDS = 1 << 16 };

void terms_init(struct terms *terms, struct heap *heap)
{
    *terms = (struct terms){heap, .terms.count = 0};
    for (uint32_t taints = 0; taints < TAINT_SETS; taints++)
        *VECTOR_ADD(heap, &terms->terms) = (struct term){0, 0, taints};
    *VECTOR_ADD(heap, &terms->addends) = (struct addend){0}; /* so that the array exists */
}

/* A term is built at the end of the addends, from `first` on. */
static void append(struct terms *terms, uint32_t first, struct addend addend)
{
    struct addend *last = VECTOR_LAST(&terms->addends);
    if (terms->addends.count > first && last->end == addend.first &&
        last->distance == addend.distance && last->divisor == addend.divisor &&
        last->times == addend.times)
        last->end = addend.end;
    else
        *VECTOR_ADD(terms->heap, &terms->addends) = addend;
}

static uint32_t finish(struct terms *terms, uint32_t first, uint32_t taints)
{
    const struct term made = {first, terms->addends.count - first, taints};
    const struct addend *addends = terms->addends.items + first;
    uint32_t known = made.addend_count > MOST_ADDENDS ? taints | TAINT_UNKNOWN : 0;
    if (made.addend_count == 0)
        return taints;
    struct key key = {taints, 0};
    for (uint32_t i = 0; i < made.addend_count; i++) {
        key.high = hash_word(key.high, (uint64_t)addends[i].distance);
        key.high = hash_word(key.high, key_pair(addends[i].first, addends[i].end));
        key.high = hash_word(key.high, key_pair(addends[i].divisor, addends[i].times));
    }
    /* Terms with one digest get the next free `low`. */
    for (uint32_t other; !known && (other = index_get(&terms->by_digest, key)); key.low++)
        if (term_at(terms, other)->taints == taints &&
            term_at(terms, other)->addend_count == made.addend_count &&
            memcmp(addends_of(terms, other), addends, made.addend_count * sizeof *addends) == 0)
            known = other;
    if (known) {
        terms->addends.count = first;
        return known;
    }
    index_put(terms->heap, &terms->by_digest, key, terms->terms.count);
    *VECTOR_ADD(terms->heap, &terms->terms) = made;
    return terms->terms.count - 1;
}

uint32_t term_of_input(struct terms *terms, uint32_t rank)
{
    while (terms->inputs.count <= rank) {
        const uint32_t first = terms->addends.count, next = terms->inputs.count;
        append(terms, first, (struct addend){0, 1, next, next + 1, 1});
        const uint32_t term = finish(terms, first, 0);
        *VECTOR_ADD(terms->heap, &terms->inputs) = term;
    }
    return terms->inputs.items[rank];
}

/* What is left of one term while two are merged. */
struct rest {
    struct addend head; /* spent once it has no ranks */
    uint32_t next, end;
    int64_t distance;
};

static struct rest rest_of(const struct terms *terms, uint32_t term, int64_t distance)
{
    const struct term *whole = term_at(terms, term);
    return (struct rest){
        {0}, whole->first_addend, whole->first_addend + whole->addend_count, distance};
}

static bool refill(const struct terms *terms, struct rest *rest)
{
    if (rest->head.first == rest->head.end && rest->next < rest->end) {
        rest->head = terms->addends.items[rest->next++];
        rest->head.distance = (int64_t)((uint64_t)rest->head.distance + (uint64_t)rest->distance);
    }
    return rest->head.first < rest->head.end;
}

static bool precedes(const struct addend *a, const struct addend *b)
{
    if (a->distance != b->distance)
        return a->distance < b->distance;
    return a->divisor != b->divisor ? a->divisor < b->divisor : a->first < b->first;
}

/* Takes the ranks from the start of `a` up to where `b`, which may be NULL, changes their count. */
static struct addend take_ranks(struct addend *a, struct addend *b, bool is_idempotent)
{
    struct addend taken = *a;
    if (b && b->distance == a->distance && b->divisor == a->divisor) {
        taken.end = MIN(a->end, b->first == a->first ? b->end : b->first);
        if (b->first == a->first) {
            taken.times =
                is_idempotent ? 1 : (uint32_t)MIN((uint64_t)a->times + b->times, UINT32_MAX);
            b->first = taken.end;
        }
    }
    a->first = taken.end;
    return taken;
}

uint32_t term_sum(struct terms *terms, uint32_t a, uint32_t b, int64_t distance, bool is_idempotent)
{
    const struct key key = {distance ? key_pair(a, b) : key_pair(MIN(a, b), MAX(a, b)),
                            (uint64_t)distance};
    uint32_t sum = index_get(&terms->sums[is_idempotent], key);
    if (sum)
        return sum;
    const uint32_t first = terms->addends.count;
    struct rest x = rest_of(terms, a, 0), y = rest_of(terms, b, distance);
    for (;;) {
        const bool has_x = refill(terms, &x), has_y = refill(terms, &y);
        if (!has_x && !has_y)
            break;
        if (has_x && !(has_y && precedes(&y.head, &x.head)))
            append(terms, first, take_ranks(&x.head, has_y ? &y.head : NULL, is_idempotent));
        else
            append(terms, first, take_ranks(&y.head, has_x ? &x.head : NULL, is_idempotent));
    }
    sum = finish(terms, first, term_at(terms, a)->taints | term_at(terms, b)->taints);
    index_put(terms->heap, &terms->sums[is_idempotent], key, sum);
    return sum;
}

uint32_t term_divided(struct terms *terms, uint32_t term, uint32_t divisor)
{
    const struct term whole = *term_at(terms, term);
    const uint32_t first = terms->addends.count;
    uint32_t taints = whole.taints;
    for (uint32_t i = 0; i < whole.addend_count; i++) {
        struct addend addend = terms->addends.items[whole.first_addend + i];
        if (__builtin_mul_overflow(addend.divisor, divisor, &addend.divisor))
            taints |= TAINT_GARBLED;
        append(terms, first, addend);
    }
    return finish(terms, first, taints);
}

bool term_is_divided(const struct terms *terms, uint32_t term)
{
    for (uint32_t i = 0; i < term_at(terms, term)->addend_count; i++)
        if (addends_of(terms, term)[i].divisor > 1)
            return true;
    return false;
}
