/* What the readers of node lists share. */
#include "tools/readers/formats.h"

#include <stdio.h>
#include <strings.h>

anax_status listing_add(struct listing *listing, const struct listed_node *node)
{
    if (listing->count == ANAX_MAX_NODES)
        return REFUSE("there are more nodes than the limit of %d", ANAX_MAX_NODES);
    TRY(grow_array(&listing->nodes, listing->count, sizeof *node));
    listing->nodes[listing->count++] = *node;
    return ANAX_OK;
}

anax_status give_cname(struct source *source, struct listed_node *node)
{
    const anax_node_address *address = &node->address;
    char name[64];

    snprintf(name, sizeof name, "c%d-%dc%ds%dn%d", address->cabinet, address->row, address->chassis,
             address->slot, address->node);
    if (!anax_node_address_parse(name, NULL))
        return REFUSE("%s is not on a Cray XC, which has cages 0-2, slots 0-15 and nodes 0-3",
                      name);
    node->name = source_keep(source, name);
    return node->name ? ANAX_OK : OUT_OF_MEMORY("the names of nodes");
}

unsigned flags_of_words(const char *type, const char *status, const char *mode)
{
    return (type && strcasecmp(type, "service") == 0 ? ANAX_NODE_SERVICE : 0) |
           (status && strcasecmp(status, "up") != 0 ? ANAX_NODE_DOWN : 0) |
           (mode && strcasecmp(mode, "interactive") == 0 ? ANAX_NODE_INTERACTIVE : 0);
}
