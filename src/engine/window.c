/* Windows, and buffers that ranks lend each other. */
#include "engine/channel.h"
#include "engine/journal.h"
#include "engine/remote.h"

#include <stdlib.h>

#define MOST_WINDOW_BYTES ((size_t)1 << 44) /* all ranks' parts together */

static anax_status pause_operator(void *context)
{
    anax_stream *stream = context;
    return wait_a_moment(stream->comm, stream->call);
}

static struct patience patience_of(anax_stream *stream)
{
    return (struct patience){
        .timeout = stream->comm->manners.timeout, .interrupt = pause_operator, .context = stream};
}

static anax_status open_for_neighbours(anax_comm *comm, anax_window *window, size_t bytes,
                                       anax_stream *stream)
{
    struct transport *transport = comm->transport;
    anax_channel *channel;
    TRY(transport->ops->window_create(transport, bytes, &window->region));
    for (int i = 1; i < neighbour_count(transport); i++) {
        TRY(anax_channel_get(comm, neighbour_at(transport, i), ANAX_LANE_COLLECTIVE, &channel));
        TRY(anax_post(channel, NULL, &window->region->id, sizeof window->region->id, stream));
    }
    for (int i = 1; i < neighbour_count(transport); i++) {
        TRY(anax_channel_get(comm, neighbour_at(transport, i), ANAX_LANE_COLLECTIVE, &channel));
        TRY(anax_take(channel, NULL, NULL, 0, stream));
    }
    transport->ops->window_seal(window->region);
    return ANAX_OK;
}

static anax_status open_as_neighbour(anax_comm *comm, anax_window *window, size_t bytes,
                                     anax_stream *stream)
{
    anax_channel *channel;
    uint64_t id = 0;
    const struct patience patience = patience_of(stream);
    TRY(anax_channel_get(comm, neighbour_at(comm->transport, 0), ANAX_LANE_COLLECTIVE, &channel));
    TRY(anax_take(channel, NULL, &id, sizeof id, stream));
    TRY(comm->transport->ops->window_open(comm->transport, id, bytes, &patience, &window->region));
    return anax_post(channel, NULL, NULL, 0, stream);
}

/* No rank may use the window before every rank has exposed its part. */
static anax_status expose(anax_comm *comm, const anax_window *window, anax_stream *stream)
{
    TRY(fabric_expose(comm->transport->fabric, window->region, stream->call - counter_origin));
    for (int distance = 1; distance < comm->size; distance *= 2) {
        anax_channel *next, *previous;
        TRY(anax_channel_get(comm, (comm->rank + distance) % comm->size, ANAX_LANE_COLLECTIVE,
                             &next));
        TRY(anax_channel_get(comm, (comm->rank + comm->size - distance) % comm->size,
                             ANAX_LANE_COLLECTIVE, &previous));
        TRY(anax_post(next, NULL, NULL, 0, stream));
        TRY(anax_take(previous, NULL, NULL, 0, stream));
    }
    return ANAX_OK;
}

static anax_status open_window(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    anax_window *window = (anax_window *)arguments;
    const size_t bytes = stream->op->signature.count;
    TRY(comm->rank == neighbour_at(comm->transport, 0)
            ? open_for_neighbours(comm, window, bytes, stream)
            : open_as_neighbour(comm, window, bytes, stream));
    if (stream->pen)
        journal_note_window(window->region, stream->call - counter_origin);
    return comm->transport->fabric ? expose(comm, window, stream) : ANAX_OK;
}

static void window_free(anax_window *window)
{
    struct transport *transport = window->comm->transport;
    if (window->region && transport->fabric)
        remote_conceal(window->comm, window->region);
    if (window->region)
        transport->ops->window_close(window->region);
    free(window);
}

anax_status anax_window_create(anax_comm *comm, size_t bytes, anax_window **window)
{
    TRY(check_comm(comm));
    REQUIRE(window);
    if (bytes > MOST_WINDOW_BYTES / (size_t)comm->size)
        return REFUSE("a window of %zu bytes is too large; with %d ranks the limit is %zu", bytes,
                      comm->size, MOST_WINDOW_BYTES / (size_t)comm->size);
    anax_window *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a window");
    *made = (anax_window){.comm = comm, .generation = comm->generation};
    const anax_operator op = {.size = sizeof op,
                              .run = open_window,
                              .arguments = made,
                              .signature = {.name = "window_create", .count = bytes}};
    const anax_status status = anax_launch(comm, &op, NULL);
    if (status != ANAX_OK) {
        window_free(made);
        return status;
    }
    pthread_mutex_lock(&comm->mutex);
    list_append(&comm->windows, &made->link);
    pthread_mutex_unlock(&comm->mutex);
    *window = made;
    return ANAX_OK;
}

static anax_status check_window(const anax_window *window)
{
    REQUIRE(window);
    return check_generation(window->generation, "window");
}

anax_status anax_window_destroy(anax_window *window)
{
    if (!window)
        return ANAX_OK;
    TRY(check_window(window));
    if (window == &window->comm->scratch)
        return REFUSE("the scratch window belongs to its communicator, and cannot be destroyed");
    pthread_mutex_lock(&window->comm->mutex);
    list_remove(&window->link);
    pthread_mutex_unlock(&window->comm->mutex);
    window_free(window);
    return ANAX_OK;
}

anax_status anax_window_address(anax_window *window, int rank, void **address)
{
    TRY(check_window(window));
    TRY(check_rank(window->comm, "rank", rank));
    REQUIRE(address);
    *address = region_part(window->region, rank);
    return ANAX_OK;
}

size_t anax_window_bytes(const anax_window *window)
{
    return window && window->generation == process_generation ? window->region->bytes : 0;
}

anax_window *anax_comm_scratch(anax_comm *comm)
{
    return comm ? &comm->scratch : NULL;
}

static anax_status check_within(const anax_stream *stream, const void *result)
{
    if (!stream || stream->queue)
        return FAIL(ANAX_ERR_STATE, "this works only on an operator's own stream");
    return result ? ANAX_OK : REFUSE("the argument for the result is NULL");
}

anax_status anax_lend(const void *buffer, size_t bytes, anax_ref *ref, anax_stream *stream)
{
    CHECK_TASK("anax_lend", stream, check_within(stream, ref));
    const struct region *region = region_find(buffer);
    *ref = (anax_ref){0, 0};
    if (region && region->is_lendable && region_holds(region, buffer, bytes) &&
        region->is_virtual == stream->comm->is_virtual) {
        *ref = (anax_ref){region->id, region_offset_of(region, buffer)};
        stream->has_lent |= !region->is_virtual;
    }
    return ANAX_OK;
}

static anax_status borrow(int peer, anax_ref ref, size_t bytes, void **address, anax_stream *stream)
{
    anax_comm *comm = stream->comm;
    const int *hosts = comm->roster->domain_of_rank[ANAX_LAYER_HOST];
    TRY(check_rank(comm, "peer", peer));
    if (hosts[peer] != hosts[comm->rank])
        return REFUSE("rank %d is on another host", peer);
    if (ref.segment == 0)
        return REFUSE("the reference is empty: the buffer of rank %d is not shareable", peer);
    const struct region *region;
    const struct patience patience = patience_of(stream);
    TRY(comm->transport->ops->borrow(comm->transport, peer, ref.segment, &patience, &region));
    if (bytes > region->bytes || ref.offset > region->bytes - bytes)
        return REFUSE("%zu bytes at offset %llu are out of the bounds of what rank %d has lent",
                      bytes, (unsigned long long)ref.offset, peer);
    stream->has_borrowed = true;
    *address = region->base + ref.offset;
    return ANAX_OK;
}

anax_status anax_borrow(int peer, anax_ref ref, size_t bytes, void **address, anax_stream *stream)
{
    CHECK_TASK("anax_borrow", stream, check_within(stream, address));
    CHECK_TASK("anax_borrow", stream, stream->status);
    CHECK_TASK("anax_borrow", stream, borrow(peer, ref, bytes, address, stream));
    return ANAX_OK;
}
