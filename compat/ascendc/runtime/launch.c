/* A launch is one task of its stream. That starts a conductor thread and waits for it as for any
 * notify, so it holds up no other stream. The conductor starts the blocks and drains the servers.
 */
#include "runtime/launch.h"

#include "base/sized.h"
#include "runtime/session.h"

#include <anax/memory.h>
#include <anax/stream.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COPIED_BYTES = 1 << 20 };

/* What waits in the stream. */
struct order {
    anax_launch_spec spec;
    const char *site;
    max_align_t copies[]; /* the closure, then the tiling */
};

void launch_fail(struct launch *launch, anax_status status)
{
    pthread_mutex_lock(&launch->mutex);
    const bool is_first = !atomic_load(&launch->has_failed);
    if (is_first)
        failure_capture(&launch->failure, status);
    atomic_store(&launch->has_failed, true);
    pthread_cond_broadcast(&launch->changed);
    pthread_mutex_unlock(&launch->mutex);
    for (int i = 0; is_first && i < ANAX_KERNEL_CONTEXTS; i++)
        if (launch->contexts[i].group)
            group_abort(launch->contexts[i].group, launch->failure.text);
}

anax_status launch_health(struct launch *launch)
{
    return atomic_load(&launch->has_failed) ? failure_raise(&launch->failure) : ANAX_OK;
}

static void note(struct launch *launch, anax_status status)
{
    if (status != ANAX_OK)
        launch_fail(launch, error_in(launch->site ? launch->site : "a kernel", status));
}

struct block *launch_block(struct launch *launch, anax_core_kind kind, uint64_t index)
{
    const uint32_t begin = kind == ANAX_CORE_AIC ? 0 : launch->aic_count;
    const uint32_t end = kind == ANAX_CORE_AIC ? launch->aic_count : launch->block_count;
    return index < end - begin ? &launch->blocks[begin + index] : NULL;
}

/* ---- The threads ---- */

static anax_status start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    errno = pthread_create(thread, NULL, run, argument);
    return errno ? FAIL_ERRNO("start a thread of the kernel") : ANAX_OK;
}

static void *run_block(void *argument)
{
    struct block *block = argument;
    struct launch *launch = block->launch;
    block_enter(block);
    note(launch, anax_notify_wait_until_at(launch->started, 1, ANAX_FOREVER, NULL, launch->site));
    launch->spec.run(launch->spec.closure);
    pthread_mutex_lock(&launch->mutex);
    block->has_ended = true;
    const anax_status status = sessions_end_locked(block);
    pthread_cond_broadcast(&launch->changed);
    pthread_mutex_unlock(&launch->mutex);
    note(launch, status);
    note(launch, anax_notify_record_at(block->arrivals[AMONG_ALL], NULL, launch->site));
    return NULL;
}

static void *conduct(void *argument)
{
    struct launch *launch = argument;
    uint32_t running = 0;
    for (; running < launch->block_count; running++) {
        struct block *block = &launch->blocks[running];
        const anax_status status = start_thread(&block->thread, run_block, block);
        note(launch, status);
        if (status != ANAX_OK)
            break;
    }
    for (struct block *block = launch->blocks; block < launch->blocks + running; block++) {
        pthread_join(block->thread, NULL);
        note(launch,
             anax_notify_wait_until_at(block->arrivals[AMONG_ALL], block->barriers[AMONG_ALL] + 1,
                                       ANAX_FOREVER, NULL, launch->site));
    }
    for (int i = 0; i < ANAX_KERNEL_CONTEXTS; i++)
        note(launch, context_close(&launch->contexts[i]));
    anax_notify_record_at(launch->ended, NULL, launch->site);
    return NULL;
}

/* ---- A launch's life ---- */

static anax_status make_block(struct launch *launch, uint32_t number)
{
    struct block *block = &launch->blocks[number];
    const bool is_aic = number < launch->aic_count;
    block->launch = launch;
    block->view = (anax_block_view){.kind = is_aic ? ANAX_CORE_AIC : ANAX_CORE_AIV,
                                    .index = is_aic ? number : number - launch->aic_count,
                                    .block_dim = launch->spec.block_dim,
                                    .tiling_key = launch->spec.tiling_key,
                                    .tiling = launch->tiling,
                                    .workspace = launch->workspace};
    for (int i = 0; i < ANAX_KERNEL_CONTEXTS; i++)
        if (launch->contexts[i].group)
            block->view.contexts[i] = (uint8_t *)&launch->contexts[i];
    for (int scope = 0; scope < SCOPES; scope++)
        TRY(anax_notify_create(&block->arrivals[scope]));
    return ANAX_OK;
}

static anax_status equip(struct launch *launch)
{
    const anax_launch_spec *spec = &launch->spec;
    if (anax_hccl_strict(&launch->strict) != HCCL_SUCCESS)
        return ANAX_ERR_ARGUMENT;
    for (int i = 0; i < ANAX_KERNEL_CONTEXTS; i++)
        if (spec->comms[i])
            TRY(group_hold(spec->comms[i], &launch->contexts[i].group));
    TRY(anax_mem_alloc(spec->tiling_bytes, (void **)&launch->tiling));
    if (spec->tiling_bytes)
        memcpy(launch->tiling, spec->tiling, spec->tiling_bytes);
    TRY(error_in("the workspace",
                 anax_mem_alloc(MAX(spec->workspace_bytes, (size_t)ANAX_KERNEL_SYSTEM_BYTES),
                                (void **)&launch->workspace)));
    TRY(anax_notify_create(&launch->started));
    TRY(anax_notify_create(&launch->ended));
    const uint32_t count = spec->block_dim * (spec->aic_per_dim + spec->aiv_per_dim);
    launch->blocks = calloc(count, sizeof *launch->blocks);
    if (!launch->blocks)
        return OUT_OF_MEMORY("the blocks of a kernel");
    launch->aic_count = spec->block_dim * spec->aic_per_dim;
    launch->block_count = count;
    for (uint32_t number = 0; number < count; number++)
        TRY(make_block(launch, number));
    return ANAX_OK;
}

static void free_notify(anax_notify *notify)
{
    if (notify)
        anax_notify_destroy(notify);
}

static void keep_line(void *line)
{
    (void)line;
}

static void dismantle(struct launch *launch)
{
    for (uint32_t number = 0; number < launch->block_count; number++) {
        for (int scope = 0; scope < SCOPES; scope++)
            free_notify(launch->blocks[number].arrivals[scope]);
        for (int i = 0; i < ANAX_KERNEL_CONTEXTS; i++)
            free(launch->blocks[number].sessions[i]);
    }
    free(launch->blocks);
    tdestroy(launch->flushed_lines, keep_line);
    free_notify(launch->started);
    free_notify(launch->ended);
    anax_mem_free(launch->workspace);
    anax_mem_free(launch->tiling);
    for (int i = 0; i < ANAX_KERNEL_CONTEXTS; i++)
        if (launch->contexts[i].group)
            group_release(launch->contexts[i].group);
}

static anax_status run_launch(struct launch *launch)
{
    pthread_t conductor;
    TRY(equip(launch));
    TRY(anax_notify_record_at(launch->started, NULL, launch->site));
    TRY(start_thread(&conductor, conduct, launch));
    const anax_status status =
        anax_notify_wait_until_at(launch->ended, 1, ANAX_FOREVER, NULL, launch->site);
    pthread_join(conductor, NULL);
    return status;
}

static int run_order(void *arguments)
{
    const struct order *order = arguments;
    struct launch launch = {order->spec, order->site, .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    launch.spec.closure = order->copies;
    launch.spec.tiling = (const char *)order->copies + order->spec.closure_bytes;
    note(&launch, run_launch(&launch));
    dismantle(&launch);
    return launch_health(&launch) != ANAX_OK;
}

/* ---- Queueing ---- */

static anax_status check_spec(const anax_launch_spec *spec)
{
    const anax_hccl_view *view;
    CHECK_SIZED(anax_launch_spec, spec);
    NEED(spec->run);
    const uint64_t per_dim = (uint64_t)spec->aic_per_dim + spec->aiv_per_dim;
    if (!per_dim)
        return REFUSE("the kernel is NULL");
    if (!spec->block_dim || spec->block_dim > ANAX_KERNEL_BLOCKS / per_dim)
        return REFUSE("the block dimension is %u, but a kernel has 1 to %d blocks in all",
                      spec->block_dim, ANAX_KERNEL_BLOCKS);
    if (spec->server_cores > ANAX_MAX_WORKERS)
        return REFUSE("there are %u server cores, but at most %d can be used", spec->server_cores,
                      ANAX_MAX_WORKERS);
    if (spec->item_bytes && spec->item_bytes != sizeof(anax_item32) &&
        spec->item_bytes != sizeof(anax_item64))
        return REFUSE("an item has 32 or 64 bytes, not %u", spec->item_bytes);
    if (MAX(spec->closure_bytes, spec->tiling_bytes) > MOST_COPIED_BYTES)
        return REFUSE("the arguments and the tiling have at most %d bytes each", MOST_COPIED_BYTES);
    if (spec->comms[0] && spec->comms[0] == spec->comms[1])
        return REFUSE("the two contexts have the same communicator");
    for (int i = 0; i < ANAX_KERNEL_CONTEXTS; i++)
        if (spec->comms[i] && anax_hccl_comm_view(spec->comms[i], &view) != HCCL_SUCCESS)
            return ANAX_ERR_ARGUMENT;
    return ANAX_OK;
}

static anax_status queue_launch(const anax_launch_spec *spec, aclrtStream stream, const char *site)
{
    TRY(check_spec(spec));
    const size_t bytes = sizeof(struct order) + spec->closure_bytes + spec->tiling_bytes;
    struct order *order = malloc(bytes);
    if (!order)
        return OUT_OF_MEMORY("a launch");
    order->spec = *spec;
    order->site = site;
    if (spec->closure_bytes)
        memcpy(order->copies, spec->closure, spec->closure_bytes);
    if (spec->tiling_bytes)
        memcpy((char *)order->copies + spec->closure_bytes, spec->tiling, spec->tiling_bytes);
    const HcclResult result = anax_hccl_stream_call(stream, run_order, order, bytes, site);
    free(order);
    return result == HCCL_SUCCESS     ? ANAX_OK
           : result == HCCL_E_UNAVAIL ? ANAX_ERR_STATE
                                      : ANAX_ERR_ARGUMENT;
}

aclError anax_kernel_launch(const anax_launch_spec *spec, aclrtStream stream, anax_kernel_site site)
{
    return acl_result("anax::launch", queue_launch(spec, stream, site_text(site)));
}
