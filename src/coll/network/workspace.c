#include "coll/network/workspace.h"

#include <anax/record.h>
#include <stdlib.h>

anax_status workspace_get(const struct team *team, size_t bytes, char **memory)
{
    struct workspace *workspace = team->workspace;
    if (bytes > team->work_bytes && bytes > workspace->bytes) {
        const size_t ample = (size_t)1 << ceil_log2(bytes); /* untouched pages cost nothing */
        workspace_release(workspace);
        if (workspace->is_virtual)
            TRY(anax_virtual_buffer(team->comm, ample, false, &workspace->memory));
        else if (!(workspace->memory = aligned_alloc(PAGE_BYTES, ample)))
            return OUT_OF_MEMORY("the partial results of a collective");
        workspace->bytes = ample;
    }
    *memory = bytes > team->work_bytes ? workspace->memory : team->work;
    return ANAX_OK;
}

anax_status team_with_room(const struct team *team, size_t bytes, struct team *roomy)
{
    *roomy = *team;
    if (team->is_one_host || bytes <= team->work_bytes)
        return ANAX_OK;
    roomy->work_bytes = (size_t)1 << ceil_log2(MIN(bytes, WORKSPACE_BYTES));
    return workspace_get(team, roomy->work_bytes, &roomy->work);
}

void workspace_release(struct workspace *workspace)
{
    if (!workspace->is_virtual)
        free(workspace->memory);
    workspace->memory = NULL;
    workspace->bytes = 0;
}
