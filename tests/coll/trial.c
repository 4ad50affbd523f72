#include "trial.h"

#include <stdlib.h>
#include <string.h>

enum { GUARD = 0xa5, GUARD_BYTES = 128 };

/* What the choices that follow from the seed are hashed with. */
enum { SALT_COUNT, SALT_LAYOUT, SALT_MEMORY, SALT_PLACING, SALT_SKEW };

enum extent { NOTHING, ONE, ONE_AT_ROOT, EACH, EACH_AT_ROOT };

static const struct shape {
    enum extent send, recv;
    bool has_root, has_counts, reduces;
} shapes[] = {
    [ANAX_ALLREDUCE] = {ONE, ONE, .reduces = true},
    [ANAX_REDUCE] = {ONE, ONE_AT_ROOT, .has_root = true, .reduces = true},
    [ANAX_BROADCAST] = {ONE_AT_ROOT, ONE, .has_root = true},
    [ANAX_ALLGATHER] = {ONE, .recv = EACH},
    [ANAX_ALLGATHERV] = {ONE, EACH, .has_counts = true},
    [ANAX_REDUCE_SCATTER] = {EACH, ONE, .reduces = true},
    [ANAX_REDUCE_SCATTERV] = {EACH, ONE, .has_counts = true, .reduces = true},
    [ANAX_GATHER] = {ONE, EACH_AT_ROOT, .has_root = true},
    [ANAX_GATHERV] = {ONE, EACH_AT_ROOT, .has_root = true, .has_counts = true},
    [ANAX_SCATTER] = {EACH_AT_ROOT, ONE, .has_root = true},
    [ANAX_SCATTERV] = {EACH_AT_ROOT, ONE, .has_root = true, .has_counts = true},
    [ANAX_ALLTOALL] = {EACH, .recv = EACH},
    [ANAX_ALLTOALLV] = {EACH, EACH, .has_counts = true},
    [ANAX_BARRIER] = {NOTHING, .recv = NOTHING},
};

bool is_reduction(anax_collective collective)
{
    return shapes[collective].reduces;
}

bool has_root(anax_collective collective)
{
    return shapes[collective].has_root;
}

bool has_counts(anax_collective collective)
{
    return shapes[collective].has_counts;
}

bool counts_whole_vector(anax_collective collective)
{
    return shapes[collective].send < EACH && shapes[collective].recv < EACH;
}

/* ---- Layout ---- */

/* How many elements go from one rank to another. */
static size_t count_between(const struct trial *trial, int from, int to)
{
    const struct shape *shape = &shapes[trial->collective];
    if (!shape->has_counts)
        return trial->count;
    /* A rank with a single block has the same count for every peer. */
    const bool ignores_to = shape->send < EACH, ignores_from = shape->recv < EACH;
    const size_t extra =
        (ignores_from || from == trial->miscount.from) && (ignores_to || to == trial->miscount.to)
            ? trial->miscount.extra
            : 0;
    from = ignores_from ? to : from;
    to = ignores_to ? from : to;
    const bool swaps = trial->placing != OUT_OF_PLACE && from > to; /* in place needs symmetry */
    const uint64_t pair = (uint64_t)(swaps ? to : from) << 32 | (uint64_t)(swaps ? from : to);
    const uint64_t hash = trial_hash(trial, SALT_COUNT, pair);
    if (trial->spread == EVEN || hash % 4 == 0)
        return trial->count + extra;
    if (trial->spread == SPARSE || hash % 4 == 1)
        return extra;
    return hash / 4 % (trial->count + 1) + extra;
}

static int blocks_in(enum extent extent, const struct call *call)
{
    const bool is_root = call->rank == call->trial.root;
    if (extent == NOTHING || (!is_root && (extent == ONE_AT_ROOT || extent == EACH_AT_ROOT)))
        return 0;
    return extent >= EACH ? call->trial.ranks : 1;
}

enum layout { PACKED, GAPS, REVERSED_WITH_GAPS, LAYOUTS };

static enum layout layout_for(const struct call *call, bool is_send)
{
    if (!has_counts(call->trial.collective))
        return PACKED;
    const uint64_t which = 2 * (uint64_t)call->rank + (is_send && !call->is_in_place);
    return (enum layout)(trial_hash(&call->trial, SALT_LAYOUT, which) % LAYOUTS);
}

/* Returns the elements that the blocks span. */
static size_t lay_out(const struct call *call, struct buffer *buffer, bool is_send)
{
    const struct trial *trial = &call->trial;
    const struct shape *shape = &shapes[trial->collective];
    const enum extent extent = is_send ? shape->send : shape->recv;
    const enum layout layout = extent >= EACH ? layout_for(call, is_send) : PACKED;
    buffer->blocks = blocks_in(extent, call);
    buffer->counts = calloc(2 * (size_t)buffer->blocks + 1, sizeof(size_t));
    EXPECT(buffer->counts);
    buffer->offsets = buffer->counts + buffer->blocks;
    size_t end = 0;
    for (int i = 0; i < buffer->blocks; i++) {
        const int block = layout == REVERSED_WITH_GAPS ? buffer->blocks - 1 - i : i;
        buffer->counts[block] = is_send ? count_between(trial, call->rank, block)
                                        : count_between(trial, block, call->rank);
        buffer->offsets[block] = end + (layout == PACKED ? 0 : (size_t)block % 3 * 5);
        end = buffer->offsets[block] + buffer->counts[block];
    }
    return end;
}

/* ---- Memory ---- */

static bool is_shareable(const struct call *call, bool is_send)
{
    const struct trial *trial = &call->trial;
    const uint64_t which = 2 * (uint64_t)call->rank + is_send;
    switch (trial->memory) {
    case MIXED_BY_RANK:
        return ((uint64_t)call->rank + trial->seed) % 2;
    case MIXED_BY_BUFFER:
        return trial_hash(trial, SALT_MEMORY, which) % 2;
    case ONE_BUFFER_ORDINARY:
        return trial_hash(trial, SALT_MEMORY, 0) % (2 * (uint64_t)trial->ranks) != which;
    default:
        return trial->memory == SHAREABLE;
    }
}

static void allocate(const struct call *call, struct buffer *buffer, bool is_send, size_t count)
{
    if (count == 0)
        return;
    const size_t element = element_bytes(call->trial.type);
    const uint64_t hash = trial_hash(&call->trial, SALT_SKEW, 2 * (uint64_t)call->rank + is_send);
    const size_t skew = hash % 4 ? hash / 4 % 64 / element * element : 0;
    const size_t bytes = GUARD_BYTES + skew + count * element + GUARD_BYTES;
    void *memory = NULL;
    buffer->is_shareable = is_shareable(call, is_send);
    if (call->is_virtual)
        EXPECT_OK(anax_virtual_buffer(call->comm, bytes, buffer->is_shareable, &memory));
    else if (buffer->is_shareable)
        EXPECT_OK(anax_mem_alloc(bytes, &memory));
    else
        memory = malloc(bytes);
    EXPECT(memory);
    buffer->allocation = call->is_virtual ? memory : memset(memory, GUARD, bytes);
    buffer->allocated_bytes = bytes;
    buffer->data = buffer->allocation + GUARD_BYTES + skew;
}

/* The buffer with a single block becomes this rank's block of the other. */
static void allocate_in_place(struct call *call, size_t send_count, size_t recv_count)
{
    const bool send_holds_recv = call->send.blocks > call->recv.blocks;
    struct buffer *outer = send_holds_recv ? &call->send : &call->recv;
    struct buffer *inner = send_holds_recv ? &call->recv : &call->send;
    allocate(call, outer, send_holds_recv, send_holds_recv ? send_count : recv_count);
    const bool is_part = inner->blocks < outer->blocks && outer->data;
    inner->data = is_part ? block_data(call, outer, call->rank) : outer->data;
}

static void release(const struct call *call, struct buffer *buffer)
{
    if (!call->is_virtual && buffer->is_shareable)
        EXPECT_OK(anax_mem_free(buffer->allocation));
    else if (!call->is_virtual)
        free(buffer->allocation);
    free(buffer->counts);
}

/* ---- Contents ---- */

static void fill_inputs(const struct call *call)
{
    const size_t element = element_bytes(call->trial.type);
    for (int block = 0; block < call->send.blocks; block++) {
        uint64_t period[PERIOD];
        const size_t count = call->send.counts[block];
        input_period(&call->trial, call->rank, block, count, period);
        if (count)
            repeat(block_data(call, &call->send, block), count * element, period, PERIOD * element);
    }
}

/* Turns the block back into guard bytes, so that what is left over at the end is stray. */
static void check_block(const struct call *call, const struct buffer *buffer, int block,
                        const void *period)
{
    const anax_dtype type = call->trial.type;
    const size_t count = buffer->counts[block], element = element_bytes(type);
    char *data = block_data(call, buffer, block);
    if (period && !repeats(data, count * element, period, PERIOD * element))
        for (size_t i = 0; i < count; i++)
            EXPECT_THAT(get_element(data, type, i) == get_element(period, type, i % PERIOD),
                        "element %zu of %zu in block %d of %s is %#llx, not %#llx", i, count, block,
                        buffer == &call->send ? "the input" : "the result",
                        (unsigned long long)get_element(data, type, i),
                        (unsigned long long)get_element(period, type, i % PERIOD));
    memset(data, GUARD, count * element);
}

static void check_result(const struct call *call, enum effect effect)
{
    const struct trial *trial = &call->trial;
    const struct shape *shape = &shapes[trial->collective];
    const int own_block = shape->send >= EACH ? call->rank : 0;
    for (int block = 0; block < call->recv.blocks; block++) {
        const size_t count = call->recv.counts[block];
        const int from = shape->recv >= EACH ? block : trial->root;
        const bool is_own = !shape->reduces && from == call->rank;
        if (count == 0 || (effect == NOTHING_CAME_FROM_PEERS && !is_own && !call->is_in_place))
            continue;
        uint64_t period[PERIOD];
        if (shape->reduces)
            reduced_period(trial, own_block, count, period);
        else
            input_period(trial, from, own_block, count, period);
        check_block(call, &call->recv, block, effect == RESULT_IS_RIGHT ? period : NULL);
    }
}

static void check_inputs(const struct call *call, bool result_replaced_some)
{
    const struct buffer *send = &call->send;
    for (int block = 0; block < send->blocks; block++) {
        const bool is_replaced = send->blocks <= call->recv.blocks || block == call->rank;
        if (send->counts[block] == 0 || (result_replaced_some && is_replaced))
            continue;
        uint64_t period[PERIOD];
        input_period(&call->trial, call->rank, block, send->counts[block], period);
        check_block(call, send, block, period);
    }
}

static void check_guards(const struct buffer *buffer, const char *name)
{
    const unsigned char guard = GUARD;
    if (!buffer->allocation || repeats(buffer->allocation, buffer->allocated_bytes, &guard, 1))
        return;
    for (const char *byte = buffer->allocation;; byte++)
        EXPECT_THAT((unsigned char)*byte == GUARD, "byte %td of `%s` was written",
                    byte - buffer->data, name);
}

/* ---- Calls ---- */

static void describe(const struct call *call)
{
    const struct trial *trial = &call->trial;
    const char *algorithm = "";
    EXPECT_OK(
        anax_comm_algorithm(call->comm, trial->collective, trial->count, trial->type, &algorithm));
    expect_case("%s by %s on %d ranks: %zu of %s, %s, root %d, memory %d, placing %d, spread %d, "
                "%s, seed %#llx",
                anax_collective_name(trial->collective), algorithm, trial->ranks, trial->count,
                anax_dtype_name(trial->type), anax_op_name(trial->op), trial->root, trial->memory,
                trial->placing, trial->spread, trial->is_queued ? "queued" : "blocking",
                (unsigned long long)trial->seed);
}

static anax_arguments arguments_of(const struct call *call)
{
    const struct trial *trial = &call->trial;
    const struct shape *shape = &shapes[trial->collective];
    anax_arguments arguments = {trial->collective,    trial->type,     trial->op,
                                trial->root,          call->send.data, call->recv.data,
                                .count = trial->count};
    if (!shape->has_counts)
        return arguments;
    if (shape->send < EACH) {
        arguments.count = call->send.counts[0];
    } else if (call->send.blocks) {
        arguments.send_counts = call->send.counts;
        arguments.send_offsets = layout_for(call, true) == PACKED ? NULL : call->send.offsets;
    }
    if (shape->recv < EACH) {
        arguments.count = call->recv.counts[0];
    } else if (call->recv.blocks) {
        arguments.recv_counts = call->recv.counts;
        arguments.recv_offsets = layout_for(call, false) == PACKED ? NULL : call->recv.offsets;
    }
    return arguments;
}

static void prepare(struct call *call, anax_comm *comm, const struct trial *trial, bool is_virtual)
{
    const int rank = anax_comm_rank(comm);
    *call = (struct call){*trial, comm, rank, .is_virtual = is_virtual};
    call->trial.ranks = anax_comm_size(comm);
    describe(call);
    const struct shape *shape = &shapes[trial->collective];
    const bool wants_in_place =
        trial->placing == IN_PLACE || trial->collective == ANAX_BROADCAST ||
        (trial->placing == IN_PLACE_ON_SOME && trial_hash(trial, SALT_PLACING, (uint64_t)rank) % 2);
    call->is_in_place =
        wants_in_place && blocks_in(shape->send, call) && blocks_in(shape->recv, call);
    const size_t send_count = lay_out(call, &call->send, true);
    const size_t recv_count = lay_out(call, &call->recv, false);
    if (call->is_in_place) {
        allocate_in_place(call, send_count, recv_count);
    } else {
        allocate(call, &call->send, true, send_count);
        allocate(call, &call->recv, false, recv_count);
    }
    if (!is_virtual)
        fill_inputs(call);
    call->arguments = arguments_of(call);
}

void call_prepare(struct call *call, anax_comm *comm, const struct trial *trial)
{
    prepare(call, comm, trial, false);
}

void call_prepare_virtual(struct call *call, anax_comm *comm, const struct trial *trial)
{
    prepare(call, comm, trial, true);
}

void call_finish(struct call *call, enum effect effect)
{
    if (!call->is_virtual) {
        if (effect != NOTHING_IS_WRITTEN)
            check_result(call, effect);
        check_inputs(call, call->is_in_place && effect != NOTHING_IS_WRITTEN);
        check_guards(&call->send, "send");
        check_guards(&call->recv, "recv");
    }
    release(call, &call->send);
    release(call, &call->recv);
}

void trial_run(anax_comm *comm, const struct trial *trial, anax_stream *stream)
{
    struct call call;
    call_prepare(&call, comm, trial);
    EXPECT_OK(issue(comm, &call.arguments, trial->is_queued ? stream : NULL));
    if (trial->is_queued && stream)
        EXPECT_OK(anax_stream_synchronize(stream));
    call_finish(&call, RESULT_IS_RIGHT);
}
