/* Putting findings into a report, in words. */
#ifndef ANAX_TOOLS_CHECK_FINDINGS_H
#define ANAX_TOOLS_CHECK_FINDINGS_H

#include "base/text.h"
#include "tools/check/checker.h"

struct finding {
    anax_finding shown;
    VECTOR(const anax_witness *) witnesses;
    uint64_t withdrawn; /* of its occurrences */
    bool has_address;   /* in place of an offset */
};

struct anax_report {
    struct heap heap;
    anax_report_totals totals;
    int max_findings;
    bool has_certain_left_out;
    VECTOR(struct finding *) findings;
};

anax_status report_create(const anax_check_options *options, anax_report **report);

/* Starts a finding that the two moments witness; either may be none. `doubt` is NULL or a literal.
 * It gives NULL, so that the caller can spare the words, if there is one already of that kind and
 * `variant` at those sites, or if the report is full. */
struct finding *finding_start(struct checker *checker, anax_finding_kind kind, uint8_t variant,
                              struct moment first, struct moment second, const char *doubt);

/* Takes back one occurrence of a finding with a single witness: another finding explains it. */
void finding_withdraw(struct checker *checker, anax_finding_kind kind, struct moment moment,
                      bool has_doubt);

/* These do nothing with NULL. */
void finding_say(struct checker *checker, struct finding *finding, const char *format, ...)
    PRINTF_LIKE(3, 4);
void finding_add_witness(struct checker *checker, struct finding *finding, struct moment moment);
void finding_set_bytes(struct checker *checker, struct finding *finding, uint32_t memory,
                       uint64_t offset, uint64_t bytes);

void report_timing(struct checker *checker, struct moment first, struct moment second,
                   const char *summary);

enum { ANY_KIND = -1 };

/* Whether the report has a finding of that kind which is not in doubt. */
bool has_certain(const anax_report *report, int kind);

/* Drops withdrawn findings, and puts certain ones first. */
void findings_finish(struct checker *checker);

/* ---- describe.c ---- */

/* What reports call the rank of a communicator: the number of its process. */
int rank_name(const anax_recording *recording, uint32_t comm, int rank);

/* -1 if the process has no rank, or several as threads. */
int sole_rank_of(const anax_recording *recording, uint32_t process);

/* Counts the streams of its process. */
int stream_name(const anax_recording *recording, uint32_t stream);

void describe_memory(const anax_recording *recording, uint32_t memory, struct text *text);
void describe_task(const anax_recording *recording, const struct recorded_task *task,
                   struct text *text);
void describe_operator(const anax_recording *recording, uint32_t index, struct text *text);

#endif
