/* The options that change the machine, or how it is simulated. */
#include "common/plugins.h"
#include "common/report.h"
#include "sim/request.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *routing_name(int index)
{
    return anax_routing_name((anax_routing)index);
}

const char *parameter_name(int index)
{
    return anax_parameter_name((anax_parameter)index);
}

bool model_take(struct model *model, int key, const struct args *args)
{
    switch (key) {
    case OPTION_RANKS_PER_NODE:
        model->ranks_per_node = args_integer(args, 1, 1024);
        return true;
    case OPTION_ROUTING:
        model->setup.routing = (anax_routing)args_choice(args, routing_name);
        return true;
    case OPTION_FAIL_LINK:
    case OPTION_SLOW_LINK:
    case OPTION_SET:
        if (model->change_count == MOST_REPEATS)
            fail_usage("%s can be given %d times at most", args->label, MOST_REPEATS);
        model->changes[model->change_count].key = key;
        model->changes[model->change_count++].value = args->value;
        return true;
    case OPTION_EXACT:
        model->setup.flags |= ANAX_SIM_EXACT;
        return true;
    case OPTION_LOAD:
        load_plugin(args->value);
        return true;
    case OPTION_MEMORY_LIMIT:
        model->setup.memory_limit = args_size(args);
        return true;
    case OPTION_JSON:
        require_jansson("--json");
        model->json = true;
        return true;
    default:
        return machine_options_take(&model->where, key, args);
    }
}

/* NaN unless all of `text` is a number. */
static double number_in(const char *text)
{
    char *end;
    const double number = strtod(text, &end);
    return end == text || *end ? NAN : number;
}

static void set_parameter(anax_machine *machine, const char *setting)
{
    const size_t length = strcspn(setting, "=");
    const double value = setting[length] ? number_in(setting + length + 1) : NAN;
    if (isnan(value))
        fail_usage("--set takes a name and a number, as in copy_rate=12e9, not '%s'", setting);
    for (int i = 0; parameter_name(i); i++) {
        if (strlen(parameter_name(i)) != length ||
            strncasecmp(parameter_name(i), setting, length) != 0)
            continue;
        if (anax_machine_set_parameter(machine, (anax_parameter)i, value, ANAX_BASIS_ASSUMED))
            fail_usage("--set: %s", anax_last_error());
        return;
    }
    fail_usage("--set: there is no parameter '%.*s'; `anax topo show` lists them", (int)length,
               setting);
}

struct routers {
    int first, count;
};

/* "g3" is the group whose X is 3. Anything else names a router as X,Y,Z, or by one of its nodes. */
static struct routers routers_named(const anax_machine *machine, const char *name)
{
    const double x = *name == 'g' || *name == 'G' ? number_in(name + 1) : NAN;
    int node;
    if (!isnan(x)) {
        const anax_group *group;
        for (int i = 0; (group = anax_machine_group(machine, i)); i++)
            if (group->x == x)
                return (struct routers){group->first_router, group->routers};
        fail("%s has no group %s", anax_machine_describe(machine)->name, name + 1);
    }
    require(anax_machine_find_node(machine, name, &node));
    return (struct routers){anax_machine_node(machine, node)->router, 1};
}

static bool has_router(struct routers routers, int router)
{
    return router >= routers.first && router < routers.first + routers.count;
}

/* Multiplies into `factors`, for both directions. */
static void slow_links(const anax_machine *machine, const char *value, bool is_cut, double *factors)
{
    char copy[2 * ANAX_NAME_BYTES + 32], *rest = copy;
    snprintf(copy, sizeof copy, "%s", value);
    const char *first = strsep(&rest, ":"), *second = strsep(&rest, ":");
    const double factor = is_cut ? 0 : rest ? number_in(rest) : NAN;
    if (!second || !*first || !*second || (is_cut && rest) || !(factor >= 0 && factor <= 1))
        fail_usage("%s, not '%s'",
                   is_cut ? "--fail-link takes two routers or groups, as in 0,0,1:0,0,2 or g0:g1"
                          : "--slow-link takes two routers or groups and a factor from 0 to 1, as "
                            "in g0:g1:0.5",
                   value);
    const struct routers a = routers_named(machine, first), b = routers_named(machine, second);
    const anax_link *link;
    int found = 0;
    for (int i = 0; (link = anax_machine_link(machine, i)); i++) {
        if ((has_router(a, link->from) && has_router(b, link->to)) ||
            (has_router(b, link->from) && has_router(a, link->to))) {
            factors[i] *= factor;
            found++;
        }
    }
    if (!found)
        fail("no link joins %s and %s; `anax topo links` lists the links", first, second);
}

void model_open(struct model *model)
{
    anax_machine *machine = model->machine = machine_options_machine(&model->where);
    const int links = anax_machine_describe(machine)->links;
    double *factors = allocate((size_t)links + 1, sizeof *factors);

    require_cabling(machine);
    for (int i = 0; i < links; i++)
        factors[i] = 1;
    for (int i = 0; i < model->change_count; i++) {
        const int key = model->changes[i].key;
        if (key == OPTION_SET)
            set_parameter(machine, model->changes[i].value);
        else
            slow_links(machine, model->changes[i].value, key == OPTION_FAIL_LINK, factors);
    }
    model->faults = allocate((size_t)links + 1, sizeof *model->faults);
    for (int i = 0; i < links; i++)
        if (factors[i] < 1)
            model->faults[model->setup.fault_count++] = (anax_link_fault){i, factors[i]};
    free(factors);
    model->setup.size = sizeof model->setup;
    model->setup.machine = machine;
    model->setup.faults = model->faults;
    model->setup.progress = show_progress;
    model->setup.context = &model->setup;
}

void model_close(struct model *model)
{
    anax_machine_destroy(model->machine);
    free(model->faults);
}
