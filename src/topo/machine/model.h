/* The inside of a machine, and the steps that build one. */
#ifndef ANAX_TOPO_MACHINE_MODEL_H
#define ANAX_TOPO_MACHINE_MODEL_H

#include "base/error.h"
#include "topo/machine/figures.h"

#include <anax/machine.h>

/* What every Cray XC has. */
enum {
    XC_CHASSIS_PER_CABINET = 3,
    XC_CHASSIS_PER_GROUP = 6,
    XC_BLADES = 16,
    XC_NODES_PER_BLADE = 4,
    XC_NIDS_PER_GROUP = XC_CHASSIS_PER_GROUP * XC_BLADES * XC_NODES_PER_BLADE
};

enum { MAX_GROUP_NUMBER = 99999, ADDRESS_BYTES = 32 };

struct string_block;

struct anax_machine {
    anax_machine_info info;
    anax_machine_spec network; /* its arrays and strings belong to the machine */
    struct figures figures;

    anax_group *groups;
    anax_cabinet *cabinets;
    anax_router *routers;
    anax_node *nodes;
    anax_link *links; /* the local ones router by router, then the global ones pair by pair */

    int *first_chassis;     /* of each group */
    int *first_local_link;  /* of each group */
    int *first_global_link; /* at from * groups + to, and one more at the end */

    /* Hash tables of `table_mask` + 1 places, which hold a node's index plus 1, or 0. */
    int *by_host, *by_name, *by_nid;
    size_t table_mask;

    struct string_block *strings;
};

static inline int nodes_per_blade(const anax_shape *shape)
{
    return shape->boards_per_blade * shape->nodes_per_board;
}

static inline int nodes_per_chassis(const anax_shape *shape)
{
    return shape->blades_per_chassis * nodes_per_blade(shape);
}

static inline int xc_nid(int x, int chassis, int blade, int position)
{
    return x * XC_NIDS_PER_GROUP + (chassis * XC_BLADES + blade) * XC_NODES_PER_BLADE + position;
}

/* How many routers of its group each router is joined to. */
static inline int local_degree(const anax_machine *machine, const anax_group *group)
{
    if (machine->info.family == ANAX_FAMILY_XC)
        return XC_BLADES - 1 + group->chassis - 1;
    return group->routers - 1;
}

/* The link between two routers of one group, which are joined. */
static inline int local_link(const anax_machine *machine, int from, int to)
{
    const anax_router *a = &machine->routers[from];
    const anax_router *b = &machine->routers[to];
    const anax_group *group = &machine->groups[a->group];
    const int first = machine->first_local_link[a->group] +
                      (from - group->first_router) * local_degree(machine, group);

    if (machine->info.family != ANAX_FAMILY_XC)
        return first + to - group->first_router - (to > from);
    if (a->y == b->y)
        return first + b->z - (b->z > a->z);
    return first + XC_BLADES - 1 + b->y - (b->y > a->y);
}

/* A copy that lives as long as the machine; NULL if there is no memory. */
const char *machine_keep_text(anax_machine *machine, const char *text);

/* -1 if there is none. */
int machine_group_of_x(const anax_machine *machine, int x);

/* The steps of anax_machine_create, in order. The first leaves a machine with groups, cabinets and
 * routers alone. */
anax_status machine_create_frame(const anax_machine_spec *spec, anax_machine **machine);
anax_status machine_add_links(anax_machine *machine);
anax_status machine_add_nodes(anax_machine *machine, const anax_node_spec *nodes, int count);
anax_status machine_index_nodes(anax_machine *machine);

/* Gives links their rates and latencies, and the machine its bandwidths. */
void machine_apply_figures(anax_machine *machine);

/* What a node is called if its spec does not say. `name` is "" if the family has no such names. */
void machine_default_name(const anax_machine *machine, const anax_node *node,
                          char name[ADDRESS_BYTES]);
void machine_default_host(const anax_machine *machine, int nid, const char *name,
                          char host[ANAX_NAME_BYTES]);

void address_format(const anax_node_address *address, char name[ADDRESS_BYTES]);

/* Like anax_machine_find_node, but gives -1 and leaves the last error alone. */
int machine_lookup(const anax_machine *machine, const char *name);

/* Nodes in consecutive slots, which may run on into the following groups. */
struct node_run {
    anax_node_spec first; /* x = CONTINUED starts after the previous run */
    int count;            /* or TO_THE_END */
};

/* A NID that is CONTINUED follows from the slot on XC, and from the previous node elsewhere. */
enum { CONTINUED = -1, TO_THE_END = -1 };

/* Like anax_machine_create, with other nodes in place of the spec's. */
anax_status machine_create_from_runs(const anax_machine_spec *spec, const struct node_run *runs,
                                     int count, anax_machine **machine);
anax_status machine_create_with_nodes_of(const anax_machine_spec *spec, const anax_machine *other,
                                         anax_machine **machine);

/* Sets `*machine` to NULL if no built-in machine has that name. */
anax_status machine_create_builtin(const char *name, anax_machine **machine);

/* The version of the JSON machine file. */
#define MACHINE_FORMAT "anax-machine"
enum { MACHINE_FORMAT_VERSION = 1, MAX_MACHINE_FILE_BYTES = 64 << 20 };

#endif
