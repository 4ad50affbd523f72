#include "place/job.h"

#include "common/atomic_file.h"
#include "common/report.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_BYTES = 1 << 20 };

bool job_options_take(struct job_options *options, int key, const struct args *args)
{
    switch (key) {
    case OPTION_RANKS:
        options->ranks = args_integer(args, 1, ANAX_MAX_TRAFFIC_RANKS);
        return true;
    case OPTION_PER_NODE:
        options->per_node = args_integer(args, 1, ANAX_MAX_TRAFFIC_RANKS);
        return true;
    case OPTION_BYTES:
        options->bytes = args_size(args);
        if (options->bytes == 0)
            fail_usage("--bytes must be at least 1");
        return true;
    case OPTION_ORDER:
        options->order = args->value;
        return true;
    default:
        return machine_options_take(&options->machine, key, args) ||
               pattern_options_take(&options->pattern, key, args);
    }
}

/* 0 leaves it to the traffic. */
static int count_ranks(const struct job_options *options, const anax_allocation *allocation)
{
    int nodes, entries;

    if (options->ranks || pattern_options_count_ranks(&options->pattern))
        return options->ranks;
    anax_allocation_nodes(allocation, &nodes);
    anax_allocation_entries(allocation, &entries);
    if (options->per_node > ANAX_MAX_TRAFFIC_RANKS / nodes)
        fail_usage("%d nodes with %d ranks each have more than the limit of %d", nodes,
                   options->per_node, ANAX_MAX_TRAFFIC_RANKS);
    return options->per_node ? options->per_node * nodes : entries;
}

static void check_options(const struct job_options *options, bool has_traffic)
{
    const struct pattern_options *pattern = &options->pattern;

    if (has_traffic && !options->machine.nodes && !options->machine.job)
        fail_usage("name the job's nodes with --nodes or -j");
    if (!has_traffic && (options->ranks || options->per_node || options->order))
        fail_usage("-n, --ranks-per-node and --order need a --pattern or a --matrix");
    if (!pattern->pattern && (options->bytes || pattern->weights || pattern->is_open))
        fail_usage("--bytes, --weights and --open need a --pattern");
}

void require_usable_nodes(const anax_machine *machine, const int *nodes, int count)
{
    for (int slot = 0; slot < count; slot++) {
        const anax_node *node = anax_machine_node(machine, nodes[slot]);
        if (node->flags & (ANAX_NODE_SERVICE | ANAX_NODE_DOWN))
            fail("no rank can run on %s, which is %s", node->host,
                 node->flags & ANAX_NODE_SERVICE ? "a service node" : "down");
    }
}

struct job job_open(const struct job_options *options)
{
    const bool has_traffic = options->pattern.pattern || options->pattern.matrix;
    struct job job = {0};

    check_options(options, has_traffic);
    job.machine = machine_options_machine(&options->machine);
    job.allocation = machine_options_allocation(&options->machine, job.machine);
    if (!has_traffic)
        return job;

    job.traffic = pattern_options_traffic(&options->pattern, count_ranks(options, job.allocation),
                                          options->bytes ? (double)options->bytes : USUAL_BYTES);
    job.ranks = anax_traffic_ranks(job.traffic);
    job.slot_nodes = slots_of_allocation(job.allocation, job.ranks, options->per_node);
    require_usable_nodes(job.machine, job.slot_nodes, job.ranks);
    if (options->order) {
        job.order = allocate((size_t)job.ranks, sizeof *job.order);
        require(anax_rank_order_read(job.machine, job.ranks, job.slot_nodes, options->order,
                                     job.order));
    }
    return job;
}

void job_close(struct job *job)
{
    free(job->order);
    free(job->slot_nodes);
    anax_traffic_destroy(job->traffic);
    anax_allocation_destroy(job->allocation);
    anax_machine_destroy(job->machine);
}

void check_picture_name(const char *path)
{
    static const char *const others[] = {".png", ".pdf", ".jpg", ".jpeg", ".eps", ".gif", NULL};
    const char *dot = path ? strrchr(path, '.') : NULL;

    for (const char *const *other = others; dot && *other; other++)
        if (strcasecmp(dot, *other) == 0)
            fail_usage("a picture is .svg or .html, not %s; convert the SVG afterwards", dot);
}

void job_draw(const struct job *job, const int *order, anax_picture picture, const char *path)
{
    struct atomic_file file = {.stream = stdout};
    double *load = NULL;

    if (job->allocation)
        picture.nodes = anax_allocation_nodes(job->allocation, &picture.node_count);
    if (job->traffic) {
        load = allocate((size_t)anax_machine_describe(job->machine)->links + 1, sizeof *load);
        require(
            anax_placement_global_load(job->machine, job->traffic, job->slot_nodes, order, load));
        picture.load = load;
        picture.unit = "B";
    }
    if (path)
        atomic_file_open(&file, path);

    const anax_status status = anax_draw(job->machine, &picture, file.stream);
    free(load);
    finish_output(path ? &file : NULL, status);
}

void finish_output(struct atomic_file *file, anax_status status)
{
    if (file && status != ANAX_OK)
        remove(file->draft_path);
    require(status);
    if (file)
        atomic_file_commit(file);
}
