/* Living in someone else's process: fork, descriptors and threads. */
#ifndef ANAX_BASE_PROCESS_H
#define ANAX_BASE_PROCESS_H

#include "base/error.h"

#include <pthread.h>

/* Grows in each forked child. A handle remembers the value that it was made under. */
extern unsigned process_generation;

/* Makes it do so from now on. Taking a process lock does that too. */
void process_notice_forks(void);

static inline anax_status check_generation(unsigned generation, const char *handle)
{
    if (UNLIKELY(generation != process_generation))
        return FAIL(ANAX_ERR_STATE,
                    "this %s was made before fork(), and only the parent can use it", handle);
    return ANAX_OK;
}

/* The process-wide locks, in the order in which one thread may take them. */
enum lock_level {
    LOCK_ALGORITHMS,
    LOCK_COMMUNICATORS,
    LOCK_SCHEDULER,
    LOCK_SERVICE,
    LOCK_ARENAS,
    LOCK_SEGMENTS,
    LOCK_REGIONS,
    LOCK_MACHINE,
    LOCK_DESCRIPTORS,
    LOCK_LEVELS
};

/* fork() takes them all, so a child finds what they guard whole. */
void process_lock(enum lock_level level);
void process_unlock(enum lock_level level);

/* Has a forked child call `forget` to drop what that lock guards. No lock is held then. */
void process_on_fork(enum lock_level level, void (*forget)(void));

/* Evaluates a call that gives a new descriptor without blocking, and notes the result so that a
 * forked child closes it. */
#define OPEN_DESCRIPTOR(call) (process_lock(LOCK_DESCRIPTORS), descriptor_adopt_and_unlock(call))

int descriptor_adopt_and_unlock(int fd);

/* Closes such a descriptor unless it is -1, and sets it to -1. Leaves errno alone. */
void descriptor_close(int *fd);

/* Starts a thread that receives no signals, and returns once it runs. */
anax_status thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

#endif
