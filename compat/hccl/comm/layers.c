#include "comm/layers.h"

#include <anax/comm.h>
#include <stdlib.h>

struct builder {
    struct layers *layers;
    int size, rank;
    int64_t *labels; /* of each rank, for the layer that is next */
    int *first_rank; /* of each instance */
};

/* A layer never divides an instance of the one below: that goes where its lowest rank does. */
static void keep_together(const struct builder *builder, const struct layer *below)
{
    for (int rank = builder->size - 1; rank >= 0; rank--)
        builder->first_rank[below->instance_of_rank[rank]] = rank;
    for (int rank = 0; rank < builder->size; rank++)
        builder->labels[rank] = builder->labels[builder->first_rank[below->instance_of_rank[rank]]];
}

static void number_instances(const struct builder *builder, struct layer *layer)
{
    for (int rank = 0; rank < builder->size; rank++) {
        int instance = (int)layer->instances - 1; /* neighbours tend to be together */
        while (instance >= 0 &&
               builder->labels[builder->first_rank[instance]] != builder->labels[rank])
            instance--;
        if (instance < 0) {
            instance = (int)layer->instances++;
            builder->first_rank[instance] = rank;
        }
        layer->instance_of_rank[rank] = instance;
        layer->sizes[instance]++;
    }
    for (int rank = 0; rank < builder->size; rank++)
        if (layer->instance_of_rank[rank] == layer->instance_of_rank[builder->rank])
            layer->own_ranks[layer->own_size++] = (uint32_t)rank;
}

/* Leaves out a layer that joins nothing, unless it `is_named` by the user. */
static anax_status add_layer(const struct builder *builder, CommTopo topology,
                             CommProtocol protocol, bool is_named)
{
    struct layers *layers = builder->layers;
    const size_t size = (size_t)builder->size;
    const struct layer *below = layers->count ? &layers->layer[layers->count - 1] : NULL;
    if (below && below->instances == 1)
        return ANAX_OK;
    uint32_t *arrays = calloc(3 * size, sizeof *arrays);
    if (!arrays)
        return OUT_OF_MEMORY("the rank graph");
    struct layer layer = {topology, protocol, (int *)arrays, .sizes = arrays + size,
                          .own_ranks = arrays + 2 * size};
    if (below)
        keep_together(builder, below);
    number_instances(builder, &layer);
    if (below && layer.instances == below->instances && !is_named) {
        free(arrays);
        return ANAX_OK;
    }
    layers->numbers[layers->count] = layers->count;
    layers->layer[layers->count++] = layer;
    return ANAX_OK;
}

static anax_status add_layers(const struct builder *builder, anax_comm *comm)
{
    struct layers *layers = builder->layers;
    const int *domain_of_rank;
    int domains;
    TRY(anax_comm_domains(comm, ANAX_LAYER_HOST, &domain_of_rank, &domains));
    for (int rank = 0; rank < builder->size; rank++)
        builder->labels[rank] =
            (int64_t)domain_of_rank[rank] << 32 | (uint32_t)layers->seats[rank].server;
    TRY(add_layer(builder, COMM_TOPO_1DMESH, COMM_PROTOCOL_HCCS, true));

    if (layers->seats[0].pod != NO_POD) {
        for (int rank = 0; rank < builder->size; rank++)
            builder->labels[rank] = layers->seats[rank].pod;
        TRY(add_layer(builder, COMM_TOPO_CLOS, COMM_PROTOCOL_HCCS, true));
        layers->has_pods = layers->count > 1;
    }
    for (anax_layer level = ANAX_LAYER_ROUTER; level <= ANAX_LAYER_GROUP; level++) {
        TRY(anax_comm_domains(comm, level, &domain_of_rank, &domains));
        for (int rank = 0; rank < builder->size; rank++)
            builder->labels[rank] = domain_of_rank[rank];
        TRY(add_layer(builder, COMM_TOPO_CLOS, COMM_PROTOCOL_ROCE, false));
    }
    for (int rank = 0; rank < builder->size; rank++)
        builder->labels[rank] = 0;
    return add_layer(builder, COMM_TOPO_CLOS, COMM_PROTOCOL_ROCE, false);
}

anax_status layers_build(struct layers *layers, anax_comm *comm)
{
    const int size = anax_comm_size(comm);
    const struct builder builder = {layers, size, anax_comm_rank(comm),
                                    calloc((size_t)size, sizeof(int64_t)),
                                    calloc((size_t)size, sizeof(int))};
    const anax_status status = builder.labels && builder.first_rank
                                   ? add_layers(&builder, comm)
                                   : OUT_OF_MEMORY("the rank graph");
    free(builder.labels);
    free(builder.first_rank);
    return status;
}

void layers_free(struct layers *layers)
{
    for (uint32_t i = 0; i < layers->count; i++)
        free(layers->layer[i].instance_of_rank); /* it starts the layer's block */
    free(layers->seats);
}
