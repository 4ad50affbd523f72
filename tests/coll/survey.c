#include "survey.h"

#include "coll/state.h"

#include <malloc.h>
#include <stdio.h>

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

void keep_freed_memory(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    mallopt(M_TRIM_THRESHOLD, 256 * MIB);
#endif
}

void pretend_crowded(anax_comm *comm, bool is_crowded)
{
    struct coll_state *state = state_of(comm);
    state->team.is_crowded = is_crowded;
    state->selector.placement.cpus = is_crowded;
}

void pretend_layout(anax_comm *comm, const int *host_of_rank, const int *group_of_rank)
{
    struct roster *roster = comm->roster;
    for (int layer = 0; layer < LAYERS; layer++) {
        const int *labels = layer > ANAX_LAYER_HOST && group_of_rank ? group_of_rank : host_of_rank;
        int *domains = roster->domain_of_rank[layer];
        int count = 0;
        for (int rank = 0; rank < comm->size; rank++) {
            int first = 0;
            while (labels[first] != labels[rank])
                first++;
            domains[rank] = first == rank ? count++ : domains[first];
        }
        roster->domains[layer] = count;
    }
    roster->is_known[ANAX_LAYER_GROUP] = group_of_rank != NULL;
    comm->remote_post_limit = comm->post_limit;
    const bool is_crowded = state_of(comm)->team.is_crowded;
    const struct policy policy = state_of(comm)->selector.policy;
    tuning_share(policy.tuning);
    state_unequip(comm);
    EXPECT_OK(state_equip(comm, &policy));
    tuning_release(policy.tuning);
    pretend_crowded(comm, is_crowded);
}

void pretend_several_hosts(anax_comm *comm)
{
    int hosts[MOST_DIRECT];
    const struct roster *roster = comm->roster;
    for (int rank = 0; rank < comm->size; rank++)
        hosts[rank] = roster->domains[ANAX_LAYER_NUMA] > 1
                          ? roster->domain_of_rank[ANAX_LAYER_NUMA][rank]
                          : rank % 2;
    pretend_layout(comm, hosts, NULL);
}

void draw_layout(struct random *random, int groups, int most_hosts, int most_ranks,
                 struct layout_of_ranks *layout)
{
    int size = 0, host = 0;
    for (int group = 0; group < groups; group++)
        for (int left = 1 + (int)random_below(random, (uint64_t)most_hosts); left--; host++)
            for (int i = 1 + (int)random_below(random, (uint64_t)most_ranks); i--; size++) {
                EXPECT(size < MOST_LAID_OUT);
                const int other = (int)random_below(random, (uint64_t)size + 1);
                layout->hosts[size] = layout->hosts[other];
                layout->groups[size] = layout->groups[other];
                layout->hosts[other] = host;
                layout->groups[other] = group;
            }
    layout->size = size;
}
