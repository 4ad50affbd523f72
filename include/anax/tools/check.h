/* The checker: judges every order in which recorded tasks could run, not just the one that
 * happened. docs/checking.md says what a pass proves.
 *
 * The functions that check return ANAX_OK whenever they give a report, whatever it says. */
#ifndef ANAX_TOOLS_CHECK_H
#define ANAX_TOOLS_CHECK_H

#include <anax/tools/recording.h>
#include <stdio.h>

ANAX_BEGIN_DECLS

typedef struct anax_report anax_report;

/* ---- Checking ---- */

/* Far fewer calls, for sweeps over many rank counts: each power of two from 2 KiB gets one call or
 * two, whose buffers vary from job to job. */
#define ANAX_CHECK_QUICKLY 1U

/* A field left zero has its default, and NULL stands for all defaults. */
typedef struct anax_check_options {
    size_t size;      /* sizeof(anax_check_options) */
    int max_findings; /* that a report keeps; the default is 32 */
    /* The rest is for anax_check_collective. */
    uint32_t flags; /* ANAX_CHECK_QUICKLY or 0 */
    /* Sizes stop growing before a job has more tasks. The default is at most 2,000,000. */
    uint64_t max_tasks;
    const size_t *sizes; /* if not NULL, exactly these: the bytes of the count or the block */
    size_t size_count;
} anax_check_options;

/* Checks a recording of virtual or real ranks. */
ANAX_API anax_status anax_check_recording(const anax_recording *recording,
                                          const anax_check_options *options, anax_report **report);

/* Runs a job on virtual ranks, and checks all that it does. */
ANAX_API anax_status anax_check_job(const anax_virtual_job *job, const anax_check_options *options,
                                    anax_report **report);

/* Checks a built-in or registered algorithm; NULL leaves the choice to the job's configuration.
 * `ranks` says how many there are and where; its `run` and `recorder` are ignored.
 *
 * The calls run back to back, on ordinary, shareable and mixed buffers, in place and not, with
 * several types, operators and roots. The sizes are none, one element, and each power of two from
 * 32 bytes to 4 MiB with and without one element more. They stop growing after a finding. */
ANAX_API anax_status anax_check_collective(const anax_virtual_job *ranks,
                                           anax_collective collective, const char *algorithm,
                                           const anax_check_options *options, anax_report **report);

/* ---- Reports ---- */

typedef enum anax_verdict {
    ANAX_VERDICT_PASS = 0,
    ANAX_VERDICT_FINDING = 1,     /* at least one finding is certain */
    ANAX_VERDICT_INCONCLUSIVE = 2 /* there are findings, but none is certain */
} anax_verdict;

typedef enum anax_finding_kind {
    ANAX_FINDING_DEADLOCK = 0,
    ANAX_FINDING_RACE = 1,
    ANAX_FINDING_OUT_OF_BOUNDS = 2,
    ANAX_FINDING_UNWRITTEN_READ = 3,
    ANAX_FINDING_NOTIFY_LEFT_SET = 4, /* only where notifies hold one bit */
    ANAX_FINDING_NOTIFY_LOST = 5,     /* likewise */
    ANAX_FINDING_WRONG_RESULT = 6,
    ANAX_FINDING_MISMATCH = 7,   /* the two ends of a channel disagree */
    ANAX_FINDING_FAILURE = 8,    /* a task or a rank failed for some other reason */
    ANAX_FINDING_TIMING = 9,     /* timing decides what a wait or a take meets; never certain */
    ANAX_FINDING_INCOMPLETE = 10 /* the recording stops early; never certain */
} anax_finding_kind;

/* A task that takes part in a finding. May grow. */
typedef struct anax_witness {
    /* Of its process, in the first communicator of that; where ranks are threads, the one that the
     * stream serves. -1 if there is none. */
    int rank;
    int stream;         /* counts the streams and threads of that process, from 0 */
    uint64_t task;      /* counts the tasks of that stream, from 0 */
    const char *site;   /* "file:line", or "" */
    const char *action; /* what it does, such as "waits for notify 1 from rank 0" */
    const char *call;   /* the operator that it is part of, with its arguments; or "" */
} anax_witness;

/* May grow. */
typedef struct anax_finding {
    anax_finding_kind kind;
    const char *summary;
    /* NULL if the finding is certain. Otherwise, what the recording does not show. */
    const char *doubt;
    const char *memory; /* such as "rank 0's window"; NULL if no bytes are involved */
    uint64_t offset, bytes;
    uint64_t occurrences; /* of this kind at these source lines; the first is the one described */
    const anax_witness *const *witnesses;
    int witness_count;
} anax_finding;

/* May grow. */
typedef struct anax_report_totals {
    uint64_t tasks;             /* that were judged */
    uint64_t results;           /* collective calls whose output was compared with its definition */
    uint64_t largest_bytes;     /* of the count or the block in those calls */
    uint64_t findings_left_out; /* beyond `max_findings` */
    int ranks, streams;
} anax_report_totals;

/* ANAX_VERDICT_INCONCLUSIVE for NULL. */
ANAX_API anax_verdict anax_report_verdict(const anax_report *report);

/* Finding `index`, certain ones first; NULL past the last. It lives as long as the report. */
ANAX_API const anax_finding *anax_report_finding(const anax_report *report, int index);

/* NULL for NULL. */
ANAX_API const anax_report_totals *anax_report_totals_of(const anax_report *report);

#define ANAX_REPORT_JSON 1U /* one object; ANAX_ERR_UNSUPPORTED in a build without Jansson */

/* Prints the findings and then the verdict. `flags` is ANAX_REPORT_JSON or 0. */
ANAX_API anax_status anax_report_print(const anax_report *report, FILE *to, uint32_t flags);

/* NULL is allowed. */
ANAX_API void anax_report_destroy(anax_report *report);

/* "pass", "wrong_result" and so on; NULL past the last value. */
ANAX_API const char *anax_verdict_name(anax_verdict verdict);
ANAX_API const char *anax_finding_kind_name(anax_finding_kind kind);

ANAX_END_DECLS

#endif
