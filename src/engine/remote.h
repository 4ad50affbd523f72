/* Reaching ranks on other hosts. These wait where the fabric cannot go on, so they may park a
 * fiber. An address in a remote part of `window` names the peer, and has been checked. */
#ifndef ANAX_ENGINE_REMOTE_H
#define ANAX_ENGINE_REMOTE_H

#include "engine/task.h"
#include "transport/net/fabric.h"

/* `from` is free on return. The bytes land by a later flush, record or post to that peer. */
anax_status remote_write(anax_comm *comm, uint64_t call, const struct region *window, void *to,
                         const void *from, size_t bytes);
anax_status remote_write_reduce(anax_comm *comm, uint64_t call, const struct region *window,
                                void *to, const void *from, size_t bytes, anax_dtype type,
                                anax_op op);

/* `to` holds the bytes on return. */
anax_status remote_read(anax_comm *comm, uint64_t call, const struct region *window, void *to,
                        const void *from, size_t bytes);

/* Ends when the writes to `peer` so far have landed. */
anax_status remote_flush(anax_comm *comm, uint64_t call, int peer);

/* Waits for what a call of the fabric has left: a hurdle, which it then clears, or an operation,
 * which may be NULL. `status` is that call's. */
anax_status remote_settle(anax_comm *comm, uint64_t call, int peer, anax_status status,
                          struct hurdle *hurdle, struct operation *operation);

/* Puts a window out of the peers' reach. It waits for those that may have RMA under way, and leaves
 * the last error alone. */
void remote_conceal(anax_comm *comm, const struct region *window);

/* Waits, for at most `patience` seconds, until the peers have all that this rank sent them. */
void remote_leave(anax_comm *comm, double patience);

/* ---- In remote_move.c ---- */

/* Gives the operand of a checked move that lies on another host, or NULL, and refuses two. `comm`
 * may be NULL; it tells which operands of a virtual rank are remote, though none is given then. */
anax_status find_remote_operand(const anax_move_spec *spec, const anax_comm *comm,
                                const void **operand);

/* Carries out a move that has one. */
anax_status remote_move(anax_comm *comm, uint64_t call, const anax_move_spec *spec);

#endif
