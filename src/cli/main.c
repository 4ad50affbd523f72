/* The anax command: finds the subcommand and runs it. */
#include "commands.h"
#include "common/report.h"
#include "common/subcommands.h"

#include <anax/anax.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct subcommand list[] = {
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

static const struct subcommands commands = {
    .usage = "anax COMMAND [OPTION...]\n"
             "       anax --help | --version",
    .description = "Collective communication for CPUs.",
    .list = list,
};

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

int main(int argc, char **argv)
{
    int status = EXIT_SUCCESS;

    reserve_standard_descriptors();
    if (argc > 1 && strcmp(argv[1], "--version") == 0)
        printf("anax %s\n", anax_version());
    else
        status = subcommands_run(&commands, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the output: %s", strerror(errno));
    return status;
}
