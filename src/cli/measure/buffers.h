/* The memory that a measurement sends from and receives into. */
#ifndef ANAX_CLI_MEASURE_BUFFERS_H
#define ANAX_CLI_MEASURE_BUFFERS_H

#include <stddef.h>

enum memory_kind { MEMORY_MALLOC, MEMORY_SHARED, MEMORY_KINDS };

struct buffers {
    enum memory_kind kind;
    void *send;
    void *recv;
};

/* NULL past the last. */
const char *memory_kind_name(int kind);

/* Each buffer holds `bytes`, and costs only the pages that are touched. */
struct buffers buffers_create(enum memory_kind kind, size_t bytes);
void buffers_destroy(struct buffers *buffers);

/* Ends the process if this host cannot hold `ranks` ranks' buffers. Better so than by the kernel's
 * choice of a victim, halfway through. */
void buffers_require_room(size_t bytes, int ranks);

#endif
