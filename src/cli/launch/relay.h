/* Passes the ranks' output on in whole lines, each starting with "[RANK] ".
 *
 * It has a thread of its own, so a slow reader holds up the ranks but not their supervision. */
#ifndef ANAX_CLI_LAUNCH_RELAY_H
#define ANAX_CLI_LAUNCH_RELAY_H

#include <stdbool.h>

struct relay;

/* Makes the pipes. Standard output goes on to `output_fd`, and standard error to our own. */
struct relay *relay_create(int ranks, int output_fd);

/* In a rank, before exec: makes its pipes the standard output and error. */
bool relay_connect(const struct relay *relay, int rank);

/* In a process that has inherited the pipes and has no more use for them. */
void relay_close(struct relay *relay);

/* Once the pipes have been inherited: starts the thread. */
void relay_start(struct relay *relay);

/* Once the ranks have ended: passes on what is left, and frees the relay. Returns false, having
 * said why, if some output could not be written. */
bool relay_finish(struct relay *relay);

#endif
