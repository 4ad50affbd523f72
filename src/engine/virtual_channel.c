#include "engine/virtual_channel.h"

#include "base/hash.h"
#include "transport/virtual.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 8 };

struct virtual_channel {
    anax_channel channel;
    struct link arrivals; /* of kept_letter */
};

/* One rank's channels, by peer and lane. */
struct channel_table {
    size_t count, slot_count;
    struct table_slot {
        int peer, lane;
        struct virtual_channel *end;
    } slots[];
};

static struct link *arrivals_of(const anax_channel *channel)
{
    return &CONTAINER_OF(channel, struct virtual_channel, channel)->arrivals;
}

static struct table_slot *find_slot(struct channel_table *table, int peer, int lane)
{
    for (size_t at = hash_word(0, (uint64_t)(peer * LANES + lane - FIRST_LANE)) >> 32;; at++) {
        struct table_slot *slot = &table->slots[at & (table->slot_count - 1)];
        if (!slot->end || (slot->peer == peer && slot->lane == lane))
            return slot;
    }
}

static anax_status make_room(struct virtual_tenant *tenant)
{
    struct channel_table *old = tenant->channels;
    if (old && old->count < old->slot_count / 4 * 3)
        return ANAX_OK;
    const size_t slot_count = old ? 2 * old->slot_count : FIRST_SLOTS;
    struct channel_table *table = calloc(1, sizeof *table + slot_count * sizeof *table->slots);
    if (!table)
        return OUT_OF_MEMORY("a virtual channel");
    table->count = old ? old->count : 0;
    table->slot_count = slot_count;
    for (size_t i = 0; old && i < old->slot_count; i++)
        if (old->slots[i].end)
            *find_slot(table, old->slots[i].peer, old->slots[i].lane) = old->slots[i];
    free(old);
    tenant->channels = table;
    return ANAX_OK;
}

static void install(struct virtual_channel *end, struct virtual_tenant *tenant, int peer, int lane,
                    struct virtual_channel *twin)
{
    channel_init(&end->channel, tenant->comm, peer, lane);
    end->channel.twin = &twin->channel;
    list_init(&end->arrivals);
    *find_slot(tenant->channels, peer, lane) = (struct table_slot){peer, lane, end};
    tenant->channels->count++;
}

anax_status virtual_channel_get(anax_comm *comm, int peer, int lane, anax_channel **channel)
{
    struct virtual_tenant *own = virtual_tenant(comm->transport, comm->rank);
    struct virtual_channel *end = own->channels ? find_slot(own->channels, peer, lane)->end : NULL;
    if (!end) {
        struct virtual_tenant *other = virtual_tenant(comm->transport, peer);
        TRY(make_room(own));
        TRY(make_room(other));
        end = virtual_allocate(comm->transport, 2 * sizeof *end);
        if (!end)
            return OUT_OF_MEMORY("a virtual channel");
        struct virtual_channel *twin = other == own ? end : end + 1;
        install(end, own, peer, lane, twin);
        if (other != own)
            install(twin, other, comm->rank, lane, end);
    }
    *channel = &end->channel;
    return ANAX_OK;
}

anax_status virtual_channel_open_notifies(anax_channel *channel)
{
    struct transport *transport = channel->comm->transport;
    if (channel->notifies)
        return ANAX_OK;
    TRY(transport->ops->connect(transport, channel->peer, channel->lane - FIRST_LANE, &channel->in,
                                &channel->out));
    channel->notifies = calloc(1, sizeof *channel->notifies);
    return channel->notifies ? ANAX_OK : OUT_OF_MEMORY("a virtual channel");
}

anax_status virtual_channel_post(anax_channel *channel, struct letter letter)
{
    struct kept_letter *kept = keep_letter(&letter);
    if (!kept)
        return OUT_OF_MEMORY("a virtual post");
    list_append(arrivals_of(channel->twin), &kept->link);
    store_relaxed(&channel->twin->inbox.arrived, letter.number);
    return ANAX_OK;
}

const struct letter *virtual_channel_oldest(const anax_channel *channel)
{
    return &CONTAINER_OF(arrivals_of(channel)->next, struct kept_letter, link)->letter;
}

void virtual_channel_drop_oldest(anax_channel *channel)
{
    struct link *oldest = arrivals_of(channel)->next;
    list_remove(oldest);
    free(oldest); /* it starts its block */
}

void virtual_channels_close(anax_comm *comm)
{
    struct channel_table *table = virtual_tenant(comm->transport, comm->rank)->channels;
    for (size_t i = 0; table && i < table->slot_count; i++) {
        struct virtual_channel *end = table->slots[i].end;
        if (!end)
            continue;
        free_letters(&end->arrivals);
        free_letters(&end->channel.inbox.set_aside);
        free(end->channel.notifies);
    }
    free(table);
}
