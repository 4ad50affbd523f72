/* From InitV2 to Finalize. */
#include "runtime/session.h"

#include "runtime/strict.h"

#include <stdlib.h>

anax_status session_check(const anax_mc2 *mc2)
{
    if (!mc2)
        return NOT_NOW("InitV2 must come first");
    if (mc2->block != this_block())
        return NOT_NOW("the object belongs to another block");
    return launch_health(mc2->block->launch);
}

anax_status session_check_open(const anax_mc2 *mc2)
{
    TRY(session_check(mc2));
    TRY(strict_check_tiling(mc2));
    return mc2->is_finalized ? NOT_NOW("Finalize has been called") : ANAX_OK;
}

/* ---- Setting up ---- */

static void adopt(anax_mc2 *mc2, const struct tiling *tiling)
{
    mc2->is_silent |= tiling->is_silent;
    if (mc2->strict == ANAX_HCCL_A2) /* which has one queue */
        return;
    if (tiling->comm_blocks)
        mc2->posters = tiling->comm_blocks;
    if (tiling->queues)
        mc2->queues = tiling->queues;
}

static anax_status init(const void *context, const void *init_tiling, anax_core_kind lead_kind,
                        int64_t lead_index, anax_mc2 **mc2)
{
    struct block *block = this_block();
    struct tiling tiling;
    if (!block)
        return NOT_NOW("this thread is no block of a kernel");
    struct launch *launch = block->launch;
    const int index = context == &launch->contexts[1];
    struct group *group = launch->contexts[index].group;
    if (context != &launch->contexts[index] || !group)
        return REFUSE("that is no context of this kernel; give anax::launch the communicator, and "
                      "use GetHcclContext");
    if (block->sessions[index])
        return NOT_NOW("context %d has initialised another Hccl object already", index);
    TRY(tiling_read_init(init_tiling, &tiling));
    TRY(strict_check_init(group->view->strict, init_tiling));
    anax_mc2 *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("an Hccl object");
    made->block = block;
    made->context = &launch->contexts[index];
    made->group = group;
    made->strict = group->view->strict;
    made->lead_kind = lead_kind;
    made->lead_index = (uint64_t)lead_index;
    made->init_tiling = init_tiling;
    made->posters = made->queues = 1;
    adopt(made, &tiling);
    pthread_mutex_lock(&launch->mutex);
    *mc2 = block->sessions[index] = made;
    pthread_mutex_unlock(&launch->mutex);
    return ANAX_OK;
}

anax_mc2 *anax_mc2_init(const void *context, const void *init_tiling, anax_core_kind poster_kind,
                        int64_t poster_index, anax_kernel_site site)
{
    anax_mc2 *mc2 = NULL;
    block_result("InitV2", site, init(context, init_tiling, poster_kind, poster_index, &mc2), 0);
    return mc2;
}

static anax_status set_tiling(anax_mc2 *mc2, uint64_t offset)
{
    struct tiling tiling;
    TRY(session_check(mc2));
    const size_t bytes = mc2->block->launch->spec.tiling_bytes; /* 0 if the kernel has its own */
    if (bytes && (offset > bytes || bytes - offset < sizeof(Mc2CcTiling)))
        return REFUSE("no Mc2CcTiling fits at offset %llu of a tiling struct of %zu bytes",
                      (unsigned long long)offset, bytes);
    TRY(tiling_read_task(mc2->init_tiling + offset, &tiling));
    if (tiling.step)
        TRY(strict_need_a3(mc2, "a step size"));
    mc2->tilings[tiling.command] = tiling;
    mc2->has_tiling = true;
    adopt(mc2, &tiling);
    return ANAX_OK;
}

int32_t anax_mc2_set_tiling(anax_mc2 *mc2, uint64_t offset, anax_kernel_site site)
{
    return block_result("SetCcTilingV2", site, set_tiling(mc2, offset), HCCL_SUCCESS);
}

/* ---- Getters. They work after a failure, so that a kernel which checks nothing runs on ---- */

static bool is_initialised(const anax_mc2 *mc2, const char *call, anax_kernel_site site)
{
    return mc2 || block_result(call, site, session_check(mc2), 0) == 0;
}

uint8_t *anax_mc2_window(anax_mc2 *mc2, uint32_t rank, int is_in, anax_kernel_site site)
{
    const char *call = is_in ? "GetWindowsInAddr" : "GetWindowsOutAddr";
    return is_initialised(mc2, call, site) ? group_window(mc2->group, rank, is_in) : NULL;
}

int32_t anax_mc2_rank(anax_mc2 *mc2, anax_kernel_site site)
{
    return is_initialised(mc2, "GetRankId", site) ? mc2->group->rank : 0;
}

int32_t anax_mc2_ranks(anax_mc2 *mc2, anax_kernel_site site)
{
    return is_initialised(mc2, "GetRankDim", site) ? mc2->group->size : 0;
}

int32_t anax_mc2_queues(anax_mc2 *mc2, anax_kernel_site site)
{
    if (!is_initialised(mc2, "GetQueueNum", site))
        return 0;
    block_result("GetQueueNum", site, strict_need_a3(mc2, "this call"), 0);
    return (int32_t)mc2->queues;
}

/* ---- Who posts, and where ---- */

static anax_status elect_locked(anax_mc2 *mc2)
{
    struct context *context = mc2->context;
    const anax_core_kind own = mc2->block->view.kind, kind = mc2->lead_kind ? mc2->lead_kind : own;
    context->preparing_kinds |= 1U << own;
    TRY(strict_check_preparers_locked(mc2));
    if (context->lead)
        return ANAX_OK;
    context->lead = launch_block(mc2->block->launch, kind, mc2->lead_index);
    if (!context->lead)
        return REFUSE("the config lets %s block %lld post, but the kernel has no such block",
                      kind_name(kind), (long long)mc2->lead_index);
    return ANAX_OK;
}

anax_status session_elect(anax_mc2 *mc2, bool *is_lead)
{
    pthread_mutex_lock(&mc2->block->launch->mutex);
    const anax_status status = elect_locked(mc2);
    *is_lead = mc2->context->lead == mc2->block;
    pthread_mutex_unlock(&mc2->block->launch->mutex);
    return status;
}

/* The block that has the queues from `slot` times their number on; NULL if it was not launched. */
static struct block *poster_at(const struct context *context, uint32_t posters, uint32_t slot)
{
    struct block *lead = context->lead;
    return posters == 1 ? lead : launch_block(lead->launch, lead->view.kind, slot);
}

/* The inverse; -1 for a block without queues. */
static int slot_of(const struct context *context, uint32_t posters, const struct block *block)
{
    const uint32_t slot = posters == 1 ? 0 : block->view.index;
    return slot < posters && poster_at(context, posters, slot) == block ? (int)slot : -1;
}

anax_status session_find_queue(anax_mc2 *mc2, uint32_t queue, int *index)
{
    TRY(strict_check_queue(mc2, queue));
    if (queue >= mc2->queues)
        return REFUSE("the queue is %u, but SetQueueNum gives each block %u", queue, mc2->queues);
    const int slot = slot_of(mc2->context, mc2->posters, mc2->block);
    *index = slot < 0 ? -1 : slot * (int)mc2->queues + (int)queue;
    return ANAX_OK;
}

static anax_status finalize_slot(const struct context *context, uint32_t slot, uint32_t flags)
{
    for (uint32_t queue = 0; queue < context->queues; queue++)
        TRY(anax_server_finalize(context->batches, (int)(slot * context->queues + queue), flags));
    return ANAX_OK;
}

static anax_status make_batches_locked(anax_mc2 *mc2)
{
    struct context *context = mc2->context;
    const struct launch *launch = mc2->block->launch;
    const uint32_t queues = mc2->posters * mc2->queues;
    const anax_server_config config = {sizeof config, .queues = (int)queues,
                                       .workers = (int)MIN(launch->spec.server_cores, queues)};
    TRY(anax_server_create(mc2->group->view->comm, &config, &context->batches));
    context->posters = mc2->posters;
    context->queues = mc2->queues;
    strict_warn_of_queues(mc2);
    /* Barriers must not wait for blocks that will post nothing. */
    for (uint32_t slot = 0; slot < context->posters; slot++) {
        const struct block *poster = poster_at(context, context->posters, slot);
        const anax_mc2 *theirs = poster ? poster->sessions[context - launch->contexts] : NULL;
        if (!poster || poster->has_ended || (theirs && theirs->is_finalized))
            TRY(finalize_slot(context, slot, ANAX_SERVER_NO_WAIT));
    }
    return ANAX_OK;
}

anax_status session_batches(anax_mc2 *mc2, anax_server **server)
{
    struct context *context = mc2->context;
    pthread_mutex_lock(&mc2->block->launch->mutex);
    const anax_status status = context->batches ? ANAX_OK : make_batches_locked(mc2);
    pthread_mutex_unlock(&mc2->block->launch->mutex);
    TRY(status);
    if (context->posters != mc2->posters || context->queues != mc2->queues)
        return REFUSE("the tiling has %u blocks of %u queues, but an earlier one had %u of %u",
                      mc2->posters, mc2->queues, context->posters, context->queues);
    *server = context->batches;
    return ANAX_OK;
}

anax_status session_collectives(anax_mc2 *mc2, anax_server **server)
{
    anax_comm *twin;
    *server = mc2->context->collectives;
    if (*server)
        return ANAX_OK;
    TRY(group_take_twin(mc2->group, &twin));
    const anax_status status = anax_server_create(twin, NULL, server);
    if (status == ANAX_OK)
        mc2->context->collectives = *server;
    else
        group_return_twin(mc2->group);
    return status;
}

/* ---- Ending ---- */

/* The queues that a block posts to, as they were at one moment. */
struct posts {
    const struct context *context;
    anax_server *collectives;
    int slot;
};

static struct posts posts_locked(const struct context *context, const struct block *block)
{
    return (struct posts){context, context->lead == block ? context->collectives : NULL,
                          context->batches ? slot_of(context, context->posters, block) : -1};
}

static anax_status finalize_posts(struct posts posts, uint32_t flags)
{
    if (posts.collectives)
        TRY(anax_server_finalize(posts.collectives, 0, flags));
    return posts.slot < 0 ? ANAX_OK : finalize_slot(posts.context, (uint32_t)posts.slot, flags);
}

static anax_status finalize(anax_mc2 *mc2, bool waits, const char *site)
{
    TRY(session_check_open(mc2));
    TRY(strict_check_finalize(mc2, waits));
    struct launch *launch = mc2->block->launch;
    strict_note_use(mc2, "Finalize", site);
    pthread_mutex_lock(&launch->mutex);
    mc2->is_finalized = true;
    const struct posts posts = posts_locked(mc2->context, mc2->block);
    pthread_cond_broadcast(&launch->changed);
    pthread_mutex_unlock(&launch->mutex);
    /* All end before any is waited for, since a barrier on one may wait for another. */
    TRY(finalize_posts(posts, ANAX_SERVER_NO_WAIT));
    return waits ? finalize_posts(posts, 0) : ANAX_OK;
}

void anax_mc2_finalize(anax_mc2 *mc2, int waits, anax_kernel_site site)
{
    block_result("Finalize", site, finalize(mc2, waits, site_text(site)), 0);
}

anax_status sessions_end_locked(struct block *block)
{
    for (int i = 0; i < ANAX_KERNEL_CONTEXTS; i++)
        TRY(finalize_posts(posts_locked(&block->launch->contexts[i], block), ANAX_SERVER_NO_WAIT));
    return ANAX_OK;
}

static anax_status check_calls(const struct context *context)
{
    const struct launch *launch = context->lead->launch;
    const ptrdiff_t index = context - launch->contexts;
    const anax_mc2 *lead = context->lead->sessions[index];
    for (uint32_t i = 0; i < launch->block_count; i++) {
        const anax_mc2 *mc2 = launch->blocks[i].sessions[index];
        const int posted = lead ? lead->handles : 0;
        for (int handle = posted; mc2 && handle < mc2->handles; handle++)
            if (!mc2->tasks[handle].server)
                return NOT_NOW("%s block %u prepared handle %d, but %s block %u, which posts, "
                               "did not",
                               kind_name(mc2->block->view.kind), mc2->block->view.index, handle,
                               kind_name(context->lead->view.kind), context->lead->view.index);
    }
    return strict_check_uses(context);
}

/* A kernel need not wait for its tasks, but to the checker a round that nobody has waited for looks
 * like a notify left set. Their failures come with the server's end. */
static void await_tasks(const struct context *context)
{
    const struct launch *launch = context->lead->launch;
    for (uint32_t i = 0; i < launch->block_count; i++) {
        const anax_mc2 *mc2 = launch->blocks[i].sessions[context - launch->contexts];
        for (int handle = 0; mc2 && handle < mc2->handles; handle++) {
            const struct task *task = &mc2->tasks[handle];
            if (task->committed)
                anax_server_wait_until_at(task->server, task->handle, task->committed,
                                          launch->site);
        }
    }
}

anax_status context_close(struct context *context)
{
    struct failure first;
    if (!context->lead) /* nothing was posted */
        return ANAX_OK;
    failure_capture(&first, check_calls(context));
    await_tasks(context);
    anax_server *servers[] = {context->batches, context->collectives};
    for (size_t i = 0; i < LENGTH(servers); i++) {
        const anax_status status = anax_server_destroy(servers[i]);
        if (first.status == ANAX_OK)
            failure_capture(&first, status);
    }
    if (context->collectives)
        group_return_twin(context->group);
    return failure_raise(&first);
}
