#include "transport/board.h"

bool shown_call_read(const struct shown_call *shown, uint64_t call, void *signature)
{
    uint64_t words[SIGNATURE_WORDS];
    if (call == 0 || load_acquire(&shown->number) != call)
        return false;
    for (int i = 0; i < SIGNATURE_WORDS; i++)
        words[i] = load_acquire(&shown->signature[i]);
    memcpy(signature, words, sizeof words);
    return load_acquire(&shown->number) == call;
}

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

void board_fail_after(struct board *board, int size, int reporter, uint64_t last_good,
                      anax_status status)
{
    report(board, reporter, status);
    uint64_t so_far = atomic_load(&board->last_good_call);
    while (last_good < so_far)
        if (atomic_compare_exchange_weak(&board->last_good_call, &so_far, last_good)) {
            for (int rank = 0; rank < size; rank++)
                bell_wake(&board->pages[rank].bell);
            return;
        }
}

void board_fail(struct board *board, int size, int reporter, int culprit, anax_status status)
{
    struct rank_page *page = &board->pages[culprit];
    if (culprit != reporter)
        store_release(&page->has_died, true);
    board_fail_after(board, size, reporter, load_acquire(&page->completed), status);
}

anax_status board_failure(struct board *board, int size)
{
    const int reporter = atomic_load(&board->first_reporter) - 1;
    if (reporter < 0 || reporter >= size || board->pages[reporter].report.status == ANAX_OK)
        return FAIL(ANAX_ERR_PEER, "the communicator's shared memory was overwritten");
    return failure_raise(&board->pages[reporter].report);
}
