/* The root's side of start-up: a desk that gathers a card from every rank and gives each the whole
 * table, round after round. If one rank fails, all hear why. */
#ifndef ANAX_BOOT_RENDEZVOUS_H
#define ANAX_BOOT_RENDEZVOUS_H

#include "base/error.h"
#include "boot/token.h"
#include "boot/venue.h"

enum { MOST_RANKS = 65536, MOST_RANKS_ON_HOST = 256 };

enum rendezvous_frame {
    FRAME_CARD,    /* from a rank: a card_header, then its card */
    FRAME_TABLE,   /* to a rank: a struct venue, then all the cards, in rank order */
    FRAME_FAILURE, /* either way: a struct failure */
    FRAME_EXCUSE,  /* from a rank: a struct excuse */
    FRAME_ROOT,    /* to a rank: an int32_t, a rank whose death would take the root with it */
};

struct card_header {
    int32_t rank, size;
    uint32_t is_last;    /* no round follows */
    uint32_t is_at_root; /* the rank is in the root's own process */
    uint32_t families;   /* of the interface that it has chosen (venue.h) */
};

/* In place of a first card, from a rank that has failed already. */
struct excuse {
    struct card_header header;
    struct failure failure;
};

struct rendezvous;

/* Makes up a pass that leads here from this host. Without `kept`, it serves one communicator and
 * then closes itself. With it, it serves one after another until rendezvous_close. */
anax_status rendezvous_open(struct pass *pass, struct rendezvous **kept);

/* Serves one communicator with the desk's name and the secret that `pass` has, and fills in the
 * service. */
anax_status rendezvous_open_as(struct pass *pass);

/* Serves one communicator whose members all hold the secret `parent`. The pass that it makes has no
 * secret, so it may cross the network; each member adds that with pass_derive_secret. */
anax_status rendezvous_open_under(const struct secret *parent, struct pass *pass);

/* Lets ranks come by TCP too, until it closes. `address` is as for listener_acquire. */
anax_status rendezvous_listen(const struct pass *pass, struct address *address);

/* Whether this process still has it. */
bool rendezvous_is_open(const struct pass *pass);

void rendezvous_close(struct rendezvous *rendezvous);

/* Closes one that was opened without `kept`, if this process still has it. */
void rendezvous_cancel(const struct pass *pass);

/* Fails the present and all later start-ups with "rank <rank> <how>". */
void rendezvous_rank_ended(struct rendezvous *rendezvous, int rank, const char *how);

#endif
