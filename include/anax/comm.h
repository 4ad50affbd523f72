/* Communicators: groups of ranks, each a process or a thread.
 *
 * Every rank makes a communicator's collective calls in the same order, from one thread at a time.
 * Everything else may be called from any thread. Handles do not survive fork(): in the child they
 * return ANAX_ERR_STATE. */
#ifndef ANAX_COMM_H
#define ANAX_COMM_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

/* Tells ranks where to meet. It holds a secret: whoever has it can join. */
typedef struct anax_id {
    unsigned char bytes[256];
} anax_id;

/* Called every few milliseconds on a thread that is kept waiting for the communicator's start-up,
 * or for one of its tasks, queued ones included. Returning non-zero aborts the communicator. It
 * must not wait on Anax itself. */
typedef int (*anax_wait_hook)(void *context);

/* Start from ANAX_CONFIG_INIT. A field left zero takes its value from the settings. */
typedef struct anax_config {
    size_t size;           /* sizeof(anax_config) */
    double timeout;        /* for start-up and for each wait; see ANAX_TIMEOUT */
    const char *algorithm; /* see ANAX_ALGO; the same on all ranks */
    anax_wait_hook wait_hook;
    void *wait_context;
    uint64_t flags;        /* ANAX_DETERMINISTIC or 0; the same on all ranks */
    double start_timeout;  /* for start-up, in place of `timeout` */
    const char *interface; /* see ANAX_INTERFACE */
} anax_config;

/* Reduce in rank order, ((x0 op x1) op x2) ..., whatever the size and the placement. */
#define ANAX_DETERMINISTIC UINT64_C(1)

/* clang-format off */
#define ANAX_CONFIG_INIT {sizeof(anax_config), 0.0, NULL, NULL, NULL, 0, 0.0, NULL}
/* clang-format on */

/* Makes an id for one communicator. Send its bytes to every rank. The calling process brings the
 * ranks together, so it must live until they have all joined; it need not be one of them. Until
 * then it listens on a network port that the kernel picks. */
ANAX_API anax_status anax_id_create(anax_id *id);

/* The same with `interface` in place of ANAX_INTERFACE, unless it is NULL. */
ANAX_API anax_status anax_id_create_on(const char *interface, anax_id *id);

/* In the process that made the id: gives it up, so that ranks which wait with it fail. Needed only
 * for an id whose ranks will not all come; harmless for any other. */
ANAX_API anax_status anax_id_cancel(const anax_id *id);

/* Joins as `rank` of `size`, and returns when all have. `config` may be NULL. */
ANAX_API anax_status anax_comm_create(const anax_id *id, int rank, int size,
                                      const anax_config *config, anax_comm **comm);

/* Joins the job that started this process. Without a launcher that is a job of one rank. Each
 * call makes a new communicator. */
ANAX_API anax_status anax_comm_from_env(const anax_config *config, anax_comm **comm);

/* Joins at `root`, "HOST:PORT" or "[IPV6]:PORT", where rank 0 listens until all have come. The
 * others may come first. `secret` is any text that all ranks, and nobody else, have. */
ANAX_API anax_status anax_comm_connect(const char *root, const char *secret, int rank, int size,
                                       const anax_config *config, anax_comm **comm);

/* Gives every rank the `bytes` at `send` of all ranks, in rank order. Returns 0 for success. */
typedef int (*anax_allgather_callback)(const void *send, void *recv, size_t bytes, void *context);

/* Joins by means of the caller's own allgather, which is called on this thread before this returns,
 * equally often on every rank. What it carries is as secret as an id. No timeout covers it. */
ANAX_API anax_status anax_comm_from_allgather(anax_allgather_callback allgather, void *context,
                                              int rank, int size, const anax_config *config,
                                              anax_comm **comm);

/* The colour of a rank that joins no new communicator. */
#define ANAX_NO_COLOR (-1)

/* Collective. Ranks of one colour (0 or more) form a communicator, ordered by key and then by old
 * rank; ANAX_NO_COLOR gets NULL. A NULL `config` inherits the parent's. */
ANAX_API anax_status anax_comm_split(anax_comm *parent, int color, int key,
                                     const anax_config *config, anax_comm **comm);

/* Makes a communicator whose rank i is the parent's ranks[i]. Only those ranks take part, all with
 * the same list; any other rank that calls gets NULL at once. Ranks that share several lists make
 * them in the same order. */
ANAX_API anax_status anax_comm_subset(anax_comm *parent, const int *ranks, int count,
                                      const anax_config *config, anax_comm **comm);

/* Waits for this rank's queued work on the communicator, then frees it with its channels and
 * windows. Abort first if that work may never be answered. It does not wait for peers to destroy
 * theirs, and works after a failure. NULL is allowed. */
ANAX_API anax_status anax_comm_destroy(anax_comm *comm);

/* Makes pending and later calls fail with ANAX_ERR_ABORTED, on every rank. Safe from any thread;
 * waits for nobody. `reason` may be NULL. */
ANAX_API anax_status anax_comm_abort(anax_comm *comm, const char *reason);

/* ANAX_OK, or the sticky failure. Does not wait. */
ANAX_API anax_status anax_comm_status(anax_comm *comm);

/* -1 if `comm` is NULL. */
ANAX_API int anax_comm_rank(const anax_comm *comm);
ANAX_API int anax_comm_size(const anax_comm *comm);

/* Levels of locality, nearest first. Each divides the ranks into domains, and a domain lies within
 * one domain of the next level. */
typedef enum anax_layer {
    ANAX_LAYER_CACHE = 0, /* ranks that share a last-level cache */
    ANAX_LAYER_NUMA = 1,
    ANAX_LAYER_HOST = 2, /* ranks that share memory */
    /* The network's levels. Where the ranks' places are unknown, each host counts as a router, a
     * chassis and a group of its own. */
    ANAX_LAYER_ROUTER = 3,
    ANAX_LAYER_CHASSIS = 4,
    ANAX_LAYER_GROUP = 5
} anax_layer;

/* Gives the domain of every rank, numbered from 0 in order of lowest rank, and how many domains
 * there are. All ranks get the same answer. The array lives as long as the communicator. */
ANAX_API anax_status anax_comm_domains(const anax_comm *comm, anax_layer layer,
                                       const int **domain_of_rank, int *count);

/* Whether the layer's domains were found out, and are not merely stand-ins. */
ANAX_API int anax_comm_knows_layer(const anax_comm *comm, anax_layer layer);

ANAX_END_DECLS

#endif
