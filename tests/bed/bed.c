#include "bed.h"

#include "ranks.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void bed_enter(int hosts, char **argv)
{
    if (getenv("ANAX_BED"))
        return;
    char count[16];
    snprintf(count, sizeof count, "%d", hosts);
    execl(BED_PYTHON, BED_PYTHON, BED_SCRIPT, "run", "--hosts", count, "--", argv[0], argv[1],
          NULL);
    ranks_skip("the test bed needs Python 3.9 or later");
}

void bed_move_to(int host)
{
    char path[64];
    snprintf(path, sizeof path, "/run/netns/host%d", host);
    const int space = open(path, O_RDONLY | O_CLOEXEC);
    EXPECT(space >= 0 && setns(space, CLONE_NEWNET) == 0);
    close(space);
}

static bool command(const char *name, const char *argument)
{
    const char *const argv[] = {BED_PYTHON, BED_SCRIPT, name, argument, NULL};
    pid_t child;
    int status;
    return posix_spawn(&child, argv[0], NULL, NULL, (char *const *)argv, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

bool bed_cut(int host)
{
    char side[16];
    snprintf(side, sizeof side, "%d", host);
    return command("cut", side);
}

bool bed_heal(void)
{
    return command("heal", NULL);
}
