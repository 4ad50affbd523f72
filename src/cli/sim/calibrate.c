/* anax sim calibrate: fits a machine's parameters to measured times. */
#include "common/atomic_file.h"
#include "common/document.h"
#include "common/report.h"
#include "sim/request.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OPTION_FIT = ARGS_LONG_ONLY, OPTION_HOLD_OUT, MOST_ALLOCATIONS = 64 };

#define POOR_FIT 0.3 /* a median error */

#define USUAL_PARAMETERS                                                                           \
    (1U << ANAX_INJECTION_LATENCY | 1U << ANAX_PROCESS_RATE | 1U << ANAX_MESSAGE_COST |            \
     1U << ANAX_EAGER_BYTES | 1U << ANAX_COPY_RATE | 1U << ANAX_REDUCE_RATE |                      \
     1U << ANAX_HOST_RATE | 1U << ANAX_HOST_LATENCY)

static const struct args_syntax syntax = {
    "anax sim calibrate TIMES --machine NAME --nodes NODES... [-o FILE] [OPTION...]",
    "Fits a machine's parameters to measured times, and prints the errors that remain.\n"
    "TIMES is what `anax bench` prints, as text or JSON, or a table with the columns\n"
    "collective, algorithm, ranks or nodes, bytes and time_us. Give --nodes or -j once\n"
    "for each run. A row takes the run that has its number of nodes, or else the first\n"
    "nodes of a larger one.",
    (const struct args_option[]){
        MACHINE_OPTIONS,
        ALLOCATION_OPTIONS,
        {OPTION_FIT, "fit", "LIST",
         "Parameters, or none (default: all but those of links and NICs)"},
        {OPTION_HOLD_OUT, "hold-out", "N", "Predict the rows on N nodes, without fitting to them"},
        {'o', "output", "FILE", "Write the fitted machine, for --machine and ANAX_MACHINE"},
        MODEL_OPTIONS,
        {0},
    },
};

struct calibration {
    struct model model;
    const char *times, *output;
    uint64_t parameters;
    int held_out;
    struct machine_options runs[MOST_ALLOCATIONS];
    anax_allocation *allocations[MOST_ALLOCATIONS];
    int run_count;
    anax_measurement *rows;
    size_t count;
};

static void read_arguments(struct calibration *work, char **argv)
{
    struct args args = args_start(&syntax, argv);

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key == OPTION_NODES || key == OPTION_JOB) {
            if (work->run_count == MOST_ALLOCATIONS)
                fail_usage("%s can be given %d times at most", args.label, MOST_ALLOCATIONS);
            machine_options_take(&work->runs[work->run_count++], key, &args);
        } else if (key == OPTION_FIT) {
            work->parameters =
                strcmp(args.value, "none") == 0 ? 0 : args_choices(&args, parameter_name);
        } else if (key == OPTION_HOLD_OUT) {
            work->held_out = args_integer(&args, 1, MOST_RANKS);
        } else if (key == 'o') {
            work->output = args.value;
        } else if (key != ARGS_OPERAND) {
            model_take(&work->model, key, &args);
        } else if (work->times) {
            fail_usage("unexpected argument '%s'", args.value);
        } else {
            work->times = args.value;
        }
    }
    if (!work->times)
        fail_usage("name the file of measured times");
    if (!work->run_count)
        fail_usage("--nodes or -j is missing: where the times were measured");
}

/* A run with exactly the row's ranks keeps its own order of them. */
static void place_row(const struct calibration *work, anax_measurement *row)
{
    int per_node = work->model.ranks_per_node, nodes, entries;
    if (row->ranks && row->nodes)
        per_node = (row->ranks + row->nodes - 1) / row->nodes;
    if (!row->ranks && (int64_t)row->nodes * per_node > MOST_RANKS)
        fail("a row on %d nodes has too many ranks", row->nodes);
    if (!row->ranks)
        row->ranks = row->nodes * (per_node ? per_node : 1);
    const int each = per_node ? per_node : 1, wanted = (row->ranks + each - 1) / each;

    for (int is_exact = 1; is_exact >= 0; is_exact--) {
        for (int run = 0; run < work->run_count; run++) {
            anax_allocation_nodes(work->allocations[run], &nodes);
            anax_allocation_entries(work->allocations[run], &entries);
            const bool lists_ranks = !per_node && !row->nodes && entries == row->ranks;
            if (lists_ranks || (is_exact ? nodes == wanted : nodes > wanted)) {
                row->node_of_rank =
                    slots_of_allocation(work->allocations[run], row->ranks, lists_ranks ? 0 : each);
                row->nodes = lists_ranks ? nodes : wanted;
                row->is_held_out = row->nodes == work->held_out;
                return;
            }
        }
    }
    fail("a row has %d ranks, which need %d nodes, and no --nodes has as many; see "
         "--ranks-per-node",
         row->ranks, wanted);
}

static const char *collective_of(const anax_measurement *row)
{
    return row->is_pingpong ? "pingpong" : anax_collective_name(row->collective);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of some rows: their relative errors, without sign. */
struct errors {
    int nodes, rows;
    const char *collective; /* NULL for all */
    double median, worst;
};

static struct errors errors_of(const struct calibration *work, int nodes, const char *collective)
{
    struct errors errors = {.nodes = nodes, .collective = collective};
    double *all = allocate(work->count, sizeof *all);

    for (const anax_measurement *row = work->rows; row < work->rows + work->count; row++)
        if (row->nodes == nodes && (!collective || strcmp(collective_of(row), collective) == 0))
            all[errors.rows++] = fabs(row->predicted / row->time - 1);
    qsort(all, (size_t)errors.rows, sizeof *all, compare_doubles);
    errors.median = (all[(errors.rows - 1) / 2] + all[errors.rows / 2]) / 2;
    errors.worst = all[errors.rows - 1];
    free(all);
    return errors;
}

/* For each count of nodes, first all its rows and then each collective. Returns how many. */
static size_t summarize(const struct calibration *work, struct errors *summary)
{
    size_t count = 0;
    for (const anax_measurement *row = work->rows; row < work->rows + work->count; row++) {
        bool has_nodes = false, has_collective = false;
        for (size_t i = 0; i < count; i++) {
            has_nodes |= summary[i].nodes == row->nodes;
            has_collective |= summary[i].nodes == row->nodes && summary[i].collective &&
                              strcmp(summary[i].collective, collective_of(row)) == 0;
        }
        if (!has_nodes)
            summary[count++] = errors_of(work, row->nodes, NULL);
        if (!has_collective)
            summary[count++] = errors_of(work, row->nodes, collective_of(row));
    }
    return count;
}

static double value_of(const struct calibration *work, int parameter)
{
    return anax_machine_parameter(work->model.machine, (anax_parameter)parameter, NULL);
}

static void print_text(const struct calibration *work, uint64_t fitted,
                       const struct errors *summary, size_t count)
{
    for (int i = 0; parameter_name(i); i++)
        if (work->parameters >> i & 1)
            printf("%-18s %10.4g %-4s %s\n", parameter_name(i), value_of(work, i),
                   anax_parameter_unit((anax_parameter)i),
                   fitted >> i & 1 ? "fitted" : "kept: the times do not depend on it");
    printf("%s nodes  collective       rows  median error  worst error\n",
           work->parameters ? "\n" : "");
    for (const struct errors *errors = summary; errors < summary + count; errors++)
        printf("%6d  %-15s %5d %12.1f%% %11.1f%%%s\n", errors->nodes,
               errors->collective ? errors->collective : "all", errors->rows, 100 * errors->median,
               100 * errors->worst, errors->nodes == work->held_out ? "  held out" : "");
}

#ifdef ANAX_HAVE_JANSSON

static void print_json(const struct calibration *work, uint64_t fitted,
                       const struct errors *summary, size_t count)
{
    json_t *parameters = json_object(), *groups = json_array(), *rows = json_array();

    for (int i = 0; parameter_name(i); i++)
        if (fitted >> i & 1)
            document_set(parameters, parameter_name(i), json_real(value_of(work, i)));
    for (const struct errors *errors = summary; errors < summary + count; errors++)
        document_append(groups, json_pack("{s:i, s:s?, s:i, s:f, s:f, s:b}", "nodes", errors->nodes,
                                          "collective", errors->collective, "rows", errors->rows,
                                          "median", errors->median, "worst", errors->worst,
                                          "held_out", errors->nodes == work->held_out));
    for (const anax_measurement *row = work->rows; row < work->rows + work->count; row++)
        document_append(rows,
                        json_pack("{s:s, s:s?, s:i, s:i, s:I, s:f, s:f}", "collective",
                                  collective_of(row), "algorithm",
                                  *row->algorithm ? row->algorithm : NULL, "ranks", row->ranks,
                                  "nodes", row->nodes, "bytes", (json_int_t)row->bytes, "time_us",
                                  row->time * 1e6, "predicted_us", row->predicted * 1e6));
    document_print(
        json_pack("{s:o, s:o, s:o}", "parameters", parameters, "errors", groups, "rows", rows),
        stdout);
}

#else
#define print_json print_text /* --json has been refused */
#endif

static void save_machine(const anax_machine *machine, const char *path)
{
    struct atomic_file file;
    char *text;

    require(anax_machine_to_json(machine, &text));
    atomic_file_open(&file, path);
    fputs(text, file.stream);
    atomic_file_commit(&file);
    free(text);
}

static void fit_and_print(struct calibration *work)
{
    uint64_t fitted = work->parameters;
    const anax_status status =
        anax_calibrate(work->model.machine, &work->model.setup, work->rows, work->count, &fitted);
    clear_progress();
    require(status);
    if (work->output)
        save_machine(work->model.machine, work->output);

    struct errors *summary = allocate(2 * work->count, sizeof *summary);
    const size_t count = summarize(work, summary);
    if (work->model.json)
        print_json(work, fitted, summary, count);
    else
        print_text(work, fitted, summary, count);
    for (const struct errors *errors = summary; fitted && errors < summary + count; errors++)
        if (!errors->collective && errors->median > POOR_FIT)
            report("the fit is poor on %d nodes, with a median error of %.0f%%: check --nodes and "
                   "--ranks-per-node, and that the times are steady",
                   errors->nodes, 100 * errors->median);
    free(summary);
}

int sim_calibrate(char **argv)
{
    static struct calibration work = {.parameters = USUAL_PARAMETERS};
    bool holds_out = false;

    read_arguments(&work, argv);
    if (work.output) {
        require_jansson("--output");
        atomic_file_probe(work.output);
    }
    model_open(&work.model);
    require(anax_measurements_read(work.times, &work.rows, &work.count));
    for (int run = 0; run < work.run_count; run++)
        work.allocations[run] = machine_options_allocation(&work.runs[run], work.model.machine);
    for (size_t row = 0; row < work.count; row++) {
        place_row(&work, &work.rows[row]);
        holds_out |= work.rows[row].is_held_out;
    }
    if (work.held_out && !holds_out)
        fail("--hold-out: no row is on %d nodes", work.held_out);
    fit_and_print(&work);

    for (size_t row = 0; row < work.count; row++)
        free((void *)work.rows[row].node_of_rank);
    for (int run = 0; run < work.run_count; run++)
        anax_allocation_destroy(work.allocations[run]);
    free(work.rows);
    model_close(&work.model);
    return EXIT_SUCCESS;
}
