#include "base/numbering.h"

#include "base/error.h"
#include "base/hash.h"

#include <stdlib.h>

anax_status number_alike(const uint64_t *keys, int count, int *numbers, int *distinct)
{
    const size_t mask = ((size_t)2 << ceil_log2((uint64_t)count)) - 1;
    int *firsts = calloc(mask + 1, sizeof *firsts); /* where a key first appears, plus one */
    if (!firsts)
        return OUT_OF_MEMORY("the table of ranks");
    *distinct = 0;
    for (int i = 0; i < count; i++) {
        size_t slot = hash_word(hash_word(0, keys[i]), 0) & mask;
        while (firsts[slot] && keys[firsts[slot] - 1] != keys[i])
            slot = (slot + 1) & mask;
        if (firsts[slot]) {
            numbers[i] = numbers[firsts[slot] - 1];
        } else {
            firsts[slot] = i + 1;
            numbers[i] = (*distinct)++;
        }
    }
    free(firsts);
    return ANAX_OK;
}
