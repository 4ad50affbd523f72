/* Moves with an operand on another host. */
#include "base/dtype.h"
#include "engine/remote.h"
#include "kernels/kernels.h"

#include <stdlib.h>

/* `host_of_rank` is NULL unless the rank is virtual. */
struct search {
    const int *host_of_rank;
    int host;
    const void *found;
};

static anax_status consider(struct search *search, const void *address)
{
    const struct region *region = region_find(address);
    if (!region || !region->is_window || address == search->found)
        return ANAX_OK;
    const size_t part = region_part_of(region, address);
    if (!(search->host_of_rank ? region->is_virtual && search->host_of_rank[part] != search->host
                               : region_is_remote(region, part)))
        return ANAX_OK;
    if (search->found)
        return REFUSE("two operands lie on other hosts, but a move may have only one there");
    search->found = address;
    return ANAX_OK;
}

anax_status find_remote_operand(const anax_move_spec *spec, const anax_comm *comm,
                                const void **operand)
{
    struct search search = {0};
    if (comm && comm->is_virtual) {
        search.host_of_rank = comm->roster->domain_of_rank[ANAX_LAYER_HOST];
        search.host = search.host_of_rank[comm->rank];
    }
    for (int i = 0; spec->count && i < spec->source_count; i++)
        TRY(consider(&search, spec->sources[i].address));
    for (int i = 0; spec->count && i < spec->destination_count; i++)
        TRY(consider(&search, spec->destinations[i].address));
    *operand = search.host_of_rank ? NULL : search.found;
    return ANAX_OK;
}

/* The general case works piece by piece on a stand-in for the remote operand. */
struct staging {
    anax_comm *comm;
    uint64_t call;
    const struct region *window;
    char *remote;
    anax_source sources[ANAX_MAX_OPERANDS];
    anax_destination destinations[ANAX_MAX_OPERANDS];
    _Alignas(16) char stand_in[FABRIC_TRANSFER_BYTES];
};

static anax_status move_piece(struct staging *staging, const anax_move_spec *whole, size_t first,
                              size_t count)
{
    anax_move_spec piece = *whole;
    piece.count = count;
    piece.sources = staging->sources;
    piece.destinations = staging->destinations;
    const anax_dtype *read = NULL, *written = NULL; /* the remote operand's type */
    for (int i = 0; i < whole->source_count; i++) {
        const anax_source *from = &whole->sources[i];
        const bool is_remote = from->address == staging->remote;
        read = is_remote ? &from->type : read;
        staging->sources[i] =
            (anax_source){is_remote ? staging->stand_in
                                    : (const char *)from->address + dtype_bytes(from->type, first),
                          from->type};
    }
    for (int i = 0; i < whole->destination_count; i++) {
        const anax_destination *to = &whole->destinations[i];
        const bool is_remote = to->address == staging->remote;
        written = is_remote ? &to->type : written;
        staging->destinations[i] = (anax_destination){
            is_remote ? staging->stand_in : (char *)to->address + dtype_bytes(to->type, first),
            to->type, is_remote ? 0 : to->flags};
    }
    if (read)
        TRY(remote_read(staging->comm, staging->call, staging->window, staging->stand_in,
                        staging->remote + dtype_bytes(*read, first), dtype_bytes(*read, count)));
    kernel_move(&piece);
    if (!written)
        return ANAX_OK;
    return remote_write(staging->comm, staging->call, staging->window,
                        staging->remote + dtype_bytes(*written, first), staging->stand_in,
                        dtype_bytes(*written, count));
}

static anax_status move_staged(anax_comm *comm, uint64_t call, const anax_move_spec *spec,
                               const void *remote)
{
    struct staging *staging = malloc(sizeof *staging);
    if (!staging)
        return OUT_OF_MEMORY("a move between hosts");
    staging->comm = comm;
    staging->call = call;
    staging->window = region_find(remote);
    staging->remote = (char *)remote;
    const size_t most =
        sizeof staging->stand_in / MAX(dtype_bytes(spec->sources[0].type, 1), sizeof(float));
    anax_status status = ANAX_OK;
    for (size_t first = 0; first < spec->count && status == ANAX_OK; first += most)
        status = move_piece(staging, spec, first, MIN(most, spec->count - first));
    free(staging);
    return status;
}

anax_status remote_move(anax_comm *comm, uint64_t call, const anax_move_spec *spec)
{
    const void *remote;
    TRY(find_remote_operand(spec, NULL, &remote));
    const struct region *window = region_find(remote);
    const anax_source *first = &spec->sources[0], *last = &spec->sources[spec->source_count - 1];
    const anax_destination *to = &spec->destinations[0];
    const size_t bytes = dtype_bytes(to->type, spec->count);
    const bool is_simple = spec->destination_count == 1 && spec->divisor <= 1 &&
                           first->type == to->type && last->type == to->type;
    if (is_simple && spec->source_count == 1 && first->address != to->address)
        return to->address == remote
                   ? remote_write(comm, call, window, to->address, first->address, bytes)
                   : remote_read(comm, call, window, to->address, first->address, bytes);
    if (is_simple && spec->source_count == 2 && to->address == remote && first->address == remote &&
        last->address != remote)
        return remote_write_reduce(comm, call, window, to->address, last->address, bytes, to->type,
                                   spec->op);
    return move_staged(comm, call, spec, remote);
}
