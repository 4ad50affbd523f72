/* Mailboxes, notifies and the queues of streams: whatever one stream signals and another awaits. */
#ifndef ANAX_TOOLS_SIM_LINES_H
#define ANAX_TOOLS_SIM_LINES_H

#include "tools/sim/wires.h"

/* Room in a mailbox that a take has freed. */
struct credit {
    double time; /* at which the sender knows */
    uint32_t bytes, next;
    uint8_t cause; /* of the take's being that late */
};

struct line {
    struct key name;
    uint64_t highest, consumed;   /* numbers that have arrived, and that have been removed */
    uint32_t first, last, recent; /* its messages, and the one that was found last */
    uint32_t first_credit, last_credit;
    uint32_t held, posts; /* bytes and cells of the mailbox, as far as the sender knows */
    uint32_t wire;        /* NO_INDEX within a node */
    uint32_t waiters;     /* the player's */
    uint32_t
        successors[DIRECTIONS]; /* what its sender and its receiver turned to next, last time */
};

/* Starts as zeros, but for `wires`. */
struct lines {
    struct wires *wires;
    VECTOR(struct line) lines;
    struct index index;
    VECTOR(struct credit) credits;
    VECTOR(uint32_t) spare_credits;
};

static inline struct line *line_at(const struct lines *lines, uint32_t id)
{
    return &lines->lines.items[id];
}

/* `from` and `to` are ranks. */
uint32_t line_named(struct lines *lines, struct key name, int from, int to);

/* Starts to fetch what the sender or the receiver will need on the line, and its successor. */
void line_prefetch(const struct lines *lines, const struct line *line, enum direction way);

/* Keeps a message that has arrived. */
void line_add(struct lines *lines, struct line *line, uint32_t message);

/* NO_INDEX if it has not arrived, or has been removed. */
uint32_t line_find(struct lines *lines, struct line *line, uint64_t number);
void line_remove(struct lines *lines, struct line *line, uint32_t message);

void line_give_credit(struct lines *lines, struct line *line, struct credit credit);

/* Takes `bytes` of a mailbox of `room`, and moves `clock` to when they are free. Returns false if
 * that needs a take that has not happened yet. */
bool line_reserve(struct lines *lines, struct line *line, uint64_t bytes, uint64_t room,
                  struct moment *clock);

#endif
