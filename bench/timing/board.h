/* The board: memory in which the ranks of one host meet without the library under test, so that
 * meeting costs the same whichever library that is. */
#ifndef TIMING_BOARD_H
#define TIMING_BOARD_H

#include "backend.h"

#include <stdbool.h>
#include <stdint.h>

/* Collective. Call it once the ranks' affinity is final. */
void board_open(struct job job);

/* Whether ranks outnumber their CPUs, so that none of them may spin. */
bool board_crowded(void);

/* Collective. The nanoseconds that a cache line takes from one rank's core to the other's; 0 unless
 * there are two ranks with a CPU each. A hypervisor may move virtual CPUs between cache domains at
 * any time, which changes every result severalfold. */
double board_probe_ns(void);

/* Collective, and not when crowded. Returns on all ranks at the same instant, and gives that time.
 * A barrier would not do: it releases its ranks a cache miss apart, which is all that a small
 * broadcast takes. */
int64_t board_start_together(void);

#endif
