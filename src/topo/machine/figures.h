/* The values of the physical parameters. */
#ifndef ANAX_TOPO_MACHINE_FIGURES_H
#define ANAX_TOPO_MACHINE_FIGURES_H

#include <anax/machine.h>

enum { PARAMETER_COUNT = ANAX_HOST_LATENCY + 1 };

struct figures {
    struct {
        double value;
        anax_basis basis;
    } of[PARAMETER_COUNT];
};

struct figures figures_of_family(anax_family family);

/* The family's, unless the built-in machine `name` has its own. */
struct figures figures_of_builtin(const char *name, anax_family family);

#endif
