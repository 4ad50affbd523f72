/* The sockets at which the service takes visitors. Each leads to all desks. Everything here runs
 * with LOCK_SERVICE held. */
#ifndef ANAX_BOOT_LISTENER_H
#define ANAX_BOOT_LISTENER_H

#include "boot/token.h"

struct listener;

/* Listens on TCP at `address`; on every interface if that has no family. If its port is 0, the
 * kernel chooses one, which is filled in. Callers that ask for the same share one listener. They
 * hold the service (service_acquire) until they release it. */
anax_status listener_acquire(struct address *address, struct listener **listener);

/* Connections that were made stay open. NULL is allowed. */
void listener_release(struct listener *listener);

/* ---- For the service thread ---- */

anax_status listener_open_local(const struct token *name, struct listener **listener);

/* Accepting pauses while there is no room for visitors. Returns whether it still does. */
bool listeners_resume(void);

/* Whether the pause is for want of descriptors. */
bool listeners_are_starved(void);

void listeners_forget(void);

#endif
