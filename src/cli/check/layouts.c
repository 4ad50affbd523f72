#include "check/layouts.h"

#include "common/report.h"

const char *layout_name(int layout)
{
    static const char *const names[] = {"host", "crowded", "hosts", "uneven", "groups"};

    return layout >= 0 && layout < LAYOUTS ? names[layout] : NULL;
}

bool layout_is_distinct(enum layout layout, int ranks)
{
    static const int fewest_ranks[] = {1, 2, 2, 3, 3};

    return ranks >= fewest_ranks[layout];
}

unsigned layouts_in_turn(int ranks)
{
    /* Periods of 5 and 3 give each layout odd counts, even ones and powers of two. */
    const enum layout together = ranks % 5 == 0 || ranks % 5 == 2 ? LAYOUT_CROWDED : LAYOUT_HOST;
    const enum layout apart = ranks < 3 ? LAYOUT_HOSTS : LAYOUT_HOSTS + (ranks + 1) % 3;

    return 1U << together | 1U << apart;
}

/* About the square root, so that both the hosts and the ranks on each grow. */
static int balanced_share(int ranks)
{
    int share = 1;

    while (4 * share * share <= ranks)
        share *= 2;
    return share;
}

/* Host h has h + 1 ranks, and no two neighbours in rank order need share a host: the ranks are
 * dealt round the hosts that still have room. */
static void deal_unevenly(int *host_of_rank, int ranks)
{
    int hosts = 1;

    while (hosts * (hosts + 1) / 2 < ranks)
        hosts++;
    for (int round = 0, rank = 0; rank < ranks; round++)
        for (int host = hosts - 1; host >= round && rank < ranks; host--)
            host_of_rank[rank++] = host;
}

struct placed_ranks place_ranks(enum layout layout, int ranks, int ranks_per_host)
{
    int *labels = allocate(4 * (size_t)ranks, sizeof *labels);
    int *near = labels, *middle = near + ranks, *far = middle + ranks, *farthest = far + ranks;
    anax_virtual_job job = {.size = sizeof job, .ranks = ranks};

    switch (layout) {
    case LAYOUT_CROWDED:
        for (int rank = 0; rank < ranks; rank++) {
            near[rank] = rank / 3;
            middle[rank] = rank / 6;
        }
        job.cache_of_rank = near;
        job.numa_of_rank = middle;
        job.cpus_per_host = 1;
        break;
    case LAYOUT_HOSTS:
        job.ranks_per_host = ranks_per_host ? ranks_per_host : balanced_share(ranks);
        break;
    case LAYOUT_UNEVEN:
        deal_unevenly(near, ranks);
        job.host_of_rank = near;
        break;
    case LAYOUT_GROUPS:
        for (int rank = 0; rank < ranks; rank++) {
            near[rank] = rank / (ranks > 12 ? 2 : 1);
            /* Groups of five hosts, or of two if there are few. */
            const int hosts_per_group = ranks > 6 ? 5 : 2;
            farthest[rank] = near[rank] / hosts_per_group;
            far[rank] = 2 * farthest[rank] + near[rank] % hosts_per_group / 4;
            middle[rank] = 3 * farthest[rank] + near[rank] % hosts_per_group / 2;
        }
        job.host_of_rank = near;
        job.router_of_rank = middle;
        job.chassis_of_rank = far;
        job.group_of_rank = farthest;
        break;
    default:
        break;
    }
    return (struct placed_ranks){job, labels};
}
