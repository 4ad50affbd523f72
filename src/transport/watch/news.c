/* What watchers tell each other. */
#include "base/clock.h"
#include "transport/watch/watcher.h"

struct fate {
    uint64_t last_good_call, successor;
    struct failure failure;
};

struct call {
    uint64_t number; /* 0 for none */
    uint64_t signature[SIGNATURE_WORDS];
};

struct sighting {
    int32_t rank;
    uint32_t has_left;
    uint64_t entered, completed;
    uint64_t quiet_for; /* since its last sign of life: hosts share no clock */
    struct call latest;
};

enum {
    CALLS_PER_FRAME = MOST_REQUEST_BYTES / sizeof(struct call),
    SIGHTINGS_PER_FRAME = MOST_REQUEST_BYTES / sizeof(struct sighting),
};

_Static_assert(sizeof(struct fate) <= MOST_REQUEST_BYTES, "a fate fits in a frame");

void news_send(struct ear to, enum news_kind kind, const void *body, size_t bytes)
{
    if (to.dial)
        dial_send(to.dial, kind, body, bytes);
    else
        visitor_reply(to.visitor, kind, body, bytes, -1);
}

static struct call read_call(const struct rank_page *page, uint64_t number)
{
    struct call call = {0};
    if (shown_call_read(&page->calls[number % CALLS_SHOWN], number, call.signature))
        call.number = number;
    return call;
}

static struct sighting sight(const struct board *board, int rank)
{
    const struct rank_page *page = &board->pages[rank];
    struct sighting sighting = {.rank = rank, .has_left = load_acquire(&page->has_left)};
    sighting.completed = load_acquire(&page->completed);
    sighting.entered = load_acquire(&page->entered);
    sighting.latest = read_call(page, sighting.entered);
    const uint64_t stalled_at = load_relaxed(&page->stalled_at);
    const uint64_t now = clock_now();
    sighting.quiet_for = now - MIN(stalled_at, now);
    return sighting;
}

void news_tell_fate(const struct watcher *watcher, struct ear to)
{
    struct board *board = watcher->transport->board;
    struct fate fate = {.successor = load_acquire(&board->successor)};
    fate.last_good_call = load_acquire(&board->last_good_call);
    if (fate.last_good_call == NOT_A_CALL)
        return;
    struct failure before;
    failure_capture(&before, ANAX_OK);
    failure_capture(&fate.failure, board_failure(board, watcher->transport->size));
    failure_raise(&before);
    news_send(to, NEWS_FATE, &fate, sizeof fate);
}

static void tell_calls(const struct transport *transport, struct ear to, uint64_t most)
{
    const struct rank_page *page = &transport->board->pages[transport->rank];
    const uint64_t last = load_acquire(&page->entered);
    struct call calls[CALLS_PER_FRAME];
    size_t count = 0;
    for (uint64_t back = MIN(last, most); back > 0; back--) {
        calls[count++] = read_call(page, last - back + 1);
        if (count == LENGTH(calls) || back == 1) {
            news_send(to, NEWS_CALLS, calls, count * sizeof *calls);
            count = 0;
        }
    }
}

static void tell_sightings(const struct transport *transport, struct ear to)
{
    struct sighting sightings[SIGHTINGS_PER_FRAME];
    size_t count = 0;
    for (int left = neighbour_count(transport); left > 0; left--) {
        sightings[count++] = sight(transport->board, neighbour_at(transport, left - 1));
        if (count == LENGTH(sightings) || left == 1) {
            news_send(to, NEWS_SIGHTINGS, sightings, count * sizeof *sightings);
            count = 0;
        }
    }
}

void news_tell_goodbye(const struct watcher *watcher, struct ear to)
{
    const struct transport *transport = watcher->transport;
    struct sighting own = sight(transport->board, transport->rank);
    own.has_left = true;
    news_tell_fate(watcher, to);
    tell_calls(transport, to, CALLS_PER_FRAME);
    news_send(to, NEWS_SIGHTINGS, &own, sizeof own);
}

void news_tell_all(const struct watcher *watcher, struct ear to)
{
    news_tell_fate(watcher, to);
    if (watcher->listener) {
        tell_calls(watcher->transport, to, CALLS_SHOWN);
        tell_sightings(watcher->transport, to);
    }
    for (size_t at = 0; watcher->notice && at < watcher->notice_bytes; at += MOST_REQUEST_BYTES)
        news_send(to, NEWS_NOTICE, (const char *)watcher->notice + at,
                  MIN(watcher->notice_bytes - at, MOST_REQUEST_BYTES));
    news_send(to, NEWS_END, NULL, 0);
}

static void take_fate(struct watcher *watcher, const struct fate *fate)
{
    const struct transport *transport = watcher->transport;
    if (fate->failure.status == ANAX_OK)
        return;
    board_fail_after(transport->board, transport->size, transport->rank, fate->last_good_call,
                     failure_raise(&fate->failure));
    board_name_successor(transport->board, fate->successor);
    links_spread(watcher);
}

/* Accounts of one rank come by several ways, so an older one may come later. */
static void raise_to(counter *word, uint64_t value)
{
    if (value > load_relaxed(word))
        store_release(word, value);
}

static void take_call(struct rank_page *page, const struct call *call)
{
    struct shown_call *shown = &page->calls[call->number % CALLS_SHOWN];
    if (call->number > load_relaxed(&shown->number))
        shown_call_write(shown, call->number, call->signature);
}

static struct peer *mirror_of(struct watcher *watcher, int rank)
{
    const struct transport *transport = watcher->transport;
    const bool is_afar =
        rank >= 0 && rank < transport->size && neighbour_index(transport, rank) < 0;
    return is_afar ? peer_get(watcher, rank) : NULL;
}

static void take_sighting(struct watcher *watcher, const struct sighting *sighting, uint64_t as_of)
{
    struct peer *peer = mirror_of(watcher, sighting->rank);
    if (peer) {
        const uint64_t now = clock_now();
        take_call(&peer->page, &sighting->latest);
        raise_to(&peer->page.entered, sighting->entered);
        raise_to(&peer->page.completed, sighting->completed);
        raise_to(&peer->page.stalled_at, now - MIN(sighting->quiet_for, now));
        peer->contact.seen_at = MAX(peer->contact.seen_at, as_of);
    }
    if (sighting->has_left && sighting->rank >= 0 && sighting->rank < watcher->transport->size) {
        store_release(&watcher->transport->board->pages[sighting->rank].has_left, true);
        peer_note_gone(watcher, sighting->rank);
    }
}

void news_take(struct watcher *watcher, int from, uint64_t as_of, uint32_t kind, const void *body,
               size_t bytes)
{
    if (kind == NEWS_FATE && bytes == sizeof(struct fate)) {
        take_fate(watcher, body);
    } else if (kind == NEWS_SIGHTINGS) {
        for (size_t i = 0; i < bytes / sizeof(struct sighting); i++)
            take_sighting(watcher, (const struct sighting *)body + i, as_of);
    } else if (kind == NEWS_CALLS) {
        struct peer *peer = mirror_of(watcher, from);
        for (size_t i = 0; peer && i < bytes / sizeof(struct call); i++)
            take_call(&peer->page, (const struct call *)body + i);
    }
}
