#include "coll/network/model.h"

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

/* Cray's networks send what the links of a pair cannot carry by way of the other groups, over two
 * links instead of one. */
static uint64_t group_rate(const anax_machine *machine)
{
    const anax_machine_info *info = anax_machine_describe(machine);
    const uint64_t links = (uint64_t)MAX(info->cables_per_pair * info->links_per_cable, 1);
    const uint64_t pair = product(rate(machine, ANAX_RANK3_RATE), links);
    const int detours = info->family == ANAX_FAMILY_GENERIC ? 0 : MAX(info->groups - 2, 0);
    return pair + product(pair, (uint64_t)detours) / 2;
}

/* Between two routers of a group, on average. On an XC that takes a hop of each rank. */
static uint64_t crossing_ns(const anax_machine *machine)
{
    const anax_machine_info *info = anax_machine_describe(machine);
    const uint64_t chassis = (uint64_t)MAX(info->shape.chassis_per_group, 1);
    const uint64_t rank1 = nanoseconds(machine, ANAX_RANK1_LATENCY);
    const uint64_t rank2 = nanoseconds(machine, ANAX_RANK2_LATENCY) * (chassis - 1) / chassis;
    return rank2 + (info->family == ANAX_FAMILY_XC ? rank1 : rank1 / chassis);
}

struct network network_of(const anax_machine *machine, uint64_t copy_rate)
{
    if (!machine)
        return (struct network){.latency_ns = 10000,
                                .eager_bytes = UINT64_MAX,
                                .message_ns = 4000,
                                .rank_rate = 1250,
                                .host_rate = 1250,
                                .group_rate = 625,
                                .copy_rate = copy_rate,
                                .reduce_rate = copy_rate};
    const uint64_t nics = (uint64_t)MAX(anax_machine_describe(machine)->shape.nics_per_node, 1);
    const uint64_t local_ns = crossing_ns(machine);
    return (struct network){
        .is_known = true,
        .latency_ns = nanoseconds(machine, ANAX_INJECTION_LATENCY),
        .hops_ns = {[WITHIN_A_GROUP] = local_ns,
                    [BETWEEN_GROUPS] = 2 * local_ns + nanoseconds(machine, ANAX_RANK3_LATENCY)},
        .message_ns = nanoseconds(machine, ANAX_MESSAGE_COST),
        .eager_bytes = whole(anax_machine_parameter(machine, ANAX_EAGER_BYTES, NULL)),
        .rank_rate = rate(machine, ANAX_PROCESS_RATE),
        .host_rate = rate(machine, ANAX_INJECTION_RATE) * nics,
        .group_rate = group_rate(machine),
        .copy_rate = rate(machine, ANAX_COPY_RATE),
        .reduce_rate = rate(machine, ANAX_REDUCE_RATE),
    };
}

uint64_t step_trip_ns(const struct network *network, const struct step *step)
{
    if (step->posts == 0)
        return network->local_trip_ns;
    const uint64_t hops_ns = network->hops_ns[step->reach];
    const bool is_eager = step->post_bytes <= network->eager_bytes;
    return network->latency_ns + (is_eager ? hops_ns : network->message_ns + 3 * hops_ns);
}

static uint64_t wire_ns(const struct network *network, const struct step *step)
{
    return MAX(transfer_ns(step->rank_bytes, network->rank_rate),
               MAX(transfer_ns(step->host_bytes, network->host_rate),
                   transfer_ns(step->group_bytes, network->group_rate)));
}

static uint64_t work_ns(const struct network *network, const struct step *step)
{
    return product(step->local_messages, network->local_message_ns) +
           transfer_ns(step->copied, network->copy_rate) +
           transfer_ns(step->reduced, network->reduce_rate);
}

static uint64_t posting_ns(const struct network *network, const struct step *step, uint64_t rounds)
{
    return product(product(step->posts, rounds), network->message_ns);
}

/* From the first post of a round until the last has left. */
static uint64_t round_ns(const struct network *network, const struct step *step)
{
    if (step->posts == 0)
        return 0;
    const uint64_t wire = wire_ns(network, step) / step->rounds;
    return MAX(wire, posting_ns(network, step, 1) - network->message_ns + wire / step->posts);
}

/* About `scale` times ln(a / b), by straight lines between the powers of two. a is at least b. */
static uint64_t scaled_ln(uint64_t scale, uint64_t a, uint64_t b)
{
    const int octaves = floor_log2(a / b);
    const uint64_t log2_256ths = 256 * (uint64_t)octaves + a * 256 / (b << octaves) - 256;
    return product(scale, log2_256ths) / 360;
}

/* The same until the first has left. Posts share the wire equally, so its only lead is what it got
 * while fewer had started: message_ns times 1 + 1/2 + 1/3..., which is about ln(2 posts - 1). */
static uint64_t first_post_ns(const struct network *network, const struct step *step)
{
    if (step->posts < 2 || step->is_unordered)
        return round_ns(network, step);
    const uint64_t wire = wire_ns(network, step) / step->rounds;
    const uint64_t posting = posting_ns(network, step, 1);
    const uint64_t head_start = scaled_ln(posting, 2 * step->posts - 1, 1);
    const uint64_t end = wire + posting - network->message_ns;
    return MAX(end - MIN(end, head_start), wire / step->posts);
}

/* The next few posts arrive far apart, and the rest ever closer. This is when the rank would have
 * to start on its `work` for a round in order never to wait again. */
static uint64_t steady_start_ns(const struct network *network, const struct step *step,
                                uint64_t work)
{
    if (step->posts < 2)
        return 0;
    const uint64_t wire = wire_ns(network, step) / step->rounds;
    const uint64_t posting = posting_ns(network, step, 1);
    return wire - MIN(wire, scaled_ln(posting, posting + work, posting));
}

/* The last round may be short, and the first is then longer than the mean. */
static uint64_t first_round_excess_ns(const struct network *network, const struct step *step)
{
    const uint64_t first = MIN(product(step->posts, step->post_bytes), step->rank_bytes);
    return transfer_ns(first - MIN(first, step->rank_bytes / step->rounds), network->rank_rate);
}

uint64_t step_lead_ns(const struct network *network, const struct step *step)
{
    return step_trip_ns(network, step) + first_post_ns(network, step);
}

uint64_t step_period_ns(const struct network *network, const struct step *step)
{
    return MAX(wire_ns(network, step),
               posting_ns(network, step, step->rounds) + work_ns(network, step));
}

uint64_t step_ns(const struct network *network, const struct step *step)
{
    const uint64_t work = work_ns(network, step);
    const uint64_t lead =
        MAX(step_lead_ns(network, step),
            step_trip_ns(network, step) + steady_start_ns(network, step, work / step->rounds));
    const uint64_t ahead = MIN(step->rounds, 2), round = round_ns(network, step);
    /* Either the rank is busy from the first arrival on, or it waits for the wire until the first
     * post of the last round, or until the very last post. */
    const uint64_t by_rank =
        MAX(lead + first_round_excess_ns(network, step), posting_ns(network, step, ahead)) + work +
        posting_ns(network, step, step->rounds - ahead);
    const uint64_t last_round =
        MAX(lead + work / step->rounds,
            step_trip_ns(network, step) + round + work / step->rounds / MAX(step->posts, 1));
    return MAX(by_rank, product(round, step->rounds - 1) + last_round);
}
