#include "launch/descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static bool has_child(idtype_t kind, pid_t pid)
{
    siginfo_t info;

    return waitid(kind, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Only children are safe to signal by number: theirs cannot be reused until we reap them. */
static int kill_children(void)
{
    DIR *processes = opendir("/proc");
    int killed = 0;

    if (!processes)
        return 0;
    for (struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && has_child(P_PID, pid) && kill(pid, SIGKILL) == 0)
            killed++;
    }
    closedir(processes);
    return killed;
}

void descendants_adopt(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

bool descendants_exist(void)
{
    return has_child(P_ALL, 0);
}

void descendants_kill(void)
{
    /* Each generation that dies leaves us the next. */
    while (descendants_exist()) {
        int killed = kill_children();
        if (killed == 0)
            return;
        while (killed-- > 0)
            wait(NULL);
    }
}
