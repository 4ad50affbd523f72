/* Turns a file into a machine: the steps that all formats share. */
#include "tools/readers/formats.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

const anax_node *draft_base_node(const struct draft *draft, const char *name)
{
    int node;

    if (!draft->base || !name || anax_machine_find_node(draft->base, name, &node) != ANAX_OK)
        return NULL;
    return anax_machine_node(draft->base, node);
}

void draft_take_network(struct draft *draft)
{
    draft->spec = *anax_machine_network(draft->base);
    memcpy(draft->groups, draft->spec.groups,
           (size_t)draft->spec.group_count * sizeof *draft->groups);
}

anax_status draft_add_group(struct draft *draft, anax_group_spec group, int line)
{
    if (draft->spec.group_count == ANAX_MAX_GROUPS)
        return REFUSE_AT(draft->source, line, "there are more groups than the limit of %d",
                         ANAX_MAX_GROUPS);
    draft->groups[draft->spec.group_count++] = group;
    return ANAX_OK;
}

void draft_assume_cables(struct draft *draft, int usual, int ports)
{
    const int peers = MAX(draft->spec.group_count - 1, 1);

    if (draft->base)
        usual = anax_machine_describe(draft->base)->cables_per_pair;
    draft->spec.cables_per_pair = MIN(usual, ports / peers);
    draft->spec.assumed |= ANAX_ASSUMED_CABLE_COUNT | ANAX_ASSUMED_CABLING;
}

static size_t prefix_length(const char *host)
{
    size_t length = strlen(host);

    while (length > 0 && strchr(digits, host[length - 1]))
        length--;
    return length;
}

/* Where the file gives no NIDs, hosts of one prefix give them, or else nodes are counted. */
static anax_status number_nodes(struct draft *draft)
{
    const char *first = draft->nodes[0].host;
    const size_t length = first ? prefix_length(first) : 0;
    bool numbered = length > 0 && length <= 64;
    int fewest_digits = 10;

    for (int i = 0; i < draft->spec.node_count && numbered; i++) {
        anax_node_spec *node = &draft->nodes[i];
        numbered = node->host && strncasecmp(node->host, first, length) == 0 &&
                   !anax_node_address_parse(node->host, NULL) &&
                   read_whole_number(node->host + length, &node->nid);
        if (numbered)
            fewest_digits = MIN(fewest_digits, (int)strlen(node->host + length));
    }
    if (!numbered) {
        for (int i = 0; i < draft->spec.node_count; i++)
            draft->nodes[i].nid = i;
        draft->spec.host_prefix = NULL;
        return ANAX_OK;
    }

    char *prefix = source_keep(draft->source, first);
    if (!prefix)
        return OUT_OF_MEMORY("the names of nodes");
    prefix[length] = '\0';
    draft->spec.host_prefix = prefix;
    draft->spec.host_digits = fewest_digits;
    return ANAX_OK;
}

anax_status draft_start_nodes(struct draft *draft)
{
    const struct listing *listing = &draft->listing;
    bool all_numbered = true;

    draft->nodes = calloc((size_t)listing->count + 1, sizeof *draft->nodes);
    if (!draft->nodes)
        return OUT_OF_MEMORY("a machine's nodes");
    draft->spec.node_count = listing->count;
    for (int i = 0; i < listing->count; i++) {
        const struct listed_node *listed = &listing->nodes[i];
        const anax_node *known = draft_base_node(draft, listed->name ? listed->name : listed->host);
        anax_node_spec *node = &draft->nodes[i];

        *node = (anax_node_spec){.host = listed->host,
                                 .name = listed->name,
                                 .nid = listed->nid,
                                 .cores = MAX(listed->cores, 0),
                                 .flags = listed->flags};
        if (known && !listing->has_types)
            node->flags |= known->flags;
        if (known && !((known->flags ^ node->flags) & ANAX_NODE_SERVICE)) {
            node->type = known->type;
            node->cores = node->cores ? node->cores : known->cores;
        }
        if (known && !listed->host && listed->nid == ABSENT) {
            node->host = known->host;
            node->nid = known->nid;
        }
        all_numbered = all_numbered && node->nid != ABSENT;
    }
    return all_numbered ? ANAX_OK : number_nodes(draft);
}

static int compare_addresses(const void *left, const void *right)
{
    const struct listed_node *a = left;
    const struct listed_node *b = right;
    const anax_node_address *p = &a->address;
    const anax_node_address *q = &b->address;
    const int differences[] = {p->row - q->row,   p->cabinet - q->cabinet, p->chassis - q->chassis,
                               p->slot - q->slot, p->board - q->board,     p->node - q->node,
                               a->line - b->line};

    for (size_t i = 0; i < LENGTH(differences); i++)
        if (differences[i])
            return differences[i];
    return 0;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcasecmp(a, b) == 0 : a == b;
}

/* Sorts the nodes by address and keeps each once. A host without an address is left out: its place
 * is not guessed. */
static anax_status tidy_listing(const struct source *source, struct listing *listing)
{
    struct listed_node *nodes = listing->nodes;
    bool sorted = true;
    int count = 0;

    for (int i = 0; i < listing->count; i++) {
        if (!nodes[i].name)
            continue;
        if (count > 0 && nodes[i].address.family != nodes[0].address.family)
            return REFUSE_AT(source, nodes[i].line, "%s and %s cannot be in one machine",
                             nodes[i].name, nodes[0].name);
        sorted = sorted && (count == 0 || compare_addresses(&nodes[count - 1], &nodes[i]) < 0);
        nodes[count++] = nodes[i];
    }
    if (count == 0)
        return REFUSE_AT(source, source->line,
                         "the file ends without the cname or xname of a node");
    if (!sorted)
        qsort(nodes, (size_t)count, sizeof *nodes, compare_addresses);

    listing->count = 1;
    for (const struct listed_node *node = nodes + 1; node < nodes + count; node++) {
        const struct listed_node *last = &nodes[listing->count - 1];
        if (memcmp(&node->address, &last->address, sizeof node->address) != 0)
            nodes[listing->count++] = *node;
        else if (node->nid != last->nid || node->x != last->x || node->flags != last->flags ||
                 !same_text(node->host, last->host))
            return REFUSE_AT(source, node->line, "line %d says something else of %s", last->line,
                             node->name);
    }
    return ANAX_OK;
}

/* The library refused the draft. The fewest nodes that it still refuses end with the culprit. */
static anax_status blame_line(struct draft *draft, anax_status status)
{
    const int count = draft->spec.node_count;
    int accepted = 0;
    int refused = count;

    while (status == ANAX_ERR_ARGUMENT && refused - accepted > 1) {
        anax_machine *trial = NULL;
        draft->spec.node_count = accepted + (refused - accepted) / 2;
        if (anax_machine_create(&draft->spec, &trial) == ANAX_OK)
            accepted = draft->spec.node_count;
        else
            refused = draft->spec.node_count;
        anax_machine_destroy(trial);
    }
    return error_at(draft->source, draft->listing.nodes[refused - 1].line, status);
}

/* The file's name without its folder and extensions, in plain letters. */
static void name_after_file(const char *path, char name[ANAX_NAME_BYTES])
{
    const char *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    const size_t stem = strcspn(file, ".");

    snprintf(name, ANAX_NAME_BYTES, "%.*s", (int)(stem ? stem : strlen(file)), file);
    for (; *name; name++)
        if ((unsigned char)*name < ' ' || (unsigned char)*name > '~')
            *name = '_';
}

static anax_status copy_parameters(const anax_machine *base, anax_machine *machine)
{
    for (anax_parameter parameter = 0; anax_parameter_name(parameter); parameter++) {
        anax_basis basis;
        const double value = anax_machine_parameter(base, parameter, &basis);
        TRY(anax_machine_set_parameter(machine, parameter, value, basis));
    }
    return ANAX_OK;
}

static anax_status fill_draft(struct draft *draft, enum format format)
{
    struct source *source = draft->source;

    if (format == FORMAT_SLURM_CONF || format == FORMAT_SLURM_YAML)
        return draft_slurm(draft, format);
    if (format == FORMAT_LINK_DUMP)
        TRY(draft_link_dump(draft));
    else if (format == FORMAT_XTDB2PROC)
        TRY(list_xtdb2proc(source, &draft->listing));
    else
        TRY(list_table(source, format, &draft->listing));
    TRY(tidy_listing(source, &draft->listing));

    const struct listed_node *first = &draft->listing.nodes[0];
    const anax_machine_info *base = draft->base ? anax_machine_describe(draft->base) : NULL;
    if (base && base->family != first->address.family)
        return REFUSE_AT(source, first->line, "%s cannot be a node of %s, whose family is %s",
                         first->name, base->name, anax_family_name(base->family));
    return first->address.family == ANAX_FAMILY_XC ? draft_xc(draft) : draft_slingshot(draft);
}

static anax_status build(struct draft *draft, enum format format, anax_machine **machine)
{
    anax_machine *made;

    TRY(fill_draft(draft, format));
    name_after_file(draft->source->path, draft->name);
    draft->spec.size = sizeof draft->spec;
    draft->spec.name = draft->base ? anax_machine_describe(draft->base)->name : draft->name;
    draft->spec.groups = draft->groups;
    draft->spec.nodes = draft->nodes;

    anax_status status = anax_machine_create(&draft->spec, &made);
    if (status != ANAX_OK)
        return blame_line(draft, status);
    status = draft->base ? copy_parameters(draft->base, made) : ANAX_OK;
    if (status == ANAX_OK)
        *machine = made;
    else
        anax_machine_destroy(made);
    return status;
}

anax_status read_machine(struct source *source, const anax_machine *base, anax_machine **machine)
{
    const enum format format = recognise(source);

    if (format == FORMAT_JSON)
        return anax_machine_parse(source->text, source->bytes, source->path, machine);
    if (format == FORMAT_UNKNOWN) {
        if (!source_next_line(source))
            return REFUSE("%s: the file is empty", source->path);
        return REFUSE_AT(
            source, source->line,
            "this is none of xtdb2proc, xtprocadmin, meshcoords, an Aries link dump, a "
            "table of hosts and xnames, topology.conf, topology.yaml and a machine "
            "file");
    }

    struct draft draft = {.source = source, .base = base};
    const anax_status status = build(&draft, format, machine);
    free(draft.listing.nodes);
    free(draft.nodes);
    free(draft.joints);
    return status;
}

anax_status anax_machine_read(const char *path, const anax_machine *base, anax_machine **machine)
{
    struct source source;

    REQUIRE(path);
    REQUIRE(machine);
    anax_status status = source_open(&source, path);
    if (status == ANAX_OK)
        status = read_machine(&source, base, machine);
    source_close(&source);
    return status;
}
