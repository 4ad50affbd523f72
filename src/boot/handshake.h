/* What a visitor and a service say to each other. Each proves that it holds the desk's secret,
 * which never crosses the wire:
 *
 *   service: challenge     visitor: proof     service: verdict     then frames, both ways
 *
 * Numbers are little-endian, like every CPU that Anax runs on. */
#ifndef ANAX_BOOT_HANDSHAKE_H
#define ANAX_BOOT_HANDSHAKE_H

#include "boot/token.h"

/* Covers all that ranks share: these messages, cards, and the layout of shared memory. */
enum { PROTOCOL_VERSION = 2 };

struct challenge {
    char magic[4];
    uint32_t version;
    unsigned char nonce[32];
};

struct proof {
    struct challenge challenge; /* the visitor's own */
    struct token desk;
    unsigned char mac[32];
};

enum ruling { RULING_WRONG_SECRET, RULING_ADMITTED, RULING_NO_DESK };

struct verdict {
    uint32_t ruling;
    unsigned char mac[32];
};

/* Followed by `bytes` of body. */
struct frame {
    uint32_t kind;
    uint32_t bytes;
};

enum { MOST_REQUEST_BYTES = 2048 };

anax_status challenge_make(struct challenge *challenge);

/* Answers the service's challenge, unless it is not from this version of Anax. */
anax_status proof_make(const struct challenge *challenge, const struct pass *pass,
                       struct proof *proof);

/* `secret` is that of the desk which the proof names, or NULL if there is no such desk. */
struct verdict proof_judge(const struct challenge *challenge, const struct proof *proof,
                           const struct secret *secret);

/* Whether the visitor was admitted, by a holder of the secret. */
bool verdict_is_good(const struct challenge *challenge, const struct proof *proof,
                     const struct secret *secret, const struct verdict *verdict);

#endif
