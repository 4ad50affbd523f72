/* A machine's life, and access to its parts. */
#include "topo/machine/model.h"

#include <stdlib.h>
#include <string.h>

enum { STRING_BLOCK_BYTES = 64 << 10 };

struct string_block {
    struct string_block *next;
    size_t used;
    char chars[STRING_BLOCK_BYTES];
};

const char *machine_keep_text(anax_machine *machine, const char *text)
{
    const size_t bytes = strlen(text) + 1;
    struct string_block *block = machine->strings;

    if (!block || bytes > STRING_BLOCK_BYTES - block->used) {
        block = bytes <= STRING_BLOCK_BYTES ? malloc(sizeof *block) : NULL;
        if (!block)
            return NULL;
        block->next = machine->strings;
        block->used = 0;
        machine->strings = block;
    }
    block->used += bytes;
    return memcpy(block->chars + block->used - bytes, text, bytes);
}

anax_status anax_machine_create(const anax_machine_spec *spec, anax_machine **machine)
{
    anax_machine *made;

    REQUIRE(machine);
    TRY(machine_create_frame(spec, &made));
    anax_status status = machine_add_links(made);
    if (status == ANAX_OK)
        status = machine_add_nodes(made, spec->nodes, spec->node_count);
    if (status == ANAX_OK)
        status = machine_index_nodes(made);
    if (status != ANAX_OK) {
        anax_machine_destroy(made);
        return status;
    }
    *machine = made;
    return ANAX_OK;
}

anax_status machine_create_with_nodes_of(const anax_machine_spec *spec, const anax_machine *other,
                                         anax_machine **machine)
{
    anax_machine_spec whole = *spec;
    anax_node_spec *nodes = calloc((size_t)other->info.nodes, sizeof *nodes);

    if (!nodes)
        return OUT_OF_MEMORY("a machine's nodes");
    for (int i = 0; i < other->info.nodes; i++) {
        const anax_node *node = &other->nodes[i];
        nodes[i] =
            (anax_node_spec){node->host,  node->name,     node->type, node->x,     node->y,
                             node->blade, node->position, node->nid,  node->cores, node->flags};
    }
    whole.nodes = nodes;
    whole.node_count = other->info.nodes;
    const anax_status status = anax_machine_create(&whole, machine);
    free(nodes);
    return status;
}

anax_status anax_machine_copy(const anax_machine *machine, anax_machine **copy)
{
    REQUIRE(machine);
    REQUIRE(copy);
    TRY(machine_create_with_nodes_of(&machine->network, machine, copy));
    (*copy)->figures = machine->figures;
    machine_apply_figures(*copy);
    return ANAX_OK;
}

void anax_machine_destroy(anax_machine *machine)
{
    if (!machine)
        return;
    while (machine->strings) {
        struct string_block *block = machine->strings;
        machine->strings = block->next;
        free(block);
    }
    free((void *)machine->network.groups);
    free((void *)machine->network.joints);
    free(machine->groups);
    free(machine->cabinets);
    free(machine->routers);
    free(machine->nodes);
    free(machine->links);
    free(machine->first_chassis);
    free(machine->first_local_link);
    free(machine->first_global_link);
    free(machine->by_host);
    free(machine->by_name);
    free(machine->by_nid);
    free(machine);
}

const char *anax_family_name(anax_family family)
{
    static const char *const names[] = {"xc", "slingshot", "generic"};

    return (unsigned)family < LENGTH(names) ? names[family] : NULL;
}

const char *anax_assumption_name(anax_assumption assumption)
{
    static const char *const names[] = {"cable_count",  "cabling",      "node_types",
                                        "node_routers", "node_chassis", "cabinet_numbers",
                                        "host_names",   "groups"};

    for (size_t i = 0; i < LENGTH(names); i++)
        if ((unsigned)assumption == 1U << i)
            return names[i];
    return NULL;
}

const anax_machine_info *anax_machine_describe(const anax_machine *machine)
{
    return &machine->info;
}

const anax_machine_spec *anax_machine_network(const anax_machine *machine)
{
    return &machine->network;
}

const anax_group *anax_machine_group(const anax_machine *machine, int index)
{
    return index >= 0 && index < machine->info.groups ? &machine->groups[index] : NULL;
}

const anax_cabinet *anax_machine_cabinet(const anax_machine *machine, int index)
{
    return index >= 0 && index < machine->info.cabinets ? &machine->cabinets[index] : NULL;
}

const anax_router *anax_machine_router(const anax_machine *machine, int index)
{
    return index >= 0 && index < machine->info.routers ? &machine->routers[index] : NULL;
}

const anax_node *anax_machine_node(const anax_machine *machine, int index)
{
    return index >= 0 && index < machine->info.nodes ? &machine->nodes[index] : NULL;
}

const anax_link *anax_machine_link(const anax_machine *machine, int index)
{
    return index >= 0 && index < machine->info.links ? &machine->links[index] : NULL;
}

int machine_group_of_x(const anax_machine *machine, int x)
{
    int low = 0;
    int high = machine->info.groups - 1;

    while (low < high) {
        const int middle = (low + high) / 2;
        if (machine->groups[middle].x < x)
            low = middle + 1;
        else
            high = middle;
    }
    return machine->groups[low].x == x ? low : -1;
}

int anax_machine_router_at(const anax_machine *machine, int x, int y, int z)
{
    const int group = machine_group_of_x(machine, x);
    const int per_chassis = machine->info.shape.routers_per_chassis;

    if (group < 0 || y < 0 || y >= machine->groups[group].chassis || z < 0 || z >= per_chassis)
        return -1;
    return machine->groups[group].first_router + y * per_chassis + z;
}
