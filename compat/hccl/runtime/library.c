#include "runtime/library.h"

#include <anax/package.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static anax_status load_beside(const char *description, void **library)
{
    char whole[PATH_MAX], path[PATH_MAX + sizeof ".so"];
    if (!realpath(description, whole))
        return FAIL_ERRNO("find the description's folder");
    const char *extension = strrchr(strrchr(whole, '/'), '.');
    snprintf(path, sizeof path, "%.*s.so", extension ? (int)(extension - whole) : PATH_MAX, whole);
    return anax_package_load_unpackaged(path, library);
}

anax_status library_open(const char *description, const char *name, enum library_origin origin,
                         void **library)
{
    const anax_status status = origin == FROM_PACKAGE
                                   ? anax_package_load_kernel(name, description, library)
                                   : load_beside(description, library);
    return status == ANAX_ERR_ARGUMENT || status == ANAX_ERR_STATE ? STATUS_NO_FILE : status;
}
