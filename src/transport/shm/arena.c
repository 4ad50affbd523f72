#include "transport/shm/arena.h"

#include "base/process.h"
#include "transport/shm/segment.h"

#include <anax/memory.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#define FIRST_ARENA_BYTES (256 * MIB)
#define LARGEST_GROWTH_BYTES (16 * GIB)

/* Freed blocks of this size give their pages back. Smaller ones keep them until they add up to it,
 * since touching a shared page anew costs microseconds. */
#define RETURN_BYTES (32 * MIB)

enum { SIZE_CLASSES = 64 };

/* The books are kept outside the arena, where no peer can write. */
struct block {
    char *start;
    size_t bytes;
    size_t kept_bytes; /* free, but perhaps still resident */
    bool is_free;
    struct arena *arena;
    struct link neighbours;
    struct link same_class;
};

struct arena {
    struct link link;
    struct segment *segment; /* NULL in a forked child */
    struct link blocks;
    bool is_retired;
};

static struct link arenas = LIST_INIT(arenas);
static struct link free_blocks[SIZE_CLASSES]; /* by the log2 of their size */
static void *used_blocks;                     /* a search tree, by start */
static size_t next_arena_bytes;

static int compare_blocks(const void *a, const void *b)
{
    const uintptr_t x = (uintptr_t)((const struct block *)a)->start;
    const uintptr_t y = (uintptr_t)((const struct block *)b)->start;
    return (x > y) - (x < y);
}

static void block_free(struct block *block)
{
    list_remove(&block->neighbours);
    list_remove(&block->same_class);
    free(block);
}

/* Puts a free block where allocations find it, or gives up its retired arena if that is empty. */
static void file_block(struct block *block)
{
    struct arena *arena = block->arena;
    list_remove(&block->same_class);
    if (!arena->is_retired) {
        list_append(&free_blocks[floor_log2(block->bytes)], &block->same_class);
    } else if (arena->blocks.next == arena->blocks.previous) {
        block_free(block);
        list_remove(&arena->link);
        segment_release(arena->segment);
        free(arena);
    }
}

static void retire_locked(void)
{
    LIST_FOR_EACH (struct arena, arena, &arenas, link) {
        arena->is_retired = true;
    }
    for (int size_class = 0; size_class < SIZE_CLASSES && next_arena_bytes; size_class++) {
        LIST_FOR_EACH (struct block, block, &free_blocks[size_class], same_class) {
            file_block(block);
        }
    }
    next_arena_bytes = 0;
}

void arenas_retire(void)
{
    process_lock(LOCK_ARENAS);
    retire_locked();
    process_unlock(LOCK_ARENAS);
}

static void forget_arenas(void)
{
    LIST_FOR_EACH (struct arena, arena, &arenas, link) {
        arena->segment = NULL;
    }
    retire_locked();
}

static anax_status create_segment(size_t bytes, struct segment **segment)
{
    struct region shape = region_of_one_part(round_up(bytes, GRANULE));
    shape.is_lendable = true;
    return segment_create(shape, segment);
}

static anax_status add_arena(size_t least_bytes, struct block **whole)
{
    struct sysinfo machine;
    if (sysinfo(&machine) == 0 &&
        least_bytes / machine.mem_unit > machine.totalram + machine.totalswap)
        return FAIL(ANAX_ERR_MEMORY, "%zu bytes is more memory than this machine has", least_bytes);
    struct segment *segment;
    if (least_bytes >= next_arena_bytes || create_segment(next_arena_bytes, &segment) != ANAX_OK)
        TRY(create_segment(least_bytes, &segment));
    struct arena *arena = calloc(1, sizeof *arena);
    struct block *block = malloc(sizeof *block);
    if (!arena || !block) {
        free(arena);
        free(block);
        segment_release(segment);
        return OUT_OF_MEMORY("an arena");
    }
    arena->segment = segment;
    list_init(&arena->blocks);
    list_append(&arenas, &arena->link);
    *block = (struct block){segment->region.base,
                            segment->region.bytes,
                            0,
                            true,
                            arena,
                            .same_class = LIST_INIT(block->same_class)};
    list_append(&arena->blocks, &block->neighbours);
    file_block(block);
    next_arena_bytes = MIN(4 * next_arena_bytes, LARGEST_GROWTH_BYTES);
    *whole = block;
    return ANAX_OK;
}

static struct block *find_free(size_t bytes)
{
    for (int size_class = floor_log2(bytes); size_class < SIZE_CLASSES; size_class++) {
        LIST_FOR_EACH (struct block, block, &free_blocks[size_class], same_class) {
            if (block->bytes >= bytes)
                return block;
        }
    }
    return NULL;
}

static anax_status allocate_locked(size_t bytes, void **memory)
{
    if (next_arena_bytes == 0) {
        next_arena_bytes = FIRST_ARENA_BYTES;
        for (int size_class = 0; size_class < SIZE_CLASSES; size_class++)
            list_init(&free_blocks[size_class]);
    }
    struct block *rest = find_free(bytes);
    if (!rest)
        TRY(add_arena(bytes, &rest));
    struct block *block = malloc(sizeof *block);
    if (block)
        *block = (struct block){rest->start, bytes, .arena = rest->arena,
                                .same_class = LIST_INIT(block->same_class)};
    if (!block || !tsearch(block, &used_blocks, compare_blocks)) {
        free(block);
        return OUT_OF_MEMORY("the record of an allocation");
    }
    list_append(&rest->neighbours, &block->neighbours);
    rest->start += bytes;
    rest->bytes -= bytes;
    rest->kept_bytes -= MIN(rest->kept_bytes, bytes);
    if (rest->bytes)
        file_block(rest);
    else
        block_free(rest);
    *memory = block->start;
    return ANAX_OK;
}

anax_status anax_mem_alloc(size_t bytes, void **memory)
{
    REQUIRE(memory);
    if (bytes >> ADDRESS_BITS)
        return REFUSE("the size %zu overflows the address space", bytes);
    if (bytes == 0) {
        *memory = NULL;
        return ANAX_OK;
    }
    process_on_fork(LOCK_ARENAS, forget_arenas);
    process_lock(LOCK_ARENAS);
    const anax_status status = allocate_locked(round_up(bytes, LINE_PAIR), memory);
    process_unlock(LOCK_ARENAS);
    return error_in("anax_mem_alloc", status);
}

static void absorb(struct block *block, struct link *neighbour)
{
    if (neighbour == &block->arena->blocks)
        return;
    struct block *other = CONTAINER_OF(neighbour, struct block, neighbours);
    if (!other->is_free)
        return;
    block->start = MIN(block->start, other->start);
    block->bytes += other->bytes;
    block->kept_bytes += other->kept_bytes;
    block_free(other);
}

static void return_pages(struct block *block)
{
    const size_t head = -(uintptr_t)block->start % GRANULE;
    if (block->bytes >= head + GRANULE && block->arena->segment)
        madvise(block->start + head, (block->bytes - head) / GRANULE * GRANULE, MADV_REMOVE);
    block->kept_bytes = 0;
}

static anax_status free_locked(void *memory)
{
    const struct block wanted = {.start = memory};
    struct block *const *found = tfind(&wanted, &used_blocks, compare_blocks);
    if (!found)
        return REFUSE("%p is not from anax_mem_alloc, or was freed already", memory);
    struct block *block = *found;
    tdelete(block, &used_blocks, compare_blocks);
    block->is_free = true;
    block->kept_bytes = block->bytes;
    absorb(block, block->neighbours.previous);
    absorb(block, block->neighbours.next);
    if (block->kept_bytes >= RETURN_BYTES || block->arena->is_retired)
        return_pages(block);
    file_block(block);
    return ANAX_OK;
}

anax_status anax_mem_free(void *memory)
{
    if (!memory)
        return ANAX_OK;
    process_lock(LOCK_ARENAS);
    const anax_status status = free_locked(memory);
    process_unlock(LOCK_ARENAS);
    return error_in("anax_mem_free", status);
}
