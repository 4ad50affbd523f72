#include "cases.h"

#include <math.h>
#include <string.h>

void assert_near_at(double actual, double expected, double tolerance, int line)
{
    if (!(fabs(actual - expected) <= tolerance * expected))
        fail_msg("line %d: %g is not within %g of %g", line, actual, tolerance, expected);
}

void assert_ok(anax_status status)
{
    if (status != ANAX_OK)
        fail_msg("%s", anax_last_error());
}

void assert_failure(anax_status status, const char *text)
{
    assert_int_not_equal(status, ANAX_OK);
    if (!strstr(anax_last_error(), text))
        fail_msg("'%s' lacks '%s'", anax_last_error(), text);
}

void set(anax_machine *machine, anax_parameter parameter, double value)
{
    assert_ok(anax_machine_set_parameter(machine, parameter, value, ANAX_BASIS_PUBLISHED));
}

anax_machine *plain_machine(int groups, int routers, int nodes_per_router, int cables)
{
    char text[512];
    anax_machine *machine;
    snprintf(text, sizeof text,
             "{\"format\": \"anax-machine\", \"version\": 1, \"name\": \"plain\", \"family\": "
             "\"generic\", \"groups\": %d, \"cables_per_pair\": %d, \"shape\": "
             "{\"routers_per_chassis\": %d, \"blades_per_chassis\": %d, \"nodes_per_board\": %d}}",
             groups, cables, routers, routers, nodes_per_router);
    const anax_status status = anax_machine_parse(text, strlen(text), "plain", &machine);
    if (status == ANAX_ERR_UNSUPPORTED)
        skip(); /* built without Jansson */
    assert_ok(status);
    for (anax_parameter i = 0; anax_parameter_name(i); i++)
        set(machine, i, strcmp(anax_parameter_unit(i), "B/s") == 0 ? RATE : 0);
    set(machine, ANAX_COPY_RATE, 1e20);
    set(machine, ANAX_REDUCE_RATE, 1e20);
    set(machine, ANAX_HOST_RATE, 1e30);
    return machine;
}

anax_sim_setup one_rank_a_node(const anax_machine *machine)
{
    static int nodes[1 << 14];
    const int count = anax_machine_describe(machine)->nodes;
    assert_in_range(count, 1, sizeof nodes / sizeof *nodes);
    for (int node = 0; node < count; node++)
        nodes[node] = node;
    return (anax_sim_setup){sizeof(anax_sim_setup), machine, nodes, .ranks = count};
}
