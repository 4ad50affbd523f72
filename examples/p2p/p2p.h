/* Send and Receive, written on Anax's public primitives. docs/tutorial.md explains them. */
#ifndef P2P_H
#define P2P_H

#include <anax/anax.h>

enum { P2P_CHUNK_BYTES = 256 * 1024 };

/* Collective: makes the window that messages pass through. It is freed with the communicator. */
anax_status p2p_window_create(anax_comm *comm, anax_window **window);

/* Both run now if `stream` is NULL, and are queued otherwise. Messages between two ranks match in
 * call order, and a send ends when its receiver has read all of it. */
anax_status p2p_send(anax_comm *comm, anax_window *window, const void *buffer, size_t bytes,
                     int peer, anax_stream *stream);
anax_status p2p_recv(anax_comm *comm, anax_window *window, void *buffer, size_t bytes, int peer,
                     anax_stream *stream);

#endif
