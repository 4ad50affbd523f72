/* Moving vertices between two parts, the most gainful first (Fiduccia and Mattheyses). */
#ifndef ANAX_TOOLS_PLACE_EXCHANGE_H
#define ANAX_TOOLS_PLACE_EXCHANGE_H

#include "tools/place/graph.h"

struct candidate {
    int64_t gain; /* by which the cut would fall if it changed sides */
    int touched;  /* when that last changed; among equals the latest goes first */
    int at;       /* in its side's heap; -1 once it has moved */
};

struct side {
    int part;
    int count;
    int *heap;
};

struct exchange {
    const struct graph *graph;
    int *part;
    int *head, *next; /* the vertices of each part, in lists that end with -1 */
    int64_t work;     /* arcs looked at so far */

    struct side sides[2];
    struct candidate *candidates;
    int *members; /* of both sides */
    int *moved;
    int member_count, clock;
};

/* It changes `part` in place. Whatever this returns, call exchange_close. */
anax_status exchange_open(struct exchange *exchange, const struct graph *graph, int part_count,
                          int *part);
void exchange_close(struct exchange *exchange);

/* Moves the `count` vertices that cost least. Part `from` has that many. */
void exchange_hand_over(struct exchange *exchange, int from, int to, int count);

/* Swaps vertices if that lowers the cut, and returns whether it did. On the way the cut may rise,
 * and the sizes be off by `slack`. */
bool exchange_improve(struct exchange *exchange, int a, int b, int slack);

#endif
