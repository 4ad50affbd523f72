/* Fibers: functions with a stack of their own, which can stop and go on later on any thread. */
#ifndef ANAX_BASE_FIBER_H
#define ANAX_BASE_FIBER_H

#include "base/common.h"

struct fiber;

/* `run` starts at the first resume, and never returns. */
anax_status fiber_create(void (*run)(struct fiber *fiber), struct fiber **fiber);

/* The fiber is suspended, and owns nothing. */
void fiber_destroy(struct fiber *fiber);

/* Runs the fiber until it suspends itself. */
void fiber_resume(struct fiber *fiber);
void fiber_suspend(struct fiber *fiber);

#endif
