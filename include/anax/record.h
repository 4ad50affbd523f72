/* Recording tasks, and virtual ranks, which run operators without moving data. */
#ifndef ANAX_RECORD_H
#define ANAX_RECORD_H

#include <anax/algorithm.h>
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
    ANAX_TASK_OPERATOR = 7, /* its tasks come between its beginning and its end */
    ANAX_TASK_BATCH = 8,    /* many one-sided writes or reads */
    /* The rest take no time: the recorder sees each once, as ended. */
    ANAX_TASK_SUBMIT = 9,   /* entry `number`, counted from 1, is put on the stream `object` */
    ANAX_TASK_DEQUEUE = 10, /* entry `number` of this stream starts */
    ANAX_TASK_REFUSAL = 11, /* of a task; the last error says why */
    ANAX_TASK_TRAITS = 12   /* anax_declare_traits, with the traits in `number` */
} anax_task_kind;

/* Flags of a task. */
#define ANAX_TASK_UNTIL 1U     /* a wait that consumes nothing; `number` is set from the start */
#define ANAX_TASK_ON_EVENT 2U  /* `object` is an event's point */
#define ANAX_TASK_ON_STREAM 4U /* `object` is a stream, and `number` counts its entries */
#define ANAX_TASK_POLLED 8U    /* a query that found the event reached or the stream idle */
#define ANAX_TASK_NESTED 16U   /* a collective that is part of the enclosing call */
#define ANAX_TASK_DECLARED 32U /* a call from anax_declare_load or anax_declare_store */

/* One copy of a batch, between this rank and `peer`. */
typedef struct anax_piece {
    void *to;
    const void *from;
    size_t bytes;
    int peer;
} anax_piece;

/* One task, valid during the recorder's call. Ignore kinds that you do not know. May grow. */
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
    /* Of an operator that is a built-in or registered collective; otherwise NULL. */
    const anax_arguments *arguments;
    const char *algorithm;
    const anax_piece *pieces; /* of a batch */
    size_t piece_count;
    uint32_t flags;
} anax_task;

/* Runs on the thread that runs the task, so on many at once. It must issue no tasks. */
typedef void (*anax_recorder)(const anax_task *task, void *context);

/* Sends every task of this process's real ranks to `recorder`; NULL stops that. Call it while no
 * task is running. */
ANAX_API void anax_recorder_set(anax_recorder recorder, void *context);

typedef enum anax_memory_kind {
    ANAX_MEMORY_ORDINARY = 0,
    ANAX_MEMORY_WINDOW = 1,
    ANAX_MEMORY_SHAREABLE = 2, /* from anax_mem_alloc, or a virtual buffer that stands for that */
    ANAX_MEMORY_VIRTUAL = 3,   /* any other virtual buffer */
    ANAX_MEMORY_STACK = 4      /* the stack of the stream that is running the caller */
} anax_memory_kind;

typedef struct anax_address_info {
    anax_memory_kind kind;
    int rank;        /* that owns a window's part or a virtual buffer; otherwise -1 */
    uint64_t name;   /* tells windows and buffers of this process apart; 0 for ordinary memory */
    uint64_t bytes;  /* of the window's part or the buffer; otherwise 0 */
    uint64_t offset; /* for ordinary memory and stacks, the address */
} anax_address_info;

/* Says where any address lies, and whose memory it is. */
ANAX_API anax_address_info anax_address_locate(const void *address);

/* Tell a recording that the program itself reads or writes these bytes, at this point of the stream
 * or, with a NULL stream, of this thread. They cost a load while nothing is recorded. */
#define anax_declare_load(address, bytes, stream)                                                  \
    anax_declare_access_at(address, bytes, 0, stream, ANAX_HERE)
#define anax_declare_store(address, bytes, stream)                                                 \
    anax_declare_access_at(address, bytes, 1, stream, ANAX_HERE)
ANAX_API anax_status anax_declare_access_at(const void *address, size_t bytes, int is_store,
                                            anax_stream *stream, const char *site);

/* The program is written for notifies that hold one bit, as HCCL's do. */
#define ANAX_ONE_BIT_NOTIFIES 1U

/* Tells a recording how to judge this process, or this virtual rank. Traits add up. */
ANAX_API void anax_declare_traits(uint32_t traits);

struct anax_machine;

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
    /* Optional: a label for each rank, equal within a domain of that layer. `host_of_rank` replaces
     * `ranks_per_host`. Without labels a host has one cache and one NUMA node, and a layer above
     * the host is unknown, as for real ranks. */
    const int *cache_of_rank;
    const int *numa_of_rank;
    const int *host_of_rank;
    const int *router_of_rank;
    const int *chassis_of_rank;
    const int *group_of_rank;
    /* The CPUs of a host. With fewer than its ranks, algorithms take their paths for a crowded
     * host. 0 gives each rank its own. */
    size_t cpus_per_host;
    const struct anax_machine *machine; /* whose figures choose algorithms; may be NULL */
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
