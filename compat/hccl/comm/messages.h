/* Sends and receives that are carried out together. */
#ifndef ANAX_HCCL_COMM_MESSAGES_H
#define ANAX_HCCL_COMM_MESSAGES_H

#include "common/result.h"

#include <anax/messages.h>

struct transfer {
    HcclComm comm; /* NULL once it is queued */
    aclrtStream stream;
    anax_message message;
};

/* Queues them so that none waits for another, whatever their communicators and streams. */
anax_status transfers_run(struct transfer *transfers, size_t count);

#endif
