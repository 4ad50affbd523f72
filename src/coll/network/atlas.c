#include "coll/network/atlas.h"

#include "base/error.h"

#include <stdlib.h>

/* A rank has about this many peers on a rung. Each costs it a mailbox, and a message per piece. */
enum { LOCAL_RADIX = 8, NETWORK_RADIX = 16 };

/* Groups are joined on a single rung, which keeps the traffic between them to the least possible.
 * No machine has more groups than this. */
enum { GROUP_RADIX = 1024 };

enum { LAYER_COUNT = ANAX_LAYER_GROUP + 1 };

static int compare_ranks(const void *a, const void *b, void *context)
{
    const int x = *(const int *)a, y = *(const int *)b;
    const int *const *domains = context;
    for (int layer = LAYER_COUNT - 1; layer >= 0; layer--)
        if (domains[layer][x] != domains[layer][y])
            return domains[layer][x] - domains[layer][y];
    return x - y;
}

static struct census take_census(const struct atlas *atlas, const int *domain_of_rank)
{
    struct census census = {0, 0, atlas->size};
    for (int first = 0, end = 0; first < atlas->size; first = end) {
        while (end < atlas->size &&
               domain_of_rank[atlas->order[end]] == domain_of_rank[atlas->order[first]])
            end++;
        census = (struct census){census.count + 1, MAX(census.most, end - first),
                                 MIN(census.least, end - first)};
    }
    return census;
}

static anax_status build_ladder(struct atlas *atlas, const int *const *domains,
                                enum layering layering)
{
    const struct storey storeys[] = {
        {domains[ANAX_LAYER_CACHE], LOCAL_RADIX, true},
        {domains[ANAX_LAYER_NUMA], LOCAL_RADIX, true},
        {domains[ANAX_LAYER_HOST], LOCAL_RADIX, true},
        {layering == BY_GROUP ? domains[ANAX_LAYER_GROUP] : NULL, NETWORK_RADIX, false},
        {NULL, GROUP_RADIX, false},
    };
    atlas->ladders[layering] = &atlas->built[layering];
    return ladder_build(&atlas->built[layering], atlas->size, atlas->order, atlas->host_of_rank,
                        storeys, LENGTH(storeys));
}

static anax_status survey(struct atlas *atlas, const anax_comm *comm, bool knows_groups, int *order)
{
    const int *domains[LAYER_COUNT];
    for (int layer = 0, count; layer < LAYER_COUNT; layer++)
        TRY(anax_comm_domains(comm, (anax_layer)layer, &domains[layer], &count));
    for (int rank = 0; rank < atlas->size; rank++)
        order[rank] = rank;
    qsort_r(order, (size_t)atlas->size, sizeof *order, compare_ranks, (void *)domains);
    atlas->order = order;
    atlas->host_of_rank = domains[ANAX_LAYER_HOST];
    atlas->hosts = take_census(atlas, atlas->host_of_rank);
    atlas->groups = knows_groups ? take_census(atlas, domains[ANAX_LAYER_GROUP])
                                 : (struct census){1, atlas->size, atlas->size};

    TRY(build_ladder(atlas, domains, BY_HOST));
    atlas->ladders[BY_GROUP] = atlas->ladders[BY_HOST];
    if (atlas->groups.count > 1)
        TRY(build_ladder(atlas, domains, BY_GROUP));

    const struct rung *rung = atlas->ladders[BY_HOST]->rungs;
    atlas->places = rung->seats;
    while (rung->domain_count > atlas->hosts.count)
        rung++;
    atlas->host_rung = rung;
    for (int host = 0; host < rung->domain_count; host++)
        atlas->leaders[host] = order[rung->firsts[host]];
    return ANAX_OK;
}

anax_status atlas_create(const anax_comm *comm, bool knows_groups, struct atlas **atlas)
{
    const int size = anax_comm_size(comm);
    struct atlas *made = calloc(1, sizeof *made + 2 * (size_t)size * sizeof(int));
    if (!made)
        return OUT_OF_MEMORY("the order of the ranks");
    made->size = size;
    made->leaders = (int *)(made + 1);
    const anax_status status = survey(made, comm, knows_groups, made->leaders + size);
    if (status == ANAX_OK)
        *atlas = made;
    else
        atlas_destroy(made);
    return status;
}

void atlas_destroy(struct atlas *atlas)
{
    if (!atlas)
        return;
    ladder_destroy(&atlas->built[BY_HOST]);
    ladder_destroy(&atlas->built[BY_GROUP]);
    free(atlas);
}
