/* The reference for the checker: it runs a small recording on real numbers, in every order.
 *
 * It shares no code and no idea with the checker. There are no clocks: a race is a state in which
 * two conflicting accesses can both come next. There are no symbols: a result is compared with one
 * that plain loops compute. */
#ifndef ANAX_TESTS_CHECK_SEARCH_H
#define ANAX_TESTS_CHECK_SEARCH_H

#include "tools/recording/recording.h"

enum { SEARCH_MOST_RANKS = 5, SEARCH_MOST_CALLS = 2, SEARCH_MOST_TASKS = 120 };

/* Virtual ranks that each make blocking collective calls on i32, with SUM or AVG. */
struct program {
    const anax_recording *recording; /* for its tables; the tasks are those below */
    int ranks;
    struct recorded_task *tasks[SEARCH_MOST_RANKS];
    int counts[SEARCH_MOST_RANKS];
};

/* Whether the operand is in a buffer or a window, and not among an operator's own variables. */
bool is_data(const anax_recording *recording, const struct recorded_operand *operand);

/* The largest size of which all offsets and sizes of data are multiples. One number stands for
 * that many bytes. */
uint64_t grain_of(const struct program *program);

struct outcome {
    bool is_too_large; /* then the rest means nothing */
    unsigned faults;   /* bit k for anax_finding_kind k */
    bool lacks_room;   /* it deadlocks with small mailboxes, and was searched on with large ones */
    uint64_t states;
};

struct outcome search_schedules(const struct program *program, uint64_t most_states);

#endif
