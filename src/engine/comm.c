#include "engine/comm.h"

#include "engine/channel.h"
#include "engine/remote.h"
#include "engine/wait.h"

#include <stdlib.h>

uint64_t counter_origin;

anax_status comm_assemble(struct transport *transport, struct roster *roster,
                          const struct manners *manners, anax_comm **comm)
{
    const size_t groups = divide_up((size_t)transport->size, PEERS_PER_GROUP);
    anax_comm *made = calloc(1, sizeof *made + groups * sizeof made->groups[0]);
    if (!made)
        return OUT_OF_MEMORY("a communicator");
    made->rank = transport->rank;
    made->size = transport->size;
    made->generation = process_generation;
    made->board = transport->board;
    made->page = &made->board->pages[made->rank];
    made->transport = transport;
    made->post_limit = transport->ring_bytes / POSTS_PER_RING;
    made->remote_post_limit = MAX(transport->remote_ring_bytes / POSTS_PER_RING, made->post_limit);
    made->manners = *manners;
    made->roster = roster;
    made->scratch = (anax_window){made, transport->scratch, .generation = process_generation};
    list_init(&made->turns);
    list_init(&made->windows);
    list_init(&made->link);
    pthread_mutex_init(&made->mutex, NULL);
    store_relaxed(&made->issued, counter_origin);
    store_relaxed(&made->page->entered, counter_origin);
    store_relaxed(&made->page->completed, counter_origin);
    *comm = made;
    return ANAX_OK;
}

void comm_leave(anax_comm *comm)
{
    struct wait drained = wait_for_streams(&comm->unqueued, load_acquire(&comm->queued), NULL);
    await(&drained);
    if (comm->transport->fabric && !load_relaxed(&comm->page->has_left))
        remote_leave(comm, comm->manners.timeout);
    store_release(&comm->page->has_left, true);
}

void transport_close(struct transport *transport)
{
    fabric_close(transport->fabric);
    transport->ops->close(transport);
}

void comm_disassemble(anax_comm *comm)
{
    if (comm->transport->fabric) /* nothing may land in the windows as they go */
        fabric_freeze(comm->transport->fabric);
    LIST_FOR_EACH (anax_window, window, &comm->windows, link) {
        anax_window_destroy(window);
    }
    channels_close(comm);
    transport_close(comm->transport);
    pthread_mutex_destroy(&comm->mutex);
    free(comm);
}

int anax_comm_rank(const anax_comm *comm)
{
    return comm ? comm->rank : -1;
}

int anax_comm_size(const anax_comm *comm)
{
    return comm ? comm->size : -1;
}
