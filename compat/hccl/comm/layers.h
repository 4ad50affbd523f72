/* The layers of the rank graph: servers, super-pods, the network's levels and the whole. */
#ifndef ANAX_HCCL_COMM_LAYERS_H
#define ANAX_HCCL_COMM_LAYERS_H

#include "common/result.h"

#include <hccl/hcomm_types.h>

enum { MOST_LAYERS = 6, NO_POD = -1 };

/* Where a rank says that it sits. Ranks on different hosts never share a server. */
struct seat {
    uint32_t device; /* its physical id */
    uint32_t super_device;
    int32_t server, pod; /* labels */
    CommAddr address;
};

struct layer {
    CommTopo topology;
    CommProtocol protocol;
    int *instance_of_rank; /* numbered from 0 in order of lowest rank */
    uint32_t instances;
    uint32_t *sizes;     /* of each instance */
    uint32_t *own_ranks; /* those of this rank's instance */
    uint32_t own_size;
};

struct layers {
    struct seat *seats; /* of each rank */
    uint32_t count;
    uint32_t numbers[MOST_LAYERS];
    struct layer layer[MOST_LAYERS];
    bool has_pods; /* as layer 1 */
};

/* The seats must be there. */
anax_status layers_build(struct layers *layers, anax_comm *comm);
void layers_free(struct layers *layers);

#endif
