/* A libFuzzer target for every reader of machines, allocations and hostlists. Whatever is refused
 * must be explained, and whatever is accepted must be a sound machine. */
#include "readers.h"

#include "tools/readers/formats.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL = 2000 };

#define ENSURE(condition) ((condition) ? (void)0 : broken(#condition))

int readers_accepted;

static _Noreturn void broken(const char *condition)
{
    fprintf(stderr, "not true: %s (last error: %s)\n", condition, anax_last_error());
    abort();
}

static void check_refusal(anax_status status)
{
    ENSURE(status == ANAX_ERR_ARGUMENT || status == ANAX_ERR_UNSUPPORTED);
    ENSURE(strstr(anax_last_error(), "input"));
}

static void check_route(const anax_machine *machine, int from, int to)
{
    anax_route route;

    if (anax_machine_routes(machine, from, to, ANAX_ROUTES_SHORTEST, &route, 1) == 0) {
        ENSURE(anax_machine_describe(machine)->cables_per_pair == 0);
        return;
    }
    for (int i = 0; i < route.hops; i++) {
        const anax_link *link = anax_machine_link(machine, route.links[i]);
        ENSURE(link && link->from == from && link->count > 0);
        from = link->to;
    }
    ENSURE(from == to);
}

static void check_file(const anax_machine *machine)
{
    anax_machine *again;
    char *first;
    char *second;

    if (anax_machine_to_json(machine, &first) == ANAX_ERR_UNSUPPORTED)
        return;
    ENSURE(anax_machine_parse(first, strlen(first), "the copy", &again) == ANAX_OK);
    ENSURE(anax_machine_to_json(again, &second) == ANAX_OK);
    ENSURE(strcmp(first, second) == 0);
    anax_machine_destroy(again);
    free(first);
    free(second);
}

static void check_machine(const anax_machine *machine)
{
    const anax_machine_info *info = anax_machine_describe(machine);

    check_route(machine, 0, info->routers - 1);
    for (int i = 0; i < info->nodes && i < SMALL; i++) {
        const anax_node *node = anax_machine_node(machine, i);
        int found = -1;
        ENSURE(anax_machine_find_node(machine, node->host, &found) == ANAX_OK && found == i);
        ENSURE(anax_machine_router(machine, node->router)->group == node->group);
    }
    if (info->nodes < SMALL && info->routers < SMALL)
        check_file(machine);
}

static void read_as_machine(const uint8_t *data, size_t size, const anax_machine *base)
{
    anax_machine *machine = NULL;
    struct source source;
    anax_status status = source_from_memory(&source, "input", data, size);

    if (status == ANAX_OK)
        status = read_machine(&source, base, &machine);
    source_close(&source);
    if (status == ANAX_OK)
        check_machine(machine);
    else
        check_refusal(status);
    readers_accepted += status == ANAX_OK;
    anax_machine_destroy(machine);
}

static void read_as_allocation(const uint8_t *data, size_t size, const anax_machine *machine)
{
    anax_allocation *allocation = NULL;
    struct source source;
    anax_status status = source_from_memory(&source, "input", data, size);
    int count;

    if (status == ANAX_OK)
        status = read_allocation(&source, machine, &allocation);
    source_close(&source);
    if (status != ANAX_OK) {
        check_refusal(status);
        return;
    }
    const int *nodes = anax_allocation_nodes(allocation, &count);
    ENSURE(count > 0 && anax_machine_node(machine, nodes[count - 1]));
    readers_accepted++;
    anax_allocation_destroy(allocation);
}

static anax_machine *small_machine(anax_family family)
{
    const anax_group_spec groups[] = {{.x = 0, .chassis = 1, .cabinet = 1100},
                                      {.x = 6, .chassis = 1, .cabinet = 1101}};
    anax_node_spec nodes[16];
    anax_machine *machine = NULL;

    for (int i = 0; i < (int)LENGTH(nodes); i++)
        nodes[i] =
            (anax_node_spec){.x = i / 8 * 6, .blade = i % 8 / 2, .position = i % 2, .nid = i};
    anax_machine_spec spec = {.size = sizeof spec,
                              .name = "small",
                              .host_prefix = "nid",
                              .host_digits = 5,
                              .family = family,
                              .cabinets_per_row = 12,
                              .cables_per_pair = 1,
                              .group_count = LENGTH(groups),
                              .node_count = LENGTH(nodes),
                              .groups = groups,
                              .nodes = nodes};
    if (family == ANAX_FAMILY_SLINGSHOT)
        spec.shape = (anax_shape){8, 4, 8, 2, 1, 4, {1, 1}};
    ENSURE(anax_machine_create(&spec, &machine) == ANAX_OK);
    return machine;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static anax_machine *bases[2];

    read_as_machine(data, size, NULL);
    for (anax_family family = 0; family < LENGTH(bases); family++) {
        if (!bases[family])
            bases[family] = small_machine(family);
        read_as_machine(data, size, bases[family]);
        read_as_allocation(data, size, bases[family]);
    }
    return 0;
}
