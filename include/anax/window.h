/* Windows: memory of one rank that its peers may read and write.
 *
 * Each rank's part has its own range of local addresses, so an address alone names a rank and an
 * offset. Reach a peer's part through tasks (tasks.h): plain loads and stores work only within a
 * host, and are not recorded. */
#ifndef ANAX_WINDOW_H
#define ANAX_WINDOW_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

/* Collective and blocking, with the same size on all ranks. The memory starts as zeros and costs
 * only the pages that are touched. */
ANAX_API anax_status anax_window_create(anax_comm *comm, size_t bytes, anax_window **window);

/* Not collective. None of this rank's pending tasks may use the window, and no rank on another host
 * may use this rank's part any more. It may wait for the hosts of ranks that have used it, which
 * answer without a call; if that times out, the communicator fails. NULL is allowed. */
ANAX_API anax_status anax_window_destroy(anax_window *window);

/* Where the part of `rank` starts. It is aligned to a page. */
ANAX_API anax_status anax_window_address(anax_window *window, int rank, void **address);

/* The size of each rank's part; 0 if `window` is NULL. */
ANAX_API size_t anax_window_bytes(const anax_window *window);

/* The communicator's own window, which each collective operator has to itself. It holds at least
 * 2 MiB and cannot be destroyed. An operator touches a peer's part only after hearing from that
 * peer in the same call, and returns only when no peer will touch its own part any more. */
ANAX_API anax_window *anax_comm_scratch(anax_comm *comm);

/* Names a range of shareable memory to peers on the host. Plain bytes: post it. */
typedef struct anax_ref {
    uint64_t segment; /* 0 if the range is not shareable */
    uint64_t offset;
} anax_ref;

/* Inside an operator: lends a buffer to peers. The reference is empty unless the range lies in
 * memory from anax_mem_alloc, and holds until that is freed. Uses after the operator has returned
 * are yours to order, also against a failure. */
ANAX_API anax_status anax_lend(const void *buffer, size_t bytes, anax_ref *ref,
                               anax_stream *stream);

/* Inside an operator: gives a local address for `bytes` that `peer` has lent. It stays mapped as
 * long as the communicator. */
ANAX_API anax_status anax_borrow(int peer, anax_ref ref, size_t bytes, void **address,
                                 anax_stream *stream);

ANAX_END_DECLS

#endif
