#include "check/sweep.h"

#include "check/layouts.h"
#include "check/plain_access.h"
#include "common/algorithm_list.h"
#include "common/document.h"
#include "common/report.h"
#include "common/table.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* One algorithm, on one number of ranks in one layout. */
struct trial {
    anax_collective collective;
    const char *algorithm;
    int ranks;
    enum layout layout;
    anax_report *report;
};

struct trials {
    const struct sweep *sweep;
    struct trial *items; /* those of one algorithm are together */
    size_t count;
    atomic_size_t started;
    atomic_bool has_failed; /* the thread that sets it says why */
};

/* ---- Running ---- */

static uint64_t layouts_for(const struct sweep *sweep, int ranks)
{
    uint64_t layouts = sweep->layouts ? sweep->layouts : layouts_in_turn(ranks);

    for (enum layout layout = 0; layout < LAYOUTS && (layouts & 1U << LAYOUT_HOST); layout++)
        if (!layout_is_distinct(layout, ranks))
            layouts &= ~(UINT64_C(1) << layout);
    return layouts;
}

/* With NULL items it only counts. */
static void add_trials(struct trials *trials, anax_collective collective, const char *algorithm)
{
    const struct sweep *sweep = trials->sweep;

    for (int ranks = 1; ranks <= sweep->most_ranks; ranks++)
        for (enum layout layout = 0; sweep->has_ranks[ranks] && layout < LAYOUTS; layout++) {
            if (!(layouts_for(sweep, ranks) >> layout & 1))
                continue;
            if (trials->items)
                trials->items[trials->count] =
                    (struct trial){collective, algorithm, ranks, layout, NULL};
            trials->count++;
        }
}

static void list_trials(struct trials *trials)
{
    const struct sweep *sweep = trials->sweep;

    trials->count = 0;
    for (anax_collective collective = 0; anax_collective_name(collective); collective++) {
        const char *name = "";
        for (int i = 0; name && sweep->collectives >> collective & 1; i++) {
            name = anax_algorithm_name(collective, i);
            const char *algorithm = name ? name : "auto";
            if (algorithm_list_has(sweep->algorithm, algorithm))
                add_trials(trials, collective, algorithm);
        }
    }
}

static void *run_trials(void *context)
{
    struct trials *trials = context;
    const struct sweep *sweep = trials->sweep;

    for (size_t next;
         !trials->has_failed && (next = atomic_fetch_add(&trials->started, 1)) < trials->count;) {
        struct trial *trial = &trials->items[next];
        const struct placed_ranks placed =
            place_ranks(trial->layout, trial->ranks, sweep->ranks_per_host);
        const anax_status status = anax_check_collective(
            &placed.job, trial->collective, trial->algorithm, &sweep->options, &trial->report);
        if (status != ANAX_OK && !atomic_exchange(&trials->has_failed, true))
            report("%s by %s on %d ranks: %s", anax_collective_name(trial->collective),
                   trial->algorithm, trial->ranks, anax_last_error());
        free(placed.labels);
    }
    return NULL;
}

/* Thousands of jobs each free all that they took. Given back, it would be faulted in again. */
static void keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
#endif
}

static void run_in_threads(struct trials *trials)
{
    pthread_t *threads = allocate((size_t)trials->sweep->threads, sizeof *threads);
    size_t helpers = 0;

    while (helpers + 1 < (size_t)trials->sweep->threads && helpers + 1 < trials->count &&
           pthread_create(&threads[helpers], NULL, run_trials, trials) == 0)
        helpers++;
    run_trials(trials);
    while (helpers > 0)
        pthread_join(threads[--helpers], NULL);
    free(threads);
}

/* ---- Printing ---- */

/* The trials of one algorithm, summed up. */
struct row {
    const struct trial *first, *end;
    const struct trial *worst; /* the first with the worst verdict, so with the fewest ranks */
    uint64_t calls, tasks, largest_bytes;
};

static int gravity(const struct trial *trial)
{
    const anax_verdict verdict = anax_report_verdict(trial->report);

    return verdict == ANAX_VERDICT_FINDING ? 2 : verdict == ANAX_VERDICT_INCONCLUSIVE;
}

static struct row row_from(const struct trials *trials, const struct trial *first)
{
    struct row row = {first, first, first, .calls = 0};

    for (; row.end < trials->items + trials->count && row.end->collective == first->collective &&
           row.end->algorithm == first->algorithm;
         row.end++) {
        const anax_report_totals *totals = anax_report_totals_of(row.end->report);
        row.calls += totals->results;
        row.tasks += totals->tasks;
        if (totals->largest_bytes > row.largest_bytes)
            row.largest_bytes = totals->largest_bytes;
        if (gravity(row.end) > gravity(row.worst))
            row.worst = row.end;
    }
    return row;
}

static const char *verdict_of(const struct trial *trial)
{
    return anax_verdict_name(anax_report_verdict(trial->report));
}

static void print_row(struct table *table, const struct row *row)
{
    const struct table_cell cells[] = {
        cell_text("collective", -15, anax_collective_name(row->first->collective)),
        cell_text("algorithm", -20, row->first->algorithm),
        cell_integer("jobs", 5, row->end - row->first),
        cell_integer("calls", 7, (int64_t)row->calls),
        cell_integer("largest_bytes", 13, (int64_t)row->largest_bytes),
        cell_integer("tasks", 10, (int64_t)row->tasks),
        cell_text("verdict", 12, verdict_of(row->worst)),
    };

    table_add(table, cells, sizeof cells / sizeof *cells);
}

static void print_text(const struct trials *trials)
{
    const struct trial *end = trials->items + trials->count;
    struct table table = table_start(false);
    struct row row;

    for (const struct trial *next = trials->items; next < end; next = row.end) {
        row = row_from(trials, next);
        print_row(&table, &row);
    }
    table_finish(&table);
    for (const struct trial *next = trials->items; next < end; next = row.end) {
        row = row_from(trials, next);
        if (!gravity(row.worst))
            continue;
        printf("\n== %s --algo %s -n %d --layout %s\n\n", anax_collective_name(next->collective),
               next->algorithm, row.worst->ranks, layout_name(row.worst->layout));
        require(anax_report_print(row.worst->report, stdout, 0));
    }
}

#ifdef ANAX_HAVE_JANSSON

static json_t *report_as_json(const anax_report *report)
{
    char *text = NULL;
    size_t length = 0;
    FILE *buffer = open_memstream(&text, &length);

    if (!buffer)
        fail("there is no memory left for a report");
    require(anax_report_print(report, buffer, ANAX_REPORT_JSON));
    fclose(buffer);
    json_t *document = json_loadb(text, length, 0, NULL);
    free(text);
    return document;
}

static void print_json(const struct trials *trials)
{
    json_t *list = json_array();

    for (const struct trial *trial = trials->items; trial < trials->items + trials->count;
         trial++) {
        json_t *object = report_as_json(trial->report);
        document_set(object, "collective", json_string(anax_collective_name(trial->collective)));
        document_set(object, "algorithm", json_string(trial->algorithm));
        document_set(object, "layout", json_string(layout_name(trial->layout)));
        document_append(list, object);
    }
    document_print(list, stdout);
}

#endif

anax_verdict run_sweep(const struct sweep *sweep)
{
    struct trials trials = {.sweep = sweep};

    list_trials(&trials);
    trials.items = allocate(trials.count, sizeof *trials.items);
    list_trials(&trials);
    keep_freed_memory();
    explain_plain_accesses();
    run_in_threads(&trials);

    if (!trials.has_failed && !sweep->json)
        print_text(&trials);
#ifdef ANAX_HAVE_JANSSON
    else if (!trials.has_failed)
        print_json(&trials);
#endif

    const struct trial *worst = trials.items;
    for (size_t i = 0; i < trials.count; i++)
        worst = gravity(&trials.items[i]) > gravity(worst) ? &trials.items[i] : worst;
    const anax_verdict verdict = anax_report_verdict(worst->report);
    for (size_t i = 0; i < trials.count; i++)
        anax_report_destroy(trials.items[i].report);
    free(trials.items);
    return verdict;
}
