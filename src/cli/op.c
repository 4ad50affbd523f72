/* anax op: finds the subcommand and runs it. */
#include "op/op.h"
#include "commands.h"
#include "common/subcommands.h"

static const struct subcommand list[] = {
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

static const struct subcommands commands = {
    .parent = "op",
    .usage = "anax op COMMAND [OPTION...]",
    .description =
        "Makes and manages packages of HCCL operators and native algorithms. They are\n"
        "installed under --home, ANAX_PACKAGES or ASCEND_HOME_PATH, whichever comes first.",
    .list = list,
};

int command_op(char **argv)
{
    return subcommands_run(&commands, argv + 1);
}
