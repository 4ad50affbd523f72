#include "engine/lodging.h"

#include "base/hash.h"
#include "base/numbering.h"
#include "engine/wait.h"
#include "topo/identity.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static int pretended_host(int rank, const anax_comm *parent, const struct network_options *options)
{
    if (parent)
        return parent->roster->domain_of_rank[ANAX_LAYER_HOST][parent->rank];
    return options->split ? rank / options->split : options->deal ? rank % options->deal : 0;
}

/* A rank's number in a parent says nothing of where it is, so the parent has to. */
static anax_status find_place(int rank, const anax_comm *parent, const anax_machine *machine,
                              const struct settings *settings, struct network_place *place)
{
    if (!parent) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host - 1);
        return network_place_find(machine, settings, rank, host, "", place);
    }
    for (int level = 0; level < NETWORK_LEVELS; level++)
        if (parent->roster->is_known[ANAX_LAYER_ROUTER + level])
            place->label[level] =
                1 +
                (uint64_t)parent->roster->domain_of_rank[ANAX_LAYER_ROUTER + level][parent->rank];
    return ANAX_OK;
}

/* Of all that selection reads from it, on which the ranks must agree. */
static uint64_t digest_of(const anax_machine *machine)
{
    const anax_machine_info *info = anax_machine_describe(machine);
    const int structure[] = {(int)info->family,
                             info->groups,
                             info->cables_per_pair,
                             info->links_per_cable,
                             info->shape.chassis_per_group,
                             info->shape.nics_per_node};
    uint64_t digest = hash_text(0, info->name);
    for (size_t i = 0; i < LENGTH(structure); i++)
        digest = hash_word(digest, (uint64_t)structure[i]);
    for (anax_parameter parameter = 0; anax_parameter_name(parameter); parameter++) {
        const double value = anax_machine_parameter(machine, parameter, NULL);
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        digest = hash_word(digest, bits);
    }
    return digest;
}

anax_status lodging_describe(int rank, const anax_comm *parent, const anax_machine *machine,
                             const struct settings *settings, const struct network_options *options,
                             struct lodging *own)
{
    *own = (struct lodging){.kernel = identity_of_kernel(),
                            .machine = machine ? digest_of(machine) : 0,
                            .quota = cpus_quota(""),
                            .is_crowded = load_relaxed(&crowded_communicators) > 0};
    cpus_allowed(&own->cpus);
    TRY(find_place(rank, parent, machine, settings, &own->place));
    own->host = hash_word(hash_word(own->kernel, identity_of_network()),
                          (uint64_t)pretended_host(rank, parent, options));
    /* Layers nest, so ranks that ANAX_NODES puts on different routers are on different hosts. */
    for (int level = 0; level < NETWORK_LEVELS; level++)
        own->host = hash_word(own->host, own->place.label[level]);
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

static bool do_all_know(const struct lodging *all, int size, int level)
{
    for (int rank = 0; rank < size; rank++)
        if (!all[rank].place.label[level])
            return false;
    return true;
}

/* `table` has a row for each layer. */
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
    for (int level = 0; level < NETWORK_LEVELS; level++) {
        if (!do_all_know(all, size, level))
            continue;
        int *row = table + (size_t)(ANAX_LAYER_ROUTER + level) * (size_t)size;
        labels[ANAX_LAYER_ROUTER + level] = row;
        TRY(number_by(all, size,
                      offsetof(struct lodging, place.label) + (size_t)level * sizeof(uint64_t), row,
                      &distinct));
    }
    return lodging_number_hosts(all, size, hosts, &distinct);
}

static anax_status complete_roster(const struct lodging *all, int size, anax_machine *machine,
                                   struct roster *roster)
{
    for (int rank = 1; rank < size; rank++)
        if (all[rank].machine != all->machine)
            return FAIL(ANAX_ERR_MISMATCH,
                        "rank 0 and rank %d differ in their machine (ANAX_MACHINE); make it the "
                        "same on all ranks",
                        rank);
    TRY(count_scarce_cpus(all, size, &roster->cpus));
    roster->machine = roster->owned_machine = machine;
    return ANAX_OK;
}

anax_status lodging_make_roster(const struct lodging *all, int size, anax_machine *machine,
                                struct roster **roster)
{
    const int *labels[LAYERS] = {0};
    int *table = calloc(LAYERS * (size_t)size, sizeof *table);
    anax_status status =
        table ? label_ranks(all, size, table, labels) : OUT_OF_MEMORY("the table of ranks");
    if (status == ANAX_OK)
        status = roster_create(size, labels, roster);
    free(table);
    TRY(status);
    status = complete_roster(all, size, machine, *roster);
    if (status != ANAX_OK)
        roster_destroy(*roster);
    return status;
}
