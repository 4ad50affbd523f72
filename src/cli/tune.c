/* anax tune: measures this machine and writes a tuning file.
 *
 * One job measures the figures of the cost model. Then a job per rank count looks for algorithms
 * that beat what the model chooses with those figures. Each job prints JSON, which is read here. */
#include "commands.h"
#include "common/args.h"
#include "common/atomic_file.h"
#include "common/document.h"
#include "common/report.h"
#include "launch/binding.h"
#include "launch/launch.h"
#include "measure/buffers.h"
#include "measure/survey.h"

#include <anax/anax.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OPTION_SECONDS = ARGS_LONG_ONLY, OPTION_SURVEY };

enum { FEWEST_RANKS = 2, TUNING_VERSION = 1 };

static const struct args_syntax syntax = {
    "anax tune [OPTION...]",
    "Times every algorithm on this machine, which should be otherwise idle, and writes\n"
    "a tuning file. Programs use the file when ANAX_TUNING names it.",
    (const struct args_option[]){
        {'n', "ranks", "N[,N...]", "Rank counts to tune for (default: one rank per core)"},
        {'o', "output", "FILE", "Where to write (default anax-tuning.json)"},
        {'e', "max-bytes", "SIZE", "Largest size to measure (default 8M)"},
        {OPTION_SECONDS, "seconds", "SECONDS", "Rough time for each rank count (default 20)"},
        {OPTION_SURVEY, "survey", NULL, NULL}, /* how the command calls itself as a rank */
        {0},
    },
};

struct request {
    bool rank_counts[LAUNCH_MAX_RANKS + 1];
    const char *output;
    size_t max_bytes;
    double seconds;
    bool survey;
};

static int default_ranks(void)
{
    int cores = binding_core_count();

    if (cores < FEWEST_RANKS)
        return FEWEST_RANKS;
    return cores < LAUNCH_MAX_RANKS ? cores : LAUNCH_MAX_RANKS;
}

static struct request read_request(char **argv)
{
    struct args args = args_start(&syntax, argv);
    struct request request = {.output = "anax-tuning.json", .max_bytes = 8 << 20, .seconds = 20};
    bool has_ranks = false;

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        switch (key) {
        case 'n':
            args_integers(&args, FEWEST_RANKS, LAUNCH_MAX_RANKS, request.rank_counts);
            has_ranks = true;
            break;
        case 'o':
            request.output = args.value;
            break;
        case 'e':
            request.max_bytes = args_size(&args);
            break;
        case OPTION_SECONDS:
            request.seconds = args_seconds(&args);
            break;
        case OPTION_SURVEY:
            request.survey = true;
            break;
        default:
            fail_usage("unexpected argument '%s'", args.value);
        }
    }
    if (!has_ranks && !request.survey)
        request.rank_counts[default_ranks()] = true;
    return request;
}

static int survey_as_rank(const struct request *request)
{
    anax_comm *comm;

    require(anax_comm_from_env(NULL, &comm));
    report_set_rank(anax_comm_rank(comm));

    struct table rules = table_start(anax_comm_rank(comm) == 0);
    survey_run(comm, request->max_bytes, request->seconds, &rules);
    table_finish(&rules);
    require(anax_comm_destroy(comm));
    return EXIT_SUCCESS;
}

#ifdef ANAX_HAVE_JANSSON

/* It has no name, so nothing is left to clean up. */
static int create_scratch_file(unsigned flags)
{
    int fd = memfd_create("anax-tune", flags);

    if (fd < 0)
        fail("cannot make a scratch file: %s", strerror(errno));
    return fd;
}

/* Runs the anax command as a job, and returns the rows that it printed. */
static json_t *rows_of_job(int ranks, char *const *argv)
{
    struct launch_options options = launch_self(ranks, argv);

    options.output_fd = create_scratch_file(MFD_CLOEXEC);
    if (launch(&options) != EXIT_SUCCESS)
        fail("the measurement with %d ranks failed, so nothing was written", ranks);

    lseek(options.output_fd, 0, SEEK_SET);
    json_t *rows = json_loadfd(options.output_fd, 0, NULL);
    close(options.output_fd);
    if (!json_is_array(rows))
        fail("the measurement with %d ranks gave no results", ranks);
    return rows;
}

static json_t *measure_model(void)
{
    /* Two rows: 8 B and 1 MiB. */
    char *argv[] = {"anax", "bench", "pingpong", "-b8", "-e1M", "-f131072", "--json", NULL};
    json_t *rows = rows_of_job(2, argv);
    double latency_us = json_number_value(json_object_get(json_array_get(rows, 0), "time_us"));
    double rate = json_number_value(json_object_get(json_array_get(rows, 1), "algbw_gb_s"));

    json_decref(rows);
    if (latency_us <= 0 || rate <= 0)
        fail("this machine's clock is too coarse to time a message");
    return json_pack("{s:f, s:f}", "latency_ns", latency_us * 1e3, "copy_bytes_per_ns", rate);
}

/* Makes later jobs choose by `tuning`. They inherit the file, which stays open for good. */
static void apply_to_jobs(const json_t *tuning)
{
    int fd = create_scratch_file(0);
    char path[32];

    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (json_dumpfd(tuning, fd, 0) != 0 || setenv("ANAX_TUNING", path, 1) != 0)
        fail("cannot write a scratch file: %s", strerror(errno));
}

static void add_rules(json_t *rules, const struct request *request, int ranks)
{
    char max_bytes[32];
    char seconds[32];
    char *argv[] = {"anax", "tune", "--survey", "-e", max_bytes, "--seconds", seconds, NULL};

    snprintf(max_bytes, sizeof max_bytes, "%zu", request->max_bytes);
    snprintf(seconds, sizeof seconds, "%f", request->seconds);
    json_t *rows = rows_of_job(ranks, argv);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *rule = json_array_get(rows, i);
        if (json_is_null(json_object_get(rule, "max_bytes")))
            json_object_del(rule, "max_bytes");
        document_append(rules, json_incref(rule));
    }
    json_decref(rows);
}

static void write_tuning(const struct request *request)
{
    json_t *tuning = json_pack("{s:s, s:i}", "format", "anax-tuning", "version", TUNING_VERSION);
    json_t *rules = json_array();
    struct atomic_file file;

    document_set(tuning, "model", measure_model());
    document_set(tuning, "rules", rules);
    apply_to_jobs(tuning);
    for (int ranks = FEWEST_RANKS; ranks <= LAUNCH_MAX_RANKS; ranks++) {
        if (request->rank_counts[ranks])
            add_rules(rules, request, ranks);
    }

    size_t count = json_array_size(rules);
    atomic_file_open(&file, request->output);
    document_print(tuning, file.stream);
    atomic_file_commit(&file);
    printf("Wrote the cost model and %zu %s to %s. Set ANAX_TUNING to its path to use it.\n", count,
           count == 1 ? "rule" : "rules", request->output);
}

#endif

int command_tune(char **argv)
{
    struct request request = read_request(argv);

    require_jansson("writing a tuning file");
    if (request.survey)
        return survey_as_rank(&request);
    if (launched_as_rank())
        fail_usage("it starts its own ranks; run it without a launcher, and with ANAX_RANK unset");

    unsetenv("ANAX_TUNING");
    unsetenv("ANAX_ALGO");
    require(anax_settings_check());
    atomic_file_probe(request.output);
    for (int ranks = FEWEST_RANKS; ranks <= LAUNCH_MAX_RANKS; ranks++) {
        if (request.rank_counts[ranks])
            buffers_require_room(request.max_bytes, ranks * MEMORY_KINDS);
    }
#ifdef ANAX_HAVE_JANSSON
    write_tuning(&request);
#endif
    return EXIT_SUCCESS;
}
