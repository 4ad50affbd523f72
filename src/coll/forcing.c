#include "coll/forcing.h"

#include "base/hash.h"

#include <anax/package.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

struct word {
    const char *start;
    size_t length;
};

static struct word trimmed(const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    return (struct word){start, (size_t)(end - start)};
}

static bool is_auto(struct word name)
{
    return name.length == 4 && strncasecmp(name.start, "auto", 4) == 0;
}

/* A name that is not built in may be that of an installed algorithm. */
static anax_status load_if_installed(struct word name)
{
    char whole[ALGORITHM_NAME_BYTES] = "";
    if (name.length >= sizeof whole || is_auto(name))
        return ANAX_OK;
    for (int collective = 0; collective < COLLECTIVES; collective++)
        if (catalog_find((anax_collective)collective, name.start, name.length).built_in)
            return ANAX_OK;
    return anax_package_load_algorithm(memcpy(whole, name.start, name.length));
}

/* Returns whether the collective has that algorithm. */
static bool force(struct forcing *forcing, int collective, struct word name)
{
    const struct choice choice = catalog_find((anax_collective)collective, name.start, name.length);
    if (is_auto(name) || is_chosen(choice))
        forcing->choices[collective] = choice;
    return is_auto(name) || is_chosen(choice);
}

static anax_status force_all(struct forcing *forcing, struct word name)
{
    TRY(load_if_installed(name));
    bool is_known = false;
    for (int collective = 0; collective < COLLECTIVES; collective++)
        is_known |= force(forcing, collective, name);
    if (is_known)
        return ANAX_OK;
    return REFUSE("no collective has an algorithm \"%.*s\"; `anax info` lists them, and `anax op "
                  "list` the installed packages",
                  (int)MIN(name.length, 64), name.start);
}

static anax_status force_one(struct forcing *forcing, struct word which, struct word name)
{
    const int collective = collective_named(which.start, which.length);
    if (collective < 0)
        return REFUSE("\"%.*s\" is not a collective; `anax info` lists them",
                      (int)MIN(which.length, 64), which.start);
    TRY(load_if_installed(name));
    if (!force(forcing, collective, name))
        return refuse_algorithm((anax_collective)collective, name.start, name.length);
    const char *next = anax_collective_name((anax_collective)(collective + 1));
    if (next && strncasecmp(next, which.start, which.length) == 0 &&
        strcmp(next + which.length, "v") == 0)
        force(forcing, collective + 1, name);
    return ANAX_OK;
}

anax_status forcing_parse(const char *text, struct forcing *forcing)
{
    *forcing = (struct forcing){0};
    while (text && *text) {
        const char *end = strchrnul(text, ',');
        const char *equals = memchr(text, '=', (size_t)(end - text));
        if (equals)
            TRY(force_one(forcing, trimmed(text, equals), trimmed(equals + 1, end)));
        else if (trimmed(text, end).length)
            TRY(force_all(forcing, trimmed(text, end)));
        text = *end ? end + 1 : end;
    }
    return ANAX_OK;
}

anax_status forcing_check_order(const struct forcing *forcing)
{
    for (int collective = 0; collective < COLLECTIVES; collective++) {
        const struct choice choice = forcing->choices[collective];
        if (reduces((anax_collective)collective) && is_chosen(choice) &&
            !(choice_flags(choice) & KEEPS_ORDER))
            return REFUSE("the algorithm %s of %s does not reduce in rank order, so deterministic "
                          "mode cannot use it; use eager or direct, or leave the choice to Anax",
                          choice_name(choice), collective_names[collective]);
    }
    return ANAX_OK;
}

uint64_t forcing_digest(const struct forcing *forcing)
{
    uint64_t digest = 0;
    for (int collective = 0; collective < COLLECTIVES; collective++)
        digest = hash_word(digest, forcing->choices[collective].digest);
    return digest;
}
