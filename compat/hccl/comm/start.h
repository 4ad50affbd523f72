/* One rank's way into a new communicator, checked and ready to be gone. */
#ifndef ANAX_HCCL_COMM_START_H
#define ANAX_HCCL_COMM_START_H

#include "comm/comm.h"
#include "comm/rank_table.h"

struct start {
    struct plan plan;
    bool has_table;
    union {
        anax_id id;
        struct rank_table table;
    };
    HcclComm *result;
};

/* Makes them all at once, since each waits for the others. If one fails, none is kept. */
anax_status starts_run(const struct start *starts, size_t count);

#endif
