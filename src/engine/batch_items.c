/* From a user's items to pieces. A quick test passes the plainly good ones; any other is looked at
 * again, slowly, to say what is wrong with it. */
#include "base/sized.h"
#include "engine/batch.h"
#include "engine/channel.h"
#include "engine/operands.h"

#include <stdlib.h>

#define MOST_ITEMS ((size_t)1 << 32)
#define KNOWN_FLAGS                                                                                \
    (ANAX_BATCH_READ | ANAX_BATCH_NOTIFY | ANAX_BATCH_NOTIFY_ALL | ANAX_BATCH_NO_FLUSH |           \
     ANAX_BATCH_OWN_MEMORY)

/* The rank of an item that leaves it to its address. No 32-bit field can hold it. */
#define ANY_RANK UINT64_MAX

_Static_assert(sizeof(anax_item32) == 32 && sizeof(anax_item64) == 64, "the layouts are fixed");

/* What both layouts say. */
struct item {
    char *local, *remote;
    size_t bytes;
    uint64_t rank;
};

/* The array need not be aligned, and its unused fields need not be set. */
#define READ_FIELD(type, field, raw, into)                                                         \
    memcpy(into, (raw) + offsetof(type, field), sizeof *(into))

static inline char *address_of(uint64_t number)
{
    return (char *)(uintptr_t)number; // NOLINT(performance-no-int-to-ptr): the layouts' own form
}

static ALWAYS_INLINE anax_status read_item32(const char *raw, const uint8_t *type_bytes,
                                             struct item *item)
{
    anax_item32 given;
    memcpy(&given, raw, sizeof given);
    size_t element = 0;
    if (given.type < (type_bytes ? UINT8_MAX + 1 : DTYPES))
        element = type_bytes ? type_bytes[given.type] : dtype_bytes((anax_dtype)given.type, 1);
    if (UNLIKELY(element == 0 && given.count))
        return REFUSE("%u is not an element type", given.type);
    if (UNLIKELY(given.count > MOST_BYTES / (UINT8_MAX + 1)))
        return REFUSE("the count %llu overflows the size of a buffer",
                      (unsigned long long)given.count);
    *item = (struct item){address_of(given.local), address_of(given.remote), given.count * element,
                          given.rank};
    return ANAX_OK;
}

static ALWAYS_INLINE char *read_halves(const char *raw)
{
    uint32_t halves[2];
    memcpy(halves, raw, sizeof halves);
    return address_of((uint64_t)halves[1] << 32 | halves[0]);
}

static ALWAYS_INLINE anax_status read_item64(const char *raw, bool is_read, struct item *item)
{
    uint64_t kind;
    uint32_t bytes;
    READ_FIELD(anax_item64, kind, raw, &kind);
    READ_FIELD(anax_item64, bytes, raw, &bytes);
    if (UNLIKELY(kind != 0))
        return REFUSE("its kind is %llu, but must be 0", (unsigned long long)kind);
    char *from = read_halves(raw + offsetof(anax_item64, from_low));
    char *to = read_halves(raw + offsetof(anax_item64, to_low));
    *item = (struct item){is_read ? to : from, is_read ? from : to, bytes, ANY_RANK};
    return ANAX_OK;
}

static ALWAYS_INLINE bool is_ordinary_range(const void *address, size_t bytes)
{
    return (uintptr_t)address - 1 < MOST_BYTES - bytes;
}

/* Memory that this rank can load and store, or could if it were not virtual. */
static anax_status check_near(const anax_comm *comm, const char *name, const void *address,
                              size_t bytes, bool *is_virtual)
{
    TRY(check_range(name, address, bytes, is_virtual));
    const struct region *region = region_find(address);
    if (region && region->is_window && region->job == comm->transport->job &&
        is_on_other_host(comm, (int)region_part_of(region, address)))
        return REFUSE("%s lies in the window of rank %zu, which is on another host", name,
                      region_part_of(region, address));
    return is_ordinary_range(address, bytes) ? ANAX_OK
                                             : REFUSE("%s (%p) cannot be memory", name, address);
}

static anax_status find_peer(anax_batch *batch, const struct item *item, int *peer)
{
    static const char name[] = "the remote range";
    const anax_comm *comm = batch->comm;
    const struct region *region = region_find(item->remote);
    if (item->rank != ANY_RANK && item->rank >= (uint64_t)comm->size)
        return REFUSE("the rank is %llu, but the ranks are 0 to %d", (unsigned long long)item->rank,
                      comm->size - 1);
    if (!region || !region->is_window) {
        *peer = comm->rank;
        if (batch->flags & ANAX_BATCH_OWN_MEMORY &&
            (item->rank == ANY_RANK || item->rank == (uint64_t)comm->rank))
            return check_near(comm, name, item->remote, item->bytes, &batch->is_virtual);
        return REFUSE("the remote address %p is in no window", (void *)item->remote);
    }
    if (region->job != comm->transport->job)
        return REFUSE("the remote address %p is in a window of another communicator",
                      (void *)item->remote);
    if (region->is_virtual || !region_holds(region, item->remote, item->bytes))
        TRY(check_unusual_range(name, item->remote, item->bytes, &batch->is_virtual));
    *peer = (int)region_part_of(region, item->remote);
    if (item->rank != ANY_RANK && item->rank != (uint64_t)*peer)
        return REFUSE("the remote address is in the window of rank %d, but the item names rank %d",
                      *peer, (int)item->rank);
    return ANAX_OK;
}

static NOINLINE anax_status check_unusual_item(anax_batch *batch, struct item item, int *peer)
{
    TRY(find_peer(batch, &item, peer));
    TRY(check_near(batch->comm, "the local range", item.local, item.bytes, &batch->is_virtual));
    if (!are_apart(item.local, item.remote, item.bytes) && item.local != item.remote)
        return REFUSE("the local and the remote range partly overlap");
    return ANAX_OK;
}

/* The peer of a plainly good item, and otherwise -1. */
static ALWAYS_INLINE int plain_peer(uint64_t job, const struct item *item)
{
    const struct region *far = region_find(item->remote), *near = region_find(item->local);
    if (!far || !far->is_window || far->is_virtual || far->job != job ||
        !region_holds(far, item->remote, item->bytes))
        return -1;
    if (near ? near->is_virtual || !region_holds(near, item->local, item->bytes) ||
                   region_is_remote(near, region_part_of(near, item->local))
             : !is_ordinary_range(item->local, item->bytes))
        return -1;
    const size_t part = region_part_of(far, item->remote);
    return (item->rank == ANY_RANK || item->rank == part) &&
                   are_apart(item->local, item->remote, item->bytes)
               ? (int)part
               : -1;
}

static NOINLINE void add_peer(anax_batch *batch, int peer)
{
    batch->peers[batch->peer_count++] = peer;
    batch->is_remote |= batch->comm->transport->fabric && is_on_other_host(batch->comm, peer);
}

static COLD anax_status refuse_item(size_t index, size_t count)
{
    return REFUSE("item %zu of %zu: %s", index, count, anax_last_error());
}

static ALWAYS_INLINE anax_status resolve(anax_batch *batch, const anax_batch_spec *spec,
                                         anax_item_layout layout, bool *is_named)
{
    const bool is_read = spec->flags & ANAX_BATCH_READ;
    const uint64_t job = batch->comm->transport->job;
    const uint8_t *type_bytes = spec->type_bytes;
    const char *items = spec->items;
    anax_piece *piece = batch->pieces;
    for (size_t i = 0, count = spec->count; i < count; i++) {
        struct item item;
        if (UNLIKELY(layout == ANAX_ITEMS_32
                         ? read_item32(items + i * sizeof(anax_item32), type_bytes, &item)
                         : read_item64(items + i * sizeof(anax_item64), is_read, &item)))
            return refuse_item(i, count);
        if (UNLIKELY(item.bytes == 0))
            continue;
        int peer = plain_peer(job, &item);
        if (UNLIKELY(peer < 0)) {
            int found;
            if (check_unusual_item(batch, item, &found) != ANAX_OK)
                return refuse_item(i, count);
            peer = found;
        }
        if (UNLIKELY(!is_named[peer])) {
            is_named[peer] = true;
            add_peer(batch, peer);
        }
        *piece = (anax_piece){is_read ? item.local : item.remote,
                              is_read ? item.remote : item.local, item.bytes, peer};
        piece += item.local != item.remote; /* it is in place already */
    }
    batch->piece_count = (size_t)(piece - batch->pieces);
    return ANAX_OK;
}

static anax_status check_spec(const anax_comm *comm, const anax_batch_spec *spec)
{
    CHECK_SIZED(anax_batch_spec, spec);
    if (spec->layout != ANAX_ITEMS_32 && spec->layout != ANAX_ITEMS_64)
        return REFUSE("%d is not a layout of items", (int)spec->layout);
    if (spec->flags & ~KNOWN_FLAGS)
        return REFUSE("the batch has unknown flags %#x", spec->flags & ~KNOWN_FLAGS);
    if (spec->lane < ANAX_LANE_COLLECTIVE || spec->lane >= ANAX_USER_LANES)
        return REFUSE("the lane is %d, but yours are 0 to %d", spec->lane, ANAX_USER_LANES - 1);
    TRY(check_notify_index(spec->notify));
    if (spec->count > MOST_ITEMS)
        return REFUSE("there are %zu items, but a batch holds at most %zu", spec->count,
                      MOST_ITEMS);
    if (spec->count == 0)
        return ANAX_OK;
    const size_t each = spec->layout == ANAX_ITEMS_32 ? sizeof(anax_item32) : sizeof(anax_item64);
    bool is_virtual = false;
    TRY(check_near(comm, "the array of items", spec->items, spec->count * each, &is_virtual));
    return is_virtual ? REFUSE("the array of items is virtual memory, which holds no data")
                      : ANAX_OK;
}

anax_status batch_from_items(anax_comm *comm, const anax_batch_spec *spec, anax_batch **batch)
{
    TRY(check_comm(comm));
    TRY(check_spec(comm, spec));
    /* One block: the batch, its pieces, its peers and a mark for each rank. */
    const size_t ranks = (size_t)comm->size, most_peers = MIN(ranks, spec->count);
    anax_batch *made =
        malloc(sizeof *made + spec->count * sizeof(anax_piece) + most_peers * sizeof(int) + ranks);
    if (!made)
        return OUT_OF_MEMORY("a batch");
    *made = (anax_batch){.users = 1,
                         .generation = comm->generation,
                         .comm = comm,
                         .flags = spec->flags,
                         .lane = spec->lane,
                         .notify = spec->notify,
                         .peers = (int *)(made->pieces + spec->count)};
    bool *is_named = memset(made->peers + most_peers, 0, ranks);
    const anax_status status = spec->layout == ANAX_ITEMS_32
                                   ? resolve(made, spec, ANAX_ITEMS_32, is_named)
                                   : resolve(made, spec, ANAX_ITEMS_64, is_named);
    if (status == ANAX_OK)
        *batch = made;
    else
        free(made);
    return status;
}
