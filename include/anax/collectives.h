/* Collectives. All ranks call them in the same order, with the same count, type, operator and root;
 * if not, they get ANAX_ERR_MISMATCH. A rank that needs nothing from the others, such as the root
 * of a small broadcast, may learn of that in a later call.
 *
 * With a NULL stream a call returns when this rank's part is done. Counts and offsets are in
 * elements, and a block is the count per rank. Buffers are aligned to their element, and may be
 * NULL where they hold nothing. `send` and `recv` must not overlap, except exactly as each call's
 * "in place" says. A call whose name ends in v is in place as the one without is. Its arrays have
 * one entry per rank and are copied; NULL offsets mean that the blocks are packed in rank order.
 *
 * A refused call was never made: the other ranks wait for this one's next. */
#ifndef ANAX_COLLECTIVES_H
#define ANAX_COLLECTIVES_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

/* Returns when every rank has called it. */
ANAX_API anax_status anax_barrier(anax_comm *comm, anax_stream *stream);

/* Every rank gets the reduction of all ranks' `send`, with the same bits.
 * In place: send == recv. */
ANAX_API anax_status anax_allreduce(anax_comm *comm, const void *send, void *recv, size_t count,
                                    anax_dtype type, anax_op op, anax_stream *stream);

/* The same on the root alone; `recv` is ignored elsewhere. In place: send == recv. */
ANAX_API anax_status anax_reduce(anax_comm *comm, const void *send, void *recv, size_t count,
                                 anax_dtype type, anax_op op, int root, anax_stream *stream);

/* Every rank gets the root's `buffer`. */
ANAX_API anax_status anax_broadcast(anax_comm *comm, void *buffer, size_t count, anax_dtype type,
                                    int root, anax_stream *stream);

/* Block i of `recv` gets rank i's `send`. In place: `send` is this rank's block of `recv`. */
ANAX_API anax_status anax_allgather(anax_comm *comm, const void *send, void *recv, size_t block,
                                    anax_dtype type, anax_stream *stream);

/* Rank i sends counts[i] elements. All ranks give the same counts; offsets are their own. */
ANAX_API anax_status anax_allgatherv(anax_comm *comm, const void *send, void *recv,
                                     const size_t *counts, const size_t *offsets, anax_dtype type,
                                     anax_stream *stream);

/* Rank i gets the reduction of all ranks' block i. In place: `recv` is this rank's block of
 * `send`. The other blocks of `send` are never changed. */
ANAX_API anax_status anax_reduce_scatter(anax_comm *comm, const void *send, void *recv,
                                         size_t block, anax_dtype type, anax_op op,
                                         anax_stream *stream);

/* Rank i gets counts[i] elements. All ranks give the same counts; offsets are their own. */
ANAX_API anax_status anax_reduce_scatterv(anax_comm *comm, const void *send, void *recv,
                                          const size_t *counts, const size_t *offsets,
                                          anax_dtype type, anax_op op, anax_stream *stream);

/* Block i of the root's `recv` gets rank i's `send`; `recv` is ignored elsewhere. In place: the
 * root's `send` is its block of `recv`. */
ANAX_API anax_status anax_gather(anax_comm *comm, const void *send, void *recv, size_t block,
                                 anax_dtype type, int root, anax_stream *stream);

/* Each rank sends its own `count`, which must be the root's counts[rank]. Only the root's arrays
 * are read. */
ANAX_API anax_status anax_gatherv(anax_comm *comm, const void *send, size_t count, void *recv,
                                  const size_t *counts, const size_t *offsets, anax_dtype type,
                                  int root, anax_stream *stream);

/* Rank i gets block i of the root's `send`; `send` is ignored elsewhere. In place: the root's
 * `recv` is its block of `send`. */
ANAX_API anax_status anax_scatter(anax_comm *comm, const void *send, void *recv, size_t block,
                                  anax_dtype type, int root, anax_stream *stream);

/* Each rank gets its own `count`, which must be the root's counts[rank]. Only the root's arrays
 * are read. */
ANAX_API anax_status anax_scatterv(anax_comm *comm, const void *send, const size_t *counts,
                                   const size_t *offsets, void *recv, size_t count, anax_dtype type,
                                   int root, anax_stream *stream);

/* Block j of rank i's `send` becomes block i of rank j's `recv`. In place: send == recv. */
ANAX_API anax_status anax_alltoall(anax_comm *comm, const void *send, void *recv, size_t block,
                                   anax_dtype type, anax_stream *stream);

/* Rank i's send_counts[j] must be rank j's recv_counts[i]. In place: send == recv, with equal
 * counts and equal offsets. */
ANAX_API anax_status anax_alltoallv(anax_comm *comm, const void *send, const size_t *send_counts,
                                    const size_t *send_offsets, void *recv,
                                    const size_t *recv_counts, const size_t *recv_offsets,
                                    anax_dtype type, anax_stream *stream);

ANAX_END_DECLS

#endif
