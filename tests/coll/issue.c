#include "trial.h"

anax_status issue(anax_comm *comm, const anax_arguments *arguments, anax_stream *stream)
{
    const anax_arguments a = *arguments;
    switch (a.collective) {
    case ANAX_ALLREDUCE:
        return anax_allreduce(comm, a.send, a.recv, a.count, a.type, a.op, stream);
    case ANAX_REDUCE:
        return anax_reduce(comm, a.send, a.recv, a.count, a.type, a.op, a.root, stream);
    case ANAX_BROADCAST:
        return anax_broadcast(comm, a.recv, a.count, a.type, a.root, stream);
    case ANAX_ALLGATHER:
        return anax_allgather(comm, a.send, a.recv, a.count, a.type, stream);
    case ANAX_ALLGATHERV:
        return anax_allgatherv(comm, a.send, a.recv, a.recv_counts, a.recv_offsets, a.type, stream);
    case ANAX_REDUCE_SCATTER:
        return anax_reduce_scatter(comm, a.send, a.recv, a.count, a.type, a.op, stream);
    case ANAX_REDUCE_SCATTERV:
        return anax_reduce_scatterv(comm, a.send, a.recv, a.send_counts, a.send_offsets, a.type,
                                    a.op, stream);
    case ANAX_GATHER:
        return anax_gather(comm, a.send, a.recv, a.count, a.type, a.root, stream);
    case ANAX_GATHERV:
        return anax_gatherv(comm, a.send, a.count, a.recv, a.recv_counts, a.recv_offsets, a.type,
                            a.root, stream);
    case ANAX_SCATTER:
        return anax_scatter(comm, a.send, a.recv, a.count, a.type, a.root, stream);
    case ANAX_SCATTERV:
        return anax_scatterv(comm, a.send, a.send_counts, a.send_offsets, a.recv, a.count, a.type,
                             a.root, stream);
    case ANAX_ALLTOALL:
        return anax_alltoall(comm, a.send, a.recv, a.count, a.type, stream);
    case ANAX_ALLTOALLV:
        return anax_alltoallv(comm, a.send, a.send_counts, a.send_offsets, a.recv, a.recv_counts,
                              a.recv_offsets, a.type, stream);
    default:
        return anax_barrier(comm, stream);
    }
}
