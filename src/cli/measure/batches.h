/* anax bench batch_write and batch_read: rank 0 issues batches to the other ranks in turn, or to
 * itself if it is alone. A batch is timed until it is complete at its targets. */
#ifndef ANAX_CLI_MEASURE_BATCHES_H
#define ANAX_CLI_MEASURE_BATCHES_H

#include "measure/series.h"

#include <anax/batch.h>

/* A size of the series is that of one item. */
struct batch_shape {
    bool is_read;
    int items;
    anax_item_layout layout;
    bool is_scattered; /* no two items are adjacent, and they come in no order */
    bool is_reused;    /* checked once, not in every call */
};

/* Of each of the two buffers. */
size_t batches_buffer_bytes(const struct batch_shape *shape, size_t item_bytes);

/* Collective; rank 0 prints. Returns the number of rows with a wrong result. */
int batches_run(const struct series *series, const struct batch_shape *shape, anax_comm *comm);

#endif
