/* What the engine's tests share. Each test is a function that the ranks of a job run. */
#ifndef ANAX_TESTS_ENGINE_FIXTURES_H
#define ANAX_TESTS_ENGINE_FIXTURES_H

#include "base/common.h"
#include "ranks.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Entries of a table of tests. The further arguments are fields of struct job. */
#define JOB_TEST(function, ...) TEST_ENTRY(#function, run_once, .run = (function), __VA_ARGS__)
#define LONE_TEST(function) JOB_TEST(function, .ranks = 1)
#define BARE_TEST(function) JOB_TEST(function, .ranks = 1, .without_comm = true)
#define PROCESS_TEST(function, ...)                                                                \
    JOB_TEST(function, .per_process = AS_PROCESSES, .needs_processes = true, __VA_ARGS__)

/* With the ranks as threads, as processes and as a mix. */
#define LAYOUT_TEST(function, ...)                                                                 \
    TEST_ENTRY(#function, run_in_every_layout, .run = (function), __VA_ARGS__)

/* Likewise for a program of tasks, which also runs in every way. */
#define PROGRAM_TEST(function, size)                                                               \
    TEST_ENTRY(#function, run_in_every_layout, .run = run_in_every_way, .ranks = (size),           \
               .context = &(struct program){function})

#define TEST_ENTRY(title, runner, ...)                                                             \
    {                                                                                              \
        .name = (title), .test_func = (runner), .initial_state = &(struct job)                     \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

/* The program's argument, if any, is a pattern that picks tests. */
#define RUN_TESTS(tests, argv)                                                                     \
    (cmocka_set_test_filter((argv)[1]), cmocka_run_group_tests(tests, NULL, NULL))

void run_once(void **job);
void run_in_every_layout(void **job);

/* How tasks are issued: blocking, queued, or inside an operator that is either. */
struct way {
    anax_stream *stream;
    bool is_queued;
    anax_window *window; /* WINDOW_BYTES of fresh zeros */
};

enum { WINDOW_BYTES = 1 << 16 };

struct program {
    void (*run)(struct rank *self, const struct way *way);
};

void run_in_every_way(struct rank *self);

/* Returns when the tasks issued so far have taken effect. */
void settle(const struct way *way);

/* A timeout that a test means to reach. */
#define BRIEFLY 0.05

/* Polls, without calling into Anax. The job's time limit ends it if need be. */
#define AWAIT(condition)                                                                           \
    while (!(condition))                                                                           \
    sleep_seconds(0.0005)

/* ---- Shorthands that check their result ---- */

anax_stream *new_stream(void);
anax_event *new_event(void);
anax_notify *new_notify(void);
anax_window *new_window(anax_comm *comm, size_t bytes);
void *new_shareable(size_t bytes);
anax_channel *channel_to(anax_comm *comm, int peer, int lane);
void *part_of(anax_window *window, int rank);
bool is_idle(anax_stream *stream);
pthread_t start_thread(void *(*run)(void *), void *argument);

/* Collective: another communicator of the same ranks. */
anax_comm *duplicate(anax_comm *comm);

/* Collective: an AllReduce gives the right sum. */
void expect_comm_works(anax_comm *comm);

static inline int next_rank(const struct rank *self)
{
    return (self->rank + 1) % self->size;
}

static inline int previous_rank(const struct rank *self)
{
    return (self->rank + self->size - 1) % self->size;
}

void fill_pattern(void *buffer, size_t bytes, uint64_t seed);
bool has_pattern(const void *buffer, size_t bytes, uint64_t seed);

/* ---- Tasks ---- */

anax_status issue_call(anax_status (*function)(void *), void *context, anax_stream *stream);

/* Functions for it. The first adds one to an atomic_int. */
anax_status count_up(void *count);
anax_status fail_as_unsupported(void *unused);

/* A task that blocks its thread until the gate is opened. */
struct gate {
    atomic_bool is_reached, is_open;
};

anax_status wait_at_gate(void *gate);

/* An operator that takes `arguments` by reference. */
anax_operator operator_of(anax_status (*run)(anax_comm *, const void *, anax_stream *),
                          const void *arguments, anax_order order);

#endif
