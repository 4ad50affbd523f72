/* Recordings: the tasks of every rank and stream of a job, for checking, simulating and tracing. */
#ifndef ANAX_TOOLS_RECORDING_H
#define ANAX_TOOLS_RECORDING_H

#include <anax/algorithm.h>
#include <anax/record.h>

ANAX_BEGIN_DECLS

typedef struct anax_recording anax_recording;

/* Runs a job on virtual ranks and records it. The job's own recorder is called too, if it has one.
 * A job that starts and then fails or deadlocks still gives a recording, and ANAX_OK: see
 * anax_recording_status. */
ANAX_API anax_status anax_record_job(const anax_virtual_job *job, anax_recording **recording);

/* Flags of an anax_collective_case. */
#define ANAX_CASE_IN_PLACE 1U
#define ANAX_CASE_SHAREABLE 2U /* the buffers stand for memory from anax_mem_alloc */
#define ANAX_CASE_MIXED 4U     /* those of even ranks do */
#define ANAX_CASE_EQUAL 8U     /* all blocks of a V collective have `count` elements */

/* One collective call, as every rank makes it. */
typedef struct anax_collective_case {
    size_t size;           /* sizeof(anax_collective_case) */
    const char *algorithm; /* NULL leaves the choice to the job's configuration */
    /* The count or the block. A V collective gets uneven blocks of up to this many elements, some
     * of them empty, with gaps between them. */
    size_t count;
    anax_collective collective;
    anax_dtype type;
    anax_op op;
    int root;
    int calls; /* back to back, on the same buffers; 0 means 1 */
    uint32_t flags;
} anax_collective_case;

/* The same for one collective. `ranks` says how many there are and where; its `run` is ignored. */
ANAX_API anax_status anax_record_collective(const anax_virtual_job *ranks,
                                            const anax_collective_case *call,
                                            anax_recording **recording);

/* Reads a file from anax_recording_save, or a directory that a job filled under ANAX_RECORD. */
ANAX_API anax_status anax_recording_load(const char *path, anax_recording **recording);

/* Replaces the file only once the new one is complete. */
ANAX_API anax_status anax_recording_save(const anax_recording *recording, const char *path);

/* NULL is allowed. */
ANAX_API void anax_recording_destroy(anax_recording *recording);

/* How a virtual job ended; a failure becomes the last error. ANAX_OK for a real job. */
ANAX_API anax_status anax_recording_status(const anax_recording *recording);

/* How many tasks it holds, and how many events its processes had no room for. 0 for NULL. */
ANAX_API uint64_t anax_recording_tasks(const anax_recording *recording);
ANAX_API uint64_t anax_recording_dropped(const anax_recording *recording);

ANAX_END_DECLS

#endif
