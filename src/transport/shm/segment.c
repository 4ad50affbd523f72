#include "transport/shm/segment.h"

#include "base/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FRAME_SEGMENT = 0x100 };

static struct link segments = LIST_INIT(segments);

static void segment_free(struct segment *segment)
{
    list_remove(&segment->link);
    region_release(&segment->region);
    descriptor_close(&segment->fd);
    free(segment->region.is_remote);
    free(segment);
}

/* A child keeps a private view of its parent's allocations, and nothing else. */
static void forget_segments(void)
{
    LIST_FOR_EACH (struct segment, segment, &segments, link) {
        struct region *region = &segment->region;
        if (!region->is_lendable || segment->fd < 0 ||
            mmap(region->base, region_span(region), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, segment->fd, 0) == MAP_FAILED) {
            segment_free(segment);
            continue;
        }
        region_unlist(region);
        list_remove(&segment->link);
        free(segment);
    }
}

static struct segment *find_locked(uint64_t id)
{
    LIST_FOR_EACH (struct segment, segment, &segments, link) {
        if (segment->region.id == id)
            return segment;
    }
    return NULL;
}

static anax_status map_locked(struct region shape, int fd, struct segment **segment)
{
    struct segment *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a shared segment");
    *made = (struct segment){.region = shape, .users = 1, .fd = -1};
    anax_status status = region_reserve(&made->region);
    if (status != ANAX_OK) {
        free(made);
        return status;
    }
    list_append(&segments, &made->link);
    if (mmap(made->region.base, region_span(&shape), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             fd, 0) == MAP_FAILED) {
        status = FAIL_ERRNO("map shared memory");
        segment_free(made);
        return status;
    }
    /* A core dump would fill in every page of a sparse segment. */
    madvise(made->region.base, region_span(&shape), MADV_DONTDUMP);
    *segment = made;
    return ANAX_OK;
}

static anax_status set_size(int fd, size_t bytes)
{
    struct rlimit limit; /* past it, ftruncate would raise SIGXFSZ */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
        return FAIL(ANAX_ERR_MEMORY, "%zu bytes of shared memory are needed; raise `ulimit -f`",
                    bytes);
    if (ftruncate(fd, (off_t)bytes) != 0) {
        const anax_status status = FAIL_ERRNO("size shared memory");
        return FAIL(status, "%zu bytes are needed, but Anax %s", bytes, anax_last_error());
    }
    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK);
    return ANAX_OK;
}

anax_status segment_create(struct region shape, struct segment **segment)
{
    TRY(random_fill(&shape.id, sizeof shape.id));
    shape.id |= 1; /* 0 means none */
    process_on_fork(LOCK_SEGMENTS, forget_segments);
    int fd = OPEN_DESCRIPTOR(memfd_create("anax", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (fd < 0)
        return FAIL_ERRNO("create shared memory");
    anax_status status = set_size(fd, region_span(&shape));
    process_lock(LOCK_SEGMENTS);
    if (status == ANAX_OK)
        status = map_locked(shape, fd, segment);
    if (status == ANAX_OK)
        (*segment)->fd = fd;
    else
        descriptor_close(&fd);
    process_unlock(LOCK_SEGMENTS);
    return status;
}

static bool share_locked(uint64_t id, struct segment **segment)
{
    *segment = find_locked(id);
    if (*segment)
        (*segment)->users++;
    return *segment != NULL;
}

static anax_status fetch(struct visit *visit, struct region shape, struct segment **segment)
{
    struct frame reply;
    struct stat about;
    TRY(visit_send(visit, FRAME_SEGMENT, &shape.id, sizeof shape.id));
    TRY(visit_read(visit, &reply, sizeof reply));
    if (visit->received_fd < 0 || fstat(visit->received_fd, &about) != 0)
        return FAIL(ANAX_ERR_PEER, "it no longer has that memory");
    if (!shape.is_window && shape.bytes == 0)
        shape.bytes = (size_t)about.st_size;
    if ((size_t)about.st_size < region_span(&shape))
        return FAIL(ANAX_ERR_PEER, "its memory is smaller than agreed");
    process_lock(LOCK_SEGMENTS);
    const anax_status status =
        share_locked(shape.id, segment) ? ANAX_OK : map_locked(shape, visit->received_fd, segment);
    process_unlock(LOCK_SEGMENTS);
    return status;
}

anax_status segment_attach(struct region shape, const struct pass *owner,
                           const struct patience *patience, struct segment **segment)
{
    process_on_fork(LOCK_SEGMENTS, forget_segments);
    process_lock(LOCK_SEGMENTS);
    const bool is_here = share_locked(shape.id, segment);
    process_unlock(LOCK_SEGMENTS);
    if (is_here)
        return ANAX_OK;
    struct visit visit;
    anax_status status = visit_begin(&visit, owner, patience);
    if (status == ANAX_OK)
        status = fetch(&visit, shape, segment);
    visit_end(&visit);
    return status;
}

static anax_status keep_parts_locked(struct region *region, const int *ranks, int count)
{
    bool *is_remote = malloc((size_t)region->parts * sizeof *is_remote);
    if (!is_remote)
        return OUT_OF_MEMORY("a window");
    for (int part = 0; part < region->parts; part++)
        is_remote[part] = true;
    bool is_done = mprotect(region->base, region_span(region), PROT_NONE) == 0;
    for (int i = 0; i < count && is_done; i++) {
        is_remote[ranks[i]] = false;
        is_done =
            mprotect(region_part(region, ranks[i]), region->bytes, PROT_READ | PROT_WRITE) == 0;
    }
    const anax_status status = is_done ? ANAX_OK : FAIL_ERRNO("protect a window");
    if (is_done)
        region->is_remote = is_remote;
    else
        free(is_remote);
    return status;
}

anax_status segment_keep_parts(struct segment *segment, const int *ranks, int count)
{
    struct region *region = &segment->region;
    process_lock(LOCK_SEGMENTS);
    const anax_status status = count == region->parts || region->is_remote
                                   ? ANAX_OK
                                   : keep_parts_locked(region, ranks, count);
    process_unlock(LOCK_SEGMENTS);
    return status;
}

void segment_seal(struct segment *segment)
{
    process_lock(LOCK_SEGMENTS);
    descriptor_close(&segment->fd);
    process_unlock(LOCK_SEGMENTS);
}

void segment_retain(struct segment *segment)
{
    process_lock(LOCK_SEGMENTS);
    segment->users++;
    process_unlock(LOCK_SEGMENTS);
}

void segment_release(struct segment *segment)
{
    if (!segment)
        return;
    process_lock(LOCK_SEGMENTS);
    if (--segment->users == 0)
        segment_free(segment);
    process_unlock(LOCK_SEGMENTS);
}

void segment_serve(struct desk *desk, struct visitor *visitor, uint32_t kind, const void *body,
                   size_t bytes)
{
    (void)desk;
    const bool is_request = kind == FRAME_SEGMENT && bytes == sizeof(uint64_t);
    process_lock(LOCK_SEGMENTS);
    const struct segment *segment = is_request ? find_locked(*(const uint64_t *)body) : NULL;
    visitor_reply(visitor, FRAME_SEGMENT, NULL, 0, segment ? segment->fd : -1);
    process_unlock(LOCK_SEGMENTS);
}
