/* Each rank links to the next two, so that a stopped rank cannot hide a death, and to those 8, 64,
 * 512 ... further on, so that news needs few hops. News goes both ways. When a next rank leaves,
 * the one after it takes its place.
 *
 * A rank that ends before its link stands may have left or died, and is not blamed here. Whoever
 * then waits for it finds out by inquiry. */
#include "base/clock.h"
#include "base/log.h"
#include "transport/watch/watcher.h"

#include <stdlib.h>

enum { NEXT_RANKS = 2, STRIDE = 8, MOST_REDIALS = 3 };

struct tie {
    struct link link;
    struct watcher *watcher;
    struct ear ear;
    int rank;
    bool stands;
    bool is_to_next;
    int redials;
    struct failure trouble; /* why it could not be made */
    struct dial dial[];     /* one, if this rank made the link */
};

static bool has_left(const struct tie *tie)
{
    return load_acquire(&tie->watcher->transport->board->pages[tie->rank].has_left);
}

static void tie_free(struct tie *tie)
{
    if (tie->ear.dial)
        dial_close(tie->dial);
    list_remove(&tie->link);
    free(tie);
}

static void note_hang_up(struct tie *tie)
{
    struct watcher *watcher = tie->watcher;
    const struct transport *transport = watcher->transport;
    tie->stands = false;
    if (!watcher->cards || watcher->has_left || has_left(tie))
        return;
    const struct watch_card *card = &watcher->cards[tie->rank];
    struct address host = card->address;
    host.port = 0;
    const anax_status status = FAIL(
        ANAX_ERR_PEER, "rank %d (process %d) died at %s; its own output or the launcher's says why",
        tie->rank, (int)card->pid, address_text(&host).chars);
    if (neighbour_index(transport, tie->rank) >= 0)
        board_fail(transport->board, transport->size, transport->rank, tie->rank, status);
    else /* what it had sent may be lost, so no call is safe */
        board_fail_after(transport->board, transport->size, transport->rank, 0, status);
    peer_note_gone(watcher, tie->rank);
    links_spread(watcher);
}

static anax_status call_on(struct tie *tie, int distance)
{
    const struct transport *transport = tie->watcher->transport;
    const int32_t own = transport->rank;
    tie->rank = (own + distance) % transport->size;
    tie->dial->pass = peer_pass(tie->watcher, tie->rank);
    TRY(dial_open(tie->dial));
    dial_send(tie->dial, NEWS_HELLO, &own, sizeof own);
    return ANAX_OK;
}

static void move_on(struct tie *tie)
{
    struct watcher *watcher = tie->watcher;
    const struct transport *transport = watcher->transport;
    dial_close(tie->dial);
    tie->stands = false;
    tie->redials = 0;
    while (tie->is_to_next && !watcher->has_left && watcher->distance < transport->size - 1) {
        tie->rank = (transport->rank + ++watcher->distance) % transport->size;
        if (has_left(tie))
            continue;
        if (call_on(tie, watcher->distance) != ANAX_OK)
            LOG(LOG_INFO, "%s; only a wait for rank %d can notice its death", anax_last_error(),
                tie->rank);
        return;
    }
}

/* The caller returns the welcome. Before that it may close with the welcome unread, which resets
 * the connection and can lose its goodbye. */
static void hear(struct tie *tie, uint32_t kind, const void *body, size_t bytes)
{
    if (kind == NEWS_WELCOME) {
        tie->stands = true;
        if (tie->ear.dial)
            news_send(tie->ear, NEWS_WELCOME, NULL, 0);
        news_tell_fate(tie->watcher, tie->ear);
    } else {
        news_take(tie->watcher, tie->rank, clock_now(), kind, body, bytes);
    }
}

static void on_frame(struct dial *dial, uint32_t kind, const void *body, size_t bytes)
{
    hear(CONTAINER_OF(dial, struct tie, dial), kind, body, bytes);
}

static void on_closed(struct dial *dial, enum answer why)
{
    struct tie *tie = CONTAINER_OF(dial, struct tie, dial);
    const struct transport *transport = tie->watcher->transport;
    if (tie->stands) {
        if (why == ANSWER_CLOSED) /* anything else is the network's doing */
            note_hang_up(tie);
    } else if ((why == ANSWER_CLOSED || why == ANSWER_BUSY) && !tie->watcher->has_left &&
               tie->redials++ < MOST_REDIALS &&
               call_on(tie, tie->rank + transport->size - transport->rank) == ANAX_OK) {
        return;
    } else {
        failure_capture(&tie->trouble, FAIL(why == ANSWER_TROUBLE ? ANAX_ERR_SYSTEM : ANAX_ERR_PEER,
                                            "rank %d cannot reach rank %d: %s", transport->rank,
                                            tie->rank, anax_last_error()));
    }
    move_on(tie);
}

static anax_status open_link(struct watcher *watcher, int distance)
{
    struct tie *tie = calloc(1, sizeof *tie + sizeof *tie->dial);
    if (!tie)
        return OUT_OF_MEMORY("a link to another rank");
    tie->watcher = watcher;
    tie->ear.dial = tie->dial;
    tie->is_to_next = distance <= NEXT_RANKS;
    tie->dial->on_frame = on_frame;
    tie->dial->on_closed = on_closed;
    list_append(&watcher->links, &tie->link);
    return call_on(tie, distance);
}

anax_status links_open(struct watcher *watcher)
{
    const int size = watcher->transport->size;
    while (watcher->distance < MIN(NEXT_RANKS, size - 1))
        TRY(open_link(watcher, ++watcher->distance));
    for (int distance = STRIDE; distance <= size / 2; distance *= STRIDE)
        TRY(open_link(watcher, distance));
    return ANAX_OK;
}

anax_status links_check(const struct watcher *watcher)
{
    const struct tie *pending = NULL;
    LIST_FOR_EACH (struct tie, tie, &watcher->links, link) {
        if (tie->trouble.status)
            return failure_raise(&tie->trouble);
        if (tie->ear.dial && tie->dial->is_open && !tie->stands)
            pending = tie;
    }
    if (!pending)
        return ANAX_OK;
    return FAIL(ANAX_ERR_TIMEOUT,
                "rank %d got no answer from rank %d at %s; check firewalls and ANAX_INTERFACE",
                watcher->transport->rank, pending->rank,
                address_text(&watcher->cards[pending->rank].address).chars);
}

static void welcome(struct watcher *watcher, struct visitor *visitor, int rank)
{
    struct tie *tie = rank >= 0 && rank < watcher->transport->size ? calloc(1, sizeof *tie) : NULL;
    if (!tie) {
        shutdown(visitor_socket(visitor), SHUT_RDWR);
        return;
    }
    *tie = (struct tie){.watcher = watcher, .ear.visitor = visitor, .rank = rank};
    list_append(&watcher->links, &tie->link);
    *visitor_note(visitor) = tie;
    news_send(tie->ear, NEWS_WELCOME, NULL, 0);
    if (watcher->has_left)
        news_tell_goodbye(watcher, tie->ear);
}

void links_on_visit(struct watcher *watcher, struct visitor *visitor, uint32_t kind,
                    const void *body, size_t bytes)
{
    struct tie *tie = *visitor_note(visitor);
    if (tie)
        hear(tie, kind, body, bytes);
    else if (kind == NEWS_HELLO && bytes == sizeof(int32_t))
        welcome(watcher, visitor, *(const int32_t *)body);
}

void links_on_leave(struct visitor *visitor)
{
    struct tie *tie = *visitor_note(visitor);
    if (!tie)
        return;
    if (tie->stands)
        note_hang_up(tie);
    tie_free(tie);
}

void links_spread(struct watcher *watcher)
{
    const struct board *board = watcher->transport->board;
    const uint64_t successor = load_acquire(&board->successor);
    const uint64_t last_good = load_acquire(&board->last_good_call);
    if (last_good == watcher->spread_last_good && successor == watcher->spread_successor)
        return;
    watcher->spread_last_good = last_good;
    watcher->spread_successor = successor;
    LIST_FOR_EACH (struct tie, tie, &watcher->links, link) {
        if (tie->stands)
            news_tell_fate(watcher, tie->ear);
    }
}

void links_say_goodbye(struct watcher *watcher)
{
    LIST_FOR_EACH (struct tie, tie, &watcher->links, link) {
        news_tell_goodbye(watcher, tie->ear);
    }
}

void links_close(struct watcher *watcher)
{
    LIST_FOR_EACH (struct tie, tie, &watcher->links, link) {
        tie_free(tie);
    }
}
