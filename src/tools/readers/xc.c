/* Works out the groups and the rows of a Cray XC from a listing of its nodes. */
#include "tools/readers/xc.h"

#include "tools/readers/formats.h"

#include <stdlib.h>

enum { USUAL_CABLES = 6, MAX_ROW_LENGTH = 9998 };

static int nid_in_group(const struct listed_node *node)
{
    return (node->y * XC_BLADES + node->z) * XC_NODES_PER_BLADE + node->address.node;
}

/* Stated coordinates come first. A cname alone does not give X beyond the first row. */
static anax_status find_coordinates(const struct draft *draft, struct listed_node *node)
{
    const anax_node_address *address = &node->address;
    const int width = draft->base ? anax_machine_network(draft->base)->cabinets_per_row : 0;

    if (node->y == ABSENT)
        node->y = address->cabinet % 2 * XC_CAGES + address->chassis;
    if (node->z == ABSENT)
        node->z = address->slot;
    if (node->y >= XC_CHASSIS || node->y % XC_CAGES != address->chassis || node->z != address->slot)
        return REFUSE("Y=%d and Z=%d do not fit the cage and the slot of %s in a Dragonfly; are "
                      "they coordinates in a torus?",
                      node->y, node->z, node->name);
    if (node->x == ABSENT) {
        if (node->nid != ABSENT && node->nid % XC_NIDS_PER_GROUP == nid_in_group(node))
            node->x = node->nid / XC_NIDS_PER_GROUP;
        else if (width || address->row == 0)
            node->x = (address->row * width + address->cabinet) / 2;
        else
            return REFUSE("the group of %s depends on the length of a row, which no NID gives "
                          "away; name the machine as well",
                          node->name);
    }
    if (node->x > XC_MAX_X)
        return REFUSE("X is at most %d, not %d", XC_MAX_X, node->x);
    if (node->nid == ABSENT)
        node->nid = node->x * XC_NIDS_PER_GROUP + nid_in_group(node);
    return ANAX_OK;
}

/* 0 if all nodes are in the first row. */
static int find_row_length(const struct listing *listing)
{
    for (const struct listed_node *node = listing->nodes; node < listing->nodes + listing->count;
         node++) {
        if (node->address.row == 0)
            continue;
        const int before = 2 * node->x + node->y / XC_CAGES - node->address.cabinet;
        const int length = before / node->address.row;
        if (length > 0 && length <= MAX_ROW_LENGTH && length % 2 == 0)
            return length;
    }
    return 0;
}

static int compare_groups(const void *left, const void *right)
{
    return ((const anax_group_spec *)left)->x - ((const anax_group_spec *)right)->x;
}

static bool has_group(const struct draft *draft, int x)
{
    for (int g = draft->spec.group_count - 1; g >= 0; g--)
        if (draft->groups[g].x == x)
            return true;
    return false;
}

/* The chassis of a group that lacks its second cabinet; 0 for any other. Dumps may list only some
 * nodes, so every blade of the first cabinet has to be there. */
static int chassis_if_half_built(const struct listing *listing, int x)
{
    uint64_t blades = 0;

    for (const struct listed_node *node = listing->nodes; node < listing->nodes + listing->count;
         node++) {
        if (node->x == x && node->y >= XC_CAGES)
            return 0;
        if (node->x == x)
            blades |= UINT64_C(1) << (node->y * XC_BLADES + node->z);
    }
    return __builtin_popcountll(blades) == XC_CAGES * XC_BLADES ? XC_CAGES : 0;
}

static anax_status find_network(struct draft *draft)
{
    const struct listing *listing = &draft->listing;
    anax_machine_spec *spec = &draft->spec;

    for (int i = 0; i < listing->count; i++)
        if (!has_group(draft, listing->nodes[i].x))
            TRY(draft_add_group(draft, (anax_group_spec){.x = listing->nodes[i].x},
                                listing->nodes[i].line));
    qsort(draft->groups, (size_t)spec->group_count, sizeof *draft->groups, compare_groups);

    anax_group_spec *last = &draft->groups[spec->group_count - 1];
    last->chassis = chassis_if_half_built(listing, last->x);
    draft_assume_cables(draft, USUAL_CABLES,
                        (last->chassis ? last->chassis : XC_CHASSIS) * XC_CABLES_PER_CHASSIS);
    return ANAX_OK;
}

anax_status draft_xc(struct draft *draft)
{
    struct listing *listing = &draft->listing;
    const bool is_wired = draft->spec.group_count > 0; /* by a link dump */

    for (struct listed_node *node = listing->nodes; node < listing->nodes + listing->count; node++)
        TRY(error_at(draft->source, node->line, find_coordinates(draft, node)));

    if (draft->base && !is_wired) {
        draft_take_network(draft);
    } else {
        if (!is_wired)
            TRY(find_network(draft));
        draft->spec.family = ANAX_FAMILY_XC;
        draft->spec.cabinets_per_row = find_row_length(listing);
        draft->spec.host_prefix = "nid";
        draft->spec.host_digits = 5;
    }
    draft->spec.assumed &= ~(unsigned)ANAX_ASSUMED_NODE_TYPES;
    if (!listing->has_types)
        draft->spec.assumed |= ANAX_ASSUMED_NODE_TYPES;

    TRY(draft_start_nodes(draft));
    for (int i = 0; i < listing->count; i++) {
        const struct listed_node *listed = &listing->nodes[i];
        anax_node_spec *node = &draft->nodes[i];
        node->x = listed->x;
        node->chassis = listed->y;
        node->blade = listed->z;
        node->position = listed->address.node;
    }
    return ANAX_OK;
}
