#include "coll/network/model.h"

#include "coll/catalog.h"
#include "coll/network/atlas.h"

#include <anax/machine.h>

static uint64_t whole(double value)
{
    return value < 1 ? 1 : value > 1e12 ? (uint64_t)1e12 : (uint64_t)value;
}

static uint64_t nanoseconds(const anax_machine *machine, anax_parameter parameter)
{
    return whole(anax_machine_parameter(machine, parameter, NULL) * 1e9 + 0.5);
}

static uint64_t rate(const anax_machine *machine, anax_parameter parameter)
{
    return whole(anax_machine_parameter(machine, parameter, NULL) / 1e6 + 0.5);
}

struct network network_of(const anax_machine *machine)
{
    if (!machine)
        return (struct network){10000, 4000, 1250, 1250, 625};
    const anax_machine_info *info = anax_machine_describe(machine);
    const int links = MAX(info->cables_per_pair * info->links_per_cable, 1);
    return (struct network){
        nanoseconds(machine, ANAX_INJECTION_LATENCY) + nanoseconds(machine, ANAX_RANK1_LATENCY) +
            nanoseconds(machine, ANAX_RANK2_LATENCY),
        nanoseconds(machine, ANAX_MESSAGE_COST),
        rate(machine, ANAX_PROCESS_RATE),
        rate(machine, ANAX_INJECTION_RATE) * (uint64_t)MAX(info->shape.nics_per_node, 1),
        rate(machine, ANAX_RANK3_RATE) * (uint64_t)links,
    };
}

/* A flat algorithm knows nothing of hosts, so how its peers are spread says what leaves them. */
static struct load load_of_flat(struct cost cost, const struct problem *p)
{
    const struct atlas *atlas = p->atlas;
    const uint64_t host = (uint64_t)atlas->hosts.most, group = (uint64_t)atlas->groups.most;
    struct load load = {.rounds = cost.rounds,
                        .posts = divide_up(cost.messages, 2),
                        .copied = cost.bytes,
                        .rank_bytes = cost.sent,
                        .host_bytes = cost.sent,
                        .group_bytes = cost.sent};
    switch (cost.spread) {
    case ALL_TO_ALL:
        load.rank_bytes = cost.sent / p->peers * (p->ranks - (uint64_t)atlas->hosts.least);
        load.host_bytes = cost.sent / p->peers * (p->ranks - host) * host;
        load.host_bytes = MAX(load.host_bytes, load.rank_bytes);
        load.group_bytes = cost.sent / p->peers * group * group;
        break;
    case IN_PAIRS: /* about half goes to the farthest partner */
        load.host_bytes = cost.sent * host;
        load.group_bytes = cost.sent / 2 * group;
        break;
    case ROUND_A_RING: /* a slow link delays only the blocks that are crossing it */
        load.rounds = divide_up(cost.rounds * (uint64_t)atlas->hosts.count, p->ranks);
        load.local_rounds = cost.rounds - load.rounds;
        break;
    case AT_THE_ROOT:
        break;
    }
    /* A fold, a tree and a chain cut their chunks to suit the nearest peer. */
    const bool folds = cost.spread == ALL_TO_ALL && reduces(p->collective);
    const bool is_rooted = p->collective == ANAX_REDUCE || p->collective == ANAX_BROADCAST;
    load.posts =
        MAX(load.posts, load.rank_bytes / (folds || is_rooted ? p->post_limit : p->remote_limit));
    load.copied -=
        MIN(load.rank_bytes, load.copied / 2); /* a post to another host copies nothing */
    return load;
}

struct load load_of(const struct algorithm *algorithm, const struct problem *problem)
{
    struct load load = algorithm->load ? algorithm->load(problem)
                                       : load_of_flat(algorithm->cost(problem), problem);
    if (problem->atlas->groups.count == 1)
        load.group_bytes = 0;
    return load;
}

static uint64_t transfer_ns(uint64_t bytes, uint64_t bytes_per_us)
{
    return MIN(bytes, (uint64_t)1 << 50) * 1000 / bytes_per_us;
}

uint64_t network_ns(const struct network *network, const struct load *load)
{
    const uint64_t rank_ns =
        load->posts * network->message_ns + transfer_ns(load->rank_bytes, network->rank_rate);
    const uint64_t host_ns = transfer_ns(load->host_bytes, network->host_rate);
    const uint64_t group_ns = transfer_ns(load->group_bytes, network->group_rate);
    return load->rounds * network->latency_ns + MAX(rank_ns, MAX(host_ns, group_ns));
}
