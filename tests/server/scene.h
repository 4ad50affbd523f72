/* What the tests of batches and servers share. */
#ifndef ANAX_TESTS_SERVER_SCENE_H
#define ANAX_TESTS_SERVER_SCENE_H

#include "ranks.h"

/* Makes a test of `function` on one host, and another with every `per_host` ranks on a host of
 * their own. The function calls run_placed. */
#define ON_BOTH_TRANSPORTS(function, per_host)                                                     \
    {#function " (one host)", function, NULL, NULL, NULL},                                         \
    {                                                                                              \
#function " (several hosts)", function, NULL, NULL, "split=" #per_host                     \
    }

/* Skips the test if it is for several hosts and the build has no network. */
void run_placed(void **state, int ranks, void (*run)(struct rank *self));

anax_window *window_of(struct rank *self, size_t bytes);
char *part_of(anax_window *window, int rank);
anax_server *server_of(struct rank *self, int queues, int workers, size_t window_bytes);
anax_channel *channel_to(anax_comm *comm, int peer, int lane);

anax_item32 item32(const void *local, const void *remote, size_t bytes, int rank);
anax_item64 item64(const void *to, const void *from, size_t bytes);

/* For items of 32 bytes, with notify 0 of lane 0. */
anax_batch_spec batch_of(const anax_item32 *items, size_t count, uint32_t flags);

#endif
