/* anax topo route: the path between two nodes. */
#include "common/document.h"
#include "common/report.h"
#include "topo/topo.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { OPTION_JSON = ARGS_LONG_ONLY, OPTION_VIA, OPTION_ALL };

static const struct args_syntax syntax = {
    "anax topo route --machine NAME|FILE FROM TO [--via X] [--all] [--json]",
    "Shows a shortest route between the routers of two nodes, link by link. A node\n"
    "with several NICs uses its first.",
    (const struct args_option[]){
        MACHINE_OPTIONS,
        {OPTION_VIA, "via", "X", "Take a non-minimal route, through this group"},
        {OPTION_ALL, "all", NULL, "Show every route, the shortest first"},
        {OPTION_JSON, "json", NULL, "Print one JSON object"},
        {0},
    },
};

struct journey {
    const anax_machine *machine;
    const anax_node *from, *to;
    int via; /* a group's x, or -1 */
    anax_route *routes;
    int count, shown;
};

static const anax_node *find_node(const anax_machine *machine, const char *name)
{
    int node;

    require(anax_machine_find_node(machine, name, &node));
    return anax_machine_node(machine, node);
}

static int list_routes(const struct journey *journey, anax_route *routes, int capacity)
{
    const anax_machine *machine = journey->machine;
    const int from = journey->from->router;
    const int to = journey->to->router;

    if (journey->via < 0)
        return anax_machine_routes(machine, from, to, ANAX_ROUTES_MINIMAL, routes, capacity);

    const anax_router *there =
        anax_machine_router(machine, anax_machine_router_at(machine, journey->via, 0, 0));
    if (!there)
        fail("%s has no group %d", anax_machine_describe(machine)->name, journey->via);
    if (there->group == journey->from->group || there->group == journey->to->group)
        fail("--via needs a third group, but one of the nodes is in group %d", journey->via);
    require_cabling(machine);
    return anax_machine_routes_via(machine, from, to, there->group, routes, capacity);
}

static int compare_routes(const void *left, const void *right)
{
    const anax_route *a = left;
    const anax_route *b = right;

    for (int i = 0; a->hops == b->hops && i < a->hops; i++)
        if (a->links[i] != b->links[i])
            return a->links[i] - b->links[i];
    return a->hops - b->hops;
}

/* Of a short message in a quiet network. */
static double microseconds(const struct journey *journey, const anax_route *route)
{
    const anax_parameter ends =
        journey->from == journey->to ? ANAX_HOST_LATENCY : ANAX_INJECTION_LATENCY;
    double seconds = anax_machine_parameter(journey->machine, ends, NULL);

    for (int i = 0; i < route->hops; i++)
        seconds += anax_machine_link(journey->machine, route->links[i])->latency;
    return seconds * 1e6;
}

static void print_route(const struct journey *journey, const anax_route *route)
{
    printf("\n%d hop%s, %.2f us\n", route->hops, route->hops == 1 ? "" : "s",
           microseconds(journey, route));
    for (int i = 0; i < route->hops; i++) {
        const anax_link *link = anax_machine_link(journey->machine, route->links[i]);
        const anax_router *a = anax_machine_router(journey->machine, link->from);
        const anax_router *b = anax_machine_router(journey->machine, link->to);
        const int used = printf("  (%d,%d,%d) -> (%d,%d,%d)", a->x, a->y, a->z, b->x, b->y, b->z);
        printf("%*s  rank %d, %d link%s, %g GB/s\n", used < 26 ? 26 - used : 0, "", link->rank,
               link->count, link->count == 1 ? "" : "s", link->rate / 1e9);
    }
}

static void print_end(const char *label, const anax_node *node)
{
    printf("%-8s%s  %s  (%d,%d,%d)\n", label, node->host, node->name, node->x, node->y, node->z);
}

static void print_text(const struct journey *journey)
{
    print_end("From:", journey->from);
    print_end("To:", journey->to);
    printf("Routes: %d ", journey->count);
    printf(journey->via < 0 ? "minimal" : "through group %d", journey->via);
    if (journey->from->group != journey->to->group || journey->via >= 0)
        if (anax_machine_describe(journey->machine)->assumed & ANAX_ASSUMED_CABLING)
            printf(", on assumed cabling");
    putchar('\n');
    for (int i = 0; i < journey->shown; i++)
        print_route(journey, &journey->routes[i]);
}

#ifdef ANAX_HAVE_JANSSON

static json_t *describe_end(const anax_node *node)
{
    return json_pack("{s:i,s:s,s:s,s:i,s:i,s:i}", "nid", node->nid, "host", node->host, "name",
                     node->name, "x", node->x, "y", node->y, "z", node->z);
}

static json_t *describe_route(const struct journey *journey, const anax_route *route)
{
    json_t *links = json_array();

    for (int i = 0; i < route->hops; i++) {
        const anax_link *link = anax_machine_link(journey->machine, route->links[i]);
        const anax_router *a = anax_machine_router(journey->machine, link->from);
        const anax_router *b = anax_machine_router(journey->machine, link->to);
        document_append(links, json_pack("{s:[iii],s:[iii],s:i,s:i,s:f}", "from", a->x, a->y, a->z,
                                         "to", b->x, b->y, b->z, "rank", link->rank, "links",
                                         link->count, "rate", link->rate));
    }
    return json_pack("{s:i,s:f,s:o}", "hops", route->hops, "latency_us",
                     microseconds(journey, route), "path", links);
}

static void print_json(const struct journey *journey)
{
    json_t *routes = json_array();

    for (int i = 0; i < journey->shown; i++)
        document_append(routes, describe_route(journey, &journey->routes[i]));
    document_print(json_pack("{s:o,s:o,s:i,s:i,s:o}", "from", describe_end(journey->from), "to",
                             describe_end(journey->to), "hops", journey->routes[0].hops,
                             "route_count", journey->count, "routes", routes),
                   stdout);
}

#endif

int topo_route(char **argv)
{
    struct args args = args_start(&syntax, argv);
    struct machine_options options = {0};
    struct journey journey = {.via = -1};
    const char *ends[2] = {NULL, NULL};
    bool json = false;
    bool all = false;

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key == ARGS_OPERAND && ends[1])
            fail_usage("a route has two ends, so '%s' is one too many", args.value);
        if (key == ARGS_OPERAND)
            ends[ends[0] != NULL] = args.value;
        else if (key == OPTION_VIA)
            journey.via = args_integer(&args, 0, INT_MAX);
        json |= key == OPTION_JSON;
        all |= key == OPTION_ALL;
        machine_options_take(&options, key, &args);
    }
    if (!ends[1])
        fail_usage("name two nodes");
    if (json)
        require_jansson("--json");

    anax_machine *machine = machine_options_machine(&options);
    journey.machine = machine;
    journey.from = find_node(machine, ends[0]);
    journey.to = find_node(machine, ends[1]);
    if (journey.from->group != journey.to->group)
        require_cabling(machine);
    journey.count = list_routes(&journey, NULL, 0);
    journey.shown = all ? journey.count : 1;
    journey.routes = allocate((size_t)journey.count, sizeof *journey.routes);
    list_routes(&journey, journey.routes, journey.count);
    qsort(journey.routes, (size_t)journey.count, sizeof *journey.routes, compare_routes);

#ifdef ANAX_HAVE_JANSSON
    if (json)
        print_json(&journey);
#endif
    if (!json)
        print_text(&journey);
    free(journey.routes);
    anax_machine_destroy(machine);
    return EXIT_SUCCESS;
}
