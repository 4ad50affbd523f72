/* Streams: Anax's, with a device and with calls that own their arguments. */
#ifndef ANAX_HCCL_RUNTIME_STREAM_H
#define ANAX_HCCL_RUNTIME_STREAM_H

#include "base/list.h"
#include "common/result.h"

#include <anax/tasks.h>
#include <pthread.h>
#include <stdatomic.h>

struct stream {
    anax_stream *native;
    int device;
    uint32_t handle;  /* 0 if the program cannot name it */
    struct link link; /* among the streams that it can */
    atomic_int users;
    pthread_mutex_t mutex; /* for the rest */
    struct link chores;    /* that have not run */
    char *cause;           /* of a chore's failure, until that is reported */
};

/* For a stream that the program cannot name. */
anax_status stream_create(int device, struct stream **stream);

/* Waits for the queued work, returns its failure, and frees the stream. */
anax_status stream_destroy(struct stream *stream);

/* NULL gives the default stream of the caller's device. */
anax_status stream_find(aclrtStream handle, struct stream **stream);

/* The same for an operator, which runs at once if the caller has neither stream nor device. */
anax_status stream_find_native(aclrtStream handle, anax_stream **native);

/* A function as a task: see anax_hccl_stream_call. Its arguments are `head` and then `tail`. */
struct chore_spec {
    int (*function)(void *arguments);
    const void *head, *tail;
    size_t head_bytes, tail_bytes;
    anax_range written; /* for recordings */
    const char *site;
};

anax_status stream_call(struct stream *stream, const struct chore_spec *spec);

/* Ending a device's streams has two steps, since only the second waits. */
void streams_withdraw(int device, struct link *withdrawn);
anax_status streams_end(struct link *withdrawn);

#endif
