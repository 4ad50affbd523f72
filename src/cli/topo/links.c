/* anax topo links: every pair of joined routers. */
#include "common/report.h"
#include "common/table.h"
#include "topo/topo.h"

#include <stdio.h>
#include <stdlib.h>

enum { OPTION_JSON = ARGS_LONG_ONLY, OPTION_RANK };

static const struct args_syntax syntax = {
    "anax topo links --machine NAME|FILE [--rank R] [--json]",
    "Prints CSV with a row for each pair of joined routers: the coordinates of both,\n"
    "the rank of their links, and how many there are.",
    (const struct args_option[]){
        MACHINE_OPTIONS,
        {OPTION_RANK, "rank", "R", "Only links of rank 1, 2 or 3"},
        {OPTION_JSON, "json", NULL, "Print a JSON list"},
        {0},
    },
};

static void print_link(const anax_machine *machine, const anax_link *link, struct table *table)
{
    const anax_router *a = anax_machine_router(machine, link->from);
    const anax_router *b = anax_machine_router(machine, link->to);

    if (!table->json) {
        printf("%d,%d,%d,%d,%d,%d,%d,%d\n", a->x, a->y, a->z, b->x, b->y, b->z, link->rank,
               link->count);
        return;
    }
    const struct table_cell cells[] = {
        cell_integer("x1", 0, a->x),         cell_integer("y1", 0, a->y),
        cell_integer("z1", 0, a->z),         cell_integer("x2", 0, b->x),
        cell_integer("y2", 0, b->y),         cell_integer("z2", 0, b->z),
        cell_integer("rank", 0, link->rank), cell_integer("links", 0, link->count),
    };
    table_add(table, cells, sizeof cells / sizeof *cells);
}

int topo_links(char **argv)
{
    struct args args = args_start(&syntax, argv);
    struct machine_options options = {0};
    bool json = false;
    int rank = 0;

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key == OPTION_JSON)
            json = true;
        else if (key == OPTION_RANK)
            rank = args_integer(&args, 1, 3);
        else if (!machine_options_take(&options, key, &args))
            fail_usage("unexpected '%s'; a machine is named with --machine", args.value);
    }
    if (json)
        require_jansson("--json");

    anax_machine *machine = machine_options_machine(&options);
    struct table table = table_start(json);
    const anax_link *link;

    if (!json)
        puts("x1,y1,z1,x2,y2,z2,rank,links");
    for (int i = 0; (link = anax_machine_link(machine, i)); i++)
        if (link->from < link->to && (rank == 0 || link->rank == rank))
            print_link(machine, link, &table);
    table_finish(&table);
    anax_machine_destroy(machine);
    return EXIT_SUCCESS;
}
