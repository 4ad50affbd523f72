/* The windows that peers can reach, and the keys for RMA: asked for, granted and recalled. */
#include "transport/net/state.h"

#include <stdlib.h>

/* ---- Keys to a peer's memory ---- */

static struct access **place_of_access(struct peer_link *link, uint64_t name)
{
    struct access **place = &link->accesses;
    while (*place && (*place)->name != name)
        place = &(*place)->next;
    return place;
}

anax_status access_find(struct peer_link *link, uint64_t name, struct hurdle *hurdle,
                        const struct remote_memory **memory)
{
    struct access **place = place_of_access(link, name);
    if (!*place) {
        *place = malloc(sizeof **place);
        if (!*place)
            return OUT_OF_MEMORY("the key to a peer's memory");
        **place = (struct access){.name = name};
        TRY(packet_send_item(link, (struct item){.kind = ITEM_ASK_ACCESS, .value = name}, NULL));
    }
    const struct access *access = *place;
    *memory = access->state == ACCESS_GRANTED && !link->has_left ? &access->memory : NULL;
    if (access->state == ACCESS_ASKED && !link->has_left)
        *hurdle = (struct hurdle){&link->answers, load_relaxed(&link->answers) + 1};
    return ANAX_OK;
}

void access_note(struct peer_link *link, const struct item *item)
{
    struct access *access = *place_of_access(link, item->value);
    if (access) {
        access->state = item->bytes == sizeof access->memory ? ACCESS_GRANTED : ACCESS_REFUSED;
        if (access->state == ACCESS_GRANTED)
            memcpy(&access->memory, item + 1, sizeof access->memory);
    }
    store_release(&link->answers, load_relaxed(&link->answers) + 1);
}

/* The peer unpacks the answer only after the earlier writes have landed. */
anax_status access_return(struct peer_link *link, uint64_t name)
{
    struct access *access = *place_of_access(link, name);
    if (access)
        access->state = ACCESS_REFUSED;
    TRY(packet_reserve(link, item_span(0)));
    packet_add(link, (struct item){.kind = ITEM_RETURN});
    link->open->follows_reads = true;
    return ANAX_OK;
}

static void forget_accesses(struct fabric *fabric, uint64_t name)
{
    for (int peer = 0; peer < fabric->transport->size; peer++) {
        struct peer_link *link = load_relaxed(&fabric->links[peer]);
        struct access **place = link ? place_of_access(link, name) : NULL;
        if (place && *place) {
            struct access *found = *place;
            *place = found->next;
            free(found);
        }
    }
}

/* ---- Keys to this rank's ---- */

static anax_status register_ring(struct peer_link *link, int index,
                                 const struct remote_memory **memory)
{
    struct lane *lane;
    TRY(lane_find(link, index, &lane));
    *memory = &lane->ring.remote;
    return lane->ring.handle ? ANAX_OK
                             : endpoint_register(link->fabric->endpoint, lane->in->ring,
                                                 REMOTE_RING_BYTES, true, &lane->ring);
}

static anax_status register_window(const struct peer_link *link, struct exposed_window *window,
                                   const struct remote_memory **memory)
{
    const struct fabric *fabric = link->fabric;
    if (!window->has_key)
        window->has_key = calloc((size_t)fabric->transport->size, sizeof *window->has_key);
    if (!window->has_key)
        return OUT_OF_MEMORY("a window");
    if (!window->registration.handle)
        TRY(endpoint_register(fabric->endpoint, own_part(fabric, window), window->region->bytes,
                              true, &window->registration));
    window->has_key[link->rank] = true;
    *memory = &window->registration.remote;
    return ANAX_OK;
}

/* Memory is registered only when a peer wants to use RMA on it, since that may pin all of it. */
anax_status access_grant(struct peer_link *link, uint64_t name)
{
    struct exposed_window *window = window_named(link->fabric, name);
    const struct remote_memory *memory = NULL;
    if (name < LANES)
        TRY(register_ring(link, (int)name, &memory));
    else if (window && !window->is_withdrawn)
        TRY(register_window(link, window, &memory));
    const struct item item = {
        .kind = ITEM_ACCESS, .bytes = memory ? sizeof *memory : 0, .value = name};
    return packet_send_item(link, item, memory);
}

/* ---- Windows ---- */

struct exposed_window *window_named(const struct fabric *fabric, uint64_t name)
{
    struct exposed_window *window = fabric->windows;
    while (window && window->name != name)
        window = window->next;
    return window;
}

struct exposed_window *window_of_region(const struct fabric *fabric, const struct region *region)
{
    struct exposed_window *window = fabric->windows;
    while (window && window->region != region)
        window = window->next;
    return window;
}

anax_status fabric_expose(struct fabric *fabric, const struct region *window, uint64_t number)
{
    struct exposed_window *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a window");
    spin_lock(&fabric->lock);
    *made = (struct exposed_window){fabric->windows, window, .name = LANES + number};
    fabric->windows = made;
    spin_unlock(&fabric->lock);
    return ANAX_OK;
}

bool fabric_exposes(struct fabric *fabric, const struct region *window)
{
    spin_lock(&fabric->lock);
    const bool is_exposed = window_of_region(fabric, window);
    spin_unlock(&fabric->lock);
    return is_exposed;
}

static int next_key_holder(const struct fabric *fabric, const struct exposed_window *window,
                           int first)
{
    if (!window || !window->has_key || fabric->is_frozen)
        return -1;
    for (int peer = first; peer < fabric->transport->size; peer++)
        if (window->has_key[peer])
            return peer;
    return -1;
}

anax_status fabric_withdraw(struct fabric *fabric, const struct region *window)
{
    anax_status status = ANAX_OK;
    spin_lock(&fabric->lock);
    struct exposed_window *found = window_of_region(fabric, window);
    if (found)
        found->is_withdrawn = true;
    for (int peer = 0; status == ANAX_OK && (peer = next_key_holder(fabric, found, peer)) >= 0;
         peer++) {
        struct peer_link *link = load_relaxed(&fabric->links[peer]);
        link->recalls++;
        status =
            packet_send_item(link, (struct item){.kind = ITEM_RECALL, .value = found->name}, NULL);
    }
    spin_unlock(&fabric->lock);
    return status;
}

int fabric_find_key_holder(struct fabric *fabric, const struct region *window, int first,
                           struct hurdle *hurdle)
{
    spin_lock(&fabric->lock);
    const int peer = next_key_holder(fabric, window_of_region(fabric, window), first);
    if (peer >= 0) {
        const struct peer_link *link = load_relaxed(&fabric->links[peer]);
        *hurdle = (struct hurdle){&link->returns, link->recalls};
    }
    spin_unlock(&fabric->lock);
    return peer;
}

void fabric_conceal(struct fabric *fabric, const struct region *window)
{
    spin_lock(&fabric->lock);
    struct exposed_window **place = &fabric->windows;
    while (*place && (*place)->region != window)
        place = &(*place)->next;
    struct exposed_window *found = *place;
    if (found) {
        *place = found->next;
        endpoint_deregister(&found->registration);
        forget_accesses(fabric, found->name);
        free(found->has_key);
    }
    spin_unlock(&fabric->lock);
    free(found);
}
