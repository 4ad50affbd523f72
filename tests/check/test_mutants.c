/* Breaks the built-in algorithms at random, and has each mutant judged twice: by the checker, and
 * by running it in every order. The two must find the same kinds of fault. */
#include "random.h"
#include "search.h"

#include <anax/tools/check.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MUTANTS_PER_PROGRAM = 12, MOST_STATES = 4000 };

enum mutation { DROP_WAIT, DROP_RECORD, DROP_BOTH, SHIFT_OFFSET, SWAP_PEER, SWAP_ORDER, MUTATIONS };

static const char *const mutation_names[] = {"drop a wait",  "drop a record", "drop both",
                                             "shift offset", "swap a peer",   "swap order"};

struct tally {
    int mutants, harmless;
    int faults[ANAX_FINDING_MISMATCH + 1];
};

struct campaign {
    struct random random;
    struct tally tallies[MUTATIONS];
    int mutants, programs;
    uint64_t states;
};

static int below(struct campaign *campaign, int bound)
{
    return (int)random_below(&campaign->random, (uint64_t)bound);
}

/* ---- Mutations ---- */

static struct program unpack(const anax_recording *recording)
{
    struct program program = {recording, (int)recording->stream_count, .counts = {0}};
    for (int rank = 0; rank < program.ranks; rank++) {
        assert_int_equal(recording_expand(recording, (uint32_t)rank, &program.tasks[rank]),
                         ANAX_OK);
        program.counts[rank] = (int)recording->streams[rank].task_count;
    }
    return program;
}

static void pack(const struct program *program, anax_recording *recording)
{
    for (int rank = 0; rank < program->ranks; rank++)
        assert_int_equal(recording_replace(recording, (uint32_t)rank, program->tasks[rank],
                                           (size_t)program->counts[rank]),
                         ANAX_OK);
}

static void free_program(const struct program *program)
{
    for (int rank = 0; rank < program->ranks; rank++)
        free(program->tasks[rank]);
}

static void drop(struct program *program, int rank, int index)
{
    struct recorded_task *task = &program->tasks[rank][index];
    memmove(task, task + 1, (size_t)(--program->counts[rank] - index) * sizeof *task);
}

static bool waits(const struct recorded_task *task)
{
    return task->kind == RECORDED_WAIT || task->kind == RECORDED_TAKE;
}

static bool signals(const struct recorded_task *task)
{
    return task->kind == RECORDED_RECORD || task->kind == RECORDED_POST;
}

/* Nothing is left waiting or over, so only the order or the data that they carried is lost. */
static bool drop_both(struct program *program, int rank, int index)
{
    const struct recorded_task wait = program->tasks[rank][index];
    for (int i = 0; waits(&wait) && wait.peer != rank && i < program->counts[wait.peer]; i++) {
        const struct recorded_task *signal = &program->tasks[wait.peer][i];
        if (signal->kind == (wait.kind == RECORDED_WAIT ? RECORDED_RECORD : RECORDED_POST) &&
            signal->peer == rank && signal->index == wait.index && signal->number == wait.number) {
            drop(program, wait.peer, i);
            drop(program, rank, index);
            return true;
        }
    }
    return false;
}

static struct recorded_operand *pick_data(struct campaign *campaign, const struct program *program,
                                          const struct recorded_task *task)
{
    const int count = (int)(task->source_count + task->destination_count);
    struct recorded_operand *operand = count ? &task->operands[below(campaign, count)] : NULL;
    return operand && is_data(program->recording, operand) ? operand : NULL;
}

static bool shift_offset(struct campaign *campaign, const struct program *program,
                         const struct recorded_task *task)
{
    struct recorded_operand *operand = pick_data(campaign, program, task);
    if (!operand)
        return false;
    const uint64_t distance = below(campaign, 2) ? operand->bytes : grain_of(program);
    operand->offset += distance <= operand->offset && below(campaign, 2) ? -distance : distance;
    return true;
}

/* Of a channel, or of the scratch window that a move uses. */
static bool swap_peer(struct campaign *campaign, const struct program *program,
                      struct recorded_task *task)
{
    const int step = 1 + below(campaign, program->ranks - 1);
    if (waits(task) || signals(task)) {
        task->peer = (task->peer + step) % program->ranks;
        return true;
    }
    const anax_recording *recording = program->recording;
    struct recorded_operand *operand = pick_data(campaign, program, task);
    for (uint32_t i = 0; operand && i < recording->memory_count; i++) {
        const struct recorded_memory *own = &recording->memories[operand->memory];
        if (own->kind == RECORDED_SCRATCH && recording->memories[i].kind == RECORDED_SCRATCH &&
            recording->memories[i].rank == (own->rank + step) % program->ranks) {
            operand->memory = i;
            return true;
        }
    }
    return false;
}

static bool is_bracket(const struct recorded_task *task)
{
    return task->kind == RECORDED_BEGIN || task->kind == RECORDED_END;
}

/* Returns false if the task that it picked does not lend itself to the mutation. */
static bool try_to_mutate(struct campaign *campaign, struct program *program,
                          enum mutation mutation)
{
    const int rank = below(campaign, program->ranks),
              index = below(campaign, program->counts[rank]);
    struct recorded_task *task = &program->tasks[rank][index];
    switch (mutation) {
    case DROP_WAIT:
    case DROP_RECORD:
        if (mutation == DROP_WAIT ? !waits(task) : !signals(task))
            return false;
        drop(program, rank, index);
        return true;
    case DROP_BOTH:
        return drop_both(program, rank, index);
    case SHIFT_OFFSET:
        return shift_offset(campaign, program, task);
    case SWAP_PEER:
        return swap_peer(campaign, program, task);
    default:
        if (is_bracket(task) || is_bracket(task + 1))
            return false;
        const struct recorded_task first = *task;
        task[0] = task[1];
        task[1] = first;
        return true;
    }
}

/* ---- Judging ---- */

#define BIT(kind) (1U << ANAX_FINDING_##kind)

/* After one of these, what the program computes is not defined, so the two need not agree on it. */
static unsigned comparable(unsigned faults)
{
    if (faults & BIT(MISMATCH)) /* the communicator fails there */
        return BIT(MISMATCH);
    if (faults & (BIT(RACE) | BIT(OUT_OF_BOUNDS)))
        faults &= ~(BIT(WRONG_RESULT) | BIT(UNWRITTEN_READ));
    return faults;
}

static void judge(const anax_recording *recording, const struct outcome *outcome, const char *what)
{
    anax_report *report;
    const anax_finding *finding;
    unsigned found = 0;
    assert_int_equal(anax_check_recording(recording, NULL, &report), ANAX_OK);
    for (int i = 0; (finding = anax_report_finding(report, i)); i++)
        found |= 1U << finding->kind;
    /* The checker does not look past a deadlock. */
    const unsigned expected =
        outcome->lacks_room && (found & BIT(DEADLOCK)) ? outcome->faults & found : outcome->faults;
    if (anax_report_verdict(report) !=
            (outcome->faults ? ANAX_VERDICT_FINDING : ANAX_VERDICT_PASS) ||
        comparable(found) != comparable(expected)) {
        anax_report_print(report, stderr, 0);
        fail_msg("%s: the checker finds kinds %#x, and the search %#x", what, found,
                 outcome->faults);
    }
    anax_report_destroy(report);
}

static void try_mutant(struct campaign *campaign, anax_recording *recording, enum mutation mutation,
                       const char *name)
{
    struct program mutant = unpack(recording);
    bool is_mutated = false;
    for (int attempt = 0; attempt < 50 && !is_mutated; attempt++)
        is_mutated = try_to_mutate(campaign, &mutant, mutation);

    if (is_mutated) {
        /* Fewer waits allow more states than the original has. */
        const struct outcome outcome = search_schedules(&mutant, 32 * MOST_STATES);
        assert_false(outcome.is_too_large);
        char what[256];
        snprintf(what, sizeof what, "mutant %d (%s) of %s", campaign->mutants++,
                 mutation_names[mutation], name);
        pack(&mutant, recording);
        judge(recording, &outcome, what);
        struct tally *tally = &campaign->tallies[mutation];
        tally->mutants++;
        tally->harmless += !outcome.faults;
        for (size_t kind = 0; kind < LENGTH(tally->faults); kind++)
            tally->faults[kind] += (int)(comparable(outcome.faults) >> kind & 1);
        campaign->states += outcome.states;
    }
    free_program(&mutant);
}

/* Returns whether the program was small enough. */
static bool try_program(struct campaign *campaign, anax_recording *recording, const char *name)
{
    for (uint32_t rank = 0; rank < recording->stream_count; rank++)
        if (recording->streams[rank].task_count > SEARCH_MOST_TASKS)
            return false;
    const struct program original = unpack(recording);
    const struct outcome outcome = search_schedules(&original, MOST_STATES);
    if (!outcome.is_too_large) {
        assert_int_equal(outcome.faults, 0);
        judge(recording, &outcome, name);
        campaign->programs++;
    }
    for (int i = 0; !outcome.is_too_large && i < MUTANTS_PER_PROGRAM; i++) {
        try_mutant(campaign, recording, (enum mutation)(i % MUTATIONS), name);
        pack(&original, recording);
    }
    free_program(&original);
    return !outcome.is_too_large;
}

static bool try_case(struct campaign *campaign, anax_collective collective, const char *algorithm)
{
    static const uint32_t buffers[] = {0, ANAX_CASE_SHAREABLE, ANAX_CASE_MIXED};
    /* The larger ones go in several chunks, or several times round the slots. */
    static const size_t counts[] = {2, 6, 96, 3 * 4096, 6 * 16384, 12 * 16384};
    const int ranks = 2 + below(campaign, SEARCH_MOST_RANKS - 1);
    const anax_virtual_job job = {
        .size = sizeof job, .ranks = ranks, .ranks_per_host = below(campaign, 4) ? 0 : 2};
    anax_collective_case call = {sizeof call, algorithm, .collective = collective,
                                 .type = ANAX_I32};
    call.count = counts[below(campaign, LENGTH(counts))];
    call.op = below(campaign, 2) ? ANAX_SUM : ANAX_AVG;
    call.root = below(campaign, ranks);
    call.calls = 1 + below(campaign, SEARCH_MOST_CALLS);
    call.flags = buffers[below(campaign, LENGTH(buffers))];
    call.flags |= below(campaign, 2) ? ANAX_CASE_IN_PLACE : 0;
    char name[160];
    snprintf(name, sizeof name, "%s by %s (%d ranks, count %zu, %d calls, flags %#x)",
             anax_collective_name(collective), algorithm, ranks, call.count, call.calls,
             call.flags);
    anax_recording *recording;
    assert_int_equal(anax_record_collective(&job, &call, &recording), ANAX_OK);
    const bool is_done = try_program(campaign, recording, name);
    anax_recording_destroy(recording);
    return is_done;
}

static void print_tallies(const struct campaign *campaign)
{
    print_message("%d mutants of %d programs, %llu states\n", campaign->mutants, campaign->programs,
                  (unsigned long long)campaign->states);
    for (int mutation = 0; mutation < MUTATIONS; mutation++) {
        const struct tally *tally = &campaign->tallies[mutation];
        print_message("%-14s %5d: harmless %d", mutation_names[mutation], tally->mutants,
                      tally->harmless);
        for (anax_finding_kind kind = 0; kind < LENGTH(tally->faults); kind++)
            if (tally->faults[kind])
                print_message(", %s %d", anax_finding_kind_name(kind), tally->faults[kind]);
        print_message("\n");
    }
}

static int rounds = 3;

static void checker_and_search_agree(void **state)
{
    (void)state;
    struct campaign campaign = {random_seeded(8), .mutants = 0};
    const char *algorithm;
    for (int round = 0; round < rounds; round++)
        for (anax_collective collective = 0; anax_collective_name(collective); collective++)
            for (int i = 0; (algorithm = anax_algorithm_name(collective, i)); i++)
                for (int attempt = 0; !try_case(&campaign, collective, algorithm); attempt++)
                    assert_in_range(attempt, 0, 100);
    print_tallies(&campaign);
    assert_true(campaign.mutants >= 500 * rounds);
    /* Agreement says little unless every answer comes up. */
    assert_true(campaign.tallies[SWAP_ORDER].harmless > 0);
    assert_true(campaign.tallies[DROP_RECORD].faults[ANAX_FINDING_DEADLOCK] > 0);
    assert_true(campaign.tallies[DROP_BOTH].faults[ANAX_FINDING_RACE] > 0);
    assert_true(campaign.tallies[SHIFT_OFFSET].faults[ANAX_FINDING_WRONG_RESULT] > 0);
    assert_true(campaign.tallies[SHIFT_OFFSET].faults[ANAX_FINDING_OUT_OF_BOUNDS] > 0);
    assert_true(campaign.tallies[SHIFT_OFFSET].faults[ANAX_FINDING_UNWRITTEN_READ] > 0);
}

/* An argument sets how many programs each algorithm gets. */
int main(int argc, char **argv)
{
    const char *sanitizer = getenv("ANAX_TEST_SANITIZE");
    if (argc > 1)
        rounds = (int)strtol(argv[1], NULL, 10);
    else if (sanitizer && *sanitizer)
        rounds = 1;
    const struct CMUnitTest tests[] = {cmocka_unit_test(checker_and_search_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
