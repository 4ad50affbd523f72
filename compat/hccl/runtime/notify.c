#include "runtime/notify.h"

#include "common/handle.h"
#include "common/site.h"
#include "runtime/device.h"

#include <acl/acl.h>
#include <anax/stream.h>
#include <stdlib.h>

enum { NOTIFIES_PER_DEVICE = 8192 };

struct notify {
    anax_notify *native;
    uint32_t id;
    int device;     /* whose limit it counts against, or NO_DEVICE */
    bool is_strict; /* then it has the device's one bit as well */
    bool bit;
};

struct flip {
    uint32_t id;
    bool to;
    const char *site;
};

/* For the bits and the counts, and against a notify's end while a flip runs. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned counts[MOST_DEVICES];

static int run_flip(void *arguments)
{
    const struct flip *flip = arguments;
    pthread_mutex_lock(&mutex);
    struct notify *notify = handle_peek(KIND_NOTIFY, flip->id);
    const bool is_lost = notify && notify->bit && flip->to;
    if (notify)
        notify->bit = flip->to;
    pthread_mutex_unlock(&mutex);
    if (is_lost) {
        error_format("the notify was recorded again at %s before its wait; a device would lose "
                     "that record",
                     flip->site ? flip->site : "an unknown place");
        report("strict mode");
    }
    return is_lost;
}

static anax_status queue_flip(const struct notify *notify, bool to, struct stream *stream,
                              const char *site)
{
    const struct flip flip = {notify->id, to, site};
    const struct chore_spec spec = {run_flip, &flip, .head_bytes = sizeof flip, .site = site};
    return notify->is_strict ? stream_call(stream, &spec) : ANAX_OK;
}

anax_status notify_record(uint64_t id, struct stream *stream, const char *site)
{
    const struct notify *notify;
    TRY(HANDLE_FIND(KIND_NOTIFY, id, &notify));
    TRY(queue_flip(notify, true, stream, site));
    return anax_notify_record_at(notify->native, stream->native, site);
}

anax_status notify_wait(uint64_t id, uint32_t seconds, struct stream *stream, const char *site)
{
    const struct notify *notify;
    TRY(HANDLE_FIND(KIND_NOTIFY, id, &notify));
    TRY(anax_notify_wait_at(notify->native, timeout_of(seconds), stream->native, site));
    return queue_flip(notify, false, stream, site);
}

anax_status notify_check(uint64_t id)
{
    const struct notify *notify;
    return HANDLE_FIND(KIND_NOTIFY, id, &notify);
}

static void notify_free(struct notify *notify)
{
    pthread_mutex_lock(&mutex);
    handle_close(notify->id);
    if (notify->device != NO_DEVICE)
        counts[notify->device]--;
    pthread_mutex_unlock(&mutex);
    anax_notify_destroy(notify->native);
    free(notify);
}

static anax_status equip(struct notify *notify, anax_hccl_generation strict)
{
    pthread_mutex_lock(&mutex);
    const unsigned count = notify->device == NO_DEVICE ? 0 : ++counts[notify->device];
    pthread_mutex_unlock(&mutex);
    if (strict && count > NOTIFIES_PER_DEVICE)
        return FAIL(ANAX_ERR_MEMORY, "strict mode: a device of A%d has only %d notifies", strict,
                    NOTIFIES_PER_DEVICE);
    TRY(anax_notify_create(&notify->native));
    return handle_open(KIND_NOTIFY, notify, &notify->id);
}

static anax_status create_on(int device, uint32_t *id)
{
    const struct host *host;
    TRY(host_get(&host));
    struct notify *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a notify");
    *made = (struct notify){.device = device, .is_strict = host->strict};
    const anax_status status = equip(made, host->strict);
    if (status == ANAX_OK)
        *id = made->id;
    else
        notify_free(made);
    return status;
}

anax_status notify_create(uint32_t *id)
{
    return create_on(NO_DEVICE, id);
}

anax_status notify_destroy(uint64_t id)
{
    struct notify *notify;
    TRY(HANDLE_FIND(KIND_NOTIFY, id, &notify));
    notify_free(notify);
    return ANAX_OK;
}

aclError aclrtCreateNotify(aclrtNotify *notify, uint64_t flag)
{
    int device;
    uint32_t id;
    ACL_TRY(GIVE(notify, NULL));
    if (flag > ACL_NOTIFY_DEVICE_USE_ONLY)
        return ACL_RESULT(REFUSE("%#llx is not a flag of a notify", (unsigned long long)flag));
    ACL_TRY(device_current(0, &device));
    ACL_TRY(create_on(device, &id));
    *notify = handle_as_pointer(id);
    return ACL_SUCCESS;
}

aclError aclrtDestroyNotify(aclrtNotify notify)
{
    return ACL_RESULT(notify_destroy((uintptr_t)notify));
}

aclError aclrtGetNotifyId(aclrtNotify notify, uint32_t *notifyId)
{
    ACL_TRY(notify_check((uintptr_t)notify));
    return ACL_RESULT(GIVE(notifyId, (uint32_t)(uintptr_t)notify));
}

aclError aclrtRecordNotify(aclrtNotify notify, aclrtStream stream)
{
    struct stream *found;
    ACL_TRY(stream_find(stream, &found));
    return ACL_RESULT(notify_record((uintptr_t)notify, found, CALLER_SITE));
}

aclError aclrtWaitAndResetNotify(aclrtNotify notify, aclrtStream stream, uint32_t timeout)
{
    struct stream *found;
    ACL_TRY(stream_find(stream, &found));
    return ACL_RESULT(notify_wait((uintptr_t)notify, timeout, found, CALLER_SITE));
}
