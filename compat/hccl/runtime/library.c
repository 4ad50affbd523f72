#include "runtime/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

anax_status library_open(const char *description, const char *name, enum library_origin origin,
                         void **library)
{
    char whole[PATH_MAX], path[PATH_MAX + NAME_MAX];
    if (!realpath(description, whole))
        return FAIL_ERRNO("find the description's folder");
    const char *file = strrchr(whole, '/') + 1, *extension = strrchr(file, '.');
    if (origin == FROM_PACKAGE)
        snprintf(path, sizeof path, "%.*s%.*s", (int)(file - whole), whole, NAME_MAX, name);
    else
        snprintf(path, sizeof path, "%.*s.so", extension ? (int)(extension - whole) : PATH_MAX,
                 whole);
    *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    return *library ? ANAX_OK : FAIL(STATUS_NO_FILE, "could not load the kernels: %s", dlerror());
}
