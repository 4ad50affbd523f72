#include "base/numbering.h"
#include "engine/comm.h"

#include <anax/machine.h>
#include <stdlib.h>

/* Two ranks share a domain if they have one label and share the domain above, if there is one. */
static anax_status number_layers(struct roster *roster, int size, const int *const labels[LAYERS],
                                 uint64_t *keys)
{
    for (int layer = LAYERS - 1; layer >= 0; layer--) {
        const int *own = labels[layer];
        for (int lower = layer - 1; !own && lower >= 0; lower--)
            own = labels[lower];
        const int *above = layer + 1 < LAYERS ? roster->domain_of_rank[layer + 1] : NULL;
        for (int rank = 0; rank < size; rank++)
            keys[rank] = (above ? (uint64_t)above[rank] << 32 : 0) | (uint32_t)own[rank];
        roster->is_known[layer] = labels[layer] != NULL;
        roster->domain_of_rank[layer] = (int *)(roster + 1) + (size_t)layer * (size_t)size;
        TRY(number_alike(keys, size, roster->domain_of_rank[layer], &roster->domains[layer]));
    }
    return ANAX_OK;
}

anax_status roster_create(int size, const int *const labels[LAYERS], struct roster **roster)
{
    struct roster *made = calloc(1, sizeof *made + LAYERS * (size_t)size * sizeof(int));
    uint64_t *keys = calloc((size_t)size, sizeof *keys);
    const anax_status status = made && keys ? number_layers(made, size, labels, keys)
                                            : OUT_OF_MEMORY("the table of ranks");
    free(keys);
    if (status == ANAX_OK)
        *roster = made;
    else
        free(made);
    return status;
}

void roster_destroy(struct roster *roster)
{
    if (roster)
        anax_machine_destroy(roster->owned_machine);
    free(roster);
}

anax_status anax_comm_domains(const anax_comm *comm, anax_layer layer, const int **domain_of_rank,
                              int *count)
{
    TRY(check_comm(comm));
    REQUIRE(domain_of_rank);
    REQUIRE(count);
    if ((unsigned)layer >= LAYERS)
        return REFUSE("%d is not a layer", (int)layer);
    *domain_of_rank = comm->roster->domain_of_rank[layer];
    *count = comm->roster->domains[layer];
    return ANAX_OK;
}

int anax_comm_knows_layer(const anax_comm *comm, anax_layer layer)
{
    return comm && (unsigned)layer < LAYERS && comm->roster->is_known[layer];
}
