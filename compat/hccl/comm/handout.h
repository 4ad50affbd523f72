/* How ranks that have only a rank table in common get an id, on one host and without a secret: rank
 * 0 hands it to processes of the same user, over an abstract Unix socket named after the table. */
#ifndef ANAX_HCCL_COMM_HANDOUT_H
#define ANAX_HCCL_COMM_HANDOUT_H

#include "common/result.h"

#include <anax/comm.h>

/* All `size` ranks call it with the same key. `seconds` is positive. */
anax_status handout(uint64_t key, int rank, int size, double seconds, anax_id *id);

#endif
