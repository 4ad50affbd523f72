#include "tools/check/spans.h"

#include <string.h>

enum { ROW_SPANS = 24 };

static struct span_row *insert_row(struct heap *heap, struct spans *spans, uint32_t at)
{
    struct span *made = heap_allocate(heap, ROW_SPANS, sizeof *made);
    (void)VECTOR_ADD(heap, &spans->rows);
    struct span_row *row = &spans->rows.items[at];
    memmove(row + 1, row, (spans->rows.count - 1 - at) * sizeof *row);
    *row = (struct span_row){0, made, 1};
    return row;
}

struct span_walk spans_find(struct heap *heap, struct spans *spans, uint64_t offset)
{
    if (UNLIKELY(spans->rows.count == 0))
        insert_row(heap, spans, 0);
    struct span_walk walk = {spans, 0, 0};
    for (uint32_t left = spans->rows.count; left > 1; left -= left / 2)
        walk.row += spans->rows.items[walk.row + left / 2].start <= offset ? left / 2 : 0;
    const struct span_row *row = &spans->rows.items[walk.row];
    for (uint32_t left = row->count; left > 1; left -= left / 2)
        walk.column += row->spans[walk.column + left / 2].start <= offset ? left / 2 : 0;
    return walk;
}

/* Programs mostly work upwards, so the spans before the walk stay together. */
static void divide_row(struct heap *heap, struct span_walk *walk)
{
    const uint32_t kept = MAX(walk->column, ROW_SPANS / 2);
    struct span_row *second = insert_row(heap, walk->spans, walk->row + 1), *first = second - 1;
    first->count = kept;
    second->count = ROW_SPANS - kept;
    second->start = first->spans[kept].start;
    memcpy(second->spans, first->spans + kept, second->count * sizeof(struct span));
    if (walk->column >= kept)
        *walk = (struct span_walk){walk->spans, walk->row + 1, walk->column - kept};
}

void walk_cut(struct heap *heap, struct span_walk *walk, uint64_t offset)
{
    if (walk->spans->rows.items[walk->row].count == ROW_SPANS)
        divide_row(heap, walk);
    struct span_row *row = &walk->spans->rows.items[walk->row];
    struct span *span = walk_span(walk);
    memmove(span + 1, span, (row->count++ - walk->column++) * sizeof *span);
    span[1].start = offset;
}

/* Of the spans from `first` on, removes those that start before `end`. */
static void trim_row(struct span_row *row, uint32_t first, uint64_t end)
{
    uint32_t kept = first;
    while (kept < row->count && row->spans[kept].start < end)
        kept++;
    if (kept == first)
        return;
    memmove(row->spans + first, row->spans + kept, (row->count - kept) * sizeof(struct span));
    row->count -= kept - first;
    row->start = row->spans[0].start;
}

void walk_join(const struct span_walk *walk, uint64_t end)
{
    struct spans *spans = walk->spans;
    struct span_row *rows = spans->rows.items;
    trim_row(&rows[walk->row], walk->column + 1, end);
    const uint32_t first = walk->row + 1;
    uint32_t kept = first;
    for (; kept < spans->rows.count && rows[kept].start < end; kept++) {
        trim_row(&rows[kept], 0, end);
        if (rows[kept].count)
            break;
        heap_free(rows[kept].spans);
    }
    if (kept == first)
        return;
    memmove(rows + first, rows + kept, (spans->rows.count - kept) * sizeof *rows);
    spans->rows.count -= kept - first;
}
