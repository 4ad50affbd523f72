/* Going on after a communicator has failed. */
#ifndef ANAX_RECOVERY_H
#define ANAX_RECOVERY_H

#include <anax/comm.h>

ANAX_BEGIN_DECLS

/* Start from ANAX_SHRINK_OPTIONS_INIT. Times are in seconds, or ANAX_FOREVER. A field left zero
 * takes its default. */
typedef struct anax_shrink_options {
    size_t size; /* sizeof(anax_shrink_options) */
    /* How long to wait for a rank that runs, but has not called. By default, the old
     * communicator's timeout. */
    double timeout;
    /* How long to wait for a rank whose process does not answer: it is stopped or cut off. By
     * default 5, or `timeout` if that is less. */
    double silence;
    /* Fail rather than go on with fewer ranks. After a partition each side would form its own
     * communicator; more than half the old size rules that out. */
    int min_ranks;
    const anax_config *config; /* of the new communicator; NULL inherits the old one's */
} anax_shrink_options;

/* clang-format off */
#define ANAX_SHRINK_OPTIONS_INIT {sizeof(anax_shrink_options), 0.0, 0.0, 0, NULL}
/* clang-format on */

/* Makes a communicator of the ranks that call this, in their old order. Ranks that have died or
 * destroyed `comm` are left out at once, and others as `options` says, which may be NULL. Aborts
 * `comm` if it has not failed yet. Destroy it afterwards, whatever this returns.
 *
 * `old_ranks`, unless NULL, has room for all ranks of `comm`, and gets the old rank of each new
 * one. All members get the same list. One that dies at the last moment may still be on it; the new
 * communicator then fails and can be shrunk in turn. A rank that was left out and calls late gets
 * ANAX_ERR_PEER. A rank can try once for each communicator. */
ANAX_API anax_status anax_comm_shrink(anax_comm *comm, const anax_shrink_options *options,
                                      anax_comm **shrunk, int *old_ranks);

ANAX_END_DECLS

#endif
