#include "transfers.h"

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

static int check_own_block(const struct shadow *shadow, const struct transfer *call,
                           const struct view *send, const struct view *recv)
{
    if (!call->send.blocks || !call->recv.blocks ||
        view_block_bytes(send, shadow->rank) == view_block_bytes(recv, shadow->rank))
        return MPI_SUCCESS;
    return shadow_raise(shadow, MPI_ERR_TRUNCATE,
                        "a rank's own block has one size where it is sent and another where it is "
                        "received");
}

static bool is_in_place(const struct layout *layout)
{
    return layout->blocks && layout->buffer == MPI_IN_PLACE;
}

/* MPI_IN_PLACE stands for a part of the other buffer, which has a block for every rank. */
static bool is_misplaced(const struct layout *layout, const struct layout *other)
{
    return is_in_place(layout) && (other->blocks < 2 || is_in_place(other));
}

/* Returns MPI's code for what goes wrong here, and gives Anax's in `status`. */
static int attempt(const struct shadow *shadow, const struct transfer *call, int flags,
                   anax_status *status)
{
    static const struct layout none;
    const bool sends_in_place = is_in_place(&call->send),
               receives_in_place = is_in_place(&call->recv);
    struct view send, recv = {0};
    int result = view_open(shadow, &send, sends_in_place ? &none : &call->send, flags | VIEW_READ);
    if (result == MPI_SUCCESS)
        result = view_open(shadow, &recv, receives_in_place ? &none : &call->recv,
                           flags | (sends_in_place ? VIEW_READ : 0));
    if (result == MPI_SUCCESS) {
        const struct view from = sends_in_place ? in_place_of(shadow, &call->send, &recv) : send;
        const struct view to = receives_in_place ? in_place_of(shadow, &call->recv, &send) : recv;
        result = check_own_block(shadow, call, &from, &to);
        if (result == MPI_SUCCESS && (*status = move(shadow, call, &from, &to)) == ANAX_OK)
            result = view_store(shadow, &recv, &call->recv);
    }
    view_close(&recv);
    view_close(&send);
    return result;
}

int serve_transfer(const struct shadow *shadow, const struct transfer *call)
{
    if (is_misplaced(&call->send, &call->recv) || is_misplaced(&call->recv, &call->send))
        return shadow_raise(shadow, MPI_ERR_BUFFER, "that buffer cannot be MPI_IN_PLACE");
    anax_status status = ANAX_OK;
    int result = shadow_check_root(shadow, call->root);
    if (result == MPI_SUCCESS)
        result = attempt(shadow, call, 0, &status);
    /* A refusal changes nothing, so buffers that MPI lets interleave get a second try as copies. */
    if (status == ANAX_ERR_ARGUMENT)
        result = attempt(shadow, call, VIEW_COPY, &status);
    return result == MPI_SUCCESS ? shadow_result(shadow, status) : result;
}
