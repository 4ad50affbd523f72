#include "measure/survey.h"

#include "common/report.h"
#include "measure/contest.h"
#include "measure/rules.h"

#include <anax/comm.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FIRST_BYTES = 8,
    SIZE_STEP = 4,
    MOST_SIZES = 32,       /* steps that a size_t can take */
    STEADY_BYTES = 8 << 20 /* from here up, the winner is taken to stay the winner */
};

struct survey {
    anax_comm *comm;
    struct buffers buffers[MEMORY_KINDS];
    struct table *rules;
    size_t sizes[MOST_SIZES];
    int size_count;
    int collective_count;
    int collectives_done;
    double collective_ns; /* the budget of each */
};

static bool is_tuned(int operation)
{
    return operation_is_collective(operation) && !operation_get(operation)->takes_counts;
}

/* A terminal gets one line that is redrawn; a log gets a line per collective. */
static void show_progress(const struct survey *survey, int collective, int size_index)
{
    int done = survey->collectives_done * survey->size_count + size_index;
    int percent = 100 * done / (survey->collective_count * survey->size_count);
    int ranks = anax_comm_size(survey->comm);
    bool redraws = isatty(STDERR_FILENO);

    if (anax_comm_rank(survey->comm) == 0 && (redraws || size_index == 0))
        fprintf(stderr, "anax tune: %d ranks: %2d%%, %s%s", ranks, percent,
                operation_name(collective), redraws ? "\033[K\r" : "\n");
}

static void add_rules(const struct survey *survey, int collective, const struct verdict *verdicts,
                      int count)
{
    bool open_ended = collective == ANAX_BARRIER || verdicts[count - 1].bytes > STEADY_BYTES / 2;
    struct rule rules[MOST_SIZES];
    int rule_count = rules_from_verdicts(verdicts, count, open_ended, rules);

    for (const struct rule *rule = rules; rule < rules + rule_count; rule++) {
        const struct table_cell cells[] = {
            cell_text("collective", 0, operation_name(collective)),
            cell_integer("ranks", 0, anax_comm_size(survey->comm)),
            cell_integer("min_bytes", 0, (int64_t)rule->min_bytes),
            cell_if(rule->max_bytes != RULE_NO_LIMIT,
                    cell_integer("max_bytes", 0, (int64_t)rule->max_bytes)),
            cell_text("algorithm", 0, rule->algorithm),
        };
        table_add(survey->rules, cells, sizeof cells / sizeof *cells);
    }
}

static void survey_collective(const struct survey *survey, int collective)
{
    struct workload_spec spec = {.operation = collective, .type = ANAX_F32, .op = ANAX_SUM};
    struct verdict verdicts[MOST_SIZES] = {0};
    int count = 0;

    for (int i = 0; i < survey->size_count; i++) {
        spec.bytes = survey->sizes[i];
        size_t bytes = workload_bytes(&spec, anax_comm_size(survey->comm));
        if (count > 0 && bytes == verdicts[count - 1].bytes)
            continue;

        show_progress(survey, collective, i);
        struct contest_result result = contest_run(survey->comm, &spec, survey->buffers,
                                                   survey->collective_ns / survey->size_count / 2);
        verdicts[count++] = (struct verdict){bytes, result.winner};
        /* The other half of the budget is for the large sizes, which overrun their share. */
        if (result.shortest_ns * SIZE_STEP > survey->collective_ns)
            break;
    }
    if (count > 0 && anax_comm_rank(survey->comm) == 0)
        add_rules(survey, collective, verdicts, count);
}

/* Steps down from the largest, so that it is among them. */
static void list_sizes(struct survey *survey, size_t max_bytes)
{
    survey->size_count = 1;
    for (size_t bytes = max_bytes / SIZE_STEP; bytes >= FIRST_BYTES; bytes /= SIZE_STEP)
        survey->size_count++;
    for (int i = survey->size_count - 1; i >= 0; i--, max_bytes /= SIZE_STEP)
        survey->sizes[i] = max_bytes;
}

void survey_run(anax_comm *comm, size_t max_bytes, double seconds, struct table *rules)
{
    struct survey survey = {.comm = comm, .rules = rules};
    size_t capacity = max_bytes + (size_t)anax_comm_size(comm) * sizeof(float);

    list_sizes(&survey, max_bytes);
    for (int operation = 0; operation < OPERATION_COUNT; operation++)
        survey.collective_count += is_tuned(operation);
    survey.collective_ns = seconds * 1e9 / survey.collective_count;
    for (int kind = 0; kind < MEMORY_KINDS; kind++)
        survey.buffers[kind] = buffers_create((enum memory_kind)kind, capacity);

    for (int operation = 0; operation < OPERATION_COUNT; operation++) {
        if (is_tuned(operation)) {
            survey_collective(&survey, operation);
            survey.collectives_done++;
        }
    }

    if (anax_comm_rank(comm) == 0 && isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    for (int kind = 0; kind < MEMORY_KINDS; kind++)
        buffers_destroy(&survey.buffers[kind]);
}
