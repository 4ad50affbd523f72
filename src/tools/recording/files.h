/* Recordings that come from files, which may be cut short or damaged. */
#ifndef ANAX_TOOLS_RECORDING_FILES_H
#define ANAX_TOOLS_RECORDING_FILES_H

#include "tools/recording/building.h"

#define DAMAGED(what) REFUSE("it is damaged: %s", what)

enum { MOST_RECORDED_RANKS = 1 << 20 };

/* Bytes that are still to be read. */
struct unread {
    const char *next;
    size_t bytes;
};

/* Gives the next `count` items, unaligned, or NULL if there are fewer. */
static inline const void *unread_take(struct unread *unread, uint64_t count, size_t item_bytes)
{
    const char *items = unread->next;
    if (count > unread->bytes / item_bytes)
        return NULL;
    unread->next += count * item_bytes;
    unread->bytes -= count * item_bytes;
    return items;
}

/* Maps a regular file, whose name may be relative to the descriptor `folder`. */
anax_status file_map(int folder, const char *name, struct unread *contents);
void file_unmap(struct unread contents);

/* Fills a new recording from the journals in a folder. */
anax_status journals_read(const char *folder, anax_recording *recording);

/* Refuses a recording that would lead a reader out of bounds. Sets what follows from the words of
 * each stream. */
anax_status recording_validate(anax_recording *recording);

#endif
