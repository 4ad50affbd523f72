/* anax topo show: a machine's sizes, cables, links, bandwidths and parameters. */
#include "common/document.h"
#include "common/report.h"
#include "topo/topo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPTION_JSON = ARGS_LONG_ONLY, RANKS = 3 };

static const struct args_syntax syntax = {
    "anax topo show --machine NAME|FILE [--nodes NODES | -j JOBID] [--json]",
    "Shows a machine's sizes, cables, links, bandwidths and physical parameters, and\n"
    "which of them are assumed. With a job's nodes, also how they spread over it.",
    (const struct args_option[]){
        MACHINE_OPTIONS,
        ALLOCATION_OPTIONS,
        {OPTION_JSON, "json", NULL, "Print one JSON object"},
        {0},
    },
};

struct kind_of_node {
    const anax_node *example;
    int count;
};

struct summary {
    const anax_machine *machine;
    const anax_machine_info *info;
    int chassis, service_nodes, down_nodes;
    int router_pairs[RANKS];
    int links[RANKS]; /* each counted once for its two directions */
    int global_cables;
    double pair_bandwidth; /* of two groups, in one direction */
    struct kind_of_node *kinds;
    int kind_count;
    int job_nodes, job_groups, job_chassis, job_routers;
};

static int compare_kinds(const void *left, const void *right)
{
    const anax_node *a = ((const struct kind_of_node *)left)->example;
    const anax_node *b = ((const struct kind_of_node *)right)->example;
    const int order = strcmp(a->type, b->type);

    return order ? order : a->cores - b->cores;
}

static void count_nodes(struct summary *summary)
{
    struct kind_of_node *kinds = allocate((size_t)summary->info->nodes, sizeof *kinds);
    const anax_node *node;
    int count = 0;

    for (int i = 0; (node = anax_machine_node(summary->machine, i)); i++) {
        if (node->flags & ANAX_NODE_SERVICE)
            summary->service_nodes++;
        else if (node->flags & ANAX_NODE_DOWN)
            summary->down_nodes++;
        else
            kinds[count++].example = node;
    }
    qsort(kinds, (size_t)count, sizeof *kinds, compare_kinds);
    for (int i = 0; i < count; i++) {
        if (i == 0 || compare_kinds(&kinds[summary->kind_count - 1], &kinds[i]) != 0)
            kinds[summary->kind_count++].example = kinds[i].example;
        kinds[summary->kind_count - 1].count++;
    }
    summary->kinds = kinds;
}

static void count_links(struct summary *summary)
{
    const anax_machine_info *info = summary->info;
    const anax_link *link;

    for (int i = 0; (link = anax_machine_link(summary->machine, i)); i++) {
        if (link->from > link->to)
            continue;
        summary->router_pairs[link->rank - 1]++;
        summary->links[link->rank - 1] += link->count;
    }
    summary->global_cables =
        (summary->links[2] - 1 + info->links_per_cable) / info->links_per_cable;
    summary->pair_bandwidth = info->cables_per_pair * info->links_per_cable *
                              anax_machine_parameter(summary->machine, ANAX_RANK3_RATE, NULL);
}

static void count_job(struct summary *summary, const anax_allocation *allocation)
{
    const int *nodes = anax_allocation_nodes(allocation, &summary->job_nodes);
    /* There are no more groups or chassis than routers. */
    struct {
        bool group, chassis, router;
    } *seen = allocate((size_t)summary->info->routers, sizeof *seen);

    for (int i = 0; i < summary->job_nodes; i++) {
        const anax_node *node = anax_machine_node(summary->machine, nodes[i]);
        summary->job_groups += !seen[node->group].group;
        summary->job_chassis += !seen[node->chassis].chassis;
        seen[node->group].group = seen[node->chassis].chassis = true;
        for (int nic = 0; nic < summary->info->shape.nics_per_node; nic++) {
            summary->job_routers += !seen[node->nic_routers[nic]].router;
            seen[node->nic_routers[nic]].router = true;
        }
    }
    free(seen);
}

static void print_quantity(double value, const char *unit)
{
    static const struct {
        double factor;
        const char *prefix;
    } scales[] = {{1e12, "T"}, {1e9, "G"},  {1e6, "M"}, {1, ""},
                  {1e-3, "m"}, {1e-6, "u"}, {1e-9, "n"}};
    const size_t last = sizeof scales / sizeof *scales - 1;
    size_t i = 0;

    while (i < last && (value > 0 ? value : 1) < scales[i].factor)
        i++;
    value /= scales[i].factor;
    printf("%.4g %s%s", value, scales[i].prefix, unit);
}

static void print_sizes(const struct summary *summary)
{
    const anax_machine_info *info = summary->info;

    printf("Machine:    %s (%s)\n", info->name, anax_family_name(info->family));
    if (*info->description)
        printf("            %s\n", info->description);
    printf("Groups:     %d\n", info->groups);
    printf("Cabinets:   %d, in %d x %d (rows x columns)\n", info->cabinets, info->rows,
           info->columns);
    printf("Chassis:    %d, %d a group\n", summary->chassis, info->shape.chassis_per_group);
    printf("Routers:    %d, %d a chassis\n", info->routers, info->shape.routers_per_chassis);
    printf("Nodes:      %d, with %d NIC%s each\n", info->nodes, info->shape.nics_per_node,
           info->shape.nics_per_node == 1 ? "" : "s");
    for (int i = 0; i < summary->kind_count; i++) {
        const anax_node *node = summary->kinds[i].example;
        printf("            %d %s", summary->kinds[i].count, *node->type ? node->type : "compute");
        printf(node->cores ? ", %d cores\n" : "\n", node->cores);
    }
    if (summary->service_nodes)
        printf("            %d service\n", summary->service_nodes);
    if (summary->down_nodes)
        printf("            %d down\n", summary->down_nodes);
}

static void print_network(const struct summary *summary)
{
    const anax_machine_info *info = summary->info;

    putchar('\n');
    for (int rank = 1; rank <= RANKS; rank++) {
        printf("Rank %d:     %d links between %d pairs of routers, ", rank,
               summary->links[rank - 1], summary->router_pairs[rank - 1]);
        print_quantity(anax_machine_parameter(summary->machine, ANAX_RANK1_RATE + rank - 1, NULL),
                       "B/s a link each way\n");
    }
    printf("Cables:     %d of rank 2 in a group\n", info->rank2_cables);
    if (info->groups == 1)
        return;
    if (info->cables_per_pair == 0)
        printf("            none of rank 3 known");
    else
        printf("            %d of rank 3, %d a pair of groups", summary->global_cables,
               info->cables_per_pair);
    if (info->global_ports)
        printf(" (at most %d: a group has %d ports)", info->max_cables_per_pair,
               info->global_ports);
    printf("\nBandwidth:  ");
    print_quantity(summary->pair_bandwidth, "B/s from one group to another\n            ");
    print_quantity(info->global_bandwidth, "B/s over all global links, both ways added\n");
    printf("Bisection:  ");
    print_quantity(info->bisection, "B/s each way\n");
}

static void print_text(const struct summary *summary)
{
    const unsigned assumed = summary->info->assumed;

    print_sizes(summary);
    print_network(summary);
    printf("Assumed:   %s", assumed ? "" : " nothing about the structure");
    for (unsigned bit = 1; anax_assumption_name(bit); bit <<= 1)
        if (assumed & bit)
            printf("%s %s", assumed & (bit - 1) ? "," : "", anax_assumption_name(bit));

    printf("\n\nParameters:\n");
    for (anax_parameter parameter = 0; anax_parameter_name(parameter); parameter++) {
        anax_basis basis;
        const double value = anax_machine_parameter(summary->machine, parameter, &basis);
        printf("  %-19s%-11s", anax_parameter_name(parameter), anax_basis_name(basis));
        print_quantity(value, anax_parameter_unit(parameter));
        putchar('\n');
    }
    if (summary->job_nodes)
        printf("\nJob:        %d nodes, %d routers, %d chassis, %d groups\n", summary->job_nodes,
               summary->job_routers, summary->job_chassis, summary->job_groups);
}

#ifdef ANAX_HAVE_JANSSON

static void set_parameters(json_t *document, const struct summary *summary)
{
    json_t *parameters = json_object();
    json_t *assumed = json_array();

    for (unsigned bit = 1; anax_assumption_name(bit); bit <<= 1)
        if (summary->info->assumed & bit)
            document_append(assumed, json_string(anax_assumption_name(bit)));
    for (anax_parameter parameter = 0; anax_parameter_name(parameter); parameter++) {
        anax_basis basis;
        const double value = anax_machine_parameter(summary->machine, parameter, &basis);
        document_set(parameters, anax_parameter_name(parameter),
                     json_pack("{s:f,s:s,s:s}", "value", value, "unit",
                               anax_parameter_unit(parameter), "basis", anax_basis_name(basis)));
    }
    document_set(document, "assumed", assumed);
    document_set(document, "parameters", parameters);
}

static void print_json(const struct summary *summary)
{
    const anax_machine_info *info = summary->info;
    const struct {
        const char *key;
        int value;
    } counts[] = {
        {"groups", info->groups},
        {"cabinets", info->cabinets},
        {"rows", info->rows},
        {"columns", info->columns},
        {"chassis", summary->chassis},
        {"routers", info->routers},
        {"nodes", info->nodes},
        {"compute_nodes", info->compute_nodes},
        {"service_nodes", summary->service_nodes},
        {"down_nodes", summary->down_nodes},
        {"nics_per_node", info->shape.nics_per_node},
        {"rank2_cables_per_group", info->rank2_cables},
        {"global_cables", summary->global_cables},
        {"global_ports_per_group", info->global_ports},
        {"cables_per_pair", info->cables_per_pair},
        {"max_cables_per_pair", info->max_cables_per_pair},
        {"links_per_cable", info->links_per_cable},
    };
    json_t *document = json_object();
    json_t *types = json_array();
    json_t *links = json_array();

    document_set(document, "name", json_string(info->name));
    document_set(document, "description", json_string(info->description));
    document_set(document, "family", json_string(anax_family_name(info->family)));
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        document_set(document, counts[i].key, json_integer(counts[i].value));
    for (const struct kind_of_node *kind = summary->kinds;
         kind < summary->kinds + summary->kind_count; kind++)
        document_append(types, json_pack("{s:s,s:i,s:i}", "type", kind->example->type, "cores",
                                         kind->example->cores, "nodes", kind->count));
    document_set(document, "node_types", types);
    for (int i = 0; i < RANKS; i++)
        document_append(links, json_pack("{s:i,s:i,s:i}", "rank", i + 1, "links", summary->links[i],
                                         "router_pairs", summary->router_pairs[i]));
    document_set(document, "links", links);
    document_set(document, "pair_bandwidth", json_real(summary->pair_bandwidth));
    document_set(document, "global_bandwidth", json_real(info->global_bandwidth));
    document_set(document, "bisection_bandwidth", json_real(info->bisection));
    set_parameters(document, summary);
    if (summary->job_nodes)
        document_set(document, "job",
                     json_pack("{s:i,s:i,s:i,s:i}", "nodes", summary->job_nodes, "routers",
                               summary->job_routers, "chassis", summary->job_chassis, "groups",
                               summary->job_groups));
    document_print(document, stdout);
}

#endif

int topo_show(char **argv)
{
    struct args args = args_start(&syntax, argv);
    struct machine_options options = {0};
    bool json = false;

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key == OPTION_JSON)
            json = true;
        else if (!machine_options_take(&options, key, &args))
            fail_usage("unexpected '%s'; a machine is named with --machine", args.value);
    }
    if (json)
        require_jansson("--json");

    anax_machine *machine = machine_options_machine(&options);
    anax_allocation *allocation = machine_options_allocation(&options, machine);
    struct summary summary = {.machine = machine, .info = anax_machine_describe(machine)};
    summary.chassis = summary.info->routers / summary.info->shape.routers_per_chassis;
    count_nodes(&summary);
    count_links(&summary);
    if (allocation)
        count_job(&summary, allocation);

#ifdef ANAX_HAVE_JANSSON
    if (json)
        print_json(&summary);
#endif
    if (!json)
        print_text(&summary);
    free(summary.kinds);
    anax_allocation_destroy(allocation);
    anax_machine_destroy(machine);
    return EXIT_SUCCESS;
}
