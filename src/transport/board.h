/* The board: what the ranks of one communicator show each other. Where each rank is, and the first
 * failure. It lies in shared memory, so it outlives a rank that dies. */
#ifndef ANAX_TRANSPORT_BOARD_H
#define ANAX_TRANSPORT_BOARD_H

#include "base/bell.h"
#include "base/error.h"
#include "topo/host.h"

#include <anax/operator.h>

/* Collective calls are numbered. Any other work counts as this one, which is after them all. */
#define NOT_A_CALL UINT64_MAX

enum { CALLS_SHOWN = 128, SIGNATURE_WORDS = sizeof(anax_signature) / sizeof(uint64_t) };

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
    atomic_bool has_reported;
    struct seat seat;
    _Alignas(LINE_PAIR) struct shown_call calls[CALLS_SHOWN];
    struct failure report;
};

struct board {
    /* Calls after this one fail. The ones up to it were completed by every rank that has failed
     * so far, so slower ranks may finish them too. */
    _Alignas(LINE_PAIR) counter last_good_call;
    atomic_int first_reporter; /* its rank plus one */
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

/* Fails every call that `culprit` has not completed, and wakes all ranks. If this is the first
 * failure, the last error becomes everyone's. */
void board_fail(struct board *board, int size, int reporter, int culprit, anax_status status);

/* Makes the first failure the last error, and returns its status. */
COLD anax_status board_failure(struct board *board, int size);

#endif
