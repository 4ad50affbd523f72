/* Tuning files. */
#include "survey.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The texts are JSON with ' for ", which keeps them readable here. */
#define HEAD "{'format': 'anax-tuning', 'version': 1"
#define WITH_RULES(rules) HEAD ", 'rules': [" rules "]}"
#define RING_RULE(fields) "{'collective': 'allreduce', 'algorithm': 'ring', " fields "}"

/* The file has no name in any folder, so nothing is left behind. It is padded with spaces. */
static void use_padded_file(const char *text, size_t least_bytes)
{
    const int fd = memfd_create("tuning", 0);
    FILE *file = fd >= 0 ? fdopen(dup(fd), "w") : NULL;
    EXPECT(file);
    for (size_t i = 0, length = strlen(text); i < MAX(length, least_bytes); i++)
        fputc(i >= length ? ' ' : text[i] == '\'' ? '"' : text[i], file);
    EXPECT_EQ(fclose(file), 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    setenv("ANAX_TUNING", path, 1);
}

static void use_file(int rank, const void *text)
{
    (void)rank;
    use_padded_file(text, 0);
}

static bool chooses(anax_comm *comm, anax_collective collective, size_t count, anax_dtype type,
                    const char *algorithm)
{
    const char *name;
    EXPECT_OK(anax_comm_algorithm(comm, collective, count, type, &name));
    return strcmp(name, algorithm) == 0;
}

static void need_jansson(void)
{
#ifndef ANAX_HAVE_JANSSON
    skip();
#endif
}

static void follow_rules(struct rank *self)
{
    anax_comm *comm = self->comm, *part;
    EXPECT(chooses(comm, ANAX_ALLREDUCE, 24, ANAX_F32, "binomial"));
    EXPECT(chooses(comm, ANAX_ALLREDUCE, 25, ANAX_F32, "ring"));
    EXPECT(chooses(comm, ANAX_ALLREDUCE, 50, ANAX_F32, "ring"));
    EXPECT(chooses(comm, ANAX_ALLREDUCE, 51, ANAX_F32, "binomial"));
    EXPECT(chooses(comm, ANAX_ALLREDUCE, 50, ANAX_BF16, "binomial")); /* ring rounds too often */
    EXPECT(chooses(comm, ANAX_ALLGATHER, 10, ANAX_U8, "pairwise"));   /* 30 bytes in all */
    EXPECT(!chooses(comm, ANAX_ALLGATHER, 11, ANAX_U8, "pairwise"));
    trial_run(comm, &(struct trial){ANAX_ALLREDUCE, .count = 30, ANAX_F32}, NULL);

    EXPECT_OK(anax_comm_split(comm, self->rank / 2, 0, NULL, &part));
    EXPECT_EQ(chooses(part, ANAX_ALLREDUCE, 25, ANAX_F32, "pairwise"), self->rank < 2);
    EXPECT_OK(anax_comm_destroy(part));

    const anax_config deterministic = {sizeof deterministic, .flags = ANAX_DETERMINISTIC};
    EXPECT_OK(anax_comm_split(comm, 0, 0, &deterministic, &part));
    EXPECT(chooses(part, ANAX_ALLREDUCE, 25, ANAX_F32, "eager"));
    EXPECT_OK(anax_comm_destroy(part));

    EXPECT_OK(anax_comm_set_algorithm(comm, "direct"));
    EXPECT(chooses(comm, ANAX_ALLREDUCE, 25, ANAX_F32, "direct"));
}

static void the_first_rule_that_fits_and_is_allowed_decides(void **state)
{
    (void)state;
    need_jansson();
    static const char text[] =
        HEAD ", 'rules': ["
             "{'collective': 'allreduce', 'ranks': 2, 'algorithm': 'pairwise'},"
             "{'collective': 'allreduce', 'ranks': 3, 'min_bytes': 100, 'max_bytes': 200,"
             " 'algorithm': 'ring'},"
             "{'collective': 'allreduce', 'ranks': 3, 'max_bytes': null, 'algorithm': 'binomial'},"
             "{'collective': 'allgather', 'ranks': 3, 'max_bytes': 3e1, 'algorithm': 'pairwise'}]}";
    RUN_JOB(.ranks = 3, .run = follow_rules, .context = text, .per_process = AS_PROCESSES,
            .prepare = use_file);
}

static anax_status ask_for_choice(anax_comm *comm, void *name)
{
    return anax_comm_algorithm(comm, ANAX_ALLREDUCE, 16 * KIB, ANAX_F32, name);
}

static const char *choice_under(const char *text)
{
    const char *name;
    use_file(0, text);
    EXPECT_OK(anax_virtual_run(
        &(anax_virtual_job){sizeof(anax_virtual_job), ask_for_choice, &name, .ranks = 4}));
    return name;
}

static void vary_the_model(struct rank *self)
{
    (void)self;
    EXPECT(!strcmp(choice_under(HEAD ", 'model': {'latency_ns': 1e6}}"), "eager"));
    EXPECT(!strcmp(choice_under(HEAD ", 'model': {'copy_bytes_per_ns': 0.01}}"), "direct"));
}

static void the_model_weighs_latency_against_copying(void **state)
{
    (void)state;
    need_jansson();
    RUN_JOB(.ranks = 1, .run = vary_the_model, .without_comm = true);
}

static void read_as_editors_save(struct rank *self)
{
    (void)self;
    static const char *const texts[] = {
        "\xef\xbb\xbf" WITH_RULES(RING_RULE("'ranks': 4")),
        "\r\n" HEAD ",\r\n\t'rules': [" RING_RULE("'ranks': 4.0") "]\r\n}\r\n",
        WITH_RULES("{'collective': 'AllReduce', 'algorithm': 'Ring', 'ranks': 4}"),
        HEAD ", 'model': null, 'rules': [" RING_RULE("'ranks': 4, 'min_bytes': null") "]}",
    };
    for (size_t i = 0; i < LENGTH(texts); i++) {
        expect_case("%s", texts[i]);
        EXPECT(strcmp(choice_under(texts[i]), "ring") == 0);
    }
    EXPECT(strcmp(choice_under(HEAD ", 'rules': null}"), "ring") != 0);
}

static void spelling_that_changes_no_meaning_is_accepted(void **state)
{
    (void)state;
    need_jansson();
    RUN_JOB(.ranks = 1, .run = read_as_editors_save, .without_comm = true);
}

static void expect_refusal(const char *cause)
{
    anax_comm *comm;
    EXPECT_REFUSED(anax_comm_from_env(NULL, &comm), "%s", cause);
    EXPECT_ERROR_HAS("%s (ANAX_TUNING)", getenv("ANAX_TUNING"));
}

static void read_malformed(struct rank *self)
{
    (void)self;
    static const char *const cases[][2] = {
        {"", "not valid JSON"},
        {HEAD ",\n\n}", "line 3 is not valid JSON"},
        {HEAD ", 'version': 1}", "duplicate"},
        {"\xff\xfe{", "UTF-16"},
        {"[]", "\"format\""},
        {"{'format': 'anax-tuning', 'version': 2, 'novelty': 1}",
         "\"version\" is not the number 1"},
        {HEAD ", 'rule': []}", "the key \"rule\" is unknown"},
        {HEAD ", 'rules': {}}", "\"rules\" must be an array"},
        {HEAD ", 'model': 1}", "\"model\": it must be an object"},
        {HEAD ", 'model': {'latency_ns': 0}}", "\"latency_ns\" must be a number from 1"},
        {HEAD ", 'model': {'copy_bytes_per_ns': '8'}}", "\"copy_bytes_per_ns\" must be a number"},
        {WITH_RULES(RING_RULE("'ranks': 2") ", 7"), "rule 2: it must be an object"},
        {WITH_RULES(RING_RULE("'min_bytes': 2")), "\"ranks\""},
        {WITH_RULES(RING_RULE("'ranks': 0")), "\"ranks\" must be"},
        {WITH_RULES(RING_RULE("'ranks': 2.5")), "\"ranks\" must be a whole number"},
        {WITH_RULES(RING_RULE("'ranks': 2, 'max_bytes': 4.096")), "must be a whole number"},
        {WITH_RULES(RING_RULE("'ranks': 2, 'min_bytes': -1")), "\"min_bytes\" must be"},
        {WITH_RULES(RING_RULE("'ranks': 2, 'min_bytes': 9, 'max_bytes': 8")), "from 9"},
        {WITH_RULES(RING_RULE("'ranks': 2, 'maxbytes': 8")), "the key \"maxbytes\" is unknown"},
        {WITH_RULES("{'collective': 'sum', 'ranks': 2, 'algorithm': 'ring'}"), "not a collective"},
        {WITH_RULES("{'collective': 'gather', 'ranks': 2, 'algorithm': 'ring'}"), "it has eager"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        expect_case("%s", cases[i][0]);
        use_file(0, cases[i][0]);
        expect_refusal(cases[i][1]);
    }
}

static void a_malformed_file_is_refused_with_the_cause(void **state)
{
    (void)state;
    need_jansson();
    RUN_JOB(.ranks = 1, .run = read_malformed, .without_comm = true);
}

static void read_outsized(struct rank *self)
{
    (void)self;
    use_padded_file(HEAD "}", MIB);
    EXPECT_OK(anax_settings_check());
    use_padded_file(HEAD "}", MIB + 1);
    expect_refusal("larger than the limit");
    static char deep[100000];
    memset(deep, '[', sizeof deep - 1);
    use_file(0, deep);
    expect_refusal("depth");
    setenv("ANAX_TUNING", "/proc/self/fd", 1);
    expect_refusal("directory");
    setenv("ANAX_TUNING", "/proc/self/fd/none", 1);
    expect_refusal("No such file");
}

static void a_file_that_is_too_large_or_unreadable_is_refused(void **state)
{
    (void)state;
    need_jansson();
    RUN_JOB(.ranks = 1, .run = read_outsized, .without_comm = true);
}

static void use_own_file(int rank, const void *texts)
{
    use_file(rank, ((const char *const *)texts)[rank]);
}

static void start_alike(struct rank *self)
{
    EXPECT(chooses(self->comm, ANAX_ALLREDUCE, 1, ANAX_F32, "ring"));
}

static void start_unalike(struct rank *self)
{
    EXPECT_FAILS(anax_comm_create(&self->id, self->rank, self->size, NULL, &self->comm),
                 ANAX_ERR_MISMATCH, "rank 0 and rank 1 differ in their tuning (ANAX_TUNING)");
}

static void the_ranks_files_must_mean_the_same(void **state)
{
    (void)state;
    need_jansson();
    const char *texts[] = {WITH_RULES(RING_RULE("'ranks': 2")),
                           WITH_RULES(RING_RULE("'min_bytes': 0,\n'ranks': 2"))};
    RUN_JOB(.ranks = 2, .run = start_alike, .context = texts, .per_process = AS_PROCESSES,
            .needs_processes = true, .prepare = use_own_file);
    static const char *const others[] = {
        HEAD "}", WITH_RULES(RING_RULE("'ranks': 2, 'max_bytes': 8")),
        HEAD ", 'model': {'latency_ns': 7}, 'rules': [" RING_RULE("'ranks': 2") "]}"};
    for (size_t i = 0; i < LENGTH(others); i++) {
        texts[1] = others[i];
        RUN_JOB(.ranks = 2, .run = start_unalike, .context = texts, .per_process = AS_PROCESSES,
                .without_comm = true, .prepare = use_own_file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_rule_that_fits_and_is_allowed_decides),
        cmocka_unit_test(the_model_weighs_latency_against_copying),
        cmocka_unit_test(spelling_that_changes_no_meaning_is_accepted),
        cmocka_unit_test(a_malformed_file_is_refused_with_the_cause),
        cmocka_unit_test(a_file_that_is_too_large_or_unreadable_is_refused),
        cmocka_unit_test(the_ranks_files_must_mean_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
