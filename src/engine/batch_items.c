/* From a user's items to pieces. A tight loop takes runs of plainly good ones; any other gets a
 * slower look, which can say what is wrong with it. */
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

/* The array need not be aligned. Field by field, the values go straight into registers. */
#define READ_FIELD(raw, given, field)                                                              \
    memcpy(&(given).field, (raw) + offsetof(__typeof__(given), field), sizeof(given).field)

static inline char *address_of(uint64_t number)
{
    return (char *)(uintptr_t)number; // NOLINT(performance-no-int-to-ptr): the layouts' own form
}

static ALWAYS_INLINE anax_status read_item32(const char *raw, const uint8_t *type_bytes,
                                             struct item *item)
{
    anax_item32 given;
    READ_FIELD(raw, given, local);
    READ_FIELD(raw, given, remote);
    READ_FIELD(raw, given, count);
    READ_FIELD(raw, given, type);
    READ_FIELD(raw, given, rank);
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
    anax_item64 given;
    READ_FIELD(raw, given, kind);
    READ_FIELD(raw, given, bytes);
    if (UNLIKELY(given.kind != 0))
        return REFUSE("its kind is %llu, but must be 0", (unsigned long long)given.kind);
    char *from = read_halves(raw + offsetof(anax_item64, from_low));
    char *to = read_halves(raw + offsetof(anax_item64, to_low));
    *item = (struct item){is_read ? to : from, is_read ? from : to, given.bytes, ANY_RANK};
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

static ALWAYS_INLINE anax_status read_item(const anax_batch_spec *spec, size_t index,
                                           struct item *item)
{
    const char *items = spec->items;
    return spec->layout == ANAX_ITEMS_32
               ? read_item32(items + index * sizeof(anax_item32), spec->type_bytes, item)
               : read_item64(items + index * sizeof(anax_item64), spec->flags & ANAX_BATCH_READ,
                             item);
}

static ALWAYS_INLINE anax_piece piece_of(const struct item *item, bool is_read, int peer)
{
    return (anax_piece){is_read ? item->local : item->remote, is_read ? item->remote : item->local,
                        item->bytes, peer};
}

/* Takes any item. */
static anax_status add_item(anax_batch *batch, const anax_batch_spec *spec, size_t index,
                            bool *is_named)
{
    struct item item;
    int peer;
    TRY(read_item(spec, index, &item));
    if (item.bytes == 0)
        return ANAX_OK;
    TRY(find_peer(batch, &item, &peer));
    TRY(check_near(batch->comm, "the local range", item.local, item.bytes, &batch->is_virtual));
    if (item.local != item.remote) {
        if (!are_apart(item.local, item.remote, item.bytes))
            return REFUSE("the local and the remote range partly overlap");
        batch->pieces[batch->piece_count++] = piece_of(&item, spec->flags & ANAX_BATCH_READ, peer);
    }
    if (!is_named[peer]) {
        is_named[peer] = true;
        batch->peers[batch->peer_count++] = peer;
        batch->is_remote |= batch->comm->transport->fabric && is_on_other_host(batch->comm, peer);
    }
    return ANAX_OK;
}

/* Addresses that are known to be good as local ones. */
struct span {
    uintptr_t start;
    size_t bytes;
};

static ALWAYS_INLINE bool span_holds(struct span span, const void *address, size_t bytes)
{
    const size_t offset = (uintptr_t)address - span.start;
    return offset < span.bytes && offset + bytes <= span.bytes;
}

/* The part or the ordinary granule around an address; empty if it is not plain memory. */
static NOINLINE struct span span_around(const void *address)
{
    const struct region *region = region_find(address);
    if (region && is_plain_range(address, 0))
        return (struct span){(uintptr_t)address - region_offset_of(region, address), region->bytes};
    const uintptr_t granule = (uintptr_t)address & ~(GRANULE - 1);
    return (struct span){granule, !region && granule - 1 < MOST_BYTES / 2 ? GRANULE : 0};
}

/* Takes the items from `index` on while they are plainly good, lie in the same window as the first
 * and name known peers. Returns where it stopped. Everything is copied into locals, which the
 * stores cannot alias. */
static ALWAYS_INLINE size_t add_plain_items(anax_batch *batch, const anax_batch_spec spec,
                                            size_t index, const bool *is_named)
{
    struct item item;
    const struct region *found = read_item(&spec, index, &item) ? NULL : region_find(item.remote);
    if (!found || !found->is_window || found->is_virtual ||
        found->job != batch->comm->transport->job)
        return index;
    const struct region window = *found;
    struct span near = {0, 0};
    anax_piece *piece = batch->pieces + batch->piece_count;
    for (; index < spec.count && LIKELY(read_item(&spec, index, &item) == ANAX_OK); index++) {
        if (UNLIKELY(!span_holds(near, item.local, item.bytes))) {
            near = span_around(item.local);
            if (!span_holds(near, item.local, item.bytes))
                break;
        }
        const size_t peer = region_part_of(&window, item.remote);
        if (UNLIKELY(!item.bytes || !region_holds(&window, item.remote, item.bytes) ||
                     (item.rank != peer && item.rank != ANY_RANK) || !is_named[peer] ||
                     !are_apart(item.local, item.remote, item.bytes)))
            break;
        *piece++ = piece_of(&item, spec.flags & ANAX_BATCH_READ, (int)peer);
    }
    batch->piece_count = (size_t)(piece - batch->pieces);
    return index;
}

/* The commonest kinds get loops of their own, with their choices made. */
static NOINLINE size_t add_run_of_items(anax_batch *batch, const anax_batch_spec *spec,
                                        size_t index, const bool *is_named)
{
    anax_batch_spec write = {.items = spec->items, .count = spec->count, .layout = ANAX_ITEMS_32};
    if (spec->flags & ANAX_BATCH_READ || (spec->layout == ANAX_ITEMS_32 && spec->type_bytes))
        return add_plain_items(batch, *spec, index, is_named);
    if (spec->layout == ANAX_ITEMS_32)
        return add_plain_items(batch, write, index, is_named);
    write.layout = ANAX_ITEMS_64;
    return add_plain_items(batch, write, index, is_named);
}

static anax_status add_items(anax_batch *batch, const anax_batch_spec *spec, bool *is_named)
{
    for (size_t index = 0; index < spec->count;) {
        if (add_item(batch, spec, index, is_named) != ANAX_OK)
            return REFUSE("item %zu of %zu: %s", index, spec->count, anax_last_error());
        if (++index < spec->count)
            index = add_run_of_items(batch, spec, index, is_named);
    }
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
    const anax_status status = add_items(made, spec, is_named);
    if (status == ANAX_OK)
        *batch = made;
    else
        free(made);
    return status;
}
