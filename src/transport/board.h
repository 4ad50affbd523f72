/* The board: what a communicator's ranks on one host show each other. Where each rank is, and the
 * first failure. It lies in shared memory, so it outlives a rank that dies. */
#ifndef ANAX_TRANSPORT_BOARD_H
#define ANAX_TRANSPORT_BOARD_H

#include "base/bell.h"
#include "base/error.h"
#include "topo/host.h"

#include <anax/operator.h>
#include <string.h>

/* Collective calls are numbered. Any other work counts as this one, which is after them all. */
#define NOT_A_CALL UINT64_MAX

enum {
    CALLS_SHOWN = 128,
    MESSAGES_SHOWN = 8,
    SIGNATURE_WORDS = sizeof(anax_signature) / sizeof(uint64_t)
};

struct shown_call {
    counter number; /* 0 while the signature changes */
    counter signature[SIGNATURE_WORDS];
};

struct rank_page {
    _Alignas(LINE_PAIR) struct bell bell;
    /* Peers read these only when they stall, so they stay in the owner's cache. */
    _Alignas(LINE_PAIR) counter entered;
    counter completed;
    counter stalled_at;   /* when it last checked on a long wait: a sign of life */
    atomic_bool has_left; /* in good order */
    atomic_bool has_died;
    atomic_bool has_reported, has_logged, has_begun_to_shrink;
    struct seat seat;
    _Alignas(LINE_PAIR) struct shown_call calls[CALLS_SHOWN];
    counter messages_begun;
    struct shown_call messages[MESSAGES_SHOWN]; /* with the peer as root, and the tag as detail */
    struct failure report;
};

/* `signature` has SIGNATURE_WORDS words. */
static ALWAYS_INLINE void shown_call_write(struct shown_call *shown, uint64_t call,
                                           const void *signature)
{
    store_relaxed(&shown->number, 0);
#pragma GCC unroll 8
    for (size_t i = 0; i < SIGNATURE_WORDS; i++) {
        uint64_t word;
        memcpy(&word, (const char *)signature + i * sizeof word, sizeof word);
        store_release(&shown->signature[i], word);
    }
    store_release(&shown->number, call);
}

/* False if it does not show that call, or no longer. */
bool shown_call_read(const struct shown_call *shown, uint64_t call, void *signature);

struct board {
    /* Calls after this one fail. The ones up to it were completed by every rank that has failed
     * so far, so slower ranks may finish them too. */
    _Alignas(LINE_PAIR) counter last_good_call;
    atomic_int first_reporter;      /* its rank plus one */
    atomic_bool is_being_explained; /* a rank that has timed out is asking other hosts why */
    counter successor;              /* what the survivors have shrunk it to, or 0 */
    struct rank_page pages[];
};

static inline size_t board_bytes(int size)
{
    return round_up(sizeof(struct board) + (size_t)size * sizeof(struct rank_page), PAGE_BYTES);
}

static inline void board_init(struct board *board)
{
    store_relaxed(&board->last_good_call, NOT_A_CALL);
}

static inline bool board_fails(struct board *board, uint64_t call)
{
    return call > load_acquire(&board->last_good_call);
}

/* The first name stays. */
static inline void board_name_successor(struct board *board, uint64_t name)
{
    atomic_compare_exchange_strong(&board->successor, &(uint64_t){0}, name);
}

/* Fails every call that `culprit` has not completed, and wakes all ranks. If this is the first
 * failure, the last error becomes everyone's. A culprit other than the reporter has died. */
void board_fail(struct board *board, int size, int reporter, int culprit, anax_status status);

/* The same for the calls after `last_good`, when the culprit is on another host. */
void board_fail_after(struct board *board, int size, int reporter, uint64_t last_good,
                      anax_status status);

/* Makes the first failure the last error, and returns its status. */
COLD anax_status board_failure(struct board *board, int size);

#endif
