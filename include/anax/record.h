/* Recording tasks, and virtual ranks, which run operators without moving data. */
#ifndef ANAX_RECORD_H
#define ANAX_RECORD_H

#include <anax/comm.h>
#include <anax/operator.h>

ANAX_BEGIN_DECLS

typedef enum anax_task_kind {
    ANAX_TASK_MOVE = 0,
    ANAX_TASK_RECORD = 1, /* of a channel's notify, a notify or an event */
    ANAX_TASK_WAIT = 2,   /* likewise, and anax_stream_synchronize */
    ANAX_TASK_FLUSH = 3,
    ANAX_TASK_POST = 4,
    ANAX_TASK_TAKE = 5,
    ANAX_TASK_CALL = 6,
    ANAX_TASK_OPERATOR = 7 /* its tasks come between its beginning and its end */
} anax_task_kind;

/* One task, valid during the recorder's call. Later versions may add fields at the end. */
typedef struct anax_task {
    anax_task_kind kind;
    int ended;          /* 0 when the task begins, 1 when it has ended */
    anax_status status; /* how it ended */
    int rank;           /* in `comm`; -1 if there is none */
    const anax_comm *comm;
    const char *site; /* "file:line", or NULL */
    uint64_t stream;  /* identifies the stream; a thread's blocking calls form one too */

    int peer; /* -1 without a channel */
    int lane;
    int index;       /* of a channel's notify */
    uint64_t object; /* identifies a notify, an event's point or a stream; otherwise 0 */
    /* Once ended: a record's or a post's number, counted from 1, or the number that a wait or a
     * take met. For a collective operator, its number among the communicator's calls. */
    uint64_t number;

    anax_envelope envelope;
    anax_range payload;         /* of a post or a plain take */
    const anax_move_spec *move; /* of a move or a take that moves */
    const anax_call_spec *call;
    const anax_operator *op;
} anax_task;

/* Runs on the thread that runs the task, so on many at once. It must issue no tasks. */
typedef void (*anax_recorder)(const anax_task *task, void *context);

/* Sends every task of this process's real ranks to `recorder`; NULL stops that. Call it while no
 * task is running. */
ANAX_API void anax_recorder_set(anax_recorder recorder, void *context);

/* Says whose memory an address is. For a window or a virtual buffer it sets the owner's rank and
 * the offset from the start; for anything else the rank is -1. */
ANAX_API anax_status anax_address_owner(const void *address, int *rank, size_t *offset);

typedef struct anax_virtual_job {
    size_t size; /* sizeof(anax_virtual_job) */
    /* What each rank does. It may use blocking calls and streams of its own, and must not destroy
     * `comm`. All ranks take turns on the calling thread. */
    anax_status (*run)(anax_comm *comm, void *context);
    void *context;             /* for `run` and `recorder` */
    anax_recorder recorder;    /* may be NULL */
    const anax_config *config; /* may be NULL */
    int ranks;
    int ranks_per_host; /* 0 puts all on one host */
} anax_virtual_job;

/* Runs the job and returns its first failure. Windows and virtual buffers are addresses with no
 * memory behind them, so tasks on them only get recorded; payloads in real memory are delivered.
 * If no rank can go on, that is ANAX_ERR_MISMATCH or ANAX_ERR_TIMEOUT, at once. */
ANAX_API anax_status anax_virtual_run(const anax_virtual_job *job);

/* Gives a virtual rank a buffer until the job ends. `shareable` says whether it stands for memory
 * from anax_mem_alloc. Never read or write it directly. */
ANAX_API anax_status anax_virtual_buffer(anax_comm *comm, size_t bytes, int shareable,
                                         void **buffer);

ANAX_END_DECLS

#endif
