/* The anax command: finds the subcommand and runs it. */
#include "commands.h"
#include "common/report.h"

#include <anax/anax.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct command {
    const char *name;
    int (*run)(char **argv);
    const char *summary;
} commands[] = {
    {"run", command_run, "Start a program as the ranks of a job"},
    {"bench", command_bench, "Time and verify a collective"},
    {"tune", command_tune, "Measure this machine and write a tuning file"},
    {"topo", command_topo, "Describe a Dragonfly machine, locate a job on it, and draw it"},
    {"place", command_place, "Order ranks so that their traffic stays off global links"},
    {"check", command_check, "Check an operator for deadlocks, races and wrong results"},
    {"sim", command_sim, "Predict what a collective costs on a machine"},
    {"op", command_op, "Create, sign and install operator packages"},
    {"info", command_info, "Show the version, the algorithms and the settings"},
    {NULL, NULL, NULL},
};

static void print_help(FILE *to)
{
    fputs("Usage: anax COMMAND [OPTION...]\n"
          "       anax --help | --version\n\n"
          "Collective communication for CPUs.\n\n"
          "Commands:\n",
          to);
    for (const struct command *command = commands; command->name; command++)
        fprintf(to, "  %-7s%s\n", command->name, command->summary);
    fputs("\n'anax COMMAND --help' lists a command's options.\n", to);
}

/* A closed standard descriptor would be taken by the next pipe or socket. Opened for reading only,
 * the stand-in still fails every write. */
static void reserve_standard_descriptors(void)
{
    int fd;

    do
        fd = open("/dev/null", O_RDONLY);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

static int dispatch(char **argv)
{
    const char *word = argv[1];

    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(word, "--version") == 0) {
        printf("anax %s\n", anax_version());
        return EXIT_SUCCESS;
    }
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(word, command->name) == 0) {
            report_set_command(command->name);
            return command->run(argv);
        }
    }
    fail_usage("unknown %s '%s'", word[0] == '-' ? "option" : "command", word);
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }

    int status = dispatch(argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the output: %s", strerror(errno));
    return status;
}
