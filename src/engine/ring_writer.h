/* Writing payloads into a peer's ring in whichever way is faster at the moment.
 *
 * An ordinary store must first take its line away from the reader. Within one last-level cache that
 * is cheap, and the reader then finds the payload there. Between two caches it can cost several
 * times as much as storing straight to memory. The topology does not say which case holds, since
 * threads move and hypervisors hide it, so the writer times both ways now and then. */
#ifndef ANAX_ENGINE_RING_WRITER_H
#define ANAX_ENGINE_RING_WRITER_H

#include "base/common.h"

/* Starts as zeros. Costs are in nanoseconds per KiB. */
struct ring_writer {
    unsigned writes;
    bool bypasses_cache;
    uint32_t least_cost[2]; /* in the present trial, with and without the cache */
};

void ring_write(struct ring_writer *writer, void *to, const void *from, size_t bytes);

#endif
