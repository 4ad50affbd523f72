/* anax_check_collective: the calls that an algorithm is put through.
 *
 * They come in rungs of growing size. Starting virtual ranks costs as much as many small calls, so
 * each job climbs as many rungs as the budget allows if every one doubles the tasks. */
#include "base/dtype.h"
#include "base/hash.h"
#include "base/sized.h"
#include "tools/check/findings.h"
#include "tools/recording/collective_case.h"

#include <anax/package.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FIRST_POWER = 5, FIRST_QUICK_POWER = 11, LAST_POWER = 22 };

/* Budgets. Even where all ranks talk to all, a quick check should get past the largest post. */
enum { USUAL_TASKS = 2000000, QUICK_TASKS = 6000, QUICK_TASKS_PER_PAIR = 40 };

static const uint32_t buffer_kinds[] = {0, ANAX_CASE_SHAREABLE, ANAX_CASE_MIXED};

enum { BUFFER_CHOICES = 2 * LENGTH(buffer_kinds) }; /* in place or not */

/* Every operator. A sum shows a repeated input, an average a wrong divisor, and f16 the way through
 * f32. One rung has enough calls for them all; a quick check keeps to the first few. */
static const struct arithmetic {
    anax_dtype type;
    anax_op op;
} arithmetics[] = {
    {ANAX_F32, ANAX_SUM}, {ANAX_BF16, ANAX_AVG}, {ANAX_I64, ANAX_AVG}, {ANAX_U8, ANAX_PROD},
    {ANAX_F16, ANAX_SUM}, {ANAX_I32, ANAX_MAX},  {ANAX_F64, ANAX_MIN}, {ANAX_U16, ANAX_BAND},
    {ANAX_U32, ANAX_BOR}, {ANAX_U64, ANAX_BXOR},
};

enum { QUICK_ARITHMETICS = 5 };

struct ladder {
    anax_virtual_job job;
    anax_collective_case call; /* what all calls have in common */
    anax_check_options options;
    size_t rungs;
    size_t first, end;    /* the rungs of the present job */
    size_t *rung_of_rank; /* where each has got to */
    uint64_t last_rung_tasks;
};

static bool is_quick(const struct ladder *ladder)
{
    return ladder->options.flags & ANAX_CHECK_QUICKLY;
}

static int first_power(const struct ladder *ladder)
{
    return is_quick(ladder) ? FIRST_QUICK_POWER : FIRST_POWER;
}

/* A quick job ends with a second call, on ordinary buffers: those take the most tasks, which the
 * budget must see. */
static size_t calls_on_rung(const struct ladder *ladder, size_t rung)
{
    if (ladder->call.collective == ANAX_BARRIER)
        return 3;
    if (is_quick(ladder))
        return rung + 1 == ladder->end ? 2 : 1;
    return 2 * BUFFER_CHOICES;
}

/* The choices vary with the job and the rung, so that a sweep meets them all. */
static uint64_t luck_of(const struct ladder *ladder, size_t rung)
{
    const anax_virtual_job *job = &ladder->job;
    const uint64_t layout = (uint64_t)job->ranks_per_host << 3 | (job->cpus_per_host != 0) << 2 |
                            (job->host_of_rank != NULL) << 1 | (job->group_of_rank != NULL);
    return hash_word(hash_word(hash_word(hash_word(1, (uint64_t)job->ranks), layout), rung), 0);
}

static uint64_t draw(uint64_t *luck, uint64_t bound)
{
    const uint64_t drawn = *luck % bound;
    *luck /= bound;
    return drawn;
}

static anax_collective_case call_at(const struct ladder *ladder, size_t rung, size_t index)
{
    const uint64_t ranks = (uint64_t)ladder->job.ranks;
    uint64_t luck = luck_of(ladder, rung);
    const size_t choices = is_quick(ladder) ? QUICK_ARITHMETICS : LENGTH(arithmetics);
    const struct arithmetic *arithmetic = &arithmetics[(draw(&luck, choices) + index) % choices];
    anax_collective_case call = ladder->call;
    call.type = arithmetic->type;
    call.op = arithmetic->op;
    call.root = (int)((draw(&luck, ranks) + index) % ranks);
    size_t kind = index / 2 % LENGTH(buffer_kinds), is_in_place = index % 2;
    size_t extra = index / BUFFER_CHOICES;
    if (is_quick(ladder)) {
        is_in_place = (draw(&luck, 2) + index) % 2;
        extra = (draw(&luck, 2) + index) % 2;
        kind = index ? 0 : draw(&luck, LENGTH(buffer_kinds));
    } else if (index == draw(&luck, calls_on_rung(ladder, rung))) {
        call.calls = 2; /* the second finds the buffers as the first has left them */
    }
    call.flags = buffer_kinds[kind] | (is_in_place ? ANAX_CASE_IN_PLACE : 0);
    const unsigned shift = dtype_shift(call.type);
    if (ladder->options.sizes)
        call.count = divide_up(ladder->options.sizes[rung], (size_t)1 << shift);
    else
        call.count =
            (rung ? (size_t)1 << ((size_t)first_power(ladder) + rung - 1 - shift) : 0) + extra;
    return call;
}

static anax_status climb(anax_comm *comm, void *context)
{
    struct ladder *ladder = context;
    for (size_t rung = ladder->first; rung < ladder->end; rung++) {
        ladder->rung_of_rank[anax_comm_rank(comm)] = rung;
        for (size_t index = 0; index < calls_on_rung(ladder, rung); index++) {
            const anax_collective_case call = call_at(ladder, rung, index);
            TRY(collective_case_run(comm, &call));
        }
    }
    return ANAX_OK;
}

static void count_task(const anax_task *task, void *context)
{
    struct ladder *ladder = context;
    ladder->last_rung_tasks += task->ended && ladder->rung_of_rank[task->rank] + 1 == ladder->end;
}

/* Sizes that the caller names are all checked, one job each. */
static size_t next_end(const struct ladder *ladder, uint64_t spent)
{
    if (ladder->first == 0 || ladder->options.sizes)
        return MIN(ladder->first + 1, ladder->rungs);
    size_t end = ladder->first;
    for (uint64_t tasks = is_quick(ladder) ? ladder->last_rung_tasks : 2 * ladder->last_rung_tasks;
         end < ladder->rungs && spent + tasks <= ladder->options.max_tasks; tasks *= 2, end++)
        spent += tasks;
    return end;
}

static anax_status check_rungs(struct ladder *ladder, anax_report *report)
{
    for (size_t rung = ladder->first; rung < ladder->end; rung++)
        for (size_t index = 0; index < calls_on_rung(ladder, rung); index++) {
            const anax_collective_case call = call_at(ladder, rung, index);
            TRY(collective_case_check(&call, ladder->job.ranks));
        }
    anax_recording *recording;
    ladder->last_rung_tasks = 0;
    TRY(anax_record_job(&ladder->job, &recording));
    /* That says something of this machine, and nothing of the algorithm. */
    const anax_status status = recording->status == ANAX_ERR_MEMORY
                                   ? anax_recording_status(recording)
                                   : check_into(report, recording);
    anax_recording_destroy(recording);
    return status;
}

static anax_status check_ladder(struct ladder *ladder, anax_report *report)
{
    for (; report->findings.count == 0; ladder->first = ladder->end) {
        ladder->end = next_end(ladder, report->totals.tasks);
        if (ladder->end == ladder->first)
            break;
        TRY(check_rungs(ladder, report));
    }
    return ANAX_OK;
}

static anax_status check_algorithm_name(anax_collective collective, const char *algorithm)
{
    if (!anax_collective_name(collective))
        return REFUSE("%d is not a collective", (int)collective);
    if (!algorithm || strcasecmp(algorithm, "auto") == 0)
        return ANAX_OK;
    TRY(anax_package_load_algorithm(algorithm));
    struct text known = {0};
    const char *name;
    for (int i = 0; (name = anax_algorithm_name(collective, i)); i++) {
        if (strcasecmp(name, algorithm) == 0)
            return ANAX_OK;
        text_add(&known, "%s%s", i ? ", " : "", name);
    }
    return REFUSE("%s has no algorithm \"%.64s\"; it has %s", anax_collective_name(collective),
                  algorithm, known.chars);
}

static anax_status plan(struct ladder *ladder, const anax_check_options *options)
{
    if (options)
        ladder->options = *options;
    const uint64_t pairs = (uint64_t)ladder->job.ranks * (uint64_t)ladder->job.ranks;
    if (!ladder->options.max_tasks)
        ladder->options.max_tasks =
            is_quick(ladder) ? MIN(QUICK_TASKS + QUICK_TASKS_PER_PAIR * pairs, USUAL_TASKS)
                             : USUAL_TASKS;
    if (ladder->options.sizes && ladder->options.size_count == 0)
        return REFUSE("the list of sizes is empty");
    ladder->rungs = ladder->call.collective == ANAX_BARRIER ? 1
                    : ladder->options.sizes                 ? ladder->options.size_count
                                            : (size_t)(2 + LAST_POWER - first_power(ladder));
    ladder->job.size = sizeof ladder->job;
    ladder->job.run = climb;
    ladder->job.recorder = count_task;
    ladder->job.context = ladder;
    if (ladder->job.ranks < 1)
        return REFUSE("the job has %d ranks", ladder->job.ranks);
    ladder->rung_of_rank = calloc((size_t)ladder->job.ranks, sizeof *ladder->rung_of_rank);
    return ladder->rung_of_rank ? ANAX_OK : OUT_OF_MEMORY("the virtual ranks");
}

anax_status anax_check_collective(const anax_virtual_job *ranks, anax_collective collective,
                                  const char *algorithm, const anax_check_options *options,
                                  anax_report **report)
{
    CHECK_SIZED(anax_virtual_job, ranks);
    REQUIRE(report);
    TRY(check_algorithm_name(collective, algorithm));
    anax_report *made;
    TRY(report_create(options, &made));
    struct ladder ladder = {*ranks,
                            .call = {sizeof ladder.call, algorithm, .collective = collective}};
    anax_status status = plan(&ladder, options);
    if (status == ANAX_OK)
        status = check_ladder(&ladder, made);
    free(ladder.rung_of_rank);
    if (status == ANAX_OK)
        *report = made;
    else
        anax_report_destroy(made);
    return status;
}
