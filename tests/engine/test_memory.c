/* The allocator of shareable memory. */
#include "census.h"
#include "fixtures.h"

struct block {
    char *start;
    size_t bytes;
    uint64_t seed;
};

enum { STAMP_BYTES = 256 };

static void stamp(const struct block *block)
{
    const size_t bytes = MIN(block->bytes, STAMP_BYTES);
    fill_pattern(block->start + block->bytes - bytes, bytes, block->seed);
}

static void check_and_free(const struct block *block)
{
    const size_t bytes = MIN(block->bytes, STAMP_BYTES);
    EXPECT(!block->start || has_pattern(block->start + block->bytes - bytes, bytes, block->seed));
    EXPECT_OK(anax_mem_free(block->start));
}

static bool overlaps(const struct block *a, const struct block *b)
{
    return (uintptr_t)a->start < (uintptr_t)b->start + b->bytes &&
           (uintptr_t)b->start < (uintptr_t)a->start + a->bytes;
}

/* The ranks are threads, so they share the allocator. */
static void random_blocks_are_aligned_apart_and_kept(struct rank *self)
{
    struct block blocks[64] = {0};
    for (int step = 0; step < 3000; step++) {
        struct block *block = &blocks[random_below(&self->random, LENGTH(blocks))];
        check_and_free(block);
        const uint64_t scale = UINT64_C(1) << random_below(&self->random, 27);
        block->bytes = 1 + random_below(&self->random, scale);
        block->start = new_shareable(block->bytes);
        block->seed = random_next(&self->random);
        EXPECT_EQ((uintptr_t)block->start % 128, 0);
        for (const struct block *other = blocks; other < blocks + LENGTH(blocks); other++)
            EXPECT(other == block || !overlaps(block, other));
        stamp(block);
    }
    for (size_t i = 0; i < LENGTH(blocks); i++)
        check_and_free(&blocks[i]);
}

static void freed_neighbours_merge_and_are_reused(struct rank *self)
{
    (void)self;
    char *blocks[4];
    for (size_t i = 0; i < LENGTH(blocks); i++)
        blocks[i] = new_shareable(MIB);
    EXPECT_OK(anax_mem_free(blocks[0]));
    EXPECT_OK(anax_mem_free(blocks[2]));
    EXPECT_OK(anax_mem_free(blocks[1]));
    EXPECT(new_shareable(3 * MIB) == blocks[0]);
}

static void a_large_freed_block_gives_its_pages_back(struct rank *self)
{
    (void)self;
    const size_t bytes = 64 * MIB;
    char *block = new_shareable(bytes);
    for (size_t i = 0; i < bytes; i += PAGE_BYTES)
        block[i] = 1;
    if (status_bytes("RssShmem") < bytes / 2)
        ranks_skip("the kernel does not report resident shared memory");
    EXPECT_OK(anax_mem_free(block));
    EXPECT(status_bytes("RssShmem") < bytes / 8);
}

static void only_live_blocks_can_be_freed(struct rank *self)
{
    char *block = new_shareable(1000), *kept = new_shareable(1000);
    fill_pattern(kept, 1000, 1);
    EXPECT_REFUSED(anax_mem_free(self), "not from anax_mem_alloc");
    EXPECT_REFUSED(anax_mem_free(block + 128), "not from anax_mem_alloc");
    EXPECT_OK(anax_mem_free(block));
    EXPECT_REFUSED(anax_mem_free(block), "freed already");
    EXPECT_OK(anax_mem_free(NULL));
    EXPECT(has_pattern(kept, 1000, 1));
}

static void sizes_at_the_limits_are_answered(struct rank *self)
{
    void *memory = self;
    EXPECT_REFUSED(anax_mem_alloc(1, NULL), "`memory`");
    EXPECT_REFUSED(anax_mem_alloc(SIZE_MAX, &memory), "overflows");
    EXPECT_FAILS(anax_mem_alloc((size_t)1 << 46, &memory), ANAX_ERR_MEMORY, "more memory than");
    EXPECT(memory == self);
    EXPECT_OK(anax_mem_alloc(0, &memory));
    EXPECT(!memory);
}

static anax_status lend_and_fail(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)comm;
    const struct block *block = arguments;
    anax_ref ref;
    EXPECT_OK(anax_lend(block->start, block->bytes, &ref, stream));
    return anax_fail(stream, ANAX_ERR_TIMEOUT, "the borrower has stopped");
}

/* A stopped peer may wake and write them. */
static void pages_lent_to_a_failed_call_are_never_reused(struct rank *self)
{
    const struct block neighbour = {new_shareable(100), 100, 1};
    const struct block lent = {new_shareable(MIB), MIB, 2};
    const anax_operator op = operator_of(lend_and_fail, &lent, ANAX_ORDER_COLLECTIVE);
    stamp(&neighbour);
    EXPECT_STATUS(anax_launch(self->comm, &op, NULL), ANAX_ERR_TIMEOUT);
    EXPECT_OK(anax_mem_free(lent.start));
    for (size_t bytes = 1; bytes <= 4 * MIB; bytes *= 2)
        EXPECT(!overlaps(&lent, &(struct block){new_shareable(bytes), bytes, 0}));
    check_and_free(&neighbour);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        JOB_TEST(random_blocks_are_aligned_apart_and_kept, .ranks = 3, .without_comm = true),
        BARE_TEST(freed_neighbours_merge_and_are_reused),
        BARE_TEST(a_large_freed_block_gives_its_pages_back),
        BARE_TEST(only_live_blocks_can_be_freed),
        BARE_TEST(sizes_at_the_limits_are_answered),
        LONE_TEST(pages_lent_to_a_failed_call_are_never_reused),
    };
    return RUN_TESTS(tests, argv);
}
