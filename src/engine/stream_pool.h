/* Streams with workers of their own. Tasks reach them without a lock, and while they are idle they
 * cost the rest of the process nothing. Each takes tasks from one thread at a time.
 *
 * On virtual ranks they are ordinary streams of the world, and there are no workers. */
#ifndef ANAX_ENGINE_STREAM_POOL_H
#define ANAX_ENGINE_STREAM_POOL_H

#include "engine/wait.h"

#include <anax/stream.h>

struct stream_pool;

/* Stream i belongs to worker i % workers. */
anax_status stream_pool_create(int streams, int workers, struct stream_pool **pool);

/* Waits for the tasks, ignoring their failures. NULL is allowed. */
void stream_pool_destroy(struct stream_pool *pool);

anax_stream *stream_pool_at(const struct stream_pool *pool, int index);

/* Call it after queueing some tasks; until then the worker may sleep. */
void stream_pool_announce(struct stream_pool *pool, int index);

/* Waits for a counter that a task already on that stream moves. Meanwhile this thread runs the
 * stream, unless its worker does. The wait hook of `comm` is called. */
void stream_pool_await(struct stream_pool *pool, int index, anax_comm *comm, const counter *word,
                       uint64_t value);

#endif
