/* Streams, and the events and notifies that order them.
 *
 * A stream is an in-order queue of tasks, not an OS thread. Every call that takes one runs at once
 * if it is NULL. Otherwise it checks its arguments, queues the work and returns without waiting for
 * any peer; the buffers belong to Anax until the work is done. Queued work progresses in the
 * background. One stream may serve several communicators.
 *
 * When a task fails, the rest of its stream is skipped until anax_stream_synchronize has reported
 * the failure. Whatever depended on a skipped task fails too: its communicator, event or notify. */
#ifndef ANAX_STREAM_H
#define ANAX_STREAM_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

/* A stream belongs to the process, and needs no communicator. */
ANAX_API anax_status anax_stream_create(anax_stream **stream);

/* Waits for the work queued so far, helping with it, and returns its first failure. */
ANAX_API anax_status anax_stream_synchronize(anax_stream *stream);

/* Sets *idle to whether all queued work is done. Returns a failure without clearing it. */
ANAX_API anax_status anax_stream_query(anax_stream *stream, int *idle);

/* Synchronises, then frees the stream whatever that returned. NULL is allowed. */
ANAX_API anax_status anax_stream_destroy(anax_stream *stream);

/* Frees the stream once its queued work is done, without waiting for that. Failures reach the
 * caller only through events. */
ANAX_API anax_status anax_stream_detach(anax_stream *stream);

/* An event marks a point in a stream: see anax_event_record and anax_event_wait in tasks.h. It may
 * be destroyed or recorded again while earlier uses are still queued. */
ANAX_API anax_status anax_event_create(anax_event **event);
ANAX_API anax_status anax_event_destroy(anax_event *event);

/* Sets *reached to whether the point was reached, and returns the failure that came before it. */
ANAX_API anax_status anax_event_query(anax_event *event, int *reached);

/* A notify is a 64-bit counter between streams of one process: see anax_notify_record in tasks.h.
 * It may be destroyed while uses are still queued. Notifies between ranks belong to channels. */
ANAX_API anax_status anax_notify_create(anax_notify **notify);
ANAX_API anax_status anax_notify_destroy(anax_notify *notify);

ANAX_END_DECLS

#endif
