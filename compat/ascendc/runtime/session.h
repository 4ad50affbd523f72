/* The state behind one block's AscendC::Hccl.
 *
 * Each block numbers its Prepare calls, and that number is the handle. The lead posts them all, and
 * the others look its tasks up by number. Only in BatchWrite may several blocks post their own. */
#ifndef ANAX_ASCENDC_RUNTIME_SESSION_H
#define ANAX_ASCENDC_RUNTIME_SESSION_H

#include "runtime/launch.h"

/* What a block has seen of a task, whoever posted it. */
struct progress {
    uint32_t waits;
    uint32_t steps[2]; /* that Iterate has given, without and with waiting */
};

struct anax_mc2 {
    struct block *block;
    struct context *context;
    struct group *group;
    anax_hccl_generation strict;
    anax_core_kind lead_kind;
    uint64_t lead_index;

    const char *init_tiling;
    struct tiling tilings[COMMANDS]; /* the last of each type; zeros if there is none */
    bool has_tiling, is_silent;
    uint32_t posters, queues; /* at least 1 */

    int handles;
    int last_waited;
    bool is_finalized; /* written under the launch's mutex */
    bool has_collectives;
    uint32_t gate_count;
    const struct task *gates[MOST_HANDLES]; /* from InterHcclGroupSync */
    struct task tasks[MOST_HANDLES];        /* those that this block has posted */
    struct progress progress[MOST_HANDLES];
};

/* ---- session.c ---- */

/* For a call that needs InitV2, and one that also needs SetCcTilingV2 and no Finalize. */
anax_status session_check(const anax_mc2 *mc2);
anax_status session_check_open(const anax_mc2 *mc2);

/* Settles which block is the lead, and says whether that is this one. */
anax_status session_elect(anax_mc2 *mc2, bool *is_lead);

/* Give the context's servers, which are made at their first use. The first is the lead's alone. */
anax_status session_collectives(anax_mc2 *mc2, anax_server **server);
anax_status session_batches(anax_mc2 *mc2, anax_server **server);

/* The server's number for this block's `queue`; -1 if the block posts no batches. */
anax_status session_find_queue(anax_mc2 *mc2, uint32_t queue, int *index);

/* Finalizes the queues of a block that has returned. */
anax_status sessions_end_locked(struct block *block);

/* Waits for all tasks, after all blocks have returned. */
anax_status context_close(struct context *context);

/* ---- prepare.c ---- */

/* Enclose a Prepare call. `task` is NULL on a block that does not post it. */
anax_status prepare_begin(anax_mc2 *mc2, bool *is_lead);
anax_status prepare_end(anax_mc2 *mc2, const struct task *task, bool commits, const char *site);

/* What the call returns: its handle, or -1. */
int32_t prepare_result(const anax_mc2 *mc2, const char *call, anax_kernel_site site,
                       anax_status status);

/* ---- batch.c ---- */

/* The writes of AlltoAllvWrite, on the lead. */
anax_status prepare_window_writes(anax_mc2 *mc2, const anax_mc2_task *given,
                                  anax_server_handle *handle);

/* ---- run.c ---- */

/* Releases the next round of a task of this block. */
anax_status task_commit(anax_mc2 *mc2, struct task *task, const char *site);

#endif
