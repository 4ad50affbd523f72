#include "op/op.h"

#include <anax/algorithm.h>
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *text_of(const char *format, ...)
{
    static struct kept {
        struct kept *next;
        char text[];
    } * all;
    va_list arguments;

    va_start(arguments, format);
    const size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    struct kept *kept = allocate(1, sizeof *kept + bytes);
    va_start(arguments, format);
    vsnprintf(kept->text, bytes, format, arguments);
    va_end(arguments);
    kept->next = all;
    all = kept;
    return kept->text;
}

void take_operand(const struct args *args, const char **operand)
{
    if (*operand)
        fail_usage("unexpected argument '%s'", args->value);
    if (!*args->value)
        fail_usage("an argument is empty");
    *operand = args->value;
}

bool is_spelled_with(const char *text, const char *letters, size_t most)
{
    return *text && strlen(text) <= most && !text[strspn(text, letters)];
}

bool is_package_name(const char *name)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

    return *name != '-' && is_spelled_with(name, letters, 64);
}

void check_vendor(const char *vendor)
{
    if (!is_package_name(vendor))
        fail_usage("--vendor takes 1 to 64 letters, digits, _ and -, not '%s'", vendor);
}

void refuse_built_in(const char *algorithm)
{
    bool is_taken = strcmp(algorithm, "auto") == 0 || strcmp(algorithm, "all") == 0;
    const char *name;

    for (anax_collective collective = 0; anax_collective_name(collective); collective++)
        for (int i = 0; (name = anax_algorithm_name(collective, i)); i++)
            is_taken |= strcmp(name, algorithm) == 0;
    if (is_taken)
        fail("Anax itself uses the algorithm's name '%s'; choose another", algorithm);
}

void make_folders(const char *path)
{
    char *copy = text_of("%s/", path);

    for (char *slash = copy; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (access(copy, F_OK) != 0 && mkdir(copy, 0777) != 0 && errno != EEXIST)
            fail("cannot make the folder '%s': %s", copy, strerror(errno));
    }
}

struct installation find_installation(void)
{
    Dl_info library;
    char path[PATH_MAX];

    if (!dladdr(anax_status_name(ANAX_OK), &library) || !realpath(library.dli_fname, path))
        fail("cannot find the folder of libanax.so");
    const char *libraries = dirname(text_of("%s", path));
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        const char *cann = text_of("%s/lib/anax/cann", path);
        if (access(cann, F_OK) == 0)
            return (struct installation){text_of("%s", path), libraries, cann};
    }
    fail("this needs the HCCL layer, but there is no lib/anax/cann above '%s'; pip leaves it out, "
         "so use `make install`",
         libraries);
}
