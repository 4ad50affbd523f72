/* The Send and Receive operators of examples/p2p. */
#include "engine/fixtures.h"
#include "p2p.h"

enum { CHUNK = P2P_CHUNK_BYTES, LONG_BYTES = 2 * CHUNK + 3 };

static anax_window *new_p2p_window(anax_comm *comm)
{
    anax_window *window;
    EXPECT_OK(p2p_window_create(comm, &window));
    return window;
}

static void messages_of_any_size_arrive_whole(struct rank *self)
{
    static const size_t sizes[] = {0, 1, CHUNK - 1, CHUNK, CHUNK + 1, LONG_BYTES};
    anax_window *window = new_p2p_window(self->comm);
    char *buffer = malloc(LONG_BYTES + 1);
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        buffer[sizes[i]] = 'x';
        if (self->rank == 0) {
            fill_pattern(buffer, sizes[i], i);
            EXPECT_OK(p2p_send(self->comm, window, buffer, sizes[i], 1, NULL));
        } else {
            EXPECT_OK(p2p_recv(self->comm, window, buffer, sizes[i], 0, NULL));
        }
        EXPECT(has_pattern(buffer, sizes[i], i) && buffer[sizes[i]] == 'x');
    }
    free(buffer);
}

static uint64_t seed_of(int sender, int receiver, int number)
{
    return (uint64_t)sender << 16 | (uint64_t)receiver << 8 | (uint64_t)number;
}

/* Two messages each way between all ranks, themselves included, each on a stream of its own. */
static void many_peers_and_streams_keep_their_messages_apart(struct rank *self)
{
    enum { MESSAGES = 3 * 2 };
    anax_window *window = new_p2p_window(self->comm);
    anax_stream *sending[MESSAGES], *receiving[MESSAGES];
    char(*out)[LONG_BYTES] = malloc(MESSAGES * sizeof *out);
    char(*in)[LONG_BYTES] = malloc(MESSAGES * sizeof *in);
    for (int i = 0; i < MESSAGES; i++) {
        const int peer = i / 2;
        sending[i] = new_stream();
        receiving[i] = new_stream();
        fill_pattern(out[i], LONG_BYTES, seed_of(self->rank, peer, i % 2));
        EXPECT_OK(p2p_send(self->comm, window, out[i], LONG_BYTES, peer, sending[i]));
        EXPECT_OK(p2p_recv(self->comm, window, in[i], LONG_BYTES, peer, receiving[i]));
    }
    for (int i = MESSAGES - 1; i >= 0; i--) {
        EXPECT_OK(anax_stream_destroy(receiving[i]));
        EXPECT_OK(anax_stream_destroy(sending[i]));
        EXPECT(has_pattern(in[i], LONG_BYTES, seed_of(i / 2, self->rank, i % 2)));
    }
    free(out);
    free(in);
}

static void unequal_sizes_are_a_mismatch(struct rank *self)
{
    anax_window *window = new_p2p_window(self->comm);
    char buffer[8] = {0};
    ranks_meet(self);
    EXPECT_FAILS(self->rank == 0 ? p2p_send(self->comm, window, buffer, 8, 1, NULL)
                                 : p2p_recv(self->comm, window, buffer, 4, 0, NULL),
                 ANAX_ERR_MISMATCH, "rank 0 sends 8 bytes, but rank 1 expects 4");
}

static void a_peer_out_of_bounds_is_refused(struct rank *self)
{
    anax_window *window = new_p2p_window(self->comm);
    EXPECT_REFUSED(p2p_send(self->comm, window, NULL, 0, 1, NULL), "peer is 1");
    EXPECT_REFUSED(p2p_recv(self->comm, window, NULL, 0, -1, NULL), "peer is -1");
    expect_comm_works(self->comm);
}

static anax_status both_send_first(anax_comm *comm, void *context)
{
    (void)context;
    return p2p_send(comm, new_p2p_window(comm), "x", 1, 1 - anax_comm_rank(comm), NULL);
}

static void virtual_ranks_find_a_deadlock(struct rank *self)
{
    (void)self;
    const anax_virtual_job job = {.size = sizeof job, .run = both_send_first, .ranks = 2};
    EXPECT_FAILS(anax_virtual_run(&job), ANAX_ERR_TIMEOUT, "deadlocked waiting for a notify");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        LAYOUT_TEST(messages_of_any_size_arrive_whole, .ranks = 2),
        LAYOUT_TEST(many_peers_and_streams_keep_their_messages_apart, .ranks = 3),
        LAYOUT_TEST(unequal_sizes_are_a_mismatch, .ranks = 2),
        LONE_TEST(a_peer_out_of_bounds_is_refused),
        BARE_TEST(virtual_ranks_find_a_deadlock),
    };
    return RUN_TESTS(tests, argv);
}
