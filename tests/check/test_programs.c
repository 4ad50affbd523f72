/* Random programs of several ranks and streams. Each is run on virtual ranks and checked, and its
 * text is also searched in every order, with counters that any stream may raise or consume.
 *
 * A pass must mean that no order goes wrong, and a finding that one does. */
#include "base/common.h"
#include "random.h"
#include "verdicts.h"

#include <stdlib.h>
#include <string.h>

enum { RANKS = 3, LANES = 3, CELLS = 2, NOTIFIES = 2, MOST_STEPS = 16 };
enum { CELL_BYTES = 8, SEEN_SLOTS = 1 << 16 };

enum action { READ, WRITE, FLUSH, RECORD, WAIT, RECORD_HERE, WAIT_HERE, SYNCHRONIZE };

/* Lane 0 is a rank's own thread, and the others are its queues. */
struct step {
    enum action action;
    int rank, lane;
    int peer;  /* whose window or notify; the lane for SYNCHRONIZE */
    int index; /* of the cell or the notify */
};

struct script {
    struct step steps[MOST_STEPS];
    int count;
};

static int below(struct random *random, int bound)
{
    return (int)random_below(random, (uint64_t)bound);
}

/* Records mostly come with a wait, and half of the work is on one cell, or little would happen. */
static struct script write_script(struct random *random)
{
    struct script script = {.count = 0};
    const int length = 4 + below(random, MOST_STEPS - 5), lanes = 1 + below(random, LANES);
    const int ranks = 1 + below(random, RANKS);
    struct step step = {READ, 0, 0, 0, 0};
    while (script.count < length) {
        if (below(random, 6) == 0)
            step = (struct step){READ, below(random, ranks), below(random, lanes), 0, 0};
        step.peer = below(random, 2) ? 0 : below(random, ranks);
        step.index = below(random, 4) == 0;
        static const enum action actions[] = {READ,  READ,   WRITE,  WRITE,       WRITE,
                                              FLUSH, RECORD, RECORD, RECORD_HERE, SYNCHRONIZE};
        step.action = actions[below(random, LENGTH(actions))];
        if (step.action == SYNCHRONIZE) {
            step.peer = step.lane ? step.lane : 1 + below(random, LANES - 1);
            step.lane = 0;
        }
        script.steps[script.count++] = step;
        if (step.action != RECORD && step.action != RECORD_HERE)
            continue;
        step = step.action == RECORD
                   ? (struct step){WAIT, step.peer, below(random, lanes), step.rank, step.index}
                   : (struct step){WAIT_HERE, step.rank, below(random, lanes), 0, step.index};
        /* An early wait may close a cycle. */
        const int at = below(random, 8) ? script.count : below(random, script.count);
        memmove(&script.steps[at + 1], &script.steps[at],
                (size_t)(script.count++ - at) * sizeof step);
        script.steps[at] = step;
    }
    return script;
}

/* ---- On virtual ranks ---- */

static anax_status perform(anax_comm *comm, void *context)
{
    const struct script *script = context;
    const int rank = anax_comm_rank(comm);
    anax_stream *streams[LANES] = {NULL};
    anax_notify *notifies[NOTIFIES];
    anax_window *window;
    char *part, *own;
    anax_window_create(comm, CELLS * CELL_BYTES, &window);
    anax_virtual_buffer(comm, LANES * CELL_BYTES, 0, (void **)&own);
    anax_window_address(window, rank, (void **)&part);
    anax_declare_store(part, CELLS * CELL_BYTES, NULL);
    anax_barrier(comm, NULL);
    for (int i = 1; i < LANES; i++)
        anax_stream_create(&streams[i]);
    for (int i = 0; i < NOTIFIES; i++)
        anax_notify_create(&notifies[i]);
    for (const struct step *step = script->steps; step < script->steps + script->count; step++) {
        if (step->rank != rank)
            continue;
        anax_stream *stream = streams[step->lane];
        anax_channel *channel;
        anax_channel_get(comm, step->peer, 0, &channel);
        anax_window_address(window, step->peer, (void **)&part);
        char *cell = part + step->index * CELL_BYTES, *mine = own + step->lane * CELL_BYTES;
        if (step->action == READ || step->action == WRITE)
            anax_copy(step->action == READ ? mine : cell, step->action == READ ? cell : mine,
                      CELL_BYTES, stream);
        else if (step->action == FLUSH)
            anax_channel_flush(channel, stream);
        else if (step->action == RECORD)
            anax_channel_record(channel, step->index, stream);
        else if (step->action == WAIT)
            anax_channel_wait(channel, step->index, 0, stream);
        else if (step->action == RECORD_HERE)
            anax_notify_record(notifies[step->index], stream);
        else if (step->action == WAIT_HERE)
            anax_notify_wait(notifies[step->index], 0, stream);
        else
            anax_stream_synchronize(streams[step->peer]);
    }
    for (int i = 1; i < LANES; i++)
        anax_stream_destroy(streams[i]);
    for (int i = 0; i < NOTIFIES; i++)
        anax_notify_destroy(notifies[i]);
    return ANAX_OK;
}

/* ---- In every order ---- */

struct state {
    uint16_t done, in_flight;      /* a bit for each step */
    int8_t unconsumed[MOST_STEPS]; /* records, oldest first; then -1 */
};

struct search {
    const struct script *script;
    uint64_t seen[SEEN_SLOTS];
    size_t states;
    bool has_race, has_deadlock;
};

static bool is_same_stream(const struct step *a, const struct step *b)
{
    return a->rank == b->rank && a->lane == b->lane;
}

static bool answers(const struct step *record, const struct step *wait)
{
    if (wait->action == WAIT_HERE)
        return record->action == RECORD_HERE && record->rank == wait->rank &&
               record->index == wait->index;
    return record->action == RECORD && record->rank == wait->peer && record->peer == wait->rank &&
           record->index == wait->index;
}

/* Its place among the unconsumed records, or -1. */
static int answer_to(const struct script *script, const struct state *state,
                     const struct step *wait)
{
    for (int i = 0; state->unconsumed[i] >= 0; i++)
        if (answers(&script->steps[state->unconsumed[i]], wait))
            return i;
    return -1;
}

/* A queued step has been issued once the rank's thread is past it. */
static bool can_run(const struct script *script, const struct state *state, int index)
{
    const struct step *step = &script->steps[index];
    if (state->done >> index & 1)
        return false;
    for (int i = 0; i < index; i++) {
        const struct step *before = &script->steps[i];
        if (!(state->done >> i & 1) && before->rank == step->rank &&
            (before->lane == 0 || before->lane == step->lane ||
             (step->action == SYNCHRONIZE && before->lane == step->peer)))
            return false;
    }
    return (step->action != WAIT && step->action != WAIT_HERE) ||
           answer_to(script, state, step) >= 0;
}

static void land_writes_before(const struct script *script, struct state *state, int index)
{
    const struct step *signal = &script->steps[index];
    for (int i = 0; i < index; i++)
        if (is_same_stream(&script->steps[i], signal) && script->steps[i].peer == signal->peer)
            state->in_flight &= (uint16_t) ~(1U << i);
}

static struct state after(const struct script *script, struct state state, int index)
{
    const struct step *step = &script->steps[index];
    state.done |= (uint16_t)(1U << index);
    if (step->action == WRITE && step->peer != step->rank) {
        state.in_flight |= (uint16_t)(1U << index);
    } else if (step->action == FLUSH) {
        land_writes_before(script, &state, index);
    } else if (step->action == RECORD || step->action == RECORD_HERE) {
        *(int8_t *)memchr(state.unconsumed, -1, MOST_STEPS) = (int8_t)index;
    } else if (step->action == WAIT || step->action == WAIT_HERE) {
        const int at = answer_to(script, &state, step);
        if (step->action == WAIT)
            land_writes_before(script, &state, state.unconsumed[at]);
        memmove(&state.unconsumed[at], &state.unconsumed[at + 1], (size_t)(MOST_STEPS - 1 - at));
    }
    return state;
}

static bool conflict(const struct step *a, const struct step *b)
{
    return a->action <= WRITE && b->action <= WRITE && (a->action == WRITE || b->action == WRITE) &&
           a->peer == b->peer && a->index == b->index && !is_same_stream(a, b);
}

static bool is_new(struct search *search, const struct state *state)
{
    uint64_t digest = random_mix((uint64_t)state->done << 16 | state->in_flight);
    for (int i = 0; state->unconsumed[i] >= 0; i++)
        digest = random_mix(digest + (uint64_t)state->unconsumed[i] + 1);
    digest |= 1;
    size_t slot = digest >> 1;
    for (; search->seen[slot % SEEN_SLOTS]; slot++)
        if (search->seen[slot % SEEN_SLOTS] == digest)
            return false;
    assert_true(++search->states < SEEN_SLOTS / 2);
    search->seen[slot % SEEN_SLOTS] = digest;
    return true;
}

static void explore(struct search *search, const struct state *state)
{
    const struct script *script = search->script;
    if (!is_new(search, state))
        return;
    unsigned ready = 0;
    for (int i = 0; i < script->count; i++)
        ready |= (unsigned)can_run(script, state, i) << i;
    search->has_deadlock |= !ready && state->done != (1U << script->count) - 1;
    for (int i = 0; i < script->count; i++) {
        if (!(ready >> i & 1))
            continue;
        for (int j = 0; j < script->count; j++)
            search->has_race |= (ready | state->in_flight) >> j & 1 &&
                                conflict(&script->steps[i], &script->steps[j]);
        const struct state next = after(script, *state, i);
        explore(search, &next);
    }
}

/* ---- The two together ---- */

static void print_script(const struct script *script)
{
    static const char *const actions[] = {"read", "write",       "flush",     "record",
                                          "wait", "record here", "wait here", "synchronize"};
    for (const struct step *step = script->steps; step < script->steps + script->count; step++)
        print_error("rank %d, lane %d: %s %d, %d\n", step->rank, step->lane, actions[step->action],
                    step->peer, step->index);
}

static bool agrees(const anax_report *report, const struct search *search)
{
    bool has_race = false, has_deadlock = false, has_timing = false;
    const anax_finding *finding;
    for (int i = 0; (finding = anax_report_finding(report, i)); i++) {
        has_race |= !finding->doubt && finding->kind == ANAX_FINDING_RACE;
        has_deadlock |= !finding->doubt && finding->kind == ANAX_FINDING_DEADLOCK;
        has_timing |= finding->kind == ANAX_FINDING_TIMING;
    }
    if ((has_race && !search->has_race) || (has_deadlock && !search->has_deadlock))
        return false;
    if (has_timing)
        return true;
    /* A deadlock may fail the job before its other streams have got to their race. */
    if (search->has_deadlock)
        return has_deadlock;
    return search->has_race ? has_race : anax_report_verdict(report) == ANAX_VERDICT_PASS;
}

static int programs = 1500;

static void verdicts_agree_with_every_order(void **unused)
{
    (void)unused;
    static struct search search;
    struct random random = random_seeded(3);
    int verdicts[ANAX_VERDICT_INCONCLUSIVE + 1] = {0};
    for (int i = 0; i < programs; i++) {
        struct script script = write_script(&random);
        struct state start = {0, 0, {0}};
        memset(start.unconsumed, -1, sizeof start.unconsumed);
        memset(&search, 0, sizeof search);
        search.script = &script;
        explore(&search, &start);
        const anax_virtual_job job = {sizeof job, perform, &script, .ranks = RANKS};
        anax_report *report;
        assert_int_equal(anax_check_job(&job, NULL, &report), ANAX_OK);
        if (!agrees(report, &search)) {
            print_script(&script);
            anax_report_print(report, stderr, 0);
            fail_msg("program %d: race %d, deadlock %d", i, search.has_race, search.has_deadlock);
        }
        verdicts[anax_report_verdict(report)]++;
        anax_report_destroy(report);
    }
    print_message("%d pass, %d have a finding, %d are inconclusive\n", verdicts[0], verdicts[1],
                  verdicts[2]);
    for (size_t i = 0; i < LENGTH(verdicts); i++)
        assert_true(verdicts[i] > programs / 200);
}

/* An argument sets how many programs there are. */
int main(int argc, char **argv)
{
    const char *sanitizer = getenv("ANAX_TEST_SANITIZE");
    if (argc > 1)
        programs = (int)strtol(argv[1], NULL, 10);
    else if (sanitizer && *sanitizer)
        programs = 300;
    const struct CMUnitTest tests[] = {cmocka_unit_test(verdicts_agree_with_every_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
