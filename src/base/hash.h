/* Digests that tell honest ranks' values apart. Not for secrets. */
#ifndef ANAX_BASE_HASH_H
#define ANAX_BASE_HASH_H

#include <stdint.h>

/* For a given `digest`, different words give different results. */
static inline uint64_t hash_word(uint64_t digest, uint64_t word)
{
    const uint64_t mixed = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed ^ (mixed >> 29);
}

static inline uint64_t hash_text(uint64_t digest, const char *text)
{
    for (; *text; text++)
        digest = hash_word(digest, (unsigned char)*text);
    return hash_word(digest, 0x100);
}

#endif
