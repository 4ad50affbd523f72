#include "comm/group.h"

#include "comm/messages.h"
#include "comm/start.h"
#include "common/array.h"

#include <hccl/hccl_comm.h>

enum content { NOTHING, MANAGEMENT, COLLECTIVES, TRANSFERS };

static _Thread_local struct group {
    unsigned depth;
    enum content content;
    struct array starts, doomed, transfers;
} group;

bool group_is_open(void)
{
    return group.depth > 0;
}

static anax_status admit(enum content content)
{
    static const char *const names[] = {[MANAGEMENT] = "calls that make or destroy communicators",
                                        [COLLECTIVES] = "collectives",
                                        [TRANSFERS] = "sends and receives"};
    if (group.content != NOTHING && group.content != content)
        return NOT_SUPPORTED("the open group holds %s, so it cannot take %s", names[group.content],
                             names[content]);
    group.content = content;
    return ANAX_OK;
}

anax_status group_add_start(const struct start *start)
{
    TRY(admit(MANAGEMENT));
    return array_add(&group.starts, start, sizeof *start);
}

anax_status group_add_destroy(HcclComm comm)
{
    TRY(admit(MANAGEMENT));
    return array_add(&group.doomed, &comm, sizeof comm);
}

anax_status group_add_transfer(const struct transfer *transfer)
{
    TRY(admit(TRANSFERS));
    return array_add(&group.transfers, transfer, sizeof *transfer);
}

anax_status group_admit_collective(void)
{
    return UNLIKELY(group.depth) ? admit(COLLECTIVES) : ANAX_OK;
}

/* Communicators end first, so that new ones can have their names. */
static anax_status run(const struct group *ended)
{
    const HcclComm *doomed = ended->doomed.items;
    for (size_t i = 0; i < ended->doomed.count; i++)
        TRY(comm_destroy(doomed[i]));
    TRY(starts_run(ended->starts.items, ended->starts.count));
    return transfers_run(ended->transfers.items, ended->transfers.count);
}

HcclResult HcclGroupStart(void)
{
    group.depth++;
    return HCCL_SUCCESS;
}

HcclResult HcclGroupEnd(void)
{
    if (group.depth == 0)
        return HCCL_RESULT(NOT_NOW("this thread has no open group"));
    if (--group.depth > 0)
        return HCCL_SUCCESS;
    struct group ended = group;
    group = (struct group){0};
    const anax_status status = run(&ended);
    array_free(&ended.starts);
    array_free(&ended.doomed);
    array_free(&ended.transfers);
    return HCCL_RESULT(status);
}
