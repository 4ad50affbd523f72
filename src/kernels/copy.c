/* Copies bytes: short runs here, longer ones with the instruction set in use. */
#include "kernels/isa.h"

#include <string.h>

/* From here on our loop's prefetching beats memcpy on lines from another core. */
enum { PREFETCH_FROM_BYTES = 8192 };

/* Covers `piece` to 2 * `piece` bytes with two moves that may overlap. */
static inline void copy_both_ends(char *to, const char *from, size_t bytes, size_t piece)
{
    memcpy(to, from, piece);
    memcpy(to + bytes - piece, from + bytes - piece, piece);
}

static inline void copy_short(char *to, const char *from, size_t bytes)
{
    if (bytes >= 16) {
        if (bytes > 32)
            copy_both_ends(to, from, bytes, 32);
        else
            copy_both_ends(to, from, bytes, 16);
    } else if (bytes >= 8) {
        copy_both_ends(to, from, bytes, 8);
    } else if (bytes >= 4) {
        copy_both_ends(to, from, bytes, 4);
    } else if (bytes >= 2) {
        copy_both_ends(to, from, bytes, 2);
    } else if (bytes == 1) {
        *to = *from;
    }
}

void kernel_copy(void *to, const void *from, size_t bytes, bool cold)
{
    if (bytes <= KERNEL_LINE) {
        copy_short(to, from, bytes);
    } else if (cold) {
        kernel_isa_get()->copy(to, from, bytes, true);
        kernel_fence_cold_stores();
    } else if (bytes >= PREFETCH_FROM_BYTES) {
        kernel_isa_get()->copy(to, from, bytes, false);
    } else {
        memcpy(to, from, bytes);
    }
}
