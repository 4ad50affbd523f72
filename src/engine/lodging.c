#include "engine/lodging.h"

#include "base/hash.h"
#include "base/numbering.h"
#include "engine/wait.h"
#include "topo/identity.h"

#include <limits.h>
#include <stdlib.h>

static int pretended_host(int rank, const anax_comm *parent, const struct network_options *options)
{
    if (parent)
        return parent->roster->domain_of_rank[ANAX_LAYER_HOST][parent->rank];
    return options->split ? rank / options->split : options->deal ? rank % options->deal : 0;
}

anax_status lodging_describe(int rank, const anax_comm *parent, const struct settings *settings,
                             const struct network_options *options, struct lodging *own)
{
    *own = (struct lodging){.kernel = identity_of_kernel(),
                            .quota = cpus_quota(""),
                            .is_crowded = load_relaxed(&crowded_communicators) > 0};
    own->host = hash_word(hash_word(own->kernel, identity_of_network()),
                          (uint64_t)pretended_host(rank, parent, options));
    cpus_allowed(&own->cpus);
    (void)settings;
    return ANAX_OK;
}

static anax_status number_by(const struct lodging *all, int size, size_t field, int *numbers,
                             int *distinct)
{
    uint64_t *keys = calloc((size_t)size, sizeof *keys);
    if (!keys)
        return OUT_OF_MEMORY("the table of ranks");
    for (int rank = 0; rank < size; rank++)
        memcpy(&keys[rank], (const char *)&all[rank] + field, sizeof *keys);
    const anax_status status = number_alike(keys, size, numbers, distinct);
    free(keys);
    return status;
}

anax_status lodging_number_hosts(const struct lodging *all, int size, int *host_of_rank, int *hosts)
{
    return number_by(all, size, offsetof(struct lodging, host), host_of_rank, hosts);
}

/* The ranks under one kernel. */
struct crowd {
    struct cpu_mask cpus;
    int ranks;
    int quota; /* the lowest, or 0 */
    bool is_crowded;
};

static void crowd_add(struct crowd *crowd, const struct lodging *rank)
{
    for (size_t i = 0; i < LENGTH(crowd->cpus.words); i++)
        crowd->cpus.words[i] |= rank->cpus.words[i];
    if (rank->quota > 0)
        crowd->quota = crowd->quota ? MIN(crowd->quota, rank->quota) : rank->quota;
    crowd->is_crowded |= rank->is_crowded != 0;
    crowd->ranks++;
}

/* No more than the ranks can use. */
static int crowd_cpus(const struct crowd *crowd)
{
    const int allowed = MIN(cpu_mask_count(&crowd->cpus), crowd->quota ? crowd->quota : INT_MAX);
    return MIN(allowed, crowd->ranks - crowd->is_crowded);
}

static anax_status count_scarce_cpus(const struct lodging *all, int size, int *cpus)
{
    int *kernel_of_rank = malloc((size_t)size * sizeof *kernel_of_rank);
    struct crowd *crowds = calloc((size_t)size, sizeof *crowds);
    int kernels = 0, total = 0;
    const anax_status status =
        kernel_of_rank && crowds
            ? number_by(all, size, offsetof(struct lodging, kernel), kernel_of_rank, &kernels)
            : OUT_OF_MEMORY("the table of ranks");
    for (int rank = 0; rank < size && status == ANAX_OK; rank++)
        crowd_add(&crowds[kernel_of_rank[rank]], &all[rank]);
    for (int kernel = 0; kernel < kernels; kernel++)
        total += crowd_cpus(&crowds[kernel]);
    *cpus = size > 1 && total < size ? MAX(total, 1) : 0;
    free(crowds);
    free(kernel_of_rank);
    return status;
}

static anax_status label_ranks(const struct lodging *all, int size, int *table,
                               const int *labels[LAYERS])
{
    int *caches = table, *numas = caches + size, *hosts = numas + size, distinct;
    for (int rank = 0; rank < size; rank++) {
        caches[rank] = all[rank].seat.cache;
        numas[rank] = all[rank].seat.numa;
    }
    labels[ANAX_LAYER_CACHE] = caches;
    labels[ANAX_LAYER_NUMA] = numas;
    labels[ANAX_LAYER_HOST] = hosts;
    return lodging_number_hosts(all, size, hosts, &distinct);
}

anax_status lodging_make_roster(const struct lodging *all, int size, const anax_comm *parent,
                                const struct settings *settings, struct roster **roster)
{
    const int *labels[LAYERS] = {0};
    int cpus;
    (void)parent, (void)settings;
    TRY(count_scarce_cpus(all, size, &cpus));
    int *table = calloc(LAYERS * (size_t)size, sizeof *table);
    anax_status status =
        table ? label_ranks(all, size, table, labels) : OUT_OF_MEMORY("the table of ranks");
    if (status == ANAX_OK)
        status = roster_create(size, labels, roster);
    free(table);
    if (status == ANAX_OK)
        (*roster)->cpus = cpus;
    return status;
}
