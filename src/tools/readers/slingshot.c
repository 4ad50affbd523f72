/* Works out a Slingshot machine from the xnames of its nodes. */
#include "tools/readers/formats.h"

#include <limits.h>
#include <stdlib.h>

enum {
    CHASSIS = 8,
    BLADES = 8,
    NICS_PER_SWITCH = 16,
    SWITCH_PORTS = 64,
    USUAL_CABLES = 4,
    CABINETS_PER_ROW = 12
};

static void put_in_slot(anax_node_spec *node, const anax_node_address *address,
                        const anax_shape *shape)
{
    node->blade = address->slot;
    node->position = address->board * shape->nodes_per_board + address->node;
}

/* Returns whether the base has a slot for the node, which it may have left empty. */
static bool place_in_base(const struct draft *draft, const struct listed_node *listed,
                          anax_node_spec *node)
{
    const anax_machine_spec *base = anax_machine_network(draft->base);
    const anax_node *known = draft_base_node(draft, listed->name);
    const anax_node_address *address = &listed->address;

    if (known) {
        node->x = known->x;
        node->chassis = known->y;
        node->blade = known->blade;
        node->position = known->position;
        return true;
    }
    if (address->slot >= base->shape.blades_per_chassis ||
        address->board >= base->shape.boards_per_blade ||
        address->node >= base->shape.nodes_per_board)
        return false;
    put_in_slot(node, address, &base->shape);
    for (int g = 0; g < base->group_count; g++) {
        node->x = base->groups[g].x;
        node->chassis = address->chassis - base->groups[g].first_chassis;
        if (base->groups[g].cabinet == address->cabinet && node->chassis >= 0 &&
            node->chassis < anax_machine_group(draft->base, g)->chassis)
            return true;
    }
    return false;
}

/* The first node that the base has no slot for; NULL if it has one for all. */
static const struct listed_node *find_stranger(const struct draft *draft)
{
    anax_node_spec node;

    for (int i = 0; i < draft->listing.count; i++)
        if (!place_in_base(draft, &draft->listing.nodes[i], &node))
            return &draft->listing.nodes[i];
    return NULL;
}

static anax_status fit_into_base(struct draft *draft)
{
    draft_take_network(draft);
    TRY(draft_start_nodes(draft));
    for (int i = 0; i < draft->listing.count; i++) {
        const struct listed_node *listed = &draft->listing.nodes[i];
        place_in_base(draft, listed, &draft->nodes[i]);
        if (listed->x != ABSENT && listed->x != draft->nodes[i].x)
            return REFUSE_AT(draft->source, listed->line, "%s is in group %d of %s, not in %d",
                             listed->name, draft->nodes[i].x, draft->spec.name, listed->x);
        if (listed->host)
            draft->spec.assumed &= ~(unsigned)ANAX_ASSUMED_HOST_NAMES;
    }
    return ANAX_OK;
}

/* The least shape that holds the nodes, with the NICs and switches that such blades usually have.
 */
static anax_shape find_shape(const struct draft *draft)
{
    anax_shape shape = {CHASSIS, 1, BLADES, 1, 1, 1, {1, 1}};

    if (draft->base)
        shape = anax_machine_describe(draft->base)->shape;
    for (int i = 0; i < draft->listing.count; i++) {
        const anax_node_address *address = &draft->listing.nodes[i].address;
        shape.blades_per_chassis = MAX(shape.blades_per_chassis, address->slot + 1);
        shape.boards_per_blade = MAX(shape.boards_per_blade, address->board + 1);
        shape.nodes_per_board = MAX(shape.nodes_per_board, address->node + 1);
    }
    if (!draft->base) {
        const int per_blade = shape.boards_per_blade * shape.nodes_per_board;
        shape.nics_per_node = shape.nodes_per_board > 1 ? 1 : ANAX_MAX_NICS / per_blade;
        shape.routers_per_chassis =
            (int)divide_up((size_t)BLADES * per_blade * shape.nics_per_node, NICS_PER_SWITCH);
    }
    return shape;
}

static int compare_by_group(const void *left, const void *right)
{
    const struct listed_node *a = left;
    const struct listed_node *b = right;

    if (a->x != b->x)
        return a->x < b->x ? -1 : 1;
    if (a->address.cabinet != b->address.cabinet)
        return a->address.cabinet - b->address.cabinet;
    if (a->address.chassis != b->address.chassis)
        return a->address.chassis - b->address.chassis;
    return a->address.slot != b->address.slot ? a->address.slot - b->address.slot
                                              : a->line - b->line;
}

/* Sorts by the groups that the table states, or else takes each cabinet for one. Tells whether
 * groups and cabinets are the same. */
static anax_status find_groups(struct draft *draft, bool *by_cabinet)
{
    struct listed_node *nodes = draft->listing.nodes;
    const int count = draft->listing.count;
    const bool stated = nodes[0].x != ABSENT;

    *by_cabinet = true;
    for (int i = 1; i < count; i++) {
        if ((nodes[i].x != ABSENT) != stated)
            return REFUSE_AT(draft->source, nodes[i].line,
                             "only one of %s and %s has a group; give it for all nodes or for none",
                             nodes[i].name, nodes[0].name);
        const bool new_cabinet = nodes[i].address.cabinet != nodes[i - 1].address.cabinet;
        if (stated && (new_cabinet ? nodes[i].x <= nodes[i - 1].x : nodes[i].x != nodes[i - 1].x))
            *by_cabinet = false;
    }
    if (!*by_cabinet)
        qsort(nodes, (size_t)count, sizeof *nodes, compare_by_group);
    if (!stated)
        draft->spec.assumed |= ANAX_ASSUMED_GROUPS;

    for (int i = 0; i < count; i++) {
        const int cabinet = nodes[i].address.cabinet;
        if (!stated)
            nodes[i].x = i == 0 ? 0 : nodes[i - 1].x + (cabinet != nodes[i - 1].address.cabinet);
        if (i == 0 || nodes[i].x != nodes[i - 1].x)
            TRY(draft_add_group(draft, (anax_group_spec){.x = nodes[i].x, .cabinet = cabinet},
                                nodes[i].line));
    }
    return ANAX_OK;
}

/* Racks, and groups that are not cabinets, say nothing of switches: each chassis counts as one. */
static void lay_out_generic(struct draft *draft)
{
    anax_shape *shape = &draft->spec.shape;
    anax_group_spec *group = draft->groups;

    *shape = (anax_shape){1, 1, 1, 1, 1, 1, {1, 1}};
    for (int i = 0; i < draft->listing.count; i++) {
        const struct listed_node *listed = &draft->listing.nodes[i];
        anax_node_spec *node = &draft->nodes[i];
        const bool same_group = i > 0 && listed->x == listed[-1].x;

        node->x = listed->x;
        group += i > 0 && !same_group;
        if (same_group && listed->address.cabinet == listed[-1].address.cabinet &&
            listed->address.chassis == listed[-1].address.chassis)
            node->position = node[-1].position + 1;
        else
            group->chassis++;
        node->chassis = group->chassis - 1;
        shape->chassis_per_group = MAX(shape->chassis_per_group, group->chassis);
        shape->nodes_per_board = MAX(shape->nodes_per_board, node->position + 1);
    }
    draft->spec.family = ANAX_FAMILY_GENERIC;
    draft->spec.cabinets_per_row = CABINETS_PER_ROW;
    draft_assume_cables(draft, USUAL_CABLES, INT_MAX);
}

anax_status draft_slingshot(struct draft *draft)
{
    bool by_cabinet;

    if (draft->base) {
        const struct listed_node *stranger = find_stranger(draft);
        const anax_machine_info *base = anax_machine_describe(draft->base);
        if (!stranger)
            return fit_into_base(draft);
        if (!(base->assumed & ANAX_ASSUMED_CABINET_NUMBERS))
            return REFUSE_AT(draft->source, stranger->line, "%s has no slot %s", base->name,
                             stranger->name);
    }

    const anax_shape shape = find_shape(draft);
    const int routers = shape.chassis_per_group * shape.routers_per_chassis;
    const int global_ports = SWITCH_PORTS - NICS_PER_SWITCH - (routers - 1);
    draft->spec.assumed = ANAX_ASSUMED_NODE_ROUTERS;
    TRY(find_groups(draft, &by_cabinet));
    TRY(draft_start_nodes(draft));
    if (!by_cabinet || shape.blades_per_chassis > BLADES || global_ports <= 0) {
        lay_out_generic(draft);
        return ANAX_OK;
    }

    draft->spec.family = ANAX_FAMILY_SLINGSHOT;
    draft->spec.shape = shape;
    draft_assume_cables(draft, USUAL_CABLES, routers * global_ports);
    for (int i = 0; i < draft->listing.count; i++) {
        const struct listed_node *listed = &draft->listing.nodes[i];
        draft->nodes[i].x = listed->x;
        draft->nodes[i].chassis = listed->address.chassis;
        put_in_slot(&draft->nodes[i], &listed->address, &shape);
    }
    return ANAX_OK;
}
