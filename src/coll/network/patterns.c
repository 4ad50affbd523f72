/* A flat algorithm knows nothing of hosts, and the ranks may come in any order. So unless it
 * follows the ring, all ranks of a host are taken to send off it at once, and half of a group's to
 * one other group. */
#include "coll/network/patterns.h"

#include "coll/catalog.h"

static uint64_t rounds_of(uint64_t bytes, uint64_t chunk)
{
    return MAX(divide_up(bytes, chunk), 1);
}

static void add_taking(struct step *step, uint64_t bytes, enum taking taking)
{
    *(taking == REDUCING ? &step->reduced : &step->copied) += bytes;
}

/* Ranks are usually numbered group by group. */
static enum reach reach_of(const struct problem *p, uint64_t distance)
{
    const uint64_t groups = (uint64_t)p->groups.count;
    return groups > 1 && 4 * distance * groups > p->ranks ? BETWEEN_GROUPS : WITHIN_A_GROUP;
}

/* One rank posts `bytes` to each of `peers` on other hosts, or takes them, alone on the network. */
static struct step lone_step(uint64_t peers, uint64_t bytes, uint64_t chunk, enum reach reach)
{
    const uint64_t all = product(peers, bytes);
    return (struct step){rounds_of(bytes, chunk),
                         peers,
                         MIN(bytes, chunk),
                         reach,
                         .rank_bytes = all,
                         .host_bytes = all,
                         .group_bytes = reach == BETWEEN_GROUPS ? all : 0};
}

/* A post within a host is a copy. */
static void add_local_posts(const struct problem *p, struct step *step, uint64_t peers,
                            uint64_t bytes)
{
    step->local_messages += 2 * peers * rounds_of(bytes, p->post_limit);
    step->copied += product(peers, bytes);
}

uint64_t copy_ns(const struct problem *p, uint64_t bytes)
{
    return transfer_ns(bytes, p->network->copy_rate);
}

static struct step exchange_step(const struct problem *p, uint64_t distance, uint64_t bytes,
                                 enum taking taking)
{
    struct step step = lone_step(1, bytes, p->remote_limit, reach_of(p, distance));
    step.host_bytes = product(bytes, (uint64_t)p->hosts.most);
    step.group_bytes = p->groups.count > 1 ? product(bytes, (uint64_t)p->groups.most) / 2 : 0;
    add_taking(&step, bytes, taking);
    return step;
}

uint64_t exchange_ns(const struct problem *p, uint64_t distance, uint64_t bytes, enum taking taking)
{
    const struct step step = exchange_step(p, distance, bytes, taking);
    return step_ns(p->network, &step);
}

/* ---- All pairs ---- */

/* A fold cuts its chunks to suit the nearest peer. */
static uint64_t chunk_for_all(const struct problem *p, enum taking taking)
{
    return taking == REDUCING ? p->post_limit : p->remote_limit;
}

uint64_t all_pairs_ns(const struct problem *p, uint64_t bytes, enum taking taking)
{
    const uint64_t host = (uint64_t)p->hosts.most, group = (uint64_t)p->groups.most;
    const uint64_t far = p->ranks - (uint64_t)p->hosts.least;
    struct step step = lone_step(far, bytes, chunk_for_all(p, taking), reach_of(p, p->ranks));
    step.host_bytes = MAX(step.rank_bytes, product(host * (p->ranks - host), bytes));
    step.group_bytes =
        p->groups.count > 1 ? product(group * MIN(group, p->ranks - group), bytes) : 0;
    step.is_unordered = taking == REDUCING;
    add_local_posts(p, &step, p->peers - far, bytes);
    add_taking(&step, product(p->peers, bytes), taking);
    return step_ns(p->network, &step);
}

/* ---- Rings ---- */

struct lap {
    uint64_t ns;        /* for one message to go from the first rank to the last */
    uint64_t period_ns; /* between messages, at the slowest rank or link */
};

/* The ring leaves each host and each group once. */
static struct lap lap_of(const struct problem *p, uint64_t bytes, enum taking taking)
{
    const uint64_t hosts = (uint64_t)p->hosts.count;
    const uint64_t crossings = p->groups.count > 1 ? (uint64_t)p->groups.count : 0;
    struct step steps[] = {{.rounds = 1},
                           lone_step(1, bytes, p->remote_limit, TO_A_NEIGHBOUR),
                           lone_step(1, bytes, p->remote_limit, BETWEEN_GROUPS)};
    const uint64_t counts[] = {p->ranks - hosts, hosts - MIN(crossings, hosts), crossings};
    add_local_posts(p, &steps[0], 1, bytes);
    struct lap lap = {0, 0};
    for (size_t i = 0; i < LENGTH(steps); i++) {
        if (counts[i] == 0)
            continue;
        add_taking(&steps[i], bytes, taking);
        lap.ns += product(counts[i], step_ns(p->network, &steps[i]));
        lap.period_ns = MAX(lap.period_ns, step_period_ns(p->network, &steps[i]));
    }
    lap.ns -= lap.ns / p->ranks;
    return lap;
}

/* A slow link delays only the blocks that are crossing it. */
uint64_t ring_ns(const struct problem *p, uint64_t bytes, enum taking taking)
{
    const struct lap lap = lap_of(p, bytes, taking);
    return MAX(lap.ns, product(p->peers, lap.period_ns));
}

uint64_t chain_ns(const struct problem *p)
{
    const struct lap lap = lap_of(p, p->chunk, reduces(p->collective) ? REDUCING : COPYING);
    return lap.ns + product(rounds_of(p->bytes, p->post_limit) - 1, lap.period_ns);
}

/* ---- Cubes ---- */

static uint64_t corners_of(const struct problem *p)
{
    return (uint64_t)1 << floor_log2(p->ranks);
}

/* A chain of swaps can cross the border of a group back and forth, so it meets more borders than a
 * chain of shifts by the same distances. */
static struct step swap_step(const struct problem *p, uint64_t width, uint64_t bytes,
                             enum taking taking)
{
    return exchange_step(p, width + width / 2, bytes, taking);
}

static uint64_t swap_ns(const struct problem *p, uint64_t width, uint64_t bytes, enum taking taking)
{
    const struct step step = swap_step(p, width, bytes, taking);
    return step_ns(p->network, &step);
}

/* Whether the corners that stand in for two ranks lie in both halves of the cube. */
static bool extras_span_cube(const struct problem *p)
{
    return 2 * p->ranks > 3 * corners_of(p);
}

/* Those corners have two blocks each, so they have the most work. If they are few, the longest
 * chain of trips leads away from them, and its posts are of single blocks. */
uint64_t cube_of_blocks_ns(const struct problem *p, uint64_t block, enum taking taking)
{
    const uint64_t extras = p->ranks - corners_of(p);
    uint64_t ns = 0;
    for (uint64_t width = 1; width < corners_of(p); width *= 2) {
        struct step step = swap_step(p, width, (width + MIN(width, extras)) * block, taking);
        if (!extras_span_cube(p))
            step.post_bytes = MIN(step.post_bytes, width * block);
        ns += step_ns(p->network, &step);
    }
    return ns;
}

uint64_t cube_of_vector_ns(const struct problem *p, enum taking taking)
{
    const uint64_t part = blocks_split(p->bytes, (int)corners_of(p)).each;
    uint64_t ns = 0;
    for (uint64_t width = 1; width < corners_of(p); width *= 2)
        ns += swap_ns(p, width, MIN(width * part, p->bytes), taking);
    return ns;
}

/* They also start late and end late. Unless they span the whole cube, no
 * chain of messages has both delays and every dimension, which saves a trip. */
uint64_t cube_extras_ns(const struct problem *p, uint64_t given, enum taking taking,
                        uint64_t returned)
{
    if (p->is_cube)
        return 0;
    const struct step last = lone_step(1, returned, p->remote_limit, WITHIN_A_GROUP);
    const uint64_t ns = exchange_ns(p, 1, given, taking) + exchange_ns(p, 1, returned, COPYING);
    return extras_span_cube(p) ? ns : ns - step_trip_ns(p->network, &last);
}

uint64_t cube_allreduce_ns(const struct problem *p)
{
    uint64_t ns = cube_extras_ns(p, p->bytes, REDUCING, p->bytes);
    for (uint64_t width = 1; width < corners_of(p); width *= 2)
        ns += swap_ns(p, width, p->bytes, REDUCING);
    return ns;
}

uint64_t dissemination_ns(const struct problem *p)
{
    uint64_t ns = 0;
    for (uint64_t distance = 1; distance < p->ranks; distance *= 2)
        ns += exchange_ns(p, distance, 0, COPYING);
    return ns;
}

/* ---- Roots and trees ---- */

uint64_t from_root_ns(const struct problem *p, uint64_t bytes)
{
    const uint64_t far = p->ranks - (uint64_t)p->hosts.least;
    struct step step = lone_step(far, bytes, p->remote_limit, reach_of(p, p->ranks));
    add_local_posts(p, &step, p->peers - far, bytes);
    return MAX(step_ns(p->network, &step) + copy_ns(p, MIN(bytes, p->remote_limit)),
               copy_ns(p, bytes));
}

/* The posts all leave at once, so they count as one. The simulator charges nothing for receiving,
 * but a real root pays for each message, which is put at half the cost of sending it. */
uint64_t to_root_ns(const struct problem *p, uint64_t bytes, enum taking taking)
{
    const uint64_t far = p->ranks - (uint64_t)p->hosts.least;
    struct step step = lone_step(far, bytes, chunk_for_all(p, taking), reach_of(p, p->ranks));
    step.posts = 1;
    add_taking(&step, product(p->peers, bytes), taking);
    return step_ns(p->network, &step) + product(far - 1, p->network->message_ns) / 2;
}

/* One chunk, between a rank and its children. Every other rank has one parent. */
static struct step branch_step(const struct problem *p, uint64_t children)
{
    const uint64_t farthest = (uint64_t)1 << (children - 1);
    struct step step = lone_step(children, p->chunk, p->post_limit, reach_of(p, farthest));
    step.host_bytes = MAX(children, (uint64_t)p->hosts.most) * p->chunk;
    if (p->groups.count > 1)
        step.group_bytes = MAX(step.group_bytes, (uint64_t)p->groups.most * p->chunk / 2);
    return step;
}

/* The first chunk climbs the deepest branch, and the others follow at the root's pace. */
uint64_t tree_up_ns(const struct problem *p)
{
    uint64_t ns = 0;
    for (uint64_t distance = 1; distance < corners_of(p); distance *= 2)
        ns += exchange_ns(p, distance, p->chunk, REDUCING);
    struct step root = branch_step(p, p->steps);
    root.posts = 1;
    root.reduced = p->steps * p->chunk;
    return ns + product(rounds_of(p->bytes, p->post_limit) - 1, step_period_ns(p->network, &root));
}

/* On the deepest branch each rank has one child fewer, and posts to all of them at once. */
uint64_t tree_down_ns(const struct problem *p)
{
    const uint64_t depth = (uint64_t)floor_log2(p->ranks);
    struct step root = branch_step(p, p->steps);
    uint64_t ns = step_lead_ns(p->network, &root) + depth * copy_ns(p, p->chunk);
    for (uint64_t children = 1; children < depth; children++) {
        const struct step step = branch_step(p, children);
        ns += step_lead_ns(p->network, &step);
    }
    root.copied = p->chunk;
    return ns + product(rounds_of(p->bytes, p->post_limit) - 1, step_period_ns(p->network, &root));
}

/* The root also copies the vector between its buffer and the workspace. */
uint64_t blocks_on_tree_ns(const struct problem *p)
{
    uint64_t ns = copy_ns(p, p->bytes);
    for (uint64_t span = 1; span < p->ranks; span *= 2)
        ns += exchange_ns(p, span, MIN(span, p->ranks - span) * p->block, COPYING);
    return ns;
}
