/* What is known of each byte of one memory, kept for runs of bytes with the same history. */
#ifndef ANAX_TOOLS_CHECK_SPANS_H
#define ANAX_TOOLS_CHECK_SPANS_H

#include "tools/check/heap.h"

/* One task. All zeros stands for none. */
struct moment {
    uint32_t stream;
    uint32_t tick; /* its place in the stream, from 1 */
    uint32_t site;
};

/* It reaches to the start of the next. All zeros means untouched. */
struct span {
    uint64_t start;
    struct moment writer; /* the last one */
    uint32_t wire;        /* by which that write travelled; 0 if it was local */
    uint32_t readers;     /* a list of those since then */
    uint32_t call;        /* the declared collective that the writer was part of, or 0 */
    /* What it wrote: byte b is byte b + shift of `term`. See struct piece. */
    uint32_t term;
    bool is_wide;
    uint64_t shift;
};

struct span_row {
    uint64_t start;
    struct span *spans;
    uint32_t count;
};

/* Sorted spans that cover all offsets, in short rows so that inserting moves few. Starts as zeros.
 */
struct spans {
    VECTOR(struct span_row) rows;
};

/* A place in the spans. Cutting and joining spoil all but the one that they give. */
struct span_walk {
    struct spans *spans;
    uint32_t row, column;
};

/* Goes to the span that holds `offset`. */
struct span_walk spans_find(struct heap *heap, struct spans *spans, uint64_t offset);

static inline struct span *walk_span(const struct span_walk *walk)
{
    return &walk->spans->rows.items[walk->row].spans[walk->column];
}

static inline uint64_t walk_end(const struct span_walk *walk)
{
    const struct span_row *row = &walk->spans->rows.items[walk->row];
    if (walk->column + 1 < row->count)
        return row->spans[walk->column + 1].start;
    return walk->row + 1 < walk->spans->rows.count ? row[1].start : UINT64_MAX;
}

/* The span is not the last. */
static inline void walk_on(struct span_walk *walk)
{
    if (++walk->column == walk->spans->rows.items[walk->row].count)
        *walk = (struct span_walk){walk->spans, walk->row + 1, 0};
}

/* Cuts the span in two at `offset`, which lies inside it, and goes to the second. */
void walk_cut(struct heap *heap, struct span_walk *walk, uint64_t offset);

/* Removes the following spans that start before `end`. */
void walk_join(const struct span_walk *walk, uint64_t end);

#endif
