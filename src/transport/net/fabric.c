/* A fabric's life, and its table of links. */
#include "base/hash.h"
#include "transport/net/state.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PACKETS_PER_SLAB = 16, BULK_PER_SLAB = 2, BARE_PER_SLAB = 16 };

/* A lane's memory: the port that the peer fills, with its ring, and the mirror of the peer's. */
#define LANE_BYTES (2 * sizeof(struct port) + REMOTE_RING_BYTES)

/* It crosses the wire, so it must not give the secret away. */
static uint64_t derive_key(const struct secret *secret, uint64_t job)
{
    uint64_t digest[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];
    crypto_generichash((unsigned char *)digest, sizeof digest, (const unsigned char *)&job,
                       sizeof job, secret->bytes, sizeof secret->bytes);
    return digest[0];
}

static anax_status check_traits(const struct endpoint_traits *traits)
{
    if (traits->transfer_bytes >= FABRIC_TRANSFER_BYTES)
        return ANAX_OK;
    return FAIL(ANAX_ERR_UNSUPPORTED,
                "libfabric's provider %s carries at most %zu bytes at a time, but %zu are needed; "
                "name another in ANAX_PROVIDER",
                traits->provider, traits->transfer_bytes, FABRIC_TRANSFER_BYTES);
}

anax_status fabric_open(struct transport *transport, const struct endpoint_wishes *wishes,
                        const struct secret *secret, uint64_t origin, struct fabric_card *card)
{
    struct fabric *fabric = malloc(sizeof *fabric);
    if (!fabric)
        return OUT_OF_MEMORY("the network");
    *fabric = (struct fabric){.transport = transport,
                              .key = derive_key(secret, transport->job),
                              .origin = origin,
                              .idle_receives = LIST_INIT(fabric->idle_receives),
                              .busy_links = LIST_INIT(fabric->busy_links),
                              .progress.kick = -1};
    transport->fabric = fabric;
    transport->remote_ring_bytes = REMOTE_RING_BYTES;
    fabric->names = calloc((size_t)transport->size, sizeof *fabric->names);
    fabric->links = calloc((size_t)transport->size, sizeof *fabric->links);
    if (!fabric->names || !fabric->links)
        return OUT_OF_MEMORY("the network");

    const struct endpoint_traits *traits = &fabric->traits;
    TRY(endpoint_open(wishes, &fabric->traits, &card->name, &fabric->endpoint));
    TRY(check_traits(traits));
    struct endpoint *registrar = traits->needs_registration ? fabric->endpoint : NULL;
    pool_init(&fabric->packets, traits->packet_bytes, PACKETS_PER_SLAB, registrar);
    pool_init(&fabric->bulk, FABRIC_TRANSFER_BYTES, BULK_PER_SLAB, registrar);
    pool_init(&fabric->bare, 0, BARE_PER_SLAB, NULL);
    memcpy(card->provider, traits->provider, sizeof card->provider);
    card->habits = hash_word(hash_text(traits->packet_bytes, traits->provider),
                             (uint64_t)wishes->address.ss_family);
    return fabric_expose(fabric, transport->scratch, 0);
}

anax_status fabric_connect(struct fabric *fabric, const struct fabric_card *cards)
{
    for (int rank = 0; rank < fabric->transport->size; rank++) {
        const struct fabric_card *card = &cards[rank];
        if (card->habits != cards->habits)
            return FAIL(ANAX_ERR_MISMATCH,
                        "rank 0 (provider %.31s) and rank %d (provider %.31s) differ in their "
                        "libfabric provider or their version of IP; set ANAX_PROVIDER or "
                        "ANAX_INTERFACE on all ranks",
                        cards->provider, rank, card->provider);
        fabric->names[rank] = card->name;
    }
    return progress_start(fabric);
}

void fabric_fail(struct fabric *fabric, anax_status status)
{
    const struct transport *transport = fabric->transport;
    board_fail(transport->board, transport->size, transport->rank, transport->rank,
               FAIL(status == ANAX_ERR_PEER ? status : ANAX_ERR_ABORTED,
                    "rank %d failed in the network: %s", transport->rank, anax_last_error()));
}

void fabric_freeze(struct fabric *fabric)
{
    spin_lock(&fabric->lock);
    fabric->is_frozen = true;
    spin_unlock(&fabric->lock);
}

/* ---- Links ---- */

anax_status link_find(struct fabric *fabric, int peer, struct peer_link **link)
{
    *link = load_relaxed(&fabric->links[peer]);
    if (LIKELY(*link))
        return ANAX_OK;
    uint64_t address;
    TRY(endpoint_add_peer(fabric->endpoint, &fabric->names[peer], &address));
    struct peer_link *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a link to another host");
    *made = (struct peer_link){fabric,
                               peer,
                               address,
                               .busy = LIST_INIT(made->busy),
                               .backlog = LIST_INIT(made->backlog),
                               .fetches = LIST_INIT(made->fetches)};
    store_release(&fabric->links[peer], made);
    *link = made;
    return ANAX_OK;
}

anax_status fabric_link(struct fabric *fabric, int peer, struct peer_link **link)
{
    *link = load_acquire(&fabric->links[peer]);
    if (LIKELY(*link))
        return ANAX_OK;
    spin_lock(&fabric->lock);
    const anax_status status = link_find(fabric, peer, link);
    spin_unlock(&fabric->lock);
    return status;
}

anax_status lane_find(struct peer_link *link, int index, struct lane **lane)
{
    *lane = &link->lanes[index];
    if (LIKELY((*lane)->in))
        return ANAX_OK;
    struct port *ports = mmap(NULL, LANE_BYTES, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (ports == MAP_FAILED)
        return FAIL_ERRNO("get memory for a channel");
    madvise(ports, LANE_BYTES, MADV_DONTFORK); /* a NIC may go on using these very pages */
    **lane = (struct lane){.out = ports, .in = ports + 1, .arrived = link->fabric->origin};
    return ANAX_OK;
}

anax_status link_ports(struct peer_link *link, int lane_index, struct port **in, struct port **out)
{
    struct lane *lane;
    spin_lock(&link->fabric->lock);
    const anax_status status = lane_find(link, lane_index, &lane);
    *in = lane->in;
    *out = lane->out;
    spin_unlock(&link->fabric->lock);
    return status;
}

const char *fabric_breakage(struct fabric *fabric, int peer, uint64_t before)
{
    const struct peer_link *link = load_acquire(&fabric->links[peer]);
    if (!link)
        return NULL;
    spin_lock(&fabric->lock);
    const int error = link->broken_at <= before && !link->has_left ? link->error : 0;
    spin_unlock(&fabric->lock);
    return error ? endpoint_explain(error) : NULL;
}

void fabric_say_goodbye(struct fabric *fabric)
{
    spin_lock(&fabric->lock);
    for (int peer = 0; peer < fabric->transport->size; peer++) {
        struct peer_link *link = load_relaxed(&fabric->links[peer]);
        if (!link || !(link->numbered || link->received || link->open) ||
            packet_reserve(link, item_span(0)) != ANAX_OK)
            continue;
        packet_add(link, (struct item){.kind = ITEM_GOODBYE});
        packet_seal(link, PACKET_WANTS_ANSWER);
        link->goodbye = link->numbered;
        backlog_issue(link);
    }
    spin_unlock(&fabric->lock);
}

int fabric_find_unconfirmed(struct fabric *fabric, int first, bool *is_needed)
{
    int found = -1;
    spin_lock(&fabric->lock);
    for (int peer = first; peer < fabric->transport->size && found < 0 && !fabric->is_frozen;
         peer++) {
        const struct peer_link *link = load_relaxed(&fabric->links[peer]);
        if (!link || link->error || load_relaxed(&link->confirmed) >= link->goodbye ||
            load_acquire(&fabric->transport->board->pages[peer].has_left))
            continue;
        found = peer;
        *is_needed = load_relaxed(&link->confirmed) < link->last_needed;
    }
    spin_unlock(&fabric->lock);
    return found;
}

static void link_free(struct peer_link *link)
{
    for (struct lane *lane = link->lanes; lane < link->lanes + LANES; lane++) {
        endpoint_deregister(&lane->ring);
        if (lane->out)
            munmap(lane->out, LANE_BYTES);
    }
    for (struct access *access = link->accesses, *next; access; access = next) {
        next = access->next;
        free(access);
    }
    link_drop_early_packets(link);
    free(link);
}

void fabric_close(struct fabric *fabric)
{
    if (!fabric)
        return;
    progress_stop(fabric);
    if (fabric->endpoint)
        endpoint_stop(fabric->endpoint);
    while (fabric->windows)
        fabric_conceal(fabric, fabric->windows->region);
    for (int peer = 0; fabric->links && peer < fabric->transport->size; peer++)
        if (load_relaxed(&fabric->links[peer]))
            link_free(load_relaxed(&fabric->links[peer]));
    pool_destroy(&fabric->packets);
    pool_destroy(&fabric->bulk);
    pool_destroy(&fabric->bare);
    if (fabric->endpoint)
        endpoint_close(fabric->endpoint);
    fabric->transport->fabric = NULL;
    free((void *)fabric->links);
    free(fabric->names);
    free(fabric);
}
