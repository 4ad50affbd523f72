/* Explaining a wait that does not end. */
#ifndef ANAX_ENGINE_STALL_H
#define ANAX_ENGINE_STALL_H

#include "engine/wait.h"

/* Fails the communicator if the awaited peer is in a different call, or has left. Never waits. */
anax_status stall_check_peer(const struct wait *wait, uint64_t now, uint64_t waited);

/* Says who has not arrived, and fails the communicator if there is one. Finding that out from
 * other hosts takes a moment, in which the wait may still succeed. */
anax_status stall_time_out(const struct wait *wait, uint64_t now, bool is_virtual);

#endif
