#include "runtime/device.h"

#include "common/json.h"
#include "common/variables.h"
#include "runtime/stream.h"

#include <acl/acl.h>
#include <anax/record.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static struct host the_host;
static struct failure host_failure;

static struct {
    pthread_mutex_t mutex;
    unsigned users[MOST_DEVICES];
    atomic_bool is_initialised;
} runtime = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct caller thread_caller = {.device = NO_DEVICE};
static _Thread_local struct caller *_Atomic running_kernel;

/* As the vendor's: the list ends at the first thing that is not a higher, existing id. */
static void read_visible(struct host *host, uint32_t existing)
{
    const char *list = getenv("ASCEND_RT_VISIBLE_DEVICES");
    if (!list || !*list) {
        for (; host->devices < existing; host->devices++)
            host->physical[host->devices] = host->devices;
        return;
    }
    for (uint32_t id, least = 0;; least = id + 1) {
        const struct word digits = {list, strspn(list, "0123456789")};
        if (!word_to_number(digits, existing - 1, &id) || id < least)
            return;
        host->physical[host->devices++] = id;
        list += digits.length;
        if (*list++ != ',')
            return;
    }
}

static anax_status read_host(struct host *host)
{
    static const char *const names[] = {"off", "A2", "A3", NULL};
    static const anax_hccl_generation generations[] = {ANAX_HCCL_LENIENT, ANAX_HCCL_A2,
                                                       ANAX_HCCL_A3};
    uint32_t strict = 0, existing = 8;
    TRY(variable_choice("ANAX_HCCL_STRICT", names, &strict));
    TRY(variable_number("ANAX_HCCL_DEVICES", 1, MOST_DEVICES, &existing));
    host->strict = generations[strict];
    host->devices_per_server = existing;
    TRY(variable_number("ANAX_HCCL_DEVICES_PER_SERVER", 1, MOST_DEVICES,
                        &host->devices_per_server));
    read_visible(host, existing);
    return ANAX_OK;
}

static void start_host(void)
{
    failure_capture(&host_failure, read_host(&the_host));
    anax_declare_traits(ANAX_ONE_BIT_NOTIFIES);
}

anax_status host_get(const struct host **host)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_host);
    *host = &the_host;
    return host_failure.status ? failure_raise(&host_failure) : ANAX_OK;
}

anax_status host_check_device(const struct host *host, int device)
{
    if ((uint32_t)device < host->devices)
        return ANAX_OK;
    return REFUSE("there is no device %d among the %u visible ones; see ANAX_HCCL_DEVICES and "
                  "ASCEND_RT_VISIBLE_DEVICES",
                  device, host->devices);
}

struct caller *this_caller(void)
{
    struct caller *kernel = atomic_load_explicit(&running_kernel, memory_order_relaxed);
    return kernel ? kernel : &thread_caller;
}

int caller_run(int device, int (*function)(void *arguments), void *arguments)
{
    /* A function that waits on Anax may return on another thread than this one. */
    struct caller *_Atomic *volatile slot = &running_kernel;
    struct caller kernel = {.device = device, .is_kernel = true}, *expected = &kernel;
    atomic_store(slot, &kernel);
    const int result = function(arguments);
    atomic_compare_exchange_strong(slot, &expected, NULL);
    return kernel.end ? kernel.end(&kernel, result != 0) : result;
}

static anax_status refuse_no_device(void)
{
    return NOT_NOW("this thread has no device; call aclrtSetDevice first");
}

anax_status device_current(int fallback, int *device)
{
    const struct host *host;
    TRY(host_get(&host));
    *device = this_caller()->device;
    if (*device != NO_DEVICE)
        return ANAX_OK;
    *device = fallback;
    return host->strict ? error_in("strict mode", refuse_no_device()) : ANAX_OK;
}

static anax_status initialise(const char *path)
{
    const struct host *host;
    TRY(host_get(&host));
    if (path && *path)
        TRY(json_file_read(path, NULL, NULL));
    if (atomic_exchange(&runtime.is_initialised, true))
        return FAIL(STATUS_REPEATED, "it was called before in this process");
    return ANAX_OK;
}

aclError aclInit(const char *configPath)
{
    return ACL_RESULT(initialise(configPath));
}

aclError aclFinalize(void)
{
    if (!atomic_exchange(&runtime.is_initialised, false))
        return ACL_RESULT(NOT_NOW("it comes once, after aclInit"));
    return ACL_SUCCESS;
}

aclError aclrtGetDeviceCount(uint32_t *count)
{
    const struct host *host;
    ACL_TRY(host_get(&host));
    return ACL_RESULT(GIVE(count, host->devices));
}

static anax_status check_device(int device)
{
    const struct host *host;
    TRY(host_get(&host));
    return host_check_device(host, device);
}

aclError aclrtSetDevice(int32_t deviceId)
{
    ACL_TRY(check_device(deviceId));
    pthread_mutex_lock(&runtime.mutex);
    runtime.users[deviceId]++;
    pthread_mutex_unlock(&runtime.mutex);
    this_caller()->device = deviceId;
    return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t deviceId)
{
    ACL_TRY(check_device(deviceId));
    struct link ended = LIST_INIT(ended);
    pthread_mutex_lock(&runtime.mutex);
    const bool is_last = runtime.users[deviceId] <= 1;
    runtime.users[deviceId] -= runtime.users[deviceId] > 0;
    if (is_last)
        streams_withdraw(deviceId, &ended);
    pthread_mutex_unlock(&runtime.mutex);
    if (is_last && this_caller()->device == deviceId)
        this_caller()->device = NO_DEVICE;
    return ACL_RESULT(streams_end(&ended));
}

aclError aclrtGetDevice(int32_t *deviceId)
{
    const int device = this_caller()->device;
    if (device == NO_DEVICE) {
        refuse_no_device(); /* not logged: this is how programs ask */
        return ACL_ERROR_UNINITIALIZE;
    }
    return ACL_RESULT(GIVE(deviceId, device));
}

HcclResult anax_hccl_strict(anax_hccl_generation *generation)
{
    const struct host *host;
    HCCL_TRY(host_get(&host));
    return HCCL_RESULT(GIVE(generation, host->strict));
}
