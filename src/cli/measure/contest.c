#include "measure/contest.h"

#include "common/report.h"
#include "measure/rules.h"
#include "measure/timing.h"

#include <string.h>

enum { MOST_ENTRANTS = 32, PROBE_CALLS = 2, MOST_CALLS = 500 };

/* A rival this many times slower than the automatic choice is not worth the rounds. */
static const double hopeless = 2.0;

struct entrant {
    const char *name;
    struct timing probe[MEMORY_KINDS];
    struct ratios ratios;
};

struct contest {
    struct workload *workloads[MEMORY_KINDS];
    struct entrant entrants[MOST_ENTRANTS]; /* the automatic choice comes first */
    int count;
};

/* The first call after a switch finds the caches as another algorithm left them. */
static struct timing take_turn(const struct workload *workload, const char *name, int calls)
{
    require(workload_force_algorithm(workload, name));
    timing_warm_up(workload, 1);
    return timing_measure(workload, calls);
}

static void audition(struct contest *contest, const char *name)
{
    struct entrant *entrant = &contest->entrants[contest->count];
    const struct entrant *automatic = &contest->entrants[0];

    entrant->name = name;
    for (int kind = 0; kind < MEMORY_KINDS; kind++) {
        entrant->probe[kind] = take_turn(contest->workloads[kind], name, PROBE_CALLS);
        if (entrant->probe[kind].min_ns > hopeless * automatic->probe[kind].min_ns)
            return;
    }
    contest->count++;
}

/* Deterministic mode, for one, rules some algorithms out. */
static bool is_allowed(const struct workload *workload, const char *name)
{
    const char *used;

    return workload_force_algorithm(workload, name) == ANAX_OK &&
           workload_algorithm(workload, &used) == ANAX_OK;
}

static void gather_entrants(struct contest *contest)
{
    const struct workload *workload = contest->workloads[0];
    anax_collective collective = (anax_collective)workload->spec.operation;
    const char *automatic;
    const char *name;

    require(workload_force_algorithm(workload, NULL));
    require(workload_algorithm(workload, &automatic));
    audition(contest, automatic);
    for (int i = 0; (name = anax_algorithm_name(collective, i)); i++) {
        if (contest->count < MOST_ENTRANTS && strcmp(name, automatic) != 0 &&
            is_allowed(workload, name))
            audition(contest, name);
    }
}

/* Each round starts with another entrant, so that drift favours none. */
static void play_round(struct contest *contest, int kind, int round, double turn_ns)
{
    double times[MOST_ENTRANTS] = {0};

    for (int turn = 0; turn < contest->count; turn++) {
        int i = (round + turn) % contest->count;
        const struct entrant *entrant = &contest->entrants[i];
        int calls = timing_calls_within(&entrant->probe[kind], turn_ns, 1, MOST_CALLS);
        times[i] = take_turn(contest->workloads[kind], entrant->name, calls).median_ns;
    }
    for (int i = 0; i < contest->count; i++)
        contest->entrants[i].ratios.of[kind][round] = times[i] / times[0];
}

static const char *pick_winner(const struct contest *contest)
{
    const struct entrant *best = NULL;

    for (int i = 1; i < contest->count; i++) {
        const struct entrant *entrant = &contest->entrants[i];
        if (rules_clear_win(&entrant->ratios) &&
            (!best || rules_score(&entrant->ratios) < rules_score(&best->ratios)))
            best = entrant;
    }
    return best ? best->name : NULL;
}

struct contest_result contest_run(anax_comm *comm, const struct workload_spec *spec,
                                  const struct buffers *buffers, double budget_ns)
{
    struct contest contest = {0};

    for (int kind = 0; kind < MEMORY_KINDS; kind++)
        contest.workloads[kind] = workload_create(comm, spec, &buffers[kind]);
    gather_entrants(&contest);

    int turns = RULES_ROUNDS * MEMORY_KINDS * contest.count;
    for (int round = 0; round < RULES_ROUNDS && contest.count > 1; round++) {
        for (int kind = 0; kind < MEMORY_KINDS; kind++)
            play_round(&contest, kind, round, budget_ns / turns);
    }

    for (int kind = 0; kind < MEMORY_KINDS; kind++)
        workload_destroy(contest.workloads[kind]);
    /* A turn is at least two calls. */
    double turn_ns = 2 * contest.entrants[0].probe[MEMORY_MALLOC].cycle_ns;
    return (struct contest_result){pick_winner(&contest), turns * turn_ns};
}
