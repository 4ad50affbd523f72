/* anax op: finds the subcommand and runs it. */
#include "op/op.h"
#include "commands.h"

#include <stdio.h>
#include <string.h>

static const struct subcommand {
    const char *name;
    int (*run)(char **argv);
    const char *summary;
} subcommands[] = {
    {"new", op_new, "Create a project that builds and has a test"},
    {"build", op_build, "Compile a project into a package, a .run file"},
    {"keygen", op_keygen, "Make a pair of keys"},
    {"sign", op_sign, "Sign a package"},
    {"install", op_install, "Install or replace a package"},
    {"trust", op_trust, "Allow a package, or a key's signatures"},
    {"list", op_list, "List the installed packages, and whether they would load"},
    {"verify", op_verify, "Check a package's file, or installed packages"},
    {"remove", op_remove, "Remove an installed package"},
    {NULL, NULL, NULL},
};

static void print_help(FILE *to)
{
    fputs("Usage: anax op COMMAND [OPTION...]\n\n"
          "Makes and manages packages of HCCL operators and native algorithms. They are\n"
          "installed under --home, ANAX_PACKAGES or ASCEND_HOME_PATH, whichever comes first.\n\n"
          "Commands:\n",
          to);
    for (const struct subcommand *subcommand = subcommands; subcommand->name; subcommand++)
        fprintf(to, "  %-10s%s\n", subcommand->name, subcommand->summary);
    fputs("\n'anax op COMMAND --help' lists a command's options.\n", to);
}

int command_op(char **argv)
{
    const char *word = argv[2];

    if (!word) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    for (const struct subcommand *subcommand = subcommands; subcommand->name; subcommand++) {
        if (strcmp(word, subcommand->name) == 0) {
            report_set_command(text_of("op %s", word));
            return subcommand->run(argv + 1);
        }
    }
    fail_usage("unknown command '%s'", word);
}
