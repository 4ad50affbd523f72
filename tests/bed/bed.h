/* The test bed (bed.py) for tests in C. Link with anax_bed. */
#ifndef ANAX_TESTS_BED_BED_H
#define ANAX_TESTS_BED_BED_H

#include <stdbool.h>

/* First in main: runs the program again inside a bed, on host 0, and returns only there. Without
 * the privilege the program ends as skipped. */
void bed_enter(int hosts, char **argv);

/* Moves the calling thread to a host, with the threads and processes that it starts later. */
void bed_move_to(int host);

/* Parts a host from the rest. False if the machine cannot. */
bool bed_cut(int host);
bool bed_heal(void);

#endif
