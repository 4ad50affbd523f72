/* A program's buffer as plain bytes. Ranks may describe the same data with different datatypes, so
 * all of them move bytes, and those whose datatype has gaps pack it first.
 *
 * What returns an int returns MPI's code, and has called the error handler. */
#ifndef ANAX_MPI_VIEW_H
#define ANAX_MPI_VIEW_H

#include "layer.h"

#pragma GCC visibility push(hidden)

/* As the program gave it. */
struct layout {
    const void *buffer;
    MPI_Datatype type;
    int blocks;      /* 0 if this rank has no such buffer */
    MPI_Count count; /* in each block, unless there are `counts` */
    struct list counts, displacements;
};

struct view {
    char *bytes;
    size_t block;             /* in bytes, as are these */
    size_t *counts, *offsets; /* NULL unless the layout has them */
    size_t element;
    MPI_Aint extent;
    bool is_copy;
};

enum { VIEW_READ = 1, VIEW_COPY = 2 /* even if the datatype has no gaps */ };

/* Call view_close whatever this returns. */
int view_open(const struct shadow *shadow, struct view *view, const struct layout *layout,
              int flags);

/* Gives the program's buffer what was written to the view. */
int view_store(const struct shadow *shadow, const struct view *view, const struct layout *layout);
void view_close(struct view *view);

static inline char *view_block(const struct view *view, int block)
{
    if (!view->bytes)
        return NULL;
    return view->bytes + (view->offsets ? view->offsets[block] : view->block * (size_t)block);
}

static inline size_t view_block_bytes(const struct view *view, int block)
{
    return view->counts ? view->counts[block] : view->block;
}

/* ---- datatype.c ---- */

/* Whether elements of the datatype lie in memory just as they are packed. */
bool datatype_is_plain(MPI_Datatype type);

/* Packs `count` elements at `address` into `bytes` at `packed`, or unpacks them. */
int datatype_convert(MPI_Comm comm, MPI_Aint address, int count, MPI_Datatype type, char *packed,
                     int bytes, bool packs);

#pragma GCC visibility pop

#endif
