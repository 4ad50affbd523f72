/* The collectives that only move data. They are served whatever the datatypes: see view.h. */
#include "view.h"

struct transfer {
    anax_collective collective;
    struct layout send, recv; /* one of the two buffers may be MPI_IN_PLACE */
    int root;
};

static anax_status move(const struct shadow *shadow, const struct transfer *call,
                        const struct view *send, const struct view *recv)
{
    anax_comm *comm = shadow->comm;
    const anax_dtype bytes = ANAX_U8;
    switch (call->collective) {
    case ANAX_BROADCAST: {
        const struct view *view = call->root == shadow->rank ? send : recv;
        return anax_broadcast(comm, view->bytes, view->block, bytes, call->root, NULL);
    }
    case ANAX_ALLGATHER:
        return anax_allgather(comm, send->bytes, recv->bytes, recv->block, bytes, NULL);
    case ANAX_ALLGATHERV:
        return anax_allgatherv(comm, send->bytes, recv->bytes, recv->counts, recv->offsets, bytes,
                               NULL);
    case ANAX_GATHER:
        return anax_gather(comm, send->bytes, recv->bytes, send->block, bytes, call->root, NULL);
    case ANAX_GATHERV:
        return anax_gatherv(comm, send->bytes, send->block, recv->bytes, recv->counts,
                            recv->offsets, bytes, call->root, NULL);
    case ANAX_SCATTER:
        return anax_scatter(comm, send->bytes, recv->bytes, recv->block, bytes, call->root, NULL);
    case ANAX_SCATTERV:
        return anax_scatterv(comm, send->bytes, send->counts, send->offsets, recv->bytes,
                             recv->block, bytes, call->root, NULL);
    case ANAX_ALLTOALL:
        return anax_alltoall(comm, send->bytes, recv->bytes, recv->block, bytes, NULL);
    default:
        return anax_alltoallv(comm, send->bytes, send->counts, send->offsets, recv->bytes,
                              recv->counts, recv->offsets, bytes, NULL);
    }
}

/* What MPI_IN_PLACE stands for: all of the other buffer, or this rank's block of it. */
static struct view in_place_of(const struct shadow *shadow, const struct layout *layout,
                               const struct view *other)
{
    if (layout->blocks > 1)
        return *other;
    return (struct view){.bytes = view_block(other, shadow->rank),
                         .block = view_block_bytes(other, shadow->rank)};
}

static anax_status check_own_block(const struct shadow *shadow, const struct transfer *call,
                                   const struct view *send, const struct view *recv)
{
    if (!call->send.blocks || !call->recv.blocks ||
        view_block_bytes(send, shadow->rank) == view_block_bytes(recv, shadow->rank))
        return ANAX_OK;
    anax_last_error_set("a rank's own block has one size where it is sent and another where it is "
                        "received");
    return ANAX_ERR_ARGUMENT;
}

static anax_status attempt(const struct shadow *shadow, const struct transfer *call, int flags)
{
    static const struct layout none;
    const bool sends_in_place = call->send.blocks && call->send.buffer == MPI_IN_PLACE;
    const bool receives_in_place = call->recv.blocks && call->recv.buffer == MPI_IN_PLACE;
    struct view send, recv = {0};
    anax_status status = view_open(&send, sends_in_place ? &none : &call->send, flags | VIEW_READ);
    if (status == ANAX_OK)
        status = view_open(&recv, receives_in_place ? &none : &call->recv,
                           flags | (sends_in_place ? VIEW_READ : 0));
    if (status == ANAX_OK) {
        const struct view from = sends_in_place ? in_place_of(shadow, &call->send, &recv) : send;
        const struct view to = receives_in_place ? in_place_of(shadow, &call->recv, &send) : recv;
        status = check_own_block(shadow, call, &from, &to);
        if (status == ANAX_OK)
            status = move(shadow, call, &from, &to);
    }
    if (status == ANAX_OK)
        view_store(&recv, &call->recv);
    view_close(&recv);
    view_close(&send);
    return status;
}

/* A refusal changes nothing, so buffers that MPI lets interleave get a second try as copies. */
static int serve(const struct shadow *shadow, const struct transfer *call)
{
    anax_status status = attempt(shadow, call, 0);
    if (status == ANAX_ERR_ARGUMENT)
        status = attempt(shadow, call, VIEW_COPY);
    return shadow_result(shadow, status);
}

static struct layout equal_blocks(const void *buffer, MPI_Datatype type, int blocks, int count)
{
    return (struct layout){.buffer = buffer, .type = type, .blocks = blocks, .count = count};
}

static struct layout listed_blocks(const void *buffer, MPI_Datatype type, int blocks,
                                   const int *counts, const int *displacements)
{
    return (struct layout){buffer, type, blocks, 0, counts, displacements};
}

static int blocks_at_root(const struct shadow *shadow, int root)
{
    return shadow->rank == root ? shadow->size : 0;
}

int MPI_Barrier(MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_BARRIER, true);
    return shadow ? shadow_result(shadow, anax_barrier(shadow->comm, NULL)) : PMPI_Barrier(comm);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_BROADCAST, true);
    if (!shadow)
        return PMPI_Bcast(buffer, count, datatype, root, comm);
    const bool is_root = shadow->rank == root;
    return serve(shadow,
                 &(struct transfer){ANAX_BROADCAST, equal_blocks(buffer, datatype, is_root, count),
                                    equal_blocks(buffer, datatype, !is_root, count), root});
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_ALLGATHER, true);
    if (!shadow)
        return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
    return serve(shadow,
                 &(struct transfer){ANAX_ALLGATHER, equal_blocks(sendbuf, sendtype, 1, sendcount),
                                    equal_blocks(recvbuf, recvtype, shadow->size, recvcount), 0});
}

int MPI_Allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                   const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_ALLGATHERV, true);
    if (!shadow)
        return PMPI_Allgatherv(sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype,
                               comm);
    return serve(
        shadow,
        &(struct transfer){ANAX_ALLGATHERV, equal_blocks(sendbuf, sendtype, 1, sendcount),
                           listed_blocks(recvbuf, recvtype, shadow->size, recvcounts, displs), 0});
}

int MPI_Gather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_GATHER, true);
    if (!shadow)
        return PMPI_Gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
    return serve(
        shadow,
        &(struct transfer){ANAX_GATHER, equal_blocks(sendbuf, sendtype, 1, sendcount),
                           equal_blocks(recvbuf, recvtype, blocks_at_root(shadow, root), recvcount),
                           root});
}

int MPI_Gatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_GATHERV, true);
    if (!shadow)
        return PMPI_Gatherv(sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype,
                            root, comm);
    return serve(shadow,
                 &(struct transfer){ANAX_GATHERV, equal_blocks(sendbuf, sendtype, 1, sendcount),
                                    listed_blocks(recvbuf, recvtype, blocks_at_root(shadow, root),
                                                  recvcounts, displs),
                                    root});
}

int MPI_Scatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_SCATTER, true);
    if (!shadow)
        return PMPI_Scatter(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
    return serve(shadow, &(struct transfer){ANAX_SCATTER,
                                            equal_blocks(sendbuf, sendtype,
                                                         blocks_at_root(shadow, root), sendcount),
                                            equal_blocks(recvbuf, recvtype, 1, recvcount), root});
}

int MPI_Scatterv(const void *sendbuf, const int sendcounts[], const int displs[],
                 MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                 int root, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_SCATTERV, true);
    if (!shadow)
        return PMPI_Scatterv(sendbuf, sendcounts, displs, sendtype, recvbuf, recvcount, recvtype,
                             root, comm);
    return serve(shadow,
                 &(struct transfer){ANAX_SCATTERV,
                                    listed_blocks(sendbuf, sendtype, blocks_at_root(shadow, root),
                                                  sendcounts, displs),
                                    equal_blocks(recvbuf, recvtype, 1, recvcount), root});
}

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_ALLTOALL, true);
    if (!shadow)
        return PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
    return serve(shadow,
                 &(struct transfer){ANAX_ALLTOALL,
                                    equal_blocks(sendbuf, sendtype, shadow->size, sendcount),
                                    equal_blocks(recvbuf, recvtype, shadow->size, recvcount), 0});
}

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                  MPI_Datatype recvtype, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_ALLTOALLV, true);
    if (!shadow)
        return PMPI_Alltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls,
                              recvtype, comm);
    return serve(
        shadow,
        &(struct transfer){ANAX_ALLTOALLV,
                           listed_blocks(sendbuf, sendtype, shadow->size, sendcounts, sdispls),
                           listed_blocks(recvbuf, recvtype, shadow->size, recvcounts, rdispls), 0});
}
