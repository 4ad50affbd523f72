#include "engine/comm.h"

#include <stdlib.h>

/* Two ranks share a domain if they have one label and share the domain above, if there is one. */
static int number_domains(int size, const int *labels, const int *above, int *domain_of_rank,
                          int *first_rank)
{
    int domains = 0;
    for (int rank = 0; rank < size; rank++) {
        int domain = domains - 1; /* neighbours tend to be together, so look back from the last */
        while (domain >= 0 && (labels[first_rank[domain]] != labels[rank] ||
                               (above && above[first_rank[domain]] != above[rank])))
            domain--;
        if (domain < 0) {
            domain = domains++;
            first_rank[domain] = rank;
        }
        domain_of_rank[rank] = domain;
    }
    return domains;
}

anax_status roster_create(int size, const int *const labels[LAYERS], struct roster **roster)
{
    struct roster *made = calloc(1, sizeof *made + (LAYERS + 1) * (size_t)size * sizeof(int));
    if (!made)
        return OUT_OF_MEMORY("the table of ranks");
    int *arrays = (int *)(made + 1);
    for (int layer = LAYERS - 1; layer >= 0; layer--) {
        made->domain_of_rank[layer] = arrays + (size_t)layer * (size_t)size;
        made->domains[layer] = number_domains(
            size, labels[layer], layer + 1 < LAYERS ? made->domain_of_rank[layer + 1] : NULL,
            made->domain_of_rank[layer], arrays + LAYERS * (size_t)size);
    }
    *roster = made;
    return ANAX_OK;
}

void roster_destroy(struct roster *roster)
{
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
