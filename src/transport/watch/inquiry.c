#include "base/clock.h"
#include "transport/watch/watcher.h"

#include <stdlib.h>

/* Each takes a descriptor. One that has had its chance gives way, and its rank is asked again only
 * while there is room to spare, so that silent ranks cannot crowd out the others. */
enum { MOST_INQUIRIES = 256 };
#define FAIR_CHANCE SECOND

struct inquiry {
    struct link link;
    struct watcher *watcher;
    struct peer *peer;
    int rank;
    struct dial dial;
    size_t notice_bytes, notice_room;
    char notice[];
};

static void end_inquiry(struct inquiry *inquiry)
{
    dial_close(&inquiry->dial);
    list_remove(&inquiry->link);
    inquiry->watcher->inquiry_count--;
    inquiry->peer->inquiry = NULL;
    free(inquiry);
}

static void note_answer(const struct inquiry *inquiry)
{
    struct peer *peer = inquiry->peer;
    peer->contact.heard_at = peer->asked_at;
    peer->contact.unanswered_since = 0;
    if (!inquiry->notice_room || inquiry->notice_bytes != inquiry->notice_room)
        return;
    peer->notice = peer->notice ? peer->notice : malloc(inquiry->notice_bytes);
    if (peer->notice)
        memcpy(peer->notice, inquiry->notice, inquiry->notice_bytes);
}

static void on_frame(struct dial *dial, uint32_t kind, const void *body, size_t bytes)
{
    struct inquiry *inquiry = CONTAINER_OF(dial, struct inquiry, dial);
    if (kind == NEWS_END) {
        note_answer(inquiry);
        end_inquiry(inquiry);
    } else if (kind != NEWS_NOTICE) {
        news_take(inquiry->watcher, inquiry->rank, inquiry->peer->asked_at, kind, body, bytes);
    } else if (bytes <= inquiry->notice_room - inquiry->notice_bytes) {
        memcpy(inquiry->notice + inquiry->notice_bytes, body, bytes);
        inquiry->notice_bytes += bytes;
    }
}

/* Only a refusal shows that the rank has gone. Its service also hangs up on a caller that is slow,
 * or one too many. */
static void on_closed(struct dial *dial, enum answer why)
{
    struct inquiry *inquiry = CONTAINER_OF(dial, struct inquiry, dial);
    if (why == ANSWER_NOBODY || why == ANSWER_NO_DESK)
        peer_note_gone(inquiry->watcher, inquiry->rank);
    else if (why == ANSWER_CLOSED || why == ANSWER_BUSY)
        inquiry->peer->asked_at = 0;
    else if (why == ANSWER_TROUBLE) /* on this side, so it is not the peer's silence */
        inquiry->peer->contact.unanswered_since = 0;
    end_inquiry(inquiry);
}

static bool make_room(struct watcher *watcher, const struct peer *peer, uint64_t now)
{
    if (peer->contact.unanswered_since)
        return watcher->inquiry_count < MOST_INQUIRIES / 2;
    if (watcher->inquiry_count < MOST_INQUIRIES)
        return true;
    struct inquiry *oldest = CONTAINER_OF(watcher->inquiries.next, struct inquiry, link);
    if (oldest->peer->asked_at + FAIR_CHANCE > now)
        return false;
    end_inquiry(oldest);
    return true;
}

static void begin_inquiry(struct watcher *watcher, struct peer *peer, int rank)
{
    const uint64_t now = clock_now();
    struct inquiry *inquiry =
        make_room(watcher, peer, now) ? calloc(1, sizeof *inquiry + watcher->notice_bytes) : NULL;
    if (!inquiry)
        return;
    inquiry->watcher = watcher;
    inquiry->peer = peer;
    inquiry->rank = rank;
    inquiry->notice_room = watcher->notice_bytes;
    inquiry->dial.pass = peer_pass(watcher, rank);
    inquiry->dial.on_frame = on_frame;
    inquiry->dial.on_closed = on_closed;
    peer->asked_at = now;
    if (dial_open(&inquiry->dial) != ANAX_OK) {
        free(inquiry);
        return;
    }
    dial_send(&inquiry->dial, NEWS_QUESTION, NULL, 0);
    list_append(&watcher->inquiries, &inquiry->link);
    watcher->inquiry_count++;
    peer->inquiry = inquiry;
    if (!peer->contact.unanswered_since)
        peer->contact.unanswered_since = now;
}

struct contact watch_inquire(struct transport *transport, int rank, uint64_t since)
{
    struct watcher *watcher = transport->watcher;
    struct contact contact = {0};
    process_lock(LOCK_SERVICE);
    if (load_acquire(&transport->board->pages[rank].has_left))
        peer_note_gone(watcher, rank);
    struct peer *peer = peer_get(watcher, rank);
    if (peer && !peer->inquiry && !peer->contact.gone_at && peer->asked_at < since)
        begin_inquiry(watcher, peer, rank);
    if (peer)
        contact = peer->contact;
    process_unlock(LOCK_SERVICE);
    return contact;
}

struct contact watch_contact(struct transport *transport, int rank)
{
    process_lock(LOCK_SERVICE);
    const struct peer *peer = load_relaxed(&transport->watcher->peers[rank]);
    const struct contact contact = peer ? peer->contact : (struct contact){0};
    process_unlock(LOCK_SERVICE);
    return contact;
}

const struct rank_page *watch_page(const struct transport *transport, int rank)
{
    static const struct rank_page blank;
    const struct peer *peer = load_acquire(&transport->watcher->peers[rank]);
    return peer ? &peer->page : &blank;
}

anax_status watch_show_notice(struct transport *transport, const void *notice, size_t bytes)
{
    struct watcher *watcher = transport->watcher;
    if (!watcher)
        return ANAX_OK;
    process_lock(LOCK_SERVICE);
    void *shown = watcher->notice = watcher->notice ? watcher->notice : malloc(bytes);
    if (shown) {
        watcher->notice_bytes = bytes;
        memcpy(shown, notice, bytes);
    }
    process_unlock(LOCK_SERVICE);
    return shown ? ANAX_OK : OUT_OF_MEMORY("a notice to other ranks");
}

void watch_read_notice(struct transport *transport, int rank, void *notice, size_t bytes)
{
    process_lock(LOCK_SERVICE);
    const struct peer *peer = load_relaxed(&transport->watcher->peers[rank]);
    if (peer && peer->notice)
        memcpy(notice, peer->notice, bytes);
    else
        memset(notice, 0, bytes);
    process_unlock(LOCK_SERVICE);
}

void inquiries_close(struct watcher *watcher)
{
    LIST_FOR_EACH (struct inquiry, inquiry, &watcher->inquiries, link) {
        end_inquiry(inquiry);
    }
}
