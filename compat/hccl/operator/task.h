/* The data plane's tasks, as the program gave them. */
#ifndef ANAX_HCCL_OPERATOR_TASK_H
#define ANAX_HCCL_OPERATOR_TASK_H

#include "common/result.h"

#include <hccl/hcomm_types.h>

enum movement { NO_MOVE, MOVE_LOCAL, MOVE_WRITE, MOVE_READ };
enum signal { NO_SIGNAL, SIGNAL_RECORD, SIGNAL_WAIT };
enum notify_owner { OF_CHANNEL, OF_THREAD, OF_RUNTIME };

/* A move, a signal, or a write and then a record. */
struct task {
    ThreadHandle thread;
    ChannelHandle channel;

    enum movement movement;
    void *dst;
    const void *src;
    uint64_t count; /* bytes, unless it reduces */
    bool reduces;
    HcommDataType type;
    HcommReduceOp op;

    enum signal signal;
    enum notify_owner owner;
    ThreadHandle notify_thread;
    uint64_t notify; /* an index, or the runtime's id */
    uint32_t seconds;

    const char *site;
};

anax_status task_check(const struct task *task);

/* Checks it too. */
anax_status task_queue(const struct task *task);

#endif
