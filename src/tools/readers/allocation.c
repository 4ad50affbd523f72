/* The nodes of a job: from a hostlist, a host file, or a table. */
#include "tools/readers/formats.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t"

struct anax_allocation {
    int *entries;
    int entry_count;
    int *nodes;
    int node_count;
};

struct gathering {
    const anax_machine *machine;
    anax_allocation allocation;
};

static anax_status add_entry(struct gathering *gathering, int node)
{
    anax_allocation *allocation = &gathering->allocation;

    if (allocation->entry_count == ANAX_MAX_NODES)
        return REFUSE("there are more names than the limit of %d", ANAX_MAX_NODES);
    TRY(grow_array(&allocation->entries, allocation->entry_count, sizeof node));
    allocation->entries[allocation->entry_count++] = node;
    return ANAX_OK;
}

static anax_status add_name(const char *name, void *context)
{
    struct gathering *gathering = context;
    int node;

    TRY(anax_machine_find_node(gathering->machine, name, &node));
    return add_entry(gathering, node);
}

static anax_status find_distinct(const anax_machine *machine, anax_allocation *allocation)
{
    bool *seen = calloc((size_t)anax_machine_describe(machine)->nodes, sizeof *seen);

    allocation->nodes = calloc((size_t)allocation->entry_count, sizeof(int));
    for (int i = 0; seen && allocation->nodes && i < allocation->entry_count; i++) {
        const int node = allocation->entries[i];
        if (!seen[node])
            allocation->nodes[allocation->node_count++] = node;
        seen[node] = true;
    }
    free(seen);
    return allocation->node_count > 0 ? ANAX_OK : OUT_OF_MEMORY("a job's nodes");
}

/* Hands over what was gathered if `status` is ANAX_OK, and frees it if not. */
static anax_status finish(struct gathering *gathering, const char *origin, anax_status status,
                          anax_allocation **allocation)
{
    anax_allocation *gathered = &gathering->allocation;

    if (status == ANAX_OK && gathered->entry_count == 0)
        status = REFUSE("'%.200s' names no node to run on", origin);
    if (status == ANAX_OK)
        status = find_distinct(gathering->machine, gathered);
    anax_allocation *made = status == ANAX_OK ? malloc(sizeof *made) : NULL;
    if (!made) {
        free(gathered->entries);
        free(gathered->nodes);
        return status == ANAX_OK ? OUT_OF_MEMORY("a job's nodes") : status;
    }
    *made = *gathered;
    *allocation = made;
    return ANAX_OK;
}

/* A row may name its node twice. The names must not disagree, unless the model only assumes one. */
static anax_status add_listed(struct gathering *gathering, const struct listed_node *listed)
{
    const anax_machine *machine = gathering->machine;
    const anax_machine_info *info = anax_machine_describe(machine);
    const bool trusts_hosts = !(info->assumed & ANAX_ASSUMED_HOST_NAMES);
    const bool trusts_names =
        !(info->assumed & ANAX_ASSUMED_CABINET_NUMBERS) && info->family != ANAX_FAMILY_GENERIC;
    char nid[16];
    int by_host;
    int by_name;

    snprintf(nid, sizeof nid, "%d", listed->nid);
    const char *host = listed->host ? listed->host : listed->nid != ABSENT ? nid : NULL;
    if (!listed->name || (host && trusts_hosts && !trusts_names))
        return add_name(host, gathering);
    TRY(anax_machine_find_node(machine, listed->name, &by_name));
    if (host && trusts_hosts && anax_machine_find_node(machine, host, &by_host) == ANAX_OK &&
        by_host != by_name)
        return REFUSE("on %s, node %s is %s and not %s", info->name, host,
                      anax_machine_node(machine, by_host)->name, listed->name);
    return add_entry(gathering, by_name);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct listed_node *a = left;
    const struct listed_node *b = right;

    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : a->line - b->line;
}

static anax_status add_listing(struct gathering *gathering, const struct source *source,
                               struct listing *listing)
{
    if (listing->count > 1)
        qsort(listing->nodes, (size_t)listing->count, sizeof *listing->nodes, compare_ranks);
    for (int i = 0; i < listing->count; i++)
        if (!(listing->nodes[i].flags & (ANAX_NODE_SERVICE | ANAX_NODE_DOWN)))
            TRY(error_at(source, listing->nodes[i].line,
                         add_listed(gathering, &listing->nodes[i])));
    return ANAX_OK;
}

anax_status parse_rankfile_line(char *line, struct listed_node *node)
{
    char *host = strchr(line, '=');

    *host++ = '\0';
    if (!read_whole_number(trim_field(line + strlen("rank")), &node->rank))
        return REFUSE("a line of a rankfile starts with 'rank N=HOST'");
    host += strspn(host, BLANKS);
    host[strcspn(host, BLANKS)] = '\0';
    node->host = host;
    return ANAX_OK;
}

static anax_status list_rankfile_line(char *line, int number, struct listing *listing)
{
    struct listed_node node = listed_at(number);

    TRY(parse_rankfile_line(line, &node));
    return listing_add(listing, &node);
}

/* A hostlist, perhaps as the value of a variable, or with the count of ranks that MPICH ("host:4")
 * or Open MPI ("host slots=4") gives each host. */
static anax_status add_line(struct gathering *gathering, char *line)
{
    char *variable = strcasestr(line, "nodelist=");
    int repeats = 1;

    if (variable)
        line = variable + strlen("nodelist=");
    line = trim_field(line);

    char *slots = strstr(line, " slots=");
    slots = slots ? slots : strstr(line, "\tslots=");
    char *count = slots ? strchr(slots, '=') : strchr(line, ':');
    if (count) {
        count[1 + strcspn(count + 1, BLANKS)] = '\0';
        if (!read_whole_number(count + 1, &repeats))
            return REFUSE("'%.40s' is not a count of ranks", count + 1);
        *(slots ? slots : count) = '\0';
    }

    anax_allocation *allocation = &gathering->allocation;
    const int first = allocation->entry_count;
    TRY(anax_hostlist_visit(line, add_name, gathering));
    if (count && allocation->entry_count != first + 1)
        return REFUSE("a count of ranks follows one host");
    if (repeats == 0)
        allocation->entry_count = first;
    for (int i = 1; i < repeats; i++)
        TRY(add_entry(gathering, allocation->entries[first]));
    return ANAX_OK;
}

/* A terminal may have wrapped a hostlist within its brackets. */
static void join_wrapped(struct source *source, char *line)
{
    bool open = false;

    for (char *end = line;;) {
        for (; *end; end++)
            open = *end == '[' || (open && *end != ']');
        const char *more = open ? source_next_line(source) : NULL;
        if (!more)
            return;
        memmove(end, more, strlen(more) + 1);
    }
}

static anax_status add_lines(struct gathering *gathering, struct source *source,
                             struct listing *ranks)
{
    for (char *line; (line = source_next_line(source));) {
        const int number = source->line;

        join_wrapped(source, line);
        if (strncasecmp(line, "rank ", 5) == 0 && strchr(line, '='))
            TRY(error_at(source, number, list_rankfile_line(line, number, ranks)));
        else
            TRY(error_at(source, number, add_line(gathering, line)));
    }
    return ANAX_OK;
}

static anax_status add_file(struct gathering *gathering, struct source *source,
                            struct listing *listing)
{
    const enum format format = recognise(source);

    if (format == FORMAT_XTDB2PROC)
        TRY(list_xtdb2proc(source, listing));
    else if (format == FORMAT_TABLE || format == FORMAT_BARE_TABLE)
        TRY(list_table(source, format, listing));
    else if (format == FORMAT_UNKNOWN || format == FORMAT_NAMES)
        TRY(add_lines(gathering, source, listing));
    else
        return REFUSE_AT(source, source->line + 1, "this describes a machine, not a job's nodes");
    return add_listing(gathering, source, listing);
}

anax_status read_allocation(struct source *source, const anax_machine *machine,
                            anax_allocation **allocation)
{
    struct gathering gathering = {.machine = machine};
    struct listing listing = {0};
    const anax_status status = add_file(&gathering, source, &listing);

    free(listing.nodes);
    return finish(&gathering, source->path, status, allocation);
}

static anax_status add_all(struct gathering *gathering)
{
    const anax_node *node;

    for (int i = 0; (node = anax_machine_node(gathering->machine, i)); i++)
        if (!(node->flags & (ANAX_NODE_SERVICE | ANAX_NODE_DOWN)))
            TRY(add_entry(gathering, i));
    return ANAX_OK;
}

anax_status anax_allocation_read(const anax_machine *machine, const char *nodes,
                                 anax_allocation **allocation)
{
    struct gathering gathering = {.machine = machine};
    struct source source;

    REQUIRE(machine);
    REQUIRE(nodes);
    REQUIRE(allocation);
    if (strcasecmp(nodes, "all") == 0)
        return finish(&gathering, nodes, add_all(&gathering), allocation);
    if (*nodes == '(')
        return finish(&gathering, nodes, add_name(nodes, &gathering), allocation);
    if (!strchr(nodes, '/') && strcmp(nodes, "-") != 0 && access(nodes, F_OK) != 0) {
        anax_status status = anax_hostlist_visit(nodes, add_name, &gathering);
        if (status == ANAX_ERR_ARGUMENT && strchr(nodes, '.'))
            status = REFUSE("there is no file '%.200s', and %s", nodes, anax_last_error());
        return finish(&gathering, nodes, status, allocation);
    }

    anax_status status = source_open(&source, nodes);
    if (status == ANAX_OK)
        status = read_allocation(&source, machine, allocation);
    source_close(&source);
    return status;
}

const int *anax_allocation_nodes(const anax_allocation *allocation, int *count)
{
    *count = allocation->node_count;
    return allocation->nodes;
}

const int *anax_allocation_entries(const anax_allocation *allocation, int *count)
{
    *count = allocation->entry_count;
    return allocation->entries;
}

void anax_allocation_destroy(anax_allocation *allocation)
{
    if (!allocation)
        return;
    free(allocation->entries);
    free(allocation->nodes);
    free(allocation);
}
