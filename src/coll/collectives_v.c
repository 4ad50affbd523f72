/* The collectives with a count for each rank. */
#include "base/hash.h"
#include "coll/buffers.h"
#include "coll/dispatch.h"

#include <anax/collectives.h>
#include <stdlib.h>

/* One buffer of a call: blocks if it has counts, and otherwise a single one. */
struct buffer {
    const char *name;
    const char *data;
    bool has_blocks;
    const size_t *counts, *offsets;
    size_t count; /* of the single block */
    /* Found by check_layout, in elements. */
    size_t end, sum;
    bool is_ascending;
};

static struct buffer single(const char *name, const void *data, size_t count)
{
    return (struct buffer){name, data, .count = count};
}

static struct buffer in_blocks(const char *name, const void *data, const size_t *counts,
                               const size_t *offsets, bool is_used)
{
    return (struct buffer){name, data, is_used, is_used ? counts : NULL, .offsets = offsets};
}

/* Copies the arrays to `copy`, with the offsets filled in. */
static anax_status check_layout(struct buffer *buffer, anax_dtype type, int ranks, size_t *copy)
{
    buffer->end = buffer->sum = buffer->count;
    buffer->is_ascending = true;
    if (buffer->has_blocks && !buffer->counts)
        return REFUSE("the counts of %s are NULL", buffer->name);
    for (int rank = 0; buffer->has_blocks && rank < ranks; rank++) {
        const size_t count = buffer->counts[rank];
        /* An empty block is nowhere, whatever its offset says. */
        const size_t offset = !count ? 0 : buffer->offsets ? buffer->offsets[rank] : buffer->sum;
        const size_t most = MOST_BYTES >> dtype_shift(type);
        if (count > most - buffer->sum || offset > most - count)
            return REFUSE("block %d of %s (count %zu, offset %zu) overflows the size of a buffer",
                          rank, buffer->name, count, offset);
        buffer->is_ascending &= !count || offset >= buffer->end;
        buffer->end = MAX(buffer->end, offset + count);
        buffer->sum += count;
        copy[rank] = count;
        copy[ranks + rank] = offset;
    }
    buffer->counts = buffer->has_blocks ? copy : NULL;
    buffer->offsets = buffer->has_blocks ? copy + ranks : NULL;
    TRY(check_count(type, buffer->end));
    return check_user_buffer(buffer->name, buffer->data, type, buffer->end);
}

static anax_range block_of(const struct buffer *buffer, anax_dtype type, int rank)
{
    if (!buffer->has_blocks)
        return (anax_range){buffer->data, dtype_bytes(type, buffer->count)};
    return (anax_range){advance(buffer->data, dtype_bytes(type, buffer->offsets[rank])),
                        dtype_bytes(type, buffer->counts[rank])};
}

static bool overlap(anax_range a, anax_range b)
{
    return ranges_overlap(a.address, a.bytes, b.address, b.bytes);
}

static int block_count(const struct buffer *buffer, int ranks)
{
    return buffer->has_blocks ? ranks : 1;
}

/* The blocks of `recv` that are not empty, by address. */
struct sorted_blocks {
    const struct buffer *recv;
    anax_dtype type;
    int *blocks;
    int count;
};

static anax_range sorted_block(const struct sorted_blocks *sorted, int index)
{
    return block_of(sorted->recv, sorted->type, sorted->blocks[index]);
}

static int compare_offsets(const void *a, const void *b, void *offsets)
{
    const size_t x = ((const size_t *)offsets)[*(const int *)a];
    const size_t y = ((const size_t *)offsets)[*(const int *)b];
    return x != y ? (x < y ? -1 : 1) : *(const int *)a - *(const int *)b;
}

static anax_status sort_blocks(struct sorted_blocks *sorted, int ranks)
{
    const struct buffer *recv = sorted->recv;
    for (int block = 0; block < block_count(recv, ranks); block++)
        if (block_of(recv, sorted->type, block).bytes)
            sorted->blocks[sorted->count++] = block;
    if (recv->is_ascending)
        return ANAX_OK;
    qsort_r(sorted->blocks, (size_t)sorted->count, sizeof(int), compare_offsets,
            (void *)recv->offsets);
    for (int i = 1; i < sorted->count; i++)
        if (overlap(sorted_block(sorted, i - 1), sorted_block(sorted, i)))
            return REFUSE("blocks %d and %d of `recv` overlap",
                          MIN(sorted->blocks[i - 1], sorted->blocks[i]),
                          MAX(sorted->blocks[i - 1], sorted->blocks[i]));
    return ANAX_OK;
}

/* The index of the first block that ends after an address, or the count if none does. */
static int first_ending_after(const struct sorted_blocks *sorted, const void *address)
{
    int low = 0, high = sorted->count;
    while (low < high) {
        const int middle = (low + high) / 2;
        const anax_range block = sorted_block(sorted, middle);
        if ((uintptr_t)block.address + block.bytes > (uintptr_t)address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Blocks may interleave. Two may coincide only if one stands in for the other, in place. */
static anax_status check_send_apart(const anax_comm *comm, const struct buffer *send,
                                    const struct sorted_blocks *sorted)
{
    const struct buffer *recv = sorted->recv;
    const bool both_have_blocks = send->has_blocks && recv->has_blocks;
    for (int i = 0; i < block_count(send, comm->size); i++) {
        const anax_range out = block_of(send, sorted->type, i);
        const int index = first_ending_after(sorted, out.address);
        if (index == sorted->count)
            continue;
        const int j = sorted->blocks[index];
        const anax_range in = sorted_block(sorted, index);
        const bool is_counterpart =
            both_have_blocks ? i == j && send->data == recv->data : i + j == comm->rank;
        if (overlap(out, in) &&
            !(is_counterpart && out.address == in.address && out.bytes == in.bytes))
            return refuse_overlap();
    }
    return ANAX_OK;
}

/* `sorted` is empty, and has room for a block for each rank. */
static anax_status check_apart(const anax_comm *comm, const struct buffer *send,
                               struct sorted_blocks *sorted)
{
    const struct buffer *recv = sorted->recv;
    const bool may_meet = ranges_overlap(send->data, dtype_bytes(sorted->type, send->end),
                                         recv->data, dtype_bytes(sorted->type, recv->end));
    if (recv->is_ascending && !may_meet)
        return ANAX_OK;
    TRY(sort_blocks(sorted, comm->size));
    return may_meet ? check_send_apart(comm, send, sorted) : ANAX_OK;
}

/* `layout` has room for five arrays of an entry for each rank: four to keep, and one to work in. */
static anax_status check_call(const anax_comm *comm, const anax_arguments *arguments,
                              struct buffer *send, struct buffer *recv, size_t *layout)
{
    const anax_dtype type = arguments->type;
    TRY(check_rank(comm, "root", arguments->root));
    TRY(check_count(type, 0));
    TRY(check_op(type, arguments->op));
    TRY(check_layout(send, type, comm->size, layout));
    TRY(check_layout(recv, type, comm->size, layout + 2 * (size_t)comm->size));
    const size_t out = block_of(send, type, comm->rank).bytes;
    const size_t in = block_of(recv, type, comm->rank).bytes;
    if ((send->has_blocks || recv->has_blocks) && out != in)
        return REFUSE("the count that rank %d sends to itself is %zu, but it expects %zu",
                      comm->rank, out >> dtype_shift(type), in >> dtype_shift(type));
    return check_apart(
        comm, send,
        &(struct sorted_blocks){recv, type, (int *)(layout + 4 * (size_t)comm->size), 0});
}

/* `shared` is the buffer whose counts all ranks give alike, if there is one. */
static anax_status call_collective(anax_comm *comm, anax_arguments arguments, struct buffer *send,
                                   struct buffer *recv, const struct buffer *shared,
                                   anax_stream *stream)
{
    struct collective_call call = {.layout = malloc(5 * (size_t)comm->size * sizeof(size_t))};
    const anax_status status = call.layout ? check_call(comm, &arguments, send, recv, call.layout)
                                           : OUT_OF_MEMORY("a copy of the counts");
    if (status != ANAX_OK) {
        free(call.layout);
        return refuse_call(collective_names[arguments.collective], status, stream);
    }
    call.arguments = arguments;
    call.arguments.send = send->data;
    call.arguments.recv = (void *)recv->data;
    call.arguments.count = MAX(send->count, recv->count);
    call.arguments.send_counts = send->counts;
    call.arguments.send_offsets = send->offsets;
    call.arguments.recv_counts = recv->counts;
    call.arguments.recv_offsets = recv->offsets;
    call.result_bytes = dtype_bytes(arguments.type, recv->sum);
    size_t largest = 0;
    uint64_t digest = 0;
    for (int rank = 0; shared && rank < comm->size; rank++) {
        largest = MAX(largest, shared->counts[rank]);
        digest = hash_word(digest + 1, shared->counts[rank]);
    }
    return dispatch(comm, &call, largest, digest, stream);
}

static anax_status check_counts(const anax_comm *comm, const size_t *counts)
{
    TRY(check_comm(comm));
    REQUIRE(counts);
    return ANAX_OK;
}

anax_status anax_allgatherv(anax_comm *comm, const void *send, void *recv, const size_t *counts,
                            const size_t *offsets, anax_dtype type, anax_stream *stream)
{
    CHECK_CALL(ANAX_ALLGATHERV, stream, check_counts(comm, counts));
    struct buffer out = single("`send`", send, counts[comm->rank]);
    struct buffer in = in_blocks("`recv`", recv, counts, offsets, true);
    return call_collective(comm, (anax_arguments){ANAX_ALLGATHERV, .type = type}, &out, &in, &in,
                           stream);
}

anax_status anax_reduce_scatterv(anax_comm *comm, const void *send, void *recv,
                                 const size_t *counts, const size_t *offsets, anax_dtype type,
                                 anax_op op, anax_stream *stream)
{
    CHECK_CALL(ANAX_REDUCE_SCATTERV, stream, check_counts(comm, counts));
    struct buffer out = in_blocks("`send`", send, counts, offsets, true);
    struct buffer in = single("`recv`", recv, counts[comm->rank]);
    return call_collective(comm, (anax_arguments){ANAX_REDUCE_SCATTERV, type, .op = op}, &out, &in,
                           &out, stream);
}

anax_status anax_gatherv(anax_comm *comm, const void *send, size_t count, void *recv,
                         const size_t *counts, const size_t *offsets, anax_dtype type, int root,
                         anax_stream *stream)
{
    CHECK_CALL(ANAX_GATHERV, stream, check_comm(comm));
    struct buffer out = single("`send`", send, count);
    struct buffer in = in_blocks("`recv`", recv, counts, offsets, comm->rank == root);
    return call_collective(comm, (anax_arguments){ANAX_GATHERV, type, .root = root}, &out, &in,
                           NULL, stream);
}

anax_status anax_scatterv(anax_comm *comm, const void *send, const size_t *counts,
                          const size_t *offsets, void *recv, size_t count, anax_dtype type,
                          int root, anax_stream *stream)
{
    CHECK_CALL(ANAX_SCATTERV, stream, check_comm(comm));
    struct buffer out = in_blocks("`send`", send, counts, offsets, comm->rank == root);
    struct buffer in = single("`recv`", recv, count);
    return call_collective(comm, (anax_arguments){ANAX_SCATTERV, type, .root = root}, &out, &in,
                           NULL, stream);
}

anax_status anax_alltoallv(anax_comm *comm, const void *send, const size_t *send_counts,
                           const size_t *send_offsets, void *recv, const size_t *recv_counts,
                           const size_t *recv_offsets, anax_dtype type, anax_stream *stream)
{
    CHECK_CALL(ANAX_ALLTOALLV, stream, check_comm(comm));
    struct buffer out = in_blocks("`send`", send, send_counts, send_offsets, true);
    struct buffer in = in_blocks("`recv`", recv, recv_counts, recv_offsets, true);
    return call_collective(comm, (anax_arguments){ANAX_ALLTOALLV, .type = type}, &out, &in, NULL,
                           stream);
}
