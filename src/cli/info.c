/* anax info: what this build is, and how it is set up. */
#include "commands.h"
#include "common/args.h"
#include "common/document.h"
#include "common/report.h"

#include <anax/anax.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_JSON = ARGS_LONG_ONLY };

enum { TEXT_COLUMNS = 80, HELP_INDENT = 6 };

static const struct args_syntax syntax = {
    "anax info [--json]",
    "Shows the version, the instruction set, the transports, the algorithms and every\n"
    "setting. Fails if a setting in the environment is malformed.",
    (const struct args_option[]){
        {OPTION_JSON, "json", NULL, "Print one JSON object"},
        {0},
    },
};

/* NULL if it is not set. */
static const char *shown_value(const anax_setting *setting)
{
    const char *value = getenv(setting->name);

    return value && setting->secret ? "(hidden)" : value;
}

static void print_wrapped(const char *text)
{
    const size_t width = TEXT_COLUMNS - HELP_INDENT;

    while (*text) {
        size_t length = strlen(text);
        if (length > width) {
            const char *space = memrchr(text, ' ', width + 1);
            length = space ? (size_t)(space - text) : strcspn(text, " ");
        }
        printf("%*s%.*s\n", HELP_INDENT, "", (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

static void print_setting(const anax_setting *setting)
{
    const char *value = shown_value(setting);

    printf("  %s%s%s", setting->name, value ? "=" : " is not set", value ? value : "");
    if (setting->default_value[0])
        printf(" (default: %s)", setting->default_value);
    putchar('\n');
    print_wrapped(setting->help);
}

static void print_text(void)
{
    printf("Version:          %s\n", anax_version());
    printf("Instruction set:  %s\n", anax_instruction_set());
    printf("Transports:      ");
    for (int i = 0; anax_transport_name(i); i++)
        printf(" %s", anax_transport_name(i));

    printf("\n\nAlgorithms:\n");
    for (anax_collective collective = 0; anax_collective_name(collective); collective++) {
        printf("  %-15s", anax_collective_name(collective));
        for (int i = 0; anax_algorithm_name(collective, i); i++)
            printf(" %s", anax_algorithm_name(collective, i));
        putchar('\n');
    }

    printf("\nSettings:\n");
    for (int i = 0; anax_setting_get(i); i++)
        print_setting(anax_setting_get(i));
}

#ifdef ANAX_HAVE_JANSSON

/* The environment may hold any bytes, but JSON only text. */
static json_t *text_or_null(const char *text)
{
    if (!text)
        return json_null();

    json_t *value = json_string(text);
    return value ? value : json_string("(not UTF-8)");
}

static json_t *describe_algorithms(void)
{
    json_t *algorithms = json_object();

    for (anax_collective collective = 0; anax_collective_name(collective); collective++) {
        json_t *names = json_array();
        for (int i = 0; anax_algorithm_name(collective, i); i++)
            document_append(names, json_string(anax_algorithm_name(collective, i)));
        document_set(algorithms, anax_collective_name(collective), names);
    }
    return algorithms;
}

static json_t *describe_setting(const anax_setting *setting)
{
    json_t *object = json_object();
    const char *default_value = setting->default_value[0] ? setting->default_value : NULL;

    document_set(object, "name", json_string(setting->name));
    document_set(object, "value", text_or_null(shown_value(setting)));
    document_set(object, "default", text_or_null(default_value));
    document_set(object, "help", json_string(setting->help));
    document_set(object, "secret", json_boolean(setting->secret));
    return object;
}

static void print_json(const char *error)
{
    json_t *info = json_object();
    json_t *transports = json_array();
    json_t *settings = json_array();

    for (int i = 0; anax_transport_name(i); i++)
        document_append(transports, json_string(anax_transport_name(i)));
    for (int i = 0; anax_setting_get(i); i++)
        document_append(settings, describe_setting(anax_setting_get(i)));

    document_set(info, "version", json_string(anax_version()));
    document_set(info, "instruction_set", json_string(anax_instruction_set()));
    document_set(info, "transports", transports);
    document_set(info, "algorithms", describe_algorithms());
    document_set(info, "settings", settings);
    document_set(info, "error", text_or_null(error));
    document_print(info, stdout);
}

#endif

static bool is_setting(const char *name, size_t length)
{
    const anax_setting *setting;

    for (int i = 0; (setting = anax_setting_get(i)); i++)
        if (strlen(setting->name) == length && memcmp(setting->name, name, length) == 0)
            return true;
    return false;
}

/* The library cannot tell a misspelt setting from a program's own variable, and ignores both. */
static void warn_of_unknown_settings(void)
{
    for (char **entry = environ; *entry; entry++) {
        const size_t length = strcspn(*entry, "=");
        if (strncmp(*entry, "ANAX_", strlen("ANAX_")) == 0 && !is_setting(*entry, length))
            report("warning: %.*s is set, but Anax has no such setting", (int)length, *entry);
    }
}

int command_info(char **argv)
{
    struct args args = args_start(&syntax, argv);
    bool json = false;

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key != OPTION_JSON)
            fail_usage("unexpected argument '%s'", args.value);
        require_jansson("--json");
        json = true;
    }

    const char *error = anax_settings_check() == ANAX_OK ? NULL : anax_last_error();
    if (!json)
        print_text();
#ifdef ANAX_HAVE_JANSSON
    else
        print_json(error);
#endif

    fflush(stdout);
    warn_of_unknown_settings();
    if (!error)
        return EXIT_SUCCESS;
    report("%s", error);
    return EXIT_FAILURE;
}
