/* Kernels that check their results against the manual's formulas. */
#include "cases.h"

#include <string.h>
#include <unistd.h>

static_assert(g_coreType == AIV);

constexpr auto I32 = HCCL_DATA_TYPE_INT32;
constexpr uint32_t COUNT = 2, ROUNDS = 3, STRIDE = 7;

static int32_t sum_of(uint32_t index)
{
    return word_of(0, index) + word_of(1, index) + word_of(2, index);
}

/* Runs the rounds one by one. `is_right` judges element `index` of the block for `peer`. */
template <typename Judge> static void run_rounds(Kernel &k, HcclHandle handle, Judge is_right)
{
    EXPECT(handle == 0);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        EXPECT(k.hccl.Query(handle) == int32_t(round));
        SyncAll();
        k.hccl.Commit(handle);
        EXPECT(k.hccl.Wait(handle) == HCCL_SUCCESS);
        for (uint32_t peer = 0; peer < RANKS; peer++)
            for (uint32_t index = round * COUNT; index < (round + 1) * COUNT; index++)
                EXPECT(is_right(peer, index));
    }
    EXPECT(k.hccl.Query(handle) == ROUNDS && k.memory->recv[ROUNDS * COUNT] == -1);
    k.hccl.Finalize();
}

CASE(all_reduce, "blocks=3 launches=3")
{
    EXPECT(k.hccl.GetRankId() == k.rank && k.hccl.GetRankDim() == RANKS && TILING_KEY_IS(7));
    EXPECT(GetBlockNum() == 3 && !k.hccl.GetWindowsOutAddr(RANKS));
    run_rounds(k, k.hccl.AllReduce(k.send, k.recv, COUNT, I32, HCCL_REDUCE_SUM, ROUNDS),
               [&](uint32_t, uint32_t i) { return k.memory->recv[i] == sum_of(i); });
}

CASE(all_gather, "blocks=2 type=6")
{
    run_rounds(k, k.hccl.AllGather(k.send, k.recv, COUNT, I32, STRIDE, ROUNDS),
               [&](uint32_t peer, uint32_t i) {
                   return k.memory->recv[peer * STRIDE + i] == word_of(peer, i);
               });
}

CASE(reduce_scatter, "blocks=2 type=7")
{
    run_rounds(k, k.hccl.ReduceScatter(k.send, k.recv, COUNT, I32, HCCL_REDUCE_MAX, STRIDE, ROUNDS),
               [&](uint32_t, uint32_t i) {
                   return k.memory->recv[i] == word_of(RANKS - 1, k.rank * STRIDE + i);
               });
}

CASE(all_to_all, "blocks=2 type=10")
{
    run_rounds(k, k.hccl.AlltoAll(k.send, k.recv, COUNT, I32, STRIDE, ROUNDS),
               [&](uint32_t peer, uint32_t i) {
                   return k.memory->recv[peer * STRIDE + i] == word_of(peer, k.rank * STRIDE + i);
               });
}

/* A3 ignores the setting; the number says whether it counts. */
CASE(skips_own_block, "type=6 skip=1")
{
    k.hccl.Wait(k.hccl.AllGather<true>(k.send, k.recv, 1, I32, 0));
    for (uint32_t peer = 0; peer < RANKS; peer++)
        EXPECT(k.memory->recv[peer] == (k.number && peer == k.rank ? -1 : word_of(peer, 0)));
}

CASE(communication_off, "debug=1")
{
    EXPECT(k.hccl.Wait(k.sum(k.hccl)) == HCCL_SUCCESS && k.memory->recv[0] == -1);
}

/* Rank i sends j + 1 words to rank j, which takes them as twice as many halves. */
CASE(all_to_all_v, "type=8")
{
    uint64_t counts[RANKS], offsets[RANKS], halves[RANKS], places[RANKS];
    for (uint32_t j = 0; j < RANKS; j++)
        counts[j] = j + 1, offsets[j] = 10 * j, halves[j] = 2 * (k.rank + 1), places[j] = 40 * j;
    if (k.hccl.AlltoAllV<true>(k.send, counts, offsets, I32, k.recv, halves, places,
                               HCCL_DATA_TYPE_INT16, 2) < 0)
        return;
    k.hccl.Finalize();
    for (uint32_t peer = 0; peer < RANKS; peer++)
        for (uint32_t i = 0; i < 20; i++)
            EXPECT(k.memory->recv[20 * peer + i] ==
                   (i < 2 * (k.rank + 1) ? word_of(peer, 10 * k.rank + i) : -1));
}

CASE(all_to_all_v_write, "type=20")
{
    uint64_t offsets[RANKS] = {0, 40, 80}, sizes[RANKS] = {8, 8, 8};
    if (k.rank == 1)
        usleep(20000);
    if (k.hccl.Wait(k.hccl.AlltoAllvWrite<true>(k.send, (GM_ADDR)offsets, (GM_ADDR)sizes,
                                                12 * k.rank, 8)) != HCCL_SUCCESS)
        return;
    const auto *window = reinterpret_cast<int32_t *>(k.hccl.GetWindowsInAddr(k.rank));
    for (uint32_t peer = 0; peer < RANKS; peer++)
        for (uint32_t i = 0; i < 3; i++)
            EXPECT(window[3 * peer + i] == (i < 2 ? word_of(peer, 10 * k.rank + i) : 0));
}

/* Communication comes first, and each step's block is there when Iterate names it. */
CASE(iterate_outputs, "blocks=2 type=10 step=2")
{
    const HcclHandle handle = k.hccl.AlltoAll<true>(k.send, k.recv, 1, I32, STRIDE, 2);
    uint16_t peer;
    uint32_t steps = 0;
    for (; k.hccl.Iterate(handle, &peer, 1) == 1; steps++) {
        const uint32_t round = steps / RANKS;
        EXPECT((peer + steps) % RANKS == k.rank);
        EXPECT(k.memory->recv[peer * STRIDE + round] == word_of(peer, k.rank * STRIDE + round));
    }
    EXPECT(handle < 0 || steps == 0 || (steps == 2 * RANKS && k.hccl.Query(handle) == 2));
}

/* Computing comes first, and each block is made just before its step. */
CASE(iterate_inputs, "type=10 step=1")
{
    const HcclHandle handle = k.hccl.AlltoAll(k.send, k.recv, 1, I32);
    for (uint16_t peer; k.hccl.Iterate<false>(handle, &peer, 1) == 1; k.hccl.Commit(handle))
        k.memory->send[peer] = -word_of(k.rank, peer);
    k.hccl.Finalize();
    for (uint32_t peer = 0; peer < RANKS; peer++)
        EXPECT(k.memory->recv[peer] == -word_of(peer, k.rank));
}

/* The second communicator's task is committed first, but needs the result of the first's. */
CASE(group_sync, "comms=2 blocks=2")
{
    Hccl second;
    k.set_up(second, GetHcclContext<1>());
    const HcclHandle sum = k.sum<false>(k.hccl);
    second.InterHcclGroupSync(0, sum);
    const HcclHandle again = second.AllReduce<true>(k.recv, k.recv + 400, 4, I32, HCCL_REDUCE_SUM);
    usleep(20000);
    k.hccl.Commit(sum);
    if (second.Wait(again) == HCCL_SUCCESS)
        EXPECT(k.memory->recv[103] == int32_t(RANKS) * sum_of(3));
}

static constexpr HcclServerConfig SECOND_AIC = {CoreType::ON_AIC, 1};

/* All blocks prepare with their own buffers, so the result shows which one has posted. */
CASE(named_poster, "is_bare=1 is_mixed=1 blocks=2")
{
    Hccl<HCCL_SERVER_TYPE_AICPU, SECOND_AIC> hccl;
    k.set_up(hccl);
    EXPECT(GetBlockNum() == 2 && GetBlockIdx() < (k.is_aic ? 2 : 4));
    const uint32_t start = uint32_t(GetBlockIdx()) + (k.is_aic ? 10 : 0);
    hccl.Wait(hccl.AllReduce<true>(k.send + 4 * start, k.recv, 1, I32, HCCL_REDUCE_SUM));
    EXPECT(k.memory->recv[0] == sum_of(11));
    hccl.Finalize();
}

CASE(barriers, "is_mixed=1 blocks=2")
{
    int32_t *marks = k.memory->recv + (k.is_aic ? 4 : 0);
    for (int32_t round = 0; round < 20; round++) {
        marks[GetBlockIdx()] = round;
        SyncAll();
        for (int i = 0; i < 4 && !k.is_aic; i++)
            EXPECT(k.memory->recv[i] == round);
        SyncAll<false>();
        EXPECT(k.memory->recv[5] == round);
        SyncAll<false>();
    }
}

/* With the number 1, block 0 commits without waiting for what block 1 stores. */
CASE(commit_after_store, "blocks=2")
{
    GlobalTensor<int32_t> input;
    input.SetGlobalBuffer(k.memory->send, WORDS);
    EXPECT(input[24].GetSize() == WORDS - 24);
    const HcclHandle handle = k.sum<false>(k.hccl);
    if (GetBlockIdx() == 1)
        input.SetValue(2, 5); /* the store that races */
    if (!k.number)
        SyncAll();
    k.hccl.Commit(handle);
    k.hccl.Wait(handle);
    k.hccl.Finalize();
}
