/* Each even rank sends its id to the next rank, which prints what came.
 *
 *   p2p_test               every device, each in a thread of this process
 *   p2p_test TABLE RANK    one rank of a rank table, on device 0 */
#include "hccl_custom_p2p.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* More than the smallest buffer holds, so that HCCL_BUFFSIZE=1 sends it in pieces. */
enum { COUNT = 600000, MOST_DEVICES = 256 };

#define CHECK(call)                                                                                \
    do {                                                                                           \
        const int result = (int)(call);                                                            \
        if (result != 0) {                                                                         \
            fprintf(stderr, "%s:%d: %s returned %d\n", __FILE__, __LINE__, #call, result);         \
            _Exit(EXIT_FAILURE);                                                                   \
        }                                                                                          \
    } while (0)

static int differs(const int32_t *values, int32_t expected)
{
    for (int i = 0; i < COUNT; i++)
        if (values[i] != expected)
            return 1;
    return 0;
}

static void exchange(HcclComm comm)
{
    const size_t bytes = COUNT * sizeof(int32_t);
    uint32_t rank, ranks;
    aclrtStream stream;
    void *on_device;
    int32_t *on_host;
    CHECK(HcclGetRankId(comm, &rank));
    CHECK(HcclGetRankSize(comm, &ranks));
    CHECK(aclrtCreateStream(&stream));
    CHECK(aclrtMalloc(&on_device, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMallocHost((void **)&on_host, bytes));
    for (int i = 0; i < COUNT; i++)
        on_host[i] = (int32_t)rank;
    CHECK(aclrtMemcpy(on_device, bytes, on_host, bytes, ACL_MEMCPY_HOST_TO_DEVICE));

    if (rank % 2 == 1)
        CHECK(HcclRecvCustom(on_device, COUNT, HCCL_DATA_TYPE_INT32, rank - 1, comm, stream));
    else if (rank + 1 < ranks)
        CHECK(HcclSendCustom(on_device, COUNT, HCCL_DATA_TYPE_INT32, rank + 1, comm, stream));
    CHECK(aclrtSynchronizeStream(stream));

    if (rank % 2 == 1) {
        CHECK(aclrtMemcpy(on_host, bytes, on_device, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
        printf("rank %u received %d\n", rank, on_host[0]);
        CHECK(differs(on_host, (int32_t)rank - 1));
    }
    CHECK(aclrtFreeHost(on_host));
    CHECK(aclrtFree(on_device));
    CHECK(aclrtDestroyStream(stream));
    CHECK(HcclCommDestroy(comm));
}

static struct {
    HcclRootInfo root;
    uint32_t devices;
} job;

static void *run_device(void *argument)
{
    const int32_t device = (int32_t)(intptr_t)argument;
    HcclComm comm;
    CHECK(aclrtSetDevice(device));
    CHECK(HcclCommInitRootInfo(job.devices, &job.root, (uint32_t)device, &comm));
    exchange(comm);
    CHECK(aclrtResetDevice(device));
    return NULL;
}

static void run_all_devices(void)
{
    pthread_t threads[MOST_DEVICES];
    CHECK(aclrtGetDeviceCount(&job.devices));
    CHECK(job.devices > MOST_DEVICES);
    CHECK(HcclGetRootInfo(&job.root));
    for (uint32_t i = 0; i < job.devices; i++)
        CHECK(pthread_create(&threads[i], NULL, run_device, (void *)(intptr_t)i));
    for (uint32_t i = 0; i < job.devices; i++)
        CHECK(pthread_join(threads[i], NULL));
}

int main(int argc, char **argv)
{
    char *end = NULL;
    const unsigned long rank = argc == 3 ? strtoul(argv[2], &end, 10) : 0;
    if (argc != 1 && (!end || end == argv[2] || *end || rank > UINT32_MAX)) {
        fprintf(stderr, "usage: %s [TABLE RANK]\n", argv[0]);
        return 2;
    }
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    if (argc == 1) {
        run_all_devices();
    } else {
        HcclComm comm;
        CHECK(HcclCommInitClusterInfo(argv[1], (uint32_t)rank, &comm));
        exchange(comm);
    }
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return EXIT_SUCCESS;
}
