/* Finds nodes by their names, and reads and writes cnames and xnames. */
#include "base/hash.h"
#include "topo/machine/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

/* Unlike tolower, this does not depend on the program's locale. */
static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool same_name(const char *a, const char *b)
{
    while (*a && lower(*a) == lower(*b))
        a++, b++;
    return !*a && !*b;
}

/* Reads `mark`, unless that is 0, and then a number up to `most`. */
static bool read_field(const char **text, char mark, int most, int *value)
{
    const char *at = *text;
    int64_t number = 0;

    if (mark && lower(*at++) != mark)
        return false;
    if (*at < '0' || *at > '9')
        return false;
    for (; *at >= '0' && *at <= '9'; at++) {
        number = number * 10 + (*at - '0');
        if (number > most)
            return false;
    }
    *value = (int)number;
    *text = at;
    return true;
}

static bool read_cname(const char *text, anax_node_address *address)
{
    *address = (anax_node_address){.family = ANAX_FAMILY_XC};
    return read_field(&text, 'c', 2 * MAX_GROUP_NUMBER + 1, &address->cabinet) &&
           read_field(&text, '-', MAX_GROUP_NUMBER, &address->row) &&
           read_field(&text, 'c', XC_CHASSIS_PER_CABINET - 1, &address->chassis) &&
           read_field(&text, 's', XC_BLADES - 1, &address->slot) &&
           read_field(&text, 'n', XC_NODES_PER_BLADE - 1, &address->node) && !*text;
}

static bool read_xname(const char *text, anax_node_address *address)
{
    int nic;

    *address = (anax_node_address){.family = ANAX_FAMILY_SLINGSHOT};
    return read_field(&text, 'x', 9999, &address->cabinet) &&
           read_field(&text, 'c', 7, &address->chassis) &&
           read_field(&text, 's', 64, &address->slot) &&
           read_field(&text, 'b', 1, &address->board) &&
           read_field(&text, 'n', 7, &address->node) &&
           (!*text || (read_field(&text, 'h', ANAX_MAX_NICS - 1, &nic) && !*text));
}

int anax_node_address_parse(const char *name, anax_node_address *address)
{
    anax_node_address read;

    if (!name || !(read_cname(name, &read) || read_xname(name, &read)))
        return 0;
    if (address)
        *address = read;
    return 1;
}

void address_format(const anax_node_address *address, char name[ADDRESS_BYTES])
{
    if (address->family == ANAX_FAMILY_XC)
        snprintf(name, ADDRESS_BYTES, "c%d-%dc%ds%dn%d", address->cabinet, address->row,
                 address->chassis, address->slot, address->node);
    else if (address->family == ANAX_FAMILY_SLINGSHOT)
        snprintf(name, ADDRESS_BYTES, "x%dc%ds%db%dn%d", address->cabinet, address->chassis,
                 address->slot, address->board, address->node);
    else
        name[0] = '\0';
}

/* The place in `table` that holds the node of this name, or else the free one where it belongs. */
static int *place_of_name(const anax_machine *machine, int *table, const char *name)
{
    uint64_t digest = 0;

    for (const char *letter = name; *letter; letter++)
        digest = hash_word(digest, (uint64_t)lower(*letter));
    for (;; digest++) {
        int *place = &table[digest & machine->table_mask];
        if (*place == 0)
            return place;
        const anax_node *node = &machine->nodes[*place - 1];
        if (same_name(table == machine->by_host ? node->host : node->name, name))
            return place;
    }
}

static int *place_of_nid(const anax_machine *machine, int nid)
{
    for (uint64_t digest = hash_word(0, (uint64_t)nid);; digest++) {
        int *place = &machine->by_nid[digest & machine->table_mask];
        if (*place == 0 || machine->nodes[*place - 1].nid == nid)
            return place;
    }
}

anax_status machine_index_nodes(anax_machine *machine)
{
    const size_t places = (size_t)2 << ceil_log2((uint64_t)machine->info.nodes);

    machine->table_mask = places - 1;
    machine->by_host = calloc(places, sizeof(int));
    machine->by_name = calloc(places, sizeof(int));
    machine->by_nid = calloc(places, sizeof(int));
    if (!machine->by_host || !machine->by_name || !machine->by_nid)
        return OUT_OF_MEMORY("the names of nodes");

    for (int i = 0; i < machine->info.nodes; i++) {
        const anax_node *node = &machine->nodes[i];
        int *nid = place_of_nid(machine, node->nid);
        int *host = place_of_name(machine, machine->by_host, node->host);
        int *name = place_of_name(machine, machine->by_name, node->name);

        if (*nid)
            return REFUSE("%s and %s both have the NID %d", machine->nodes[*nid - 1].name,
                          node->name, node->nid);
        if (*host || *name)
            return REFUSE("two nodes are called %s", *host ? node->host : node->name);
        *nid = *host = *name = i + 1;
    }
    return ANAX_OK;
}

int anax_machine_node_of_nid(const anax_machine *machine, int nid)
{
    return *place_of_nid(machine, nid) - 1;
}

static int node_at_coordinates(const anax_machine *machine, const char *text)
{
    const bool enclosed = *text == '(';
    int at[3];

    text += enclosed;
    for (int i = 0; i < 3; i++) {
        if (i > 0 && *text != ',' && *text != ':')
            return -1;
        text += i > 0;
        text += strspn(text, " ");
        if (!read_field(&text, 0, INT32_MAX, &at[i]))
            return -1;
    }
    const int router = anax_machine_router_at(machine, at[0], at[1], at[2]);
    if (router < 0 || strcmp(text, enclosed ? ")" : "") != 0)
        return -1;

    const anax_group *group = &machine->groups[machine->routers[router].group];
    for (int i = group->first_node; i < group->first_node + group->nodes; i++)
        for (int nic = 0; nic < machine->info.shape.nics_per_node; nic++)
            if (machine->nodes[i].nic_routers[nic] == router)
                return i;
    return -1;
}

/* A NID alone, or after "nid" with any number of zeros. */
static int node_of_number(const anax_machine *machine, const char *name)
{
    const bool prefixed = strncasecmp(name, "nid", 3) == 0;
    const char *text = prefixed ? name + 3 : name;
    int nid;

    if (!read_field(&text, 0, INT32_MAX, &nid) || *text)
        return -1;
    const int node = anax_machine_node_of_nid(machine, nid);
    if (node < 0 || !prefixed)
        return node;
    const char *host = machine->nodes[node].host;
    const bool fits = strncasecmp(host, "nid", 3) == 0 && !host[3 + strspn(host + 3, digits)] &&
                      strtol(host + 3, NULL, 10) == nid;
    return fits ? node : -1;
}

static int node_of_exact_name(const anax_machine *machine, const char *name)
{
    anax_node_address address;
    char canonical[ADDRESS_BYTES];
    int node = *place_of_name(machine, machine->by_host, name) - 1;

    if (node < 0)
        node = *place_of_name(machine, machine->by_name, name) - 1;
    if (node < 0 && anax_node_address_parse(name, &address)) {
        address_format(&address, canonical);
        node = *place_of_name(machine, machine->by_name, canonical) - 1;
    }
    return node < 0 ? node_of_number(machine, name) : node;
}

int machine_lookup(const anax_machine *machine, const char *name)
{
    const int node = node_of_exact_name(machine, name);
    const size_t length = strcspn(name, ".");
    char without_domain[ANAX_NAME_BYTES];

    if (node >= 0)
        return node;
    /* "10.1.2.3" is no name of NID 10. */
    if (!name[length] || length >= sizeof without_domain || strspn(name, digits) == length)
        return node_at_coordinates(machine, name);
    memcpy(without_domain, name, length);
    without_domain[length] = '\0';
    return node_of_exact_name(machine, without_domain);
}

anax_status anax_machine_find_node(const anax_machine *machine, const char *name, int *node)
{
    REQUIRE(machine);
    REQUIRE(name);
    REQUIRE(node);

    const int found = machine_lookup(machine, name);
    if (found < 0)
        return REFUSE("%s has no node '%.80s'; its nodes run from %s to %s", machine->info.name,
                      name, machine->nodes[0].host, machine->nodes[machine->info.nodes - 1].host);
    *node = found;
    return ANAX_OK;
}
