#include "transport/board.h"

static void report(struct board *board, int reporter, anax_status status)
{
    struct rank_page *page = &board->pages[reporter];
    if (atomic_exchange(&page->has_reported, true)) {
        while (!atomic_load(&board->first_reporter)) /* another thread of ours is at it */
            sched_yield();
        return;
    }
    /* Each rank writes its own page first, so one that dies here leaves nothing half done. */
    failure_capture(&page->report, status);
    int nobody = 0;
    atomic_compare_exchange_strong(&board->first_reporter, &nobody, reporter + 1);
}

void board_fail(struct board *board, int size, int reporter, int culprit, anax_status status)
{
    report(board, reporter, status);
    const uint64_t completed = load_acquire(&board->pages[culprit].completed);
    uint64_t last_good = atomic_load(&board->last_good_call);
    while (completed < last_good)
        if (atomic_compare_exchange_weak(&board->last_good_call, &last_good, completed)) {
            for (int rank = 0; rank < size; rank++)
                bell_wake(&board->pages[rank].bell);
            return;
        }
}

anax_status board_failure(struct board *board, int size)
{
    const int reporter = atomic_load(&board->first_reporter) - 1;
    if (reporter < 0 || reporter >= size || board->pages[reporter].report.status == ANAX_OK)
        return FAIL(ANAX_ERR_PEER, "the communicator's shared memory was overwritten");
    return failure_raise(&board->pages[reporter].report);
}
