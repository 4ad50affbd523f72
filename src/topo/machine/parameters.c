/* Reading and changing a machine's physical parameters. */
#include "topo/machine/model.h"

#include <math.h>

enum unit { RATE, SECONDS, BYTES };

static const struct {
    const char *name;
    enum unit unit;
} parameters[PARAMETER_COUNT] = {
    [ANAX_RANK1_RATE] = {"rank1_rate", RATE},
    [ANAX_RANK2_RATE] = {"rank2_rate", RATE},
    [ANAX_RANK3_RATE] = {"rank3_rate", RATE},
    [ANAX_RANK1_LATENCY] = {"rank1_latency", SECONDS},
    [ANAX_RANK2_LATENCY] = {"rank2_latency", SECONDS},
    [ANAX_RANK3_LATENCY] = {"rank3_latency", SECONDS},
    [ANAX_INJECTION_RATE] = {"injection_rate", RATE},
    [ANAX_INJECTION_LATENCY] = {"injection_latency", SECONDS},
    [ANAX_PROCESS_RATE] = {"process_rate", RATE},
    [ANAX_MESSAGE_COST] = {"message_cost", SECONDS},
    [ANAX_EAGER_BYTES] = {"eager_bytes", BYTES},
    [ANAX_COPY_RATE] = {"copy_rate", RATE},
    [ANAX_REDUCE_RATE] = {"reduce_rate", RATE},
    [ANAX_HOST_RATE] = {"host_rate", RATE},
    [ANAX_HOST_LATENCY] = {"host_latency", SECONDS},
};

static bool is_parameter(anax_parameter parameter)
{
    return (unsigned)parameter < PARAMETER_COUNT;
}

const char *anax_parameter_name(anax_parameter parameter)
{
    return is_parameter(parameter) ? parameters[parameter].name : NULL;
}

const char *anax_parameter_unit(anax_parameter parameter)
{
    static const char *const units[] = {[RATE] = "B/s", [SECONDS] = "s", [BYTES] = "B"};

    return is_parameter(parameter) ? units[parameters[parameter].unit] : NULL;
}

const char *anax_basis_name(anax_basis basis)
{
    static const char *const names[] = {"assumed", "published", "measured"};

    return (unsigned)basis < LENGTH(names) ? names[basis] : NULL;
}

double anax_machine_parameter(const anax_machine *machine, anax_parameter parameter,
                              anax_basis *basis)
{
    if (!is_parameter(parameter))
        return NAN;
    if (basis)
        *basis = machine->figures.of[parameter].basis;
    return machine->figures.of[parameter].value;
}

void machine_apply_figures(anax_machine *machine)
{
    anax_machine_info *info = &machine->info;
    const int half = info->groups / 2;

    info->global_bandwidth = info->bisection = 0;
    for (anax_link *link = machine->links; link < machine->links + info->links; link++) {
        link->rate = link->count * machine->figures.of[ANAX_RANK1_RATE + link->rank - 1].value;
        link->latency = machine->figures.of[ANAX_RANK1_LATENCY + link->rank - 1].value;
        if (link->rank != 3)
            continue;
        info->global_bandwidth += link->rate;
        if (machine->routers[link->from].group < half && machine->routers[link->to].group >= half)
            info->bisection += link->rate;
    }
}

anax_status anax_machine_set_parameter(anax_machine *machine, anax_parameter parameter,
                                       double value, anax_basis basis)
{
    const double most = 1e30; /* so that no sum of them overflows */

    REQUIRE(machine);
    if (!is_parameter(parameter))
        return REFUSE("there is no parameter %d", (int)parameter);
    if (!anax_basis_name(basis))
        return REFUSE("there is no basis %d", (int)basis);

    const bool is_rate = parameters[parameter].unit == RATE;
    if (!(value >= 0 && value <= most) || (is_rate && value == 0))
        return REFUSE("%s must be %s 0 and at most %g %s, not %g", parameters[parameter].name,
                      is_rate ? "above" : "at least", most, anax_parameter_unit(parameter), value);

    const bool changes = machine->figures.of[parameter].value != value;
    machine->figures.of[parameter].value = value;
    machine->figures.of[parameter].basis = basis;
    if (changes && parameter <= ANAX_RANK3_LATENCY)
        machine_apply_figures(machine);
    return ANAX_OK;
}
