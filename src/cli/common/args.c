#include "common/args.h"

#include "common/report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

static const struct args_option help_option = {'h', "help", NULL, "Show this help"};

/* Returns the length. */
static int spell(const struct args_option *option, char *spelling, size_t room)
{
    return snprintf(spelling, room, "--%s%s%s", option->name, option->value ? " " : "",
                    option->value ? option->value : "");
}

static void print_option(const struct args_option *option, int width)
{
    char letter[4] = "";
    char spelling[64];

    if (option->key < ARGS_LONG_ONLY)
        snprintf(letter, sizeof letter, "-%c,", option->key);
    spell(option, spelling, sizeof spelling);
    printf("  %-3s %-*s  %s\n", letter, width, spelling, option->help);
}

static _Noreturn void print_help(const struct args_syntax *syntax)
{
    int width = spell(&help_option, NULL, 0);

    for (const struct args_option *option = syntax->options; option->key; option++) {
        if (spell(option, NULL, 0) > width)
            width = spell(option, NULL, 0);
    }
    printf("Usage: %s\n\n%s\n\nOptions:\n", syntax->usage, syntax->description);
    for (const struct args_option *option = syntax->options; option->key; option++) {
        if (option->help)
            print_option(option, width);
    }
    print_option(&help_option, width);
    exit(EXIT_SUCCESS);
}

static bool spells(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static bool is_called(const struct args_option *option, const char *label)
{
    return label[1] == '-' ? strcmp(label + 2, option->name) == 0 : label[1] == option->key;
}

static const struct args_option *find_option(const struct args *args, const char *word)
{
    if (is_called(&help_option, args->label))
        print_help(args->syntax);
    for (const struct args_option *option = args->syntax->options; option->key; option++) {
        if (is_called(option, args->label))
            return option;
    }
    fail_usage("unknown option '%s'", word);
}

/* Takes "-n 4", "-n4", "--ranks 4" or "--ranks=4". */
static int read_option(struct args *args, const char *word)
{
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;

    snprintf(args->label, sizeof args->label, "%.*s", (int)length, word);
    const struct args_option *option = find_option(args, word);

    args->value = word[length] ? word + length + is_long : NULL;
    if (args->value && !option->value)
        fail_usage("%s takes no value", args->label);
    if (!args->value && option->value) {
        if (!*args->rest)
            fail_usage("%s needs a value", args->label);
        args->value = *args->rest++;
    }
    return option->key;
}

struct args args_start(const struct args_syntax *syntax, char **argv)
{
    return (struct args){.syntax = syntax, .rest = argv + 2};
}

int args_next(struct args *args)
{
    if (!args->only_operands && *args->rest && strcmp(*args->rest, "--") == 0) {
        args->only_operands = true;
        args->rest++;
    }
    if (!*args->rest)
        return ARGS_END;

    const char *word = *args->rest++;
    if (!args->only_operands && word[0] == '-' && word[1] != '\0')
        return read_option(args, word);
    args->value = word;
    args->label[0] = '\0';
    return ARGS_OPERAND;
}

/* Unlike strtoull alone, this refuses signs, spaces and other bases. */
static bool read_digits(const char *text, size_t length, unsigned long long *number)
{
    if (length == 0 || strspn(text, digits) != length)
        return false;
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return errno == 0;
}

static int read_integer(const struct args *args, const char *text, size_t length, int min, int max)
{
    unsigned long long number;

    if (!read_digits(text, length, &number) || number > (unsigned)max || (int)number < min)
        fail_usage("%s takes a whole number from %d to %d, not '%.*s'", args->label, min, max,
                   (int)length, text);
    return (int)number;
}

int args_integer(const struct args *args, int min, int max)
{
    return read_integer(args, args->value, strlen(args->value), min, max);
}

void args_integers(const struct args *args, int min, int max, bool *chosen)
{
    const char *item = args->value;

    do {
        size_t length = strcspn(item, ",");
        chosen[read_integer(args, item, length, min, max)] = true;
        item += length;
    } while (*item++ == ',');
}

double args_seconds(const struct args *args)
{
    const double most = 1e6;
    const char *text = args->value;
    char *end;
    double seconds = strtod(text, &end);

    if (end == text || *end || text[strspn(text, "0123456789.")] || seconds > most)
        fail_usage("%s takes seconds from 0 to %.0f, not '%s'", args->label, most, text);
    return seconds;
}

size_t args_size(const struct args *args)
{
    static const char *const units[][2] = {{"", "B"}, {"K", "KiB"}, {"M", "MiB"}, {"G", "GiB"}};
    size_t length = strspn(args->value, digits);
    unsigned long long number;

    if (read_digits(args->value, length, &number)) {
        for (unsigned power = 0; power < sizeof units / sizeof *units; power++) {
            if (strcasecmp(args->value + length, units[power][0]) != 0 &&
                strcasecmp(args->value + length, units[power][1]) != 0)
                continue;
            if (number > (size_t)PTRDIFF_MAX >> 10 * power)
                fail_usage("%s is too large: '%s'", args->label, args->value);
            return (size_t)number << 10 * power;
        }
    }
    fail_usage("%s takes a size such as 512, 32K, 16M or 1G, not '%s'", args->label, args->value);
}

static int read_choice(const struct args *args, const char *text, size_t length, args_names names)
{
    char known[1024] = "";

    for (int i = 0; names(i); i++) {
        if (spells(text, length, names(i)))
            return i;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i > 0 ? ", " : "", names(i));
    }
    fail_usage("%s%s'%.*s' is not one of %s", args->label, args->label[0] ? ": " : "", (int)length,
               text, known);
}

int args_choice(const struct args *args, args_names names)
{
    return read_choice(args, args->value, strlen(args->value), names);
}

uint64_t args_choices(const struct args *args, args_names names)
{
    const char *item = args->value;
    uint64_t chosen = 0;

    if (strcmp(item, "all") == 0) {
        for (int i = 0; names(i); i++)
            chosen |= UINT64_C(1) << i;
        return chosen;
    }
    do {
        size_t length = strcspn(item, ",");
        chosen |= UINT64_C(1) << read_choice(args, item, length, names);
        item += length;
    } while (*item++ == ',');
    return chosen;
}
