#include "coll/state.h"

#include <anax/info.h>
#include <stdlib.h>

anax_status state_equip(anax_comm *comm, const void *policy)
{
    struct coll_state *state = calloc(1, sizeof *state);
    if (!state)
        return OUT_OF_MEMORY("a communicator");
    const struct roster *roster = comm->roster;
    state->selector.policy = *(const struct policy *)policy;
    state->selector.placement =
        (struct placement){comm->size, roster->domains[ANAX_LAYER_CACHE],
                           roster->domains[ANAX_LAYER_HOST], roster->cpus, comm->post_limit};
    tuning_share(state->selector.policy.tuning);
    state->team = (struct team){
        .comm = comm,
        .size = comm->size,
        .me = comm->rank,
        .is_local = roster->domains[ANAX_LAYER_HOST] == 1 && comm->size <= MOST_DIRECT,
        .is_crowded = roster->cpus != 0,
        .post_limit = comm->post_limit,
        .channels = state->channels,
        .work_bytes = anax_window_bytes(anax_comm_scratch(comm)) - SLOTS_BYTES,
        .hierarchy = &state->hierarchy,
    };
    state->team.work = team_slots(&state->team, comm->rank) + SLOTS_BYTES;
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
    free(state->hierarchy);
    free(state);
    comm->collectives = NULL;
}
