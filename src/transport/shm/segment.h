/* Segments: sparse shared memory with no name, passed between processes as a descriptor. Each is
 * mapped once per process, however many ranks there use it. */
#ifndef ANAX_TRANSPORT_SHM_SEGMENT_H
#define ANAX_TRANSPORT_SHM_SEGMENT_H

#include "base/list.h"
#include "boot/desk.h"
#include "boot/visit.h"
#include "transport/region.h"

struct segment {
    struct region region;
    struct link link;
    int users;
    int fd; /* -1 unless this process made it and still hands it out */
};

static inline struct segment *segment_of(struct region *region)
{
    return CONTAINER_OF(region, struct segment, region);
}

anax_status segment_create(struct region shape, struct segment **segment);

/* Maps the segment `shape.id`, fetching it from the owner's desk unless this process has it. A
 * shape of one part and no bytes takes the size of the segment. */
anax_status segment_attach(struct region shape, const struct pass *owner,
                           const struct patience *patience, struct segment **segment);

/* Makes the parts of a window inaccessible, but for those of the listed ranks. Every user of the
 * segment calls it before anything else. */
anax_status segment_keep_parts(struct segment *segment, const int *ranks, int count);

/* Stops handing it out. */
void segment_seal(struct segment *segment);

void segment_retain(struct segment *segment);

/* NULL is allowed. */
void segment_release(struct segment *segment);

/* The on_frame of a desk that hands out this process's segments. */
void segment_serve(struct desk *desk, struct visitor *visitor, uint32_t kind, const void *body,
                   size_t bytes);

#endif
