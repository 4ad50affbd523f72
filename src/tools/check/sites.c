#include "tools/check/sites.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns -1 on failure. */
static pid_t start_addr2line(const char *module, const char *offset, int output)
{
    char *const arguments[] = {"addr2line", "-e", (char *)module, (char *)offset, NULL};
    posix_spawn_file_actions_t actions;
    pid_t child = -1;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return -1;
    if (posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) != 0 ||
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) != 0 ||
        posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ) != 0)
        child = -1;
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

/* Leaves `line` empty on failure. */
static void ask_addr2line(const char *module, const char *offset, char *line, size_t room)
{
    int ends[2];
    size_t length = 0;
    *line = '\0';
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    const pid_t child = start_addr2line(module, offset, ends[1]);
    close(ends[1]);
    for (ssize_t got;
         (got = TEMP_FAILURE_RETRY(read(ends[0], line + length, room - 1 - length))) > 0;)
        length += (size_t)got;
    line[length] = '\0';
    close(ends[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

void describe_site(const char *site, struct text *text)
{
    const char *plus = strrchr(site, '+');
    char module[PATH_MAX], line[ERROR_TEXT_BYTES] = "";
    struct stat file;
    if (*site == '/' && plus && plus - site < PATH_MAX && strncmp(plus, "+0x", 3) == 0) {
        snprintf(module, sizeof module, "%.*s", (int)(plus - site), site);
        if (stat(module, &file) == 0 && S_ISREG(file.st_mode))
            ask_addr2line(module, plus + 1, line, sizeof line);
    }
    /* It may add a note after the number, and gives a question mark for what it does not know. */
    const char *colon = strrchr(line, ':');
    const size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (digits && *line != '?')
        text_add(text, "%.*s", (int)(colon + 1 + digits - line), line);
    else
        text_add(text, "%s", site);
}
