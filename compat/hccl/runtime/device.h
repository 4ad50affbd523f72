/* The virtual devices of this process, and which one a caller is on. */
#ifndef ANAX_HCCL_RUNTIME_DEVICE_H
#define ANAX_HCCL_RUNTIME_DEVICE_H

#include "common/result.h"

#include <hccl/anax_ext.h>

enum { MOST_DEVICES = 256, NO_DEVICE = -1 };

/* From the environment, at the first call that needs it. */
struct host {
    anax_hccl_generation strict;
    uint32_t devices_per_server;     /* physical ones */
    uint32_t devices;                /* visible ones */
    uint32_t physical[MOST_DEVICES]; /* the id of each visible one */
};

anax_status host_get(const struct host **host);
anax_status host_check_device(const struct host *host, int device);

/* State that calls leave for later calls: one for each OS thread, and one for each running kernel,
 * since any thread may run that. */
struct caller {
    int device;
    struct session *session; /* the data plane's */
    bool is_kernel;
    /* Optional. Runs when a kernel has returned, and says whether it has failed after all. */
    bool (*end)(struct caller *caller, bool has_failed);
};

struct caller *this_caller(void);

/* Runs a kernel as a caller of its own. */
int caller_run(int device, int (*function)(void *arguments), void *arguments);

/* The caller's device. If it has none that is `fallback`, which strict mode refuses. */
anax_status device_current(int fallback, int *device);

#endif
