/* Batches: random ones against a plain model, and every way in which an item can be bad. */
#include "scene.h"

#include <stdlib.h>
#include <string.h>

/* ---- Random batches ----
 *
 * In each turn, every rank draws its items from a seed that all know. A sender has a strip of its
 * own in every window, so each rank can work out with memcpy what its window must hold. */

enum { RANKS = 3, STRIP = 1 << 18, WINDOW = RANKS * STRIP, MOST_ITEMS = 3000 };
enum { TURNS = UNDER_SANITIZER ? 12 : 48 };
enum way { BLOCKING, ON_A_STREAM, KEPT, BY_A_SERVER, KEPT_BY_A_SERVER, IN_AN_OPERATOR, WAYS };

struct draw {
    size_t local, remote, bytes; /* offsets in the source and in the strip */
    int rank;
    anax_dtype type;
};

struct stage {
    struct rank *self;
    anax_window *window;
    anax_server *server;
    anax_stream *stream;
    struct draw draws[MOST_ITEMS];
    anax_item32 short_items[MOST_ITEMS];
    anax_item64 long_items[MOST_ITEMS];
    char source[STRIP], model[WINDOW], fetched[WINDOW];
};

static void fill_source(char *source, int rank, int turn)
{
    struct random random = random_seeded((uint64_t)turn * RANKS + (uint64_t)rank);
    for (size_t at = 0; at < STRIP; at += sizeof(uint64_t))
        memcpy(source + at, &(uint64_t){random_next(&random)}, sizeof(uint64_t));
}

static size_t draw_items(struct draw *draws, int sender, int turn)
{
    static const size_t longest[] = {9, 130, 130, 5000, STRIP / 2};
    struct random random = random_seeded(1000 + (uint64_t)turn * RANKS + (uint64_t)sender);
    const size_t wanted = turn % 5 == 0 ? MOST_ITEMS : random_below(&random, 200);
    size_t used[RANKS] = {0}, count = 0;
    for (size_t i = 0; i < wanted; i++) {
        struct draw draw = {.rank = (int)random_below(&random, RANKS),
                            .type = (anax_dtype)random_below(&random, ANAX_F64 + 1)};
        const size_t element = anax_dtype_size(draw.type);
        draw.bytes = i % 7 ? random_below(&random, longest[turn % 5]) / element * element : 64;
        draw.local = random_below(&random, STRIP - draw.bytes);
        draw.remote = used[draw.rank] + random_below(&random, 3);
        if (draw.remote + draw.bytes > STRIP)
            continue;
        used[draw.rank] = draw.remote + draw.bytes;
        const size_t place = random_below(&random, ++count); /* shuffles them */
        draws[count - 1] = draws[place];
        draws[place] = draw;
    }
    return count;
}

static anax_batch_spec describe(struct stage *stage, size_t count, bool is_long, uint32_t flags)
{
    for (size_t i = 0; i < count; i++) {
        const struct draw *draw = &stage->draws[i];
        const bool is_read = flags & ANAX_BATCH_READ;
        char *remote =
            part_of(stage->window, draw->rank) + (size_t)stage->self->rank * STRIP + draw->remote;
        char *local = is_read ? stage->fetched + (size_t)draw->rank * STRIP + draw->remote
                              : stage->source + draw->local;
        stage->short_items[i] =
            item32(local, remote, draw->bytes / anax_dtype_size(draw->type), draw->rank);
        stage->short_items[i].type = draw->type;
        stage->long_items[i] =
            item64(is_read ? local : remote, is_read ? remote : local, draw->bytes);
    }
    anax_batch_spec spec = batch_of(stage->short_items, count, flags);
    if (is_long) {
        spec.items = stage->long_items;
        spec.layout = ANAX_ITEMS_64;
    }
    return spec;
}

static anax_status issue_in_operator(anax_comm *comm, const void *spec, anax_stream *stream)
{
    return anax_batch_issue(comm, spec, stream);
}

static void forget_items(struct stage *stage)
{
    memset(stage->short_items, 0xff, sizeof stage->short_items);
    memset(stage->long_items, 0xff, sizeof stage->long_items);
}

static void carry_out(struct stage *stage, const anax_batch_spec *spec, enum way way)
{
    anax_comm *comm = stage->self->comm;
    const anax_operator op = {sizeof op, issue_in_operator, spec, .order = ANAX_ORDER_STREAM};
    anax_batch *batch = NULL;
    anax_server_handle handle = 0;
    if (way == KEPT || way == KEPT_BY_A_SERVER)
        EXPECT_OK(anax_batch_create(comm, spec, &batch));
    if (way == BLOCKING || way == ON_A_STREAM)
        EXPECT_OK(anax_batch_issue(comm, spec, way == BLOCKING ? NULL : stage->stream));
    else if (way == IN_AN_OPERATOR)
        EXPECT_OK(anax_launch(comm, &op, NULL));
    else if (way == KEPT)
        EXPECT_OK(anax_batch_post(batch, stage->stream));
    else if (way == BY_A_SERVER)
        EXPECT_OK(anax_server_prepare_items(stage->server, 0, spec, 0, &handle));
    else
        EXPECT_OK(anax_server_prepare_batch(stage->server, 0, batch, 1, 0, &handle));
    forget_items(stage);
    EXPECT_OK(anax_batch_destroy(batch));
    if (handle) {
        EXPECT_OK(anax_server_commit(stage->server, handle));
        EXPECT_OK(anax_server_wait(stage->server, handle));
    }
    EXPECT_OK(anax_stream_synchronize(stage->stream));
}

/* Applies the turn to the model, and waits for each sender's notify if the flags promise one. */
static void expect_arrivals(struct stage *stage, int turn, uint32_t flags)
{
    const int me = stage->self->rank;
    for (int sender = 0; sender < RANKS; sender++) {
        const size_t count = draw_items(stage->draws, sender, turn);
        bool is_named = false;
        fill_source(stage->fetched, sender, turn);
        for (const struct draw *draw = stage->draws; draw < stage->draws + count; draw++) {
            if (draw->rank == me)
                memcpy(stage->model + (size_t)sender * STRIP + draw->remote,
                       stage->fetched + draw->local, draw->bytes);
            is_named |= draw->rank == me && draw->bytes;
        }
        if (flags & ANAX_BATCH_NOTIFY_ALL || (flags & ANAX_BATCH_NOTIFY && is_named))
            EXPECT_OK(anax_channel_wait(channel_to(stage->self->comm, sender, 0), 0, 0, NULL));
    }
}

static void expect_read_back(struct stage *stage, size_t count)
{
    for (const struct draw *draw = stage->draws; draw < stage->draws + count; draw++) {
        char *fetched = stage->fetched + (size_t)draw->rank * STRIP + draw->remote;
        EXPECT(!memcmp(fetched, stage->source + draw->local, draw->bytes));
        memset(fetched, 0, draw->bytes);
    }
    EXPECT(!stage->fetched[0] && !memcmp(stage->fetched, stage->fetched + 1, WINDOW - 1));
}

static void play_turn(struct stage *stage, int turn)
{
    static const uint32_t arrivals[] = {0, ANAX_BATCH_NOTIFY, ANAX_BATCH_NOTIFY_ALL,
                                        ANAX_BATCH_NOTIFY | ANAX_BATCH_NO_FLUSH};
    struct rank *self = stage->self;
    const uint32_t flags = arrivals[(turn + turn / 12) % 4];
    const enum way way = (enum way)(turn % WAYS);
    const bool is_long = turn / WAYS % 2;
    expect_case("turn %d", turn);
    fill_source(stage->source, self->rank, turn);
    anax_batch_spec spec =
        describe(stage, draw_items(stage->draws, self->rank, turn), is_long, flags);
    carry_out(stage, &spec, way);
    if (!flags)
        ranks_meet(self); /* outside Anax, so only the end of the batch says that it has landed */
    expect_arrivals(stage, turn, flags);
    EXPECT(!memcmp(part_of(stage->window, self->rank), stage->model, WINDOW));
    EXPECT_OK(anax_barrier(self->comm, NULL));

    const size_t count = draw_items(stage->draws, self->rank, turn);
    memset(stage->fetched, 0, WINDOW);
    spec = describe(stage, count, is_long, ANAX_BATCH_READ);
    carry_out(stage, &spec, way);
    expect_read_back(stage, count);
    EXPECT_OK(anax_barrier(self->comm, NULL));
}

static void play_turns(struct rank *self)
{
    struct stage *stage = calloc(1, sizeof *stage);
    EXPECT(stage);
    stage->self = self;
    stage->window = window_of(self, WINDOW);
    stage->server = server_of(self, 1, 1, 0);
    EXPECT_OK(anax_stream_create(&stage->stream));
    for (int turn = 0; turn < TURNS; turn++)
        play_turn(stage, turn);
    EXPECT_OK(anax_stream_destroy(stage->stream));
    EXPECT_OK(anax_server_destroy(stage->server));
    free(stage);
}

static void random_batches_match_a_model(void **state)
{
    run_placed(state, RANKS, play_turns);
}

/* ---- Bad items ---- */

enum { SMALL = 4096 };

struct target {
    struct rank *self;
    char *mine, *theirs;
    int peer;
    char data[64];
};

/* Between two good items, which must not be written. */
static void expect_bad(struct target *target, anax_item32 bad, const char *reason)
{
    const anax_item32 items[] = {item32(target->data, target->mine, 8, target->self->rank),
                                 item32(target->data, target->theirs, 8, target->peer), bad,
                                 item32(target->data, target->mine + 8, 8, target->self->rank)};
    const anax_batch_spec spec = batch_of(items, 4, ANAX_BATCH_NOTIFY_ALL);
    anax_batch *batch = NULL;
    EXPECT_REFUSED(anax_batch_issue(target->self->comm, &spec, NULL), "item 2 of 4: ");
    EXPECT_ERROR_HAS("%s", reason);
    EXPECT_REFUSED(anax_batch_create(target->self->comm, &spec, &batch), "%s", reason);
    EXPECT(!batch);
}

static void refuse_long_items(struct target *target)
{
    anax_comm *comm = target->self->comm;
    anax_item64 items[] = {item64(target->theirs, target->data, 8),
                           item64(target->theirs + SMALL - 7, target->data, 8)};
    const anax_batch_spec spec = {sizeof spec, items, 2, .layout = ANAX_ITEMS_64};
    EXPECT_REFUSED(anax_batch_issue(comm, &spec, NULL), "item 1 of 2: the remote range (8 bytes");
    items[1] = item64(target->data + 8, target->data, 8);
    EXPECT_REFUSED(anax_batch_issue(comm, &spec, NULL), "in no window");
    items[0].kind = 7;
    EXPECT_REFUSED(anax_batch_issue(comm, &spec, NULL), "item 0 of 2: its kind is 7");
}

static void refuse_specs(struct target *target)
{
    anax_comm *comm = target->self->comm;
    const anax_item32 item = item32(target->data, target->theirs, 8, target->peer);
    anax_batch_spec spec;
#define EXPECT_BAD_SPEC(change, status, reason)                                                    \
    (spec = batch_of(&item, 1, 0), change,                                                         \
     EXPECT_FAILS(anax_batch_issue(comm, &spec, NULL), status, reason))
    EXPECT_BAD_SPEC(spec.size = 8, ANAX_ERR_ARGUMENT, "anax_batch_spec");
    EXPECT_BAD_SPEC(spec.items = NULL, ANAX_ERR_ARGUMENT, "array of items is NULL");
    EXPECT_BAD_SPEC(spec.count = SIZE_MAX, ANAX_ERR_ARGUMENT, "holds at most");
    EXPECT_BAD_SPEC(spec.layout = (anax_item_layout)2, ANAX_ERR_ARGUMENT, "not a layout");
    EXPECT_BAD_SPEC(spec.flags = 64, ANAX_ERR_ARGUMENT, "unknown flags 0x40");
    EXPECT_BAD_SPEC(spec.lane = ANAX_USER_LANES, ANAX_ERR_ARGUMENT, "the lane is 4");
    EXPECT_BAD_SPEC(spec.lane = ANAX_LANE_COLLECTIVE, ANAX_ERR_STATE, "collective lane");
    EXPECT_BAD_SPEC(spec.notify = 64, ANAX_ERR_ARGUMENT, "the notify is 64");
    EXPECT_REFUSED(anax_batch_issue(comm, NULL, NULL), "NULL");
    EXPECT_REFUSED(anax_batch_issue(NULL, &spec, NULL), "NULL");
    EXPECT_REFUSED(anax_batch_post(NULL, NULL), "NULL");
}

static void refuse_items(struct rank *self)
{
    anax_window *window = window_of(self, SMALL), *foreign;
    const int me = self->rank, peer = 1 - me;
    char *mine = part_of(window, me), *theirs = part_of(window, peer);
    struct target target = {self, mine, theirs, peer, "not to be written"};
    const char *data = target.data;
    anax_comm *other;
    EXPECT_OK(anax_comm_split(self->comm, 0, 0, NULL, &other));
    EXPECT_OK(anax_window_create(other, SMALL, &foreign));

    expect_bad(&target, item32(data, theirs, 8, 2), "the rank is 2");
    expect_bad(&target, item32(data, theirs, 8, -1), "the rank is 4294967295");
    expect_bad(&target, item32(data, theirs, 8, me), "but the item names rank");
    expect_bad(&target, item32(data, data + 8, 8, me), "in no window");
    expect_bad(&target, item32(data, NULL, 8, peer), "in no window");
    expect_bad(&target, item32(data, theirs + SMALL - 7, 8, peer), "out of the bounds");
    expect_bad(&target, item32(data, theirs - 1, 8, peer), "out of the bounds");
    expect_bad(&target, item32(data, part_of(foreign, peer), 8, peer), "another communicator");
    expect_bad(&target, item32(NULL, theirs, 8, peer), "the local range is NULL");
    expect_bad(&target, item32(mine + SMALL - 1, theirs, 8, peer), "the local range (8 bytes");
    expect_bad(&target, item32(mine + 100, mine + 107, 8, me), "partly overlap");
    expect_bad(&target, item32(data, theirs, SIZE_MAX, peer), "overflows");
    expect_bad(&target,
               (anax_item32){UINT64_MAX - 3, (uintptr_t)theirs, 8, ANAX_U8, (uint32_t)peer},
               "cannot be memory");
    expect_bad(&target, (anax_item32){(uintptr_t)data, (uintptr_t)theirs, 8, 12, (uint32_t)peer},
               "12 is not an element type");
    const int *hosts;
    int host_count;
    EXPECT_OK(anax_comm_domains(self->comm, ANAX_LAYER_HOST, &hosts, &host_count));
    if (host_count > 1)
        expect_bad(&target, item32(theirs, mine, 8, me), "on another host");
    refuse_long_items(&target);
    refuse_specs(&target);

    EXPECT_OK(anax_barrier(self->comm, NULL));
    EXPECT(!mine[0] && !memcmp(mine, mine + 1, SMALL - 1));
    EXPECT_OK(anax_comm_destroy(other));
    ranks_meet(self);
    if (me == 0) /* nor was a notify recorded */
        EXPECT_STATUS(anax_channel_wait(channel_to(self->comm, 0, 0), 0, 0.01, NULL),
                      ANAX_ERR_TIMEOUT);
}

static void a_bad_item_changes_nothing(void **state)
{
    run_placed(state, 2, refuse_items);
}

/* ---- The rest ---- */

static void use_options(struct rank *self)
{
    anax_window *window = window_of(self, SMALL);
    char *mine = part_of(window, 0), own[8] = "";
    const uint8_t type_bytes[256] = {[200] = 3};
    anax_item32 items[] = {item32("abcdefgh", mine, 2, 0), item32(NULL, NULL, 0, 9),
                           item32(mine + 64, mine + 64, 1, 0)};
    items[0].type = items[2].type = 200;
    anax_batch_spec spec = batch_of(items, 3, 0);
    spec.type_bytes = type_bytes;
    EXPECT_OK(anax_batch_issue(self->comm, &spec, NULL));
    EXPECT(!strcmp(mine, "abcdef"));
    items[0].type = ANAX_U8;
    EXPECT_REFUSED(anax_batch_issue(self->comm, &spec, NULL), "4 is not an element type");

    /* The array is not aligned, and the batch writes over it. */
    const anax_item64 long_items[] = {item64(mine + 65, mine + 1024, 64), item64(own, "mine", 5)};
    memcpy(mine + 1, long_items, sizeof long_items);
    spec =
        (anax_batch_spec){sizeof spec, mine + 1, 2, ANAX_ITEMS_64, .flags = ANAX_BATCH_OWN_MEMORY};
    EXPECT_OK(anax_batch_issue(self->comm, &spec, NULL));
    EXPECT(!strcmp(own, "mine"));
    EXPECT_EQ(mine[65 + 28], 0);

    spec = batch_of(NULL, 0, ANAX_BATCH_NOTIFY_ALL);
    spec.lane = 3;
    spec.notify = 63;
    EXPECT_OK(anax_batch_issue(self->comm, &spec, NULL));
    EXPECT_OK(anax_channel_wait(channel_to(self->comm, 0, 3), 63, 1, NULL));
}

static void options_and_odd_items(void **state)
{
    run_placed(state, 1, use_options);
}

static void post_again(struct rank *self)
{
    anax_window *window = window_of(self, SMALL);
    const int peer = 1 - self->rank;
    anax_channel *channel = channel_to(self->comm, peer, 0);
    int value;
    const anax_item32 item = item32(&value, part_of(window, peer), sizeof value, peer);
    const anax_batch_spec spec = batch_of(&item, 1, ANAX_BATCH_NOTIFY);
    anax_batch *batch;
    EXPECT_OK(anax_batch_create(self->comm, &spec, &batch));
    for (value = 1; value <= 100; value++) {
        EXPECT_OK(anax_batch_post(batch, NULL));
        EXPECT_OK(anax_channel_wait(channel, 0, 0, NULL));
        EXPECT_EQ(*(int *)part_of(window, self->rank), value);
        EXPECT_OK(anax_barrier(self->comm, NULL));
    }
    EXPECT_OK(anax_window_destroy(window));
    ranks_meet(self);
    EXPECT_FAILS(anax_batch_post(batch, NULL), ANAX_ERR_STATE, "has been destroyed");
    EXPECT_OK(anax_batch_destroy(batch));
}

static void a_batch_is_posted_many_times(void **state)
{
    run_placed(state, 2, post_again);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_TRANSPORTS(random_batches_match_a_model, 2),
        ON_BOTH_TRANSPORTS(a_bad_item_changes_nothing, 1),
        ON_BOTH_TRANSPORTS(a_batch_is_posted_many_times, 1),
        cmocka_unit_test(options_and_odd_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
