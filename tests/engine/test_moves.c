/* Moves, and the memory of peers that they reach: windows and lent buffers. */
#include "fixtures.h"

enum { COUNT = 1001, BYTES = COUNT * sizeof(int32_t) };

/* Tells the next rank that this one is ready, and hears the same from the previous one. */
static void pass_baton(struct rank *self, const struct way *way, int index)
{
    EXPECT_OK(anax_channel_record(channel_to(self->comm, next_rank(self), 0), index, way->stream));
    EXPECT_OK(anax_channel_wait(channel_to(self->comm, previous_rank(self), 0), index,
                                ANAX_DEFAULT_TIMEOUT, way->stream));
}

static void local_moves_run_in_order(struct rank *self, const struct way *way)
{
    (void)self;
    int32_t from[COUNT], to[COUNT + 1] = {[COUNT] = -7};
    for (int i = 0; i < COUNT; i++)
        from[i] = i;
    EXPECT_OK(anax_copy(to, from, BYTES, way->stream));
    EXPECT_OK(anax_local_reduce(to, from, COUNT, ANAX_I32, ANAX_SUM, way->stream));
    EXPECT_OK(anax_local_reduce(to, from, COUNT, ANAX_I32, ANAX_PROD, way->stream));
    EXPECT_OK(anax_copy(NULL, NULL, 0, way->stream));
    settle(way);
    for (int i = 0; i < COUNT; i++)
        EXPECT_EQ(to[i], 2 * i * i);
    EXPECT_EQ(to[COUNT], -7);
}

static void a_write_lands_before_its_notify(struct rank *self, const struct way *way)
{
    char data[BYTES];
    fill_pattern(data, BYTES, (uint64_t)self->rank);
    anax_channel *next = channel_to(self->comm, next_rank(self), 0);
    EXPECT_OK(anax_write_notify(next, part_of(way->window, next_rank(self)), data, BYTES, 5,
                                way->stream));
    EXPECT_OK(anax_channel_wait(channel_to(self->comm, previous_rank(self), 0), 5, ANAX_FOREVER,
                                way->stream));
    settle(way);
    EXPECT(has_pattern(part_of(way->window, self->rank), BYTES, (uint64_t)previous_rank(self)));
}

static void a_flushed_write_is_seen_by_a_third_rank(struct rank *self, const struct way *way)
{
    char data[BYTES], seen[BYTES];
    fill_pattern(data, BYTES, (uint64_t)self->rank);
    const int target = previous_rank(self), source = next_rank(self); /* there are three ranks */
    anax_channel *channel = channel_to(self->comm, target, 0);
    EXPECT_OK(anax_write(channel, part_of(way->window, target), data, BYTES, way->stream));
    EXPECT_OK(anax_channel_flush(channel, way->stream));
    pass_baton(self, way, 0);
    EXPECT_OK(anax_read(channel_to(self->comm, source, 0), seen, part_of(way->window, source),
                        BYTES, way->stream));
    settle(way);
    EXPECT(has_pattern(seen, BYTES, (uint64_t)previous_rank(self)));
}

static void remote_reductions_combine_both_sides(struct rank *self, const struct way *way)
{
    const int peer = previous_rank(self);
    anax_channel *channel = channel_to(self->comm, peer, 0);
    int32_t *own = part_of(way->window, self->rank), *theirs = part_of(way->window, peer);
    int32_t read[COUNT];
    for (int i = 0; i < COUNT; i++) {
        own[i] = i + self->rank;
        read[i] = 1000;
    }
    pass_baton(self, way, 0);
    EXPECT_OK(anax_read_reduce(channel, read, theirs, COUNT, ANAX_I32, ANAX_SUM, way->stream));
    EXPECT_OK(anax_write_reduce(channel, theirs, read, COUNT, ANAX_I32, ANAX_PROD, way->stream));
    EXPECT_OK(anax_channel_record(channel, 1, way->stream));
    EXPECT_OK(anax_channel_wait(channel_to(self->comm, next_rank(self), 0), 1, 0, way->stream));
    settle(way);
    for (int i = 0; i < COUNT; i++) {
        EXPECT_EQ(read[i], 1000 + i + peer);
        EXPECT_EQ(own[i], (i + self->rank) * (1000 + i + self->rank));
    }
}

static void a_move_mixes_types_and_owners(struct rank *self, const struct way *way)
{
    enum { BF16_ONE = 0x3f80, BF16_FOUR = 0x4080 };
    uint16_t ones[COUNT], narrow[COUNT];
    float wide[COUNT], *own = part_of(way->window, self->rank);
    for (int i = 0; i < COUNT; i++) {
        ones[i] = BF16_ONE;
        own[i] = 5;
        wide[i] = 6;
    }
    pass_baton(self, way, 0);
    anax_source sources[] = {
        {ones, ANAX_BF16}, {part_of(way->window, previous_rank(self)), ANAX_F32}, {wide, ANAX_F32}};
    anax_destination destinations[] = {{wide, ANAX_F32, 0}, {narrow, ANAX_BF16, ANAX_COLD}};
    anax_move_spec spec = {sizeof spec, COUNT, sources, destinations, 3, 2, ANAX_SUM, 3};
    EXPECT_OK(anax_move(&spec, way->stream));
    explicit_bzero(sources, sizeof sources); /* the description was copied */
    explicit_bzero(destinations, sizeof destinations);
    explicit_bzero(&spec, sizeof spec);
    settle(way);
    for (int i = 0; i < COUNT; i++)
        EXPECT(wide[i] == 4 && narrow[i] == BF16_FOUR);
}

static void a_move_takes_the_most_operands(struct rank *self, const struct way *way)
{
    (void)self;
    int64_t terms[ANAX_MAX_OPERANDS], sums[ANAX_MAX_OPERANDS];
    anax_source sources[ANAX_MAX_OPERANDS];
    anax_destination destinations[ANAX_MAX_OPERANDS];
    for (int i = 0; i < ANAX_MAX_OPERANDS; i++) {
        terms[i] = i;
        sources[i] = (anax_source){&terms[i], ANAX_I64};
        destinations[i] = (anax_destination){&sums[i], ANAX_I64, 0};
    }
    const anax_move_spec spec = {
        sizeof spec, 1, sources, destinations, ANAX_MAX_OPERANDS, ANAX_MAX_OPERANDS, ANAX_SUM, 0};
    EXPECT_OK(anax_move(&spec, way->stream));
    settle(way);
    for (int i = 0; i < ANAX_MAX_OPERANDS; i++)
        EXPECT_EQ(sums[i], ANAX_MAX_OPERANDS * (ANAX_MAX_OPERANDS - 1) / 2);
}

static void window_addresses_name_a_rank_and_an_offset(struct rank *self)
{
    static const size_t sizes[] = {1, PAGE_BYTES, 3 * MIB + 5, GIB};
    for (const size_t *bytes = sizes; bytes < sizes + LENGTH(sizes); bytes++) {
        anax_window *window = new_window(self->comm, *bytes);
        EXPECT_EQ(anax_window_bytes(window), *bytes);
        for (int rank = 0; rank < self->size; rank++) {
            const char *part = part_of(window, rank);
            EXPECT_EQ((uintptr_t)part % PAGE_BYTES, 0);
            EXPECT(part[0] == 0 && part[*bytes - 1] == 0);
            const anax_address_info last = anax_address_locate(part + *bytes - 1);
            EXPECT(last.rank == rank && last.offset == *bytes - 1);
        }
        EXPECT_OK(anax_window_destroy(window));
    }
    EXPECT_EQ(anax_window_bytes(new_window(self->comm, 0)), 0);
    EXPECT(anax_window_bytes(anax_comm_scratch(self->comm)) >= 2 * MIB);
}

static void destroying_a_window_is_local(struct rank *self)
{
    anax_window *window = new_window(self->comm, BYTES);
    if (self->rank == 0) {
        fill_pattern(part_of(window, 0), BYTES, 1);
        EXPECT_OK(anax_window_destroy(window));
    }
    EXPECT_OK(anax_barrier(self->comm, NULL));
    if (self->rank != 0) {
        char seen[BYTES];
        EXPECT_OK(anax_read(channel_to(self->comm, 0, 0), seen, part_of(window, 0), BYTES, NULL));
        EXPECT(has_pattern(seen, BYTES, 1));
    }
}

static void windows_of_unequal_size_are_a_mismatch(struct rank *self)
{
    anax_window *window = NULL;
    EXPECT_FAILS(anax_window_create(self->comm, self->rank == 1 ? 200 : 100, &window),
                 ANAX_ERR_MISMATCH, "window_create");
    EXPECT_ERROR_HAS("rank 1 has 200");
    EXPECT(!window);
}

static anax_status read_lent_buffer(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    const struct rank *self = arguments;
    anax_channel *next = channel_to(comm, next_rank(self), ANAX_LANE_COLLECTIVE);
    anax_channel *previous = channel_to(comm, previous_rank(self), ANAX_LANE_COLLECTIVE);
    char *shareable = new_shareable(BYTES + 1), seen[BYTES];
    anax_ref ref;
    void *borrowed;
    EXPECT_OK(anax_lend(seen, BYTES, &ref, stream));
    EXPECT_EQ(ref.segment, 0);

    fill_pattern(shareable + 1, BYTES, (uint64_t)self->rank);
    EXPECT_OK(anax_lend(shareable + 1, BYTES, &ref, stream));
    anax_post(next, NULL, &ref, sizeof ref, stream);
    anax_take(previous, NULL, &ref, sizeof ref, stream);
    EXPECT_OK(anax_borrow(previous_rank(self), ref, BYTES, &borrowed, stream));
    anax_copy(seen, borrowed, BYTES, stream);
    anax_channel_record(previous, 0, stream);
    EXPECT_OK(anax_channel_wait(next, 0, ANAX_DEFAULT_TIMEOUT, stream));
    EXPECT(has_pattern(seen, BYTES, (uint64_t)previous_rank(self)));
    return anax_mem_free(shareable);
}

static void peers_read_a_lent_buffer_in_place(struct rank *self)
{
    const anax_operator op = operator_of(read_lent_buffer, self, ANAX_ORDER_COLLECTIVE);
    anax_stream *stream = new_stream();
    EXPECT_OK(anax_launch(self->comm, &op, stream));
    EXPECT_OK(anax_launch(self->comm, &op, NULL));
    EXPECT_OK(anax_stream_destroy(stream));
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(local_moves_run_in_order, 1),
        PROGRAM_TEST(a_write_lands_before_its_notify, 3),
        PROGRAM_TEST(a_flushed_write_is_seen_by_a_third_rank, 3),
        PROGRAM_TEST(remote_reductions_combine_both_sides, 3),
        PROGRAM_TEST(a_move_mixes_types_and_owners, 3),
        PROGRAM_TEST(a_move_takes_the_most_operands, 1),
        LAYOUT_TEST(window_addresses_name_a_rank_and_an_offset, .ranks = 3),
        LAYOUT_TEST(destroying_a_window_is_local, .ranks = 3),
        LAYOUT_TEST(windows_of_unequal_size_are_a_mismatch, .ranks = 2),
        LAYOUT_TEST(peers_read_a_lent_buffer_in_place, .ranks = 4),
    };
    return RUN_TESTS(tests, argv);
}
