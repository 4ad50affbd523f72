#include "scene.h"

#include <stdlib.h>
#include <string.h>

struct placement {
    const char *fabric;
    void (*run)(struct rank *self);
};

static void choose_fabric(int rank, const void *context)
{
    (void)rank;
    const struct placement *placement = context;
    if (placement->fabric)
        setenv("ANAX_FABRIC", placement->fabric, 1);
}

static void run_as_placed(struct rank *self)
{
    const struct placement *placement = self->context;
    const int *hosts;
    int count;
    EXPECT_OK(anax_comm_domains(self->comm, ANAX_LAYER_HOST, &hosts, &count));
    EXPECT_EQ(count > 1, placement->fabric != NULL);
    placement->run(self);
}

void run_placed(void **state, int ranks, void (*run)(struct rank *self))
{
    const struct placement placement = {*state, run};
#ifndef ANAX_HAVE_FABRIC
    if (placement.fabric)
        skip();
#endif
    RUN_JOB(.ranks = ranks, .run = run_as_placed, .context = &placement, .prepare = choose_fabric,
            .per_process = AS_PROCESSES);
}

anax_window *window_of(struct rank *self, size_t bytes)
{
    anax_window *window;
    EXPECT_OK(anax_window_create(self->comm, bytes, &window));
    return window;
}

char *part_of(anax_window *window, int rank)
{
    void *address;
    EXPECT_OK(anax_window_address(window, rank, &address));
    return address;
}

anax_server *server_of(struct rank *self, int queues, int workers, size_t window_bytes)
{
    const anax_server_config config = {sizeof config, queues, workers,
                                       .window_bytes = window_bytes};
    anax_server *server;
    EXPECT_OK(anax_server_create(self->comm, &config, &server));
    return server;
}

anax_channel *channel_to(anax_comm *comm, int peer, int lane)
{
    anax_channel *channel;
    EXPECT_OK(anax_channel_get(comm, peer, lane, &channel));
    return channel;
}

anax_item32 item32(const void *local, const void *remote, size_t bytes, int rank)
{
    return (anax_item32){(uintptr_t)local, (uintptr_t)remote, bytes, ANAX_U8, (uint32_t)rank};
}

/* Laid out by the offsets that kernels rely on, not by the struct's fields. */
anax_item64 item64(const void *to, const void *from, size_t bytes)
{
    uint32_t words[16];
    memset(words, 0xee, sizeof words);
    words[0] = words[1] = 0;
    words[28 / 4] = (uint32_t)bytes;
    words[32 / 4] = (uint32_t)(uintptr_t)from;
    words[36 / 4] = (uint32_t)((uintptr_t)from >> 32);
    words[40 / 4] = (uint32_t)(uintptr_t)to;
    words[44 / 4] = (uint32_t)((uintptr_t)to >> 32);
    anax_item64 item;
    memcpy(&item, words, sizeof item);
    return item;
}

anax_batch_spec batch_of(const anax_item32 *items, size_t count, uint32_t flags)
{
    return (anax_batch_spec){sizeof(anax_batch_spec), items, count, ANAX_ITEMS_32, .flags = flags};
}
