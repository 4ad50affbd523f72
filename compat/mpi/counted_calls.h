/* MPI's functions that take counts. calls.c includes this once for each width of count, with NAME,
 * COUNT and DISPLACEMENT defined. */

int NAME(MPI_Allreduce)(const void *sendbuf, void *recvbuf, COUNT count, MPI_Datatype datatype,
                        MPI_Op op, MPI_Comm comm)
{
    struct recipe recipe;
    const struct shadow *shadow =
        shadow_serving(comm, ANAX_ALLREDUCE, can_reduce(datatype, op, count, &recipe));
    if (!shadow)
        return NAME(PMPI_Allreduce)(sendbuf, recvbuf, count, datatype, op, comm);
    return serve_allreduce(shadow, &recipe, sendbuf, recvbuf, count);
}

int NAME(MPI_Reduce)(const void *sendbuf, void *recvbuf, COUNT count, MPI_Datatype datatype,
                     MPI_Op op, int root, MPI_Comm comm)
{
    struct recipe recipe;
    const struct shadow *shadow =
        shadow_serving(comm, ANAX_REDUCE, can_reduce(datatype, op, count, &recipe));
    if (!shadow)
        return NAME(PMPI_Reduce)(sendbuf, recvbuf, count, datatype, op, root, comm);
    return serve_reduce(shadow, &recipe, sendbuf, recvbuf, count, root);
}

int NAME(MPI_Reduce_scatter_block)(const void *sendbuf, void *recvbuf, COUNT recvcount,
                                   MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    struct recipe recipe;
    const struct shadow *shadow =
        shadow_serving(comm, ANAX_REDUCE_SCATTER, can_reduce_scatter(datatype, op, &recipe));
    if (!shadow)
        return NAME(PMPI_Reduce_scatter_block)(sendbuf, recvbuf, recvcount, datatype, op, comm);
    return serve_reduce_scatter_block(shadow, &recipe, sendbuf, recvbuf, recvcount);
}

int NAME(MPI_Reduce_scatter)(const void *sendbuf, void *recvbuf, const COUNT recvcounts[],
                             MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    struct recipe recipe;
    const struct shadow *shadow = shadow_serving(
        comm, ANAX_REDUCE_SCATTERV, recvcounts && can_reduce_scatter(datatype, op, &recipe));
    if (!shadow)
        return NAME(PMPI_Reduce_scatter)(sendbuf, recvbuf, recvcounts, datatype, op, comm);
    return serve_reduce_scatter(shadow, &recipe, sendbuf, recvbuf, LIST(recvcounts));
}

int NAME(MPI_Scan)(const void *sendbuf, void *recvbuf, COUNT count, MPI_Datatype datatype,
                   MPI_Op op, MPI_Comm comm)
{
    struct recipe recipe;
    const struct shadow *shadow =
        shadow_serving(comm, SCAN, can_scan(datatype, op, count, &recipe));
    if (!shadow)
        return NAME(PMPI_Scan)(sendbuf, recvbuf, count, datatype, op, comm);
    return serve_fold(shadow, &recipe, SCAN, sendbuf, recvbuf, count, 0);
}

int NAME(MPI_Exscan)(const void *sendbuf, void *recvbuf, COUNT count, MPI_Datatype datatype,
                     MPI_Op op, MPI_Comm comm)
{
    struct recipe recipe;
    const struct shadow *shadow =
        shadow_serving(comm, EXSCAN, can_scan(datatype, op, count, &recipe));
    if (!shadow)
        return NAME(PMPI_Exscan)(sendbuf, recvbuf, count, datatype, op, comm);
    return serve_fold(shadow, &recipe, EXSCAN, sendbuf, recvbuf, count, 0);
}

int NAME(MPI_Bcast)(void *buffer, COUNT count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_BROADCAST, true);
    if (!shadow)
        return NAME(PMPI_Bcast)(buffer, count, datatype, root, comm);
    const bool is_root = shadow->rank == root;
    return serve_transfer(
        shadow, &(struct transfer){ANAX_BROADCAST, equal_blocks(buffer, datatype, is_root, count),
                                   equal_blocks(buffer, datatype, !is_root, count), root});
}

int NAME(MPI_Allgather)(const void *sendbuf, COUNT sendcount, MPI_Datatype sendtype, void *recvbuf,
                        COUNT recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_ALLGATHER, true);
    if (!shadow)
        return NAME(PMPI_Allgather)(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype,
                                    comm);
    return serve_transfer(
        shadow, &(struct transfer){ANAX_ALLGATHER, equal_blocks(sendbuf, sendtype, 1, sendcount),
                                   equal_blocks(recvbuf, recvtype, shadow->size, recvcount), 0});
}

int NAME(MPI_Allgatherv)(const void *sendbuf, COUNT sendcount, MPI_Datatype sendtype, void *recvbuf,
                         const COUNT recvcounts[], const DISPLACEMENT displs[],
                         MPI_Datatype recvtype, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_ALLGATHERV, true);
    if (!shadow)
        return NAME(PMPI_Allgatherv)(sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs,
                                     recvtype, comm);
    return serve_transfer(shadow, &(struct transfer){ANAX_ALLGATHERV,
                                                     equal_blocks(sendbuf, sendtype, 1, sendcount),
                                                     listed_blocks(recvbuf, recvtype, shadow->size,
                                                                   LIST(recvcounts), LIST(displs)),
                                                     0});
}

int NAME(MPI_Gather)(const void *sendbuf, COUNT sendcount, MPI_Datatype sendtype, void *recvbuf,
                     COUNT recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_GATHER, true);
    if (!shadow)
        return NAME(PMPI_Gather)(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root,
                                 comm);
    return serve_transfer(
        shadow,
        &(struct transfer){ANAX_GATHER, equal_blocks(sendbuf, sendtype, 1, sendcount),
                           equal_blocks(recvbuf, recvtype, blocks_at_root(shadow, root), recvcount),
                           root});
}

int NAME(MPI_Gatherv)(const void *sendbuf, COUNT sendcount, MPI_Datatype sendtype, void *recvbuf,
                      const COUNT recvcounts[], const DISPLACEMENT displs[], MPI_Datatype recvtype,
                      int root, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_GATHERV, true);
    if (!shadow)
        return NAME(PMPI_Gatherv)(sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs,
                                  recvtype, root, comm);
    return serve_transfer(
        shadow, &(struct transfer){ANAX_GATHERV, equal_blocks(sendbuf, sendtype, 1, sendcount),
                                   listed_blocks(recvbuf, recvtype, blocks_at_root(shadow, root),
                                                 LIST(recvcounts), LIST(displs)),
                                   root});
}

int NAME(MPI_Scatter)(const void *sendbuf, COUNT sendcount, MPI_Datatype sendtype, void *recvbuf,
                      COUNT recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_SCATTER, true);
    if (!shadow)
        return NAME(PMPI_Scatter)(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root,
                                  comm);
    return serve_transfer(
        shadow,
        &(struct transfer){ANAX_SCATTER,
                           equal_blocks(sendbuf, sendtype, blocks_at_root(shadow, root), sendcount),
                           equal_blocks(recvbuf, recvtype, 1, recvcount), root});
}

int NAME(MPI_Scatterv)(const void *sendbuf, const COUNT sendcounts[], const DISPLACEMENT displs[],
                       MPI_Datatype sendtype, void *recvbuf, COUNT recvcount, MPI_Datatype recvtype,
                       int root, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_SCATTERV, true);
    if (!shadow)
        return NAME(PMPI_Scatterv)(sendbuf, sendcounts, displs, sendtype, recvbuf, recvcount,
                                   recvtype, root, comm);
    return serve_transfer(
        shadow, &(struct transfer){ANAX_SCATTERV,
                                   listed_blocks(sendbuf, sendtype, blocks_at_root(shadow, root),
                                                 LIST(sendcounts), LIST(displs)),
                                   equal_blocks(recvbuf, recvtype, 1, recvcount), root});
}

int NAME(MPI_Alltoall)(const void *sendbuf, COUNT sendcount, MPI_Datatype sendtype, void *recvbuf,
                       COUNT recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_ALLTOALL, true);
    if (!shadow)
        return NAME(PMPI_Alltoall)(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype,
                                   comm);
    return serve_transfer(
        shadow,
        &(struct transfer){ANAX_ALLTOALL, equal_blocks(sendbuf, sendtype, shadow->size, sendcount),
                           equal_blocks(recvbuf, recvtype, shadow->size, recvcount), 0});
}

int NAME(MPI_Alltoallv)(const void *sendbuf, const COUNT sendcounts[], const DISPLACEMENT sdispls[],
                        MPI_Datatype sendtype, void *recvbuf, const COUNT recvcounts[],
                        const DISPLACEMENT rdispls[], MPI_Datatype recvtype, MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_ALLTOALLV, true);
    if (!shadow)
        return NAME(PMPI_Alltoallv)(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts,
                                    rdispls, recvtype, comm);
    return serve_transfer(
        shadow,
        &(struct transfer){
            ANAX_ALLTOALLV,
            listed_blocks(sendbuf, sendtype, shadow->size, LIST(sendcounts), LIST(sdispls)),
            listed_blocks(recvbuf, recvtype, shadow->size, LIST(recvcounts), LIST(rdispls)), 0});
}

DEFINE_SENDS(Send, Isend)
DEFINE_SENDS(Bsend, Ibsend)
DEFINE_SENDS(Rsend, Irsend)
DEFINE_SENDS(Ssend, Issend)

int NAME(MPI_Sendrecv)(const void *sendbuf, COUNT sendcount, MPI_Datatype sendtype, int dest,
                       int sendtag, void *recvbuf, COUNT recvcount, MPI_Datatype recvtype,
                       int source, int recvtag, MPI_Comm comm, MPI_Status *status)
{
    return traffic_count(NAME(PMPI_Sendrecv)(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf,
                                             recvcount, recvtype, source, recvtag, comm, status),
                         sendcount, sendtype, dest, comm);
}

int NAME(MPI_Sendrecv_replace)(void *buf, COUNT count, MPI_Datatype datatype, int dest, int sendtag,
                               int source, int recvtag, MPI_Comm comm, MPI_Status *status)
{
    return traffic_count(NAME(PMPI_Sendrecv_replace)(buf, count, datatype, dest, sendtag, source,
                                                     recvtag, comm, status),
                         count, datatype, dest, comm);
}
