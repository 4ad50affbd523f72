#include "tools/check/heap.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2 * MIB)

struct heap_block {
    struct heap_block *next, **link;
    size_t mapped_bytes; /* 0 if it comes from malloc */
    max_align_t memory[];
};

struct index_entry {
    struct key key;
    uint32_t value;
};

void heap_give_up(const struct heap *heap)
{
    longjmp(*heap->escape, 1);
}

static size_t block_bytes(const struct heap *heap, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        heap_give_up(heap);
    return sizeof(struct heap_block) + bytes;
}

/* Makes the block's neighbours point to where it now lies. */
static void *relink(struct heap_block *block)
{
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
    return block->memory;
}

/* Large tables are read at random, which is much faster on huge pages. So each has a mapping of its
 * own, in which its items start on a cache line. */
enum { MAPPING_LEAD = 64 - sizeof(struct heap_block) };

static struct heap_block *map_block(size_t bytes)
{
    const size_t mapped_bytes = round_up(MAPPING_LEAD + bytes, HUGE_PAGE_BYTES);
    char *mapping =
        mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    madvise(mapping, mapped_bytes, MADV_HUGEPAGE);
    struct heap_block *block = (struct heap_block *)(mapping + MAPPING_LEAD);
    block->mapped_bytes = mapped_bytes;
    return block;
}

static void free_block(struct heap_block *block)
{
    if (block->mapped_bytes)
        munmap((char *)block - MAPPING_LEAD, block->mapped_bytes);
    else
        free(block);
}

static struct heap_block *remap_block(struct heap_block *block, size_t bytes)
{
    const size_t mapped_bytes = round_up(MAPPING_LEAD + bytes, HUGE_PAGE_BYTES);
    char *mapping =
        mremap((char *)block - MAPPING_LEAD, block->mapped_bytes, mapped_bytes, MREMAP_MAYMOVE);
    if (mapping == MAP_FAILED)
        return NULL;
    block = (struct heap_block *)(mapping + MAPPING_LEAD);
    block->mapped_bytes = mapped_bytes;
    return block;
}

/* Like realloc. */
static struct heap_block *enlarge_block(struct heap_block *block, size_t old_bytes, size_t bytes)
{
    if (bytes < HUGE_PAGE_BYTES)
        return realloc(block, bytes);
    if (block->mapped_bytes)
        return remap_block(block, bytes);
    struct heap_block *mapped = map_block(bytes);
    if (!mapped)
        return NULL;
    mapped->next = block->next;
    mapped->link = block->link;
    memcpy(mapped->memory, block->memory, old_bytes - sizeof *block);
    free(block);
    return mapped;
}

void *heap_allocate(struct heap *heap, size_t count, size_t size)
{
    const size_t bytes = block_bytes(heap, count, size);
    struct heap_block *block = bytes < HUGE_PAGE_BYTES ? calloc(1, bytes) : map_block(bytes);
    if (!block)
        heap_give_up(heap);
    block->next = heap->blocks;
    block->link = &heap->blocks;
    return relink(block);
}

void heap_free(void *memory)
{
    if (!memory)
        return;
    struct heap_block *block = CONTAINER_OF(memory, struct heap_block, memory);
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    free_block(block);
}

void heap_release(struct heap *heap)
{
    for (struct heap_block *block = heap->blocks, *next; block; block = next) {
        next = block->next;
        free_block(block);
    }
    heap->blocks = NULL;
}

void *heap_grow(struct heap *heap, void *items, uint32_t *capacity, size_t size)
{
    if (!items) {
        *capacity = 2;
        return heap_allocate(heap, *capacity, size);
    }
    if (*capacity > UINT32_MAX / 4)
        heap_give_up(heap);
    struct heap_block *block = enlarge_block(CONTAINER_OF(items, struct heap_block, memory),
                                             block_bytes(heap, *capacity, size),
                                             block_bytes(heap, 2 * (size_t)*capacity, size));
    if (!block)
        heap_give_up(heap);
    *capacity *= 2;
    return relink(block);
}

static struct index_entry *entry_for(const struct index *index, struct key key)
{
    for (size_t at = hash_word(hash_word(hash_word(0, key.high), key.low), 0);; at++) {
        struct index_entry *entry = &index->entries[at & (index->capacity - 1)];
        if (!entry->value || (entry->key.high == key.high && entry->key.low == key.low))
            return entry;
    }
}

uint32_t index_get(const struct index *index, struct key key)
{
    return index->count ? entry_for(index, key)->value : 0;
}

void index_put(struct heap *heap, struct index *index, struct key key, uint32_t value)
{
    if (3 * index->count >= 2 * index->capacity) {
        const struct index old = *index;
        index->capacity = MAX(2 * old.capacity, 64);
        index->entries = heap_allocate(heap, index->capacity, sizeof *index->entries);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].value)
                *entry_for(index, old.entries[i].key) = old.entries[i];
        heap_free(old.entries);
    }
    *entry_for(index, key) = (struct index_entry){key, value};
    index->count++;
}
