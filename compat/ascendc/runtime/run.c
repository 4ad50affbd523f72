/* The calls that take a handle. */
#include "runtime/session.h"

#include "runtime/strict.h"

#include <errno.h>
#include <time.h>

/* ---- Finding a task ---- */

static bool is_alone_locked(const struct block *block)
{
    const struct launch *launch = block->launch;
    for (uint32_t i = 0; i < launch->block_count; i++)
        if (&launch->blocks[i] != block && !launch->blocks[i].has_ended)
            return false;
    return true;
}

/* Gives NULL if the lead has yet to post it. */
static anax_status look_locked(const struct block *block, const struct context *context, int handle,
                               const struct task **task)
{
    const ptrdiff_t index = context - block->launch->contexts;
    const struct block *lead = context->lead;
    const anax_mc2 *own = block->sessions[index], *leads = lead ? lead->sessions[index] : NULL;
    TRY(launch_health(block->launch));
    *task = own && own->tasks[handle].server       ? &own->tasks[handle]
            : leads && leads->tasks[handle].server ? &leads->tasks[handle]
                                                   : NULL;
    if (*task)
        return ANAX_OK;
    if (lead && (lead == block || lead->has_ended || (leads && leads->is_finalized)))
        return REFUSE("%s block %u, which posts, has prepared no handle %d",
                      kind_name(lead->view.kind), lead->view.index, handle);
    return is_alone_locked(block) ? REFUSE("no block has prepared handle %d", handle) : ANAX_OK;
}

static anax_status await_locked(const struct block *block, const struct context *context,
                                int handle, const struct task **task)
{
    struct launch *launch = block->launch;
    const double timeout = context->group->view->timeout;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    /* Longer than the lead may wait for its peers, so that the real cause comes first. */
    deadline.tv_sec += timeout > 0 ? (time_t)(2 * timeout) + 1 : INT32_MAX;
    for (;;) {
        TRY(look_locked(block, context, handle, task));
        if (*task)
            return ANAX_OK;
        if (pthread_cond_timedwait(&launch->changed, &launch->mutex, &deadline) == ETIMEDOUT)
            return FAIL(ANAX_ERR_TIMEOUT, "the block that posts did not prepare handle %d", handle);
    }
}

static anax_status check_handle(int handle)
{
    return (unsigned)handle < MOST_HANDLES ? ANAX_OK : REFUSE("%d is not a handle", handle);
}

static anax_status find(const struct block *block, const struct context *context, int handle,
                        bool waits, const struct task **task)
{
    TRY(check_handle(handle));
    pthread_mutex_lock(&block->launch->mutex);
    const anax_status status = waits ? await_locked(block, context, handle, task)
                                     : look_locked(block, context, handle, task);
    pthread_mutex_unlock(&block->launch->mutex);
    return status;
}

static anax_status begin_call(anax_mc2 *mc2, const char *call, const char *site)
{
    TRY(session_check(mc2));
    TRY(strict_check_tiling(mc2));
    strict_note_use(mc2, call, site);
    return ANAX_OK;
}

/* ---- Commit ---- */

static anax_status follow(anax_server *server, int queue, const struct task *leader,
                          const char *site)
{
    return anax_server_follow_at(server, queue, leader->server, leader->handle, site);
}

/* A device runs a block's batches and collectives on one server, in order; here they have two. */
static anax_status hold_back(const anax_mc2 *mc2, const struct task *task, anax_server *server,
                             int queue, const char *site)
{
    for (uint32_t gate = 0; gate < task->gates; gate++)
        TRY(follow(server, queue, mc2->gates[gate], site));
    for (const struct task *other = mc2->tasks; other < mc2->tasks + mc2->handles; other++)
        if (other->server && other->server != server && other->committed == other->rounds)
            TRY(follow(server, queue, other, site));
    return ANAX_OK;
}

static anax_status commit_writes(anax_mc2 *mc2, const struct task *task, const char *site)
{
    anax_server *batches;
    int queue;
    TRY(session_batches(mc2, &batches));
    TRY(session_find_queue(mc2, 0, &queue));
    TRY(hold_back(mc2, task, batches, queue, site));
    TRY(anax_server_commit_at(batches, task->writes, site));
    return anax_server_follow_at(task->server, task->queue, batches, task->writes, site);
}

anax_status task_commit(anax_mc2 *mc2, struct task *task, const char *site)
{
    if (task->committed < task->rounds) {
        TRY(hold_back(mc2, task, task->server, task->queue, site));
        if (task->writes)
            TRY(commit_writes(mc2, task, site));
    }
    TRY(anax_server_commit_at(task->server, task->handle, site));
    task->committed++;
    return ANAX_OK;
}

static anax_status commit(anax_mc2 *mc2, int handle, const char *site)
{
    TRY(session_check_open(mc2));
    strict_note_use(mc2, "Commit", site);
    TRY(check_handle(handle));
    if (handle >= mc2->handles)
        return REFUSE("this block has prepared no handle %d", handle);
    return mc2->tasks[handle].server ? task_commit(mc2, &mc2->tasks[handle], site) : ANAX_OK;
}

void anax_mc2_commit(anax_mc2 *mc2, int handle, anax_kernel_site site)
{
    block_result("Commit", site, commit(mc2, handle, site_text(site)), 0);
}

/* ---- Wait, Query and Iterate ---- */

static anax_status await_rounds(const anax_mc2 *mc2, int handle, const struct task *task,
                                uint32_t rounds, const char *site)
{
    if (rounds > task->rounds)
        return NOT_NOW("there is one Wait too many: handle %d takes %u", handle, task->rounds);
    if (task == &mc2->tasks[handle] && rounds > task->committed)
        return NOT_NOW("it needs Commit number %u of handle %d, so it would never end", rounds,
                       handle);
    return anax_server_wait_until_at(task->server, task->handle, rounds, site);
}

static anax_status wait_for_round(anax_mc2 *mc2, int handle, const char *site)
{
    const struct task *task;
    TRY(begin_call(mc2, "Wait", site));
    TRY(find(mc2->block, mc2->context, handle, true, &task));
    struct progress *progress = &mc2->progress[handle];
    if (!progress->waits) {
        TRY(strict_check_wait(mc2, handle));
        mc2->last_waited = handle;
    }
    return await_rounds(mc2, handle, task, ++progress->waits, site);
}

int32_t anax_mc2_wait(anax_mc2 *mc2, int handle, anax_kernel_site site)
{
    return block_result("Wait", site, wait_for_round(mc2, handle, site_text(site)), HCCL_SUCCESS);
}

static anax_status query(anax_mc2 *mc2, int handle, uint32_t *rounds, const char *site)
{
    const struct task *task;
    TRY(begin_call(mc2, "Query", site));
    TRY(find(mc2->block, mc2->context, handle, false, &task));
    if (!task)
        return ANAX_OK;
    TRY(anax_server_query(task->server, task->handle, rounds));
    *rounds /= task->rounds / task->repeat;
    return ANAX_OK;
}

int32_t anax_mc2_query(anax_mc2 *mc2, int handle, anax_kernel_site site)
{
    uint32_t rounds = 0;
    const anax_status status = query(mc2, handle, &rounds, site_text(site));
    return block_result("Query", site, status, (int32_t)rounds);
}

/* Step d of a round sends to rank + d, and receives from rank - d. */
static anax_status iterate(anax_mc2 *mc2, int handle, uint16_t *slices, uint32_t *count, bool waits,
                           const char *site)
{
    const struct task *task;
    TRY(begin_call(mc2, "Iterate", site));
    TRY(find(mc2->block, mc2->context, handle, true, &task));
    if (!task->step)
        return REFUSE("handle %d is no all-to-all whose tiling has a step size", handle);
    if (!slices || !*count)
        return REFUSE("there is no room for a step's index");
    const uint32_t rank = (uint32_t)mc2->group->rank, ranks = (uint32_t)mc2->group->size;
    uint32_t *steps = &mc2->progress[handle].steps[waits];
    *count = MIN(*count, task->repeat * ranks - *steps);
    for (uint32_t i = 0; i < *count; i++) {
        const uint32_t distance = (*steps)++ % ranks;
        slices[i] = (uint16_t)((waits ? rank + ranks - distance : rank + distance) % ranks);
    }
    if (!waits || !*count)
        return ANAX_OK;
    const uint32_t last = *steps - 1, parts = task->rounds / task->repeat;
    return await_rounds(mc2, handle, task, last / ranks * parts + last % ranks / task->step + 1,
                        site);
}

int32_t anax_mc2_iterate(anax_mc2 *mc2, int handle, uint16_t *slices, uint32_t count, int waits,
                         anax_kernel_site site)
{
    const anax_status status = iterate(mc2, handle, slices, &count, waits, site_text(site));
    return block_result("Iterate", site, status, (int32_t)count);
}

/* ---- InterHcclGroupSync ---- */

static anax_status add_gate(anax_mc2 *mc2, int index, int handle, const char *site)
{
    TRY(session_check_open(mc2));
    TRY(strict_need_a3(mc2, "this call"));
    TRY(strict_check_calls(mc2));
    strict_note_use(mc2, "InterHcclGroupSync", site);
    const struct launch *launch = mc2->block->launch;
    if ((unsigned)index >= ANAX_KERNEL_CONTEXTS || !launch->contexts[index].group)
        return REFUSE("the kernel has no context %d", index);
    if (mc2->gate_count == MOST_HANDLES)
        return NOT_NOW("a kernel makes at most %d such calls on a communicator", MOST_HANDLES);
    TRY(find(mc2->block, &launch->contexts[index], handle, true, &mc2->gates[mc2->gate_count]));
    mc2->gate_count++;
    return ANAX_OK;
}

void anax_mc2_follow(anax_mc2 *mc2, int context, int handle, anax_kernel_site site)
{
    block_result("InterHcclGroupSync", site, add_gate(mc2, context, handle, site_text(site)), 0);
}
