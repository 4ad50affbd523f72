/* Handles: 32-bit numbers that stand for objects. Operators copy them through contexts and kernel
 * arguments, so one that is stale, uninitialised or of the wrong kind must be refused, not
 * followed. Looking one up takes no lock. */
#ifndef ANAX_HCCL_COMMON_HANDLE_H
#define ANAX_HCCL_COMMON_HANDLE_H

#include "common/result.h"

enum kind {
    KIND_COMM = 1,
    KIND_STREAM,
    KIND_EVENT,
    KIND_NOTIFY,
    KIND_BINARY,
    KIND_FUNCTION,
    KIND_ARGUMENTS,
    KIND_THREAD,
    KIND_CHANNEL,
    KIND_REGION
};

/* The handle is never 0. */
anax_status handle_open(enum kind kind, void *object, uint32_t *handle);

/* 0 is allowed. */
void handle_close(uint32_t handle);

/* NULL unless the handle stands for an object of that kind. */
void *handle_peek(enum kind kind, uint64_t handle);

/* Sets the last error. */
COLD void handle_refuse(enum kind kind, uint64_t handle);

/* Sets `*object`, or refuses the handle, which is a number or a pointer. */
#define HANDLE_FIND(kind, handle, object)                                                          \
    (LIKELY(*(object) = handle_peek(kind, (uint64_t)(handle)))                                     \
         ? ANAX_OK                                                                                 \
         : (handle_refuse(kind, (uint64_t)(handle)), (handle) ? ANAX_ERR_ARGUMENT : STATUS_NULL))

static inline void *handle_as_pointer(uint32_t handle)
{
    return (void *)(uintptr_t)handle;
}

#endif
