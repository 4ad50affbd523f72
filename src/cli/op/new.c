/* anax op new: copies a template, and puts the project's names in. */
#include "op/op.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>

enum { OPTION_NAME = ARGS_LONG_ONLY, OPTION_VENDOR, OPTION_ALGORITHM };

static const struct args_syntax syntax = {
    "anax op new FOLDER [--algorithm] [--name NAME] [--vendor VENDOR]",
    "Creates a project: a Send/Receive operator for HCCL with its AICPU kernel, or a\n"
    "native broadcast algorithm. `make test` in it builds, signs, installs and runs it.",
    (const struct args_option[]){
        {OPTION_ALGORITHM, "algorithm", NULL, "A native algorithm, which ANAX_ALGO selects"},
        {OPTION_NAME, "name", "NAME", "Of the package (default: that of the folder)"},
        {OPTION_VENDOR, "vendor", "VENDOR", "Its folder when installed (default: cust)"},
        {0},
    },
};

/* The templates are working projects with the name p2p. */
enum { LOWER, UPPER, CAPITAL, VENDOR, WORDS };
static const char *const placeholders[WORDS] = {"p2p", "P2P", "P2p", ("?= " DEFAULT_VENDOR)};

static const char *filled_in(const char *text, char *const *words)
{
    char *result;
    size_t bytes;
    FILE *to = open_memstream(&result, &bytes);

    while (to && *text) {
        int word = 0;
        while (word < WORDS && strncmp(text, placeholders[word], strlen(placeholders[word])) != 0)
            word++;
        if (word < WORDS)
            fputs(words[word], to);
        else
            fputc(*text, to);
        text += word < WORDS ? strlen(placeholders[word]) : 1;
    }
    if (!to || fclose(to) != 0)
        fail("there is no memory left");
    const char *kept = text_of("%s", result);
    free(result);
    return kept;
}

static void copy_file(const char *from, const char *to, char *const *words)
{
    char *text = NULL;
    size_t room = 0;
    FILE *source = fopen(from, "re");

    if (!source || getdelim(&text, &room, '\0', source) < 0)
        fail("cannot read the template '%s': %s", from, strerror(errno));
    fclose(source);
    FILE *target = fopen(to, "wxe");
    if (!target || fputs(filled_in(text, words), target) < 0 || fclose(target) != 0)
        fail("cannot write '%s': %s", to, strerror(errno));
    free(text);
}

static int is_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Returns false if `from` is a file. */
static bool copy_folder(const char *from, const char *to, char *const *words)
{
    struct dirent **entries;
    const int count = scandir(from, &entries, is_entry, NULL);

    if (count < 0 && errno != ENOTDIR)
        fail("cannot read the template '%s': %s", from, strerror(errno));
    if (count < 0)
        return false;
    make_folders(to);
    for (int i = 0; i < count; i++) {
        const char *source = text_of("%s/%s", from, entries[i]->d_name);
        const char *target = text_of("%s/%s", to, filled_in(entries[i]->d_name, words));
        if (!copy_folder(source, target, words))
            copy_file(source, target, words);
        free(entries[i]);
    }
    free(entries);
    return true;
}

static void require_empty(const char *path)
{
    DIR *folder = opendir(path);

    if (!folder && errno != ENOENT)
        fail("cannot use '%s': %s", path, strerror(errno));
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (is_entry(entry))
            fail("'%s' is not empty", path);
    if (folder)
        closedir(folder);
}

int op_new(char **argv)
{
    struct args args = args_start(&syntax, argv);
    const char *folder = NULL, *name = NULL, *vendor = DEFAULT_VENDOR, *kind = "operator";

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key == OPTION_NAME)
            name = args.value;
        else if (key == OPTION_VENDOR)
            vendor = args.value;
        else if (key == OPTION_ALGORITHM)
            kind = "algorithm";
        else
            take_operand(&args, &folder);
    }
    if (!folder)
        fail_usage("name the folder of the new project");
    name = name ? name : basename(text_of("%s", folder));
    if (!islower((unsigned char)*name) || !is_spelled_with(name, ALGORITHM_LETTERS, 31))
        fail_usage("the name '%s' must be 1 to 31 of a-z, 0-9 and _, with a letter first; give "
                   "another with --name",
                   name);
    check_vendor(vendor);
    if (strcmp(kind, "algorithm") == 0)
        refuse_built_in(name);
    require_empty(folder);

    char *words[WORDS] = {text_of("%s", name), text_of("%s", name), text_of("%s", name),
                          text_of("?= %s", vendor)};
    for (char *letter = words[UPPER]; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    words[CAPITAL][0] = words[UPPER][0];
    const char *cann = find_installation().cann;
    copy_folder(text_of("%s/share/templates/%s", cann, kind), folder, words);
    printf("Created the %s %s/%s in %s. To build and test it:\n\n"
           "  source %s/set_env.sh\n  make -C %s test\n",
           kind, vendor, name, folder, cann, folder);
    return EXIT_SUCCESS;
}
