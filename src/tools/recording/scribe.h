/* Turns tasks, as a recorder sees them, into a recording. Virtual ranks feed it as they run, and
 * the journals of real ones when they are read. */
#ifndef ANAX_TOOLS_RECORDING_SCRIBE_H
#define ANAX_TOOLS_RECORDING_SCRIBE_H

#include "tools/recording/building.h"

/* Finds an index by two numbers. It starts as zeros. */
struct names {
    struct name_slot *slots;
    size_t count, slot_count;
};

/* Gives where the index is kept, until the next call. A new name has RECORDED_NONE there. */
anax_status names_find(struct names *names, uint64_t first, uint64_t second, uint32_t **index);
void names_free(struct names *names);

/* Start from zeros, with the first three fields set. */
struct scribe {
    anax_recording *recording;
    anax_address_info (*locate)(void *context, const void *address);
    void *context;

    struct names sites, streams, objects, memories;
    struct recorded_operand *operands;
    size_t operand_capacity;
};

/* What the scribe cannot tell from an anax_task. */
struct occasion {
    uint32_t process, comm, stream;
    const char *failure;              /* why the task's status is not ANAX_OK */
    const struct recorded_time *time; /* NULL for a virtual rank */
    bool is_unfinished;
};

/* The stream of a process that has this `id` in anax_task. */
anax_status scribe_stream(struct scribe *scribe, uint32_t process, uint64_t id, uint32_t *stream);

/* Adds a task that has ended or never will, or the beginning of an operator. Equal sites should be
 * at one address, and different ones must not. */
anax_status scribe_task(struct scribe *scribe, const anax_task *task,
                        const struct occasion *occasion);

/* Leaves the recording to the caller. */
void scribe_free(struct scribe *scribe);

#endif
