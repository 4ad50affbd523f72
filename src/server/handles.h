/* Prepared work, and the handles that name it. A slot is used again and again but lasts as long as
 * its server, so any thread may look up any handle, however stale. */
#ifndef ANAX_SERVER_HANDLES_H
#define ANAX_SERVER_HANDLES_H

#include "base/atomics.h"

#include <anax/server.h>

struct rounds;
struct server_queue;

/* A slot numbers its rounds from 1 through all its uses. Rounds end in the order of their commits,
 * so the next use can begin while the last one's are still running. */
struct work {
    _Alignas(LINE_PAIR) counter handle; /* 0 while the slot is free */
    counter before, last;               /* this use has the rounds after `before` up to `last` */
    counter committed, waited;

    /* The posting thread's. One of the two is set while there are rounds to commit. */
    anax_batch *batch;
    struct rounds *rounds;
    struct work *next_free;
    uint32_t index, uses;

    struct server_queue *queue;
    uint64_t id; /* of `ended`, for recordings */

    /* The stream's. */
    counter ended;
    counter first_failed; /* or 0 */
};

enum { SLOT_BITS = 20, FIRST_CHUNK_BITS = 3, WORK_CHUNKS = SLOT_BITS - FIRST_CHUNK_BITS };

/* Starts as zeros. */
struct work_table {
    struct work *_Atomic chunks[WORK_CHUNKS]; /* each twice the one before */
    uint32_t count;                           /* of slots that have been used */
    struct work *free;
    struct work *_Atomic returned; /* by any thread */
};

/* One use of a slot, as seen at one moment. */
struct use {
    struct work *work;
    uint64_t before, last;
};

/* For the posting thread. */
anax_status work_open(struct server_queue *queue, uint32_t rounds, struct work **work);
struct work *work_at(const struct work_table *table, uint32_t index);

/* Frees what describes the rounds, once none is left to commit. */
void work_forget_rounds(struct work *work);

/* For any thread. */
anax_status work_find(anax_server *server, anax_server_handle handle, struct use *use);
anax_status work_close(struct work *work, anax_server_handle handle);

void work_table_free(struct work_table *table);

#endif
