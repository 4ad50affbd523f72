#include "verdicts.h"

#include <stdlib.h>
#include <string.h>

/* A `kind` of -1 asks for none. */
static void assert_report(anax_report *report, anax_verdict verdict, int kind, const char *words)
{
    char *text = NULL;
    size_t length = 0;
    FILE *printed = open_memstream(&text, &length);
    assert_int_equal(anax_report_print(report, printed, 0), ANAX_OK);
    fclose(printed);
    bool has_kind = kind < 0;
    const anax_finding *finding;
    for (int i = 0; (finding = anax_report_finding(report, i)); i++)
        has_kind |=
            (int)finding->kind == kind && !finding->doubt == (verdict == ANAX_VERDICT_FINDING);
    const bool is_right = anax_report_verdict(report) == verdict && has_kind && strstr(text, words);
    if (!is_right || getenv("SHOW_REPORTS"))
        fputs(text, stderr);
    free(text);
    anax_report_destroy(report);
    if (!is_right)
        fail_msg("expected %s, with \"%s\"", anax_verdict_name(verdict), words);
}

void assert_passes(anax_report *report)
{
    assert_true(anax_report_totals_of(report)->tasks > 0);
    assert_report(report, ANAX_VERDICT_PASS, -1, "verdict: pass");
}

void assert_finds(anax_report *report, anax_finding_kind kind, const char *words)
{
    assert_report(report, ANAX_VERDICT_FINDING, (int)kind, words);
}

void assert_doubts(anax_report *report, anax_finding_kind kind, const char *words)
{
    assert_report(report, ANAX_VERDICT_INCONCLUSIVE, (int)kind, words);
}
