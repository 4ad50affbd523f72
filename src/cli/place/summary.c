#include "place/summary.h"

#include "common/document.h"
#include "common/report.h"

#include <stdlib.h>
#include <string.h>

enum { MEASURES = 6 };

static const struct {
    const char *key, *label;
} measures[MEASURES] = {
    {"between_groups", "Between groups"},   {"busiest_group_pair", "  the busiest pair"},
    {"between_chassis", "Between chassis"}, {"between_routers", "Between routers"},
    {"between_nodes", "Between nodes"},     {"bytes", "All traffic"},
};

struct summary {
    int nodes, groups;
    anax_pattern pattern; /* without dimensions for a matrix */
    double before[MEASURES], after[MEASURES];
};

static void measure(const struct job *job, const int *order, double values[MEASURES])
{
    anax_placement_cost cost = {.size = sizeof cost};

    require(anax_placement_evaluate(job->machine, job->traffic, job->slot_nodes, order, &cost));
    memcpy(values,
           (double[MEASURES]){cost.between_groups, cost.busiest_group_pair, cost.between_chassis,
                              cost.between_routers, cost.between_nodes, cost.bytes},
           sizeof(double[MEASURES]));
}

static void count_places(const struct job *job, struct summary *summary)
{
    bool *has_node = allocate((size_t)anax_machine_describe(job->machine)->nodes, sizeof(bool));
    bool has_group[ANAX_MAX_GROUPS] = {0};

    for (int slot = 0; slot < job->ranks; slot++) {
        const int node = job->slot_nodes[slot];
        const int group = anax_machine_node(job->machine, node)->group;
        summary->nodes += !has_node[node];
        summary->groups += !has_group[group];
        has_node[node] = has_group[group] = true;
    }
    free(has_node);
}

#ifdef ANAX_HAVE_JANSSON

static json_t *measures_json(const double values[MEASURES])
{
    json_t *object = json_object();

    for (int i = 0; i < MEASURES; i++)
        document_set(object, measures[i].key, document_amount(values[i]));
    return object;
}

static json_t *integers_json(const int *integers, int count)
{
    json_t *list = json_array();

    for (int i = 0; i < count; i++)
        document_append(list, json_integer(integers[i]));
    return list;
}

static void print_json(const struct job *job, const struct summary *summary, const int *order)
{
    const anax_pattern *pattern = &summary->pattern;
    json_t *document = json_object();

    document_set(document, "machine", json_string(anax_machine_describe(job->machine)->name));
    document_set(document, "ranks", json_integer(job->ranks));
    document_set(document, "nodes", json_integer(summary->nodes));
    document_set(document, "groups", json_integer(summary->groups));
    document_set(document, "grid",
                 pattern->dimensions ? integers_json(pattern->extents, pattern->dimensions)
                                     : json_null());
    document_set(document, "before", measures_json(summary->before));
    document_set(document, "after", measures_json(summary->after));
    document_set(document, "order", integers_json(order, job->ranks));
    document_print(document, stdout);
}

#endif

static void print_bytes(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;

    for (; bytes >= 1000 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    printf(" %9.2f %-2s", bytes, units[unit]);
}

static void print_traffic(const anax_pattern *pattern)
{
    const int *extents = pattern->extents;

    if (pattern->dimensions == 0) {
        puts("Traffic: a matrix");
    } else if (pattern->kind == ANAX_PATTERN_RING) {
        puts("Traffic: a ring");
    } else if (pattern->kind == ANAX_PATTERN_PARALLEL) {
        printf("Traffic: a grid with tp=%d, dp=%d, pp=%d\n", extents[2], extents[1], extents[0]);
    } else {
        printf("Traffic: %s stencil on ", pattern->is_open ? "an open" : "a periodic");
        for (int d = 0; d < pattern->dimensions; d++)
            printf("%d%c", extents[d], d + 1 < pattern->dimensions ? 'x' : '\n');
    }
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static void print_text(const struct job *job, const struct summary *summary)
{
    printf("Job:     %d rank%s on %d node%s in %d group%s of %s\n", job->ranks, plural(job->ranks),
           summary->nodes, plural(summary->nodes), summary->groups, plural(summary->groups),
           anax_machine_describe(job->machine)->name);
    print_traffic(&summary->pattern);
    printf("\n%-18s %12s %12s %9s\n", "", "Before", "After", "Change");
    for (int i = 0; i < MEASURES; i++) {
        printf("%-18s", measures[i].label);
        print_bytes(summary->before[i]);
        print_bytes(summary->after[i]);
        if (summary->before[i] > 0 && i + 1 < MEASURES)
            printf(" %+8.1f%%", 100 * (summary->after[i] / summary->before[i] - 1));
        putchar('\n');
    }
}

void print_summary(const struct job_options *options, const struct job *job, const int *order,
                   bool json)
{
    struct summary summary = {0};

    if (options->pattern.pattern)
        summary.pattern = pattern_options_pattern(&options->pattern, job->ranks, 1);
    count_places(job, &summary);
    measure(job, job->order, summary.before);
    measure(job, order, summary.after);
    if (!json)
        print_text(job, &summary);
#ifdef ANAX_HAVE_JANSSON
    else
        print_json(job, &summary, order);
#endif
}

/* As one word for a shell. */
static void print_quoted(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-";
    const char *quote = text[strspn(text, plain)] ? "'" : "";

    fputs(quote, stdout);
    for (; *text; text++)
        printf("%.*s", *text == '\'' ? 4 : 1, *text == '\'' ? "'\\''" : text);
    fputs(quote, stdout);
}

void print_launch(anax_rank_order_format format, int ranks, const char *path)
{
    static const char *const words[][2] = {
        [ANAX_RANK_ORDER_MPICH] = {"MPICH_RANK_REORDER_METHOD=3 MPICH_RANK_REORDER_FILE=",
                                   " srun --distribution=block"},
        [ANAX_RANK_ORDER_SLURM] = {"SLURM_HOSTFILE=", " srun --distribution=arbitrary"},
        [ANAX_RANK_ORDER_OPENMPI] = {"mpirun --rankfile ", ""},
    };

    printf("\nStart the job with:\n  %s", words[format][0]);
    print_quoted(path);
    printf("%s -n %d PROGRAM\n", words[format][1], ranks);
}
