/* ThreadSanitizer can see a missing wait, so a clean run under it means something: the engine adds
 * no order of its own that would hide the race. */
#include "fixtures.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 256, EXIT_OF_TSAN = 66 };

static anax_id id;
static bool drops_wait;

/* Relaxed, so that they order the ranks in time but not for the sanitizer. */
static atomic_int steps;

static void take_step(int step)
{
    while (atomic_load_explicit(&steps, memory_order_relaxed) != step)
        sched_yield();
}

static void end_step(void)
{
    atomic_fetch_add_explicit(&steps, 1, memory_order_relaxed);
}

static void *run_rank(void *is_reader)
{
    const int rank = is_reader != NULL;
    anax_comm *comm;
    char data[BYTES] = {0};
    EXPECT_OK(anax_comm_create(&id, rank, 2, NULL, &comm));
    char *slot = part_of(new_window(comm, BYTES), 0);
    anax_channel *channel = channel_to(comm, 1 - rank, 0);
    take_step(1 - rank);
    end_step(); /* both are past whatever start-up synchronises */
    take_step(2 + rank);
    if (is_reader) {
        if (!drops_wait)
            EXPECT_OK(anax_channel_wait(channel, 0, ANAX_DEFAULT_TIMEOUT, NULL));
        EXPECT_OK(anax_read(channel, data, slot, BYTES, NULL));
        EXPECT(has_pattern(data, BYTES, 1));
    } else {
        fill_pattern(data, BYTES, 1);
        EXPECT_OK(anax_copy(slot, data, BYTES, NULL));
        EXPECT_OK(anax_channel_record(channel, 0, NULL));
    }
    end_step();
    take_step(4);
    EXPECT_OK(anax_comm_destroy(comm));
    return NULL;
}

static int run_operator(void)
{
    EXPECT_OK(anax_id_create(&id));
    const pthread_t reader = start_thread(run_rank, &id);
    run_rank(NULL);
    return pthread_join(reader, NULL);
}

/* Runs this program anew, with the sanitizer's default options, and returns its wait status. */
static int run_variant(const char *variant, char *report, size_t capacity)
{
    char *const arguments[] = {"/proc/self/exe", (char *)variant, NULL}, *const environment[] = {0};
    const int output = memfd_create("report", 0);
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    assert_int_equal(posix_spawn(&child, arguments[0], &actions, NULL, arguments, environment), 0);
    posix_spawn_file_actions_destroy(&actions);
    assert_int_equal(waitpid(child, &status, 0), child);
    const ssize_t bytes = pread(output, report, capacity - 1, 0);
    report[MAX(bytes, 0)] = '\0';
    close(output);
    return status;
}

static void the_operator_is_clean_with_its_wait(void **state)
{
    (void)state;
    char report[8192];
    const int status = run_variant("--with-wait", report, sizeof report);
    assert_string_equal(report, "");
    assert_int_equal(status, 0);
}

static void dropping_the_wait_is_reported_as_a_race(void **state)
{
    (void)state;
    char report[8192];
    const int status = run_variant("--without-wait", report, sizeof report);
    assert_non_null(strstr(report, "ThreadSanitizer: data race"));
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_OF_TSAN);
}

int main(int argc, char **argv)
{
    if (!UNDER_TSAN) {
        puts("skipped: this needs a build with ThreadSanitizer");
        return 77;
    }
    if (argc == 2) {
        drops_wait = strcmp(argv[1], "--without-wait") == 0;
        return run_operator();
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_operator_is_clean_with_its_wait),
        cmocka_unit_test(dropping_the_wait_is_reported_as_a_race),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
