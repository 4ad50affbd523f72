/* Commands that are only a choice among others: anax itself, anax topo and anax op. */
#ifndef ANAX_CLI_COMMON_SUBCOMMANDS_H
#define ANAX_CLI_COMMON_SUBCOMMANDS_H

#include <stdio.h>

struct subcommand {
    const char *name;
    int (*run)(char **argv); /* argv[1] is its name; returns the exit status */
    const char *summary;
};

struct subcommands {
    const char *parent; /* such as "topo"; NULL for anax itself */
    const char *usage;
    const char *description;
    const struct subcommand *list;     /* ends with a NULL name */
    void (*print_more_help)(FILE *to); /* optional */
};

/* Runs the one that argv[1] names, and returns its exit status. Answers --help itself, and takes
 * "help NAME" for "NAME --help". */
int subcommands_run(const struct subcommands *subcommands, char **argv);

#endif
