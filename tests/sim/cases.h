/* Machines whose figures make times easy to work out by hand. */
#ifndef ANAX_TESTS_SIM_CASES_H
#define ANAX_TESTS_SIM_CASES_H

#include "ranks.h"

#include <anax/tools/sim.h>

#define RATE 1e9

#define assert_near(actual, expected, tolerance)                                                   \
    assert_near_at(actual, expected, tolerance, __LINE__)
void assert_near_at(double actual, double expected, double tolerance, int line);

void assert_ok(anax_status status);
void assert_failure(anax_status status, const char *text);

/* Every link, NIC and process has RATE, and nothing else takes time. */
anax_machine *plain_machine(int groups, int routers, int nodes_per_router, int cables);

void set(anax_machine *machine, anax_parameter parameter, double value);

/* Rank r is on node r. */
anax_sim_setup one_rank_a_node(const anax_machine *machine);

#endif
