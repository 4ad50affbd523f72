/* anax op build: lays a project's products out like a vendor's folder, and packs that. */
#include "op/compile.h"

#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { OPTION_NAME = ARGS_LONG_ONLY, OPTION_VENDOR };

static const struct args_syntax syntax = {
    "anax op build [PROJECT] [--name NAME] [--vendor VENDOR] [-o FOLDER]",
    "Compiles a project's op_host, op_kernel_aicpu and op_algorithm into an unsigned\n"
    "package, and prints its path. CC, CXX, CPPFLAGS, CFLAGS, CXXFLAGS, LDFLAGS and\n"
    "LDLIBS apply.",
    (const struct args_option[]){
        {OPTION_NAME, "name", "NAME", "Of the package (default: as its kernel or its folder)"},
        {OPTION_VENDOR, "vendor", "VENDOR", "Its folder when installed (default: cust)"},
        {'o', "output", "FOLDER", "For the .run file (default: PROJECT/build_out)"},
        {'v', "verbose", NULL, "Show the compilers' commands"},
        {0},
    },
};

#define SOURCES "*.{c,cc,cpp,cxx}"
#define SOURCES_IN(folder) folder "/{,*/,*/*/}" SOURCES
#define DESCRIPTION_SUFFIX "_aicpu_kernel.json"

struct build {
    struct compilation compilation;
    const char *name, *vendor, *output, *tree;
    int libraries;
};

static char *scratch;

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

static glob_t find(const struct build *build, const char *pattern)
{
    char escaped[2 * PATH_MAX] = "", *end = escaped;
    glob_t found = {0};

    for (const char *letter = build->compilation.project; *letter; letter++) {
        if (strchr("*?[{},\\", *letter))
            *end++ = '\\';
        *end++ = *letter;
    }
    glob(text_of("%s/%s", escaped, pattern), GLOB_BRACE, NULL, &found);
    return found;
}

static const char *place_for(const struct build *build, const char *folder, const char *file)
{
    make_folders(text_of("%s/%s", build->tree, folder));
    return text_of("%s/%s/%s", build->tree, folder, file);
}

static void add_files(const struct build *build, const char *pattern, const char *folder)
{
    glob_t found = find(build, pattern);

    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        if (symlink(path, place_for(build, folder, strrchr(path, '/') + 1)) != 0)
            fail("cannot add '%s': %s", path, strerror(errno));
    }
    globfree(&found);
}

static bool add_library(struct build *build, const char *pattern, const char *folder,
                        const char *file)
{
    glob_t found = find(build, pattern);
    const size_t count = found.gl_pathc;

    if (count)
        compile_library(&build->compilation, found.gl_pathv, count, place_for(build, folder, file));
    globfree(&found);
    build->libraries += count > 0;
    return count > 0;
}

/* Each source is a library of its own, since the loader finds an algorithm by its file's name. */
static void add_algorithms(struct build *build)
{
    glob_t found = find(build, "op_algorithm/" SOURCES);

    for (size_t i = 0; i < found.gl_pathc; i++, build->libraries++) {
        char *name = text_of("%s", strrchr(found.gl_pathv[i], '/') + 1);
        *strrchr(name, '.') = '\0';
        if (!is_spelled_with(name, ALGORITHM_LETTERS, 31))
            fail("'%s' must be named after its algorithm: 1 to 31 of a-z, 0-9 and _",
                 found.gl_pathv[i]);
        refuse_built_in(name);
        const char *library = place_for(build, "algorithms", text_of("%s.so", name));
        if (access(library, F_OK) == 0)
            fail("op_algorithm has two sources for the algorithm %s", name);
        compile_library(&build->compilation, &found.gl_pathv[i], 1, library);
    }
    globfree(&found);
}

/* A kernel's description has the name in its own, and the host side looks for just that. */
static void settle_name(struct build *build)
{
    glob_t found = find(build, "op_kernel_aicpu/lib*" DESCRIPTION_SUFFIX);

    if (found.gl_pathc == 1) {
        char *own = text_of("%s", strrchr(found.gl_pathv[0], '/') + strlen("/lib"));
        own[strlen(own) - strlen(DESCRIPTION_SUFFIX)] = '\0';
        if (build->name && strcmp(build->name, own) != 0)
            fail("the project's operator is '%s', not '%s': it has %s", own, build->name,
                 found.gl_pathv[0]);
        build->name = own;
    }
    globfree(&found);
    if (!build->name)
        build->name = strrchr(build->compilation.project, '/') + 1;
    if (!is_package_name(build->name))
        fail_usage("the name '%s' must be 1 to 64 letters, digits, _ and -; give another with "
                   "--name",
                   build->name);
}

static void add_products(struct build *build)
{
    const char *name = build->name, *project = build->compilation.project;
    const char *description = text_of("op_kernel_aicpu/lib%s" DESCRIPTION_SUFFIX, name);

    add_library(build, SOURCES_IN("op_host"), "lib64", text_of("libhccl_custom_%s.so", name));
    if (add_library(build, SOURCES_IN("op_kernel_aicpu"), "aicpu/kernel",
                    text_of("lib%s_aicpu_kernel.so", name)) &&
        access(text_of("%s/%s", project, description), F_OK) != 0)
        fail("the kernel's description, %s, is missing", description);
    add_algorithms(build);
    if (!build->libraries)
        fail("'%s' has no C or C++ source in op_host, op_kernel_aicpu or op_algorithm", project);
    add_files(build, description, "aicpu/config");
    add_files(build, text_of("inc/hccl_custom_%s*.{h,hpp}", name), "include");
}

static void read_request(struct build *build, char **argv)
{
    struct args args = args_start(&syntax, argv);
    const char *project = NULL;
    char whole[PATH_MAX];

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key == OPTION_NAME)
            build->name = args.value;
        else if (key == OPTION_VENDOR)
            build->vendor = args.value;
        else if (key == 'o')
            build->output = *args.value ? args.value : ".";
        else if (key == 'v')
            build->compilation.is_verbose = true;
        else
            take_operand(&args, &project);
    }
    check_vendor(build->vendor);
    if (!build->output)
        build->output = project ? text_of("%s/build_out", project) : "build_out";
    if (!realpath(project ? project : ".", whole))
        fail("cannot find the project '%s': %s", project ? project : ".", strerror(errno));
    build->compilation.project = text_of("%s", whole);
}

int op_build(char **argv)
{
    struct build build = {.vendor = DEFAULT_VENDOR};
    const char *temporary = getenv("TMPDIR");
    struct utsname system;

    read_request(&build, argv);
    settle_name(&build);
    build.compilation.installation = find_installation();
    scratch = text_of("%s/anax-op-XXXXXX", temporary && *temporary == '/' ? temporary : "/tmp");
    if (!mkdtemp(scratch))
        fail("cannot make the folder '%s': %s", scratch, strerror(errno));
    atexit(remove_scratch);
    build.compilation.objects = scratch;
    build.tree = text_of("%s/tree", scratch);
    add_products(&build);

    uname(&system);
    const char *file =
        text_of("%s/cann-hccl_custom_%s_linux-%s.run", build.output, build.name, system.machine);
    make_folders(build.output);
    require(anax_package_pack(build.tree, build.vendor, build.name, file));
    puts(file);
    return EXIT_SUCCESS;
}
