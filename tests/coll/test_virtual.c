/* The algorithms on virtual ranks. No data moves, so the recording is what gets checked: the tasks
 * write every byte of the result and nothing else of the caller's, stay off other hosts' memory,
 * and leave no post or record behind. */
#include "survey.h"

#include <stdlib.h>
#include <string.h>

struct span {
    const char *start, *end;
};

struct witness {
    struct call call;
    struct span *writes; /* to the result, by any rank */
    size_t write_count, capacity;
};

struct play {
    int ranks, per_host;
    void (*script)(struct play *play, anax_comm *comm);
    struct witness *witnesses;
    long posts, takes, records, waits;
};

static bool touches(const struct buffer *buffer, struct span span)
{
    return ranges_overlap(buffer->allocation, buffer->allocated_bytes, span.start,
                          (size_t)(span.end - span.start));
}

static void remember(struct witness *witness, struct span span)
{
    if (witness->write_count == witness->capacity) {
        witness->capacity = 2 * witness->capacity + 16;
        struct span *grown = realloc(witness->writes, witness->capacity * sizeof *grown);
        EXPECT(grown);
        witness->writes = grown;
    }
    witness->writes[witness->write_count++] = span;
}

static void see_operand(struct play *play, int rank, const char *address, size_t bytes,
                        bool is_written)
{
    const int owner = anax_address_locate(address).rank;
    if (owner < 0 || bytes == 0)
        return;
    EXPECT_THAT(owner / play->per_host == rank / play->per_host,
                "rank %d touches the memory of rank %d, on another host", rank, owner);
    struct witness *witness = &play->witnesses[owner];
    const struct span span = {address, address + bytes};
    const struct buffer *send = &witness->call.send, *recv = &witness->call.recv;
    const struct buffer *buffer = touches(send, span) ? send : touches(recv, span) ? recv : NULL;
    if (!buffer)
        return;
    EXPECT_THAT(owner == rank || buffer->is_shareable,
                "rank %d touches the ordinary memory of rank %d", rank, owner);
    if (is_written)
        remember(witness, span);
}

static void see_task(const anax_task *task, void *context)
{
    struct play *play = context;
    if (!task->ended)
        return;
    play->posts += task->kind == ANAX_TASK_POST;
    play->takes += task->kind == ANAX_TASK_TAKE;
    play->records += task->kind == ANAX_TASK_RECORD && task->peer >= 0;
    play->waits += task->kind == ANAX_TASK_WAIT && task->peer >= 0;
    const anax_move_spec *move = task->move;
    if (!move)
        see_operand(play, task->rank, task->payload.address, task->payload.bytes,
                    task->kind == ANAX_TASK_TAKE);
    for (int i = 0; move && i < move->source_count; i++)
        see_operand(play, task->rank, move->sources[i].address,
                    move->count * element_bytes(move->sources[i].type), false);
    for (int i = 0; move && i < move->destination_count; i++)
        see_operand(play, task->rank, move->destinations[i].address,
                    move->count * element_bytes(move->destinations[i].type), true);
}

static int compare_spans(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    return (x->start > y->start) - (x->start < y->start);
}

static size_t bytes_covered(struct witness *witness)
{
    if (witness->write_count)
        qsort(witness->writes, witness->write_count, sizeof(struct span), compare_spans);
    size_t covered = 0;
    const char *end = NULL;
    for (size_t i = 0; i < witness->write_count; i++) {
        const struct span span = witness->writes[i];
        if (!end || span.end > end) {
            covered += (size_t)(span.end - (end && end > span.start ? end : span.start));
            end = span.end;
        }
    }
    return covered;
}

/* If adding the result's blocks to the writes covers no more, they were written; if the two
 * together are no larger than the blocks, nothing else was. */
static void check_writes(struct witness *witness)
{
    const struct call *call = &witness->call;
    const size_t written = bytes_covered(witness);
    size_t result_bytes = 0, already_there = 0;
    for (int block = 0; block < call->recv.blocks; block++) {
        const size_t bytes = call->recv.counts[block] * element_bytes(call->trial.type);
        if (bytes == 0)
            continue;
        const char *start = block_data(call, &call->recv, block);
        remember(witness, (struct span){start, start + bytes});
        result_bytes += bytes;
        const bool stays = !is_reduction(call->trial.collective) || call->trial.ranks == 1;
        if (call->is_in_place && stays && (call->recv.blocks == 1 || block == call->rank))
            already_there = bytes;
    }
    EXPECT_EQ(bytes_covered(witness), result_bytes);
    EXPECT_THAT(written >= result_bytes - already_there, "only %zu of %zu bytes were written",
                written, result_bytes);
    witness->write_count = 0;
}

static void rehearse(struct play *play, anax_comm *comm, const struct trial *trial)
{
    struct witness *witness = &play->witnesses[anax_comm_rank(comm)];
    anax_stream *stream = NULL;
    call_prepare_virtual(&witness->call, comm, trial);
    if (trial->is_queued)
        EXPECT_OK(anax_stream_create(&stream));
    EXPECT_OK(issue(comm, &witness->call.arguments, stream));
    EXPECT_OK(anax_stream_destroy(stream));
    check_writes(witness);
    call_finish(&witness->call, RESULT_IS_RIGHT);
}

static anax_status act(anax_comm *comm, void *context)
{
    struct play *play = context;
    play->script(play, comm);
    return ANAX_OK;
}

static void stage(struct rank *self)
{
    struct play play = *(const struct play *)self->context;
    play.witnesses = calloc((size_t)play.ranks, sizeof *play.witnesses);
    EXPECT(play.witnesses);
    const anax_virtual_job job = {
        sizeof job, act, &play, see_task, .ranks = play.ranks, .ranks_per_host = play.per_host};
    EXPECT_OK(anax_virtual_run(&job));
    EXPECT(play.ranks == 1 || play.posts > 0);
    EXPECT_EQ(play.takes, play.posts);
    EXPECT_EQ(play.waits, play.records);
    for (int rank = 0; rank < play.ranks; rank++)
        free(play.witnesses[rank].writes);
    free(play.witnesses);
}

static void perform(int ranks, int per_host, void (*script)(struct play *, anax_comm *))
{
    RUN_JOB(.ranks = 1, .run = stage, .context = &(struct play){ranks, per_host, .script = script},
            .without_comm = true);
}

static void every_algorithm(struct play *play, anax_comm *comm)
{
    static const size_t most_bytes[] = {1, 100, 64 * KIB, 10 * MIB};
    struct random random = random_seeded((uint64_t)play->ranks);
    for (struct forced forced = {0}; force_next(comm, &forced);)
        for (size_t i = 0; i < LENGTH(most_bytes); i++) {
            struct trial trial = random_trial(&random, forced.collective, play->ranks);
            trial.count = count_for_vector(&trial, random_below(&random, most_bytes[i]));
            rehearse(play, comm, &trial);
        }
}

static void every_algorithm_past_4_gib(struct play *play, anax_comm *comm)
{
    struct random random = random_seeded(0);
    for (struct forced forced = {0}; force_next(comm, &forced);) {
        struct trial trial = random_trial(&random, forced.collective, play->ranks);
        trial.type = ANAX_U8;
        trial.spread = EVEN;
        trial.count = count_for_vector(&trial, 4 * GIB + 17);
        rehearse(play, comm, &trial);
    }
}

static bool is_logarithmic(const char *name)
{
    return strstr(name, "halving") || strstr(name, "doubling") || !strcmp(name, "binomial") ||
           !strcmp(name, "bruck") || !strcmp(name, "hierarchical") || !strcmp(name, "two_level");
}

static void logarithmic_algorithms(struct play *play, anax_comm *comm)
{
    struct random random = random_seeded(0);
    for (struct forced forced = {0}; force_next(comm, &forced);) {
        struct trial trial = random_trial(&random, forced.collective, play->ranks);
        trial.count = count_for_vector(&trial, 20 * KIB);
        if (is_logarithmic(forced.name))
            rehearse(play, comm, &trial);
    }
}

static void all_algorithms_run_on_one_virtual_host(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= SCALED(9, 5, 5); ranks++)
        perform(ranks, ranks, every_algorithm);
}

static void all_algorithms_run_on_several_virtual_hosts(void **state)
{
    (void)state;
    perform(2, 1, every_algorithm);
    perform(7, 3, every_algorithm);
    perform(SCALED(20, 10, 10), 9, every_algorithm);
}

static void all_algorithms_reach_past_4_gib(void **state)
{
    (void)state;

    perform(2, 2, every_algorithm_past_4_gib);
}

static void logarithmic_algorithms_run_on_over_1000_ranks(void **state)
{
    (void)state;

    perform(SCALED(1031, 259, 259), 48, logarithmic_algorithms);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_algorithms_run_on_one_virtual_host),
        cmocka_unit_test(all_algorithms_run_on_several_virtual_hosts),
        cmocka_unit_test(all_algorithms_reach_past_4_gib),
        cmocka_unit_test(logarithmic_algorithms_run_on_over_1000_ranks),
    };
    if (UNDER_TSAN) {
        print_message("virtual ranks share one thread, so TSan has nothing to find\n");
        return EXIT_SKIPPED;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
