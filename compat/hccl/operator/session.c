#include "operator/session.h"

#include "comm/comm.h"
#include "common/array.h"
#include "runtime/device.h"

#include <hccl/hcomm_primitives.h>

struct session {
    char *batch_tag; /* NULL unless a batch is open */
    struct array held;
    struct array used; /* by a kernel: the communicators that it has locked */
};

struct use {
    HcclComm comm;
    bool is_locked;
};

static void close_batch(struct session *session)
{
    free(session->batch_tag);
    session->batch_tag = NULL;
    array_free(&session->held);
}

static void end_session(struct caller *caller)
{
    close_batch(caller->session);
    array_free(&caller->session->used);
    free(caller->session);
    caller->session = NULL;
    caller->end = NULL;
}

/* A kernel that fails leaves its peers waiting and its locks held, unless it is tidied up after. */
static bool end_kernel(struct caller *caller, bool has_failed)
{
    const struct session *session = caller->session;
    if (!has_failed && session->batch_tag)
        has_failed =
            FAIL(true, "a kernel returned without HcommBatchModeEnd, so its tasks are lost");
    struct failure failure;
    failure_capture(&failure, ANAX_ERR_ABORTED);
    for (size_t i = 0; i < session->used.count; i++) {
        const struct use *use = (const struct use *)session->used.items + i;
        struct comm *comm = handle_peek(KIND_COMM, (uintptr_t)use->comm);
        if (comm && has_failed)
            anax_comm_abort(comm->view.comm, failure.text);
        if (comm && has_failed && use->is_locked)
            comm_unlock(comm);
    }
    end_session(caller);
    failure_raise(&failure);
    return has_failed;
}

static anax_status find_session(struct session **session)
{
    struct caller *caller = this_caller();
    if (!caller->session)
        caller->session = calloc(1, sizeof *caller->session);
    if (!caller->session)
        return OUT_OF_MEMORY("a batch");
    caller->end = end_kernel;
    *session = caller->session;
    return ANAX_OK;
}

anax_status session_submit(const struct task *task)
{
    struct session *session = this_caller()->session;
    if (!session || !session->batch_tag)
        return task_queue(task);
    TRY(task_check(task));
    return array_add(&session->held, task, sizeof *task);
}

static anax_status start_batch(const char *tag)
{
    struct session *session;
    TRY(find_session(&session));
    if (session->batch_tag)
        return NOT_NOW("the batch \"%.255s\" is still open; they do not nest", session->batch_tag);
    session->batch_tag = strdup(tag);
    return session->batch_tag ? ANAX_OK : OUT_OF_MEMORY("a batch");
}

static anax_status queue_held(const struct array *held)
{
    const struct task *tasks = held->items;
    for (size_t i = 0; i < held->count; i++) {
        const anax_status status = task_queue(&tasks[i]);
        if (status != ANAX_OK)
            return FAIL(status, "task %zu of the batch: %s", i, anax_last_error());
    }
    return ANAX_OK;
}

static anax_status end_batch(const char *tag)
{
    struct caller *caller = this_caller();
    struct session *session = caller->session;
    if (!session || !session->batch_tag)
        return NOT_NOW("no batch is open on this OS thread");
    if (strcmp(session->batch_tag, tag) != 0)
        return REFUSE("the tag is \"%.255s\", but the open batch is \"%.255s\"", tag,
                      session->batch_tag);
    const anax_status status = queue_held(&session->held);
    if (caller->is_kernel)
        close_batch(session);
    else
        end_session(caller); /* nothing would free it when the thread ends */
    return status;
}

static anax_status set_locked(const char *name, bool is_locked)
{
    struct use use = {.is_locked = is_locked};
    struct session *session;
    TRY(comm_set_locked(name, is_locked, &use.comm));
    if (!this_caller()->is_kernel)
        return ANAX_OK;
    TRY(find_session(&session));
    struct use *uses = session->used.items;
    for (size_t i = 0; i < session->used.count; i++) {
        if (uses[i].comm == use.comm) {
            uses[i] = use;
            return ANAX_OK;
        }
    }
    return array_add(&session->used, &use, sizeof use);
}

int32_t HcommBatchModeStart(const char *batchTag)
{
    return HCCL_RESULT(start_batch(batchTag ? batchTag : ""));
}

int32_t HcommBatchModeEnd(const char *batchTag)
{
    return HCCL_RESULT(end_batch(batchTag ? batchTag : ""));
}

int32_t HcommAcquireComm(const char *commId)
{
    return HCCL_RESULT(set_locked(commId, true));
}

int32_t HcommReleaseComm(const char *commId)
{
    return HCCL_RESULT(set_locked(commId, false));
}
