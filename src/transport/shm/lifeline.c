#include "transport/shm/lifeline.h"

#include "base/log.h"

#include <errno.h>

static bool has_died(const struct lifeline *lifeline, int rank)
{
    const struct transport *transport = lifeline->transport;
    if (load_acquire(&transport->board->pages[rank].has_left))
        return false;
    board_fail(transport->board, transport->size, transport->rank, rank,
               FAIL(ANAX_ERR_PEER,
                    "rank %d (process %d) died; its own output or the launcher's says why", rank,
                    (int)lifeline->cards[rank].pid));
    return true;
}

/* Passes over ranks that have left in good order. */
static anax_status watch_next(struct lookout *lookout)
{
    struct lifeline *lifeline = lookout->lifeline;
    const struct transport *transport = lifeline->transport;
    const int own = neighbour_index(transport, transport->rank), count = neighbour_count(transport);
    while (lifeline->distance < count - 1) {
        lookout->rank = neighbour_at(transport, (own + ++lifeline->distance) % count);
        lookout->watch.fd = token_connect(&lifeline->cards[lookout->rank].name);
        if (lookout->watch.fd >= 0)
            return service_watch(&lookout->watch);
        if (errno != ECONNREFUSED)
            return FAIL_ERRNO("watch another rank");
        if (has_died(lifeline, lookout->rank))
            break;
    }
    return ANAX_OK;
}

static void on_hang_up(struct watch *watch)
{
    struct lookout *lookout = CONTAINER_OF(watch, struct lookout, watch);
    service_unwatch(watch);
    if (!has_died(lookout->lifeline, lookout->rank) && watch_next(lookout) != ANAX_OK)
        LOG(LOG_WARN, "%s; its death may show only as a timeout", anax_last_error());
}

anax_status lifeline_open(struct lifeline *lifeline, const struct token *name)
{
    *lifeline = (struct lifeline){.listener = token_listen(name)};
    for (int i = 0; i < RANKS_WATCHED; i++)
        lifeline->lookouts[i] = (struct lookout){{-1, on_hang_up}, lifeline, -1};
    return lifeline->listener >= 0 ? ANAX_OK : FAIL_ERRNO("open a socket for peers to watch");
}

anax_status lifeline_watch(struct lifeline *lifeline, const struct transport *transport,
                           const struct shm_card *cards)
{
    anax_status status = ANAX_OK;
    process_lock(LOCK_SERVICE);
    lifeline->transport = transport;
    lifeline->cards = cards;
    for (int i = 0; i < RANKS_WATCHED && status == ANAX_OK; i++)
        status = watch_next(&lifeline->lookouts[i]);
    process_unlock(LOCK_SERVICE);
    return status;
}

void lifeline_close(struct lifeline *lifeline)
{
    process_lock(LOCK_SERVICE);
    for (int i = 0; i < RANKS_WATCHED; i++)
        service_unwatch(&lifeline->lookouts[i].watch);
    process_unlock(LOCK_SERVICE);
    descriptor_close(&lifeline->listener);
}
