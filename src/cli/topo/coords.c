/* anax topo coords: the table that NERSC's meshcoords prints. */
#include "common/report.h"
#include "common/table.h"
#include "topo/topo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPTION_JSON = ARGS_LONG_ONLY };

static const struct args_syntax syntax = {
    "anax topo coords --machine NAME|FILE [NODES... | -j JOBID] [--json]",
    "Prints the NID, the name, the type, the cores and the coordinates of each node.\n"
    "NODES are NIDs, host names, cnames, xnames, hostlists, (X,Y,Z), files of those,\n"
    "or all. Without any it prints every node, the service nodes too.",
    (const struct args_option[]){
        MACHINE_OPTIONS,
        ALLOCATION_OPTIONS,
        {OPTION_JSON, "json", NULL, "Print a JSON list, which has the host names too"},
        {0},
    },
};

struct selection {
    const anax_node **nodes;
    int count;
    bool *has;
};

static void select_node(struct selection *selection, const anax_machine *machine, int node)
{
    if (!selection->has[node])
        selection->nodes[selection->count++] = anax_machine_node(machine, node);
    selection->has[node] = true;
}

static void select_nodes(struct selection *selection, const anax_machine *machine,
                         const struct machine_options *options)
{
    anax_allocation *allocation = machine_options_allocation(options, machine);
    int count = 0;
    const int *nodes = allocation ? anax_allocation_nodes(allocation, &count) : NULL;

    for (int i = 0; i < count; i++)
        select_node(selection, machine, nodes[i]);
    anax_allocation_destroy(allocation);
}

static const char *role_of(const anax_node *node)
{
    return node->flags & ANAX_NODE_SERVICE ? "service" : "compute";
}

static void print_text(const struct selection *selection)
{
    int nid_width = 5;
    int name_width = 12;

    for (int i = 0; i < selection->count; i++) {
        const int digits = snprintf(NULL, 0, "%d", selection->nodes[i]->nid);
        const int letters = (int)strlen(selection->nodes[i]->name);
        nid_width = digits > nid_width ? digits : nid_width;
        name_width = letters > name_width ? letters : name_width;
    }
    printf("%*s   %-*s  TYPE   CORES   X  Y  Z\n", nid_width, "NID", name_width, "NODENAME");
    for (int i = 0; i < selection->count; i++) {
        const anax_node *node = selection->nodes[i];
        printf("%*d  %-*s  %s %5d %3d %2d %2d\n", nid_width, node->nid, name_width, node->name,
               role_of(node), node->cores, node->x, node->y, node->z);
    }
}

static void print_json(const struct selection *selection, const anax_machine *machine)
{
    struct table table = table_start(true);

    for (int i = 0; i < selection->count; i++) {
        const anax_node *node = selection->nodes[i];
        const struct table_cell cells[] = {
            cell_integer("nid", 0, node->nid),
            cell_text("host", 0, node->host),
            cell_text("name", 0, node->name),
            cell_text("role", 0, role_of(node)),
            cell_text("type", 0, *node->type ? node->type : NULL),
            cell_if(node->cores > 0, cell_integer("cores", 0, node->cores)),
            cell_text("cabinet", 0, anax_machine_cabinet(machine, node->cabinet)->name),
            cell_integer("x", 0, node->x),
            cell_integer("y", 0, node->y),
            cell_integer("z", 0, node->z),
        };
        table_add(&table, cells, sizeof cells / sizeof *cells);
    }
    table_finish(&table);
}

int topo_coords(char **argv)
{
    struct args args = args_start(&syntax, argv);
    struct machine_options options = {0};
    bool json = false;

    for (int key; (key = args_next(&args)) != ARGS_END;)
        if (!machine_options_take(&options, key, &args))
            json |= key == OPTION_JSON;
    if (json)
        require_jansson("--json");

    anax_machine *machine = machine_options_machine(&options);
    const int count = anax_machine_describe(machine)->nodes;
    struct selection selection = {allocate((size_t)count, sizeof(const anax_node *)), 0,
                                  allocate((size_t)count, sizeof(bool))};

    /* The operands need the machine, so they are read on a second pass. */
    args = args_start(&syntax, argv);
    for (int key; (key = args_next(&args)) != ARGS_END;)
        if (key == ARGS_OPERAND)
            select_nodes(&selection, machine,
                         &(struct machine_options){.nodes = args.value, .job = options.job});
    select_nodes(&selection, machine, &options);
    if (selection.count == 0)
        for (int i = 0; i < count; i++)
            select_node(&selection, machine, i);

    if (json)
        print_json(&selection, machine);
    else
        print_text(&selection);
    free((void *)selection.nodes);
    free(selection.has);
    anax_machine_destroy(machine);
    return EXIT_SUCCESS;
}
