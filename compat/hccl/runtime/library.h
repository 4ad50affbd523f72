/* The one place where a kernel's code enters the process. */
#ifndef ANAX_HCCL_RUNTIME_LIBRARY_H
#define ANAX_HCCL_RUNTIME_LIBRARY_H

#include "common/result.h"

/* The values of CPU_KERNEL_MODE. */
enum library_origin { FROM_PACKAGE = 0, BESIDE_DESCRIPTION = 1 };

/* Gives a handle for dlsym. `description` is the path of the JSON file, and `name` is a kernelSo of
 * it, with no folder. The library stays loaded, since queued kernels and recordings refer to it. */
anax_status library_open(const char *description, const char *name, enum library_origin origin,
                         void **library);

#endif
