#include "comm/comm.h"

#include <hccl/hccl_rank_graph.h>
#include <search.h>
#include <stdlib.h>

/* Links are made when asked for, since all of them would take memory as the square of the ranks. */
struct kept_link {
    uint64_t ranks;
    CommLink link;
};

struct links {
    void *tree;
};

static void release_links(void *data)
{
    tdestroy(((struct links *)data)->tree, free);
    free(data);
}

static int compare_links(const void *a, const void *b)
{
    const struct kept_link *x = a, *y = b;
    return (x->ranks > y->ranks) - (x->ranks < y->ranks);
}

struct query {
    struct comm *comm;
    const struct layer *layer;
};

static anax_status find_layer(HcclComm handle, uint32_t number, struct query *query)
{
    TRY(comm_find(handle, &query->comm));
    const struct layers *layers = &query->comm->layers;
    if (number >= layers->count)
        return REFUSE("the layer is %u, but the layers are 0 to %u", number, layers->count - 1);
    query->layer = &layers->layer[number];
    return ANAX_OK;
}

static anax_status find_instance(HcclComm handle, uint32_t number, uint32_t instance,
                                 struct query *query)
{
    TRY(find_layer(handle, number, query));
    TRY(comm_check_350(query->comm));
    return instance == 0 ? ANAX_OK : REFUSE("the instance is %u, but there is only 0", instance);
}

static anax_status give_list(uint32_t *list, uint32_t length, uint32_t **array, uint32_t *count)
{
    TRY(GIVE(array, list));
    return GIVE(count, length);
}

static EndpointDesc endpoint_of(const struct query *query, uint32_t rank)
{
    const struct layers *layers = &query->comm->layers;
    const struct seat *seat = &layers->seats[rank];
    EndpointDesc endpoint;
    memset(&endpoint, 0, sizeof endpoint); /* programs compare these as bytes */
    endpoint.protocol = query->layer->protocol;
    endpoint.commAddr = seat->address;
    endpoint.loc.locType = ENDPOINT_LOC_TYPE_DEVICE;
    endpoint.loc.device.devPhyId = seat->device;
    endpoint.loc.device.superDevId = seat->super_device;
    endpoint.loc.device.serverIdx = (uint32_t)layers->layer[0].instance_of_rank[rank];
    if (layers->has_pods)
        endpoint.loc.device.superPodIdx = (uint32_t)layers->layer[1].instance_of_rank[rank];
    return endpoint;
}

static anax_status find_link_locked(const struct query *query, uint32_t from, uint32_t to,
                                    CommLink **link)
{
    static const struct part part = {sizeof(struct links), release_links, 0};
    struct links *links;
    TRY(comm_part_locked(query->comm, &part, (void **)&links));
    struct kept_link *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a link");
    made->ranks = (uint64_t)from << 32 | to;
    made->link.header = (CommAbiHeader){.version = 1, .size = sizeof made->link};
    made->link.srcEndpointDesc = endpoint_of(query, from);
    made->link.dstEndpointDesc = endpoint_of(query, to);
    made->link.linkAttr.linkProtocol = query->layer->protocol;
    made->link.linkAttr.hop = (uint8_t)(query->layer - query->comm->layers.layer + 1);
    struct kept_link **kept = tsearch(made, &links->tree, compare_links);
    if (kept)
        *link = &(*kept)->link;
    if (!kept || *kept != made)
        free(made);
    return kept ? ANAX_OK : OUT_OF_MEMORY("a link");
}

static bool joins(const struct layer *layer, uint32_t a, uint32_t b)
{
    return layer->instance_of_rank[a] == layer->instance_of_rank[b];
}

HcclResult HcclRankGraphGetLinks(HcclComm comm, uint32_t netLayer, uint32_t srcRank,
                                 uint32_t dstRank, CommLink **links, uint32_t *linkNum)
{
    struct query query;
    HCCL_TRY(find_layer(comm, netLayer, &query));
    HCCL_TRY(comm_check_rank(query.comm, "source", srcRank));
    HCCL_TRY(comm_check_rank(query.comm, "destination", dstRank));
    HCCL_TRY(GIVE(links, NULL));
    HCCL_TRY(GIVE(linkNum, 0));
    if (srcRank == dstRank || !joins(query.layer, srcRank, dstRank) ||
        (netLayer > 0 && joins(query.layer - 1, srcRank, dstRank)))
        return HCCL_SUCCESS;
    pthread_mutex_lock(&query.comm->mutex);
    const anax_status status = find_link_locked(&query, srcRank, dstRank, links);
    pthread_mutex_unlock(&query.comm->mutex);
    *linkNum = status == ANAX_OK;
    return HCCL_RESULT(status);
}

HcclResult HcclRankGraphGetLayers(HcclComm comm, uint32_t **netLayers, uint32_t *netLayerNum)
{
    struct comm *found;
    HCCL_TRY(comm_find(comm, &found));
    return HCCL_RESULT(
        give_list(found->layers.numbers, found->layers.count, netLayers, netLayerNum));
}

HcclResult HcclRankGraphGetRanksByLayer(HcclComm comm, uint32_t netLayer, uint32_t **ranks,
                                        uint32_t *rankNum)
{
    struct query query;
    HCCL_TRY(find_layer(comm, netLayer, &query));
    return HCCL_RESULT(give_list(query.layer->own_ranks, query.layer->own_size, ranks, rankNum));
}

HcclResult HcclRankGraphGetRankSizeByLayer(HcclComm comm, uint32_t netLayer, uint32_t *rankNum)
{
    struct query query;
    HCCL_TRY(find_layer(comm, netLayer, &query));
    return HCCL_RESULT(GIVE(rankNum, query.layer->own_size));
}

HcclResult HcclRankGraphGetTopoTypeByLayer(HcclComm comm, uint32_t netLayer, CommTopo *topoType)
{
    struct query query;
    HCCL_TRY(find_layer(comm, netLayer, &query));
    const bool is_a3_server = netLayer == 0 && query.comm->view.strict == ANAX_HCCL_A3;
    return HCCL_RESULT(GIVE(topoType, is_a3_server ? COMM_TOPO_910_93 : query.layer->topology));
}

HcclResult HcclRankGraphGetInstSizeListByLayer(HcclComm comm, uint32_t netLayer,
                                               uint32_t **instSizeList, uint32_t *listSize)
{
    struct query query;
    HCCL_TRY(find_layer(comm, netLayer, &query));
    return HCCL_RESULT(
        give_list(query.layer->sizes, query.layer->instances, instSizeList, listSize));
}

HcclResult HcclGetHeterogMode(HcclComm comm, HcclHeterogMode *mode)
{
    struct comm *found;
    HCCL_TRY(comm_find(comm, &found));
    return HCCL_RESULT(GIVE(mode, HCCL_HETEROG_MODE_HOMOGENEOUS));
}

HcclResult HcclRankGraphGetTopoInstsByLayer(HcclComm comm, uint32_t netLayer, uint32_t **topoInsts,
                                            uint32_t *topoInstNum)
{
    struct query query;
    HCCL_TRY(find_instance(comm, netLayer, 0, &query));
    /* The list of layers starts with the 0 that is wanted here. */
    return HCCL_RESULT(give_list(query.comm->layers.numbers, 1, topoInsts, topoInstNum));
}

HcclResult HcclRankGraphGetTopoType(HcclComm comm, uint32_t netLayer, uint32_t topoInstId,
                                    CommTopo *topoType)
{
    struct query query;
    HCCL_TRY(find_instance(comm, netLayer, topoInstId, &query));
    return HCCL_RESULT(GIVE(topoType, query.layer->topology));
}

HcclResult HcclRankGraphGetRanksByTopoInst(HcclComm comm, uint32_t netLayer, uint32_t topoInstId,
                                           uint32_t **ranks, uint32_t *rankNum)
{
    struct query query;
    HCCL_TRY(find_instance(comm, netLayer, topoInstId, &query));
    return HCCL_RESULT(give_list(query.layer->own_ranks, query.layer->own_size, ranks, rankNum));
}

HcclResult HcclRankGraphGetEndpointNum(HcclComm comm, uint32_t layer, uint32_t topoInstId,
                                       uint32_t *num)
{
    struct query query;
    HCCL_TRY(find_instance(comm, layer, topoInstId, &query));
    return HCCL_RESULT(GIVE(num, 1));
}

HcclResult HcclRankGraphGetEndpointDesc(HcclComm comm, uint32_t layer, uint32_t topoInstId,
                                        uint32_t *descNum, EndpointDesc *endpointDesc)
{
    struct query query;
    HCCL_TRY(find_instance(comm, layer, topoInstId, &query));
    if (descNum && *descNum != 1)
        return HCCL_RESULT(REFUSE("*descNum is %u, but there is 1 endpoint", *descNum));
    HCCL_TRY(GIVE(descNum, 1));
    return HCCL_RESULT(GIVE(endpointDesc, endpoint_of(&query, (uint32_t)query.comm->rank)));
}

static anax_status describe(const EndpointDesc *endpointDesc, EndpointAttr attribute,
                            uint32_t bytes, void *info)
{
    NEED(endpointDesc);
    NEED(info);
    const uint32_t values[] = {[ENDPOINT_ATTR_BW_COEFF] = 1,
                               [ENDPOINT_ATTR_DIE_ID] = 0,
                               [ENDPOINT_ATTR_LOCATION] = (uint32_t)endpointDesc->loc.locType};
    if ((size_t)attribute >= LENGTH(values))
        return REFUSE("%d is not an attribute of an endpoint", (int)attribute);
    if (bytes != sizeof *values)
        return REFUSE("infoLen is %u, but the attribute has %zu bytes", bytes, sizeof *values);
    memcpy(info, &values[attribute], bytes);
    return ANAX_OK;
}

HcclResult HcclRankGraphGetEndpointInfo(HcclComm comm, uint32_t rankId,
                                        const EndpointDesc *endpointDesc, EndpointAttr endpointAttr,
                                        uint32_t infoLen, void *info)
{
    struct query query;
    HCCL_TRY(find_instance(comm, 0, 0, &query));
    HCCL_TRY(comm_check_rank(query.comm, "rank", rankId));
    return HCCL_RESULT(describe(endpointDesc, endpointAttr, infoLen, info));
}
