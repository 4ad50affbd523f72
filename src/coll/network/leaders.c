#include "coll/network/leaders.h"

#include "coll/network/atlas.h"
#include "coll/steps/cube.h"
#include "coll/steps/tree.h"

static int host_of(const struct team *all, int rank)
{
    return rung_find(all->atlas->host_rung, all->atlas->places[rank]);
}

static struct team team_of_host(const struct team *all)
{
    const struct atlas *atlas = all->atlas;
    const struct span span = rung_span(atlas->host_rung, host_of(all, all->me));
    return team_within(all, atlas->order + span.first, span_size(span),
                       atlas->places[all->me] - span.first);
}

static struct team team_of_leaders(const struct team *all)
{
    return team_within(all, all->atlas->leaders, all->atlas->hosts.count, host_of(all, all->me));
}

/* Hangs a tree of a team's members into a tree of ranks, with `top` as the rank at its root. */
static void graft(struct tree *tree, const struct team *team, int root, int top)
{
    struct tree part;
    tree_binomial(team, root, &part);
    if (part.parent != NOBODY)
        tree->parent = part.parent == root ? top : team_rank(team, part.parent);
    for (int i = 0; i < part.child_count; i++)
        tree->children[tree->child_count++] = team_rank(team, part.children[i]);
}

/* A binomial tree of hosts, and one within each. The root leads its own host. */
static void tree_of_hosts(const struct team *all, int root, struct tree *tree)
{
    const struct team host = team_of_host(all), leaders = team_of_leaders(all);
    const int roots_host = host_of(all, root);
    const int leader =
        roots_host == leaders.me ? all->atlas->places[root] - all->atlas->places[host.ranks[0]] : 0;
    tree->parent = NOBODY;
    tree->child_count = 0;
    if (host.me == leader)
        graft(tree, &leaders, roots_host, root);
    graft(tree, &host, leader, host.ranks[leader]);
}

anax_status leaders_reduce(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    struct tree tree;
    tree_of_hosts(team, arguments->root, &tree);
    return tree_reduce(team, &tree, &reduction, arguments->send, arguments->recv, arguments->count);
}

anax_status leaders_broadcast(const struct team *team, const anax_arguments *arguments)
{
    struct tree tree;
    tree_of_hosts(team, arguments->root, &tree);
    return tree_broadcast(team, &tree, arguments->recv,
                          dtype_bytes(arguments->type, arguments->count));
}

/* `own` is the host's sum, or the input of a rank that is alone on its host. */
static anax_status reduce_among_leaders(const struct team *all, const anax_arguments *arguments,
                                        const void *own, void *sum)
{
    const struct team leaders = team_of_leaders(all);
    const anax_dtype type = arguments->type, wide = dtype_accumulator(type);
    const size_t count = arguments->count;
    struct reduction reduction = reduction_of(all, arguments);
    reduction.type = reduction.result_type = wide;
    if (own != sum && wide != type) {
        convert(all, sum, wide, own, type, count, 0);
        own = sum;
    }
    TRY(cube_allreduce(&leaders, &reduction, own, sum, dtype_bytes(wide, count)));
    return wide == type ? ANAX_OK : convert(all, arguments->recv, type, sum, wide, count, 0);
}

anax_status leaders_allreduce(const struct team *team, const anax_arguments *arguments)
{
    const struct team host = team_of_host(team);
    struct tree tree;
    tree_binomial(&host, 0, &tree);
    if (host.size == team->size)
        return tree_allreduce(&host, &tree, arguments);
    struct reduction reduction = reduction_of(team, arguments);
    reduction.result_type = dtype_accumulator(reduction.type);
    reduction.divisor = 0;
    void *sum =
        dtype_is_small_float(reduction.type) ? team->work + team->work_bytes / 2 : arguments->recv;
    if (host.size > 1)
        TRY(tree_reduce(&host, &tree, &reduction, arguments->send, sum, arguments->count));
    if (host.me == 0)
        TRY(reduce_among_leaders(team, arguments, host.size > 1 ? sum : arguments->send, sum));
    return tree_broadcast(&host, &tree, arguments->recv,
                          dtype_bytes(arguments->type, arguments->count));
}

anax_status leaders_barrier(const struct team *team)
{
    const struct team host = team_of_host(team), leaders = team_of_leaders(team);
    struct tree tree;
    tree_binomial(&host, 0, &tree);
    TRY(tree_arrive(&host, &tree));
    if (host.me == 0)
        TRY(meet_by_doubling(&leaders));
    return tree_broadcast(&host, &tree, NULL, 0);
}
