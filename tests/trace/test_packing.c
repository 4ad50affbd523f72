/* Whatever goes into a stream comes out of it, and loops take little room. */
#include "engine/fixtures.h"

#include "tools/recording/building.h"

#include <stdlib.h>

enum { MOST_TASKS = 4000, OPERANDS = 3, LONGEST_LOOP = 40 };

struct script {
    size_t count;
    struct recorded_task tasks[MOST_TASKS];
    struct recorded_operand operands[MOST_TASKS][OPERANDS];
};

/* Few different values, so that unrelated tasks often look like a loop. Some carry past 32 bits. */
static void add_task(struct script *script, uint64_t seed, uint64_t turn)
{
    static const uint8_t kinds[] = {RECORDED_POST, RECORDED_TAKE, RECORDED_CALL, RECORDED_WAIT};
    static const uint64_t starts[] = {0, 4096, UINT32_MAX - 70000, UINT64_C(1) << 46};
    static const int64_t strides[] = {0, 8192, -64, 1};
    struct random random = random_seeded(seed);
    struct recorded_operand *operands = script->operands[script->count];
    struct recorded_task *task = &script->tasks[script->count++];
    *task = (struct recorded_task){.kind = kinds[random_below(&random, 4)], .operands = operands};
    task->site = (uint32_t)random_below(&random, 2);
    task->number = starts[random_below(&random, 4)] + turn * random_below(&random, 3);
    task->peer = random_below(&random, 4) ? (int32_t)(turn * random_below(&random, 2)) : -1;
    task->object = task->peer < 0 ? (uint32_t)turn : RECORDED_NONE;
    task->source_count = (uint32_t)random_below(&random, OPERANDS);
    task->destination_count = (uint32_t)random_below(&random, 2);
    for (uint32_t i = 0; i < task->source_count + task->destination_count; i++)
        operands[i] = (struct recorded_operand){
            (uint32_t)random_below(&random, 3), ANAX_F32, random_below(&random, 2),
            starts[random_below(&random, 4)] + turn * (uint64_t)strides[random_below(&random, 4)],
            task->kind == RECORDED_CALL ? turn + i : 64};
}

static void add_loop(struct script *script, uint64_t seed, size_t period, size_t tasks)
{
    for (size_t i = 0; i < tasks && script->count < MOST_TASKS; i++)
        add_task(script, seed + i % period * 977, i / period);
}

static void expect_same_task(const struct recorded_task *a, const struct recorded_task *b)
{
    EXPECT(a->kind == b->kind && a->site == b->site && a->number == b->number);
    EXPECT(a->peer == b->peer && a->object == b->object);
    EXPECT(a->source_count == b->source_count && a->destination_count == b->destination_count);
    for (uint32_t i = 0; i < a->source_count + a->destination_count; i++) {
        const struct recorded_operand *x = &a->operands[i], *y = &b->operands[i];
        EXPECT(x->memory == y->memory && x->type == y->type && x->is_cold == y->is_cold);
        EXPECT(x->offset == y->offset && x->bytes == y->bytes);
    }
}

static void random_loops_come_back_as_they_went_in(struct rank *self)
{
    (void)self;
    static struct script script;
    anax_recording *recording;
    uint32_t stream;
    size_t words = 0, tasks = 0;
    EXPECT_OK(recording_create(&recording));
    EXPECT_OK(recording_add_stream(recording, 0, false, &stream));
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct random random = random_seeded(seed);
        for (script.count = 0; script.count < MOST_TASKS;)
            add_loop(&script, random_below(&random, 50), 1 + random_below(&random, LONGEST_LOOP),
                     random_below(&random, seed % 2 ? 30 : 900));
        struct recorded_task *unpacked;
        EXPECT_OK(recording_replace(recording, stream, script.tasks, script.count));
        EXPECT_EQ(recording->streams[stream].task_count, script.count);
        EXPECT_OK(recording_expand(recording, stream, &unpacked));
        for (size_t i = 0; i < script.count; i++) {
            expect_case("task %zu of seed %d", i, (int)seed);
            expect_same_task(&unpacked[i], &script.tasks[i]);
        }
        free(unpacked);
        words += seed % 2 ? 0 : recording->streams[stream].word_count;
        tasks += seed % 2 ? 0 : script.count;
    }
    EXPECT_THAT(words < 6 * tasks, "long loops took %zu words for %zu tasks", words, tasks);
    anax_recording_destroy(recording);
}

static void a_longer_message_takes_no_more_room(struct rank *self)
{
    (void)self;
    const anax_virtual_job ranks = {.size = sizeof ranks, .ranks = 4};
    anax_collective_case call = {sizeof call, "halving_doubling", 4 * MIB, .type = ANAX_F32};
    anax_recording *shorter, *longer;
    EXPECT_OK(anax_record_collective(&ranks, &call, &shorter));
    call.count *= 16;
    EXPECT_OK(anax_record_collective(&ranks, &call, &longer));
    EXPECT_OK(anax_recording_status(longer));
    EXPECT(anax_recording_tasks(longer) > 15 * anax_recording_tasks(shorter));
    EXPECT_EQ(longer->streams[3].word_count, shorter->streams[3].word_count);
    anax_recording_destroy(shorter);
    anax_recording_destroy(longer);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        BARE_TEST(random_loops_come_back_as_they_went_in),
        BARE_TEST(a_longer_message_takes_no_more_room),
    };
    return RUN_TESTS(tests, argv);
}
