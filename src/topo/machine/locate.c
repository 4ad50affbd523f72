/* Finds where this process is, from the settings, the system's files, its host name and Slurm. */
#include "topo/machine/locate.h"

#include "base/hash.h"
#include "base/sized.h"
#include "topo/machine/model.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char by_setting[] = "ANAX_NODES";
static const char by_host[] = "the host name";
static const char *const name_files[] = {"/proc/cray_xt/cname", "/etc/cray/xname"};

struct query {
    const anax_machine *machine; /* may be NULL */
    const char *nodes;           /* the setting */
    int rank;
    const char *host;
    const char *root;
};

struct finding {
    const char *source;    /* NULL if nothing told */
    const anax_node *node; /* NULL unless the machine has it */
    bool has_address;
    anax_node_address address;
};

static bool read_word(const char *root, const char *file, char word[ANAX_NAME_BYTES])
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s%s", root, file);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const ssize_t bytes = read(fd, word, ANAX_NAME_BYTES - 1);
    close(fd);
    word[MAX(bytes, 0)] = '\0';
    word[strcspn(word, " \t\r\n")] = '\0';
    return *word != '\0';
}

struct entry {
    int wanted;
    int count;
    char name[ANAX_NAME_BYTES];
};

/* Keeps the first name too, which serves every rank if it is the only one. */
static anax_status keep_entry(const char *name, void *context)
{
    struct entry *entry = context;

    if (entry->count == 0 || entry->count == entry->wanted)
        snprintf(entry->name, sizeof entry->name, "%s", name);
    entry->count++;
    return ANAX_OK;
}

static anax_status find_by_setting(const struct query *query, struct finding *finding)
{
    struct entry entry = {.wanted = query->rank};
    int node;

    TRY(anax_hostlist_visit(query->nodes, keep_entry, &entry));
    if (entry.count != 1 && (query->rank < 0 || query->rank >= entry.count))
        return REFUSE("it names %d nodes, so none for rank %d; NAME*K gives a node K ranks",
                      entry.count, query->rank);
    finding->source = by_setting;
    if (query->machine) {
        TRY(anax_machine_find_node(query->machine, entry.name, &node));
        finding->node = &query->machine->nodes[node];
        return ANAX_OK;
    }
    finding->has_address = anax_node_address_parse(entry.name, &finding->address);
    if (!finding->has_address)
        return REFUSE("'%s' is neither a cname nor an xname, so ANAX_MACHINE is needed too",
                      entry.name);
    return ANAX_OK;
}

static void find_by_system(const struct query *query, struct finding *finding)
{
    const anax_machine *machine = query->machine;
    char name[ANAX_NAME_BYTES];

    for (size_t i = 0; i < LENGTH(name_files) && !finding->source; i++)
        if (read_word(query->root, name_files[i], name) &&
            anax_node_address_parse(name, &finding->address))
            finding->source = name_files[i];
    if (!finding->source) {
        snprintf(name, sizeof name, "%.*s", (int)strcspn(query->host, "."), query->host);
        if (anax_node_address_parse(name, &finding->address))
            finding->source = by_host;
    }
    finding->has_address = finding->source != NULL;
    if (!machine)
        return;

    /* An address that the machine lacks shows that it is another machine, unless it has no names
     * to go by: then the host name comes first. One that is a mere number is no NID. */
    const bool lacks_names = machine->info.assumed & ANAX_ASSUMED_CABINET_NUMBERS ||
                             machine->info.family == ANAX_FAMILY_GENERIC;
    if ((!finding->has_address || lacks_names) &&
        !(machine->info.assumed & ANAX_ASSUMED_HOST_NAMES) &&
        query->host[strspn(query->host, "0123456789")])
        finding->node = anax_machine_node(machine, machine_lookup(machine, query->host));
    if (finding->node && !finding->source)
        finding->source = by_host;
    if (!finding->node && finding->has_address)
        finding->node = anax_machine_node(machine, machine_lookup(machine, name));
}

static anax_status find(const struct query *query, struct finding *finding)
{
    *finding = (struct finding){0};
    if (*query->nodes)
        return error_in(by_setting, find_by_setting(query, finding));
    find_by_system(query, finding);
    return ANAX_OK;
}

/* Takes in the label of the level above, so that the levels nest. Never 0. */
static void set_label(struct network_place *place, enum network_level level, uint64_t value)
{
    uint64_t digest = level;

    for (int above = (int)level + 1; above < NETWORK_LEVELS; above++)
        digest = hash_word(digest, place->label[above]);
    place->label[level] = hash_word(hash_word(digest, value), 0) | UINT64_C(1) << 63;
}

/* Whoever sets ANAX_NODES asks for the model's answer, assumed or not. */
static void label_node(const anax_machine *machine, const struct finding *finding,
                       struct network_place *place)
{
    const unsigned assumed = finding->source == by_setting ? 0 : machine->info.assumed;

    set_label(place, LEVEL_GROUP, (uint64_t)finding->node->group);
    if (!(assumed & ANAX_ASSUMED_NODE_CHASSIS))
        set_label(place, LEVEL_CHASSIS, (uint64_t)finding->node->chassis);
    if (!(assumed & ANAX_ASSUMED_NODE_ROUTERS))
        set_label(place, LEVEL_ROUTER, (uint64_t)finding->node->router);
}

/* Slurm names the switches from the top down, then the node. Below the top come the group, and
 * last the chassis and the router, as far as the tree has levels for them. */
static void label_by_slurm(struct network_place *place)
{
    const char *address = getenv("SLURM_TOPOLOGY_ADDR");
    uint64_t path[16] = {0}; /* digests of the switches */
    int switches = 0;

    if (!address)
        return;
    const char *pattern = getenv("SLURM_TOPOLOGY_ADDR_PATTERN");
    for (const char *dot; (dot = strchr(address, '.')); address = dot + 1) {
        if (pattern && strncmp(pattern, "switch.", 7) != 0)
            break;
        if (switches == LENGTH(path))
            return;
        if (pattern)
            pattern += 7;
        path[switches] = 1;
        for (const char *letter = address; letter < dot; letter++)
            path[switches] = hash_word(path[switches], (unsigned char)*letter);
        switches += dot > address; /* a level may have no switch above this node */
    }
    if (switches >= 1)
        set_label(place, LEVEL_GROUP, path[switches > 1]);
    if (switches >= 4)
        set_label(place, LEVEL_CHASSIS, path[switches - 2]);
    if (switches >= 3)
        set_label(place, LEVEL_ROUTER, path[switches - 1]);
}

/* A cname tells everything. An xname tells the chassis alone: a cabinet is not always a group. */
static void label_address(const anax_node_address *address, struct network_place *place)
{
    const uint64_t row = (uint64_t)(address->row + 1) << 32;
    const uint64_t cabinet = (uint64_t)address->cabinet;

    if (address->family == ANAX_FAMILY_XC)
        set_label(place, LEVEL_GROUP, row | cabinet / 2);
    else if (place->label[LEVEL_ROUTER])
        return;
    set_label(place, LEVEL_CHASSIS, row | cabinet << 3 | (uint64_t)address->chassis);
    if (address->family == ANAX_FAMILY_XC)
        set_label(place, LEVEL_ROUTER, (uint64_t)address->slot);
}

anax_status network_place_find(const anax_machine *machine, const struct settings *settings,
                               int job_rank, const char *host, const char *root,
                               struct network_place *place)
{
    struct finding finding;

    *place = (struct network_place){0};
    TRY(find(&(struct query){machine, settings->nodes, job_rank, host, root}, &finding));
    if (machine) {
        /* Labels from another source would not compare with those of the ranks that it knows. */
        if (finding.node)
            label_node(machine, &finding, place);
        return ANAX_OK;
    }
    if (finding.source != by_setting)
        label_by_slurm(place);
    if (finding.has_address)
        label_address(&finding.address, place);
    return ANAX_OK;
}

static int nid_of_system(const struct query *query)
{
    char word[ANAX_NAME_BYTES];
    char *end;

    if (!read_word(query->root, "/proc/cray_xt/nid", word)) {
        if (strncmp(query->host, "nid", 3) != 0)
            return -1;
        snprintf(word, sizeof word, "%s", query->host + 3);
    }
    const long nid = strtol(word, &end, 10);
    return end > word && (!*end || *end == '.') && nid >= 0 && nid <= INT_MAX ? (int)nid : -1;
}

static void describe(const struct query *query, const struct finding *finding,
                     anax_location *location)
{
    const anax_node *node = finding->node;
    const anax_node_address *address = &finding->address;

    *location = (anax_location){location->size, finding->source, "", -1, -1, -1, -1, -1};
    if (finding->has_address)
        address_format(address, location->name);
    if (node) {
        const unsigned assumed = finding->source == by_setting ? 0 : query->machine->info.assumed;
        if (!finding->has_address && !(assumed & ANAX_ASSUMED_CABINET_NUMBERS) &&
            anax_node_address_parse(node->name, NULL))
            snprintf(location->name, sizeof location->name, "%s", node->name);
        location->nid = assumed & ANAX_ASSUMED_HOST_NAMES ? nid_of_system(query) : node->nid;
        location->node = (int)(node - query->machine->nodes);
        location->x = node->x;
        location->y = assumed & ANAX_ASSUMED_NODE_CHASSIS ? -1 : node->y;
        location->z = assumed & ANAX_ASSUMED_NODE_ROUTERS ? -1 : node->z;
        return;
    }
    if (finding->source != by_setting)
        location->nid = nid_of_system(query);
    if (!finding->has_address || address->family != ANAX_FAMILY_XC)
        return;
    /* Beyond the first row X depends on the length of the rows, which only the NID gives away. */
    location->y = address->cabinet % 2 * XC_CHASSIS_PER_CABINET + address->chassis;
    location->z = address->slot;
    if (location->nid % XC_NIDS_PER_GROUP == xc_nid(0, location->y, location->z, address->node))
        location->x = location->nid / XC_NIDS_PER_GROUP;
    else if (address->row == 0)
        location->x = address->cabinet / 2;
}

anax_status location_find(const anax_machine *machine, const struct settings *settings, int rank,
                          const char *host, const char *root, anax_location *location)
{
    anax_machine *own = NULL;
    struct finding finding;

    if (!machine && *settings->machine)
        TRY(error_in("ANAX_MACHINE", anax_machine_open(settings->machine, &own)));
    const struct query query = {machine ? machine : own, settings->nodes, rank, host, root};
    const anax_status status = find(&query, &finding);
    if (status == ANAX_OK)
        describe(&query, &finding, location);
    anax_machine_destroy(own);
    return status;
}

anax_status anax_locate(const anax_machine *machine, int rank, anax_location *location)
{
    struct settings settings;
    char host[ANAX_NAME_BYTES] = "";

    CHECK_SIZED(anax_location, location);
    TRY(settings_read(&settings));
    if (gethostname(host, sizeof host - 1) != 0)
        return FAIL_ERRNO("get the host name");
    return location_find(machine, &settings, rank, host, "", location);
}
