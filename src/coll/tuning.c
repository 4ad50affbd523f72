#include "coll/tuning.h"

#include "base/atomics.h"
#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LATENCY_NS = 300, DEFAULT_BYTES_PER_US = 8000 };

static anax_status tuning_create(size_t rules, struct tuning **tuning)
{
    *tuning = malloc(sizeof **tuning + rules * sizeof(struct rule));
    if (!*tuning)
        return OUT_OF_MEMORY("the tuning rules");
    **tuning = (struct tuning){1, DEFAULT_LATENCY_NS, DEFAULT_BYTES_PER_US, 0, 0};
    return ANAX_OK;
}

#ifdef ANAX_HAVE_JANSSON
#include <jansson.h>

enum { FORMAT_VERSION = 1 };
#define MOST_FILE_BYTES MIB

/* Jansson refuses nesting deeper than 2048. */
static anax_status read_json(const char *path, json_t **root)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return (error_from_errno("open it"), ANAX_ERR_ARGUMENT);
    char *text = malloc(MOST_FILE_BYTES + 1);
    const size_t bytes = text ? fread(text, 1, MOST_FILE_BYTES + 1, file) : 0;
    anax_status status = ANAX_OK;
    if (!text)
        status = OUT_OF_MEMORY("it");
    else if (ferror(file))
        status = (error_from_errno("read it"), ANAX_ERR_ARGUMENT);
    else if (bytes > MOST_FILE_BYTES)
        status = REFUSE("it is larger than the limit of %zu bytes", MOST_FILE_BYTES);
    else if (bytes >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
        status = REFUSE("it is saved as UTF-16; save it as UTF-8");
    fclose(file);
    if (status == ANAX_OK) {
        const size_t mark = bytes >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        json_error_t error;
        *root = json_loadb(text + mark, bytes - mark, JSON_REJECT_DUPLICATES, &error);
        if (!*root)
            status = REFUSE("line %d is not valid JSON: %s", error.line, error.text);
    }
    free(text);
    return status;
}

/* A misspelt key would otherwise change a rule's meaning without a word. */
static anax_status check_keys(json_t *object, const char *const *keys)
{
    if (!json_is_object(object))
        return REFUSE("it must be an object");
    const char *key;
    const json_t *value;
    json_object_foreach (object, key, value) {
        const char *const *known = keys;
        while (*known && strcmp(*known, key) != 0)
            known++;
        if (!*known)
            return REFUSE("the key \"%.64s\" is unknown", key);
    }
    return ANAX_OK;
}

/* NULL if the key is absent or null. */
static json_t *optional(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

/* Leaves *value alone if there is none. */
static anax_status read_number(const json_t *object, const char *key, double least, double most,
                               double scale, uint64_t *value)
{
    const json_t *number = optional(object, key);
    if (!number)
        return ANAX_OK;
    if (!json_is_number(number) || json_number_value(number) < least ||
        json_number_value(number) > most)
        return REFUSE("\"%s\" must be a number from %g to %g", key, least, most);
    *value = (uint64_t)(json_number_value(number) * scale + 0.5);
    return ANAX_OK;
}

/* Rounding would turn 4.096, meant as 4096, into 4. */
static anax_status read_whole_number(const json_t *object, const char *key, double least,
                                     double most, uint64_t *value)
{
    TRY(read_number(object, key, least, most, 1, value));
    const json_t *number = optional(object, key);
    if (number && (double)*value != json_number_value(number))
        return REFUSE("\"%s\" must be a whole number, not %g", key, json_number_value(number));
    return ANAX_OK;
}

static anax_status read_model(json_t *model, struct tuning *tuning)
{
    TRY(check_keys(model, (const char *const[]){"latency_ns", "copy_bytes_per_ns", NULL}));
    TRY(read_number(model, "latency_ns", 1, 1e9, 1, &tuning->latency_ns));
    return read_number(model, "copy_bytes_per_ns", 0.001, 1e6, 1000, &tuning->bytes_per_us);
}

static anax_status read_rule(json_t *object, struct rule *rule)
{
    TRY(check_keys(object, (const char *const[]){"collective", "ranks", "min_bytes", "max_bytes",
                                                 "algorithm", NULL}));
    const char *collective = json_string_value(json_object_get(object, "collective"));
    const char *algorithm = json_string_value(json_object_get(object, "algorithm"));
    uint64_t ranks = 0;
    *rule = (struct rule){.most_bytes = UINT64_MAX};
    TRY(read_whole_number(object, "ranks", 1, 1e9, &ranks));
    TRY(read_whole_number(object, "min_bytes", 0, 1e19, &rule->least_bytes));
    TRY(read_whole_number(object, "max_bytes", (double)rule->least_bytes, 1e19, &rule->most_bytes));
    if (!collective || !algorithm || !ranks)
        return REFUSE(
            "it needs the texts \"collective\" and \"algorithm\", and the number \"ranks\"");
    const int found = collective_named(collective, strlen(collective));
    if (found < 0)
        return REFUSE("\"%.64s\" is not a collective", collective);
    rule->collective = (anax_collective)found;
    rule->ranks = (int)ranks;
    rule->choice = catalog_find(rule->collective, algorithm, strlen(algorithm));
    return is_chosen(rule->choice)
               ? ANAX_OK
               : refuse_algorithm(rule->collective, algorithm, strlen(algorithm));
}

static anax_status read_tuning(json_t *root, struct tuning **tuning)
{
    const char *format = json_string_value(json_object_get(root, "format"));
    if (!format || strcmp(format, "anax-tuning") != 0)
        return REFUSE("its \"format\" is not \"anax-tuning\"; make one with `anax tune`");
    if (json_number_value(json_object_get(root, "version")) != FORMAT_VERSION)
        return REFUSE("its \"version\" is not the number %d, which is the one that this Anax reads",
                      FORMAT_VERSION);
    TRY(check_keys(root, (const char *const[]){"format", "version", "model", "rules", NULL}));
    json_t *model = optional(root, "model"), *rules = optional(root, "rules");
    if (rules && !json_is_array(rules))
        return REFUSE("\"rules\" must be an array");
    TRY(tuning_create(json_array_size(rules), tuning));
    if (model)
        TRY(error_in("\"model\"", read_model(model, *tuning)));
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (read_rule(json_array_get(rules, i), &(*tuning)->rules[i]) != ANAX_OK)
            return REFUSE("rule %zu: %s", i + 1, anax_last_error());
    (*tuning)->rule_count = json_array_size(rules);
    return ANAX_OK;
}

static anax_status read_file(const char *path, struct tuning **tuning)
{
    json_t *root = NULL;
    TRY(read_json(path, &root));
    const anax_status status = read_tuning(root, tuning);
    json_decref(root);
    return status;
}
#else
static anax_status read_file(const char *path, struct tuning **tuning)
{
    (void)path, (void)tuning;
    return FAIL(ANAX_ERR_UNSUPPORTED, "this build of Anax has no Jansson, which reads such files");
}
#endif

static uint64_t digest_of(const struct tuning *tuning)
{
    uint64_t digest = hash_word(hash_word(0, tuning->latency_ns), tuning->bytes_per_us);
    for (const struct rule *rule = tuning->rules; rule < tuning->rules + tuning->rule_count;
         rule++) {
        digest = hash_word(hash_word(digest, rule->collective), (uint64_t)rule->ranks);
        digest = hash_word(hash_word(digest, rule->least_bytes), rule->most_bytes);
        digest = hash_word(digest, rule->choice.digest);
    }
    return digest;
}

anax_status tuning_load(const char *path, struct tuning **tuning)
{
    struct tuning *made = NULL;
    const anax_status status = *path ? read_file(path, &made) : tuning_create(0, &made);
    if (status != ANAX_OK) {
        free(made);
        return FAIL(status, "the tuning file %s (ANAX_TUNING): %s", path, anax_last_error());
    }
    made->digest = digest_of(made);
    *tuning = made;
    return ANAX_OK;
}

struct tuning *tuning_share(struct tuning *tuning)
{
    atomic_fetch_add(&tuning->users, 1);
    return tuning;
}

void tuning_release(struct tuning *tuning)
{
    if (tuning && atomic_fetch_sub(&tuning->users, 1) == 1)
        free(tuning);
}
