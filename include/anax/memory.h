/* Shareable memory. Any pointer works as a buffer, but peers on the host use this memory in place,
 * which saves a copy. */
#ifndef ANAX_MEMORY_H
#define ANAX_MEMORY_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

/* Local, not collective, and needs no communicator. The memory is aligned to 128 bytes and is not
 * cleared. Zero bytes gives NULL. A forked child can read it; its writes stay its own. */
ANAX_API anax_status anax_mem_alloc(size_t bytes, void **memory);

/* Takes a pointer from anax_mem_alloc, or NULL. No pending call may still be using it. */
ANAX_API anax_status anax_mem_free(void *memory);

ANAX_END_DECLS

#endif
