/* What only Anax has: the way from HCCL's handles to its own, and what it knows beyond the vendor's
 * calls. After any failure, anax_last_error() of <anax/status.h> gives the cause as a sentence. */
#ifndef ANAX_HCCL_ANAX_EXT_H
#define ANAX_HCCL_ANAX_EXT_H

#include "hccl_types.h"

ANAX_CANN_BEGIN

struct anax_comm;
struct anax_stream;
struct anax_window;

/* The hardware whose limits are enforced; see ANAX_HCCL_STRICT. */
typedef enum anax_hccl_generation {
    ANAX_HCCL_LENIENT = 0,
    ANAX_HCCL_A2 = 2,
    ANAX_HCCL_A3 = 3
} anax_hccl_generation;

/* Everything here lives as long as the HcclComm. Later versions may add fields at the end. */
typedef struct anax_hccl_view {
    /* HCCL's channels take its user lanes, and its messages the tags 0 and 1. */
    struct anax_comm *comm;
    struct anax_window *window; /* each rank's part is its HCCL buffer, both halves */
    const char *name;
    /* Real or virtual, numbered from 0 in order of lowest rank. */
    const int *server_of_rank;
    int servers;
    int device;                  /* as given to aclrtSetDevice */
    anax_hccl_generation strict; /* the same on all ranks */
    double timeout;              /* of an operator's waits: seconds, or ANAX_FOREVER */
} anax_hccl_view;

HcclResult anax_hccl_comm_view(HcclComm comm, const anax_hccl_view **view);

/* The communicator with this name, which MC2 calls a group. If several of its ranks are in this
 * process, it is the one on the calling thread's device. */
HcclResult anax_hccl_comm_find(const char *name, HcclComm *comm);

/* Keeps `data` with the communicator under `key`, any address of yours, unless something is there
 * already; *kept is what is there afterwards. NULL `data` only looks. `release`, which may be NULL,
 * runs in HcclCommDestroy while the view still works. */
HcclResult anax_hccl_comm_attach(HcclComm comm, const void *key, void *data,
                                 void (*release)(void *data), void **kept);

/* The queue behind a stream. For a NULL stream on a thread without a device it is NULL, which runs
 * tasks at once. */
HcclResult anax_hccl_stream(aclrtStream stream, struct anax_stream **native);

/* Queues `function` as a kernel is queued: it runs with the stream's device, on a copy of the
 * `bytes` of `arguments`. A result other than 0 fails the stream, with the last error as the cause.
 * It is skipped if the stream has failed. `site` is as in <anax/tasks.h>. */
HcclResult anax_hccl_stream_call(aclrtStream stream, int (*function)(void *arguments),
                                 const void *arguments, size_t bytes, const char *site);

/* The generation that ANAX_HCCL_STRICT names. */
HcclResult anax_hccl_strict(anax_hccl_generation *generation);

ANAX_CANN_END

#endif
