/* Puts nodes into the slots of a machine, and names them. */
#include "topo/machine/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sorted_node {
    int64_t slot; /* numbered through the machine */
    int group;
    const anax_node_spec *spec;
};

/* Such names can stand unquoted in a hostlist, a CSV file or a command. */
static anax_status check_word(const char *what, const char *word)
{
    const size_t length = strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                       "0123456789._-");

    if (word[length] || length >= ANAX_NAME_BYTES || word[0] == '-')
        return REFUSE("'%.64s' is not a %s: use up to %d letters, digits, '.', '_' and inner '-'",
                      word, what, ANAX_NAME_BYTES - 1);
    return ANAX_OK;
}

void machine_default_name(const anax_machine *machine, const anax_node *node,
                          char name[ADDRESS_BYTES])
{
    const anax_group_spec *group = &machine->network.groups[node->group];
    const int per_board = machine->info.shape.nodes_per_board;
    anax_node_address address = {.family = machine->info.family,
                                 .cabinet = group->cabinet,
                                 .chassis = group->first_chassis + node->y,
                                 .slot = node->blade,
                                 .board = node->position / per_board,
                                 .node = node->position % per_board};

    if (address.family == ANAX_FAMILY_XC) {
        const int serial = 2 * node->x + node->y / XC_CHASSIS_PER_CABINET;
        const int width = machine->network.cabinets_per_row;
        address.cabinet = width ? serial % width : serial;
        address.row = width ? serial / width : 0;
        address.chassis = node->y % XC_CHASSIS_PER_CABINET;
    }
    address_format(&address, name);
}

void machine_default_host(const anax_machine *machine, int nid, const char *name,
                          char host[ANAX_NAME_BYTES])
{
    const anax_machine_spec *spec = &machine->network;

    if (!*spec->host_prefix && *name)
        snprintf(host, ANAX_NAME_BYTES, "%s", name);
    else
        snprintf(host, ANAX_NAME_BYTES, "%s%0*d", *spec->host_prefix ? spec->host_prefix : "nid",
                 spec->host_digits, nid);
}

/* Some sites number their cabinets in ways that the group numbers do not foretell. */
static anax_status move_cabinet(anax_machine *machine, const anax_node *node)
{
    anax_cabinet *cabinet = &machine->cabinets[node->cabinet];
    anax_node_address address;
    char name[ADDRESS_BYTES];

    if (!anax_node_address_parse(node->name, &address) || address.family != ANAX_FAMILY_XC ||
        (cabinet->row == address.row && cabinet->column == address.cabinet))
        return ANAX_OK;
    snprintf(name, sizeof name, "c%d-%d", address.cabinet, address.row);
    *cabinet = (anax_cabinet){machine_keep_text(machine, name), address.row, address.cabinet};
    machine->info.rows = MAX(machine->info.rows, cabinet->row + 1);
    machine->info.columns = MAX(machine->info.columns, cabinet->column + 1);
    return cabinet->name ? ANAX_OK : OUT_OF_MEMORY("a machine's cabinets");
}

static anax_status name_node(anax_machine *machine, anax_node *node, const anax_node_spec *spec)
{
    char own_name[ADDRESS_BYTES];
    char own_host[ANAX_NAME_BYTES];
    const char *name = spec->name && *spec->name ? spec->name : own_name;
    const char *host = spec->host && *spec->host ? spec->host : own_host;
    const char *type = spec->type ? spec->type : "";

    if (name == own_name)
        machine_default_name(machine, node, own_name);
    else
        TRY(check_word("node's name", name));
    if (host == own_host)
        machine_default_host(machine, node->nid, name, own_host);
    else
        TRY(check_word("host name", host));

    node->host = machine_keep_text(machine, host);
    node->name = *name && strcmp(name, host) != 0 ? machine_keep_text(machine, name) : node->host;
    if (node > machine->nodes && strcmp(node[-1].type, type) == 0) {
        node->type = node[-1].type;
    } else {
        TRY(check_word("type of node", type));
        node->type = machine_keep_text(machine, type);
    }
    if (!node->host || !node->name || !node->type)
        return OUT_OF_MEMORY("the names of nodes");
    return name != own_name && machine->info.family == ANAX_FAMILY_XC ? move_cabinet(machine, node)
                                                                      : ANAX_OK;
}

/* On Slingshot each blade spreads its NICs evenly over the switches of its chassis. */
static int router_in_chassis(const anax_machine *machine, const anax_node_spec *spec, int nic)
{
    const anax_shape *shape = &machine->info.shape;

    if (machine->info.family != ANAX_FAMILY_SLINGSHOT)
        return spec->blade;
    const int nics = nodes_per_blade(shape) * shape->nics_per_node;
    const int on_blade = spec->position * shape->nics_per_node + nic;
    if (nics < shape->routers_per_chassis)
        return (spec->blade * nics + on_blade) % shape->routers_per_chassis;
    return on_blade * shape->routers_per_chassis / nics;
}

static anax_status add_node(anax_machine *machine, const struct sorted_node *sorted)
{
    const anax_node_spec *spec = sorted->spec;
    const anax_shape *shape = &machine->info.shape;
    anax_group *group = &machine->groups[sorted->group];
    anax_node *node = &machine->nodes[machine->info.nodes++];

    if (spec->nid < 0 || spec->cores < 0)
        return REFUSE("a node cannot have the NID %d and %d cores", spec->nid, spec->cores);
    *node = (anax_node){.nid = spec->nid,
                        .cores = spec->cores,
                        .flags = spec->flags,
                        .group = sorted->group,
                        .chassis = machine->first_chassis[sorted->group] + spec->chassis,
                        .blade = spec->blade,
                        .position = spec->position,
                        .x = spec->x,
                        .y = spec->chassis};
    for (int nic = 0; nic < shape->nics_per_node; nic++)
        node->nic_routers[nic] = group->first_router + spec->chassis * shape->routers_per_chassis +
                                 router_in_chassis(machine, spec, nic);
    node->router = node->nic_routers[0];
    node->z = machine->routers[node->router].z;
    node->cabinet = machine->routers[node->router].cabinet;
    group->nodes++;
    machine->info.compute_nodes += !(spec->flags & (ANAX_NODE_SERVICE | ANAX_NODE_DOWN));
    return name_node(machine, node, spec);
}

static anax_status find_slot(const anax_machine *machine, const anax_node_spec *spec,
                             struct sorted_node *sorted)
{
    const anax_shape *shape = &machine->info.shape;
    const int group = machine_group_of_x(machine, spec->x);

    if (group < 0 || spec->chassis < 0 || spec->chassis >= machine->groups[group].chassis ||
        spec->blade < 0 || spec->blade >= shape->blades_per_chassis || spec->position < 0 ||
        spec->position >= nodes_per_blade(shape))
        return REFUSE("node %d is in group %d, chassis %d, blade %d, position %d, but there is no "
                      "such slot",
                      spec->nid, spec->x, spec->chassis, spec->blade, spec->position);
    const int64_t chassis = machine->first_chassis[group] + spec->chassis;
    const int64_t blade = chassis * shape->blades_per_chassis + spec->blade;
    *sorted = (struct sorted_node){blade * nodes_per_blade(shape) + spec->position, group, spec};
    return ANAX_OK;
}

static int compare_slots(const void *left, const void *right)
{
    const struct sorted_node *a = left;
    const struct sorted_node *b = right;

    return (a->slot > b->slot) - (a->slot < b->slot);
}

static anax_status add_in_order(anax_machine *machine, const anax_node_spec *nodes, int count,
                                struct sorted_node *sorted)
{
    bool in_order = true;

    for (int i = 0; i < count; i++) {
        TRY(find_slot(machine, &nodes[i], &sorted[i]));
        in_order = in_order && (i == 0 || sorted[i - 1].slot < sorted[i].slot);
    }
    if (!in_order)
        qsort(sorted, (size_t)count, sizeof *sorted, compare_slots);
    for (int i = 0; i < count; i++) {
        if (i > 0 && sorted[i].slot == sorted[i - 1].slot)
            return REFUSE("nodes %d and %d are both in the slot of %s", sorted[i - 1].spec->nid,
                          sorted[i].spec->nid, machine->nodes[i - 1].name);
        TRY(add_node(machine, &sorted[i]));
    }
    for (int g = 1; g < machine->info.groups; g++)
        machine->groups[g].first_node =
            machine->groups[g - 1].first_node + machine->groups[g - 1].nodes;
    return ANAX_OK;
}

anax_status machine_add_nodes(anax_machine *machine, const anax_node_spec *nodes, int count)
{
    if (count < 1 || count > ANAX_MAX_NODES)
        return REFUSE("a machine has from 1 to %d nodes, not %d", ANAX_MAX_NODES, count);
    REQUIRE(nodes);
    TRY(check_word("host prefix", machine->network.host_prefix));

    struct sorted_node *sorted = calloc((size_t)count, sizeof *sorted);
    machine->nodes = calloc((size_t)count, sizeof *machine->nodes);
    const anax_status status = sorted && machine->nodes
                                   ? add_in_order(machine, nodes, count, sorted)
                                   : OUT_OF_MEMORY("a machine's nodes");
    free(sorted);
    return status;
}
