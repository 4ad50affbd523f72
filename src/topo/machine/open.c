/* Opens a machine by its name or from its file. */
#include "base/settings.h"
#include "base/text.h"
#include "topo/machine/model.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static anax_status refuse_unknown(const char *source)
{
    const int cause = errno;
    struct text known = {0};

    for (int i = 0; anax_machine_builtin(i); i++)
        text_add(&known, "%s%s", i > 0 ? ", " : "", anax_machine_builtin(i));
    return REFUSE("'%s' is neither a built-in machine (%s) nor a file that can be read: %s", source,
                  known.chars, strerror(cause));
}

/* Stops soon after the limit, which anax_machine_parse then reports. */
static anax_status read_whole(FILE *file, const char *path, char **text, size_t *bytes)
{
    for (size_t capacity = 64 * KIB; !feof(file) && *bytes <= MAX_MACHINE_FILE_BYTES;
         capacity *= 2) {
        char *grown = realloc(*text, capacity);
        if (!grown)
            return OUT_OF_MEMORY("a machine file");
        *text = grown;
        *bytes += fread(grown + *bytes, 1, capacity - *bytes, file);
        if (ferror(file))
            return refuse_unknown(path);
    }
    return ANAX_OK;
}

anax_status anax_machine_open(const char *source, anax_machine **machine)
{
    anax_machine *builtin;
    char *text = NULL;
    size_t bytes = 0;

    REQUIRE(machine);
    if (!source) {
        struct settings settings;
        TRY(settings_read(&settings));
        if (!*settings.machine)
            return REFUSE("no machine was named, and ANAX_MACHINE is not set");
        return error_in("ANAX_MACHINE", anax_machine_open(settings.machine, machine));
    }
    TRY(machine_create_builtin(source, &builtin));
    if (builtin) {
        *machine = builtin;
        return ANAX_OK;
    }

    FILE *file = fopen(source, "re");
    if (!file)
        return refuse_unknown(source);
    anax_status status = read_whole(file, source, &text, &bytes);
    fclose(file);
    if (status == ANAX_OK)
        status = anax_machine_parse(text, bytes, source, machine);
    free(text);
    return status;
}
