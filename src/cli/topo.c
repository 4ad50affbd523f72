/* anax topo: finds the subcommand and runs it. */
#include "topo/topo.h"
#include "commands.h"
#include "common/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct subcommand {
    const char *name;
    int (*run)(char **argv);
    const char *summary;
} subcommands[] = {
    {"show", topo_show, "Show a machine's sizes, cables, links and bandwidths"},
    {"coords", topo_coords, "Print the names and coordinates of nodes"},
    {"links", topo_links, "List every pair of joined routers, as CSV"},
    {"route", topo_route, "Show the path between two nodes"},
    {"export", topo_export, "Write a machine as JSON, topology.conf or xtdb2proc"},
    {"discover", topo_discover, "Under a launcher, write the table of hosts and xnames"},
    {"draw", topo_draw, "Draw the machine, a job's nodes and the load on global links"},
    {NULL, NULL, NULL},
};

static void print_help(FILE *to)
{
    fputs("Usage: anax topo COMMAND [--machine NAME|FILE] [--from DUMP] [OPTION...]\n\n"
          "Describes a Dragonfly machine and locates a job on it.\n\n"
          "Commands:\n",
          to);
    for (const struct subcommand *subcommand = subcommands; subcommand->name; subcommand++)
        if (subcommand->run)
            fprintf(to, "  %-10s%s\n", subcommand->name, subcommand->summary);
    fputs("\nBuilt-in machines:", to);
    for (int i = 0; anax_machine_builtin(i); i++)
        fprintf(to, " %s", anax_machine_builtin(i));
    fputs("\n\n'anax topo COMMAND --help' lists a command's options.\n", to);
}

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
    if (!argv[2]) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    bring_forward(argv + 2);

    const char *word = argv[2];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    for (const struct subcommand *subcommand = subcommands; subcommand->name; subcommand++) {
        if (strcmp(word, subcommand->name) == 0 && subcommand->run) {
            char name[24];
            snprintf(name, sizeof name, "topo %s", subcommand->name);
            report_set_command(name);
            return subcommand->run(argv + 1);
        }
    }
    if (word[0] == '-')
        fail_usage("a command, such as show, must come before '%s'", word);
    fail_usage("unknown command '%s'", word);
}
