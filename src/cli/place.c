/* anax place: orders a job's ranks so that their traffic stays off global links. */
#include "commands.h"
#include "common/report.h"
#include "place/summary.h"

#include <limits.h>
#include <stdlib.h>

enum {
    OPTION_OUTPUT = 'o',
    OPTION_FORMAT = ARGS_LONG_ONLY,
    OPTION_CORES,
    OPTION_METHOD,
    OPTION_SEED,
    OPTION_DRAW,
    OPTION_JSON
};

static const struct args_syntax syntax = {
    "anax place --machine NAME|FILE --nodes NODES --pattern NAME|--matrix FILE [OPTION...]",
    "Orders a job's ranks so that their traffic stays off global links. Prints the bytes before\n"
    "and after, and with -o writes the order for a launcher.",
    (const struct args_option[]){
        JOB_OPTIONS,
        {OPTION_OUTPUT, "output", "FILE", "Write the order to this file"},
        {OPTION_FORMAT, "format", "NAME", "mpich (MPICH_RANK_ORDER; default), slurm or openmpi"},
        {OPTION_CORES, "cores-per-rank", "C", "That a rankfile binds each rank to (default 1)"},
        {OPTION_ORDER, "order", "FILE", "Compare with this order instead of launch order"},
        {OPTION_METHOD, "method", "NAME", "refined (default), or scotch alone"},
        {OPTION_SEED, "seed", "N", "Search from other starts (default 0)"},
        {OPTION_DRAW, "draw", "FILE", "Draw the load after placement, as .svg or .html"},
        {OPTION_JSON, "json", NULL, "Print a JSON object, with the order"},
        {0},
    },
};

struct request {
    struct job_options job;
    anax_place_options placing;
    anax_rank_order_file file;
    const char *output, *picture;
    bool has_format, json;
};

static const char *format_name(int index)
{
    return anax_rank_order_format_name((anax_rank_order_format)index);
}

static const char *method_name(int index)
{
    return index == ANAX_PLACE_REFINED ? "refined" : index == ANAX_PLACE_SCOTCH ? "scotch" : NULL;
}

static struct request parse(char **argv)
{
    struct args args = args_start(&syntax, argv);
    struct request request = {.placing.size = sizeof request.placing,
                              .file.size = sizeof request.file};

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        request.has_format |= key == OPTION_FORMAT;
        if (key == OPTION_OUTPUT)
            request.output = args.value;
        else if (key == OPTION_FORMAT)
            request.file.format = (anax_rank_order_format)args_choice(&args, format_name);
        else if (key == OPTION_CORES)
            request.file.cores_per_rank = args_integer(&args, 1, 1 << 16);
        else if (key == OPTION_METHOD)
            request.placing.method = (anax_place_method)args_choice(&args, method_name);
        else if (key == OPTION_SEED)
            request.placing.seed = args_integer(&args, 0, INT_MAX);
        else if (key == OPTION_DRAW)
            request.picture = args.value;
        else if (key == OPTION_JSON)
            request.json = true;
        else if (!job_options_take(&request.job, key, &args))
            fail_usage("unexpected '%s'; nodes are named with --nodes", args.value);
    }
    if (!request.job.pattern.pattern && !request.job.pattern.matrix)
        fail_usage("say what the ranks send, with --pattern or --matrix");
    if (request.has_format && !request.output)
        fail_usage("--format needs a file to write, given with -o");
    if (request.file.cores_per_rank && request.file.format != ANAX_RANK_ORDER_OPENMPI)
        fail_usage("only --format openmpi takes --cores-per-rank");
    check_picture_name(request.picture);
    return request;
}

/* Whether srun's block distribution gives the job's slots: it takes all nodes in their order, and
 * the first get the remainder. */
static bool has_block_slots(const struct job *job)
{
    int count, slot = 0;
    const int *nodes = anax_allocation_nodes(job->allocation, &count);

    for (int i = 0; i < count; i++) {
        if (i > 0 && nodes[i] < nodes[i - 1])
            return false;
        for (int left = job->ranks / count + (i < job->ranks % count); left > 0; left--)
            if (job->slot_nodes[slot++] != nodes[i])
                return false;
    }
    return true;
}

static void save_order(const struct request *request, const struct job *job, const int *order)
{
    struct atomic_file file;

    atomic_file_open(&file, request->output);
    finish_output(&file, anax_rank_order_write(job->machine, job->ranks, job->slot_nodes, order,
                                               &request->file, file.stream));
    if (request->file.format == ANAX_RANK_ORDER_MPICH && !has_block_slots(job))
        report("warning: the file names no hosts, and srun's block distribution would fill these "
               "nodes in another way; --format slurm does not depend on that");
}

int command_place(char **argv)
{
    const struct request request = parse(argv);

    if (request.json)
        require_jansson("--json");
    if (request.output)
        atomic_file_probe(request.output);
    if (request.picture)
        atomic_file_probe(request.picture);

    struct job job = job_open(&request.job);
    if (request.picture)
        require_cabling(job.machine);

    int *order = allocate((size_t)job.ranks, sizeof *order);
    require(anax_place(job.machine, job.traffic, job.slot_nodes, &request.placing, order));
    if (request.output)
        save_order(&request, &job, order);
    if (request.picture) {
        const anax_picture picture = {.size = sizeof picture,
                                      .format = anax_picture_format_of(request.picture)};
        job_draw(&job, order, picture, request.picture);
    }
    print_summary(&request.job, &job, order, request.json);
    if (request.output && !request.json)
        print_launch(request.file.format, job.ranks, request.output);
    free(order);
    job_close(&job);
    return EXIT_SUCCESS;
}
