/* A running kernel: its blocks, and its use of each communicator. */
#ifndef ANAX_ASCENDC_RUNTIME_LAUNCH_H
#define ANAX_ASCENDC_RUNTIME_LAUNCH_H

#include "runtime/group.h"
#include "runtime/tiling.h"

#include <anax/server.h>
#include <stdatomic.h>

enum { MOST_HANDLES = INT8_MAX + 1, CACHED_SITES = 32 };
enum scope { AMONG_ALL, AMONG_AIV, SCOPES };

/* Prepared work. Once `server` is set, under the launch's mutex, only `committed` changes. */
struct task {
    anax_server *server;
    anax_server_handle handle;
    int queue;
    uint32_t rounds; /* as the server counts them: `repeat` times the parts of each */
    uint32_t repeat;
    uint32_t step;
    uint32_t gates;            /* how many of its block's hold it */
    uint32_t committed;        /* the posting block's alone */
    anax_server_handle writes; /* of AlltoAllvWrite, which precede the barrier that `handle` is */
    int32_t token;             /* what that barrier reduces */
};

/* A call that belongs on the kind of block that prepares. */
struct use {
    const char *call, *site;
};

/* One communicator in one launch. Its address is what GetHcclContext gives. The launch's mutex
 * guards all but `group`. */
struct context {
    struct group *group;
    struct block *lead; /* the block that posts, from the first Prepare on */
    anax_server *collectives;
    anax_server *batches; /* with `queues` for each of the first `posters` blocks */
    uint32_t posters, queues;
    unsigned preparing_kinds; /* a bit for each anax_core_kind */
    struct use uses[ANAX_CORE_AIC + 1];
};

struct block {
    anax_block_view view;
    struct launch *launch;
    pthread_t thread;
    /* They only show a recording the order that the mutex gives. */
    anax_notify *arrivals[SCOPES];
    struct cached_site {
        anax_kernel_site site;
        const char *text;
    } sites[CACHED_SITES];

    /* Under the launch's mutex. */
    struct anax_mc2 *sessions[ANAX_KERNEL_CONTEXTS];
    uint64_t barriers[SCOPES];
    bool has_ended;
};

struct launch {
    anax_launch_spec spec;
    const char *site;
    anax_hccl_generation strict;
    uint8_t *tiling, *workspace;
    anax_notify *started, *ended;
    uint32_t aic_count, block_count; /* the AIC blocks come first */
    struct block *blocks;
    atomic_bool has_failed;

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct failure failure; /* the first */
    struct context contexts[ANAX_KERNEL_CONTEXTS];
    struct barrier {
        uint32_t arrived;
        uint64_t passed;
    } barriers[SCOPES];
    void *flushed_lines; /* a tsearch tree of their addresses */
    bool is_all_flushed, has_warned_of_flush;
};

/* ---- launch.c ---- */

/* Makes the last error the launch's failure, if that is its first, and wakes whatever waits. */
void launch_fail(struct launch *launch, anax_status status);
anax_status launch_health(struct launch *launch);

/* NULL if the launch has no such block. */
struct block *launch_block(struct launch *launch, anax_core_kind kind, uint64_t index);

/* ---- block.c ---- */

/* NULL outside a kernel. */
struct block *this_block(void);
void block_enter(struct block *block);

/* "file:line", which lives as long as the process; NULL if there is no memory. */
const char *site_text(anax_kernel_site site);
const char *kind_name(anax_core_kind kind);

/* The end of a kernel's call: gives `value`, or fails the launch and gives -1. */
int32_t block_result(const char *call, anax_kernel_site site, anax_status status, int32_t value);

/* Whether some block has flushed the cache line that holds `address`. */
bool is_flushed_locked(const struct launch *launch, uintptr_t address);

#endif
