/* Kernels that break a rule, or come close. test_kernels.py says what each mode makes of them. */
#include "cases.h"

#include <anax/batch.h>
#include <stdlib.h>
#include <string.h>

static bool is_strict_a3()
{
    const char *mode = getenv("ANAX_HCCL_STRICT");
    return mode && strcmp(mode, "A3") == 0;
}

template <CacheLine extent = CacheLine::ENTIRE_DATA_CACHE> static void flush(void *address)
{
    GlobalTensor<uint8_t> tensor;
    tensor.SetGlobalBuffer(static_cast<uint8_t *>(address));
    DataCacheCleanAndInvalid<uint8_t, extent>(tensor);
}

/* Four words from the out window to the in window of the next rank. */
static anax_item32 &a2_item(Kernel &k)
{
    const uint32_t peer = (k.rank + 1) % RANKS;
    return *reinterpret_cast<anax_item32 *>(k.memory->items) = {
               uint64_t(k.hccl.GetWindowsOutAddr(k.rank)), uint64_t(k.hccl.GetWindowsInAddr(peer)),
               4, HCCL_DATA_TYPE_INT32, peer};
}

/* One word from `send` to `to`. */
static anax_item64 *a3_item(Kernel &k, size_t index, GM_ADDR to)
{
    anax_item64 *item = reinterpret_cast<anax_item64 *>(k.memory->items) + index;
    const uint64_t source = uint64_t(k.send), target = uint64_t(to);
    item->bytes = 4;
    item->from_low = uint32_t(source), item->from_high = uint32_t(source >> 32);
    item->to_low = uint32_t(target), item->to_high = uint32_t(target >> 32);
    return item;
}

static bool write(Kernel &k, uint32_t count = 1, uint16_t queue = 0)
{
    flush(k.memory->items);
    return k.hccl.Wait(k.hccl.BatchWrite<true>(k.memory->items, count, queue)) == HCCL_SUCCESS;
}

/* ---- BatchWrite ---- */

CASE(a2_queue, "type=18 queues=2")
{
    a2_item(k);
    write(k, 1, uint16_t(k.number));
}

CASE(a2_own_rank, "type=18")
{
    anax_item32 &item = a2_item(k);
    item.rank = k.rank, item.remote = uint64_t(k.hccl.GetWindowsInAddr(k.rank));
    write(k);
}

CASE(a2_source_outside, "type=18")
{
    a2_item(k).local = uint64_t(k.send);
    write(k);
}

/* It ends the number of bytes beyond the in window, which has 1 MiB. */
CASE(a2_window_end, "type=18")
{
    auto &item = a2_item(k);
    item.remote += (1 << 20) - 16 + k.number;
    item.local += 64; /* what overruns the in window lands at the start of the out window */
    write(k);
}

CASE(a2_destination_outside, "type=18")
{
    a2_item(k).remote = uint64_t(k.recv);
    write(k);
}

CASE(a2_type, "type=18")
{
    a2_item(k).type = uint32_t(k.number);
    write(k);
}

CASE(a3_items, "type=18")
{
    GM_ADDR window = k.hccl.GetWindowsInAddr(k.rank);
    for (long i = 0; i < k.number; i++)
        a3_item(k, i, window + 4 * i);
    if (write(k, uint32_t(k.number)))
        EXPECT(memcmp(window + 4 * (k.number - 1), k.send, 4) == 0);
}

/* The number of 64-byte lines are flushed, of the two that the items take. */
CASE(flushed_lines, "type=18")
{
    if (is_strict_a3())
        a3_item(k, 0, k.recv), a3_item(k, 1, k.recv + 4);
    else
        for (int i = 1; i < 4; i++)
            (&a2_item(k))[i] = a2_item(k);
    for (long line = 0; line < k.number; line++)
        flush<CacheLine::SINGLE_CACHE_LINE>(k.memory->items + 64 * line);
    k.hccl.BatchWrite<true>(k.memory->items, is_strict_a3() ? 2 : 4);
}

/* Only blocks 0 and 1 are launched, and the queues of the rest must not hold up the barrier. */
static void use_queues(Kernel &k)
{
    const int64_t block = GetBlockIdx();
    const anax_item64 *item = a3_item(k, block, k.recv + 4 * block);
    flush(k.memory->items);
    for (uint16_t queue = 0; queue < k.hccl.GetQueueNum(); queue++)
        k.hccl.QueueBarrier(queue);
    k.hccl.Wait(k.hccl.BatchWrite<true>(item, 1));
    EXPECT(k.memory->recv[block] == word_of(k.rank, 0));
    k.hccl.Finalize();
}

CASE(queues_40, "type=18 blocks=2 posters=20 queues=2")
{
    use_queues(k);
}

CASE(queues_41, "type=18 blocks=2 posters=41 queues=1")
{
    use_queues(k);
}

CASE(blocks_beyond_the_posters, "type=18 blocks=3 posters=2")
{
    const int64_t block = GetBlockIdx();
    flush(a3_item(k, block, k.recv + 4 * block));
    EXPECT(k.hccl.Wait(k.hccl.BatchWrite<true>(k.memory->items + 64 * block, 1)) == HCCL_SUCCESS);
    SyncAll();
    EXPECT(k.memory->recv[block] == (block < 2 ? word_of(k.rank, 0) : -1));
}

/* Every rank writes the same word of rank 0. */
CASE(writes_collide, "type=18")
{
    flush(a3_item(k, 0, k.hccl.GetWindowsInAddr(0)));
    k.hccl.BatchWrite<true>(k.memory->items, 1); /* the write that races */
}

/* ---- The order and number of calls ---- */

CASE(prepares, "launches=2")
{
    for (long i = 0; i < k.number; i++) {
        const HcclHandle handle = k.sum(k.hccl);
        EXPECT(handle == i || handle == -1);
    }
}

CASE(prepares_and_a_group_sync, "")
{
    for (long i = 0; i < k.number; i++)
        k.sum(k.hccl);
    k.hccl.InterHcclGroupSync(0, 0);
}

CASE(before_init, "is_bare=1")
{
    EXPECT(k.sum(k.hccl) == -1);
}

CASE(before_tiling, "is_bare=1")
{
    k.hccl.InitV2(GetHcclContext<0>(), &k.tiling);
    k.sum(k.hccl);
}

CASE(tiling_in_global_memory, "is_bare=1")
{
    k.hccl.InitV2(GetHcclContext<0>(), k.tiling_gm);
}

CASE(reduces_type, "")
{
    k.hccl.AllReduce<true>(k.send, k.recv, 4, HcclDataType(k.number), HCCL_REDUCE_MIN);
}

CASE(gathers_type, "type=6")
{
    k.hccl.AllGather<true>(k.send, k.recv, 4, HcclDataType(k.number), 0);
}

CASE(product, "")
{
    k.hccl.AllReduce<true>(k.send, k.recv, 4, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_PROD);
}

CASE(both_kinds_prepare, "is_mixed=1")
{
    k.sum(k.hccl);
}

CASE(other_kind_waits, "is_mixed=1")
{
    if (k.is_aic)
        k.sum(k.hccl);
    else if (k.hccl.Wait(0) == HCCL_SUCCESS)
        EXPECT(k.memory->recv[0] == 60000);
}

CASE(waits_out_of_order, "")
{
    const HcclHandle first = k.sum(k.hccl), second = k.sum(k.hccl);
    k.hccl.Wait(second);
    k.hccl.Wait(first);
}

CASE(leaves_a_collective, "")
{
    k.sum(k.hccl);
    k.hccl.Finalize<false>();
}

CASE(a3_call, "type=18")
{
    if (k.number == 0)
        k.hccl.GetQueueNum();
    else if (k.number == 1)
        k.hccl.QueueBarrier(0);
    else
        k.hccl.Finalize<false>();
}

/* Only rank 1 errs, so the others must be released from a collective that it never joins. */
CASE(mistake, "blocks=2")
{
    if (k.rank != 1) {
        k.hccl.Wait(k.sum(k.hccl));
        k.hccl.Wait(k.sum(k.hccl));
        return;
    }
    const HcclHandle handle = k.sum(k.hccl);
    Hccl second;
    switch (k.number) {
    case 0:
        return k.hccl.Commit(handle);
    case 1:
        k.hccl.Wait(handle);
        return void(k.hccl.Wait(handle));
    case 2:
        return void(k.hccl.Wait(k.sum<false>(k.hccl)));
    case 3:
        return void(k.sum<false>(k.hccl));
    case 4:
        return void(k.hccl.Wait(9));
    case 5:
        k.hccl.Finalize();
        return void(k.sum(k.hccl));
    case 6:
        return GetBlockIdx() ? SyncAll() : void();
    case 7:
        return GetBlockIdx() ? void(k.sum(k.hccl)) : void();
    case 8:
        return second.InitV2(GetHcclContext<1>(), &k.tiling);
    case 9:
        return void(k.hccl.SetCcTilingV2(0));
    case 10:
        return void(k.hccl.SetCcTilingV2(1 << 30));
    case 11:
        return void(k.hccl.BatchWrite(k.memory->items, 1, 1));
    case 12:
        return void(k.hccl.Iterate(handle, nullptr, 0));
    default:
        return void(k.hccl.AlltoAll(k.send, k.recv, 1, HCCL_DATA_TYPE_INT8, 0, 0));
    }
}
