/* Threads, channels, contexts and the Hcomm tasks. */
#include "pair.h"

#include <anax/record.h>
#include <stdatomic.h>

static void moves(struct member *self)
{
    const struct pair pair = pair_up(self);
    const ThreadHandle thread = pair.thread;
    const int32_t mine = self->rank ? 30 : 4, theirs = self->rank ? 4 : 30;
    int32_t got[3] = {0, 10, 10};
    ThreadHandle helper;
    OK(HcclThreadAcquire(self->comm, ENGINE, 1, 1, &helper));
    OK(HcommBatchModeStart("moves"));
    OK(HcommLocalCopyOnThread(thread, pair.own, &mine, sizeof mine));
    OK(HcommWriteOnThread(thread, pair.channel, pair.peers + 1, &mine, sizeof mine));
    OK(aclrtSynchronizeStream(self->stream));
    EXPECT_EQ(pair.own[0], 0);
    FAILS(HcommBatchModeEnd(NULL), HCCL_E_PARA, "\"moves\"");
    OK(HcommBatchModeEnd("moves"));
    OK(HcommWriteReduceOnThread(thread, pair.channel, pair.peers + 1, &mine, 1, I32,
                                HCOMM_REDUCE_SUM));
    meet(&pair);
    OK(HcommThreadNotifyWaitOnThread(helper, 0, 60));
    OK(HcommReadOnThread(helper, pair.channel, &got[0], pair.peers, sizeof mine));
    OK(HcommReadReduceOnThread(helper, pair.channel, &got[1], pair.peers, 1, I32,
                               HCOMM_REDUCE_MAX));
    OK(HcommThreadNotifyRecordOnThread(helper, thread, 0));
    OK(HcommThreadNotifyRecordOnThread(thread, helper, 0));
    OK(HcommThreadNotifyWaitOnThread(thread, 0, 60));
    OK(HcommLocalReduceOnThread(thread, &got[2], pair.own + 1, 1, I32, HCOMM_REDUCE_SUM));
    meet(&pair);
    OK(aclrtSynchronizeStream(self->stream));
    EXPECT_EQ(got[0], theirs);
    EXPECT_EQ(got[1], MAX(theirs, 10));
    EXPECT_EQ(got[2], 10 + 2 * theirs);
}

static void writes_with_notifies(struct member *self)
{
    const struct pair pair = pair_up(self);
    const int32_t factor = 3 + (int32_t)self->rank;
    OK(HcommWriteWithNotifyOnThread(pair.thread, pair.channel, pair.peers, &factor, 4, 0));
    OK(HcommWriteReduceWithNotifyOnThread(pair.thread, pair.channel, pair.peers, &factor, 1, I32,
                                          HCOMM_REDUCE_PROD, 0));
    for (int records = 0; records < 2; records++)
        OK(HcommChannelNotifyWaitOnThread(pair.thread, pair.channel, 0, 60));
    OK(aclrtSynchronizeStream(self->stream));
    EXPECT_EQ(pair.own[0], self->rank ? 9 : 16);
}

static void test_tasks_move_data(void **state)
{
    (void)state;
    RUN_TEAM(2, moves, .per_process = AS_PROCESSES);
    RUN_TEAM(2, moves, "ANAX_HCCL_STRICT=A3");
    RUN_TEAM(2, writes_with_notifies);
}

static void channels(struct member *self)
{
    const struct pair pair = pair_up(self), again = pair_up(self);
    const ThreadHandle thread = pair.thread;
    const uint32_t peer = !self->rank;
    HcclChannelDesc raw = {0};
    ChannelHandle a, b;
    int32_t word = 0;
    EXPECT(again.thread == thread && again.channel == pair.channel);
    OK(connect_by(self, COMM_ENGINE_AICPU, COMM_PROTOCOL_HCCS, peer, &a));
    OK(connect_by(self, COMM_ENGINE_AICPU_TS, COMM_PROTOCOL_HCCS, peer, &b));
    EXPECT(a == b && a != pair.channel);
    OK(connect_by(self, ENGINE, COMM_PROTOCOL_ROCE, peer, &a));
    OK(connect_by(self, ENGINE, COMM_PROTOCOL_PCIE, peer, &a));
    FAILS(connect_by(self, ENGINE, COMM_PROTOCOL_SIO, peer, &a), HCCL_E_NOT_SUPPORT, "4 channels");
    FAILS(connect_by(self, COMM_ENGINE_CCU, 0, peer, &a), HCCL_E_NOT_SUPPORT, "CCU");
    FAILS(connect_by(self, ENGINE, 0, 2, &a), HCCL_E_PARA, "remoteRank is 2");
    FAILS(HcclChannelAcquire(self->comm, ENGINE, &raw, 1, &a), HCCL_E_PARA, "DescInit");

    FAILS(HcommWriteOnThread(thread, pair.channel, pair.own, &word, 4), HCCL_E_PARA, "outside");
    FAILS(HcommReadOnThread(thread, pair.channel, &word, (char *)pair.peers + pair.bytes - 3, 4),
          HCCL_E_PARA, "outside rank %u's buffer", peer);
    FAILS(HcommReadOnThread(pair.channel, thread, &word, pair.peers, 4), HCCL_E_PARA, "no thread");
    FAILS(HcommChannelNotifyRecordOnThread(thread, pair.channel, 2), HCCL_E_PARA, "with 2");
    FAILS(HcommThreadNotifyWaitOnThread(thread, 1, 1), HCCL_E_PARA, "with 1");
    FAILS(HcommAclrtNotifyRecordOnThread(thread, 12345), HCCL_E_PARA, "names no notify");
    meet(&pair);
}

/* Each rank lists its peers in an order in which one-by-one greetings would wait in a circle. */
static void channels_in_a_circle(struct member *self)
{
    HcclChannelDesc descriptions[4];
    ChannelHandle handles[4];
    OK(HcclChannelDescInit(descriptions, 4));
    for (uint32_t i = 0; i < 4; i++) {
        descriptions[i].remoteRank = (self->rank + 1 + i) % 3;
        descriptions[i].channelProtocol = COMM_PROTOCOL_HCCS;
    }
    OK(HcclChannelAcquire(self->comm, ENGINE, descriptions, 4, handles));
    EXPECT(handles[0] == handles[3] && handles[0] != handles[1]);
}

static void channels_in_opposite_orders(struct member *self)
{
    HcclChannelDesc descriptions[2];
    ChannelHandle handles[2];
    OK(HcclChannelDescInit(descriptions, 2));
    descriptions[0].remoteRank = descriptions[1].remoteRank = !self->rank;
    descriptions[self->rank].channelProtocol = COMM_PROTOCOL_HCCS;
    descriptions[!self->rank].channelProtocol = COMM_PROTOCOL_ROCE;
    OK(HcclChannelAcquire(self->comm, ENGINE, descriptions, 2, handles));
    EXPECT(pair_up(self).channel == handles[self->rank]);
}

static void late_peer(struct member *self)
{
    const struct pair pair = pair_up(self);
    if (self->rank == 0) {
        OK(HcommChannelNotifyWaitOnThread(pair.thread, pair.channel, 0, 1));
        EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(self->stream, 50),
                  ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
        EXPECT_ERROR_HAS("still busy"); /* so the 1 is not milliseconds */
        EXPECT_EQ(aclrtSynchronizeStream(self->stream), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    }
}

static void test_channels(void **state)
{
    (void)state;
    RUN_TEAM(2, channels);
    RUN_TEAM(3, channels_in_a_circle);
    RUN_TEAM(2, channels_in_opposite_orders);
    RUN_TEAM(2, late_peer);
}

static void contexts_and_locks(struct member *self)
{
    char name[COMM_NAME_MAX_LENGTH], *made, *found;
    uint64_t bytes;
    EXPECT_EQ(HcclEngineCtxGet(self->comm, "t", ENGINE, (void **)&found, &bytes), HCCL_E_NOT_FOUND);
    OK(HcclEngineCtxCreate(self->comm, "t", ENGINE, 4, (void **)&made));
    FAILS(HcclEngineCtxCreate(self->comm, "t", ENGINE, 4, (void **)&found), HCCL_E_PARA, "exists");
    OK(HcclEngineCtxCreate(self->comm, "t", COMM_ENGINE_AICPU, 8, (void **)&found));
    OK(HcclEngineCtxCopy(self->comm, ENGINE, "t", "xy", 2, 1));
    FAILS(HcclEngineCtxCopy(self->comm, ENGINE, "t", "xy", 2, 3), HCCL_E_PARA, "do not fit");
    OK(HcclEngineCtxGet(self->comm, "t", ENGINE, (void **)&found, &bytes));
    EXPECT(found == made && bytes == 4 && memcmp(found, "\0xy\0", 4) == 0);
    OK(HcclEngineCtxDestroy(self->comm, "t", ENGINE));
    EXPECT_EQ(HcclEngineCtxDestroy(self->comm, "t", ENGINE), HCCL_E_NOT_FOUND);

    OK(HcclGetCommName(self->comm, name));
    OK(HcommAcquireComm(name));
    ranks_meet(self->job); /* the other rank's has the same name, and a lock of its own */
    FAILS(HcommAcquireComm(name), HCCL_E_UNAVAIL, "locked already");
    OK(HcommReleaseComm(name));
    FAILS(HcommReleaseComm(name), HCCL_E_UNAVAIL, "not locked");
    FAILS(HcommAcquireComm("other"), HCCL_E_NOT_FOUND, "other");
}

static void test_contexts_and_locks(void **state)
{
    (void)state;
    RUN_TEAM(2, contexts_and_locks);
}

static void strict_rules(struct member *self)
{
    ThreadHandle threads[41];
    aclrtNotify notify;
    int32_t word = 0;
    FAILS(HcclThreadAcquire(self->comm, ENGINE, 41, 0, threads), HCCL_E_PARA, "41 threads");
    FAILS(HcclThreadAcquire(self->comm, ENGINE, 1, 65, threads), HCCL_E_PARA, "65 notifies");
    const struct pair pair = pair_up(self);
    OK(HcclThreadAcquire(self->comm, ENGINE, 1, 63, threads));
    OK(HcclThreadAcquire(self->comm, ENGINE, 38, 0, threads));
    FAILS(HcclThreadAcquire(self->comm, ENGINE, 1, 0, threads), HCCL_E_PARA, "41 threads");
    FAILS(HcommLocalReduceOnThread(pair.thread, pair.own, &word, 1, I32, HCOMM_REDUCE_PROD),
          HCCL_E_NOT_SUPPORT, "no PROD");
    FAILS(HcommWriteWithNotifyOnThread(pair.thread, pair.channel, pair.peers, &word, 4, 0),
          HCCL_E_NOT_SUPPORT, "does not have this call");
    FAILS(HcclCommMemReg(self->comm, "tag", NULL, NULL), HCCL_E_NOT_SUPPORT,
          "does not have this call");

    OK(aclrtCreateNotify(&notify, ACL_NOTIFY_DEFAULT));
    OK(aclrtRecordNotify(notify, self->stream));
    OK(aclrtWaitAndResetNotify(notify, self->stream, 60));
    OK(aclrtRecordNotify(notify, self->stream));
    OK(aclrtSynchronizeStream(self->stream));
    OK(aclrtRecordNotify(notify, self->stream));
    FAILS(aclrtSynchronizeStream(self->stream), ACL_ERROR_INTERNAL_ERROR, "recorded again");
    OK(aclrtDestroyNotify(notify));

    for (int round = 0; round < 20; round++)
        meet(&pair);
    OK(aclrtSynchronizeStream(self->stream));
    ranks_meet(self->job);
    if (self->rank == 0) {
        OK(HcommChannelNotifyRecordOnThread(pair.thread, pair.channel, 1));
        OK(aclrtSynchronizeStream(self->stream));
        /* It may find the communicator failed by its own check. */
        (void)HcommChannelNotifyRecordOnThread(pair.thread, pair.channel, 1);
        FAILS(aclrtSynchronizeStream(self->stream), ACL_ERROR_INTERNAL_ERROR,
              "notify 1 of the channel to rank 1 was recorded again");
    }
}

static void test_strict_mode(void **state)
{
    (void)state;
    RUN_TEAM(2, strict_rules, "ANAX_HCCL_STRICT=A2", .per_process = AS_PROCESSES);
}

static void note_site(const anax_task *task, void *site)
{
    if (task->kind == ANAX_TASK_MOVE)
        atomic_store((const char *_Atomic *)site, task->site);
}

static void sites(struct member *self)
{
    const char *_Atomic site = NULL;
    ThreadHandle thread;
    char from = 1, to;
    OK(HcclThreadAcquireWithStream(self->comm, ENGINE, self->stream, 0, &thread));
    anax_recorder_set(note_site, &site);
    OK(HcommLocalCopyOnThread(thread, &to, &from, 1));
    OK(aclrtSynchronizeStream(self->stream));
    anax_recorder_set(NULL, NULL);
    EXPECT(site && strstr(site, "/test_hccl_data_plane+0x"));
}

static void test_tasks_name_their_caller(void **state)
{
    (void)state;
    RUN_TEAM(1, sites);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tasks_move_data),         cmocka_unit_test(test_channels),
        cmocka_unit_test(test_contexts_and_locks),      cmocka_unit_test(test_strict_mode),
        cmocka_unit_test(test_tasks_name_their_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
