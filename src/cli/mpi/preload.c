#include "mpi/preload.h"

#include "common/report.h"

#include <anax/info.h>
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPENMPI, MPICH };

const char *mpi_flavour_name(int flavour)
{
    return flavour == OPENMPI ? "openmpi" : flavour == MPICH ? "mpich" : NULL;
}

/* As execvp would. */
static bool find_program(const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s", name);
    if (strchr(name, '/'))
        return access(path, X_OK) == 0;
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        const size_t length = strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s/%s", (int)length, folder, name);
        if (length && access(path, X_OK) == 0)
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

/* The names of the libraries that a program needs come near its start. -1 if it needs no MPI
 * directly, as an interpreter does not. */
static int flavour_of_program(const char *path)
{
    static const struct {
        const char *library;
        int flavour;
    } marks[] = {{"libmpi.so.40", OPENMPI}, {"libmpich.so.", MPICH}, {"libmpi.so.12", MPICH}};
    static char start[4 << 20];
    FILE *file = fopen(path, "rbe");
    const size_t bytes = file ? fread(start, 1, sizeof start, file) : 0;
    if (file)
        fclose(file);
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (memmem(start, bytes, marks[i].library, strlen(marks[i].library)))
            return marks[i].flavour;
    return -1;
}

/* The layers lie beside libanax. */
static bool find_layer(int flavour, char path[PATH_MAX])
{
    Dl_info about;
    char library[PATH_MAX];
    if (!dladdr(anax_version(), &about) || !realpath(about.dli_fname, library))
        fail("cannot tell where libanax is");
    snprintf(path, PATH_MAX, "%s/libanax-mpi-%s.so", dirname(library), mpi_flavour_name(flavour));
    return access(path, R_OK) == 0;
}

/* Debian has both MPIs side by side, each with its name after the launcher's. */
static void find_launcher(int flavour, char path[PATH_MAX])
{
    char name[32];
    snprintf(name, sizeof name, "mpirun.%s", mpi_flavour_name(flavour));
    const char *chosen = getenv("ANAX_MPIRUN");
    if (chosen && *chosen ? !find_program(chosen, path)
                          : !find_program(name, path) && !find_program("mpirun", path))
        fail("cannot find %s; name MPI's launcher in ANAX_MPIRUN",
             chosen && *chosen ? chosen : "mpirun");
}

void mpi_run_preloaded(int flavour, int ranks, char *const *program)
{
    char path[PATH_MAX], layer[PATH_MAX], launcher[PATH_MAX], count[16], *preload;
    if (!find_program(program[0], path))
        fail("cannot find the program '%s'", program[0]);
    if (flavour < 0)
        flavour = flavour_of_program(path);
    if (flavour < 0)
        flavour = find_layer(OPENMPI, layer) ? OPENMPI : MPICH;
    if (!find_layer(flavour, layer))
        fail("%s is missing; build Anax where that MPI is installed", layer);
    if (strpbrk(layer, " :"))
        fail("%s cannot be preloaded, since its path has a space or a colon", layer);
    find_launcher(flavour, launcher);

    const char *others = getenv("LD_PRELOAD");
    if (asprintf(&preload, "%s%s%s", layer, others ? ":" : "", others ? others : "") < 0)
        fail("there is no memory left");
    snprintf(count, sizeof count, "%d", ranks);
    size_t words = 0, next = 0;
    while (program[words])
        words++;
    char **argv = allocate(words + 8, sizeof *argv);
    argv[next++] = launcher;
    argv[next++] = "-n";
    argv[next++] = count;
    if (flavour == OPENMPI) {
        argv[next++] = "--oversubscribe";
        argv[next++] = "-x";
        if (asprintf(&argv[next++], "LD_PRELOAD=%s", preload) < 0)
            fail("there is no memory left");
    } else {
        argv[next++] = "-genv";
        argv[next++] = "LD_PRELOAD";
        argv[next++] = preload;
    }
    memcpy(argv + next, program, words * sizeof *argv);
    execv(launcher, argv);
    fail("cannot start %s: %s", launcher, strerror(errno));
}
