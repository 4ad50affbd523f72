#include "tools/check/values.h"

#include "base/dtype.h"

void pieces_add(struct heap *heap, pieces *list, struct piece piece)
{
    if (piece.bytes == 0)
        return;
    struct piece *last = list->count ? VECTOR_LAST(list) : NULL;
    if (last && last->term == piece.term &&
        (!term_has_inputs(piece.term) ||
         (last->is_wide == piece.is_wide && last->position + last->bytes == piece.position)))
        last->bytes += piece.bytes;
    else
        *VECTOR_ADD(heap, list) = piece;
}

static struct piece tainted(uint64_t bytes, uint32_t taints)
{
    return (struct piece){bytes, .term = taints};
}

static bool is_integer(anax_dtype type)
{
    return type < ANAX_F16;
}

static bool widens(const struct reducer *reducer, anax_dtype type)
{
    return type == ANAX_F32 && dtype_is_small_float(reducer->type);
}

/* What it means for a value that an operand has another type than the collective. Other integer
 * types may give the right bits, and a smaller float may be a compression that the author intends.
 */
static uint32_t taint_of_type(const struct reducer *reducer, anax_dtype type)
{
    if (type == reducer->type || widens(reducer, type))
        return 0;
    const bool may_do = is_integer(reducer->type)
                            ? is_integer(type)
                            : reducer->type == ANAX_F32 && dtype_is_small_float(type);
    return may_do ? TAINT_UNKNOWN : TAINT_GARBLED;
}

void reducer_start(struct reducer *reducer, anax_dtype type, anax_op op)
{
    reducer->type = type;
    reducer->op = op == ANAX_AVG ? ANAX_SUM : op;
    reducer->is_first = true;
}

/* Reads bytes as elements of `type`. One that is made of bytes from two places is garbled. */
static void read_elements(struct reducer *reducer, const pieces *source, anax_dtype type)
{
    struct heap *heap = reducer->terms->heap;
    const unsigned shift = dtype_shift(type), own_shift = dtype_shift(reducer->type);
    const bool is_wide = widens(reducer, type);
    const uint32_t taint = taint_of_type(reducer, type);
    uint64_t at = 0, done = 0;  /* bytes, and elements */
    uint32_t unknown_start = 0; /* the taint of the element that earlier pieces began */
    reducer->source.count = 0;
    for (uint32_t i = 0; i < source->count; at += source->items[i++].bytes) {
        const struct piece *piece = &source->items[i];
        const uint32_t unknown = term_at(reducer->terms, piece->term)->taints & TAINT_UNKNOWN;
        const uint32_t torn = unknown ? unknown : taint ? taint : TAINT_GARBLED;
        const uint64_t end = (at + piece->bytes) >> shift;
        if (done < end && done << shift < at) {
            pieces_add(heap, &reducer->source,
                       tainted(UINT64_C(1) << own_shift, unknown_start ? unknown_start : torn));
            done++;
        }
        const uint64_t position = piece->position + (done << shift) - at;
        struct piece elements = {(end - done) << own_shift, position >> is_wide, piece->term,
                                 false};
        if (term_has_inputs(piece->term) &&
            (taint || piece->is_wide != is_wide || position % (UINT64_C(1) << shift)))
            elements = tainted(elements.bytes, torn);
        pieces_add(heap, &reducer->source, elements);
        if (at <= end << shift)
            unknown_start = 0;
        unknown_start |= unknown;
        done = end;
    }
}

static struct piece add_pieces(const struct reducer *reducer, struct piece a, struct piece b,
                               anax_op op)
{
    struct terms *terms = reducer->terms;
    if (!term_has_inputs(a.term))
        a.position = b.position;
    if (!term_has_inputs(b.term))
        b.position = a.position;
    const struct piece *low = a.position <= b.position ? &a : &b, *high = low == &a ? &b : &a;
    const bool is_idempotent =
        op == ANAX_MIN || op == ANAX_MAX || op == ANAX_BAND || op == ANAX_BOR;
    uint32_t sum = term_sum(terms, low->term, high->term, (int64_t)(high->position - low->position),
                            is_idempotent);
    /* Integers lose their remainders if they are divided before the sum is complete. */
    if (op != reducer->op || (is_integer(reducer->type) && term_is_divided(terms, sum)))
        sum = term_sum(terms, sum, TAINT_GARBLED, 0, is_idempotent);
    return (struct piece){MIN(a.bytes, b.bytes), low->position, sum, false};
}

static void swap(pieces *a, pieces *b)
{
    const pieces kept = *a;
    *a = *b;
    *b = kept;
}

/* Returns whether the piece is used up. */
static bool consume(struct piece *piece, uint64_t bytes)
{
    piece->position += bytes;
    piece->bytes -= bytes;
    return piece->bytes == 0;
}

void reducer_add(struct reducer *reducer, const pieces *source, anax_dtype type, anax_op op)
{
    read_elements(reducer, source, type);
    if (reducer->is_first) {
        reducer->is_first = false;
        swap(&reducer->sum, &reducer->source);
        return;
    }
    reducer->spare.count = 0;
    for (uint32_t i = 0, j = 0; i < reducer->sum.count && j < reducer->source.count;) {
        struct piece *a = &reducer->sum.items[i], *b = &reducer->source.items[j];
        const struct piece sum = add_pieces(reducer, *a, *b, op);
        pieces_add(reducer->terms->heap, &reducer->spare, sum);
        i += consume(a, sum.bytes);
        j += consume(b, sum.bytes);
    }
    swap(&reducer->sum, &reducer->spare);
}

void reducer_divide(struct reducer *reducer, uint32_t divisor)
{
    for (uint32_t i = 0; divisor > 1 && i < reducer->sum.count; i++)
        reducer->sum.items[i].term =
            term_divided(reducer->terms, reducer->sum.items[i].term, divisor);
}

void reducer_store(const struct reducer *reducer, anax_dtype type, uint64_t bytes, pieces *result)
{
    struct heap *heap = reducer->terms->heap;
    const bool is_wide = widens(reducer, type);
    const uint32_t taint = taint_of_type(reducer, type);
    result->count = 0;
    if (taint) {
        pieces_add(heap, result, tainted(bytes, taint));
        return;
    }
    for (uint32_t i = 0; i < reducer->sum.count; i++) {
        const struct piece *piece = &reducer->sum.items[i];
        pieces_add(heap, result,
                   (struct piece){piece->bytes << is_wide, piece->position << is_wide, piece->term,
                                  is_wide});
    }
}
