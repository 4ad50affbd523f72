#include "common/site.h"

#include "base/common.h"
#include "base/hash.h"

#include <anax/package.h>
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUCKETS = 1024 };

struct site {
    const void *address;
    char *text;
    struct site *next;
};

/* Chains only grow, and only at their heads, so readers need no lock. */
static struct site *_Atomic buckets[BUCKETS];

static char *describe(const char *return_address)
{
    const char *call = return_address - 1; /* the next instruction may be on another line */
    Dl_info info;
    struct link_map *module;
    if (!dladdr1(call, &info, (void **)&module, RTLD_DL_LINKMAP))
        return NULL;
    const char *file = anax_package_origin(module->l_name);
    char *path = realpath(*file ? file : "/proc/self/exe", NULL), *text;
    if (asprintf(&text, "%s+0x%zx", path ? path : file,
                 (size_t)((uintptr_t)call - module->l_addr)) < 0)
        text = NULL;
    free(path);
    return text;
}

static COLD const char *add(struct site *_Atomic *bucket, const void *address)
{
    struct site *site = malloc(sizeof *site);
    if (!site)
        return NULL;
    *site = (struct site){address, describe(address), atomic_load(bucket)};
    while (!atomic_compare_exchange_weak(bucket, &site->next, site))
        continue;
    return site->text;
}

const char *site_of(const void *return_address)
{
    struct site *_Atomic *bucket = &buckets[hash_word(0, (uintptr_t)return_address) % BUCKETS];
    for (const struct site *site = atomic_load(bucket); site; site = site->next)
        if (site->address == return_address)
            return site->text;
    return add(bucket, return_address);
}
