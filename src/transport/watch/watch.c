#include "base/clock.h"
#include "boot/listener.h"
#include "transport/watch/watcher.h"

#include <stdlib.h>
#include <unistd.h>

struct peer *peer_get(struct watcher *watcher, int rank)
{
    struct peer *peer = load_relaxed(&watcher->peers[rank]);
    if (!peer && (peer = aligned_alloc(_Alignof(struct peer), sizeof *peer))) {
        memset(peer, 0, sizeof *peer);
        store_release(&watcher->peers[rank], peer);
    }
    return peer;
}

void peer_note_gone(struct watcher *watcher, int rank)
{
    struct peer *peer = peer_get(watcher, rank);
    if (peer && !peer->contact.gone_at)
        peer->contact.gone_at = clock_now();
}

struct pass peer_pass(const struct watcher *watcher, int rank)
{
    const struct watch_card *card = &watcher->cards[rank];
    struct pass pass = {.desk = card->desk, .secret = watcher->desk.pass.secret};
    if (neighbour_index(watcher->transport, rank) >= 0)
        pass.service = card->service;
    else
        pass.addresses[0] = card->address;
    return pass;
}

static void on_frame(struct desk *desk, struct visitor *visitor, uint32_t kind, const void *body,
                     size_t bytes)
{
    struct watcher *watcher = CONTAINER_OF(desk, struct watcher, desk);
    if (kind == NEWS_QUESTION)
        news_tell_all(watcher, (struct ear){.visitor = visitor});
    else
        links_on_visit(watcher, visitor, kind, body, bytes);
}

static void on_leave(struct desk *desk, struct visitor *visitor)
{
    (void)desk;
    links_on_leave(visitor);
}

anax_status watch_prepare(struct transport *transport, const struct secret *secret,
                          const struct address *address, struct watch_card *card)
{
    *card = (struct watch_card){.address = *address, .pid = getpid()};
    TRY(random_fill(&card->desk, sizeof card->desk));
    TRY(service_acquire(&card->service));
    struct watcher *watcher =
        calloc(1, sizeof *watcher + (size_t)transport->size * sizeof watcher->peers[0]);
    if (!watcher) {
        service_release();
        return OUT_OF_MEMORY("a communicator");
    }
    watcher->transport = transport;
    watcher->desk = (struct desk){.pass = {card->service, card->desk, .secret = *secret},
                                  .on_frame = on_frame,
                                  .on_leave = on_leave};
    watcher->spread_last_good = NOT_A_CALL;
    list_init(&watcher->links);
    list_init(&watcher->inquiries);
    transport->watcher = watcher;
    process_lock(LOCK_SERVICE);
    desk_open(&watcher->desk);
    const anax_status status =
        address->family ? listener_acquire(&card->address, &watcher->listener) : ANAX_OK;
    process_unlock(LOCK_SERVICE);
    return status;
}

static anax_status await_links(const struct watcher *watcher, const struct patience *patience)
{
    const uint64_t deadline = deadline_after(clock_now(), patience->timeout);
    for (uint64_t pause = 50 * MICROSECOND;; pause = MIN(2 * pause, MILLISECOND)) {
        process_lock(LOCK_SERVICE);
        const anax_status status = links_check(watcher);
        process_unlock(LOCK_SERVICE);
        if (status != ANAX_ERR_TIMEOUT || clock_now() >= deadline)
            return status;
        if (patience->interrupt)
            TRY(patience->interrupt(patience->context));
        const struct timespec time = to_timespec(pause);
        nanosleep(&time, NULL);
    }
}

anax_status watch_connect(struct transport *transport, const struct watch_card *cards,
                          const struct patience *patience)
{
    struct watcher *watcher = transport->watcher;
    struct watch_card *kept = malloc((size_t)transport->size * sizeof *kept);
    if (!kept)
        return OUT_OF_MEMORY("a communicator");
    memcpy(kept, cards, (size_t)transport->size * sizeof *kept);
    process_lock(LOCK_SERVICE);
    watcher->cards = kept;
    const anax_status status = watcher->listener ? links_open(watcher) : ANAX_OK;
    process_unlock(LOCK_SERVICE);
    TRY(status);

    struct failure before; /* a success leaves the last error alone */
    failure_capture(&before, ANAX_OK);
    TRY(await_links(watcher, patience));
    return failure_raise(&before);
}

void watch_spread(struct transport *transport)
{
    if (!transport->watcher || !transport->watcher->listener)
        return;
    process_lock(LOCK_SERVICE);
    links_spread(transport->watcher);
    process_unlock(LOCK_SERVICE);
}

void watch_leave(struct transport *transport)
{
    struct watcher *watcher = transport->watcher;
    if (!watcher)
        return;
    process_lock(LOCK_SERVICE);
    if (!watcher->has_left)
        links_say_goodbye(watcher);
    watcher->has_left = true;
    process_unlock(LOCK_SERVICE);
}

void watch_close(struct transport *transport)
{
    struct watcher *watcher = transport->watcher;
    if (!watcher)
        return;
    watch_leave(transport);
    process_lock(LOCK_SERVICE);
    desk_close(&watcher->desk);
    links_close(watcher);
    inquiries_close(watcher);
    listener_release(watcher->listener);
    process_unlock(LOCK_SERVICE);
    service_release();
    for (int rank = 0; rank < transport->size; rank++) {
        struct peer *peer = load_relaxed(&watcher->peers[rank]);
        if (peer)
            free(peer->notice);
        free(peer);
    }
    free(watcher->notice);
    free(watcher->cards);
    free(watcher);
    transport->watcher = NULL;
}
