/* The keeper: the parent of the ranks, and the heir of every process that they orphan.
 *
 * When its socket to the launcher closes, for whatever reason, it kills them all and exits. It
 * prints nothing, so a full pipe cannot hold it up. */
#ifndef ANAX_CLI_LAUNCH_KEEPER_H
#define ANAX_CLI_LAUNCH_KEEPER_H

#include "launch/binding.h"
#include "launch/launch.h"
#include "launch/relay.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

struct rank_setup {
    const struct launch_options *options;
    const struct cpu_mask *shares; /* one per rank; NULL leaves them unbound */
    struct relay *relay;           /* NULL unless output is tagged */
    /* As the launcher found them, before it changed its own. */
    sigset_t signal_mask;
    struct rlimit file_limit;
};

struct keeper_event {
    enum { RANK_ENDED, RANK_NOT_STARTED, RANK_NOT_EXECUTED } kind;
    int rank;
    int detail; /* the wait status of a rank that ended; otherwise errno */
};

/* The launcher's handle. */
struct keeper {
    pid_t pid;
    int socket; /* readable when there is an event */
    bool launcher_is_heir;
};

/* Forks the keeper, which waits to be given the job's ticket. */
struct keeper keeper_create(const struct rank_setup *setup);

void keeper_start_ranks(const struct keeper *keeper, const char *ticket);
void keeper_signal_ranks(const struct keeper *keeper, int number);

/* Returns false if the keeper has died. */
bool keeper_receive(const struct keeper *keeper, struct keeper_event *event);

/* Returns when no process of the job is left. */
void keeper_destroy(struct keeper *keeper);

#endif
