/* The calls of this OS thread between HcclGroupStart and HcclGroupEnd. */
#ifndef ANAX_HCCL_COMM_GROUP_H
#define ANAX_HCCL_COMM_GROUP_H

#include "common/result.h"

struct start;
struct transfer;

bool group_is_open(void);

/* Each refuses a call of another kind than the group's earlier ones. */
anax_status group_add_start(const struct start *start);
anax_status group_add_destroy(HcclComm comm);
anax_status group_add_transfer(const struct transfer *transfer);

/* Collectives are queued at once, since that never waits for a peer. Needs no open group. */
anax_status group_admit_collective(void);

#endif
