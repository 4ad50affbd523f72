/* What the tests of failures share. */
#ifndef ANAX_TESTS_FAILURE_HOSTS_H
#define ANAX_TESTS_FAILURE_HOSTS_H

#include "census.h"
#include "fixtures.h"
#include "network.h"

#include <signal.h>
#include <stdio.h>

/* For `prepare`: the ranks pretend to be on several hosts, which reach each other over loopback. */
static inline void in_pairs(int rank, const void *context)
{
    (void)rank, (void)context;
    need_network();
    setenv("ANAX_FABRIC", "split=2", true);
}

static inline void all_apart(int rank, const void *context)
{
    (void)rank, (void)context;
    need_network();
    setenv("ANAX_FABRIC", "split=1", true);
}

#define PREPARED_TEST(title, function, layout, ...)                                                \
    TEST_ENTRY(#function title, run_once, .run = (function), .prepare = (layout),                  \
               .per_process = AS_PROCESSES, __VA_ARGS__)

#define ON_ONE_HOST(function, ...) PREPARED_TEST("", function, NULL, __VA_ARGS__)
#define IN_PAIRS(function, ...) PREPARED_TEST(" in pairs", function, in_pairs, __VA_ARGS__)
#define ALL_APART(function, ...) PREPARED_TEST(" all apart", function, all_apart, __VA_ARGS__)
#define HERE_AND_IN_PAIRS(function, ...)                                                           \
    ON_ONE_HOST(function, __VA_ARGS__), IN_PAIRS(function, __VA_ARGS__)

static inline int count_hosts(const anax_comm *comm)
{
    const int *host_of_rank;
    int hosts;
    EXPECT_OK(anax_comm_domains(comm, ANAX_LAYER_HOST, &host_of_rank, &hosts));
    return hosts;
}

static inline void await_stop(const struct rank *self, int rank)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", ranks_pid(self, rank));
    AWAIT(count_lines(path, "(stopped)"));
}

/* An operator in which each rank waits for the next, and only rank 0 has a short timeout. */
static inline anax_status wait_for_next(anax_comm *comm, const void *seconds, anax_stream *stream)
{
    const int rank = anax_comm_rank(comm), next = (rank + 1) % anax_comm_size(comm);
    return anax_channel_wait(channel_to(comm, next, ANAX_LANE_COLLECTIVE), 0,
                             rank == 0 ? *(const double *)seconds : ANAX_FOREVER, stream);
}

static inline anax_status stall(anax_comm *comm, double seconds)
{
    const anax_operator op = operator_of(wait_for_next, &seconds, ANAX_ORDER_COLLECTIVE);
    return anax_launch(comm, &op, NULL);
}

#endif
