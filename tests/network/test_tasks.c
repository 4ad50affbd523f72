/* Every kind of task between hosts, over each provider and in each of the stricter modes. The
 * reference is a plain copy of what the peer's window should hold. */
#include "../engine/fixtures.h"
#include "engine/comm.h"
#include "transport/net/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { SLICE = 300000, STEPS = UNDER_SANITIZER ? 150 : 600 }; /* elements, for each writer */

struct setup {
    const char *provider, *options;
};

static void apply_setup(int rank, const void *context)
{
    const struct setup *setup = context;
    (void)rank;
    setenv("ANAX_PROVIDER", setup->provider, 1);
    setenv("ANAX_FABRIC", setup->options, 1);
}

/* Mostly small, with some on either side of every limit. */
static size_t random_count(struct random *random, size_t most)
{
    const size_t scale = (size_t)1 << random_below(random, 20);
    return random_below(random, (scale < most ? scale : most) + 1);
}

struct far_slice {
    anax_channel *channel;
    uint32_t *address, *model;
};

static void add_to(uint32_t *to, const uint32_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

/* remote = local = (data + remote) + data: a shape that no item of a packet has. */
static void move_generally(uint32_t *remote, uint32_t *local, const uint32_t *data, size_t count)
{
    const anax_source sources[] = {{data, ANAX_U32}, {remote, ANAX_U32}, {data, ANAX_U32}};
    const anax_destination destinations[] = {{local, ANAX_U32, 0}, {remote, ANAX_U32, 0}};
    const anax_move_spec move = {sizeof move, count, sources, destinations, 3, 2, ANAX_SUM, 0};
    EXPECT_OK(anax_move(&move, NULL));
}

static void take_random_step(struct rank *self, const struct far_slice *slice, uint32_t *data,
                             uint32_t *seen)
{
    const size_t count = random_count(&self->random, SLICE);
    const size_t first =
        random_below(&self->random, 2) ? 0 : random_below(&self->random, SLICE - count + 1);
    const size_t bytes = count * sizeof *data;
    uint32_t *remote = slice->address + first, *model = slice->model + first;
    const int kind = (int)random_below(&self->random, 7);
    expect_case("kind %d, %zu elements at %zu", kind, count, first);
    fill_pattern(data, bytes, random_next(&self->random));
    if (kind <= 2) {
        EXPECT_OK(anax_write(slice->channel, remote, data, bytes, NULL));
        memcpy(model, data, bytes);
        memset(data, 0xee, bytes); /* the source is free at once */
    } else if (kind == 3) {
        EXPECT_OK(anax_write_reduce(slice->channel, remote, data, count, ANAX_U32, ANAX_SUM, NULL));
        add_to(model, data, count);
    } else if (kind == 4) {
        EXPECT_OK(anax_read(slice->channel, seen, remote, bytes, NULL));
        EXPECT(memcmp(seen, model, bytes) == 0);
    } else if (kind == 5) {
        memcpy(seen, data, bytes);
        EXPECT_OK(anax_read_reduce(slice->channel, seen, remote, count, ANAX_U32, ANAX_SUM, NULL));
        add_to(data, model, count);
        EXPECT(memcmp(seen, data, bytes) == 0);
    } else {
        move_generally(remote, seen, data, count);
        add_to(model, data, count);
        add_to(model, data, count);
        EXPECT(memcmp(seen, model, bytes) == 0);
    }
}

static void moves_match_the_model(struct rank *self)
{
    const size_t bytes = SLICE * sizeof(uint32_t);
    anax_window *window = new_window(self->comm, bytes);
    uint32_t *models = self->scratch, *data = malloc(bytes), *seen = malloc(bytes);
    const struct far_slice slice = {channel_to(self->comm, next_rank(self), 0),
                                    part_of(window, next_rank(self)),
                                    models + (size_t)next_rank(self) * SLICE};
    for (int step = 0; step < STEPS; step++)
        take_random_step(self, &slice, data, seen);
    ranks_meet(self); /* orders the model, but lands nothing */
    EXPECT_OK(anax_channel_record(slice.channel, 0, NULL));
    EXPECT_OK(anax_channel_wait(channel_to(self->comm, previous_rank(self), 0), 0, 0, NULL));
    EXPECT(memcmp(part_of(window, self->rank), models + (size_t)self->rank * SLICE, bytes) == 0);
    free(seen);
    free(data);
}

/* Both sides draw the same sizes. Three posts always fit before the first is taken. */
static void posts_of_every_size_arrive(struct rank *self)
{
    anax_channel *out = channel_to(self->comm, next_rank(self), 1);
    anax_channel *in = channel_to(self->comm, previous_rank(self), 1);
    const size_t limit = anax_channel_post_limit(out);
    EXPECT(limit > anax_post_limit(self->comm));
    char *payload = malloc(limit);
    struct random sizes = random_seeded(7);
    for (uint64_t round = 0; round < STEPS / 6; round++) {
        size_t bytes[3];
        for (uint64_t i = 0; i < 3; i++) {
            bytes[i] = round % 8 ? random_count(&sizes, limit) : limit;
            fill_pattern(payload, bytes[i], round * 3 + i);
            EXPECT_OK(anax_post(out, &(anax_envelope){.tag = i}, payload, bytes[i], NULL));
        }
        for (uint64_t i = 3; i-- > 0;) {
            EXPECT_OK(anax_take(in, &(anax_envelope){.tag = i}, payload, bytes[i], NULL));
            EXPECT(has_pattern(payload, bytes[i], round * 3 + i));
        }
    }
    EXPECT_REFUSED(anax_post(out, NULL, payload, limit + 1, NULL), "anax_channel_post_limit");
    free(payload);
}

/* Far more of them than a link has under way at a time. */
static void no_record_is_lost(struct rank *self)
{
    enum { RECORDS = 1000 };
    anax_stream *stream = new_stream();
    for (int i = 0; i < RECORDS; i++)
        EXPECT_OK(anax_channel_record(channel_to(self->comm, next_rank(self), 2), 5, stream));
    EXPECT_OK(anax_channel_wait_until(channel_to(self->comm, previous_rank(self), 2), 5, RECORDS, 0,
                                      NULL));
    EXPECT_OK(anax_stream_destroy(stream));
}

/* The target makes no call, and the writer makes none after its last write. */
static void a_busy_target_is_served(struct rank *self)
{
    enum { BYTES = 1 << 20 };
    anax_window *window = new_window(self->comm, BYTES + 8);
    char *target = part_of(window, 1), *data = malloc(BYTES);
    if (self->rank == 0) {
        anax_channel *channel = channel_to(self->comm, 1, 0);
        fill_pattern(data, BYTES, 3);
        EXPECT_OK(anax_write(channel, target, data, BYTES, NULL));
        EXPECT_OK(anax_channel_flush(channel, NULL));
        memset(data, 0, BYTES);
        EXPECT_OK(anax_read(channel, data, target, BYTES, NULL));
        EXPECT(has_pattern(data, BYTES, 3));
        sleep_seconds(0.005); /* the fabric's thread falls asleep */
        EXPECT_OK(anax_write(channel, target + BYTES, "\1", 1, NULL));
    } else if (self->rank == 1 && !UNDER_TSAN) {
        AWAIT(*(volatile char *)(target + BYTES));
        EXPECT(has_pattern(target, BYTES, 3));
    }
    ranks_meet(self);
    free(data);
}

/* A cached registration would send the old pages. */
static void memory_mapped_anew_is_sent_anew(struct rank *self)
{
    enum { BYTES = 1 << 20 };
    char *buffer = NULL;
    for (uint64_t round = 0; round < 3 && self->rank < 2; round++) {
        buffer = mmap(buffer, BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | (buffer ? MAP_FIXED : 0), -1, 0);
        EXPECT(buffer != MAP_FAILED);
        if (self->rank == 0) {
            fill_pattern(buffer, BYTES, round);
            EXPECT_OK(anax_send(self->comm, buffer, BYTES, ANAX_U8, 1, NULL));
        } else {
            EXPECT_OK(anax_recv(self->comm, buffer, BYTES, ANAX_U8, 0, NULL));
            EXPECT(has_pattern(buffer, BYTES, round));
        }
    }
}

static void a_take_reduces_into_another_host(struct rank *self)
{
    anax_window *window = new_window(self->comm, sizeof(int32_t));
    int32_t *remote = part_of(window, next_rank(self));
    const int32_t payload = 100 + self->rank;
    const anax_source sources[] = {{remote, ANAX_I32}, {NULL, ANAX_I32}};
    const anax_destination destination = {remote, ANAX_I32, 0};
    const anax_move_spec move = {sizeof move, 1, sources, &destination, 2, 1, ANAX_SUM, 0};
    anax_channel *out = channel_to(self->comm, next_rank(self), 3);
    anax_channel *in = channel_to(self->comm, previous_rank(self), 3);
    EXPECT_OK(anax_post(out, NULL, &payload, sizeof payload, NULL));
    EXPECT_OK(anax_take_move(in, NULL, &move, NULL));
    EXPECT_OK(anax_channel_record(out, 0, NULL));
    EXPECT_OK(anax_channel_wait(in, 0, 0, NULL));
    EXPECT_EQ(*(int32_t *)part_of(window, self->rank), 100 + next_rank(self));
}

static void what_cannot_cross_is_refused(struct rank *self)
{
    anax_window *scratch = anax_comm_scratch(self->comm);
    char *next = part_of(scratch, next_rank(self)),
         *previous = part_of(scratch, previous_rank(self));
    anax_channel *channel = channel_to(self->comm, next_rank(self), 0);
    EXPECT_REFUSED(anax_copy(next, previous, 8, NULL), "only one there");
    EXPECT_REFUSED(anax_post(channel, NULL, next, 8, NULL), "on another host");
    EXPECT_REFUSED(anax_broadcast(self->comm, next, 8, ANAX_U8, 0, NULL), "on another host");
    EXPECT_REFUSED(anax_write(channel, next + anax_window_bytes(scratch) - 4, "12345678", 8, NULL),
                   "out of the bounds");
    expect_comm_works(self->comm);
}

static void expect_no_stale_keys(struct fabric *fabric, int peer)
{
    spin_lock(&fabric->lock);
    const struct access *access = fabric->links[peer]->accesses;
    while (access && (access->name < LANES || window_named(fabric, access->name)))
        access = access->next;
    spin_unlock(&fabric->lock);
    EXPECT(!access);
}

/* Rank 0 writes on and on, while rank 1 destroys its part and puts other memory in its place. */
static void a_destroyed_window_is_out_of_reach(struct rank *self)
{
    enum { BYTES = 1 << 20, ROUNDS = UNDER_SANITIZER ? 1 : 4 };
    char *data = memset(malloc(BYTES), 1, BYTES);
    for (int round = 0; round < ROUNDS; round++) {
        anax_window *window = new_window(self->comm, BYTES);
        char *target = part_of(window, 1), *successor = MAP_FAILED;
        anax_channel *channel = channel_to(self->comm, 1, 0);
        if (self->rank == 0) /* which gets it the key */
            EXPECT_OK(anax_write(channel, target, data, BYTES / 8, NULL));
        ranks_meet(self);
        for (int i = 0; i < 4 && self->rank == 0; i++)
            EXPECT_OK(anax_write(channel, target, data, BYTES, NULL));
        if (self->rank == 1) {
            sleep_seconds(round * 0.0005);
            EXPECT_OK(anax_window_destroy(window));
            successor =
                mmap(target, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            EXPECT(successor != MAP_FAILED);
        }
        ranks_meet(self);
        if (self->rank == 0)
            EXPECT_OK(anax_write(channel, target, data, BYTES, NULL));
        expect_comm_works(self->comm);
        if (self->rank == 1) {
            EXPECT(!memchr(successor, 1, BYTES));
            munmap(successor, BYTES);
        } else {
            EXPECT_OK(anax_window_destroy(window));
        }
    }
    if (self->rank == 0)
        expect_no_stale_keys(self->comm->transport->fabric, 1);
    free(data);
}

static long count_sleeps(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

/* A thread that cannot rely on its descriptor wakes every millisecond. */
static void an_idle_fabric_sleeps(struct rank *self)
{
    enum { MILLISECONDS = 100, TRIES = 30 };
    if (strstr(((const struct setup *)self->context)->options, "no_wait_objects"))
        return;
    ranks_meet(self);
    long sleeps = MILLISECONDS;
    for (int i = 0; i < TRIES && sleeps >= MILLISECONDS / 2; i++) {
        const long before = count_sleeps();
        sleep_seconds(MILLISECONDS / 1e3);
        sleeps = count_sleeps() - before;
    }
    EXPECT(sleeps < MILLISECONDS / 2);
    ranks_meet(self);
}

/* This fails the communicator. */
static void a_read_of_a_destroyed_window_says_so(struct rank *self)
{
    enum { BYTES = 1 << 17 };
    const bool is_small = strstr(((const struct setup *)self->context)->options, "no_");
    anax_window *window = new_window(self->comm, BYTES);
    anax_channel *channel = channel_to(self->comm, 1, 0);
    const char *target = part_of(window, 1);
    char *data = malloc(BYTES);
    if (self->rank == 0)
        EXPECT_OK(anax_read(channel, data, target, BYTES, NULL));
    expect_comm_works(self->comm);
    ranks_meet(self);
    if (self->rank == 1)
        EXPECT_OK(anax_window_destroy(window));
    ranks_meet(self);
    if (self->rank == 0)
        EXPECT_FAILS(anax_read(channel, data, target, is_small ? 8 : BYTES, NULL), ANAX_ERR_PEER,
                     "rank 1 destroyed its window");
    ranks_meet(self);
    free(data);
}

/* Loading libfabric is slow, so one job does it all. */
static void run_everything(struct rank *self)
{
    const int *hosts;
    int count;
    const anax_status status =
        anax_comm_create(&self->id, self->rank, self->size, NULL, &self->comm);
    if (status == ANAX_ERR_ARGUMENT && strstr(anax_last_error(), "libfabric offers only"))
        ranks_skip(anax_last_error());
    EXPECT_OK(status);
    EXPECT_OK(anax_comm_domains(self->comm, ANAX_LAYER_HOST, &hosts, &count));
    EXPECT_EQ(count, self->size);
    moves_match_the_model(self);
    posts_of_every_size_arrive(self);
    no_record_is_lost(self);
    a_busy_target_is_served(self);
    memory_mapped_anew_is_sent_anew(self);
    a_take_reduces_into_another_host(self);
    what_cannot_cross_is_refused(self);
    a_destroyed_window_is_out_of_reach(self);
    an_idle_fabric_sleeps(self);
    a_read_of_a_destroyed_window_says_so(self);
}

static bool has_loaded_libfabric(void)
{
    char line[512];
    bool is_found = false;
    FILE *maps = fopen("/proc/self/maps", "re");
    while (fgets(line, sizeof line, maps))
        is_found |= strstr(line, "libfabric") != NULL;
    fclose(maps);
    return is_found;
}

static void only_several_hosts_load_libfabric(struct rank *self)
{
    expect_comm_works(self->comm);
    EXPECT_EQ(has_loaded_libfabric(), *((const struct setup *)self->context)->options != 0);
}

static anax_comm *comm_at_exit;

static void call_at_exit(void)
{
    EXPECT_FAILS(anax_barrier(comm_at_exit, NULL), ANAX_ERR_PEER, "while it was exiting");
}

static void an_early_exit_handler_is_told_why_it_fails(struct rank *self)
{
    atexit(call_at_exit);
    EXPECT_OK(anax_comm_create(&self->id, self->rank, self->size, NULL, &comm_at_exit));
    expect_comm_works(comm_at_exit);
    exit(0);
}

#define OVER(provider, options)                                                                    \
    TEST_ENTRY(provider " with " options, run_once, .run = run_everything, .ranks = 3,             \
               .without_comm = true, .prepare = apply_setup,                                       \
               .context = &(struct setup){provider, options})

#define STRICTEST "split=1,strict_registration,no_completion_data,no_wait_objects"

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        OVER("", "split=1"),
        OVER("", "split=1,strict_registration"),
        OVER("", "split=1,no_completion_data"),
        OVER("", STRICTEST),
        OVER("tcp;ofi_rxm", "split=1"),
        OVER("tcp;ofi_rxm", STRICTEST),
        JOB_TEST(only_several_hosts_load_libfabric, .ranks = 2, .prepare = apply_setup,
                 .context = &(struct setup){"", ""}),
        JOB_TEST(only_several_hosts_load_libfabric, .ranks = 2, .prepare = apply_setup,
                 .context = &(struct setup){"", "deal=2"}),
        JOB_TEST(an_early_exit_handler_is_told_why_it_fails, .ranks = 2, .without_comm = true,
                 .per_process = AS_PROCESSES, .needs_processes = true, .prepare = apply_setup,
                 .context = &(struct setup){"", "split=1"}),
    };
    (void)argc;
    return RUN_TESTS(tests, argv);
}
