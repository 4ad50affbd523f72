/* Preloaded into the anax command, to stand in for what a test cannot arrange. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file system that cannot exchange two folders, such as NFS. */
int renameat2(int oldfd, const char *old, int newfd, const char *new, unsigned flags)
{
    (void)oldfd, (void)old, (void)newfd, (void)new, (void)flags;
    errno = EINVAL;
    return -1;
}

/* With TEST_DIE_BEFORE_MOVING, the process ends just before it would move a path with that text. */
int rename(const char *old, const char *new)
{
    const char *fatal = getenv("TEST_DIE_BEFORE_MOVING");
    if (fatal && strstr(old, fatal))
        _exit(9);
    return renameat(AT_FDCWD, old, AT_FDCWD, new);
}

/* With TEST_SPOIL, that file is emptied after its check, when its code is about to be loaded. */
void *dlopen(const char *file, int mode)
{
    const char *victim = getenv("TEST_SPOIL");
    if (victim && file && (strstr(file, "/fd/") || strstr(file, "/algorithms/")) &&
        truncate(victim, 0) != 0)
        abort();
    void *(*real)(const char *, int);
    *(void **)&real = dlsym(RTLD_NEXT, "dlopen");
    return real(file, mode);
}
