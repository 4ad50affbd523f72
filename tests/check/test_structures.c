/* The checker's shared structures, against plain arrays. */
#include "random.h"
#include "tools/check/clock.h"
#include "tools/check/spans.h"
#include "tools/check/terms.h"

#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static uint32_t live_nodes(const struct clocks *clocks)
{
    uint32_t live = clocks->nodes.count - 1;
    for (uint32_t node = clocks->spare; node; node = clocks->nodes.items[node].slots[0])
        live--;
    return live;
}

enum { MOST_STREAMS = 300, MESSAGES = 40 };

struct plain_clock {
    vector_clock shared;
    uint32_t stream, ticks[MOST_STREAMS];
};

static void exchange_clocks(uint32_t streams)
{
    struct heap heap = {0};
    struct clocks clocks;
    struct random random = random_seeded(streams);
    struct plain_clock *own = heap_allocate(&heap, streams + MESSAGES, sizeof *own);
    struct plain_clock *messages = own + streams;
    clocks_init(&clocks, &heap, streams);
    for (int step = 0; step < 8000; step++) {
        const uint32_t stream = (uint32_t)random_below(&random, streams);
        struct plain_clock *mine = &own[stream],
                           *message = &messages[random_below(&random, MESSAGES)];
        mine->stream = stream;
        mine->ticks[stream]++;
        if (message->stream != stream)
            clock_join(&clocks, &mine->shared, message->shared, message->stream,
                       message->ticks[message->stream]);
        for (uint32_t other = 0; other < streams; other++) {
            mine->ticks[other] = MAX(mine->ticks[other], message->ticks[other]);
            if (other != stream)
                assert_int_equal(clock_get(&clocks, mine->shared, other), mine->ticks[other]);
        }
        message = &messages[random_below(&random, MESSAGES)];
        clock_release(&clocks, message->shared);
        *message = *mine;
        clock_copy(&clocks, message->shared);
    }
    for (uint32_t i = 0; i < streams + MESSAGES; i++)
        clock_release(&clocks, own[i].shared);
    assert_int_equal(live_nodes(&clocks), 0);
    heap_release(&heap);
}

static void shared_clocks_equal_plain_ones_and_leave_nothing(void **state)
{
    (void)state;
    static const uint32_t counts[] = {1, 2, 16, 17, 256, 257, MOST_STREAMS};
    for (size_t i = 0; i < LENGTH(counts); i++)
        exchange_clocks(counts[i]);
}

static struct span_walk cut_at(struct heap *heap, struct spans *spans, uint64_t offset)
{
    struct span_walk walk = spans_find(heap, spans, offset);
    if (walk_span(&walk)->start < offset)
        walk_cut(heap, &walk, offset);
    assert_int_equal(walk_span(&walk)->start, offset);
    return walk;
}

static void spans_equal_an_array(void **state)
{
    (void)state;
    enum { BYTES = 3000 };
    static uint32_t plain[BYTES];
    struct heap heap = {0};
    struct spans spans = {0};
    struct random random = random_seeded(1);
    for (uint32_t step = 1; step < 6000; step++) {
        const uint64_t start = random_below(&random, BYTES);
        const uint64_t length = 1 + random_below(&random, step % 300 ? 4 : BYTES);
        const uint64_t end = MIN(start + length, BYTES);
        cut_at(&heap, &spans, end);
        struct span_walk walk = cut_at(&heap, &spans, start);
        walk_join(&walk, end);
        assert_int_equal(walk_end(&walk), end);
        walk_span(&walk)->term = step;
        for (uint64_t at = start; at < end; at++)
            plain[at] = step;
        walk = spans_find(&heap, &spans, 0);
        for (uint64_t at = 0; step % 50 == 0 && at < BYTES; at++) {
            if (walk_end(&walk) == at)
                walk_on(&walk);
            assert_int_equal(walk_span(&walk)->term, plain[at]);
        }
    }
    heap_release(&heap);
}

enum { RANKS = 6, DISTANCES = 4 };

struct plain_term {
    uint32_t number;
    uint32_t times[DISTANCES][RANKS];
};

/* Returns false if the sum does not fit. */
static bool add_plainly(struct plain_term *sum, const struct plain_term *other, int distance,
                        bool is_idempotent)
{
    for (int at = 0; at < DISTANCES; at++)
        for (int rank = 0; rank < RANKS; rank++) {
            if (!other->times[at][rank])
                continue;
            if (at + distance >= DISTANCES)
                return false;
            uint32_t *times = &sum->times[at + distance][rank];
            *times = is_idempotent ? 1 : *times + other->times[at][rank];
        }
    return true;
}

static void combine_terms(bool is_idempotent)
{
    enum { TERMS = 400 };
    static struct plain_term known[TERMS];
    struct heap heap = {0};
    struct terms terms;
    struct random random = random_seeded(2);
    terms_init(&terms, &heap);
    uint32_t count = 0;
    for (; count < RANKS; count++) {
        known[count] = (struct plain_term){term_of_input(&terms, count), {{0}}};
        known[count].times[0][count] = 1;
    }
    while (count < TERMS) {
        struct plain_term sum = known[random_below(&random, count)], listed = {0};
        const struct plain_term *other =
            &known[random_below(&random, 1 + random_below(&random, count))];
        const int distance = random_below(&random, 4) == 0;
        if (!add_plainly(&sum, other, distance, is_idempotent))
            continue;
        sum.number = term_sum(&terms, sum.number, other->number, distance, is_idempotent);
        for (uint32_t i = 0; i < term_at(&terms, sum.number)->addend_count; i++) {
            const struct addend *addend = &addends_of(&terms, sum.number)[i];
            for (uint32_t rank = addend->first; rank < addend->end; rank++)
                listed.times[addend->distance][rank] += addend->times;
        }
        assert_memory_equal(listed.times, sum.times, sizeof sum.times);
        for (uint32_t i = 0; i < count; i++)
            assert_int_equal(known[i].number == sum.number,
                             memcmp(known[i].times, sum.times, sizeof sum.times) == 0);
        known[count++] = sum;
    }
    heap_release(&heap);
}

static void terms_are_equal_exactly_if_their_inputs_are(void **state)
{
    (void)state;
    combine_terms(false);
    combine_terms(true);
}

static void vectors_keep_their_items_as_they_move_to_huge_pages(void **state)
{
    (void)state;
    enum { ITEMS = 1 << 20 };
    struct heap heap = {0};
    VECTOR(uint64_t) kept = {0}, freed = {0};
    for (uint64_t i = 0; i < ITEMS; i++) {
        *VECTOR_ADD(&heap, &kept) = i;
        *VECTOR_ADD(&heap, &freed) = ~i;
    }
    VECTOR_FREE(&freed);
    const uint64_t *zeros = heap_allocate(&heap, ITEMS, sizeof *zeros);
    uint64_t wrong = 0;
    for (uint64_t i = 0; i < ITEMS; i++)
        wrong += kept.items[i] != i || zeros[i] != 0;
    assert_int_equal(wrong, 0);
    heap_release(&heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shared_clocks_equal_plain_ones_and_leave_nothing),
        cmocka_unit_test(spans_equal_an_array),
        cmocka_unit_test(terms_are_equal_exactly_if_their_inputs_are),
        cmocka_unit_test(vectors_keep_their_items_as_they_move_to_huge_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
