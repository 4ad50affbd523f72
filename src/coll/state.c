#include "coll/state.h"

#include "coll/network/atlas.h"

#include <anax/info.h>
#include <stdlib.h>

/* Algorithms keep the f32 sums of a post of f16 in half of the scratch workspace. */
#define LARGEST_POST (256 * KIB)

/* The virtual ranks of a job share a roster and a thread, and are equipped one after another. */
static _Thread_local struct {
    const struct roster *roster;
    struct atlas *atlas;
} latest;

static anax_status atlas_acquire(const anax_comm *comm, struct atlas **atlas)
{
    if (comm->is_virtual && latest.roster == comm->roster)
        *atlas = latest.atlas;
    else
        TRY(atlas_create(comm, comm->roster->is_known[ANAX_LAYER_GROUP], atlas));
    (*atlas)->users++;
    if (comm->is_virtual) {
        latest.roster = comm->roster;
        latest.atlas = *atlas;
    }
    return ANAX_OK;
}

static void atlas_release(struct atlas *atlas)
{
    if (--atlas->users)
        return;
    if (latest.atlas == atlas)
        latest.roster = NULL;
    atlas_destroy(atlas);
}

static struct team team_of_all(anax_comm *comm, struct coll_state *state)
{
    const struct census *hosts = &state->atlas->hosts;
    const size_t remote_limit = MIN(comm->remote_post_limit, LARGEST_POST);
    struct team team = {
        .comm = comm,
        .size = comm->size,
        .me = comm->rank,
        .is_local = hosts->count == 1 && comm->size <= MOST_DIRECT,
        .is_crowded = comm->roster->cpus != 0,
        .is_one_host = hosts->count == 1,
        .post_limit = hosts->count > 1 && hosts->most == 1 ? remote_limit : comm->post_limit,
        .channels = state->channels,
        .work_bytes = anax_window_bytes(anax_comm_scratch(comm)) - SLOTS_BYTES,
        .hierarchy = &state->hierarchy,
        .atlas = state->atlas,
        .host_of_rank = state->atlas->host_of_rank,
        .remote_limit = remote_limit,
        .workspace = &state->workspace,
    };
    team.work = team_slots(&team, comm->rank) + SLOTS_BYTES;
    return team;
}

anax_status state_equip(anax_comm *comm, const void *policy)
{
    struct coll_state *state = calloc(1, sizeof *state);
    const anax_status status =
        state ? atlas_acquire(comm, &state->atlas) : OUT_OF_MEMORY("a communicator");
    if (status != ANAX_OK) {
        free(state);
        return status;
    }
    const struct roster *roster = comm->roster;
    state->team = team_of_all(comm, state);
    state->workspace.is_virtual = comm->is_virtual;
    state->selector.policy = *(const struct policy *)policy;
    state->selector.placement = (struct placement){
        .ranks = comm->size,
        .caches = roster->domains[ANAX_LAYER_CACHE],
        .hosts = roster->domains[ANAX_LAYER_HOST],
        .cpus = roster->cpus,
        .post_limit = state->team.post_limit,
        .remote_limit = state->team.remote_limit,
        .work_bytes = state->team.work_bytes,
        .atlas = state->atlas,
        .network = network_of(roster->machine, state->selector.policy.tuning->bytes_per_us),
    };
    tuning_share(state->selector.policy.tuning);
    pthread_mutex_init(&state->lines.mutex, NULL);
    comm->collectives = state;
    return ANAX_OK;
}

void state_unequip(anax_comm *comm)
{
    struct coll_state *state = state_of(comm);
    if (!state)
        return;
    lines_destroy(&state->lines);
    tuning_release(state->selector.policy.tuning);
    workspace_release(&state->workspace);
    atlas_release(state->atlas);
    free(state->hierarchy);
    free(state);
    comm->collectives = NULL;
}
