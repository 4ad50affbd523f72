/* anax topo: finds the subcommand and runs it. */
#include "topo/topo.h"
#include "commands.h"
#include "common/subcommands.h"

#include <stdio.h>
#include <string.h>

static const struct subcommand list[] = {
    {"show", topo_show, "Show a machine's sizes, cables, links and bandwidths"},
    {"coords", topo_coords, "Print the names and coordinates of nodes"},
    {"links", topo_links, "List every pair of joined routers, as CSV"},
    {"route", topo_route, "Show the path between two nodes"},
    {"export", topo_export, "Write a machine as JSON, topology.conf or xtdb2proc"},
    {"discover", topo_discover, "Under a launcher, write the table of hosts and xnames"},
    {"draw", topo_draw, "Draw the machine, a job's nodes and the load on global links"},
    {NULL, NULL, NULL},
};

static void print_machines(FILE *to)
{
    fputs("\nBuilt-in machines:", to);
    for (int i = 0; anax_machine_builtin(i); i++)
        fprintf(to, " %s", anax_machine_builtin(i));
    fputc('\n', to);
}

static const struct subcommands commands = {
    .parent = "topo",
    .usage = "anax topo COMMAND [--machine NAME|FILE] [--from DUMP] [OPTION...]",
    .description = "Describes a Dragonfly machine and locates a job on it.",
    .list = list,
    .print_more_help = print_machines,
};

/* The machine may be named before the subcommand too. This moves the subcommand to the front. */
static void bring_forward(char **words)
{
    int at = 0;

    while (words[at] && words[at + 1] &&
           (strcmp(words[at], "--machine") == 0 || strcmp(words[at], "--from") == 0))
        at += 2;
    if (!words[at])
        return;

    char *subcommand = words[at];
    memmove(words + 1, words, (size_t)at * sizeof *words);
    words[0] = subcommand;
}

int command_topo(char **argv)
{
    bring_forward(argv + 2);
    return subcommands_run(&commands, argv + 1);
}
