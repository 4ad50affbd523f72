/* Device and host memory are both Anax's shareable memory, so copies never need their `kind`. */
#include "common/site.h"
#include "runtime/device.h"
#include "runtime/stream.h"

#include <acl/acl.h>
#include <anax/memory.h>
#include <anax/record.h>
#include <string.h>

/* Kernels for the device may rely on this much beyond the rounded size of a block. */
enum { PADDING = 32 };

static anax_status allocate(void **memory, size_t bytes)
{
    NEED(memory);
    if (bytes == 0)
        return REFUSE("the size is 0");
    if (bytes > SIZE_MAX / 2)
        return OUT_OF_MEMORY("a block of that size");
    return anax_mem_alloc(round_up(bytes, PADDING) + PADDING, memory);
}

static anax_status release(void *memory)
{
    NEED(memory);
    return anax_mem_free(memory);
}

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    const unsigned flags = ACL_MEM_TYPE_LOW_BAND_WIDTH | ACL_MEM_TYPE_HIGH_BAND_WIDTH |
                           ACL_MEM_ACCESS_USER_SPACE_READONLY;
    int device;
    ACL_TRY(device_current(0, &device));
    if (((unsigned)policy & ~flags) > ACL_MEM_MALLOC_HUGE1G_ONLY_P2P)
        return ACL_RESULT(REFUSE("%#x is not a policy", (unsigned)policy));
    return ACL_RESULT(allocate(devPtr, size));
}

aclError aclrtFree(void *devPtr)
{
    return ACL_RESULT(release(devPtr));
}

aclError aclrtMallocHost(void **hostPtr, size_t size)
{
    return ACL_RESULT(allocate(hostPtr, size));
}

aclError aclrtFreeHost(void *hostPtr)
{
    return ACL_RESULT(release(hostPtr));
}

static anax_status check_room(const void *dst, size_t room, size_t count)
{
    if (count)
        NEED(dst);
    if (count > room)
        return REFUSE("%zu bytes do not fit a destination of %zu", count, room);
    return ANAX_OK;
}

static anax_status check_copy(void *dst, size_t room, const void *src, size_t count,
                              aclrtMemcpyKind kind)
{
    if (count)
        NEED(src);
    if ((unsigned)kind > ACL_MEMCPY_INTER_DEVICE_TO_DEVICE)
        return REFUSE("%d is not a kind of copy", (int)kind);
    return check_room(dst, room, count);
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count, aclrtMemcpyKind kind)
{
    ACL_TRY(check_copy(dst, destMax, src, count, kind));
    return ACL_RESULT(anax_copy_at(dst, src, count, NULL, CALLER_SITE));
}

struct store {
    void *to;
    size_t bytes;
    int value;
};

static int store_data(void *arguments)
{
    const struct store *store = arguments;
    memcpy(store->to, store + 1, store->bytes);
    return 0;
}

static int store_value(void *arguments)
{
    const struct store *store = arguments;
    memset(store->to, store->value, store->bytes);
    return 0;
}

/* Stores `data`, which is copied now, or else the value. */
static anax_status queue_store(struct stream *stream, struct store store, const void *data,
                               const char *site)
{
    const struct chore_spec spec = {
        data ? store_data : store_value, &store, data, sizeof store, data ? store.bytes : 0,
        {store.to, store.bytes},         site};
    return store.bytes ? stream_call(stream, &spec) : ANAX_OK;
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream)
{
    const struct host *host;
    struct stream *found;
    ACL_TRY(host_get(&host));
    ACL_TRY(check_copy(dst, destMax, src, count, kind));
    ACL_TRY(stream_find(stream, &found));
    if (host->strict && kind == ACL_MEMCPY_HOST_TO_HOST)
        return ACL_RESULT(
            NOT_SUPPORTED("strict mode: A%d queues no copy from host to host", host->strict));
    if (kind == ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE)
        return ACL_RESULT(queue_store(found, (struct store){dst, count, 0}, src, CALLER_SITE));
    return ACL_RESULT(anax_copy_at(dst, src, count, found->native, CALLER_SITE));
}

aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count)
{
    ACL_TRY(check_room(devPtr, maxCount, count));
    if (count) {
        ACL_TRY(anax_declare_access_at(devPtr, count, 1, NULL, CALLER_SITE));
        memset(devPtr, value, count);
    }
    return ACL_SUCCESS;
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream)
{
    struct stream *found;
    ACL_TRY(check_room(devPtr, maxCount, count));
    ACL_TRY(stream_find(stream, &found));
    return ACL_RESULT(queue_store(found, (struct store){devPtr, count, value}, NULL, CALLER_SITE));
}
