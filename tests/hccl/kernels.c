/* AICPU kernels for test_runtime.c. */
#include <hccl/hcomm_primitives.h>

struct addition {
    uint8_t term;
    int *total;
};

unsigned add(void *param)
{
    const struct addition *addition = param;
    *addition->total += addition->term;
    return 0;
}

/* Leaves its lock and its batch behind. */
unsigned give_up(void *name)
{
    return HcommAcquireComm(name) || HcommBatchModeStart(NULL) ? 1 : 7;
}

unsigned forget_batch(void *param)
{
    (void)param;
    return (unsigned)HcommBatchModeStart(NULL);
}
