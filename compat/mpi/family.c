/* Refusing an MPI of another family. Its handles differ in size and meaning, so not even passing a
 * call on would work. */
#include "layer.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

#ifdef OPEN_MPI
static const char own_family[] = "openmpi";
#else
static const char own_family[] = "mpich";
#endif

/* NULL if the loaded library is no MPI. */
static const char *family_of(const char *path)
{
    void *library = strstr(path, "/libmpi") ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return NULL;
    const char *family = NULL;
    if (dlsym(library, "PMPI_Init"))
        family = dlsym(library, "ompi_mpi_comm_world") ? "openmpi" : "mpich";
    dlclose(library);
    return family;
}

/* Asking MPI for its version would not do. This library brings its own MPI along, which answers
 * unless the program itself, not a module or a library of it, is linked with the other. */
void family_check(void)
{
    for (const struct link_map *loaded = _r_debug.r_map; loaded; loaded = loaded->l_next) {
        const char *path = loaded->l_name, *family = family_of(path);
        if (strstr(path, "/libmpi_abi."))
            complain("this program uses %s, and libanax-mpi is not built for MPI's standard ABI; "
                     "run without the preload",
                     path);
        else if (family && strcmp(family, own_family) != 0)
            complain("this program uses %s; preload libanax-mpi-%s.so instead, or give anax run "
                     "--mpi-family %s",
                     path, family, family);
        else
            continue;
        exit(EXIT_FAILURE);
    }
}
