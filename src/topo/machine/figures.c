/* The physical parameters of the families and of the built-in machines. */
#include "topo/machine/figures.h"

#include "base/common.h"

#include <string.h>

// clang-format off
#define ASSUMED(value) {value, ANAX_BASIS_ASSUMED}
#define PUBLISHED(value) {value, ANAX_BASIS_PUBLISHED}
#define MEASURED(value) {value, ANAX_BASIS_MEASURED}
// clang-format on

static const struct figures aries = {{
    [ANAX_RANK1_RATE] = PUBLISHED(5.25e9),
    [ANAX_RANK2_RATE] = PUBLISHED(5.25e9),
    [ANAX_RANK3_RATE] = PUBLISHED(4.7e9),
    /* From process to process it takes 1.3 us on one blade, and 1.5 us over one local hop. */
    [ANAX_RANK1_LATENCY] = PUBLISHED(200e-9),
    [ANAX_RANK2_LATENCY] = PUBLISHED(200e-9),
    /* What is left of the published 2.2 us between groups, after three local hops. */
    [ANAX_RANK3_LATENCY] = ASSUMED(300e-9),
    [ANAX_INJECTION_RATE] = PUBLISHED(8e9), /* as MPI gets it; the bus peaks at twice that */
    [ANAX_INJECTION_LATENCY] = PUBLISHED(1.3e-6),
    [ANAX_PROCESS_RATE] = PUBLISHED(8e9),
    [ANAX_MESSAGE_COST] = ASSUMED(200e-9),
    [ANAX_EAGER_BYTES] = ASSUMED(8192),
    [ANAX_COPY_RATE] = ASSUMED(10e9),
    [ANAX_REDUCE_RATE] = ASSUMED(5e9),
    [ANAX_HOST_RATE] = ASSUMED(50e9),
    [ANAX_HOST_LATENCY] = PUBLISHED(250e-9),
}};

static const struct figures slingshot = {{
    [ANAX_RANK1_RATE] = PUBLISHED(25e9),
    [ANAX_RANK2_RATE] = PUBLISHED(25e9),
    [ANAX_RANK3_RATE] = PUBLISHED(25e9),
    [ANAX_RANK1_LATENCY] = ASSUMED(350e-9),
    [ANAX_RANK2_LATENCY] = ASSUMED(350e-9),
    [ANAX_RANK3_LATENCY] = ASSUMED(500e-9),
    [ANAX_INJECTION_RATE] = PUBLISHED(25e9),
    [ANAX_INJECTION_LATENCY] = ASSUMED(2.2e-6),
    [ANAX_PROCESS_RATE] = ASSUMED(11.4e9), /* as between two nodes of ARCHER2 */
    [ANAX_MESSAGE_COST] = ASSUMED(300e-9),
    [ANAX_EAGER_BYTES] = ASSUMED(16384),
    [ANAX_COPY_RATE] = ASSUMED(15e9),
    [ANAX_REDUCE_RATE] = ASSUMED(8e9),
    [ANAX_HOST_RATE] = ASSUMED(100e9),
    [ANAX_HOST_LATENCY] = ASSUMED(300e-9),
}};

/* Where a machine differs from its family. */
static const struct {
    const char *machine;
    anax_parameter parameter;
    struct {
        double value;
        anax_basis basis;
    } figure;
} differences[] = {
    /* Fitted to runs on 16, 32 and 100 nodes; docs/simulation.md has the command. */
    {"lumi-g", ANAX_RANK2_LATENCY, MEASURED(71.29e-9)},
    {"lumi-g", ANAX_RANK3_LATENCY, MEASURED(893.0e-9)},
    {"lumi-g", ANAX_INJECTION_LATENCY, MEASURED(3.004e-6)},
    {"lumi-g", ANAX_PROCESS_RATE, MEASURED(14.92e9)},
    {"lumi-g", ANAX_MESSAGE_COST, MEASURED(1.165e-6)},
    {"lumi-g", ANAX_EAGER_BYTES, MEASURED(192)},
    {"lumi-g", ANAX_COPY_RATE, MEASURED(6.473e9)},
    {"lumi-g", ANAX_REDUCE_RATE, MEASURED(2.993e9)},
};

struct figures figures_of_family(anax_family family)
{
    struct figures figures = family == ANAX_FAMILY_XC ? aries : slingshot;

    if (family == ANAX_FAMILY_GENERIC)
        for (int i = 0; i < PARAMETER_COUNT; i++)
            figures.of[i].basis = ANAX_BASIS_ASSUMED;
    return figures;
}

struct figures figures_of_builtin(const char *name, anax_family family)
{
    struct figures figures = figures_of_family(family);

    for (size_t i = 0; i < LENGTH(differences); i++) {
        if (strcmp(differences[i].machine, name) != 0)
            continue;
        figures.of[differences[i].parameter].value = differences[i].figure.value;
        figures.of[differences[i].parameter].basis = differences[i].figure.basis;
    }
    return figures;
}
