/* Reports, as their users see them. */
#include "base/sized.h"
#include "tools/check/findings.h"

#include <stdlib.h>

enum { USUAL_FINDINGS = 32 };

anax_status report_create(const anax_check_options *options, anax_report **report)
{
    if (options) {
        CHECK_SIZED(anax_check_options, options);
        if (options->max_findings < 0)
            return REFUSE("`max_findings` is %d", options->max_findings);
        if (options->flags & ~ANAX_CHECK_QUICKLY)
            return REFUSE("the options have unknown flags %#x", options->flags);
    }
    *report = calloc(1, sizeof **report);
    if (!*report)
        return OUT_OF_MEMORY("a report");
    (*report)->max_findings =
        options && options->max_findings ? options->max_findings : USUAL_FINDINGS;
    return ANAX_OK;
}

anax_status anax_check_recording(const anax_recording *recording, const anax_check_options *options,
                                 anax_report **report)
{
    REQUIRE(recording);
    REQUIRE(report);
    anax_report *made;
    TRY(report_create(options, &made));
    const anax_status status = check_into(made, recording);
    if (status == ANAX_OK)
        *report = made;
    else
        anax_report_destroy(made);
    return status;
}

anax_status anax_check_job(const anax_virtual_job *job, const anax_check_options *options,
                           anax_report **report)
{
    REQUIRE(report);
    anax_recording *recording;
    TRY(anax_record_job(job, &recording));
    const anax_status status = anax_check_recording(recording, options, report);
    anax_recording_destroy(recording);
    return status;
}

anax_verdict anax_report_verdict(const anax_report *report)
{
    if (!report)
        return ANAX_VERDICT_INCONCLUSIVE;
    if (report->findings.count == 0)
        return ANAX_VERDICT_PASS;
    return report->has_certain_left_out || !report->findings.items[0]->shown.doubt
               ? ANAX_VERDICT_FINDING
               : ANAX_VERDICT_INCONCLUSIVE;
}

const anax_finding *anax_report_finding(const anax_report *report, int index)
{
    return report && (uint32_t)index < report->findings.count
               ? &report->findings.items[index]->shown
               : NULL;
}

const anax_report_totals *anax_report_totals_of(const anax_report *report)
{
    return report ? &report->totals : NULL;
}

void anax_report_destroy(anax_report *report)
{
    if (!report)
        return;
    heap_release(&report->heap);
    free(report);
}

const char *anax_verdict_name(anax_verdict verdict)
{
    static const char *const names[] = {"pass", "finding", "inconclusive"};
    return (unsigned)verdict < LENGTH(names) ? names[verdict] : NULL;
}

const char *anax_finding_kind_name(anax_finding_kind kind)
{
    static const char *const names[] = {
        [ANAX_FINDING_DEADLOCK] = "deadlock",
        [ANAX_FINDING_RACE] = "race",
        [ANAX_FINDING_OUT_OF_BOUNDS] = "out_of_bounds",
        [ANAX_FINDING_UNWRITTEN_READ] = "unwritten_read",
        [ANAX_FINDING_NOTIFY_LEFT_SET] = "notify_left_set",
        [ANAX_FINDING_NOTIFY_LOST] = "notify_lost",
        [ANAX_FINDING_WRONG_RESULT] = "wrong_result",
        [ANAX_FINDING_MISMATCH] = "mismatch",
        [ANAX_FINDING_FAILURE] = "failure",
        [ANAX_FINDING_TIMING] = "timing",
        [ANAX_FINDING_INCOMPLETE] = "incomplete",
    };
    return (unsigned)kind < LENGTH(names) ? names[kind] : NULL;
}
