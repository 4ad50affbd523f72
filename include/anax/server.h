/* Servers: worker threads that communicate while the program computes.
 *
 * Prepare describes some rounds of work on one of the server's queues, and gives a handle. Commit
 * releases the next round, and wait waits for the next. A queue runs its rounds in the order of
 * their commits. Queues are independent until a barrier joins them.
 *
 * Any number of threads may post at once, with no lock, each to queues of its own. To post is to
 * prepare, commit, follow, finalize or place a barrier; two threads that do so on one queue at the
 * same moment get ANAX_ERR_STATE. Committing a collective's round is a collective call: all ranks
 * make them in the same order, from one thread at a time.
 *
 * A round that fails, fails the communicator. Misuse is refused and changes nothing. */
#ifndef ANAX_SERVER_H
#define ANAX_SERVER_H

#include <anax/algorithm.h>
#include <anax/batch.h>

ANAX_BEGIN_DECLS

typedef struct anax_server anax_server;

/* Names prepared work until its last anax_server_wait or its release. It is then stale, and using
 * it is an error. Never 0. */
typedef uint64_t anax_server_handle;

enum { ANAX_MAX_QUEUES = 1024, ANAX_MAX_WORKERS = 64 }; /* of one server */

typedef struct anax_server_config {
    size_t size; /* sizeof(anax_server_config) */
    int queues;  /* 0 for one */
    int workers; /* 0 for one. Queue q belongs to worker q % workers */
    /* The in and out windows. Either give a size, and the server makes both and destroys them at
     * its end; or give windows of yours; or do without. Items may name any window. */
    size_t window_bytes;
    anax_window *in;
    anax_window *out;
} anax_server_config;

/* Collective if it makes windows, and otherwise local. `config` may be NULL. */
ANAX_API anax_status anax_server_create(anax_comm *comm, const anax_server_config *config,
                                        anax_server **server);

/* Finalizes all queues and waits for them, then frees the server whatever that returned. Call it
 * before anax_comm_destroy, when no other thread uses the server. NULL is allowed. */
ANAX_API anax_status anax_server_destroy(anax_server *server);

/* -1 if `server` is NULL. */
ANAX_API int anax_server_queues(const anax_server *server);

/* Where the part of `rank` starts; NULL if there is no such rank or window. */
ANAX_API void *anax_server_window_in(const anax_server *server, int rank);
ANAX_API void *anax_server_window_out(const anax_server *server, int rank);

/* ---- Prepare ----
 *
 * Descriptions are checked and copied at once; data is read when a round runs. */

/* A flag of every prepare: commit all the rounds now. `handle` may then be NULL, which leaves the
 * waiting to a barrier or to anax_server_finalize. */
#define ANAX_SERVER_COMMIT 1U

/* A collective in `repeat` rounds. With c = count and S = stride, round k moves c elements from
 * and to these indices, for all ranks i and j:
 *
 *   ANAX_ALLREDUCE        recv_j[k*c]       = op over i of send_i[k*c]
 *   ANAX_ALLGATHER        recv_j[i*S + k*c] = send_i[k*c]
 *   ANAX_REDUCE_SCATTER   recv_j[k*c]       = op over i of send_i[j*S + k*c]
 *   ANAX_ALLTOALL         recv_j[i*S + k*c] = send_i[j*S + k*c]
 *
 * ANAX_ALLTOALLV takes the arrays instead, and each offset grows by its own count per round. The
 * rules of collectives.h hold for every round. */
typedef struct anax_rounds_spec {
    size_t size; /* sizeof(anax_rounds_spec) */
    anax_collective collective;
    anax_dtype type;
    anax_op op;
    uint32_t repeat; /* 0 for one */
    const void *send;
    void *recv;
    size_t count;
    size_t stride; /* 0 for `count`, and otherwise no less */
    const size_t *send_counts;
    const size_t *send_offsets;
    const size_t *recv_counts;
    const size_t *recv_offsets;
    /* For the two all-to-alls on n ranks: if not 0, each round is cut into ceil(n / step) parts,
     * which count as rounds themselves. Part p sends to rank + d and receives from rank - d, modulo
     * n, for each d from p * step to below both (p + 1) * step and n. */
    uint32_t step;
    /* For those and ANAX_ALLGATHER: if not 0, leave this rank's own block of `recv` alone. Neither
     * this nor `step` works in place, and all ranks give the same. */
    uint32_t skips_own_block;
} anax_rounds_spec;

ANAX_API anax_status anax_server_prepare(anax_server *server, int queue,
                                         const anax_rounds_spec *spec, uint32_t flags,
                                         anax_server_handle *handle);

/* One round of writes or reads; see batch.h. An arrival notify belongs to the first queue of the
 * server that names it. */
ANAX_API anax_status anax_server_prepare_items(anax_server *server, int queue,
                                               const anax_batch_spec *spec, uint32_t flags,
                                               anax_server_handle *handle);

/* The same for a batch that was checked before, posted once in each round. */
ANAX_API anax_status anax_server_prepare_batch(anax_server *server, int queue, anax_batch *batch,
                                               uint32_t repeat, uint32_t flags,
                                               anax_server_handle *handle);

/* ---- Run ---- */

/* Releases the next round, and returns without waiting. Its buffers are Anax's until it ends. */
#define anax_server_commit(server, handle) anax_server_commit_at(server, handle, ANAX_HERE)
ANAX_API anax_status anax_server_commit_at(anax_server *server, anax_server_handle handle,
                                           const char *site);

/* Waits for the next round, helping with it. That round must have been committed. Handles may be
 * waited for in any order, each by one thread at a time. */
#define anax_server_wait(server, handle) anax_server_wait_at(server, handle, ANAX_HERE)
ANAX_API anax_status anax_server_wait_at(anax_server *server, anax_server_handle handle,
                                         const char *site);

/* Waits until `rounds` rounds have ended in all, even if another thread has yet to commit them. Any
 * number of threads may do so, and the handle stays good. */
#define anax_server_wait_until(server, handle, rounds)                                             \
    anax_server_wait_until_at(server, handle, rounds, ANAX_HERE)
ANAX_API anax_status anax_server_wait_until_at(anax_server *server, anax_server_handle handle,
                                               uint32_t rounds, const char *site);

/* Gives how many rounds have ended, or the failure of one. Does not wait. Any thread may ask. */
ANAX_API anax_status anax_server_query(anax_server *server, anax_server_handle handle,
                                       uint32_t *rounds);

/* Gives up a handle whose rounds have all been committed, without waiting for them. */
ANAX_API anax_status anax_server_release(anax_server *server, anax_server_handle handle);

/* Holds the queue, not the caller, until every queue has come to its barrier of the same number or
 * to its end. What any queue ran before the barrier thus precedes what any runs after it. */
#define anax_server_barrier(server, queue) anax_server_barrier_at(server, queue, ANAX_HERE)
ANAX_API anax_status anax_server_barrier_at(anax_server *server, int queue, const char *site);

/* Holds the queue until all rounds of `handle` have ended. They may be another server's, on another
 * communicator, and need not have been committed yet. */
#define anax_server_follow(server, queue, leader, handle)                                          \
    anax_server_follow_at(server, queue, leader, handle, ANAX_HERE)
ANAX_API anax_status anax_server_follow_at(anax_server *server, int queue, anax_server *leader,
                                           anax_server_handle handle, const char *site);

enum { ANAX_ALL_QUEUES = -1 };

/* A flag of anax_server_finalize. */
#define ANAX_SERVER_NO_WAIT 2U

/* Ends a queue, or all: nothing more can be posted there. Then waits for their work, and returns
 * its first failure. It may be called again, such as to wait later.
 *
 * Rounds that were never committed are dropped, and that is ANAX_ERR_STATE. If peers could be
 * waiting for them, as for a collective or a notify, the communicator is aborted too. */
ANAX_API anax_status anax_server_finalize(anax_server *server, int queue, uint32_t flags);

ANAX_END_DECLS

#endif
