/* The transport of virtual ranks, which share one thread. Ports hold only notifies; windows and
 * buffers are only addresses. */
#ifndef ANAX_TRANSPORT_VIRTUAL_H
#define ANAX_TRANSPORT_VIRTUAL_H

#include "transport/transport.h"

struct virtual_network;

anax_status virtual_network_create(int size, int ranks_per_host, struct virtual_network **network);

/* Frees all that it gave out. */
void virtual_network_destroy(struct virtual_network *network);

struct transport *virtual_transport(struct virtual_network *network, int rank);

/* What the engine keeps with each rank, for its peers to find. It starts as zeros. */
struct virtual_tenant {
    anax_comm *comm;
    struct channel_table *channels;
};

/* `transport` is that of any rank. */
struct virtual_tenant *virtual_tenant(struct transport *transport, int rank);

anax_status virtual_buffer(struct transport *transport, size_t bytes, bool is_lendable,
                           void **buffer);

/* Memory that lasts as long as the network, for what a large one has millions of; NULL if there is
 * none. */
void *virtual_allocate(struct transport *transport, size_t bytes);

#endif
