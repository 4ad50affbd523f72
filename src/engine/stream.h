/* Streams, as the rest of the engine sees them. */
#ifndef ANAX_ENGINE_STREAM_H
#define ANAX_ENGINE_STREAM_H

#include "engine/scheduler.h"

/* A copy of the task that owns all its descriptions; one block, for free(). NULL if out of memory.
 */
struct entry *entry_create(const struct task *task);

#endif
