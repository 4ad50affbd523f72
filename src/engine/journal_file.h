/* The file behind a process's journal: its chunks, its clock and its announcements. */
#ifndef ANAX_ENGINE_JOURNAL_FILE_H
#define ANAX_ENGINE_JOURNAL_FILE_H

#include "base/clock.h"
#include "engine/journal.h"
#include "engine/journal_format.h"

/* The part of the file that one stream is filling. It starts as zeros, apart from `stream`. */
struct sheet {
    _Atomic uint32_t *next, *end;
    uint64_t stream;
    struct journal_chunk *chunk;
};

/* Opens the file on first use. False if there is none. */
bool journal_file_open(void);

/* Moves on to a chunk with room for `words`. If there is none, the sheet stays without room for
 * good. */
COLD bool sheet_turn(struct sheet *sheet, size_t words);

COLD void journal_count_dropped(void);

/* Gives where an escape's values go, unaligned, or NULL. Finish it before any other word. */
void *sheet_begin_escape(struct sheet *sheet, size_t values);
void sheet_finish_escape(struct sheet *sheet, enum journal_escape kind, size_t values);

/* An escape of one value and, unless it is NULL, a text. */
void sheet_escape(struct sheet *sheet, enum journal_escape kind, uint64_t value, const char *text);

/* Each does nothing for NULL, or the second time. */
void journal_announce_text(const char *text);
void journal_announce_comm(const anax_comm *comm);
void journal_announce_region(const struct region *region, uint64_t name);

/* Whether the processor's own counter runs evenly, and alike on all cores. */
extern bool journal_has_counter;

static ALWAYS_INLINE uint64_t journal_ticks(void)
{
    if (UNLIKELY(!journal_has_counter))
        return clock_now();
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

#endif
