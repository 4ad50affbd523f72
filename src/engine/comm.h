/* One rank's communicator. */
#ifndef ANAX_ENGINE_COMM_H
#define ANAX_ENGINE_COMM_H

#include "base/list.h"
#include "base/process.h"
#include "transport/transport.h"

#include <anax/comm.h>

enum { LAYERS = ANAX_LAYER_GROUP + 1, PEERS_PER_GROUP = 16 };

/* What all ranks agreed on about where they are. Virtual ranks share one. */
struct roster {
    int *domain_of_rank[LAYERS];
    int domains[LAYERS];
    bool is_known[LAYERS];
    const struct anax_machine *machine; /* the same on all ranks; NULL without one */
    struct anax_machine *owned_machine; /* that, if it ends with the roster */
    int cpus; /* that the ranks have between them; 0 if each has one to itself */
};

/* How a communicator waits. */
struct manners {
    double timeout; /* seconds, or ANAX_FOREVER */
    anax_wait_hook hook;
    void *hook_context;
};

struct channel_group {
    anax_channel *_Atomic channels[PEERS_PER_GROUP][LANES];
};

struct anax_window {
    anax_comm *comm;
    struct region *region;
    unsigned generation;
    struct link link;
};

struct anax_comm {
    int rank, size;
    unsigned generation;
    struct board *board;
    struct rank_page *page; /* this rank's */
    struct transport *transport;
    counter issued;                       /* collective calls so far, queued ones included */
    uint64_t last_queued;                 /* the number of the last one that went on a stream */
    uint64_t last_key;                    /* of the last one that began; see signature.h */
    size_t post_limit, remote_post_limit; /* within a host, and between hosts */
    struct manners manners;
    struct roster *roster;
    struct address address; /* at which other hosts reach this rank; none on one host */
    struct secret secret;   /* of the job; those of derived communicators are made from it */
    bool is_virtual;
    void *collectives; /* belongs to the layer above */
    anax_window scratch;

    spinlock turns_lock;
    struct link turns; /* see turn.h */

    counter queued, unqueued; /* tasks that were put on streams, and that have left them */
    pthread_mutex_t mutex;    /* for `windows`, and for opening channels */
    struct link windows;
    struct link link;
    struct channel_group *_Atomic groups[];
};

/* The value at which every counter starts. Tests move it to just below a wrap. */
extern uint64_t counter_origin;

/* Takes the transport, and shares the roster. */
anax_status comm_assemble(struct transport *transport, struct roster *roster,
                          const struct manners *manners, anax_comm **comm);
void comm_disassemble(anax_comm *comm);

/* For one that no communicator has taken. */
void transport_close(struct transport *transport);

/* Tells peers that this rank makes no more calls, once its queued ones are done. */
void comm_leave(anax_comm *comm);

/* `labels[layer][rank]` are any numbers that are equal within a domain. A layer above the
 * host may be NULL, for unknown: it is then divided like the layer below. */
anax_status roster_create(int size, const int *const labels[LAYERS], struct roster **roster);
void roster_destroy(struct roster *roster);

static inline anax_status check_comm(const anax_comm *comm)
{
    REQUIRE(comm);
    return check_generation(comm->generation, "communicator");
}

static inline anax_status check_rank(const anax_comm *comm, const char *name, int rank)
{
    if (UNLIKELY((unsigned)rank >= (unsigned)comm->size))
        return REFUSE("the %s is %d, but the ranks are 0 to %d", name, rank, comm->size - 1);
    return ANAX_OK;
}

/* Fails the communicator on all ranks for the reason in the last error, unless it has failed
 * already. Returns the first failure, which it makes the last error. */
COLD anax_status comm_fail(anax_comm *comm, anax_status status);

/* Makes the sticky failure the last error. The first time, it also tells other hosts, and logs it.
 */
COLD anax_status comm_failure(const anax_comm *comm);

/* The sticky failure, if it reaches the given call. */
static inline anax_status comm_health(const anax_comm *comm, uint64_t call)
{
    return UNLIKELY(board_fails(comm->board, call)) ? comm_failure(comm) : ANAX_OK;
}

#endif
