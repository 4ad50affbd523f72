/* HCCL's threads: a stream with notifies of its own. */
#ifndef ANAX_HCCL_OPERATOR_THREAD_H
#define ANAX_HCCL_OPERATOR_THREAD_H

#include "comm/comm.h"
#include "runtime/stream.h"

enum { NOTIFIES_PER_THREAD = 256 };

struct thread {
    struct comm *comm;
    uint32_t handle;
    struct stream *own;   /* or NULL, and then: */
    aclrtStream borrowed; /* which the program may destroy at any time */
    struct thread *next;
    _Atomic uint32_t notify_count; /* grows while the thread is in use */
    uint32_t notifies[NOTIFIES_PER_THREAD];
};

anax_status thread_stream(const struct thread *thread, struct stream **stream);
anax_status thread_notify(const struct thread *thread, uint32_t index, uint64_t *id);

#endif
