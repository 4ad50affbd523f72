#include "coll/steps/hierarchy.h"

#include <anax/comm.h>
#include <stdlib.h>

_Static_assert(MOST_TIERS *(LARGEST_GROUP - 1) <= MOST_CHILDREN, "a tree holds every neighbour");

/* Every array has room for one entry per rank. */
struct builder {
    int size, rank;
    const int *hosts;
    int *members; /* of this rank's lane at the present level, with each domain's together */
    int member_count;
    int *group_of; /* by rank: where its group starts among the members */
    int *stand_in; /* by rank: the member that speaks for it */
    struct hierarchy *hierarchy;
};

static int compare_by_domains(const void *a, const void *b, void *context)
{
    const int x = *(const int *)a, y = *(const int *)b;
    const int *const *domains = context;
    for (int layer = ANAX_LAYER_HOST; layer >= 0; layer--)
        if (domains[layer][x] != domains[layer][y])
            return domains[layer][x] - domains[layer][y];
    return x - y;
}

struct level {
    int groups, smallest;
};

/* Cuts each domain's members into nearly equal groups. NULL puts all in one domain. */
static struct level form_groups(struct builder *builder, const int *domain_of_rank)
{
    struct level level = {0, LARGEST_GROUP};
    const int *members = builder->members;
    for (int first = 0, end = 0; first < builder->member_count; first = end) {
        while (end < builder->member_count &&
               (!domain_of_rank || domain_of_rank[members[end]] == domain_of_rank[members[first]]))
            end++;
        const int count = end - first, groups = (count + LARGEST_GROUP - 1) / LARGEST_GROUP;
        for (int group = 0; group < groups; group++) {
            const int start = first + group * count / groups;
            const int stop = first + (group + 1) * count / groups;
            for (int i = start; i < stop; i++)
                builder->group_of[members[i]] = start;
            level.smallest = MIN(level.smallest, stop - start);
        }
        level.groups += groups;
    }
    return level;
}

static const struct tier *add_tier(struct builder *builder, struct level level)
{
    struct tier *tier = &builder->hierarchy->tiers[builder->hierarchy->tier_count++];
    const int start = builder->group_of[builder->rank];
    *tier = (struct tier){.lanes = level.groups > 1 ? level.smallest : 0, .is_local = true};
    for (int i = start; i < builder->member_count; i++) {
        const int rank = builder->members[i];
        if (builder->group_of[rank] != start)
            break;
        if (rank == builder->rank)
            tier->me = tier->size;
        tier->is_local &= builder->hosts[rank] == builder->hosts[builder->rank];
        tier->ranks[tier->size++] = rank;
    }
    return tier;
}

/* Only lane 0 is in the tree, so a rank's routes are settled once it leaves that. */
static void add_routes(struct builder *builder, const struct tier *tier)
{
    int *towards = builder->hierarchy->towards;
    for (int rank = 0; rank < builder->size; rank++) {
        if (builder->stand_in[rank] == NOBODY)
            continue;
        const int stand_in = builder->stand_in[rank];
        const int leader = builder->members[builder->group_of[stand_in]];
        if (stand_in != builder->rank && (tier->me != 0 || leader == builder->rank))
            towards[rank] = tier->me == 0 ? stand_in : tier->ranks[0];
        builder->stand_in[rank] = tier->me == 0 ? leader : NOBODY;
    }
}

static void keep_lane(struct builder *builder, int lane)
{
    int kept = 0;
    for (int i = 0; i < builder->member_count; i++)
        if (i - builder->group_of[builder->members[i]] == lane)
            builder->members[kept++] = builder->members[i];
    builder->member_count = kept;
}

static void build(struct builder *builder, const int *const *domains)
{
    for (int layer = 0; layer <= ANAX_LAYER_HOST + 1;) {
        const struct level level =
            form_groups(builder, layer <= ANAX_LAYER_HOST ? domains[layer] : NULL);
        if (level.groups == builder->member_count) { /* nobody is left to group in this layer */
            layer++;
            continue;
        }
        const struct tier *tier = add_tier(builder, level);
        add_routes(builder, tier);
        if (tier->me >= tier->lanes)
            return;
        keep_lane(builder, tier->me);
    }
}

anax_status hierarchy_of(const struct team *team, const struct hierarchy **hierarchy)
{
    *hierarchy = *team->hierarchy;
    if (LIKELY(*hierarchy))
        return ANAX_OK;
    const size_t size = (size_t)team->size;
    const int *domains[ANAX_LAYER_HOST + 1];
    for (int layer = 0, count; layer <= ANAX_LAYER_HOST; layer++)
        TRY(anax_comm_domains(team->comm, (anax_layer)layer, &domains[layer], &count));
    struct hierarchy *made = calloc(1, sizeof *made + size * sizeof(int));
    int *arrays = calloc(3 * size, sizeof(int));
    if (!made || !arrays) {
        free(made);
        free(arrays);
        return OUT_OF_MEMORY("the hierarchy of ranks");
    }
    struct builder builder = {team->size, team->me,      domains[ANAX_LAYER_HOST], arrays,
                              team->size, arrays + size, arrays + 2 * size,        made};
    for (int rank = 0; rank < team->size; rank++) {
        builder.members[rank] = builder.stand_in[rank] = rank;
        made->towards[rank] = NOBODY;
    }
    qsort_r(builder.members, size, sizeof(int), compare_by_domains, (void *)domains);
    build(&builder, domains);
    free(arrays);
    *hierarchy = *team->hierarchy = made;
    return ANAX_OK;
}

anax_status tree_of_leaders(const struct team *team, int root, struct tree *tree)
{
    const struct hierarchy *hierarchy;
    TRY(hierarchy_of(team, &hierarchy));
    int last = 0;
    while (last + 1 < hierarchy->tier_count && hierarchy->tiers[last].me == 0)
        last++;
    tree->parent = hierarchy->towards[root];
    tree->child_count = 0;
    for (int level = last; level >= 0; level--) {
        const struct tier *tier = &hierarchy->tiers[level];
        for (int i = 0; i < (tier->me == 0 ? tier->size : 1); i++)
            if (i != tier->me && tier->ranks[i] != tree->parent)
                tree->children[tree->child_count++] = tier->ranks[i];
    }
    return ANAX_OK;
}
