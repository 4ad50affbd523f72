/* Makes a machine of a tree of switches. Below the top switch come the groups. The leaves are the
 * routers, and the level above them the chassis, as far as the tree has levels for them. */
#include "tools/readers/switches.h"

#include "tools/readers/formats.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 16, USUAL_CABLES = 4, CABINETS_PER_ROW = 12 };
enum level { GROUP, CHASSIS, ROUTER };

struct tree_switch {
    const char *name;
    int line;
    int parent; /* the first that names it, or ABSENT */
    /* Its number as a group, as a chassis in its group, and as a router in its chassis, and how
     * many members it has in each role. */
    int number[3];
    int members[3];
};

/* A switch's name, or a name in its list of nodes or of children. */
struct mention {
    const char *name;
    int by;
    int serial;
};

struct mentions {
    struct mention *items;
    int count;
};

struct switch_tree {
    struct source *source;
    struct tree_switch *switches;
    int count;
    struct mentions names, nodes, children;
};

static anax_status mention(struct switch_tree *tree, struct mentions *list, const char *name)
{
    if (list->count == ANAX_MAX_NODES)
        return REFUSE("there are more names than the limit of %d", ANAX_MAX_NODES);
    TRY(grow_array(&list->items, list->count, sizeof *list->items));
    list->items[list->count] =
        (struct mention){source_keep(tree->source, name), tree->count - 1, list->count};
    return list->items[list->count++].name ? ANAX_OK : OUT_OF_MEMORY("the names of nodes");
}

anax_status switch_tree_add(struct switch_tree *tree, const char *name, int line)
{
    if (!*name || strlen(name) >= ANAX_NAME_BYTES)
        return REFUSE("a switch needs a name of 1 to %d characters", ANAX_NAME_BYTES - 1);
    TRY(grow_array(&tree->switches, tree->count, sizeof *tree->switches));
    struct tree_switch *added = &tree->switches[tree->count++];
    *added =
        (struct tree_switch){.line = line, .parent = ABSENT, .number = {ABSENT, ABSENT, ABSENT}};
    TRY(mention(tree, &tree->names, name));
    added->name = tree->names.items[tree->count - 1].name;
    return ANAX_OK;
}

static anax_status mention_node(const char *name, void *tree)
{
    return mention(tree, &((struct switch_tree *)tree)->nodes, name);
}

static anax_status mention_child(const char *name, void *tree)
{
    return mention(tree, &((struct switch_tree *)tree)->children, name);
}

anax_status switch_tree_add_nodes(struct switch_tree *tree, const char *hostlist)
{
    return anax_hostlist_visit(hostlist, mention_node, tree);
}

anax_status switch_tree_add_children(struct switch_tree *tree, const char *hostlist)
{
    return anax_hostlist_visit(hostlist, mention_child, tree);
}

static int compare_names(const void *left, const void *right)
{
    return strcasecmp(((const struct mention *)left)->name, ((const struct mention *)right)->name);
}

static int compare_serials(const void *left, const void *right)
{
    return ((const struct mention *)left)->serial - ((const struct mention *)right)->serial;
}

static int compare_mentions(const void *left, const void *right)
{
    const int order = compare_names(left, right);

    return order ? order : compare_serials(left, right);
}

static anax_status find_parents(struct switch_tree *tree)
{
    struct mention *names = tree->names.items;

    qsort(names, (size_t)tree->count, sizeof *names, compare_mentions);
    for (int i = 1; i < tree->count; i++)
        if (compare_names(&names[i - 1], &names[i]) == 0)
            return REFUSE_AT(tree->source, tree->switches[names[i].by].line,
                             "line %d has a switch %s already",
                             tree->switches[names[i - 1].by].line, names[i].name);
    for (int i = 0; i < tree->children.count; i++) {
        const struct mention *child = &tree->children.items[i];
        const struct mention *found =
            bsearch(child, names, (size_t)tree->count, sizeof *names, compare_names);
        if (!found)
            return REFUSE_AT(tree->source, tree->switches[child->by].line,
                             "the switch %s is never defined", child->name);
        if (tree->switches[found->by].parent == ABSENT)
            tree->switches[found->by].parent = child->by;
    }
    return ANAX_OK;
}

/* A node with several NICs is under several leaves. The first counts. */
static anax_status list_nodes(struct switch_tree *tree, struct listing *listing)
{
    struct mention *nodes = tree->nodes.items;
    int count = 0;

    qsort(nodes, (size_t)tree->nodes.count, sizeof *nodes, compare_mentions);
    for (int i = 0; i < tree->nodes.count; i++)
        if (count == 0 || compare_names(&nodes[count - 1], &nodes[i]) != 0)
            nodes[count++] = nodes[i];
    qsort(nodes, (size_t)count, sizeof *nodes, compare_serials);
    for (int i = 0; i < count; i++) {
        struct listed_node node = listed_at(tree->switches[nodes[i].by].line);
        node.host = nodes[i].name;
        TRY(listing_add(listing, &node));
    }
    return ANAX_OK;
}

static anax_status place_node(struct draft *draft, const struct switch_tree *tree, int leaf,
                              anax_node_spec *node)
{
    anax_shape *shape = &draft->spec.shape;
    struct tree_switch *path[MAX_DEPTH] = {&tree->switches[leaf]}; /* upwards */
    int depth = 1;

    for (; path[depth - 1]->parent != ABSENT; depth++) {
        if (depth == MAX_DEPTH)
            return REFUSE_AT(tree->source, path[0]->line,
                             "the switches above %s form a loop, or more than %d levels",
                             path[0]->name, MAX_DEPTH);
        path[depth] = &tree->switches[path[depth - 1]->parent];
    }
    draft->spec.assumed |= (depth < 4 ? ANAX_ASSUMED_NODE_CHASSIS : 0) |
                           (depth < 3 ? ANAX_ASSUMED_NODE_ROUTERS | ANAX_ASSUMED_GROUPS : 0);

    struct tree_switch *group = path[MAX(depth - 2, 0)];
    struct tree_switch *chassis = path[depth >= 4];
    struct tree_switch *router = path[0];
    if (group->number[GROUP] == ABSENT) {
        group->number[GROUP] = draft->spec.group_count;
        TRY(draft_add_group(draft, (anax_group_spec){.x = group->number[GROUP]}, group->line));
    }
    if (chassis->number[CHASSIS] == ABSENT)
        chassis->number[CHASSIS] = group->members[GROUP]++;
    if (router->number[ROUTER] == ABSENT)
        router->number[ROUTER] = chassis->members[CHASSIS]++;

    node->x = group->number[GROUP];
    node->chassis = chassis->number[CHASSIS];
    node->blade = router->number[ROUTER];
    node->position = router->members[ROUTER]++;
    draft->groups[node->x].chassis = group->members[GROUP];
    shape->chassis_per_group = MAX(shape->chassis_per_group, node->chassis + 1);
    shape->routers_per_chassis = MAX(shape->routers_per_chassis, node->blade + 1);
    shape->blades_per_chassis = shape->routers_per_chassis;
    shape->nodes_per_board = MAX(shape->nodes_per_board, node->position + 1);
    return ANAX_OK;
}

/* A node's group, chassis or router, as a number that no other of them has. */
static int64_t part_in_tree(const anax_node_spec *node, enum level level)
{
    return (int64_t)node->x << 42 | (int64_t)(level >= CHASSIS ? node->chassis : 0) << 21 |
           (level == ROUTER ? node->blade : 0);
}

/* Whether the tree and the base divide the nodes alike. `part_of` has room for the base's routers.
 */
static bool divides_alike(const struct draft *draft, const struct switch_tree *tree,
                          enum level level, int64_t *part_of)
{
    int parts_in_tree = 0;
    int parts_in_base = 0;

    memset(part_of, -1, (size_t)anax_machine_describe(draft->base)->routers * sizeof *part_of);
    for (int i = 0; i < draft->listing.count; i++) {
        const anax_node *known = draft_base_node(draft, draft->nodes[i].host);
        if (!known)
            return false;
        int64_t *part = &part_of[(int[]){known->group, known->chassis, known->router}[level]];
        if (*part >= 0 && *part != part_in_tree(&draft->nodes[i], level))
            return false;
        parts_in_base += *part < 0;
        *part = part_in_tree(&draft->nodes[i], level);
    }
    for (int i = 0; i < tree->count; i++)
        parts_in_tree += tree->switches[i].number[level] != ABSENT;
    return parts_in_tree == parts_in_base;
}

/* A tree has no cabling and no slots, so those of a base that agrees with it are better. */
static anax_status agrees_with_base(const struct draft *draft, const struct switch_tree *tree,
                                    bool *agrees)
{
    const anax_machine_info *base = anax_machine_describe(draft->base);
    const unsigned untold = draft->spec.assumed;
    int64_t *part_of = calloc((size_t)base->routers, sizeof *part_of);

    if (!part_of)
        return OUT_OF_MEMORY("a tree of switches");
    *agrees =
        !(base->assumed & ANAX_ASSUMED_HOST_NAMES) && divides_alike(draft, tree, GROUP, part_of) &&
        (untold & ANAX_ASSUMED_NODE_CHASSIS || divides_alike(draft, tree, CHASSIS, part_of)) &&
        (untold & ANAX_ASSUMED_NODE_ROUTERS || divides_alike(draft, tree, ROUTER, part_of));
    free(part_of);
    return ANAX_OK;
}

static void move_into_base(struct draft *draft)
{
    draft_take_network(draft);
    draft->spec.node_count = draft->listing.count;
    for (anax_node_spec *node = draft->nodes; node < draft->nodes + draft->listing.count; node++) {
        const anax_node *known = draft_base_node(draft, node->host);
        node->name = known->name;
        node->nid = known->nid;
        node->x = known->x;
        node->chassis = known->y;
        node->blade = known->blade;
        node->position = known->position;
    }
}

static anax_status draft_tree(struct draft *draft, struct switch_tree *tree, enum format format)
{
    struct source *source = draft->source;

    TRY(format == FORMAT_SLURM_CONF ? read_topology_conf(source, tree)
                                    : read_topology_yaml(source, tree));
    if (tree->nodes.count == 0)
        return REFUSE_AT(source, MAX(source->line, 1), "no switch or block has nodes");
    TRY(find_parents(tree));
    TRY(list_nodes(tree, &draft->listing));

    draft->spec.family = ANAX_FAMILY_GENERIC;
    draft->spec.shape = (anax_shape){1, 1, 1, 1, 1, 1, {1, 1}};
    draft->spec.cabinets_per_row = CABINETS_PER_ROW;
    TRY(draft_start_nodes(draft));
    for (int i = 0; i < draft->listing.count; i++)
        TRY(place_node(draft, tree, tree->nodes.items[i].by, &draft->nodes[i]));
    draft_assume_cables(draft, USUAL_CABLES, ANAX_MAX_LINKS / 4 / draft->spec.group_count);
    if (draft->base) {
        const anax_machine_info *base = anax_machine_describe(draft->base);
        bool agrees;
        draft->spec.shape.nics_per_node = base->shape.nics_per_node;
        draft->spec.cables_per_pair *= base->links_per_cable;
        TRY(agrees_with_base(draft, tree, &agrees));
        if (agrees)
            move_into_base(draft);
    }
    return ANAX_OK;
}

anax_status draft_slurm(struct draft *draft, enum format format)
{
    struct switch_tree tree = {.source = draft->source};
    const anax_status status = draft_tree(draft, &tree, format);

    free(tree.switches);
    free(tree.names.items);
    free(tree.nodes.items);
    free(tree.children.items);
    return status;
}
