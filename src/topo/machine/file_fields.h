/* Fields of the JSON machine file that reading and writing share. */
#ifndef ANAX_TOPO_MACHINE_FILE_FIELDS_H
#define ANAX_TOPO_MACHINE_FILE_FIELDS_H

#include <anax/machine.h>

struct integer_field {
    const char *key; /* NULL after the last */
    size_t offset;
};

static const struct integer_field shape_fields[] = {
    {"chassis_per_group", offsetof(anax_shape, chassis_per_group)},
    {"routers_per_chassis", offsetof(anax_shape, routers_per_chassis)},
    {"blades_per_chassis", offsetof(anax_shape, blades_per_chassis)},
    {"boards_per_blade", offsetof(anax_shape, boards_per_blade)},
    {"nodes_per_board", offsetof(anax_shape, nodes_per_board)},
    {"nics_per_node", offsetof(anax_shape, nics_per_node)},
    {"rank1_links", offsetof(anax_shape, links_per_pair[0])},
    {"rank2_links", offsetof(anax_shape, links_per_pair[1])},
    {NULL, 0},
};

static const struct integer_field group_fields[] = {
    {"x", offsetof(anax_group_spec, x)},
    {"chassis", offsetof(anax_group_spec, chassis)},
    {"cabinet", offsetof(anax_group_spec, cabinet)},
    {"first_chassis", offsetof(anax_group_spec, first_chassis)},
    {NULL, 0},
};

/* Key i stands for bit i of a node's flags. */
static const char *const node_flag_keys[] = {"service", "down", "interactive"};

#endif
