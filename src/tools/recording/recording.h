/* A recording in memory: what the checker, the simulator and the tracer read.
 *
 * Each stream holds its tasks in order, packed, with loops stored as repeats; a cursor unpacks
 * them. Everything that a task names is an index into one of the recording's tables, and means the
 * same in every process. A virtual rank counts as a process of its own.
 *
 * Besides its place in its stream, these order a task:
 *   - SUBMIT n of a stream comes before DEQUEUE n in that stream;
 *   - entry n, which lasts from DEQUEUE n to the next DEQUEUE, comes before SYNCHRONIZE n;
 *   - a rank's collective operator n begins after its operator n - 1 has ended, unless it is
 * NESTED;
 *   - records come before their waits, and posts before their takes. */
#ifndef ANAX_TOOLS_RECORDING_RECORDING_H
#define ANAX_TOOLS_RECORDING_RECORDING_H

#include "base/common.h"

#include <anax/tools/recording.h>

/* In place of an index. */
#define RECORDED_NONE UINT32_MAX

/* The `memory` of the source that stands for a take's payload. Entry 0 of the table is kept for it.
 */
enum { RECORDED_PAYLOAD = 0 };

enum { RECORDED_LAYERS = 6 }; /* the values of anax_layer */

enum recorded_kind {
    RECORDED_MOVE,
    RECORDED_BATCH,       /* source i is copied to destination i */
    RECORDED_CALL,        /* reads its sources and writes its destinations */
    RECORDED_POST,        /* one source, or none if it is empty */
    RECORDED_TAKE,        /* a move with RECORDED_PAYLOAD among its sources; no operands if empty */
    RECORDED_RECORD,      /* of notify `index` of a channel if `peer` >= 0, and else of `object` */
    RECORDED_WAIT,        /* likewise */
    RECORDED_FLUSH,       /* of a channel */
    RECORDED_BEGIN,       /* of the operator `object`; `number` counts a rank's collectives */
    RECORDED_END,         /* likewise. It is missing if the operator never ended */
    RECORDED_SUBMIT,      /* puts entry `number`, counted from 1, on the stream `object` */
    RECORDED_DEQUEUE,     /* entry `number` of this stream starts */
    RECORDED_SYNCHRONIZE, /* waits for `number` entries of the stream `object` */
    RECORDED_REFUSAL,     /* a task that was refused, for the reason `failure` */
    RECORDED_KINDS
};

enum recorded_flags {
    RECORDED_UNFINISHED = 1, /* it began and never ended; it is the last task of its stream */
    RECORDED_UNTIL = 2,      /* a wait for `number` records in all, which consumes none */
    RECORDED_EVENT = 4,      /* `object` is an event's point: one record, and waits are UNTIL 1 */
    RECORDED_POLLED = 8,     /* a query that found the event reached or the stream idle */
    RECORDED_NESTED = 16,    /* a collective operator that is part of the enclosing call */
    RECORDED_DECLARED = 32   /* a call that only declares the program's plain loads or stores */
};

struct recorded_operand {
    uint32_t memory;
    uint8_t type; /* an anax_dtype; ANAX_U8 for plain bytes */
    bool is_cold;
    uint64_t offset, bytes;
};

struct recorded_task {
    uint8_t kind;  /* an enum recorded_kind */
    uint8_t flags; /* enum recorded_flags */
    int8_t lane;
    uint8_t index;
    uint8_t op;       /* an anax_op */
    uint8_t status;   /* an anax_status: how it ended */
    uint32_t divisor; /* 0 or 1 for none */
    uint32_t site;    /* a text; 0 is the empty one */
    uint32_t failure; /* a text: why `status` is not ANAX_OK */
    uint32_t comm;    /* or RECORDED_NONE */
    int32_t rank;     /* in `comm`, or -1 */
    int32_t peer;     /* in `comm`; -1 without a channel */
    uint32_t object;  /* see the kinds; otherwise RECORDED_NONE */
    /* A record's or a post's number in its notify or mailbox, from 1, or the one that a wait or a
     * take met. It may be 0 if the task failed or is unfinished, unless the wait is UNTIL. */
    uint64_t number;
    uint64_t bytes; /* of a payload, of a move's first destination, or of all of a batch */
    uint64_t tag, total;
    uint32_t source_count, destination_count;
    struct recorded_operand *operands; /* the sources, then the destinations */
};

enum recorded_memory_kind {
    RECORDED_NO_MEMORY, /* RECORDED_PAYLOAD */
    RECORDED_ORDINARY,  /* all other memory of one process; offsets are addresses */
    RECORDED_WINDOW,    /* one rank's part */
    RECORDED_SCRATCH,   /* one rank's part of the communicator's own window */
    RECORDED_SHAREABLE, /* an arena of anax_mem_alloc, or a shareable virtual buffer */
    RECORDED_BUFFER,    /* any other virtual buffer */
    RECORDED_STACK      /* the locals of what runs on one anax_stream; offsets are addresses */
};

struct recorded_memory {
    uint32_t kind;    /* an enum recorded_memory_kind */
    uint32_t process; /* the owner, or RECORDED_NONE if that is not known */
    uint32_t comm;    /* of a window or a virtual buffer; otherwise RECORDED_NONE */
    int32_t rank;     /* the owner in `comm`, or -1 */
    uint64_t name;    /* the same for all parts of one window */
    uint64_t bytes;   /* 0 for ordinary memory and stacks */
};

struct recorded_process {
    uint32_t host_name;  /* a text */
    int32_t pid;         /* 0 for a virtual rank */
    int32_t rank;        /* in its first communicator, or -1: what reports call it */
    uint32_t traits;     /* ANAX_ONE_BIT_NOTIFIES or 0 */
    uint64_t dropped;    /* events that found no room: its streams stop early */
    uint32_t has_exited; /* in good order, so nothing was cut short by a crash or a kill */
    uint32_t reserved;
};

struct recorded_comm {
    int size;
    size_t post_limit, remote_post_limit; /* within a host, and between hosts (0 on one host) */
    uint32_t *process_of_rank;            /* RECORDED_NONE for a rank that left no record */
    int *domain_of_rank[RECORDED_LAYERS];
    int domains[RECORDED_LAYERS];
};

/* Equal calls of one rank share an entry. */
struct recorded_operator {
    anax_signature signature;
    int32_t order; /* an anax_order */
    int32_t peer;  /* with `tag`, of an outgoing or incoming operator */
    uint64_t tag;
    /* The rest is for a built-in or registered collective; see anax_arguments. */
    int32_t collective; /* an anax_collective, or -1 */
    uint32_t algorithm; /* a text */
    uint64_t count;
    uint32_t send_memory, recv_memory; /* RECORDED_NONE for a NULL buffer */
    uint64_t send_offset, recv_offset; /* in bytes */
    /* For recording_layout; RECORDED_NONE where anax_arguments has NULL. */
    uint32_t send_counts, send_offsets, recv_counts, recv_offsets;
};

/* Nanoseconds since the recording's first task. */
struct recorded_time {
    uint64_t begin, end;
};

struct recorded_stream {
    uint32_t process;
    bool is_queue; /* an anax_stream; otherwise the blocking calls of a thread or a virtual rank */
    uint64_t task_count;
    struct recorded_time *times; /* one for each task; NULL for virtual ranks */

    /* Private; see packing.h. */
    uint32_t *words;
    size_t word_count, word_capacity, time_capacity;
    uint32_t most_operands;
    struct repeat_finder *finder;
};

/* Byte strings, each stored once and numbered from 0. */
struct interned {
    uint32_t count;
    char *bytes;
    size_t *starts; /* count + 1 of them */
    uint32_t *slots;
    size_t byte_capacity, start_capacity, slot_count;
};

struct anax_recording {
    bool is_virtual;
    anax_status status; /* of the virtual job */
    uint32_t failure;   /* a text: why `status` is not ANAX_OK */

    uint32_t process_count, comm_count, memory_count, stream_count;
    uint32_t object_count; /* notifies and events' points */
    struct recorded_process *processes;
    struct recorded_comm *comms;
    struct recorded_memory *memories;
    struct recorded_stream *streams; /* virtual rank r makes its blocking calls on stream r */

    /* Private. */
    struct interned texts, operators, layouts, shapes;
};

const char *recording_text(const anax_recording *recording, uint32_t text);
const struct recorded_operator *recording_operator(const anax_recording *recording, uint32_t index);

/* One count or offset for each rank, in elements; NULL for RECORDED_NONE. */
const uint64_t *recording_layout(const anax_recording *recording, uint32_t layout);

/* ---- Reading ---- */

struct task_cursor {
    struct recorded_task task; /* valid until the cursor moves */
    uint64_t passed;           /* tasks so far; `task` has the index passed - 1 */

    /* Private. */
    const anax_recording *recording;
    const uint32_t *next, *end;
    const uint32_t *body, *in_body; /* of the repeat that it is in */
    uint32_t body_words, turn, left;
};

/* Puts a cursor before the first task of stream `index`. */
anax_status cursor_open(const anax_recording *recording, uint32_t index,
                        struct task_cursor *cursor);
void cursor_close(struct task_cursor *cursor);

/* The next task, or NULL after the last. */
const struct recorded_task *cursor_next(struct task_cursor *cursor);

/* For a reader of many streams: starts to fetch the operands of this task, and the next tasks. */
void cursor_prefetch(const struct task_cursor *cursor);

/* ---- Editing ---- */

/* Gives all tasks of a stream, with their operands, in one block for the caller to free. */
anax_status recording_expand(const anax_recording *recording, uint32_t stream,
                             struct recorded_task **tasks);

/* Replaces the tasks of a stream, and forgets its times. No cursor may be open on it. */
anax_status recording_replace(anax_recording *recording, uint32_t stream,
                              const struct recorded_task *tasks, size_t count);

#endif
