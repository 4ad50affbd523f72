/* Argument lists, and launching kernels with them. */
#include "base/clock.h"
#include "common/handle.h"
#include "common/site.h"
#include "runtime/kernel.h"
#include "runtime/stream.h"

#include <acl/acl.h>
#include <stdlib.h>
#include <string.h>

/* No call frees a list, and a program may launch one again, so only the oldest are let go. */
enum { LAUNCHED_KEPT = 1024, PARAMETER_ALIGNMENT = 8, MOST_BLOCKS = 65535 };
#define MOST_ARGUMENT_BYTES MIB

struct arguments {
    struct link link;
    struct function *function;
    uint32_t handle;
    bool is_final, is_launched;
    size_t bytes;
    char *data;
};

struct launch {
    unsigned (*entry)(void *param);
    uint32_t blocks;
    uint64_t nanoseconds; /* that it may take, or 0 */
    char name[64];
    max_align_t param[];
};

static void arguments_free(struct arguments *arguments)
{
    list_remove(&arguments->link);
    handle_close(arguments->handle);
    free(arguments->data);
    free(arguments);
}

void function_free_arguments(struct function *function)
{
    LIST_FOR_EACH (struct arguments, arguments, &function->unlaunched, link)
        arguments_free(arguments);
    LIST_FOR_EACH (struct arguments, arguments, &function->launched, link)
        arguments_free(arguments);
}

aclError aclrtKernelArgsInit(aclrtFuncHandle funcHandle, aclrtArgsHandle *argsHandle)
{
    struct function *function;
    ACL_TRY(HANDLE_FIND(KIND_FUNCTION, funcHandle, &function));
    ACL_TRY(GIVE(argsHandle, NULL));
    struct arguments *made = malloc(sizeof *made);
    if (!made)
        return ACL_RESULT(OUT_OF_MEMORY("an argument list"));
    *made = (struct arguments){.function = function};
    const anax_status status = handle_open(KIND_ARGUMENTS, made, &made->handle);
    if (status != ANAX_OK) {
        free(made);
        return ACL_RESULT(status);
    }
    *argsHandle = handle_as_pointer(made->handle);
    pthread_mutex_lock(&function->mutex);
    list_append(&function->unlaunched, &made->link);
    pthread_mutex_unlock(&function->mutex);
    return ACL_SUCCESS;
}

static anax_status append(struct arguments *arguments, const void *param, size_t bytes,
                          aclrtParamHandle *paramHandle)
{
    const size_t at = round_up(arguments->bytes, PARAMETER_ALIGNMENT);
    NEED(param);
    NEED(paramHandle);
    if (arguments->is_final)
        return REFUSE("the list has been finalised");
    if (bytes == 0 || bytes > MOST_ARGUMENT_BYTES - at)
        return REFUSE("the parameter has %zu bytes, but the list has room for 1 to %zu", bytes,
                      MOST_ARGUMENT_BYTES - at);
    char *data = realloc(arguments->data, at + bytes);
    if (!data)
        return OUT_OF_MEMORY("a parameter");
    memset(data + arguments->bytes, 0, at - arguments->bytes);
    memcpy(data + at, param, bytes);
    arguments->data = data;
    arguments->bytes = at + bytes;
    *paramHandle = handle_as_pointer((uint32_t)at + 1);
    return ANAX_OK;
}

aclError aclrtKernelArgsAppend(aclrtArgsHandle argsHandle, void *param, size_t paramSize,
                               aclrtParamHandle *paramHandle)
{
    struct arguments *arguments;
    ACL_TRY(HANDLE_FIND(KIND_ARGUMENTS, argsHandle, &arguments));
    return ACL_RESULT(append(arguments, param, paramSize, paramHandle));
}

aclError aclrtKernelArgsFinalize(aclrtArgsHandle argsHandle)
{
    struct arguments *arguments;
    ACL_TRY(HANDLE_FIND(KIND_ARGUMENTS, argsHandle, &arguments));
    arguments->is_final = true;
    return ACL_SUCCESS;
}

/* A thread cannot be stopped from outside, so a late kernel fails only when it returns. */
static int run_kernel(void *arguments)
{
    struct launch *launch = arguments;
    const uint64_t start = clock_now();
    anax_last_error_set("");
    for (uint32_t block = 0; block < launch->blocks; block++) {
        const unsigned result = launch->entry(launch->param);
        if (result)
            return FAIL(1, "the kernel %s returned %u%s%s", launch->name, result,
                        *anax_last_error() ? " after " : "", anax_last_error());
    }
    if (launch->nanoseconds && clock_now() - start > launch->nanoseconds)
        return FAIL(1, "the kernel %s ran past its timeout of %g s", launch->name,
                    (double)launch->nanoseconds / (double)SECOND);
    return 0;
}

static anax_status read_attributes(const aclrtLaunchKernelCfg *cfg, struct launch *launch)
{
    for (size_t i = 0; cfg && i < cfg->numAttrs; i++) {
        NEED(cfg->attrs);
        const aclrtLaunchKernelAttr *attribute = &cfg->attrs[i];
        if (attribute->id == ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT) {
            launch->nanoseconds = attribute->value.timeout * SECOND;
        } else if (attribute->id == ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US) {
            const aclrtTimeoutUs halves = attribute->value.timeoutUs;
            const uint64_t time = (uint64_t)halves.timeoutHigh << 32 | halves.timeoutLow;
            launch->nanoseconds = time < NEVER / MICROSECOND ? time * MICROSECOND : 0;
        } else if (attribute->id < ACL_RT_LAUNCH_KERNEL_ATTR_SCHEM_MODE ||
                   attribute->id > ACL_RT_LAUNCH_KERNEL_ATTR_DATA_DUMP) {
            return REFUSE("%d is not an attribute of a launch", (int)attribute->id);
        }
    }
    return ANAX_OK;
}

static anax_status launch_locked(struct function *function, aclrtArgsHandle handle,
                                 const struct launch *launch, struct stream *stream,
                                 const char *site)
{
    struct arguments *arguments;
    TRY(HANDLE_FIND(KIND_ARGUMENTS, handle, &arguments));
    if (arguments->function != function)
        return REFUSE("the argument list was made for %s", arguments->function->name);
    if (!arguments->is_final)
        return REFUSE("the argument list needs aclrtKernelArgsFinalize first");
    TRY(stream_call(stream, &(struct chore_spec){run_kernel, launch, arguments->data,
                                                 offsetof(struct launch, param), arguments->bytes,
                                                 .site = site}));
    list_remove(&arguments->link);
    list_append(&function->launched, &arguments->link);
    function->launched_count += !arguments->is_launched;
    arguments->is_launched = true;
    if (function->launched_count > LAUNCHED_KEPT) {
        arguments_free(CONTAINER_OF(function->launched.next, struct arguments, link));
        function->launched_count--;
    }
    return ANAX_OK;
}

aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle funcHandle, uint32_t numBlocks,
                                     aclrtStream stream, aclrtLaunchKernelCfg *cfg,
                                     aclrtArgsHandle argsHandle, void *reserve)
{
    struct function *function;
    struct stream *queue;
    ACL_TRY(HANDLE_FIND(KIND_FUNCTION, funcHandle, &function));
    ACL_TRY(stream_find(stream, &queue));
    if (reserve)
        return ACL_RESULT(REFUSE("`reserve` must be NULL"));
    if (numBlocks == 0 || numBlocks > MOST_BLOCKS)
        return ACL_RESULT(REFUSE("numBlocks is %u, but must be 1 to %d", numBlocks, MOST_BLOCKS));
    struct launch launch = {.entry = function->entry, .blocks = numBlocks};
    memcpy(launch.name, function->name, sizeof launch.name - 1);
    ACL_TRY(read_attributes(cfg, &launch));
    const char *site = CALLER_SITE;
    pthread_mutex_lock(&function->mutex);
    const anax_status status = launch_locked(function, argsHandle, &launch, queue, site);
    pthread_mutex_unlock(&function->mutex);
    return ACL_RESULT(status);
}
