/* A binary is the kernels that one JSON file describes. */
#include "common/handle.h"
#include "common/json.h"
#include "common/variables.h"
#include "runtime/kernel.h"
#include "runtime/library.h"

#include <acl/acl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FUNCTIONS = 4096 };

struct binary {
    uint32_t handle;
    size_t count;
    struct function *functions;
};

struct loading {
    const char *path;
    enum library_origin origin;
    struct binary *binary;
};

#ifdef ANAX_HAVE_JANSSON
static anax_status read_names(const json_t *entry, const char **library, const char **function)
{
    const json_t *info = json_object_get(entry, "opInfo");
    const char *kind;
    if (!json_is_object(info))
        return FAIL(STATUS_MISSING_KEY, "the object \"opInfo\" is missing");
    TRY(json_member_text(info, "opKernelLib", &kind));
    TRY(json_member_text(info, "kernelSo", library));
    TRY(json_member_text(info, "functionName", function));
    if (!word_is(word_of(kind), "AICPUKernel"))
        return FAIL(STATUS_BAD_VALUE, "opKernelLib is \"%.64s\", but must be \"AICPUKernel\"",
                    kind);
    if (strchr(*library, '/'))
        return FAIL(STATUS_BAD_VALUE, "kernelSo must be a file's name, with no folder");
    if (strlen(*library) >= KERNEL_NAME_BYTES || strlen(*function) >= KERNEL_NAME_BYTES)
        return FAIL(STATUS_BAD_VALUE, "kernelSo and functionName may have up to %d bytes",
                    KERNEL_NAME_BYTES - 1);
    return ANAX_OK;
}

struct opened {
    const char *name;
    void *library;
};

/* Operators tend to share a library, so the last one is kept. */
static anax_status add_function(const struct loading *loading, const json_t *entry,
                                struct opened *last)
{
    const char *library, *name;
    TRY(read_names(entry, &library, &name));
    if (!last->name || strcmp(last->name, library) != 0)
        TRY(library_open(loading->path, library, loading->origin, &last->library));
    last->name = library;
    struct function *function = &loading->binary->functions[loading->binary->count++];
    *function = (struct function){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .unlaunched = LIST_INIT(function->unlaunched),
                                  .launched = LIST_INIT(function->launched)};
    /* A missing function matters only to a program that asks for it. */
    function->entry = (unsigned (*)(void *))dlsym(last->library, name);
    snprintf(function->name, sizeof function->name, "%s", name);
    return handle_open(KIND_FUNCTION, function, &function->handle);
}

static anax_status read_description(json_t *root, void *context)
{
    const struct loading *loading = context;
    const size_t count = json_object_size(root);
    const char *key, *library, *name;
    json_t *entry;
    if (count == 0 || count > MOST_FUNCTIONS)
        return FAIL(STATUS_BAD_VALUE, "it describes %zu operators, but must have 1 to %d", count,
                    MOST_FUNCTIONS);
    json_object_foreach (root, key, entry) /* no code is loaded for a faulty file */
        TRY(error_in(key, read_names(entry, &library, &name)));
    loading->binary->functions = calloc(count, sizeof(struct function));
    if (!loading->binary->functions)
        return OUT_OF_MEMORY("its kernels");
    struct opened last = {0};
    json_object_foreach (root, key, entry)
        TRY(error_in(key, add_function(loading, entry, &last)));
    return ANAX_OK;
}
#endif

static anax_status read_options(const aclrtBinaryLoadOptions *options, enum library_origin *origin)
{
    const aclrtBinaryLoadOption *mode = NULL;
    for (size_t i = 0; options && i < options->numOpt; i++) {
        NEED(options->options);
        const aclrtBinaryLoadOptionType type = options->options[i].type;
        if (type < ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD ||
            type > ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE)
            return REFUSE("%d is not an option", (int)type);
        if (type == ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE)
            mode = &options->options[i];
    }
    if (!mode)
        return NOT_SUPPORTED("only AICPU kernels can be loaded, and they need the option "
                             "ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE");
    if (mode->value.cpuKernelMode != FROM_PACKAGE &&
        mode->value.cpuKernelMode != BESIDE_DESCRIPTION)
        return REFUSE("cpuKernelMode is %d, but must be 0 or 1", mode->value.cpuKernelMode);
    *origin = (enum library_origin)mode->value.cpuKernelMode;
    return ANAX_OK;
}

static void binary_free(struct binary *binary)
{
    handle_close(binary->handle);
    for (size_t i = 0; i < binary->count; i++) {
        handle_close(binary->functions[i].handle);
        function_free_arguments(&binary->functions[i]);
    }
    free(binary->functions);
    free(binary);
}

static anax_status load(const char *binPath, const aclrtBinaryLoadOptions *options,
                        aclrtBinHandle *binHandle)
{
    struct loading loading = {.path = binPath};
    NEED(binPath);
    NEED(binHandle);
    TRY(read_options(options, &loading.origin));
    loading.binary = calloc(1, sizeof *loading.binary);
    if (!loading.binary)
        return OUT_OF_MEMORY("a binary");
    anax_status status = json_file_read(binPath, JSON_READER(read_description), &loading);
    if (status == ANAX_OK)
        status = handle_open(KIND_BINARY, loading.binary, &loading.binary->handle);
    if (status == ANAX_OK)
        *binHandle = handle_as_pointer(loading.binary->handle);
    else
        binary_free(loading.binary);
    return status;
}

aclError aclrtBinaryLoadFromFile(const char *binPath, aclrtBinaryLoadOptions *options,
                                 aclrtBinHandle *binHandle)
{
    return ACL_RESULT(load(binPath, options, binHandle));
}

aclError aclrtBinaryUnLoad(aclrtBinHandle binHandle)
{
    struct binary *binary;
    ACL_TRY(HANDLE_FIND(KIND_BINARY, binHandle, &binary));
    binary_free(binary);
    return ACL_SUCCESS;
}

static anax_status find_function(const struct binary *binary, const char *kernelName,
                                 aclrtFuncHandle *funcHandle)
{
    NEED(kernelName);
    for (size_t i = 0; i < binary->count; i++) {
        const struct function *function = &binary->functions[i];
        if (strcmp(function->name, kernelName) != 0)
            continue;
        if (!function->entry)
            return FAIL(STATUS_NOT_FOUND,
                        "the library exports no function %s; in C++ it must be extern \"C\"",
                        kernelName);
        return GIVE(funcHandle, handle_as_pointer(function->handle));
    }
    return FAIL(STATUS_NOT_FOUND, "the description has no functionName \"%.200s\"; its first is %s",
                kernelName, binary->functions[0].name);
}

aclError aclrtBinaryGetFunction(aclrtBinHandle binHandle, const char *kernelName,
                                aclrtFuncHandle *funcHandle)
{
    const struct binary *binary;
    ACL_TRY(HANDLE_FIND(KIND_BINARY, binHandle, &binary));
    return ACL_RESULT(find_function(binary, kernelName, funcHandle));
}
