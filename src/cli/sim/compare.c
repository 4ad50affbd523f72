/* Several algorithms and sizes, in one table. */
#include "common/atomic_file.h"
#include "common/report.h"
#include "common/table.h"
#include "sim/request.h"

#include <math.h>
#include <string.h>

/* The prediction, or NULL for one of all the algorithms that cannot take this case. */
static anax_prediction *predict_if_possible(const struct request *request, const int *nodes,
                                            int algorithm, size_t bytes)
{
    anax_sim_setup setup = request_setup(request);
    anax_prediction *prediction = NULL;
    const char *name = request->algorithms[algorithm];

    setup.node_of_rank = nodes;
    const anax_status status = request_predict(request, &setup, name, bytes, &prediction);
    if (request->has_all_algorithms && name &&
        (status == ANAX_ERR_MEMORY || status == ANAX_ERR_UNSUPPORTED))
        report("%s is left out at %s: %s", name, bytes_text((double)bytes).text, anax_last_error());
    else
        require(status);
    return prediction;
}

static void add_row(const struct request *request, struct table *table, int algorithm, size_t bytes,
                    const anax_prediction *prediction, double best)
{
    const bool is_call = request->subject == SUBJECT_COLLECTIVE;
    const bool is_auto = is_call && !request->algorithms[algorithm];
    anax_prediction *before =
        request->placed ? predict_if_possible(request, request->launched, algorithm, bytes) : NULL;
    const double time = prediction->time;
    const struct table_cell cells[] = {
        cell_integer("bytes", 11, (int64_t)bytes),
        cell_integer("ranks", 0, prediction->ranks),
        cell_text("algorithm", -20, is_call ? prediction->algorithm : NULL),
        cell_text("choice", -6, is_call ? (is_auto ? "auto" : "named") : NULL),
        cell_real("time_us", 14, time * 1e6),
        cell_real("vs_best", 8, best > 0 ? time / best : 1),
        cell_integer("global_bytes", 15, (int64_t)prediction->global_bytes),
        cell_text("bottleneck", -17, parameter_name((int)prediction->bottleneck)),
        cell_real("assumed_share", 13, time > 0 ? prediction->assumed_time / time : 0),
        cell_boolean("assumed_cabling", 0, assumes_cabling(request->model.machine, prediction)),
        cell_real("launch_order_us", 15, before ? before->time * 1e6 : 0),
    };
    table_add(table, cells, (int)(sizeof cells / sizeof *cells) - !request->placed);
    anax_prediction_destroy(before);
}

/* What any of the predictions rests on. */
struct assumptions {
    uint64_t parameters;
    bool has_cabling;
};

static void add_assumptions(struct assumptions *all, const anax_machine *machine,
                            const anax_prediction *prediction)
{
    for (int i = 0; i < prediction->parameter_count; i++)
        all->parameters |= (uint64_t)assumes_parameter(machine, prediction, i) << i;
    all->has_cabling |= assumes_cabling(machine, prediction);
}

static void name_assumption(char *text, size_t room, const char *name)
{
    const size_t used = strlen(text);
    snprintf(text + used, room - used, "%s%s", used ? ", " : "Assumed: ", name);
}

/* `text` starts empty, and stays so if there are none. */
static void describe_assumptions(struct assumptions all, char *text, size_t room)
{
    for (int i = 0; parameter_name(i); i++)
        if (all.parameters >> i & 1)
            name_assumption(text, room, parameter_name(i));
    if (all.has_cabling)
        name_assumption(text, room, "the cabling between groups");
}

void show_comparison(const struct request *request)
{
    static double times[MOST_ALGORITHMS][MOST_SIZES];
    struct table table = table_start(request->model.json);
    struct assumptions assumptions = {0};
    char note[512] = "";

    for (int size = 0; size < request->size_count || size == 0; size++) {
        anax_prediction *predictions[MOST_ALGORITHMS] = {0};
        double best = INFINITY;
        for (int i = 0; i < request->algorithm_count; i++) {
            predictions[i] = predict_if_possible(request, request_setup(request).node_of_rank, i,
                                                 request->sizes[size]);
            if (predictions[i])
                best = fmin(best, times[i][size] = predictions[i]->time);
        }
        for (int i = 0; i < request->algorithm_count; i++) {
            if (!predictions[i])
                continue;
            add_row(request, &table, i, request->sizes[size], predictions[i], best);
            add_assumptions(&assumptions, request->model.machine, predictions[i]);
            anax_prediction_destroy(predictions[i]);
        }
    }
    table_finish(&table);
    describe_assumptions(assumptions, note, sizeof note);
    if (*note && !request->model.json)
        printf("# %s\n", note);
    if (request->plot) {
        struct atomic_file file;
        atomic_file_open(&file, request->plot);
        write_plot(request, times, note, file.stream);
        atomic_file_commit(&file);
    }
}
