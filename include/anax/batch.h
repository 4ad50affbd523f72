/* Batches: many one-sided writes or reads, to any ranks, as one task.
 *
 * An item joins a local address, which may be any memory, and a remote one, which lies in a window
 * of the communicator. Its rank may be this one, on this host or on another. Every item is checked
 * before any is copied: a bad one refuses the batch, and the error gives its index and the reason.
 *
 * The items are read during the call, so the array is free at once; the data is read when the task
 * runs. Items are copied in no promised order, so none should write what another reads or writes.
 * An empty item is ignored, whatever its addresses. */
#ifndef ANAX_BATCH_H
#define ANAX_BATCH_H

#include <anax/tasks.h>

ANAX_BEGIN_DECLS

typedef struct anax_batch anax_batch;

typedef enum anax_item_layout {
    ANAX_ITEMS_32 = 0, /* anax_item32 */
    ANAX_ITEMS_64 = 1  /* anax_item64 */
} anax_item_layout;

typedef struct anax_item32 {
    uint64_t local;  /* an address */
    uint64_t remote; /* an address in the window of `rank` */
    uint64_t count;  /* elements, which need not be aligned */
    uint32_t type;   /* an anax_dtype */
    uint32_t rank;
} anax_item32;

/* The remote address names the rank. It is `to` in a write, and `from` in a read. */
typedef struct anax_item64 {
    uint64_t kind;       /* 0 */
    uint32_t unused1[5]; /* never read */
    uint32_t bytes;
    uint32_t from_low, from_high; /* the halves of an address */
    uint32_t to_low, to_high;
    uint32_t unused2[4];
} anax_item64;

/* Copy from the remote addresses to the local ones. */
#define ANAX_BATCH_READ 1U
/* Record a notify at each rank that an item names, once its items have landed or been read. */
#define ANAX_BATCH_NOTIFY 2U
/* The same at every rank, this one included, so that receivers need not know who has sent. */
#define ANAX_BATCH_NOTIFY_ALL 4U
/* End when the sources are free. Without it a batch ends when its writes have landed. */
#define ANAX_BATCH_NO_FLUSH 8U
/* A remote address outside every window is this rank's own memory, not an error. */
#define ANAX_BATCH_OWN_MEMORY 16U

typedef struct anax_batch_spec {
    size_t size; /* sizeof(anax_batch_spec) */
    const void *items;
    size_t count;
    anax_item_layout layout;
    uint32_t flags;
    /* The arrival notify. A receiver waits for it with anax_channel_wait on its channel to this
     * rank. Like any notify, it has one recording stream at a time. */
    int lane;
    int notify;
    /* Optional, for items that number their types otherwise: the bytes of an element for each of
     * 256 numbers, with 0 where there is no such type. */
    const uint8_t *type_bytes;
} anax_batch_spec;

/* Checks the items and issues them as a task; see tasks.h. */
#define anax_batch_issue(...) anax_batch_issue_at(__VA_ARGS__, ANAX_HERE)
ANAX_API anax_status anax_batch_issue_at(anax_comm *comm, const anax_batch_spec *spec,
                                         anax_stream *stream, const char *site);

/* Checks the items once, for any number of posts while the communicator lives. */
ANAX_API anax_status anax_batch_create(anax_comm *comm, const anax_batch_spec *spec,
                                       anax_batch **batch);

/* Issues the batch as a task. Several posts may be under way at once. It is refused if one of its
 * windows is gone. */
#define anax_batch_post(batch, stream) anax_batch_post_at(batch, stream, ANAX_HERE)
ANAX_API anax_status anax_batch_post_at(anax_batch *batch, anax_stream *stream, const char *site);

/* Posts that are queued or prepared still run. NULL is allowed. */
ANAX_API anax_status anax_batch_destroy(anax_batch *batch);

ANAX_END_DECLS

#endif
