/* The watcher: how a rank learns what became of ranks whose board it cannot read.
 *
 * Links are TCP connections that stay open and idle. A hang-up without a goodbye is a death;
 * silence never is. The first failure spreads over them to every host's board.
 *
 * An inquiry is a connection that lasts for one answer. It fills private mirrors of the pages on
 * the peer's host. Only a wait that stalls, and shrinking, make any.
 *
 * On one host there are no links, and the watcher is only a desk. A rank that is alone has none,
 * and calls that name no other rank then do nothing. All take LOCK_SERVICE themselves. */
#ifndef ANAX_TRANSPORT_WATCH_WATCH_H
#define ANAX_TRANSPORT_WATCH_WATCH_H

#include "transport/transport.h"

struct watch_card {
    struct token service, desk;
    struct address address;
    int32_t pid;
};

/* Needs the board. `address`, without a port, is where other hosts reach this one; none on one
 * host. Call watch_close whatever this returns, and before the transport closes. */
anax_status watch_prepare(struct transport *transport, const struct secret *secret,
                          const struct address *address, struct watch_card *card);

/* Takes the cards of all ranks. Returns once this rank's links stand, so
 * when all ranks have returned, no death goes unnoticed. */
anax_status watch_connect(struct transport *transport, const struct watch_card *cards,
                          const struct patience *patience);

/* Tells other hosts of a failure or a successor that has come onto the board. */
void watch_spread(struct transport *transport);

/* Says goodbye, after which this process may end. */
void watch_leave(struct transport *transport);
void watch_close(struct transport *transport);

/* Times by clock_now, or 0. */
struct contact {
    uint64_t heard_at;         /* its own last answer is no older */
    uint64_t seen_at;          /* nor is its mirror, which its neighbours' answers fill too */
    uint64_t unanswered_since; /* of the first inquiry after that answer */
    uint64_t gone_at;          /* when it was found to have left or ended */
};

/* Never waits. Starts an inquiry, unless one is under way or began at `since` or later. */
struct contact watch_inquire(struct transport *transport, int rank, uint64_t since);
struct contact watch_contact(struct transport *transport, int rank);

/* The mirror of a rank on another host. */
const struct rank_page *watch_page(const struct transport *transport, int rank);

/* Adds bytes to this rank's answers. All ranks' notices have one size. */
anax_status watch_show_notice(struct transport *transport, const void *notice, size_t bytes);

/* From that rank's last answer; zeros if it had none. */
void watch_read_notice(struct transport *transport, int rank, void *notice, size_t bytes);

#endif
