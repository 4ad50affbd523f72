#include "engine/hearsay.h"

#include "engine/wait.h"

#include <stdlib.h>

#define PATIENCE (750 * MILLISECOND)

/* After this long without an answer, another rank of the same host is asked too. */
#define TURN (125 * MILLISECOND)

/* Returns whether it is worth asking on. Other streams run meanwhile. */
static bool pass_a_moment(anax_comm *comm, uint64_t until)
{
    static const counter never;
    store_relaxed(&comm->page->stalled_at, clock_now());
    return await_at_most(&(struct wait){&never, 1, comm, NOT_A_CALL, .peer = -1}, MILLISECOND) ==
               ANAX_OK &&
           clock_now() < until;
}

static bool is_settled(anax_comm *comm, int rank, uint64_t since)
{
    const struct contact contact = watch_inquire(comm->transport, rank, since);
    return contact.heard_at >= since || contact.gone_at;
}

void hear_from_rank(anax_comm *comm, int rank)
{
    const uint64_t start = clock_now();
    while (!is_settled(comm, rank, start) && pass_a_moment(comm, start + PATIENCE))
        continue;
}

/* `asked` has a count for each host. Returns whether all have answered that can. */
static bool ask_around(anax_comm *comm, uint64_t start, int *asked)
{
    const int *host_of_rank = comm->roster->domain_of_rank[ANAX_LAYER_HOST];
    const int per_host = 1 + (int)((clock_now() - start) / TURN);
    bool is_done = true;
    memset(asked, 0, (size_t)comm->roster->domains[ANAX_LAYER_HOST] * sizeof *asked);
    for (int rank = 0; rank < comm->size; rank++)
        if (asked[host_of_rank[rank]] < per_host && is_afar(comm, rank) &&
            watch_contact(comm->transport, rank).seen_at < start &&
            !is_settled(comm, rank, start)) {
            asked[host_of_rank[rank]]++;
            is_done = false;
        }
    return is_done;
}

void hear_from_all_hosts(anax_comm *comm, int peer)
{
    const int hosts = comm->roster->domains[ANAX_LAYER_HOST];
    if (!comm->transport->watcher || hosts == 1)
        return;
    /* Ranks time out together, and one on each host is enough to ask. */
    if (atomic_exchange(&comm->board->is_being_explained, true))
        for (const uint64_t until = clock_now() + PATIENCE + TURN; pass_a_moment(comm, until);)
            continue;
    int *asked = malloc((size_t)hosts * sizeof *asked);
    const uint64_t start = clock_now();
    while (asked && !board_fails(comm->board, NOT_A_CALL)) {
        const bool has_peer = peer < 0 || !is_afar(comm, peer) || is_settled(comm, peer, start);
        if ((ask_around(comm, start, asked) && has_peer) || !pass_a_moment(comm, start + PATIENCE))
            break;
    }
    free(asked);
    atomic_store(&comm->board->is_being_explained, false);
}
