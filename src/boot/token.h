/* Random names and secrets, and the sockets that such names stand for. */
#ifndef ANAX_BOOT_TOKEN_H
#define ANAX_BOOT_TOKEN_H

#include "base/common.h"

#include <string.h>

struct token {
    unsigned char bytes[16];
};

struct secret {
    unsigned char bytes[32];
};

/* Where a desk (service.h) is, and what opens it. */
struct pass {
    struct token service;
    struct token desk;
    struct secret secret;
};

anax_status random_fill(void *bytes, size_t count);

static inline bool token_equal(const struct token *a, const struct token *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Non-blocking Unix sockets with abstract names: they are in no file system and vanish with their
 * process. Each returns a descriptor for descriptor_close, or -1 and sets errno. */
int token_listen(const struct token *name);
int token_connect(const struct token *name);

#endif
