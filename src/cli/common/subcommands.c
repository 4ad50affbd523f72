#include "common/subcommands.h"

#include "common/report.h"

#include <stdlib.h>
#include <string.h>

static void print_help(const struct subcommands *subcommands, FILE *to)
{
    const char *parent = subcommands->parent;

    fprintf(to, "Usage: %s\n\n%s\n\nCommands:\n", subcommands->usage, subcommands->description);
    for (const struct subcommand *each = subcommands->list; each->name; each++)
        fprintf(to, "  %-10s%s\n", each->name, each->summary);
    if (subcommands->print_more_help)
        subcommands->print_more_help(to);
    fprintf(to, "\n'anax %s%sCOMMAND --help' lists a command's options.\n", parent ? parent : "",
            parent ? " " : "");
}

/* Turns "help WORD..." into "WORD... --help". */
static void move_help_to_the_end(char **words)
{
    static char help[] = "--help";

    for (; words[1]; words++)
        words[0] = words[1];
    words[0] = help;
}

int subcommands_run(const struct subcommands *subcommands, char **argv)
{
    if (!argv[1]) {
        print_help(subcommands, stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "help") == 0)
        move_help_to_the_end(argv + 1);

    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        print_help(subcommands, stdout);
        return EXIT_SUCCESS;
    }
    for (const struct subcommand *each = subcommands->list; each->name; each++) {
        if (strcmp(word, each->name) == 0) {
            report_enter_command(each->name);
            return each->run(argv);
        }
    }
    if (word[0] == '-')
        fail_usage("a command, such as %s, must come before '%s'", subcommands->list->name, word);
    fail_usage("unknown command '%s'", word);
}
