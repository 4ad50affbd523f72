/* The parts of the watcher. Everything here runs with LOCK_SERVICE held. */
#ifndef ANAX_TRANSPORT_WATCH_WATCHER_H
#define ANAX_TRANSPORT_WATCH_WATCHER_H

#include "boot/desk.h"
#include "boot/dial.h"
#include "transport/watch/watch.h"

enum news_kind {
    NEWS_HELLO,     /* opens a link: the caller's rank, an int32_t */
    NEWS_WELCOME,   /* from now on a hang-up means something */
    NEWS_QUESTION,  /* opens an inquiry */
    NEWS_FATE,      /* of the communicator */
    NEWS_SIGHTINGS, /* of ranks on the sender's host; one that has left says goodbye thus */
    NEWS_CALLS,     /* the sender's latest */
    NEWS_NOTICE,    /* the next piece of it */
    NEWS_END,       /* of an answer */
};

/* One end of a connection: either is NULL. */
struct ear {
    struct dial *dial;
    struct visitor *visitor;
};

/* What is known of another rank. Only the page may be read without the lock. */
struct peer {
    struct rank_page page;
    struct contact contact;
    uint64_t asked_at;
    struct inquiry *inquiry; /* under way */
    void *notice;
};

struct watcher {
    struct transport *transport;
    struct desk desk;
    struct listener *listener; /* NULL on one host */
    struct watch_card *cards;  /* NULL until watch_connect */
    bool has_left;

    struct link links;
    int distance; /* to the furthest rank that has been linked as a next one */
    uint64_t spread_last_good, spread_successor;

    struct link inquiries; /* oldest first */
    int inquiry_count;
    void *notice;
    size_t notice_bytes;
    struct peer *_Atomic peers[]; /* NULL until something is known */
};

/* NULL if there is no memory for it. */
struct peer *peer_get(struct watcher *watcher, int rank);
void peer_note_gone(struct watcher *watcher, int rank);
struct pass peer_pass(const struct watcher *watcher, int rank);

/* ---- news.c ---- */

void news_send(struct ear to, enum news_kind kind, const void *body, size_t bytes);

/* Says nothing while all is well. */
void news_tell_fate(const struct watcher *watcher, struct ear to);
void news_tell_goodbye(const struct watcher *watcher, struct ear to);
void news_tell_all(const struct watcher *watcher, struct ear to);

/* Takes a fate, sightings or calls, which are no older than `as_of`. Ignores anything else. */
void news_take(struct watcher *watcher, int from, uint64_t as_of, uint32_t kind, const void *body,
               size_t bytes);

/* ---- links.c ---- */

anax_status links_open(struct watcher *watcher);

/* ANAX_ERR_TIMEOUT, with the reason, while some link has yet to stand. */
anax_status links_check(const struct watcher *watcher);

void links_on_visit(struct watcher *watcher, struct visitor *visitor, uint32_t kind,
                    const void *body, size_t bytes);
void links_on_leave(struct visitor *visitor);
void links_spread(struct watcher *watcher);
void links_say_goodbye(struct watcher *watcher);

/* The desk has closed. */
void links_close(struct watcher *watcher);

/* ---- inquiry.c ---- */

void inquiries_close(struct watcher *watcher);

#endif
