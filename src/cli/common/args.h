/* Command lines. One table of options drives both the parsing and --help.
 *
 * Long options must be spelled out, so that a new one never breaks a script. Whatever is wrong ends
 * the process with EXIT_USAGE and a message that names the option. */
#ifndef ANAX_CLI_COMMON_ARGS_H
#define ANAX_CLI_COMMON_ARGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ARGS_END = -1,
    ARGS_OPERAND = -2,
    ARGS_LONG_ONLY = 256 /* keys from here on have no letter */
};

struct args_option {
    int key; /* its letter, if it has one */
    const char *name;
    const char *value; /* what --help calls its value; NULL if it takes none */
    const char *help;  /* NULL keeps it out of --help */
};

struct args_syntax {
    const char *usage;
    const char *description;
    const struct args_option *options; /* ends with a zero key */
};

struct args {
    const struct args_syntax *syntax;
    char **rest;       /* the words not yet read, ending with NULL */
    const char *value; /* of the current option or operand */
    char label[48];    /* the current option, as the user spelled it */
    bool only_operands;
};

/* Gives the name of choice `index`, or NULL past the last. */
typedef const char *(*args_names)(int index);

/* Starts after the name of the subcommand. */
struct args args_start(const struct args_syntax *syntax, char **argv);

/* Returns the next option's key, ARGS_OPERAND or ARGS_END. Answers --help itself, and exits. */
int args_next(struct args *args);

/* These read the current value. */
int args_integer(const struct args *args, int min, int max);
double args_seconds(const struct args *args);
size_t args_size(const struct args *args); /* with K, M or G, or KiB, MiB or GiB */
int args_choice(const struct args *args, args_names names);

/* Reads "all" or a list with commas, of at most 64 choices. Choice i is bit i of the result. */
uint64_t args_choices(const struct args *args, args_names names);

/* Reads a list with commas, and sets chosen[i] for each integer i in it. */
void args_integers(const struct args *args, int min, int max, bool *chosen);

#endif
