/* AICPU kernels: binary.c loads them, and launch.c gives them arguments and queues them. */
#ifndef ANAX_HCCL_RUNTIME_KERNEL_H
#define ANAX_HCCL_RUNTIME_KERNEL_H

#include "base/list.h"
#include "common/result.h"

#include <pthread.h>

enum { KERNEL_NAME_BYTES = 256 };

struct function {
    unsigned (*entry)(void *param);
    char name[KERNEL_NAME_BYTES];
    uint32_t handle;
    pthread_mutex_t mutex;            /* for the rest */
    struct link unlaunched, launched; /* argument lists, the oldest first */
    size_t launched_count;
};

void function_free_arguments(struct function *function);

#endif
