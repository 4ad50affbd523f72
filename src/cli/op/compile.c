#include "op/compile.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORDS = 4096 };

/* No shell reads it, so a file's name stays a name. */
struct command {
    const char *words[MOST_WORDS + 1];
    int count;
};

static void add_all(struct command *command, const char *const *words)
{
    for (; *words; words++) {
        if (command->count == MOST_WORDS)
            fail("a compiler's command would have more than %d words", MOST_WORDS);
        command->words[command->count++] = *words;
    }
}

#define ADD(command, ...) add_all(command, (const char *const[]){__VA_ARGS__, NULL})

static void add_variable(struct command *command, const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    char *rest = text_of("%s", value && value[strspn(value, " \t\n")] ? value : otherwise);

    for (const char *word; (word = strtok_r(rest, " \t\n", &rest));)
        ADD(command, word);
}

static void run(const struct compilation *compilation, const struct command *command,
                const char *purpose)
{
    const char *program = command->words[0];
    pid_t child;
    int status;

    for (int i = 0; compilation->is_verbose && i < command->count; i++)
        fprintf(stderr, "%s%c", command->words[i], i + 1 < command->count ? ' ' : '\n');
    signal(SIGCHLD, SIG_DFL);
    const int error =
        posix_spawnp(&child, program, NULL, NULL, (char *const *)command->words, environ);
    if (error)
        fail("cannot run the compiler '%s': %s; CC and CXX name others", program, strerror(error));
    if (waitpid(child, &status, 0) != child || status != 0)
        fail("'%s' failed to %s", program, purpose);
}

static bool is_cxx(const char *source)
{
    return strcmp(strrchr(source, '.'), ".c") != 0;
}

static void add_compiler(struct command *command, bool has_cxx)
{
    add_variable(command, has_cxx ? "CXX" : "CC", has_cxx ? "c++" : "cc");
    ADD(command, "-fPIC", "-pthread");
    add_variable(command, has_cxx ? "CXXFLAGS" : "CFLAGS", "-O2 -g -Wall");
}

static void compile(const struct compilation *compilation, const char *source, const char *object)
{
    static const char *const folders[] = {"inc", "op_host", "op_kernel_aicpu"};
    const struct installation *installation = &compilation->installation;
    struct command command = {0};

    add_compiler(&command, is_cxx(source));
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        ADD(&command, "-I", text_of("%s/%s", compilation->project, folders[i]));
    ADD(&command, "-I", text_of("%s/include", installation->cann));
    ADD(&command, "-I", text_of("%s/include", installation->prefix));
    add_variable(&command, "CPPFLAGS", "");
    ADD(&command, "-c", source, "-o", object);
    run(compilation, &command, text_of("compile %s", source));
}

void compile_library(const struct compilation *compilation, char *const *sources, size_t count,
                     const char *library)
{
    const char *name = strrchr(library, '/') + 1;
    struct command link = {0};
    bool has_cxx = false;

    for (size_t i = 0; i < count; i++)
        has_cxx |= is_cxx(sources[i]);
    add_compiler(&link, has_cxx);
    for (size_t i = 0; i < count; i++) {
        const char *object = text_of("%s/%zu.o", compilation->objects, i);
        compile(compilation, sources[i], object);
        ADD(&link, object);
    }
    /* There is no RPATH: a program has loaded these two before it loads a package. */
    ADD(&link, "-shared", "-o", library, "-Xlinker", text_of("-soname=%s", name), "-Wl,-z,defs");
    ADD(&link, "-L", text_of("%s/lib64", compilation->installation.cann));
    ADD(&link, "-L", compilation->installation.libraries);
    add_variable(&link, "LDFLAGS", "");
    ADD(&link, "-Wl,--as-needed", "-lhccl", "-lanax", "-ldl", "-lm");
    add_variable(&link, "LDLIBS", "");
    run(compilation, &link, text_of("link %s", name));
}
