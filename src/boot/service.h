/* The service thread: one per process while anything needs it, asleep until a descriptor is ready.
 *
 * Callbacks run on it with LOCK_SERVICE held, and must not block. Other threads take that lock
 * around the calls here, except where noted. */
#ifndef ANAX_BOOT_SERVICE_H
#define ANAX_BOOT_SERVICE_H

#include "base/process.h"
#include "boot/token.h"

/* Starts the thread if need be, and gives the name of its socket. Takes the lock itself. */
anax_status service_acquire(struct token *name);

/* The last release stops the thread. Takes the lock itself. */
void service_release(void);

/* Fails if `name` is this process's own service, and that cannot accept connections. */
anax_status service_check(const struct token *name);

/* The same two from a callback. */
void service_retain_locked(void);
void service_release_locked(void);

struct watch {
    int fd;
    void (*on_ready)(struct watch *watch);
};

/* Calls on_ready while the descriptor is readable or hung up. */
anax_status service_watch(struct watch *watch);

/* Whether to go on calling it for input. */
void service_watch_input(struct watch *watch, bool wanted);

/* Whether to call it also while the descriptor is writable. */
void service_watch_output(struct watch *watch, bool wanted);

/* Closes the descriptor too, unless it is -1. No call follows. */
void service_unwatch(struct watch *watch);

/* Runs the callbacks of some descriptors that are ready, and returns whether there were any. */
bool service_run_ready(void);

#endif
