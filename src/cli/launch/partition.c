#include "launch/partition.h"

#include "common/report.h"

#include <stdbool.h>
#include <stdlib.h>

/* The machine seen as groups of `span` neighbouring domains, from which shares are cut. */
struct grouping {
    const int *domain_cores;
    int span;
    int groups;
};

static int sum(const int *values, int count)
{
    int total = 0;

    for (int i = 0; i < count; i++)
        total += values[i];
    return total;
}

static int cores_in(const struct grouping *grouping, int group)
{
    return sum(grouping->domain_cores + group * grouping->span, grouping->span);
}

static int shares_in(const struct grouping *grouping, int group, int share)
{
    int shares = cores_in(grouping, group) / share;

    return grouping->span > 1 && shares > 1 ? 1 : shares;
}

/* 0 if the ranks do not fit. */
static int largest_share(const struct grouping *grouping, int ranks, int cores)
{
    for (int share = cores / ranks; share > 0; share--) {
        int shares = 0;
        for (int group = 0; group < grouping->groups; group++)
            shares += shares_in(grouping, group, share);
        if (shares >= ranks)
            return share;
    }
    return 0;
}

/* Of the groups with room for another share, the first with the fewest ranks. */
static int emptiest_group(const struct grouping *grouping, const int *residents, int share)
{
    int best = 0;
    bool found = false;

    for (int group = 0; group < grouping->groups; group++) {
        bool has_room = residents[group] < shares_in(grouping, group, share);
        if (has_room && (!found || residents[group] < residents[best])) {
            best = group;
            found = true;
        }
    }
    return best;
}

/* Spreads the ranks over the groups, and so over the memory controllers, keeping ranks with
 * neighbouring numbers together. */
static void place(const struct grouping *grouping, int ranks, int share, int *first_core)
{
    int *residents = allocate((size_t)grouping->groups, sizeof *residents);
    int group_start = 0;

    for (int rank = 0; rank < ranks; rank++)
        residents[emptiest_group(grouping, residents, share)]++;

    for (int group = 0; group < grouping->groups; group++) {
        int cores = cores_in(grouping, group);
        for (int i = 0; i < residents[group]; i++)
            *first_core++ = group_start + i * (cores / residents[group]);
        group_start += cores;
    }
    free(residents);
}

int partition_cores(const int *domain_cores, int domains, int ranks, int *first_core)
{
    int cores = sum(domain_cores, domains);

    if (ranks > cores) {
        if (cores == 0 || ranks % cores != 0)
            return 0;
        for (int rank = 0; rank < ranks; rank++)
            first_core[rank] = rank % cores;
        return 1;
    }

    int span = domains > ranks ? domains / ranks : 1;
    struct grouping single = {domain_cores, 1, domains};
    struct grouping merged = {domain_cores, span, domains / span};
    int single_share = largest_share(&single, ranks, cores);
    int merged_share = largest_share(&merged, ranks, cores);
    int share = merged_share > single_share ? merged_share : single_share;

    if (share > 0)
        place(share == single_share ? &single : &merged, ranks, share, first_core);
    return share;
}
