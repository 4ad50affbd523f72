#include "common/plugins.h"

#include "common/report.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY "anax_plugin_init"

void load_plugin(const char *path)
{
    /* Given a bare name, dlopen would search the system's folders for another library. */
    char *whole_path = realpath(path, NULL);
    if (!whole_path)
        fail_usage("cannot load '%s': %s", path, strerror(errno));
    void *library = dlopen(whole_path, RTLD_NOW | RTLD_LOCAL);
    free(whole_path);
    if (!library)
        fail("cannot load '%s': %s", path, dlerror());

    anax_status (*entry)(void);
    *(void **)&entry = dlsym(library, ENTRY);
    if (!entry)
        fail("'%s' does not export anax_status " ENTRY "(void)", path);
    anax_last_error_set("");
    const anax_status status = entry();
    if (status != ANAX_OK)
        fail(ENTRY " of '%s' failed: %s", path,
             *anax_last_error() ? anax_last_error() : anax_status_name(status));
}
