#include "survey.h"

#include "coll/state.h"

#include <stdio.h>
#include <string.h>

void force(anax_comm *comm, anax_collective collective, const char *algorithm)
{
    char choice[80];
    snprintf(choice, sizeof choice, "%s=%s", anax_collective_name(collective), algorithm);
    EXPECT_OK(anax_comm_set_algorithm(comm, choice));
}

bool force_next(anax_comm *comm, struct forced *forced)
{
    while (anax_collective_name(forced->collective)) {
        forced->name = anax_algorithm_name(forced->collective, forced->next_index++);
        if (forced->name) {
            force(comm, forced->collective, forced->name);
            return true;
        }
        *forced = (struct forced){.collective = forced->collective + 1};
    }
    EXPECT_OK(anax_comm_set_algorithm(comm, "auto"));
    return false;
}

bool op_suits(anax_op op, anax_dtype type)
{
    return op < ANAX_BAND || !is_float(type);
}

struct trial random_trial(struct random *random, anax_collective collective, int ranks)
{
    struct trial trial = {collective, .ranks = ranks};
    trial.seed = random_next(random);
    trial.type = (anax_dtype)random_below(random, TYPE_COUNT);
    if (is_reduction(collective))
        trial.op = (anax_op)random_below(random, is_float(trial.type) ? ANAX_BAND : OP_COUNT);
    if (has_root(collective))
        trial.root = (int)random_below(random, (uint64_t)ranks);
    trial.memory = (enum memory)random_below(random, MEMORIES);
    trial.placing = (enum placing)random_below(random, PLACINGS);
    trial.spread = (enum spread)random_below(random, SPREADS);
    trial.is_queued = random_below(random, 4) == 0;
    return trial;
}

size_t count_for_vector(const struct trial *trial, size_t bytes)
{
    const size_t blocks = counts_whole_vector(trial->collective) ? 1 : (size_t)trial->ranks;
    return divide_up(bytes, blocks * element_bytes(trial->type));
}

void pretend_crowded(anax_comm *comm, bool is_crowded)
{
    struct coll_state *state = state_of(comm);
    state->team.is_crowded = is_crowded;
    state->selector.placement.cpus = is_crowded;
}

void pretend_several_hosts(anax_comm *comm)
{
    struct roster *roster = comm->roster;
    memcpy(roster->domain_of_rank[ANAX_LAYER_HOST], roster->domain_of_rank[ANAX_LAYER_NUMA],
           (size_t)comm->size * sizeof(int));
    roster->domains[ANAX_LAYER_HOST] = roster->domains[ANAX_LAYER_NUMA];
    state_of(comm)->team.is_local = false;
}
