/* Random names and secrets, and the sockets that such names stand for. */
#ifndef ANAX_BOOT_TOKEN_H
#define ANAX_BOOT_TOKEN_H

#include "boot/address.h"

#include <string.h>

struct token {
    unsigned char bytes[16];
};

struct secret {
    unsigned char bytes[32];
};

enum { MOST_ADDRESSES = 8 };

enum pass_trait {
    PASS_MAY_BE_EARLY = 1,    /* the desk may not be open yet, so a visit keeps trying */
    PASS_LEADS_TO_RANK_0 = 2, /* the desk is in that rank's process */
};

/* Where a desk (desk.h) is, and what opens it. The service's Unix socket is tried first, unless its
 * name is zeros, and then those of the addresses that are set. */
struct pass {
    struct token service;
    struct token desk;
    struct secret secret;
    struct address addresses[MOST_ADDRESSES];
    uint32_t traits;
};

/* Comes before any use of libsodium. */
anax_status sodium_prepare(void);

anax_status random_fill(void *bytes, size_t count);

/* Gives a pass the secret that follows from its desk's name and from `parent`. */
void pass_derive_secret(struct pass *pass, const struct secret *parent);

static inline bool token_equal(const struct token *a, const struct token *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Non-blocking Unix sockets with abstract names: they are in no file system and vanish with their
 * process. Each returns a descriptor for descriptor_close, or -1 and sets errno. */
int token_listen(const struct token *name);
int token_connect(const struct token *name);

#endif
