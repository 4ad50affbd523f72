/* Every operator, against values worked out from the ranks' numbers. */
#include "fixtures.h"

enum { RANKS = 3, BLOCK = 5, ALL = RANKS * BLOCK };

#define I32 HCCL_DATA_TYPE_INT32
#define ON self->comm, self->stream
#define RUN(call) (OK(call), OK(aclrtSynchronizeStream(self->stream)))

static int32_t value(uint64_t rank, uint64_t index)
{
    return (int32_t)(100 * rank + index + 1);
}

static int32_t sum(uint64_t index)
{
    return value(0, index) + value(1, index) + value(2, index);
}

static void fill(const struct member *self, int32_t *values)
{
    for (uint64_t i = 0; i < ALL; i++)
        values[i] = value(self->rank, i);
}

static void regular(struct member *self)
{
    int32_t in[ALL], out[ALL];
    const uint32_t me = self->rank;
    fill(self, in);
    RUN(HcclBarrier(ON));
    RUN(HcclReduce(in, me == 1 ? out : NULL, ALL, I32, HCCL_REDUCE_SUM, 1, ON));
    for (uint32_t i = 0; me == 1 && i < ALL; i++)
        EXPECT_EQ(out[i], sum(i));
    RUN(HcclReduceScatter(in, out, BLOCK, I32, HCCL_REDUCE_SUM, ON));
    for (uint32_t i = 0; i < BLOCK; i++)
        EXPECT_EQ(out[i], sum(me * BLOCK + i));
    RUN(HcclAllGather(in, out, BLOCK, I32, ON));
    for (uint32_t i = 0; i < ALL; i++)
        EXPECT_EQ(out[i], value(i / BLOCK, i % BLOCK));
    RUN(HcclScatter(me == 2 ? in : NULL, out, BLOCK, I32, 2, ON));
    for (uint32_t i = 0; i < BLOCK; i++)
        EXPECT_EQ(out[i], value(2, me * BLOCK + i));
    RUN(HcclAlltoAll(in, BLOCK, I32, out, 2 * BLOCK, HCCL_DATA_TYPE_FP16, ON));
    for (uint32_t i = 0; i < ALL; i++)
        EXPECT_EQ(out[i], value(i / BLOCK, me * BLOCK + i % BLOCK));
    RUN(HcclAllReduce(NULL, NULL, 0, I32, HCCL_REDUCE_SUM, ON));
}

static void irregular(struct member *self)
{
    const uint64_t me = self->rank, counts[] = {2, 0, 4}, places[] = {9, 8, 1};
    const uint64_t matrix[RANKS][RANKS] = {{1, 2, 3}, {0, 4, 1}, {5, 2, 0}};
    int32_t in[ALL], out[ALL];
    fill(self, in);
    RUN(HcclAllGatherV(in, counts[me], out, counts, places, I32, ON));
    for (uint64_t rank = 0; rank < RANKS; rank++)
        for (uint64_t i = 0; i < counts[rank]; i++)
            EXPECT_EQ(out[places[rank] + i], value(rank, i));
    RUN(HcclReduceScatterV(in, counts, places, out, counts[me], I32, HCCL_REDUCE_SUM, ON));
    for (uint64_t i = 0; i < counts[me]; i++)
        EXPECT_EQ(out[i], sum(places[me] + i));

    const uint64_t column[] = {matrix[0][me], matrix[1][me], matrix[2][me]};
    const uint64_t from[] = {0, 5, 10}, to[] = {10, 5, 0};
    RUN(HcclAlltoAllV(in, matrix[me], from, I32, out, column, to, I32, ON));
    for (uint64_t rank = 0; rank < RANKS; rank++)
        for (uint64_t i = 0; i < column[rank]; i++)
            EXPECT_EQ(out[to[rank] + i], value(rank, from[me] + i));
    RUN(HcclAlltoAllVC(in, matrix, I32, out, I32, ON));
    for (uint64_t rank = 0, at = 0; rank < RANKS; rank++) {
        const uint64_t start = (me > 0 ? matrix[rank][0] : 0) + (me > 1 ? matrix[rank][1] : 0);
        for (uint64_t i = 0; i < column[rank]; i++)
            EXPECT_EQ(out[at++], value(rank, start + i));
    }
}

/* The ranks give the three inputs. Bits are those of a little-endian element. */
static const struct {
    HcclDataType type;
    HcclReduceOp op;
    uint64_t in[RANKS], out;
} reductions[] = {
    {HCCL_DATA_TYPE_INT8, HCCL_REDUCE_MAX, {0xFF, 2, 1}, 2},
    {HCCL_DATA_TYPE_UINT8, HCCL_REDUCE_MAX, {0xFF, 2, 1}, 0xFF},
    {HCCL_DATA_TYPE_INT16, HCCL_REDUCE_MIN, {0x8000, 2, 1}, 0x8000},
    {HCCL_DATA_TYPE_UINT16, HCCL_REDUCE_MIN, {0x8000, 2, 1}, 1},
    {HCCL_DATA_TYPE_INT32, HCCL_REDUCE_MAX, {0x80000000, 2, 0x10000}, 0x10000},
    {HCCL_DATA_TYPE_UINT32, HCCL_REDUCE_MAX, {0x80000000, 2, 1}, 0x80000000},
    {HCCL_DATA_TYPE_INT64, HCCL_REDUCE_MIN, {1ULL << 63, 2, 1}, 1ULL << 63},
    {HCCL_DATA_TYPE_UINT64, HCCL_REDUCE_MAX, {1ULL << 63, 2, 1}, 1ULL << 63},
    {HCCL_DATA_TYPE_FP16, HCCL_REDUCE_SUM, {0x3C00, 0x4000, 0x4200}, 0x4600},
    {HCCL_DATA_TYPE_BFP16, HCCL_REDUCE_SUM, {0x3F80, 0x4000, 0x4040}, 0x40C0},
    {HCCL_DATA_TYPE_FP32, HCCL_REDUCE_PROD, {0x40000000, 0x40000000, 0x40400000}, 0x41400000},
    {HCCL_DATA_TYPE_FP64, HCCL_REDUCE_SUM, {1ULL << 62, 1ULL << 62, 0}, 0x4010ULL << 48},
};

static void types(struct member *self)
{
    static const size_t sizes[] = {1, 2, 4, 2, 4, 8, 8, 1, 2, 4, 8, 2, 16, 0, 1, 1, 1, 1};
    for (size_t i = 0; i < LENGTH(reductions); i++) {
        uint64_t in = reductions[i].in[self->rank], out = 0;
        RUN(HcclAllReduce(&in, &out, 1, reductions[i].type, reductions[i].op, ON));
        EXPECT_EQ(out, reductions[i].out);
    }
    for (size_t type = 0; type < LENGTH(sizes); type++) {
        _Alignas(16) char bytes[40];
        memset(bytes, (int)self->rank, sizeof bytes);
        if (sizes[type])
            RUN(HcclBroadcast(bytes, 2, (HcclDataType)type, 0, ON));
        for (size_t i = 0; i < sizeof bytes; i++)
            EXPECT_EQ(bytes[i], i < 2 * sizes[type] ? 0 : self->rank);
    }
}

static void refusals(struct member *self)
{
    const uint64_t counts[] = {1, 1, 1}, huge[] = {0, UINT64_MAX, 0};
    int64_t a[ALL], b[ALL];
    FAILS(HcclAllReduce(NULL, b, 1, I32, HCCL_REDUCE_SUM, ON), HCCL_E_PTR, "sendBuf");
    FAILS(HcclAllReduce(a, b, 1, 13, HCCL_REDUCE_SUM, ON), HCCL_E_PARA, "not a data type");
    FAILS(HcclAllReduce(a, b, 1, I32, HCCL_REDUCE_RESERVED, ON), HCCL_E_PARA, "not a reduction");
    FAILS(HcclAllReduce(a, b, 1, HCCL_DATA_TYPE_HIF8, 0, ON), HCCL_E_NOT_SUPPORT, "HIF8");
    FAILS(HcclBarrier(NULL, self->stream), HCCL_E_PTR, "communicator is NULL");
    FAILS(HcclBarrier(self->comm, self->comm), HCCL_E_PARA, "names no stream");
    FAILS(HcclBroadcast(a, 1, I32, 3, ON), HCCL_E_PARA, "root is 3");
    FAILS(HcclAlltoAll(a, 1, I32, b, 2, I32, ON), HCCL_E_PARA, "4 bytes");
    FAILS(HcclAllGatherV(a, 2, b, counts, counts, I32, ON), HCCL_E_PARA, "sendCount is 2");
    FAILS(HcclAllGatherV(a, 1, b, counts, huge, I32, ON), HCCL_E_PARA, "recvDispls");
    FAILS(HcclSend(a, 1, I32, self->rank, ON), HCCL_E_PARA, "own peer");
    RUN(HcclBarrier(ON));
}

static void all_collectives(struct member *self)
{
    regular(self);
    irregular(self);
    types(self);
    refusals(self);
}

static void test_collectives(void **state)
{
    (void)state;
    RUN_TEAM(RANKS, all_collectives, .per_process = 2);
}

static void expect_blocks(const struct member *self, int32_t *out)
{
    for (uint32_t i = 0; i < ALL; i++)
        EXPECT_EQ(out[i], value(i / BLOCK, self->rank * BLOCK + i % BLOCK));
    memset(out, 0, ALL * sizeof *out);
}

static void transfers(struct member *self)
{
    int32_t in[ALL], out[ALL] = {0};
    HcclSendRecvItem items[2 * RANKS];
    aclrtStream other;
    fill(self, in);
    OK(aclrtCreateStream(&other));
    for (int streams = 1; streams <= 2; streams++) {
        OK(HcclGroupStart());
        for (uint32_t peer = 0; peer < RANKS; peer++)
            OK(HcclSend(in + peer * BLOCK, BLOCK, I32, peer, self->comm,
                        streams == 1 ? self->stream : other));
        for (uint32_t peer = 0; peer < RANKS; peer++)
            OK(HcclRecv(out + peer * BLOCK, BLOCK, I32, peer, ON));
        RUN(HcclGroupEnd());
        expect_blocks(self, out);
    }
    OK(aclrtDestroyStream(other));
    for (uint32_t peer = 0; peer < RANKS; peer++) {
        items[peer] = (HcclSendRecvItem){HCCL_RECV, out + peer * BLOCK, BLOCK, I32, peer};
        items[RANKS + peer] = (HcclSendRecvItem){HCCL_SEND, in + peer * BLOCK, BLOCK, I32, peer};
    }
    RUN(HcclBatchSendRecv(items, LENGTH(items), ON));
    expect_blocks(self, out);

    /* A batch answers single calls, and a send holds its stream until then. */
    if (self->rank == 0) {
        OK(HcclSend(in, BLOCK, I32, 1, ON));
        FAILS(aclrtSynchronizeStreamWithTimeout(self->stream, 20), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT,
              "still busy");
    }
    ranks_meet(self->job);
    if (self->rank == 1)
        OK(HcclBatchSendRecv(items, 1, ON));
    OK(aclrtSynchronizeStreamWithTimeout(self->stream, 60000));
    EXPECT_EQ(out[1], self->rank == 1 ? value(0, 1) : 0);
}

static void test_sends_and_receives(void **state)
{
    (void)state;
    RUN_TEAM(RANKS, transfers, .per_process = 2);
}

static void both_send_first(struct member *self)
{
    int32_t word = 0;
    HcclResult error;
    OK(HcclGetCommAsyncError(self->comm, &error));
    EXPECT_EQ(error, HCCL_SUCCESS);
    ranks_meet(self->job);
    if (HcclSend(&word, 1, I32, !self->rank, ON) == HCCL_SUCCESS) /* unless the peer has given up */
        EXPECT(aclrtSynchronizeStream(self->stream) != ACL_SUCCESS);
    OK(HcclGetCommAsyncError(self->comm, &error));
    EXPECT_EQ(error, HCCL_E_REMOTE);
    FAILS(HcclBarrier(ON), HCCL_E_TIMEOUT, "raise the timeout (HCCL_EXEC_TIMEOUT");
}

static void starts_alone(struct member *self)
{
    HcclRootInfo root;
    OK(HcclGetRootInfo(&root));
    FAILS(HcclCommInitRootInfo(2, &root, 0, &self->comm), HCCL_E_TIMEOUT,
          "raise HCCL_CONNECT_TIMEOUT");
}

static void test_a_deadlock_times_out(void **state)
{
    (void)state;
    RUN_TEAM(2, both_send_first,
             UNDER_SANITIZER ? "HCCL_EXEC_TIMEOUT=2" : "HCCL_EXEC_TIMEOUT=0.75");
    RUN_TEAM(1, starts_alone, "HCCL_CONNECT_TIMEOUT=1", .is_bare = true);
}

static void strict_limits(struct member *self)
{
    const uint64_t one = 1, zero = 0;
    int64_t a[2] = {0}, b[2];
    uint32_t count;
    HcclSendRecvItem twice[] = {{HCCL_SEND, a, 1, I32, 0}, {HCCL_SEND, a, 1, I32, 0}};
    RUN(HcclAllReduce(a, b, 1, HCCL_DATA_TYPE_INT64, HCCL_REDUCE_PROD, ON));
    RUN(HcclBroadcast(a, 1, HCCL_DATA_TYPE_FP64, 0, ON));
    FAILS(HcclAllReduce(a, b, 1, HCCL_DATA_TYPE_FP64, 0, ON), HCCL_E_NOT_SUPPORT, "reduce FP64");
    FAILS(HcclAllReduce(a, b, 1, HCCL_DATA_TYPE_BFP16, HCCL_REDUCE_PROD, ON), HCCL_E_NOT_SUPPORT,
          "no PROD");
    FAILS(HcclBroadcast(a, 1, HCCL_DATA_TYPE_FP8E5M2, 0, ON), HCCL_E_NOT_SUPPORT, "FP8E5M2");
    FAILS(HcclReduceScatterV(a, &one, &zero, b, 1, HCCL_DATA_TYPE_INT64, 0, ON), HCCL_E_NOT_SUPPORT,
          "INT64");
    FAILS(HcclBatchSendRecv(twice, 2, ON), HCCL_E_PARA, "same peer");
    FAILS(HcclRankGraphGetEndpointNum(self->comm, 0, 0, &count), HCCL_E_NOT_SUPPORT, "strict");

    HcclComm sub, smaller;
    uint32_t own = 0;
    OK(HcclCreateSubCommConfig(&self->comm, 1, &own, 1, 0, NULL, &sub));
    FAILS(HcclCreateSubCommConfig(&sub, 1, &own, 2, 0, NULL, &smaller), HCCL_E_NOT_SUPPORT,
          "divided again");
    OK(HcclCommDestroy(sub));
}

static void strict_connect_timeout(struct member *self)
{
    HcclRootInfo root;
    (void)self;
    FAILS(HcclGetRootInfo(&root), HCCL_E_PARA, "from 120 to 7200");
}

static void test_strict_mode_has_the_devices_limits(void **state)
{
    (void)state;
    RUN_TEAM(1, strict_limits, "ANAX_HCCL_STRICT=A2");
    RUN_TEAM(1, strict_limits, "ANAX_HCCL_STRICT=a3");
    RUN_TEAM(1, strict_connect_timeout, "ANAX_HCCL_STRICT=A2 HCCL_CONNECT_TIMEOUT=119",
             .is_bare = true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_collectives),
        cmocka_unit_test(test_sends_and_receives),
        cmocka_unit_test(test_a_deadlock_times_out),
        cmocka_unit_test(test_strict_mode_has_the_devices_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
