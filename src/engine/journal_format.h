/* A journal: the file in which one process records its tasks as they run. libanax writes it and
 * libanax-tools reads it. Numbers are little-endian.
 *
 * After the header come chunks. Each belongs to one stream and holds 32-bit words, up to the first
 * that is zero. A word is stored after whatever it announces, so the file is whole at any moment.
 *
 * Programs repeat themselves, and touching a new page costs more than a small collective. So a
 * stream keeps descriptions of tasks in numbered slots, and a task that its slot already describes
 * takes one word to begin and one to end. */
#ifndef ANAX_ENGINE_JOURNAL_FORMAT_H
#define ANAX_ENGINE_JOURNAL_FORMAT_H

#include <anax/record.h>
#include <stdbool.h>

#define JOURNAL_MAGIC "AnaxJnl"
#define JOURNAL_SUFFIX ".journal"

enum { JOURNAL_VERSION = 1, JOURNAL_LAYERS = 6 };

/* One moment by two clocks. */
struct journal_moment {
    uint64_t ticks, nanoseconds;
};

struct journal_header {
    char magic[8];
    uint32_t version;
    int32_t pid;
    char host[72];
    char clock[40];      /* journals with the same text here count the same ticks */
    uint64_t wall_clock; /* nanoseconds since 1970, at `opened` */
    struct journal_moment opened, later;
    struct journal_moment exited; /* zeros until then */
    _Atomic uint64_t bytes;       /* of the header and the chunks */
    _Atomic uint64_t dropped;     /* events */
};

struct journal_chunk {
    uint64_t stream; /* as in anax_task; 0 holds the announcements */
    uint64_t words;  /* that follow */
};

/* A word has a tag, a slot and the ticks since the stream's last word. With JOURNAL_ESCAPE it has a
 * kind instead of the slot, and the count of the 64-bit values that follow instead of the ticks. */
enum { TICK_BITS = 21, SLOT_BITS = 9, JOURNAL_SLOTS = 1 << SLOT_BITS };

/* A task with JOURNAL_BEGIN_AND_END took no time, unless it is of a kind that an operator issues
 * and stands in one: then it began at the last word. */
enum journal_tag { JOURNAL_ESCAPE, JOURNAL_BEGIN, JOURNAL_END, JOURNAL_BEGIN_AND_END };

enum journal_escape {
    JOURNAL_CLOCK = 1,   /* the stream's ticks */
    JOURNAL_DESCRIPTION, /* for the slot of the next word; see below */
    /* The number of the task of the next word. Without this, numbers in a slot go on by the same
     * step as last time. Slots start at 0, with a step of 0. */
    JOURNAL_NUMBER,
    JOURNAL_FAILURE, /* of the task that ends next: its status, then a text */
    /* Announcements, each with the key by which descriptions name it. */
    JOURNAL_TEXT, /* the key, then a text, padded with at least one zero */
    JOURNAL_COMM,
    JOURNAL_REGION
};

static inline uint32_t journal_word(unsigned tag, unsigned slot, uint64_t ticks)
{
    return tag << (SLOT_BITS + TICK_BITS) | slot << TICK_BITS | (uint32_t)ticks;
}

/* Whether a task learns its number by running. Others have it when they begin. */
static inline bool journal_numbers_at_end(unsigned kind, unsigned flags)
{
    return kind == ANAX_TASK_POST || kind == ANAX_TASK_TAKE || kind == ANAX_TASK_RECORD ||
           (kind == ANAX_TASK_WAIT && !(flags & (ANAX_TASK_UNTIL | ANAX_TASK_ON_STREAM)));
}

/* A description starts with these values. The rest depends on the kind of task:
 *
 *   move, post, take  bytes of the payload, tag, total, divisor << 32 | op, operands
 *   call, batch       operands
 *   operator          the signature, peer << 32 | order, tag, then JOURNAL_ARGUMENT_VALUES for a
 *                     collective, then the arrays of a V collective that are not NULL
 *   any other         the object
 *
 * Operands start with destinations << 32 | sources. A place is an address, 0 for NULL, or in a
 * region part << PLACE_BITS | offset. */
enum {
    JOURNAL_WHAT,  /* from the lowest byte: kind, flags, lane, index */
    JOURNAL_RANKS, /* peer << 32 | rank */
    JOURNAL_SITE,
    JOURNAL_COMM_KEY,
    JOURNAL_HEAD_VALUES,

    JOURNAL_MOVE_VALUES = 4,
    JOURNAL_OPERAND_VALUES = 3, /* place, region, bytes << 8 | JOURNAL_COLD | type */
    JOURNAL_OPERATOR_VALUES = sizeof(anax_signature) / sizeof(uint64_t) + 2,
    /* a bit for each array << 32 | collective, algorithm, count, then the place and the region of
     * `send` and of `recv` */
    JOURNAL_ARGUMENT_VALUES = 7,

    PLACE_BITS = 44,
    JOURNAL_COLD = 0x80,
    JOURNAL_ORDINARY = 0, /* in place of a region's key */
    JOURNAL_STACK = 2
};

/* The domains of all ranks follow as 32-bit numbers, layer by layer. Each rank announces itself. */
struct journal_comm {
    uint64_t key, rank, size, post_limit, remote_post_limit;
};

struct journal_region {
    uint64_t key, bytes;
    uint64_t name;   /* the same on all hosts; for a scratch window, the key of its communicator */
    uint64_t comm;   /* the key of a window's communicator; 0 for shareable memory */
    uint64_t is_own; /* shareable memory that this process allocated */
};

#endif
