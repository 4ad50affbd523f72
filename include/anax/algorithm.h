/* Algorithms: the operators behind the collectives, by name. Yours are selected like Anax's own. */
#ifndef ANAX_ALGORITHM_H
#define ANAX_ALGORITHM_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

typedef enum anax_collective {
    ANAX_ALLREDUCE = 0,
    ANAX_REDUCE = 1,
    ANAX_BROADCAST = 2,
    ANAX_ALLGATHER = 3,
    ANAX_ALLGATHERV = 4,
    ANAX_REDUCE_SCATTER = 5,
    ANAX_REDUCE_SCATTERV = 6,
    ANAX_GATHER = 7,
    ANAX_GATHERV = 8,
    ANAX_SCATTER = 9,
    ANAX_SCATTERV = 10,
    ANAX_ALLTOALL = 11,
    ANAX_ALLTOALLV = 12,
    ANAX_BARRIER = 13
} anax_collective;

/* "allreduce", "reduce_scatterv" and so on; NULL past the last value. */
ANAX_API const char *anax_collective_name(anax_collective collective);

/* The checked arguments of one call. May grow. */
typedef struct anax_arguments {
    anax_collective collective;
    anax_dtype type;
    anax_op op;
    int root;
    const void *send; /* a broadcast has send == recv */
    void *recv;
    size_t count; /* the count or the block; for a V collective, this rank's own count */
    /* The layout of a V collective's `send` or `recv`, offsets filled in; otherwise NULL. */
    const size_t *send_counts;
    const size_t *send_offsets;
    const size_t *recv_counts;
    const size_t *recv_offsets;
} anax_arguments;

/* The algorithm reduces in rank order and rounds once, so deterministic mode may use it. */
#define ANAX_KEEPS_ORDER 1U

typedef struct anax_algorithm {
    size_t size;      /* sizeof(anax_algorithm) */
    const char *name; /* 1 to 31 of a-z, 0-9 and _; copied */
    /* The body of a collective operator (operator.h). It must handle every rank count, a count of
     * zero and the call's in-place form. Collectives that it calls on `stream` use built-in
     * algorithms, so it can hand such cases back. */
    anax_status (*run)(anax_comm *comm, const anax_arguments *arguments, anax_stream *stream);
    anax_collective collective;
    uint32_t flags; /* ANAX_KEEPS_ORDER or 0 */
} anax_algorithm;

/* Adds an algorithm to this process. Every rank registers it before making a communicator that
 * names it. It runs only when named. Registering the same one again is harmless. */
ANAX_API anax_status anax_algorithm_register(const anax_algorithm *algorithm);

/* The name of algorithm `index` of a collective, built-in ones first; NULL past the last. */
ANAX_API const char *anax_algorithm_name(anax_collective collective, int index);

/* Replaces the communicator's choice of algorithms, in the syntax of ANAX_ALGO: "ring", or
 * "allreduce=ring,broadcast=binomial". NULL, "" or "auto" leaves it to Anax. It applies to later
 * calls, and all ranks make the change between the same two calls. */
ANAX_API anax_status anax_comm_set_algorithm(anax_comm *comm, const char *choice);

/* The algorithm that a call would use. `count` is as in the call; for anax_allgatherv and
 * anax_reduce_scatterv it is the largest block, and the other V collectives ignore it. */
ANAX_API anax_status anax_comm_algorithm(anax_comm *comm, anax_collective collective, size_t count,
                                         anax_dtype type, const char **name);

ANAX_END_DECLS

#endif
