/* Visiting a desk (desk.h) from the service thread, for as long as need be. Everything here runs
 * with LOCK_SERVICE held, and the owner holds the service (service_acquire) while a dial is open.
 * A dial has no deadline of its own. */
#ifndef ANAX_BOOT_DIAL_H
#define ANAX_BOOT_DIAL_H

#include "boot/approach.h"
#include "boot/connection.h"

/* The owner sets the first four and zeroes the rest. Callbacks come only from the service thread,
 * and may close, reopen or free the dial. */
struct dial {
    struct pass pass;
    void (*on_connected)(struct dial *dial); /* optional */
    /* `body` is aligned for any type, and has at most MOST_REQUEST_BYTES. */
    void (*on_frame)(struct dial *dial, uint32_t kind, const void *body, size_t bytes);
    /* The dial is closed by now, and the last error has `why` in words. */
    void (*on_closed)(struct dial *dial, enum answer why);

    bool is_open;
    bool was_connected; /* since it was last opened */
    int way;
    enum answer local;
    struct approach approach;
    struct connection connection;
};

/* Tries the ways of the pass one after another. Fails only for a lack on this side; anything else
 * comes by callback. */
anax_status dial_open(struct dial *dial);

/* Never blocks. What is sent before the desk has admitted it waits. Does nothing if it is closed.
 */
void dial_send(struct dial *dial, uint32_t kind, const void *body, size_t bytes);

/* No callback follows. What the socket has not taken is lost. Harmless if it is closed. */
void dial_close(struct dial *dial);

#endif
