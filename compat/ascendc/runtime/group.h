/* What kernels keep with an HCCL communicator, from launch to launch. */
#ifndef ANAX_ASCENDC_RUNTIME_GROUP_H
#define ANAX_ASCENDC_RUNTIME_GROUP_H

#include "common/result.h"

#include <hccl/anax_ext.h>
#include <pthread.h>

struct group {
    const anax_hccl_view *view;
    int rank, size;
    pthread_mutex_t mutex;
    pthread_cond_t released;
    int users;
    anax_comm *twin;
    bool is_twin_taken;
};

/* HcclCommDestroy waits until the group has been released. */
anax_status group_hold(HcclComm comm, struct group **group);
void group_release(struct group *group);

/* A second communicator of the same ranks, for one kernel's collectives at a time. The host's take
 * their turn when they are queued, so on the first, a kernel's would wait for those that are queued
 * behind the kernel. The first call waits for all ranks. */
anax_status group_take_twin(struct group *group, anax_comm **twin);
void group_return_twin(struct group *group);

void group_abort(struct group *group, const char *reason);

/* The start of a rank's in or out window, and the size of each; NULL if there is no such rank. */
uint8_t *group_window(const struct group *group, uint32_t rank, bool is_in);
size_t group_window_bytes(const struct group *group);

#endif
