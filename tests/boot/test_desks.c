/* Desks, dials and the rendezvous, below the communicator. */
#include "census.h"
#include "fixtures.h"
#include "sockets.h"

#include "../fuzz/handshake.h"
#include "boot/desk.h"
#include "boot/dial.h"
#include "boot/listener.h"
#include "boot/meeting.h"
#include "boot/rendezvous.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static const struct patience patient = {.timeout = 60};

enum { ECHOES = 2000 };

struct caller {
    struct dial dial;
    atomic_int connections, echoes, ending;
};

static void echo(struct desk *desk, struct visitor *visitor, uint32_t kind, const void *body,
                 size_t bytes)
{
    (void)desk;
    visitor_reply(visitor, kind, body, bytes, -1);
}

static void on_connected(struct dial *dial)
{
    CONTAINER_OF(dial, struct caller, dial)->connections++;
}

static void on_echo(struct dial *dial, uint32_t kind, const void *body, size_t bytes)
{
    EXPECT_EQ(kind, CONTAINER_OF(dial, struct caller, dial)->echoes++);
    EXPECT(bytes == MOST_REQUEST_BYTES - kind && has_pattern(body, bytes, kind));
}

static void on_closed(struct dial *dial, enum answer why)
{
    CONTAINER_OF(dial, struct caller, dial)->ending = (int)why;
}

/* More than the sockets hold is sent before the desk has even answered. */
static void call(struct caller *caller, const struct pass *pass)
{
    char body[MOST_REQUEST_BYTES];
    *caller = (struct caller){
        {.pass = *pass, .on_connected = on_connected, .on_frame = on_echo, .on_closed = on_closed},
        .ending = ANSWER_PENDING};
    process_lock(LOCK_SERVICE);
    EXPECT_OK(dial_open(&caller->dial));
    for (uint32_t i = 0; i < ECHOES; i++) {
        fill_pattern(body, sizeof body - i, i);
        dial_send(&caller->dial, i, body, sizeof body - i);
    }
    process_unlock(LOCK_SERVICE);
}

static void expect_refusal(const struct pass *pass, enum answer why)
{
    struct caller caller;
    call(&caller, pass);
    AWAIT(caller.ending != ANSWER_PENDING);
    EXPECT(caller.ending == (int)why && !caller.connections && !caller.echoes);
}

/* The context is the address to listen at, or NULL for the Unix socket. */
static void a_dial_tells_how_it_fares(struct rank *self)
{
    struct desk desk = {.on_frame = echo};
    struct listener *listener = NULL, *again = NULL;
    struct caller caller;
    if (self->context && strchr(self->context, ':'))
        need_ipv6();
    EXPECT_OK(random_fill(&desk.pass.desk, sizeof desk.pass.desk));
    EXPECT_OK(service_acquire(&desk.pass.service));
    struct pass pass = desk.pass, nowhere = {.service = {{1}}};
    process_lock(LOCK_SERVICE);
    desk_open(&desk);
    if (self->context) {
        const struct address closed = address_at(self->context, reserve_port());
        struct address first = address_at(self->context, 0), second = first;
        EXPECT_OK(listener_acquire(&first, &listener));
        EXPECT_OK(listener_acquire(&second, &again));
        EXPECT(again == listener && second.port == first.port);
        listener_release(again);
        pass = (struct pass){.desk = pass.desk, .addresses = {closed, first}};
        nowhere = (struct pass){.addresses = {closed}};
    }
    process_unlock(LOCK_SERVICE);

    call(&caller, &pass);
    AWAIT(caller.echoes == ECHOES);
    EXPECT(caller.connections == 1 && caller.ending == ANSWER_PENDING);
    expect_refusal(&nowhere, ANSWER_NOBODY);
    pass.secret.bytes[0] ^= 1;
    expect_refusal(&pass, ANSWER_WRONG_SECRET);

    process_lock(LOCK_SERVICE);
    desk_close(&desk);
    process_unlock(LOCK_SERVICE);
    AWAIT(caller.ending == ANSWER_CLOSED);
    expect_refusal(&pass, ANSWER_NO_DESK);
    process_lock(LOCK_SERVICE);
    listener_release(listener);
    process_unlock(LOCK_SERVICE);
    service_release();
}

/* Opens a rendezvous on `host`, and gives every rank the invitation that leads there by TCP. */
static struct invitation invite(struct rank *self, int host, struct token *own_service)
{
    struct pass *shared = self->scratch;
    *own_service = (struct token){{1}};
    if (self->rank == host) {
        EXPECT_OK(rendezvous_open(shared, NULL));
        shared->addresses[0] = address_loopback(IPV4);
        EXPECT_OK(rendezvous_listen(shared, &shared->addresses[0]));
        *own_service = shared->service;
    }
    ranks_meet(self);
    struct invitation invitation = {*shared, .rank = self->rank, .size = self->size};
    if (self->rank != host)
        invitation.pass.service = (struct token){0};
    return invitation;
}

static void *kill_soon(void *opaque)
{
    struct rank *self = opaque;
    sleep_seconds((double)random_below(&self->random, 3000) * 1e-6);
    kill(getpid(), SIGKILL);
    return NULL;
}

/* The root is in rank 2's process, which the others cannot know beforehand. */
static void a_death_between_rounds_is_named(struct rank *self)
{
    const int victim = *(const int *)self->context;
    struct token service;
    struct meeting meeting;
    int table[4];
    const struct invitation invitation = invite(self, 2, &service);
    anax_status status = meeting_attend(&meeting, &invitation, &service, &patient);
    for (int round = 0; status == ANAX_OK; round++) {
        if (round == 2 && self->rank == victim)
            start_thread(kill_soon, self);
        status = meeting_exchange(&meeting, &round, sizeof round, table, false);
        EXPECT(status != ANAX_OK || (table[0] == round && table[3] == round));
    }
    EXPECT_FAILS(meeting_leave(&meeting, status), ANAX_ERR_PEER, "rank %d died during", victim);
}

enum { CROWD = UNDER_SANITIZER ? 200 : 900, CARD_BYTES = 512 };

struct card {
    struct card_header header;
    char content[CARD_BYTES];
};

/* One process stands for all ranks. No table is read until all have been sent. */
static void be_a_crowd(const struct pass *pass)
{
    static struct visit visits[CROWD];
    static struct {
        struct frame frame;
        struct venue venue;
        char cards[CROWD][CARD_BYTES];
    } reply;
    for (int rank = 0; rank < CROWD; rank++) {
        struct card card = {.header = {.rank = rank, .size = CROWD, .is_last = true}};
        fill_pattern(card.content, CARD_BYTES, (uint64_t)rank);
        EXPECT_OK(visit_begin(&visits[rank], pass, &patient));
        EXPECT_OK(visit_send(&visits[rank], FRAME_CARD, &card, sizeof card));
    }
    for (int rank = 0; rank < CROWD; rank++) {
        EXPECT_OK(visit_read(&visits[rank], &reply, sizeof reply));
        EXPECT(reply.frame.kind == FRAME_TABLE &&
               has_pattern(reply.cards[rank], CARD_BYTES, (uint64_t)rank));
        visit_end(&visits[rank]);
    }
}

static void a_root_with_few_descriptors_serves_a_crowd_from_one_table(struct rank *self)
{
    struct rlimit limit;
    struct token service;
    EXPECT(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    if (limit.rlim_max < 1024)
        ranks_skip("the hard limit on descriptors is too low");
    limit.rlim_cur = self->rank == 0 ? 64 : 1024;
    EXPECT(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    invite(self, 0, &service);
    const size_t before = status_bytes("VmHWM");
    if (self->rank == 1)
        be_a_crowd(self->scratch);
    ranks_meet(self);
    if (self->rank == 0) /* a copy for each would take 400 MB */
        EXPECT(status_bytes("VmHWM") - before < 16 * MIB);
}

static void a_hard_limit_on_descriptors_is_named(struct rank *self)
{
    struct token service;
    struct meeting meeting;
    struct invitation invitation = invite(self, 0, &service);
    EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100}) == 0);
    invitation.size = MOST_RANKS;
    EXPECT_OK(meeting_attend(&meeting, &invitation, &service, &patient));
    EXPECT_FAILS(meeting_exchange(&meeting, NULL, 0, NULL, true), ANAX_ERR_SYSTEM,
                 "each of 65536 ranks, but may have 100 in all; raise its limit (ulimit -n)");
    meeting_leave(&meeting, ANAX_OK);
    rendezvous_cancel(&invitation.pass);
}

/* Mostly small numbers, which the target takes for well-formed steps. */
static void the_fuzz_target_survives_seeded_input(struct rank *self)
{
    uint8_t input[256];
    const int descriptors = count_descriptors();
    for (int round = 0; round < (UNDER_SANITIZER ? 500 : 2000); round++) {
        for (size_t i = 0; i < sizeof input; i++)
            input[i] = (uint8_t)random_below(&self->random,
                                             random_below(&self->random, 8) ? 2 + round % 9 : 256);
        LLVMFuzzerTestOneInput(input, random_below(&self->random, sizeof input));
    }
    EXPECT_EQ(count_descriptors(), descriptors);
    EXPECT(handshake_tally.admitted && handshake_tally.refused && handshake_tally.tables &&
           handshake_tally.failures && handshake_tally.dialled_frames);
}

#define DEATH_TEST(victim)                                                                         \
    PROCESS_TEST(a_death_between_rounds_is_named, .ranks = 4, .without_comm = true,                \
                 .context = &(int){victim}, .killed = RANK_BIT(victim))

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        BARE_TEST(a_dial_tells_how_it_fares),
        JOB_TEST(a_dial_tells_how_it_fares, .ranks = 1, .without_comm = true,
                 .context = "127.0.0.1"),
        JOB_TEST(a_dial_tells_how_it_fares, .ranks = 1, .without_comm = true, .context = "::1"),
        DEATH_TEST(0),
        DEATH_TEST(2),
        PROCESS_TEST(a_root_with_few_descriptors_serves_a_crowd_from_one_table, .ranks = 2,
                     .without_comm = true),
        BARE_TEST(a_hard_limit_on_descriptors_is_named),
        BARE_TEST(the_fuzz_target_survives_seeded_input),
    };
    return RUN_TESTS(tests, argv);
}
