#include "common/algorithm_list.h"

#include "common/report.h"

#include <anax/algorithm.h>
#include <anax/package.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool has_item(const char *list, const char *name)
{
    do {
        const size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncasecmp(list, name, length) == 0)
            return true;
        list += length;
    } while (*list++ == ',');
    return false;
}

bool algorithm_list_has(const char *list, const char *name)
{
    return has_item(list, name) || (has_item(list, "all") && strcmp(name, "auto") != 0);
}

static void require_one(const char *wanted, uint64_t collectives)
{
    const char *name;

    if (strcasecmp(wanted, "all") == 0 || strcasecmp(wanted, "auto") == 0)
        return;
    require(anax_package_load_algorithm(wanted));
    for (anax_collective collective = 0; anax_collective_name(collective); collective++)
        for (int i = 0; (name = anax_algorithm_name(collective, i)); i++)
            if ((collectives >> collective & 1) && strcasecmp(name, wanted) == 0)
                return;
    fail_usage("--algo: there is no algorithm '%s' for that; 'anax info' lists them by collective",
               wanted);
}

void algorithm_list_require(const char *list, uint64_t collectives)
{
    do {
        const size_t length = strcspn(list, ",");
        char name[64]; /* longer than any algorithm's */
        snprintf(name, sizeof name, "%.*s", (int)length, list);
        require_one(name, collectives);
        list += length;
    } while (*list++ == ',');
}
