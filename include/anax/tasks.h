/* Tasks: the few things that every operator is made of.
 *
 * A task runs at once if `stream` is NULL or an operator's own stream, and is queued otherwise.
 * Descriptions (a move, an envelope, a call's ranges) are copied; data is not.
 *
 * A record or a post is seen only after the earlier local tasks of its stream, and its earlier
 * writes to that same peer, have landed. Writes to other peers need a flush.
 *
 * Use the macros. Each takes the arguments of its _at function but for `site`, for which it gives
 * the caller's file and line, to be shown in recordings. Bindings call the function with a string
 * that lives as long as the process, or NULL. */
#ifndef ANAX_TASKS_H
#define ANAX_TASKS_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

#define ANAX_QUOTE_(x) #x
#define ANAX_TEXT_(x) ANAX_QUOTE_(x)
#define ANAX_HERE __FILE__ ":" ANAX_TEXT_(__LINE__)

/* ---- Move ---- */

enum { ANAX_MAX_OPERANDS = 256 }; /* the most sources, and the most destinations, of one move */

/* The destination will not be read soon, so it may bypass the cache. */
#define ANAX_COLD 1U

typedef struct anax_source {
    const void *address;
    anax_dtype type;
} anax_source;

typedef struct anax_destination {
    void *address;
    anax_dtype type;
    uint32_t flags; /* ANAX_COLD or 0 */
} anax_destination;

/* Every destination gets ((s0 op s1) op s2 ...) / divisor, element by element.
 *
 * Operands are aligned to their element, and any of them may lie in a peer's window, but only one
 * on another host; that one may be both a source and a destination. They have one
 * type, or mix f32 with one of f16 and bf16; the result is rounded once. A destination may be
 * exactly a source of the same type, and must not overlap one otherwise. */
typedef struct anax_move_spec {
    size_t size;  /* sizeof(anax_move_spec) */
    size_t count; /* elements in each operand */
    const anax_source *sources;
    const anax_destination *destinations;
    int source_count;
    int destination_count;
    anax_op op;       /* not ANAX_AVG: use ANAX_SUM and a divisor */
    uint32_t divisor; /* 0 or 1 for none */
} anax_move_spec;

#define anax_move(...) anax_move_at(__VA_ARGS__, ANAX_HERE)
ANAX_API anax_status anax_move_at(const anax_move_spec *spec, anax_stream *stream,
                                  const char *site);

/* Plain names for the common moves. The reducing ones compute to = to op from. A read's `from`
 * and a write's `to` must lie in a window of the channel's peer. A write-reduce is not atomic
 * between senders. */
#define anax_copy(to, from, bytes, stream) anax_copy_at(to, from, bytes, stream, ANAX_HERE)
#define anax_local_reduce(to, from, count, type, op, stream)                                       \
    anax_local_reduce_at(to, from, count, type, op, stream, ANAX_HERE)
#define anax_read(channel, to, from, bytes, stream)                                                \
    anax_read_at(channel, to, from, bytes, stream, ANAX_HERE)
#define anax_write(channel, to, from, bytes, stream)                                               \
    anax_write_at(channel, to, from, bytes, stream, ANAX_HERE)
#define anax_read_reduce(channel, to, from, count, type, op, stream)                               \
    anax_read_reduce_at(channel, to, from, count, type, op, stream, ANAX_HERE)
#define anax_write_reduce(channel, to, from, count, type, op, stream)                              \
    anax_write_reduce_at(channel, to, from, count, type, op, stream, ANAX_HERE)
/* A write, then a record of the peer's notify `index`. */
#define anax_write_notify(channel, to, from, bytes, index, stream)                                 \
    anax_write_notify_at(channel, to, from, bytes, index, stream, ANAX_HERE)

ANAX_API anax_status anax_copy_at(void *to, const void *from, size_t bytes, anax_stream *stream,
                                  const char *site);
ANAX_API anax_status anax_local_reduce_at(void *to, const void *from, size_t count, anax_dtype type,
                                          anax_op op, anax_stream *stream, const char *site);
ANAX_API anax_status anax_read_at(anax_channel *channel, void *to, const void *from, size_t bytes,
                                  anax_stream *stream, const char *site);
ANAX_API anax_status anax_write_at(anax_channel *channel, void *to, const void *from, size_t bytes,
                                   anax_stream *stream, const char *site);
ANAX_API anax_status anax_read_reduce_at(anax_channel *channel, void *to, const void *from,
                                         size_t count, anax_dtype type, anax_op op,
                                         anax_stream *stream, const char *site);
ANAX_API anax_status anax_write_reduce_at(anax_channel *channel, void *to, const void *from,
                                          size_t count, anax_dtype type, anax_op op,
                                          anax_stream *stream, const char *site);
ANAX_API anax_status anax_write_notify_at(anax_channel *channel, void *to, const void *from,
                                          size_t bytes, int index, anax_stream *stream,
                                          const char *site);

/* ---- Record, wait and flush ----
 *
 * A record adds one to a notify, and each wait consumes one record. A wait_until consumes nothing:
 * it ends when `value` records have been made in all. A notify has one recording stream and one
 * consuming stream at a time. */

/* Records the peer's notify `index`; the waits watch this rank's notify `index`. A wait that times
 * out fails the communicator. */
#define anax_channel_record(channel, index, stream)                                                \
    anax_channel_record_at(channel, index, stream, ANAX_HERE)
#define anax_channel_wait(channel, index, timeout, stream)                                         \
    anax_channel_wait_at(channel, index, timeout, stream, ANAX_HERE)
#define anax_channel_wait_until(channel, index, value, timeout, stream)                            \
    anax_channel_wait_until_at(channel, index, value, timeout, stream, ANAX_HERE)
/* Ends when this stream's earlier writes to the peer have landed. */
#define anax_channel_flush(channel, stream) anax_channel_flush_at(channel, stream, ANAX_HERE)

ANAX_API anax_status anax_channel_record_at(anax_channel *channel, int index, anax_stream *stream,
                                            const char *site);
ANAX_API anax_status anax_channel_wait_at(anax_channel *channel, int index, double timeout,
                                          anax_stream *stream, const char *site);
ANAX_API anax_status anax_channel_wait_until_at(anax_channel *channel, int index, uint64_t value,
                                                double timeout, anax_stream *stream,
                                                const char *site);
ANAX_API anax_status anax_channel_flush_at(anax_channel *channel, anax_stream *stream,
                                           const char *site);

/* The same between streams of one process. A wait that times out consumes nothing. */
#define anax_notify_record(notify, stream) anax_notify_record_at(notify, stream, ANAX_HERE)
#define anax_notify_wait(notify, timeout, stream)                                                  \
    anax_notify_wait_at(notify, timeout, stream, ANAX_HERE)
#define anax_notify_wait_until(notify, value, timeout, stream)                                     \
    anax_notify_wait_until_at(notify, value, timeout, stream, ANAX_HERE)

ANAX_API anax_status anax_notify_record_at(anax_notify *notify, anax_stream *stream,
                                           const char *site);
ANAX_API anax_status anax_notify_wait_at(anax_notify *notify, double timeout, anax_stream *stream,
                                         const char *site);
ANAX_API anax_status anax_notify_wait_until_at(anax_notify *notify, uint64_t value, double timeout,
                                               anax_stream *stream, const char *site);

/* A record moves the event to this point of the stream. A wait is for the point that the event
 * marks when the wait is issued, if any, and takes on a failure that came before that point. */
#define anax_event_record(event, stream) anax_event_record_at(event, stream, ANAX_HERE)
#define anax_event_wait(event, stream) anax_event_wait_at(event, stream, ANAX_HERE)

ANAX_API anax_status anax_event_record_at(anax_event *event, anax_stream *stream, const char *site);
ANAX_API anax_status anax_event_wait_at(anax_event *event, anax_stream *stream, const char *site);

/* ---- Post and take ----
 *
 * A post copies a payload of up to anax_channel_post_limit() bytes into the peer's mailbox, and
 * waits only while that is full. A take waits for the oldest payload with its tag. If the two
 * differ in bytes or in total, the communicator fails with ANAX_ERR_MISMATCH. */

/* NULL stands for an envelope of zeros. On ANAX_LANE_COLLECTIVE takes come in the order of the
 * posts, whatever their tags. */
typedef struct anax_envelope {
    uint64_t tag;
    uint64_t total; /* bytes in the whole message that this payload belongs to */
} anax_envelope;

#define anax_post(...) anax_post_at(__VA_ARGS__, ANAX_HERE)
#define anax_take(...) anax_take_at(__VA_ARGS__, ANAX_HERE)
/* A take and a move in one pass: the payload is the one source whose address is NULL. */
#define anax_take_move(...) anax_take_move_at(__VA_ARGS__, ANAX_HERE)

ANAX_API anax_status anax_post_at(anax_channel *channel, const anax_envelope *envelope,
                                  const void *payload, size_t bytes, anax_stream *stream,
                                  const char *site);
ANAX_API anax_status anax_take_at(anax_channel *channel, const anax_envelope *envelope,
                                  void *payload, size_t bytes, anax_stream *stream,
                                  const char *site);
ANAX_API anax_status anax_take_move_at(anax_channel *channel, const anax_envelope *envelope,
                                       const anax_move_spec *spec, anax_stream *stream,
                                       const char *site);

/* ---- Call ---- */

typedef struct anax_range {
    const void *address;
    size_t bytes;
} anax_range;

/* A function of yours as a task. It declares the memory that it reads and writes, so that a
 * recording shows them. On a stream it may run on any thread, with 1 MiB of stack. On virtual ranks
 * it is skipped if a range holds no data. Anything but ANAX_OK fails the stream. */
typedef struct anax_call_spec {
    size_t size; /* sizeof(anax_call_spec) */
    anax_status (*function)(void *context);
    void *context;
    const anax_range *reads;
    const anax_range *writes;
    int read_count;
    int write_count;
} anax_call_spec;

#define anax_call(...) anax_call_at(__VA_ARGS__, ANAX_HERE)
ANAX_API anax_status anax_call_at(const anax_call_spec *spec, anax_stream *stream,
                                  const char *site);

ANAX_END_DECLS

#endif
