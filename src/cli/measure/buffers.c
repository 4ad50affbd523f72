#include "measure/buffers.h"

#include "common/report.h"

#include <anax/memory.h>
#include <stdlib.h>
#include <unistd.h>

const char *memory_kind_name(int kind)
{
    static const char *const names[] = {[MEMORY_MALLOC] = "malloc", [MEMORY_SHARED] = "shared"};

    return kind < MEMORY_KINDS ? names[kind] : NULL;
}

static void *create_buffer(enum memory_kind kind, size_t bytes)
{
    void *memory = NULL;

    if (kind == MEMORY_MALLOC)
        return allocate(bytes, 1);
    require(anax_mem_alloc(bytes, &memory));
    return memory;
}

static void destroy_buffer(enum memory_kind kind, void *memory)
{
    if (kind == MEMORY_MALLOC)
        free(memory);
    else
        require(anax_mem_free(memory));
}

struct buffers buffers_create(enum memory_kind kind, size_t bytes)
{
    return (struct buffers){kind, create_buffer(kind, bytes), create_buffer(kind, bytes)};
}

void buffers_destroy(struct buffers *buffers)
{
    destroy_buffer(buffers->kind, buffers->send);
    destroy_buffer(buffers->kind, buffers->recv);
}

void buffers_require_room(size_t bytes, int ranks)
{
    const double gib = 1 << 30;
    double needed = 2.0 * (double)bytes * ranks;
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);

    if (needed > installed)
        fail("the buffers would take %.1f GiB, and this host has %.1f GiB; lower -e or -n",
             needed / gib, installed / gib);
}
