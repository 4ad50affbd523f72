/* The state of one check.
 *
 * If every wait can meet only one record, and every take only one post, then all runs of a program
 * order its tasks alike, and differ only in how they interleave the rest. So one replay, in any
 * order that the waits allow, stands for all of them:
 *
 *   - it gets stuck exactly if they do (stall.c);
 *   - its vector clocks say which tasks are ordered in every run (replay.c, signals.c, mail.c);
 *   - if no two conflicting accesses are unordered (access.c), all runs compute the same, and that
 *     can be followed symbolically (contents.c) and compared with the definition (results.c).
 *
 * The replay also checks its own premise, and reports timing where that fails.
 *
 * In each table below, entry 0 is not used, so that 0 can mean none. */
#ifndef ANAX_TOOLS_CHECK_CHECKER_H
#define ANAX_TOOLS_CHECK_CHECKER_H

#include "tools/check/clock.h"
#include "tools/check/spans.h"
#include "tools/check/values.h"
#include "tools/recording/recording.h"

#include <anax/channel.h>
#include <anax/tools/check.h>

/* What a stream hands to whoever waits for one of its tasks. */
struct stamp {
    struct moment moment;
    vector_clock clock;
    uint32_t wire, written; /* its writes on this wire, up to this tick, have landed */
    uint32_t call;          /* the collective call that it is in */
};

/* From task `tick` on, a stream knows that a wire's writes up to `written` have landed. */
struct landing {
    uint32_t written, tick;
};

struct observer {
    uint32_t stream;
    VECTOR(struct landing) landings;
};

/* The writes of one stream to one other process. They land only as flushes, records and posts on
 * that path say, so the clock of the writer alone does not order them. */
struct wire {
    uint32_t written; /* the tick of the last */
    VECTOR(struct observer) observers;
};

/* A task's use of some bytes. */
struct access {
    struct moment moment;
    uint32_t wire; /* 0 unless it writes to another process */
    uint32_t memory;
    bool is_write;
    uint64_t offset, bytes;
};

struct reader {
    struct moment moment;
    uint32_t next, users; /* spans share the tails of their lists */
};

enum signal_kind { SIGNAL_NOTIFY, SIGNAL_EVENT, SIGNAL_COMPLETIONS, SIGNAL_TURNS };

/* A counter that streams wait for. */
struct signal {
    enum signal_kind kind;
    bool is_one_bit;
    bool is_collective;    /* on the collective lane */
    bool keeps_stamps;     /* some wait may come for any count */
    bool has_many_sources; /* more than one stream has raised it */
    uint64_t count, consumed;
    uint64_t dropped;            /* counts before the first stamp */
    VECTOR(struct stamp) stamps; /* of the counts since */
    struct moment last_raise, last_wait;
    uint32_t waiters;
    uint64_t tickets; /* of turns: how many have been given out, the last one by `last_wait` */
};

struct letter {
    struct stamp stamp;
    uint64_t number; /* in its mailbox */
    uint64_t bytes, tag, total;
    uint32_t declared; /* the call whose inputs the payload speaks of */
    uint32_t next;
    uint32_t piece_count;
    struct piece piece, *pieces; /* the first is used if there is only one */
};

/* The posts of one mailbox that are taken in order: those of one tag, or all of a collective lane.
 */
struct line {
    uint32_t mailbox;
    uint32_t first, last; /* letters */
    uint64_t posted, taken;
    struct moment last_post, last_take;
};

struct mailbox {
    int lane;
    uint64_t post_limit;
    bool has_unordered_posts, has_timing_finding;
    uint64_t posted, cleared;          /* letters that came in, and that no longer take up room */
    uint64_t posted_bytes, held_bytes; /* of room */
    uint32_t room[ANAX_MAILBOX_DEPTH]; /* that each of the last letters takes up */
    struct moment last_post;
    uint32_t waiters;
};

/* Part of a rank's input or output in a declared collective. */
struct zone {
    uint32_t memory, rank;
    uint64_t start, end;
    uint64_t position; /* of `start` in the input */
};

typedef VECTOR(struct zone) zones;

struct member {
    uint32_t op; /* RECORDED_NONE if the recording does not show this rank's call */
    struct moment begin, end;
    bool has_begun;
    VECTOR(struct access) visits; /* by other streams to its buffers, while it is in the call */
};

/* One collective call of all ranks. It is declared if Anax knows what it must compute. */
struct call {
    uint32_t comm;
    uint64_t number;
    uint32_t op; /* of the first member that was found */
    bool is_declared;
    bool is_mismatched;
    bool has_zones;
    const char *doubt; /* why its result cannot be followed; or NULL */
    int ended;
    struct member *members;
    zones inputs, outputs; /* sorted; only while they are needed */
};

/* An operator that a stream is in. */
struct frame {
    uint32_t call;                       /* that it began, or 0 */
    uint32_t outer_call, outer_declared; /* to go back to */
    uint32_t turns;                      /* the signal that its end raises, or 0 */
    bool is_outgoing;
    uint32_t sent_line; /* with `sent`: the post that must be taken before a send can end */
    uint64_t sent;
};

/* Where a stream begins a call. */
struct opening {
    uint32_t tick, call;
};

/* One task that was put on a stream. */
struct entry {
    struct stamp stamp;
    uint32_t declared, origin; /* of the submitter */
    uint64_t ticket;           /* if it is an operator that takes turns */
};

enum stream_state {
    STREAM_READY,
    STREAM_BLOCKED,
    STREAM_HALTED, /* at a task that could run, but failed or never ended */
    STREAM_FINISHED
};

struct stream {
    uint32_t id, process;
    enum stream_state state;
    struct task_cursor cursor;
    const struct recorded_task *task; /* the next to run; NULL after the last */
    struct moment now;                /* that task */
    vector_clock clock;
    uint32_t next; /* id + 1 of the next in its list of ready or waiting streams */

    uint32_t call, declared; /* the innermost collective, and the outermost declared one */
    VECTOR(struct frame) frames;
    VECTOR(struct opening) openings;
    uint32_t opened;
    uint64_t ticket; /* of the operator that begins next, if it takes turns */

    VECTOR(struct entry) entries;
    uint32_t dequeued, completions; /* a count, and a signal */
    bool is_in_entry;
    uint32_t entry_waiters;

    uint32_t origin; /* the thread that issued the present task */
    int rank;        /* of its latest task that had one */
    bool has_wires;
};

struct checker {
    struct heap heap;
    const anax_recording *recording;
    anax_report *report;
    struct index findings;
    bool is_ambiguous; /* timing has decided a match, so the rest is only one of several stories */
    bool has_cause;    /* a finding explains why streams failed */

    struct stream *streams;
    uint32_t ready; /* a list of streams */
    struct clocks clocks;
    struct task_cursor spare_cursor; /* kept here so that it is closed whatever happens */

    struct index names; /* of all that follows; see name_of */
    VECTOR(struct signal) signals;
    VECTOR(struct mailbox) mailboxes;
    VECTOR(struct line) lines;
    VECTOR(struct wire) wires;
    VECTOR(struct call) calls;

    VECTOR(struct letter) letters;
    VECTOR(struct reader) readers;
    uint32_t spare_letters, spare_readers;

    struct spans *memories;
    struct terms terms;
    struct reducer reducer;
    pieces source, result;
    zones expected;
};

enum name_kind {
    NAME_CHANNEL_NOTIFY,
    NAME_OBJECT,
    NAME_COLLECTIVES,
    NAME_TURNS,
    NAME_ENTRY_TURNS,
    NAME_MAILBOX,
    NAME_LINE,
    NAME_WIRE,
    NAME_CALL,
};

/* `detail` is below 2^24. */
static inline struct key name_of(enum name_kind kind, uint32_t owner, uint32_t detail,
                                 uint64_t rest)
{
    return (struct key){key_pair(owner, detail << 8 | kind), rest};
}

/* Whether `moment` is over, in every run, before the stream's present task. */
static inline bool knows(const struct checker *checker, const struct stream *stream,
                         struct moment moment)
{
    return moment.stream == stream->id ||
           clock_get(&checker->clocks, stream->clock, moment.stream) >= moment.tick;
}

static inline bool has_failed(const struct recorded_task *task)
{
    return task->status != ANAX_OK || (task->flags & RECORDED_UNFINISHED);
}

/* Such memory has no known bounds. */
static inline bool is_named_by_address(const struct recorded_memory *memory)
{
    return memory->kind == RECORDED_ORDINARY || memory->kind == RECORDED_STACK;
}

/* ---- replay.c ---- */

/* Adds what it finds to `report`. */
anax_status check_into(anax_report *report, const anax_recording *recording);

/* Makes the streams of a list ready, and empties it. */
void wake_streams(struct checker *checker, uint32_t *waiters);

/* ---- signals.c ---- */

/* The stamp of the present task, for a rank of `task`'s channel if it has one. */
struct stamp stamp_for(struct checker *checker, struct stream *stream,
                       const struct recorded_task *task);
void learn_stamp(struct checker *checker, struct stream *stream, const struct stamp *stamp);

uint32_t signal_add(struct checker *checker, enum signal_kind kind);
uint32_t signal_named(struct checker *checker, struct key name, enum signal_kind kind);

/* Of a record or a wait. */
uint32_t signal_of(struct checker *checker, const struct recorded_task *task);

void signal_raise(struct checker *checker, struct signal *signal, struct stamp stamp);

/* Learns of everything up to `count`, which has been reached. */
void signal_observe(struct checker *checker, struct stream *stream, struct signal *signal,
                    uint64_t count);

/* Each obstacle function gives the list that the stream must wait in, or NULL if it can go on. */
uint32_t *wait_obstacle(struct checker *checker, const struct stream *stream);
void replay_record(struct checker *checker, struct stream *stream);
void replay_wait(struct checker *checker, struct stream *stream);
/* Reports timing if another stream could as well consume the next record. */
void contend_for_record(struct checker *checker, const struct stream *stream);
void check_leftover_records(struct checker *checker);

/* ---- mail.c ---- */

/* Of a post or a take. */
uint32_t line_of(struct checker *checker, const struct recorded_task *task);

uint32_t *post_obstacle(struct checker *checker, const struct stream *stream, uint32_t line);
uint32_t *take_obstacle(struct checker *checker, uint32_t line);
void replay_post(struct checker *checker, struct stream *stream, uint32_t line_index);
void replay_take(struct checker *checker, struct stream *stream, uint32_t line_index);

/* As contend_for_record. Also says whether the next letter is what the take expects. */
bool contend_for_letter(struct checker *checker, const struct stream *stream, uint32_t line_index);
void check_leftover_posts(struct checker *checker);

/* ---- operators.c ---- */

/* What must be known of a stream before the replay. */
void survey_stream(struct checker *checker, struct stream *stream);

/* For an entry that is being submitted: its place in line, if it is an operator that takes turns.
 */
uint64_t entry_ticket(struct checker *checker, struct stream *submitter, uint32_t stream,
                      uint64_t entry);

/* The signal that orders an operator after earlier ones, or 0. */
uint32_t turns_of(struct checker *checker, const struct recorded_task *task);

uint32_t *begin_obstacle(struct checker *checker, struct stream *stream);
uint32_t *end_obstacle(struct checker *checker, const struct stream *stream);
void replay_begin(struct checker *checker, struct stream *stream);
void replay_end(struct checker *checker, struct stream *stream);

/* ---- access.c ---- */

/* The wire from a stream to the peer of a task's channel; 0 if nothing was written there. */
uint32_t wire_to_peer(const struct checker *checker, const struct stream *stream,
                      const struct recorded_task *task);
void note_landing(struct checker *checker, const struct stream *stream, uint32_t wire_index,
                  uint32_t written);

/* As `knows`, for an access that may have travelled on a wire. */
bool has_landed(const struct checker *checker, const struct stream *stream, struct moment moment,
                uint32_t wire_index);

/* Whether the program may have changed this memory in ways that the recording does not show. */
bool takes_plain_stores(const struct checker *checker, uint32_t memory);

/* Reports it if not. */
bool is_in_bounds(struct checker *checker, const struct stream *stream,
                  const struct recorded_operand *operand);

/* The operand is in bounds. `contents` is NULL outside a declared collective. */
void note_read(struct checker *checker, const struct stream *stream,
               const struct recorded_operand *operand);
void note_write(struct checker *checker, struct stream *stream,
                const struct recorded_operand *operand, const pieces *contents);

/* ---- loans.c ---- */

/* Makes sure that the call has its zones. */
void need_zones(struct checker *checker, struct call *call);

/* The first zone that ends after `offset` of `memory`, or lies in a later memory. */
uint32_t zone_after(const zones *list, uint32_t memory, uint64_t offset);
void sort_zones(zones *list);

/* A rank's buffers and scratch window are open to others only while it is in the call. */
void check_visit(struct checker *checker, const struct stream *stream, const struct access *access);
void end_loans(struct checker *checker, const struct stream *stream, struct call *call, int rank);

/* ---- contents.c ---- */

/* What the bytes hold, in the terms of the declared call `call`. */
void gather_contents(struct checker *checker, uint32_t call, uint32_t memory, uint64_t offset,
                     uint64_t bytes, pieces *contents);

/* Reads an operand; within a declared collective also into `checker->source`. */
void load_operand(struct checker *checker, const struct stream *stream,
                  const struct recorded_operand *operand);

/* `payload` is for a take, and may be NULL. */
void replay_move(struct checker *checker, struct stream *stream, const struct letter *payload);
void replay_batch(struct checker *checker, struct stream *stream);
void replay_call(struct checker *checker, struct stream *stream);

/* ---- definitions.c ---- */

/* Adds the parts of a rank's buffer that it gives to the call. */
void add_inputs(struct checker *checker, const struct call *call, int rank, zones *list);

/* Adds the parts that it gets. Each must hold the input of the zone's rank from the zone's
 * position, or the reduction of all ranks' inputs if the rank is ALL_RANKS. */
void add_outputs(struct checker *checker, const struct call *call, int rank, zones *list);

#define ALL_RANKS UINT32_MAX

bool collective_reduces(anax_collective collective);

/* ---- results.c ---- */

void check_result(struct checker *checker, const struct stream *stream, uint32_t call_index,
                  int rank);

/* ---- gaps.c ---- */

bool is_cut_short(const struct checker *checker, uint32_t process);

/* Returns whether the recording lacks anything. */
bool report_gaps(struct checker *checker);
void report_cut_stream(struct checker *checker, const struct stream *stream);

/* ---- stall.c ---- */

void report_refusal(struct checker *checker, const struct stream *stream);

/* Explains every stream that did not reach its end. Returns whether all did. */
bool explain_stalls(struct checker *checker);

#endif
