#include "transport/virtual.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PORTS_PER_SLAB = 256, SMALLEST_SLAB = 256 * 1024 };

struct endpoint {
    struct transport transport;
    struct virtual_network *network;
    struct virtual_tenant tenant;
};

struct kept_region {
    struct region region;
    struct kept_region *next;
};

/* Zeros that cost nothing until they are touched. */
struct slab {
    struct slab *next;
    size_t bytes;
};

struct named_port {
    uint64_t name;
    struct port *port;
};

struct virtual_network {
    struct kept_region *regions;
    struct slab *slabs;
    char *spare_ports;
    int spare_port_count;
    char *spare_memory; /* for virtual_allocate */
    size_t spare_bytes, allocated_bytes;
    void *ports; /* a search tree of named_port */
    struct endpoint endpoints[];
};

static struct virtual_network *network_of(struct transport *transport)
{
    return CONTAINER_OF(transport, struct endpoint, transport)->network;
}

/* `advice` says whether it gets huge pages. */
static void *allocate_zeros(struct virtual_network *network, size_t bytes, int advice)
{
    struct slab *slab = mmap(NULL, PAGE_BYTES + bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (slab == MAP_FAILED)
        return NULL;
    madvise(slab, PAGE_BYTES + bytes, advice);
    *slab = (struct slab){network->slabs, PAGE_BYTES + bytes};
    network->slabs = slab;
    return (char *)slab + PAGE_BYTES;
}

static int compare_ports(const void *a, const void *b)
{
    const struct named_port *x = a, *y = b;
    return (x->name > y->name) - (x->name < y->name);
}

static struct port *find_port(struct transport *transport, int from, int to, int lane)
{
    struct virtual_network *network = network_of(transport);
    const struct named_port wanted = {
        .name =
            ((uint64_t)from * (uint64_t)transport->size + (uint64_t)to) * LANES + (uint64_t)lane};
    struct named_port *const *found = tfind(&wanted, &network->ports, compare_ports);
    if (found)
        return (*found)->port;

    const size_t port_bytes = sizeof(struct port);
    if (network->spare_port_count == 0) {
        network->spare_ports =
            allocate_zeros(network, PORTS_PER_SLAB * port_bytes, MADV_NOHUGEPAGE);
        if (!network->spare_ports)
            return NULL;
        network->spare_port_count = PORTS_PER_SLAB;
    }
    struct named_port *made = malloc(sizeof *made);
    if (!made)
        return NULL;
    made->name = wanted.name;
    made->port =
        (struct port *)(network->spare_ports + (size_t)--network->spare_port_count * port_bytes);
    if (tsearch(made, &network->ports, compare_ports))
        return made->port;
    free(made);
    return NULL;
}

static anax_status connect_ports(struct transport *transport, int peer, int lane, struct port **in,
                                 struct port **out)
{
    *in = find_port(transport, peer, transport->rank, lane);
    *out = find_port(transport, transport->rank, peer, lane);
    return *in && *out ? ANAX_OK : OUT_OF_MEMORY("a virtual channel");
}

static anax_status add_region(struct virtual_network *network, struct region shape,
                              struct region **region)
{
    struct kept_region *kept = malloc(sizeof *kept);
    if (!kept)
        return OUT_OF_MEMORY("a virtual buffer");
    *kept = (struct kept_region){shape, network->regions};
    kept->region.is_virtual = true;
    const anax_status status = region_reserve(&kept->region);
    if (status != ANAX_OK) {
        free(kept);
        return status;
    }
    kept->region.id = (uintptr_t)kept->region.base;
    network->regions = kept;
    *region = &kept->region;
    return ANAX_OK;
}

static anax_status window_create(struct transport *transport, size_t bytes, struct region **window)
{
    return add_region(network_of(transport),
                      region_of_window(bytes, transport->size, transport->job), window);
}

static anax_status borrow(struct transport *transport, int peer, uint64_t id,
                          const struct patience *patience, const struct region **region)
{
    (void)transport, (void)patience;
    *region = region_find((const void *)(uintptr_t)id); // NOLINT(performance-no-int-to-ptr)
    if (!*region || !(*region)->is_virtual || (*region)->first_rank != peer)
        return REFUSE("virtual rank %d has lent no such buffer; use anax_virtual_buffer", peer);
    return ANAX_OK;
}

static anax_status window_open(struct transport *transport, uint64_t id, size_t bytes,
                               const struct patience *patience, struct region **window)
{
    (void)bytes;
    return borrow(transport, 0, id, patience, (const struct region **)window);
}

static void keep_window(struct region *window)
{
    (void)window;
}

static void keep_transport(struct transport *transport)
{
    (void)transport;
}

static const struct transport_ops virtual_ops = {
    .connect = connect_ports,
    .window_create = window_create,
    .window_open = window_open,
    .window_seal = keep_window,
    .window_close = keep_window,
    .borrow = borrow,
    .close = keep_transport,
};

anax_status virtual_network_create(int size, int ranks_per_host, struct virtual_network **network)
{
    struct virtual_network *made = calloc(1, sizeof *made + (size_t)size * sizeof(struct endpoint));
    if (!made)
        return OUT_OF_MEMORY("the virtual ranks");
    struct transport common = {.ops = &virtual_ops,
                               .size = size,
                               .job = (uintptr_t)made,
                               .ring_bytes = port_ring_bytes(ranks_per_host),
                               .remote_ring_bytes = REMOTE_RING_BYTES,
                               .board = allocate_zeros(made, board_bytes(size), MADV_NOHUGEPAGE)};
    const anax_status status =
        common.board ? add_region(made, region_of_window(SCRATCH_WINDOW_BYTES, size, common.job),
                                  &common.scratch)
                     : OUT_OF_MEMORY("the virtual ranks");
    if (status != ANAX_OK) {
        virtual_network_destroy(made);
        return status;
    }
    board_init(common.board);
    for (common.rank = 0; common.rank < size; common.rank++)
        made->endpoints[common.rank] = (struct endpoint){common, .network = made};
    *network = made;
    return ANAX_OK;
}

void virtual_network_destroy(struct virtual_network *network)
{
    tdestroy(network->ports, free);
    for (struct kept_region *kept = network->regions, *next; kept; kept = next) {
        next = kept->next;
        region_release(&kept->region);
        free(kept);
    }
    for (struct slab *slab = network->slabs, *next; slab; slab = next) {
        next = slab->next;
        munmap(slab, slab->bytes);
    }
    free(network);
}

struct transport *virtual_transport(struct virtual_network *network, int rank)
{
    return &network->endpoints[rank].transport;
}

struct virtual_tenant *virtual_tenant(struct transport *transport, int rank)
{
    return &network_of(transport)->endpoints[rank].tenant;
}

void *virtual_allocate(struct transport *transport, size_t bytes)
{
    struct virtual_network *network = network_of(transport);
    bytes = round_up(bytes, _Alignof(max_align_t));
    if (network->spare_bytes < bytes) {
        const size_t slab_bytes = MAX(network->allocated_bytes / 2, SMALLEST_SLAB) + bytes;
        char *slab = allocate_zeros(network, slab_bytes, MADV_HUGEPAGE);
        if (!slab)
            return NULL;
        network->spare_memory = slab;
        network->spare_bytes = slab_bytes;
    }
    void *memory = network->spare_memory;
    network->spare_memory += bytes;
    network->spare_bytes -= bytes;
    network->allocated_bytes += bytes;
    return memory;
}

anax_status virtual_buffer(struct transport *transport, size_t bytes, bool is_lendable,
                           void **buffer)
{
    struct region shape = region_of_one_part(bytes), *region;
    shape.first_rank = transport->rank;
    shape.is_lendable = is_lendable;
    TRY(add_region(network_of(transport), shape, &region));
    *buffer = region->base;
    return ANAX_OK;
}
