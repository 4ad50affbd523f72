/* A report as text or as JSON. */
#include "base/error.h"
#include "tools/check/findings.h"

#include <anax/tools/check.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#ifdef ANAX_HAVE_JANSSON
#include <jansson.h>
#endif

enum { FORMAT_VERSION = 1 };

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void print_witness(const anax_witness *witness, const char *last_call, FILE *to)
{
    if (strcmp(witness->call, last_call) != 0)
        fprintf(to, "  %s%s:\n", *witness->call ? "in " : "outside any operator", witness->call);
    fputs("    ", to);
    if (witness->rank >= 0)
        fprintf(to, "rank %d, ", witness->rank);
    fprintf(to, "stream %d, task %" PRIu64 " %s\n", witness->stream, witness->task,
            witness->action);
    if (*witness->site)
        fprintf(to, "      at %s\n", witness->site);
}

static void print_finding(const struct finding *whole, FILE *to)
{
    const anax_finding *finding = &whole->shown;
    fputs(finding->doubt && finding->kind < ANAX_FINDING_TIMING ? "possible " : "", to);
    for (const char *letter = anax_finding_kind_name(finding->kind); *letter; letter++)
        fputc(*letter == '_' ? ' ' : *letter, to);
    fprintf(to, ": %s\n", finding->summary);
    if (whole->has_address)
        fprintf(to, "  bytes %#" PRIx64 " to %#" PRIx64 " of %s\n", finding->offset,
                finding->offset + finding->bytes - 1, finding->memory);
    else if (finding->memory)
        fprintf(to, "  bytes %" PRIu64 " to %" PRIu64 " of %s\n", finding->offset,
                finding->offset + finding->bytes - 1, finding->memory);
    for (int i = 0; i < finding->witness_count; i++)
        print_witness(finding->witnesses[i], i ? finding->witnesses[i - 1]->call : "", to);
    if (finding->doubt)
        fprintf(to, "  not certain: %s\n", finding->doubt);
    if (finding->occurrences > 1)
        fprintf(to, "  and %" PRIu64 " more like it\n", finding->occurrences - 1);
    fputc('\n', to);
}

static void print_text(const anax_report *report, FILE *to)
{
    const anax_report_totals *totals = anax_report_totals_of(report);
    for (uint32_t i = 0; i < report->findings.count; i++)
        print_finding(report->findings.items[i], to);
    if (totals->findings_left_out)
        fprintf(to, "%" PRIu64 " more finding%s left out\n", totals->findings_left_out,
                plural(totals->findings_left_out));
    fprintf(to, "verdict: %s (%" PRIu64 " task%s on %d rank%s",
            anax_verdict_name(anax_report_verdict(report)), totals->tasks, plural(totals->tasks),
            totals->ranks, plural((uint64_t)totals->ranks));
    if (totals->results)
        fprintf(to, ", with the result%s of %" PRIu64 " collective call%s", plural(totals->results),
                totals->results, plural(totals->results));
    fputs(")\n", to);
}

#ifdef ANAX_HAVE_JANSSON

static json_t *text_or_null(const char *text)
{
    return text ? json_string(text) : json_null();
}

/* Jansson passes a NULL on, so one check at the end finds any lack of memory. */
static json_t *appended(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *finding_as_json(const anax_finding *finding)
{
    json_t *witnesses = json_array();
    for (int i = 0; i < finding->witness_count; i++) {
        const anax_witness *witness = finding->witnesses[i];
        witnesses = appended(
            witnesses,
            json_pack("{sisisIsososo}", "rank", witness->rank, "stream", witness->stream, "task",
                      (json_int_t)witness->task, "site", text_or_null(witness->site), "action",
                      text_or_null(witness->action), "call", text_or_null(witness->call)));
    }
    return json_pack("{sssosososIsIsIso}", "kind", anax_finding_kind_name(finding->kind), "summary",
                     text_or_null(finding->summary), "doubt", text_or_null(finding->doubt),
                     "memory", text_or_null(finding->memory), "offset", (json_int_t)finding->offset,
                     "bytes", (json_int_t)finding->bytes, "occurrences",
                     (json_int_t)finding->occurrences, "witnesses", witnesses);
}

static anax_status print_json(const anax_report *report, FILE *to)
{
    const anax_report_totals *totals = anax_report_totals_of(report);
    const anax_finding *finding;
    json_t *findings = json_array();
    for (int i = 0; (finding = anax_report_finding(report, i)); i++)
        findings = appended(findings, finding_as_json(finding));
    json_t *document =
        json_pack("{sisssisisIsIsIsIso}", "version", FORMAT_VERSION, "verdict",
                  anax_verdict_name(anax_report_verdict(report)), "ranks", totals->ranks, "streams",
                  totals->streams, "tasks", (json_int_t)totals->tasks, "results",
                  (json_int_t)totals->results, "largest_bytes", (json_int_t)totals->largest_bytes,
                  "findings_left_out", (json_int_t)totals->findings_left_out, "findings", findings);
    if (!document)
        return OUT_OF_MEMORY("a report");
    json_dumpf(document, to, JSON_INDENT(2));
    fputc('\n', to);
    json_decref(document);
    return ANAX_OK;
}

#else

static anax_status print_json(const anax_report *report, FILE *to)
{
    (void)report, (void)to;
    return FAIL(ANAX_ERR_UNSUPPORTED, "JSON needs Jansson, which this build does not have");
}

#endif

anax_status anax_report_print(const anax_report *report, FILE *to, uint32_t flags)
{
    REQUIRE(report);
    REQUIRE(to);
    if (flags & ~ANAX_REPORT_JSON)
        return REFUSE("%#x are not flags of anax_report_print", flags);
    if (flags & ANAX_REPORT_JSON)
        TRY(print_json(report, to));
    else
        print_text(report, to);
    return fflush(to) == 0 && !ferror(to) ? ANAX_OK : FAIL_ERRNO("write the report");
}
