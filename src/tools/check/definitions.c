/* What each collective must compute, as collectives.h defines it.
 *
 * A position is an offset in a rank's `send`. Only in reduce_scatterv does it count as if the
 * blocks were packed, since ranks may lay out the blocks that are to be added differently. */
#include "base/dtype.h"
#include "tools/check/checker.h"

/* One rank's arguments. */
struct view {
    const anax_recording *recording;
    const struct recorded_operator *op;
    struct heap *heap;
    zones *list;
    unsigned shift;
};

static struct view view_of(struct checker *checker, const struct call *call, int rank, zones *list)
{
    const struct recorded_operator *op =
        recording_operator(checker->recording, call->members[rank].op);
    return (struct view){checker->recording, op, &checker->heap, list,
                         dtype_shift(op->signature.type)};
}

/* In elements. */
struct block {
    uint64_t offset, count;
};

static struct block block_in(const struct view *view, uint32_t counts, uint32_t offsets, int index)
{
    if (counts == RECORDED_NONE || offsets == RECORDED_NONE)
        return (struct block){(uint64_t)index * view->op->count, view->op->count};
    return (struct block){recording_layout(view->recording, offsets)[index],
                          recording_layout(view->recording, counts)[index]};
}

static struct block send_block(const struct view *view, int index)
{
    return block_in(view, view->op->send_counts, view->op->send_offsets, index);
}

static struct block recv_block(const struct view *view, int index)
{
    return block_in(view, view->op->recv_counts, view->op->recv_offsets, index);
}

static void add_zone(const struct view *view, bool is_send, struct block block, uint32_t rank,
                     uint64_t position)
{
    const uint32_t memory = is_send ? view->op->send_memory : view->op->recv_memory;
    const uint64_t start =
        (is_send ? view->op->send_offset : view->op->recv_offset) + (block.offset << view->shift);
    const uint64_t end = start + (block.count << view->shift);
    if (memory != RECORDED_NONE && start < end && end <= INT64_MAX)
        *VECTOR_ADD(view->heap, view->list) =
            (struct zone){memory, rank, start, end, position << view->shift};
}

bool collective_reduces(anax_collective collective)
{
    return collective == ANAX_ALLREDUCE || collective == ANAX_REDUCE ||
           collective == ANAX_REDUCE_SCATTER || collective == ANAX_REDUCE_SCATTERV;
}

/* From the first block to the last. */
static struct block all_sent(const struct view *view, int size)
{
    uint64_t start = UINT64_MAX, end = 0;
    for (int i = 0; i < size; i++) {
        const struct block block = send_block(view, i);
        start = block.count ? MIN(start, block.offset) : start;
        end = block.count ? MAX(end, block.offset + block.count) : end;
    }
    return end ? (struct block){start, end - start} : (struct block){0, 0};
}

void add_inputs(struct checker *checker, const struct call *call, int rank, zones *list)
{
    const struct view view = view_of(checker, call, rank, list);
    const int size = checker->recording->comms[call->comm].size;
    const bool is_root = rank == view.op->signature.root;
    struct block whole = {0, view.op->count};
    uint64_t packed = 0;
    switch ((anax_collective)view.op->collective) {
    case ANAX_BARRIER:
        return;
    case ANAX_REDUCE_SCATTERV:
        for (int i = 0; i < size; packed += send_block(&view, i++).count)
            add_zone(&view, true, send_block(&view, i), (uint32_t)rank, packed);
        return;
    case ANAX_BROADCAST:
        whole.count *= is_root;
        break;
    case ANAX_SCATTER:
    case ANAX_SCATTERV:
        whole = is_root ? all_sent(&view, size) : (struct block){0, 0};
        break;
    case ANAX_REDUCE_SCATTER:
    case ANAX_ALLTOALL:
    case ANAX_ALLTOALLV:
        whole = all_sent(&view, size);
        break;
    default:
        break;
    }
    add_zone(&view, true, whole, (uint32_t)rank, whole.offset);
}

/* Where the block for `receiver` starts in the input of `sender`. */
static uint64_t position_of_block(struct checker *checker, const struct call *call, int sender,
                                  int receiver)
{
    if (sender < 0 || sender >= checker->recording->comms[call->comm].size ||
        call->members[sender].op == RECORDED_NONE)
        return 0;
    const struct view view = view_of(checker, call, sender, NULL);
    return send_block(&view, receiver).offset;
}

void add_outputs(struct checker *checker, const struct call *call, int rank, zones *list)
{
    const struct view view = view_of(checker, call, rank, list);
    const anax_collective collective = (anax_collective)view.op->collective;
    const int size = checker->recording->comms[call->comm].size, root = view.op->signature.root;
    const struct block whole = {0, view.op->count};
    uint64_t packed = 0;
    switch (collective) {
    case ANAX_ALLREDUCE:
    case ANAX_REDUCE:
        if (collective == ANAX_ALLREDUCE || rank == root)
            add_zone(&view, false, whole, ALL_RANKS, 0);
        break;
    case ANAX_BROADCAST:
        add_zone(&view, false, whole, (uint32_t)root, 0);
        break;
    case ANAX_REDUCE_SCATTER:
    case ANAX_REDUCE_SCATTERV:
        for (int i = 0; i < rank; i++)
            packed += send_block(&view, i).count;
        add_zone(&view, false, whole, ALL_RANKS, packed);
        break;
    case ANAX_ALLGATHER:
    case ANAX_ALLGATHERV:
    case ANAX_GATHER:
    case ANAX_GATHERV:
        for (int i = 0; i < size; i++)
            if (collective == ANAX_ALLGATHER || collective == ANAX_ALLGATHERV || rank == root)
                add_zone(&view, false, recv_block(&view, i), (uint32_t)i, 0);
        break;
    case ANAX_SCATTER:
    case ANAX_SCATTERV:
        add_zone(&view, false, whole, (uint32_t)root, position_of_block(checker, call, root, rank));
        break;
    case ANAX_ALLTOALL:
    case ANAX_ALLTOALLV:
        for (int i = 0; i < size; i++)
            add_zone(&view, false, recv_block(&view, i), (uint32_t)i,
                     position_of_block(checker, call, i, rank));
        break;
    case ANAX_BARRIER:
        break;
    }
}
