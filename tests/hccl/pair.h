/* Two ranks, each with a thread and a channel to the other. */
#ifndef ANAX_TESTS_HCCL_PAIR_H
#define ANAX_TESTS_HCCL_PAIR_H

#include "fixtures.h"

#define ENGINE COMM_ENGINE_CPU_TS
#define I32 HCOMM_DATA_TYPE_INT32

static inline HcclResult connect_by(const struct member *self, CommEngine engine,
                                    CommProtocol protocol, uint32_t peer, ChannelHandle *channel)
{
    HcclChannelDesc description;
    OK(HcclChannelDescInit(&description, 1));
    description.remoteRank = peer;
    description.channelProtocol = protocol;
    description.notifyNum = 2;
    return HcclChannelAcquire(self->comm, engine, &description, 1, channel);
}

/* The thread is the member's stream, and the channel leads to the other of two ranks. */
struct pair {
    ThreadHandle thread;
    ChannelHandle channel;
    int32_t *own, *peers;
    uint64_t bytes;
};

static inline struct pair pair_up(const struct member *self)
{
    struct pair pair;
    OK(HcclThreadAcquireWithStream(self->comm, ENGINE, self->stream, 1, &pair.thread));
    OK(connect_by(self, ENGINE, COMM_PROTOCOL_HCCS, !self->rank, &pair.channel));
    OK(HcclGetHcclBuffer(self->comm, (void **)&pair.own, &pair.bytes));
    OK(HcclChannelGetHcclBuffer(self->comm, pair.channel, (void **)&pair.peers, &pair.bytes));
    return pair;
}

/* Its second half keeps a rank from recording again before the peer has waited. */
static inline void meet(const struct pair *pair)
{
    for (uint32_t index = 0; index < 2; index++) {
        OK(HcommChannelNotifyRecordOnThread(pair->thread, pair->channel, index));
        OK(HcommChannelNotifyWaitOnThread(pair->thread, pair->channel, index, 60));
    }
}

#endif
