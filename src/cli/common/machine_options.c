#include "common/machine_options.h"

#include "common/report.h"

#include <stdlib.h>

bool machine_options_take(struct machine_options *options, int key, const struct args *args)
{
    switch (key) {
    case OPTION_MACHINE:
        options->machine = args->value;
        return true;
    case OPTION_FROM:
        options->from = args->value;
        return true;
    case OPTION_NODES:
        options->nodes = args->value;
        return true;
    case OPTION_JOB:
        options->job = args->value;
        return true;
    default:
        return false;
    }
}

anax_machine *machine_options_machine(const struct machine_options *options)
{
    const char *setting = getenv("ANAX_MACHINE");
    anax_machine *named = NULL;
    anax_machine *read = NULL;

    if (!options->machine && !options->from && (!setting || !*setting))
        fail_usage("name a machine with --machine, --from or ANAX_MACHINE");
    /* The setting may be about another machine than the dump. */
    if (options->machine || !options->from)
        require(anax_machine_open(options->machine, &named));
    if (!options->from)
        return named;

    const anax_status status = anax_machine_read(options->from, named, &read);
    anax_machine_destroy(named);
    require(status);
    return read;
}

anax_allocation *machine_options_allocation(const struct machine_options *options,
                                            const anax_machine *machine)
{
    anax_allocation *allocation = NULL;

    if (options->nodes && options->job)
        fail_usage("give either nodes or -j, not both");
    if (options->nodes)
        require(anax_allocation_read(machine, options->nodes, &allocation));
    else if (options->job)
        require(anax_allocation_of_job(machine, options->job, &allocation));
    return allocation;
}

void require_cabling(const anax_machine *machine)
{
    const anax_machine_info *info = anax_machine_describe(machine);

    if (info->groups > 1 && info->cables_per_pair == 0)
        fail("the cabling between the %d groups of %s is unknown", info->groups, info->name);
}
