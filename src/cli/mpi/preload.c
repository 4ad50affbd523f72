#include "mpi/preload.h"

#include "common/report.h"

#include <anax/info.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPENMPI, MPICH };

const char *mpi_family_name(int family)
{
    return family == OPENMPI ? "openmpi" : family == MPICH ? "mpich" : NULL;
}

/* The program's MPI. */
struct mpi {
    int family; /* negative if the program loads it only later, as an interpreter does */
    char library[PATH_MAX]; /* empty if unknown */
};

static bool is_in_folder(const char *folder, size_t length, const char *name, char path[PATH_MAX])
{
    return length && snprintf(path, PATH_MAX, "%.*s/%s", (int)length, folder, name) < PATH_MAX &&
           access(path, X_OK) == 0;
}

/* As execvp would. In each folder, `other_name` is tried next unless it is NULL. */
static bool find_program(const char *name, const char *other_name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s", name);
    if (strchr(name, '/'))
        return access(path, X_OK) == 0;
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        const size_t length = strcspn(folder, ":");
        if (is_in_folder(folder, length, name, path) ||
            (other_name && is_in_folder(folder, length, other_name, path)))
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

/* A line of ldd's is "NAME => PATH (ADDRESS)". */
static void note_library(const char *line, struct mpi *mpi)
{
    static const struct {
        const char *name;
        int family;
    } marks[] = {{"libmpi.so.40", OPENMPI}, {"libmpich.so.", MPICH}, {"libmpi.so.12", MPICH}};
    const char *path = strstr(line, " => /"), *end = strrchr(line, '(');
    line += strspn(line, " \t");
    for (size_t i = 0; i < sizeof marks / sizeof *marks && mpi->family < 0; i++) {
        if (strncmp(line, marks[i].name, strlen(marks[i].name)) != 0)
            continue;
        mpi->family = marks[i].family;
        if (path && end > path)
            snprintf(mpi->library, PATH_MAX, "%.*s", (int)(end - path) - 5, path + 4);
    }
}

/* The loader is asked, since a program may need MPI only through another library. */
static void find_mpi(char *program, struct mpi *mpi)
{
    int ends[2];
    pid_t child;
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) != 0 || posix_spawn_file_actions_init(&actions) != 0)
        fail("cannot start ldd: %s", strerror(errno));
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    const bool has_started =
        posix_spawnp(&child, "ldd", &actions, NULL, (char *[]){"ldd", program, NULL}, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    if (!output)
        fail("there is no memory left");
    for (char line[2 * PATH_MAX]; fgets(line, sizeof line, output);)
        note_library(line, mpi);
    fclose(output);
    if (has_started)
        waitpid(child, NULL, 0);
}

/* The layers lie beside libanax. */
static bool find_layer(int family, char path[PATH_MAX])
{
    Dl_info about;
    char library[PATH_MAX];
    if (!dladdr(anax_version(), &about) || !realpath(about.dli_fname, library))
        fail("cannot tell where libanax is");
    snprintf(path, PATH_MAX, "%s/libanax-mpi-%s.so", dirname(library), mpi_family_name(family));
    return access(path, R_OK) == 0;
}

/* Under another MPI's launcher, each rank may take itself for a whole job. The right one is
 * installed with the library, except that Debian has both MPIs side by side, each with its name
 * after the launcher's. */
static void find_launcher(const struct mpi *mpi, char path[PATH_MAX])
{
    const char *chosen = getenv("ANAX_MPIRUN"), *slash = strrchr(mpi->library, '/');
    if (chosen && *chosen) {
        if (!find_program(chosen, NULL, path))
            fail("cannot find %s, which ANAX_MPIRUN names", chosen);
        return;
    }
    char name[32];
    snprintf(name, sizeof name, "mpirun.%s", mpi_family_name(mpi->family));
    if (slash && is_in_folder(mpi->library, (size_t)(slash - mpi->library), "../bin/mpirun", path))
        return;
    if (!(slash && find_program(name, NULL, path)) && !find_program(name, "mpirun", path))
        fail("cannot find mpirun; name MPI's launcher in ANAX_MPIRUN");
}

static size_t count_words(char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

/* The program's own MPI comes before the one that the layer was linked with, which would otherwise
 * stand in for it wherever the program needs it only through another library. */
static char *preload_setting(const char *layer, const struct mpi *mpi)
{
    const char *others = getenv("LD_PRELOAD");
    const char *library = strpbrk(mpi->library, " :") ? "" : mpi->library;
    const size_t room = 2 * (size_t)PATH_MAX + 32 + (others ? strlen(others) : 0);
    char *setting = allocate(room, 1);
    snprintf(setting, room, "LD_PRELOAD=%s%s%s%s%s", layer, others ? ":" : "", others ? others : "",
             *library ? ":" : "", library);
    return setting;
}

/* `preload` is LD_PRELOAD=..., which the launcher itself is spared. */
static char **add_environment(int family, char *preload, char **next)
{
    if (family == MPICH) {
        *next++ = "-genv";
        *next++ = "LD_PRELOAD";
        *next++ = strchr(preload, '=') + 1;
        return next;
    }
    *next++ = "-x";
    *next++ = preload;
    /* Open MPI gives ranks on other hosts only the variables that it is told to. */
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "ANAX_", strlen("ANAX_")) == 0) {
            *next++ = "-x";
            if (!(*next++ = strndup(*variable, strcspn(*variable, "="))))
                fail("there is no memory left");
        }
    return next;
}

void mpi_run_preloaded(int family, int ranks, char *const *program)
{
    char path[PATH_MAX], layer[PATH_MAX], launcher[PATH_MAX], count[16];
    if (!find_program(program[0], NULL, path))
        fail("cannot find the program '%s'", program[0]);
    struct mpi mpi = {.family = -1};
    find_mpi(path, &mpi);
    if (family >= 0 && mpi.family >= 0 && family != mpi.family)
        fail("%s is linked with %s, not %s", path, mpi_family_name(mpi.family),
             mpi_family_name(family));
    if (mpi.family < 0)
        mpi.family = family >= 0 ? family : find_layer(OPENMPI, layer) ? OPENMPI : MPICH;
    if (!find_layer(mpi.family, layer))
        fail("%s is missing; pip leaves it out, and `make install` builds it where that MPI is "
             "installed",
             layer);
    if (strpbrk(layer, " :"))
        fail("%s cannot be preloaded, since its path has a space or a colon", layer);
    find_launcher(&mpi, launcher);

    snprintf(count, sizeof count, "%d", ranks);
    const size_t words = count_words(program);
    char **argv = allocate(words + 2 * count_words(environ) + 8, sizeof *argv), **next = argv;
    *next++ = launcher;
    *next++ = "-n";
    *next++ = count;
    if (mpi.family == OPENMPI)
        *next++ = "--oversubscribe";
    memcpy(add_environment(mpi.family, preload_setting(layer, &mpi), next), program,
           words * sizeof *argv);
    execv(launcher, argv);
    fail("cannot start %s: %s", launcher, strerror(errno));
}
