/* The structure of the built-in machines. Their physical parameters are in figures.c. */
#include "topo/machine/model.h"

#include <strings.h>

enum { MOST_GROUPS = 166, MOST_RUNS = 48 };

struct draft {
    anax_machine_spec spec;
    anax_group_spec groups[MOST_GROUPS];
    struct node_run runs[MOST_RUNS];
    int run_count;
};

static struct node_run *add_nodes(struct draft *draft, int count, const char *type, int cores)
{
    struct node_run *run = &draft->runs[draft->run_count++];

    *run =
        (struct node_run){{.x = CONTINUED, .nid = CONTINUED, .type = type, .cores = cores}, count};
    return run;
}

static void start_xc(struct draft *draft, int groups, int cabinets_per_row, int cables)
{
    draft->spec = (anax_machine_spec){.family = ANAX_FAMILY_XC,
                                      .host_prefix = "nid",
                                      .host_digits = 5,
                                      .assumed = ANAX_ASSUMED_NODE_TYPES,
                                      .cabinets_per_row = cabinets_per_row,
                                      .cables_per_pair = cables,
                                      .group_count = groups};
    for (int g = 0; g < groups; g++)
        draft->groups[g].x = g;
}

static void cori(struct draft *draft)
{
    const int per_cabinet = XC_NIDS_PER_GROUP / 2;
    const int service = 9;
    const int interactive = 3;

    start_xc(draft, 34, 12, 6);
    draft->spec.description = "NERSC's Cray XC40. It had 2388 Haswell and 9688 KNL compute nodes, "
                              "in slots not published.";
    draft->spec.assumed |= ANAX_ASSUMED_CABLING;
    add_nodes(draft, service, "service", 0)->first.flags =
        ANAX_NODE_SERVICE | ANAX_NODE_INTERACTIVE;
    add_nodes(draft, interactive, "haswell", 32)->first.flags = ANAX_NODE_INTERACTIVE;
    add_nodes(draft, 12 * per_cabinet - service - interactive, "haswell", 32);
    add_nodes(draft, 54 * per_cabinet, "knl", 68);
    add_nodes(draft, 2 * per_cabinet, "haswell", 32);
}

static void edison(struct draft *draft)
{
    start_xc(draft, 15, 8, 6);
    draft->spec.description = "NERSC's Cray XC30, which had no group 12.";
    for (int g = 12; g < 15; g++)
        draft->groups[g].x = g + 1;
    add_nodes(draft, TO_THE_END, "ivybridge", 24);
}

static void theta(struct draft *draft)
{
    start_xc(draft, 9, 12, 12);
    draft->spec.description = "ALCF's Cray XC40, as it was wired in 2016.";
    add_nodes(draft, TO_THE_END, "knl", 64);
}

/* A cabinet is a group, of 8 chassis with 8 blades each. Each row starts a new hundred. */
static void start_slingshot(struct draft *draft, int groups, int first_cabinet, int per_row,
                            int cables)
{
    draft->spec = (anax_machine_spec){.family = ANAX_FAMILY_SLINGSHOT,
                                      .shape = {.chassis_per_group = 8,
                                                .routers_per_chassis = 4,
                                                .blades_per_chassis = 8,
                                                .boards_per_blade = 2,
                                                .nodes_per_board = 1,
                                                .nics_per_node = 4,
                                                .links_per_pair = {1, 1}},
                                      .host_prefix = "nid",
                                      .host_digits = 6,
                                      .assumed = ANAX_ASSUMED_CABLING | ANAX_ASSUMED_NODE_ROUTERS,
                                      .cables_per_pair = cables,
                                      .group_count = groups};
    for (int g = 0; g < groups; g++)
        draft->groups[g] =
            (anax_group_spec){.x = g, .cabinet = first_cabinet + g / per_row * 100 + g % per_row};
}

static void lumi_g(struct draft *draft)
{
    start_slingshot(draft, 24, 1100, 6, 20);
    draft->spec.description = "The GPU partition of LUMI, an HPE Cray EX.";
    draft->spec.assumed |= ANAX_ASSUMED_CABLE_COUNT;
    /* Chassis 5 has no nodes in its last slot, and nor has chassis 7, but in the last cabinet. */
    for (int g = 0; g < 24; g++) {
        add_nodes(draft, 94, "mi250x", 64)->first.x = g;
        struct node_run *rest = add_nodes(draft, g == 23 ? 32 : 30, "mi250x", 64);
        rest->first.x = g;
        rest->first.chassis = 6;
    }
    draft->runs[0].first.nid = 5000;
}

static void lumi_c(struct draft *draft)
{
    start_slingshot(draft, 8, 1000, 8, 16);
    draft->spec.description = "The CPU partition of LUMI, an HPE Cray EX.";
    draft->spec.assumed |=
        ANAX_ASSUMED_CABLE_COUNT | ANAX_ASSUMED_NODE_CHASSIS | ANAX_ASSUMED_CABINET_NUMBERS;
    draft->spec.shape.routers_per_chassis = 2;
    draft->spec.shape.nodes_per_board = 2;
    draft->spec.shape.nics_per_node = 1;
    add_nodes(draft, TO_THE_END, "milan", 128)->first.nid = 1000;
}

static void frontier(struct draft *draft)
{
    start_slingshot(draft, 74, 2000, 12, 4);
    draft->spec.description = "OLCF's HPE Cray EX.";
    draft->spec.assumed |=
        ANAX_ASSUMED_NODE_TYPES | ANAX_ASSUMED_CABINET_NUMBERS | ANAX_ASSUMED_HOST_NAMES;
    draft->spec.host_prefix = "frontier";
    draft->spec.host_digits = 5;
    add_nodes(draft, 9408, "mi250x", 64)->first.nid = 1;
}

static void aurora(struct draft *draft)
{
    start_slingshot(draft, 166, 4000, 21, 2);
    draft->spec.description = "ALCF's HPE Cray EX, whose hosts are called by their xnames.";
    draft->spec.assumed |= ANAX_ASSUMED_CABINET_NUMBERS;
    draft->spec.host_prefix = NULL;
    draft->spec.host_digits = 0;
    draft->spec.shape.boards_per_blade = 1;
    draft->spec.shape.nics_per_node = 8;
    add_nodes(draft, TO_THE_END, "max1550", 104);
}

static const struct {
    const char *name;
    void (*describe)(struct draft *draft);
} builtins[] = {
    {"cori", cori},     {"edison", edison},     {"theta", theta},   {"lumi-g", lumi_g},
    {"lumi-c", lumi_c}, {"frontier", frontier}, {"aurora", aurora},
};

const char *anax_machine_builtin(int index)
{
    return index >= 0 && (size_t)index < LENGTH(builtins) ? builtins[index].name : NULL;
}

anax_status machine_create_builtin(const char *name, anax_machine **machine)
{
    *machine = NULL;
    for (size_t i = 0; i < LENGTH(builtins); i++) {
        if (strcasecmp(name, builtins[i].name) != 0)
            continue;
        struct draft draft = {0};
        builtins[i].describe(&draft);
        draft.spec.size = sizeof draft.spec;
        draft.spec.name = builtins[i].name;
        draft.spec.groups = draft.groups;
        TRY(machine_create_from_runs(&draft.spec, draft.runs, draft.run_count, machine));
        (*machine)->figures = figures_of_builtin(builtins[i].name, draft.spec.family);
        machine_apply_figures(*machine);
    }
    return ANAX_OK;
}
