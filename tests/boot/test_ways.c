/* The ways to start other than `anax run`: at a root, by an id over TCP, from an allgather. */
#include "fixtures.h"
#include "sockets.h"

#include "boot/handshake.h"
#include "boot/id.h"
#include "boot/rendezvous.h"
#include "engine/comm.h"

#include <dlfcn.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define START_TEST(function, size, ...)                                                            \
    JOB_TEST(function, .ranks = (size), .without_comm = true, .per_process = AS_PROCESSES,         \
             __VA_ARGS__)

#define SECRET "correct horse battery staple"

static uint16_t port; /* the same in all processes */

/* The only name is "both". Ranks disagree on the order of its addresses, as real hosts do. Numbers,
 * which libfabric asks about, go to the real functions. */
static _Thread_local struct {
    bool prefers_ipv6;
    struct addrinfo entries[2];
    struct sockaddr_storage addresses[2];
} resolver;

int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    if (!name || address_parse(name).family) {
        __typeof__(getaddrinfo) *real;
        *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");
        return real(name, service, req, pai);
    }
    if (strcmp(name, "both") != 0)
        return EAI_NONAME;
    for (int i = 0; i < 2; i++) {
        const struct address address = address_loopback(i == resolver.prefers_ipv6 ? IPV4 : IPV6);
        resolver.entries[i] =
            (struct addrinfo){.ai_addrlen = address_to_socket(&address, &resolver.addresses[i]),
                              .ai_addr = (struct sockaddr *)&resolver.addresses[i],
                              .ai_next = i == 0 ? &resolver.entries[1] : NULL};
    }
    *pai = resolver.entries;
    return 0;
}

void freeaddrinfo(struct addrinfo *ai)
{
    __typeof__(freeaddrinfo) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "freeaddrinfo");
    if (ai != resolver.entries)
        real(ai);
}

static anax_status join_at(const char *host, const char *secret, int rank, int size,
                           const anax_config *config, anax_comm **comm)
{
    char root[64];
    snprintf(root, sizeof root, "%s:%d", host, port);
    return anax_comm_connect(root, secret, rank, size, config, comm);
}

static void expect_to_join_at(struct rank *self, const char *host)
{
    anax_comm *comm;
    EXPECT_OK(join_at(host, SECRET, self->rank, self->size, NULL, &comm));
    EXPECT(anax_comm_rank(comm) == self->rank && anax_comm_size(comm) == self->size);
    expect_comm_works(comm);
    EXPECT_OK(anax_comm_destroy(comm));
}

/* Again and again on one port, with rank 0 the last to come, and then the first. */
static void ranks_meet_at_a_root(struct rank *self)
{
    if (strcmp(self->context, "127.0.0.1") != 0)
        need_ipv6();
    resolver.prefers_ipv6 = self->rank % 2;
    for (int round = 0; round < 4; round++) {
        if (round == (self->rank != 0))
            sleep_seconds(BRIEFLY);
        expect_to_join_at(self, self->context);
    }
}

static void set_number(const char *name, const char *format, int number)
{
    char text[64];
    snprintf(text, sizeof text, format, number);
    setenv(name, text, 1);
}

static void settings_start_ranks_by_hand(struct rank *self)
{
    set_number("ANAX_RANK", "%d", self->rank);
    set_number("ANAX_SIZE", "%d", self->size);
    set_number("ANAX_ROOT", " 127.0.0.1:%d\r\n", port);
    EXPECT_REFUSED(anax_comm_from_env(NULL, &self->comm), "ANAX_SECRET is not");
    setenv("ANAX_SECRET", self->rank ? SECRET : " " SECRET "\r\n", 1);
    anax_comm *second;
    EXPECT_OK(anax_comm_from_env(NULL, &self->comm));
    EXPECT_OK(anax_comm_from_env(NULL, &second));
    expect_comm_works(second);
    expect_comm_works(self->comm);
    EXPECT_OK(anax_comm_destroy(second));
    unsetenv("ANAX_RANK");
    unsetenv("ANAX_SIZE");
    EXPECT_REFUSED(anax_comm_from_env(NULL, &second), "ANAX_RANK is not set");
}

static void a_bad_root_is_refused(struct rank *self)
{
    static const char *const roots[] = {"",     "node0", ":80",     "a:",    "a:0",   "a:65536",
                                        "a:-1", "a:80x", "::1:800", "[]:80", "[::1]", "a: 80"};
    for (size_t i = 0; i < LENGTH(roots); i++)
        EXPECT_REFUSED(anax_comm_connect(roots[i], SECRET, 1, 2, NULL, &self->comm), "HOST:PORT");
    EXPECT_REFUSED(join_at("nowhere", SECRET, 1, 2, NULL, &self->comm), "root, \"nowhere\"");
    EXPECT_REFUSED(join_at("[fe80::1]", SECRET, 1, 2, NULL, &self->comm), "link-local");
    EXPECT_REFUSED(join_at("both", " \n", 1, 2, NULL, &self->comm), "secret is empty");
    EXPECT_REFUSED(join_at("both", NULL, 1, 2, NULL, &self->comm), "`secret` is NULL");
    EXPECT_REFUSED(join_at("both", SECRET, 2, 2, NULL, &self->comm), "rank is 2");
    EXPECT_REFUSED(join_at("both", SECRET, 0, 65537, NULL, &self->comm), "size is 65537");
}

static void a_root_that_is_absent_or_taken_is_explained(struct rank *self)
{
    const anax_config hasty = {sizeof hasty, .timeout = 1000, .start_timeout = 0.2};
    EXPECT_FAILS(join_at("127.0.0.1", SECRET, 1, 2, &hasty, &self->comm), ANAX_ERR_TIMEOUT,
                 "rank 0, at which the ranks meet, cannot be reached: at 127.0.0.1:%d, nothing "
                 "listens",
                 port);
    EXPECT_FAILS(join_at("127.0.0.1", SECRET, 0, 4, &hasty, &self->comm), ANAX_ERR_TIMEOUT,
                 "ranks 1-3 of 4 did not arrive");
    struct address taken = address_at("127.0.0.1", port);
    listen_plainly(&taken);
    EXPECT_FAILS(join_at("127.0.0.1", SECRET, 0, 2, NULL, &self->comm), ANAX_ERR_SYSTEM,
                 "could not listen at 127.0.0.1:%d", port);
    EXPECT_FAILS(join_at("127.0.0.1", SECRET, 1, 2, &hasty, &self->comm), ANAX_ERR_TIMEOUT,
                 "did not answer in time");
}

static void a_rank_without_its_interface_fails_everyone(struct rank *self)
{
    const anax_config config = {sizeof config, .interface = self->rank == 1 ? "absent0" : "lo"};
    EXPECT_FAILS(anax_comm_create(&self->id, self->rank, self->size, &config, &self->comm),
                 self->rank == 1 ? ANAX_ERR_ARGUMENT : ANAX_ERR_PEER, "\"absent0\"");
    ranks_meet(self);
}

static int call_as_stranger(size_t bytes)
{
    char noise[2 * sizeof(struct proof)];
    const int fd = connect_when_ready(address_at("127.0.0.1", port));
    fill_pattern(noise, bytes, 1);
    EXPECT_EQ(send(fd, noise, bytes, MSG_NOSIGNAL), bytes);
    return fd;
}

/* There are more silent ones than the root has places for, so some must be sent away. */
static void strangers_on_the_network_do_not_keep_a_job_from_forming(struct rank *self)
{
    if (self->rank == 1) {
        close(call_as_stranger(0));
        close(call_as_stranger(3));
        call_as_stranger(3);
        call_as_stranger(2 * sizeof(struct proof));
        EXPECT_FAILS(join_at("127.0.0.1", "another job's", 1, 2, NULL, &self->comm), ANAX_ERR_PEER,
                     "does not know this secret");
        for (int i = 0; i < 300; i++)
            call_as_stranger(0);
    }
    expect_to_join_at(self, "127.0.0.1");
}

/* Passes on one connection, and returns how many bytes it has written to `seen`. */
static size_t relay(int from, int to, char *seen)
{
    struct pollfd ends[] = {{from, POLLIN, 0}, {to, POLLIN, 0}};
    for (size_t count = 0;;) {
        EXPECT(poll(ends, 2, -1) > 0);
        const int ready = ends[0].revents ? 0 : 1;
        const ssize_t got = recv(ends[ready].fd, seen + count, PAGE_BYTES, 0);
        if (got <= 0)
            return count;
        send(ends[!ready].fd, seen + count, (size_t)got, MSG_NOSIGNAL);
        count += (size_t)got;
    }
}

/* The last rank stands between the other two. */
static void the_secret_is_not_on_the_wire(struct rank *self)
{
    struct address between = address_at("127.0.0.2", port);
    if (self->rank < 2) {
        const char *host = self->rank ? "127.0.0.2" : "127.0.0.1";
        EXPECT_OK(join_at(host, SECRET, self->rank, 2, NULL, &self->comm));
        return;
    }
    const int root = connect_when_ready(address_at("127.0.0.1", port));
    const size_t count = relay(accept(listen_plainly(&between), NULL, NULL), root, self->scratch);
    struct invitation same = {.rank = 1, .size = 2};
    EXPECT_OK(invitation_from_root(&same, address_text(&between).chars, SECRET, ""));
    EXPECT(memmem(self->scratch, count, &same.pass.desk, sizeof same.pass.desk));
    EXPECT(!memmem(self->scratch, count, &same.pass.secret, 8));
    EXPECT(!memmem(self->scratch, count, SECRET, 8));
}

/* As another host sees it, whose Unix sockets are not the root's. */
static void make_remote(anax_id *id, const struct address *dead_end)
{
    struct pass pass;
    EXPECT_OK(id_read(id, &pass));
    pass.service = (struct token){0};
    if (dead_end) {
        pass.addresses[1] = pass.addresses[0];
        pass.addresses[0] = *dead_end;
    }
    id_write(&pass, id);
}

/* Two ranks to a job, and no port is given. */
static void jobs_start_side_by_side_and_again_at_once(struct rank *self)
{
    anax_id *shared = (anax_id *)self->scratch + self->rank / 2;
    for (int round = 0; round < 3; round++) {
        if (self->rank % 2 == 0)
            EXPECT_OK(anax_id_create_on("127.0.0.1", shared));
        ranks_meet(self);
        anax_id id = *shared;
        anax_comm *comm;
        if (self->rank % 2)
            make_remote(&id, NULL);
        EXPECT_OK(anax_comm_create(&id, self->rank % 2, 2, NULL, &comm));
        expect_comm_works(comm);
        EXPECT_OK(anax_comm_destroy(comm));
    }
}

static void an_address_that_never_answers_is_passed_over(struct rank *self)
{
    anax_id id;
    struct address silent = address_at("127.0.0.1", 0);
    listen_plainly(&silent);
    if (self->rank == 0)
        EXPECT_OK(anax_id_create_on("127.0.0.1", self->scratch));
    ranks_meet(self);
    memcpy(&id, self->scratch, sizeof id);
    make_remote(&id, &silent);
    EXPECT_OK(anax_comm_create(&id, self->rank, self->size, NULL, &self->comm));
}

static void a_derived_pass_opens_nothing_without_the_parents_secret(struct rank *self)
{
    const struct patience patience = {.timeout = 60};
    struct pass pass;
    struct visit visit;
    EXPECT(memcmp(&self->comm->secret, &(struct secret){0}, sizeof pass.secret) != 0);
    EXPECT_OK(rendezvous_open_under(&self->comm->secret, &pass));
    EXPECT_FAILS(visit_begin(&visit, &pass, &patience), ANAX_ERR_PEER, "does not know this secret");
    pass_derive_secret(&pass, &self->comm->secret);
    EXPECT_OK(visit_begin(&visit, &pass, &patience));
    visit_end(&visit);
    rendezvous_cancel(&pass);
}

static int gather_in_scratch(const void *send, void *recv, size_t bytes, void *context)
{
    struct rank *self = context;
    memcpy((char *)self->scratch + (size_t)self->rank * bytes, send, bytes);
    ranks_meet(self);
    memcpy(recv, self->scratch, (size_t)self->size * bytes);
    ranks_meet(self);
    return 0;
}

static int fail_to_gather(const void *send, void *recv, size_t bytes, void *context)
{
    (void)send, (void)recv, (void)bytes, (void)context;
    return 42;
}

static void an_allgather_starts_ranks(struct rank *self)
{
    const int rank = self->rank, size = self->size;
    const anax_config lost = {sizeof lost, .interface = "absent0"};
    EXPECT_REFUSED(anax_comm_from_allgather(NULL, self, rank, size, NULL, &self->comm), "NULL");
    EXPECT_FAILS(anax_comm_from_allgather(fail_to_gather, self, rank, size, NULL, &self->comm),
                 ANAX_ERR_ABORTED, "returned 42");
    EXPECT_FAILS(anax_comm_from_allgather(gather_in_scratch, self, rank, size, &lost, &self->comm),
                 rank ? ANAX_ERR_PEER : ANAX_ERR_ARGUMENT, rank ? "rank 0" : "absent0");
    const anax_config wrong = {sizeof wrong, .algorithm = rank ? NULL : "absent"};
    EXPECT_FAILS(anax_comm_from_allgather(gather_in_scratch, self, rank, size, &wrong, &self->comm),
                 rank ? ANAX_ERR_PEER : ANAX_ERR_ARGUMENT, rank ? "rank 0" : "absent");
    EXPECT_OK(anax_comm_from_allgather(gather_in_scratch, self, rank, size, NULL, &self->comm));
    EXPECT_EQ(anax_comm_rank(self->comm), rank);
    expect_comm_works(self->comm);
}

static void set_fabric(int rank, const void *options)
{
    (void)rank;
    setenv("ANAX_FABRIC", options, 1);
}

static int note_listeners(void *most)
{
    *(int *)most = MAX(*(int *)most, count_network_listeners());
    return 0;
}

/* The second member is late, so that the first one's hook sees the meeting open. */
static void a_split_listens_on_the_network_only_if_it_spans_hosts(struct rank *self)
{
    struct pass of_parent;
    EXPECT_OK(id_read(&self->id, &of_parent));
    AWAIT(!rendezvous_is_open(&of_parent));
    const int before = count_network_listeners();
    for (int spans = 0; spans <= 1; spans++) {
        const int first = spans ? self->rank % 2 : self->rank & ~1;
        const int members[] = {first, first + 1 + spans};
        int most = 0, hosts;
        const int *host_of_rank;
        const anax_config config = {sizeof config, .wait_hook = note_listeners,
                                    .wait_context = &most};
        anax_comm *comm;
        ranks_meet(self);
        if (self->rank != first)
            sleep_seconds(BRIEFLY);
        EXPECT_OK(anax_comm_subset(self->comm, members, 2, &config, &comm));
        expect_comm_works(comm);
        EXPECT_OK(anax_comm_domains(comm, ANAX_LAYER_HOST, &host_of_rank, &hosts));
        EXPECT_EQ(hosts, 1 + spans);
        EXPECT(spans ? count_network_listeners() > before : most <= before);
        EXPECT_OK(anax_comm_destroy(comm));
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    port = reserve_port();
    const struct CMUnitTest tests[] = {
        START_TEST(ranks_meet_at_a_root, 3, .context = "127.0.0.1"),
        START_TEST(ranks_meet_at_a_root, 3, .context = "[::1]"),
        START_TEST(ranks_meet_at_a_root, 3, .context = "both"),
        START_TEST(settings_start_ranks_by_hand, 3, .needs_processes = true),
        BARE_TEST(a_bad_root_is_refused),
        BARE_TEST(a_root_that_is_absent_or_taken_is_explained),
        START_TEST(a_rank_without_its_interface_fails_everyone, 3, ),
        START_TEST(strangers_on_the_network_do_not_keep_a_job_from_forming, 2, ),
        START_TEST(the_secret_is_not_on_the_wire, 3, ),
        JOB_TEST(a_derived_pass_opens_nothing_without_the_parents_secret, .ranks = 2),
        START_TEST(jobs_start_side_by_side_and_again_at_once, 16, ),
        START_TEST(an_address_that_never_answers_is_passed_over, 2, ),
        LAYOUT_TEST(an_allgather_starts_ranks, .ranks = 4, .without_comm = true),
#ifdef ANAX_HAVE_FABRIC
        PROCESS_TEST(a_split_listens_on_the_network_only_if_it_spans_hosts, .ranks = 4,
                     .context = "split=2", .prepare = set_fabric),
#endif
    };
    return RUN_TESTS(tests, argv);
}
