/* The checker sees the order that commits, waits, barriers and arrival notifies give: a program
 * that uses them all passes, and leaving out any one of them is a race. */
#include "scene.h"

#include <anax/tools/check.h>

enum { RANKS = 3, BYTES = 256 };
enum slip {
    NONE,
    STORE_AFTER_COMMIT,
    NO_BARRIER,
    NO_FOLLOW,
    NO_NOTIFY,
    NO_WAIT,
    NO_FINALIZE,
    SLIPS
};

/* The places in each rank's window, BYTES apart. */
enum { SOURCE, STAGED, RESTAGED, ARRIVED, SUM, PLACES };

struct plot {
    anax_comm *comm;
    anax_server *server;
    enum slip slip;
    int me;
};

static char *place(const struct plot *plot, int rank, size_t index)
{
    return (char *)anax_server_window_in(plot->server, rank) + index * BYTES;
}

static anax_server_handle prepare_copy(const struct plot *plot, int queue, size_t from, int rank,
                                       size_t to, uint32_t batch_flags, uint32_t flags)
{
    const anax_item32 item =
        item32(place(plot, plot->me, from), place(plot, rank, to), BYTES, rank);
    const anax_batch_spec spec = batch_of(&item, 1, batch_flags);
    anax_server_handle handle;
    EXPECT_OK(anax_server_prepare_items(plot->server, queue, &spec, flags, &handle));
    return handle;
}

/* Three queues pass the data along, and the last sends it to the next rank. */
static void relay(const struct plot *plot)
{
    const int me = plot->me;
    const anax_server_handle staged = prepare_copy(plot, 0, SOURCE, me, STAGED, 0, 0);
    if (plot->slip != STORE_AFTER_COMMIT)
        EXPECT_OK(anax_declare_store(place(plot, me, SOURCE), BYTES, NULL));
    EXPECT_OK(anax_server_commit(plot->server, staged));
    if (plot->slip == STORE_AFTER_COMMIT)
        EXPECT_OK(anax_declare_store(place(plot, me, SOURCE), BYTES, NULL));
    EXPECT_OK(anax_server_finalize(plot->server, 0, ANAX_SERVER_NO_WAIT));
    for (int queue = 1; queue < 3 && plot->slip != NO_BARRIER; queue++)
        EXPECT_OK(anax_server_barrier(plot->server, queue));
    const anax_server_handle restaged =
        prepare_copy(plot, 1, STAGED, me, RESTAGED, 0, ANAX_SERVER_COMMIT);
    if (plot->slip != NO_FOLLOW)
        EXPECT_OK(anax_server_follow(plot->server, 2, plot->server, restaged));
    prepare_copy(plot, 2, RESTAGED, (me + 1) % RANKS, ARRIVED, ANAX_BATCH_NOTIFY,
                 ANAX_SERVER_COMMIT);
}

/* Sums what has arrived, in two rounds. Only a wait and the end of the queue show them done. */
static void sum_up(const struct plot *plot)
{
    char *arrived = place(plot, plot->me, ARRIVED), *sum = place(plot, plot->me, SUM);
    const anax_rounds_spec spec = {sizeof spec, ANAX_ALLREDUCE, ANAX_U8, ANAX_SUM,
                                   2,           arrived,        sum,     .count = BYTES / 2};
    anax_server_handle handle;
    if (plot->slip != NO_NOTIFY)
        EXPECT_OK(anax_channel_wait(channel_to(plot->comm, (plot->me + RANKS - 1) % RANKS, 0), 0, 0,
                                    NULL));
    EXPECT_OK(anax_declare_load(arrived, BYTES, NULL));
    EXPECT_OK(anax_server_prepare(plot->server, 1, &spec, ANAX_SERVER_COMMIT, &handle));
    uint32_t ended = 0;
    while (plot->slip != NO_WAIT && plot->me == 0 && !ended)
        EXPECT_OK(anax_server_query(plot->server, handle, &ended));
    if (plot->slip != NO_WAIT && plot->me != 0)
        EXPECT_OK(anax_server_wait(plot->server, handle));
    EXPECT_OK(anax_declare_load(sum, BYTES / 2, NULL));
    if (plot->slip != NO_FINALIZE)
        EXPECT_OK(anax_server_finalize(plot->server, 1, 0));
    EXPECT_OK(anax_declare_load(sum, BYTES, NULL));
}

static anax_status play(anax_comm *comm, void *slip)
{
    const anax_server_config config = {sizeof config, 3, 2, .window_bytes = (size_t)PLACES * BYTES};
    struct plot plot = {comm, NULL, *(enum slip *)slip, anax_comm_rank(comm)};
    EXPECT_OK(anax_server_create(comm, &config, &plot.server));
    relay(&plot);
    sum_up(&plot);
    return anax_server_destroy(plot.server);
}

static anax_report *check(anax_status (*run)(anax_comm *, void *), void *context, int per_host)
{
    const anax_virtual_job job = {sizeof job, run, context, .ranks = RANKS,
                                  .ranks_per_host = per_host};
    anax_report *report;
    EXPECT_OK(anax_check_job(&job, NULL, &report));
    return report;
}

static bool has_finding(const anax_report *report, anax_finding_kind kind)
{
    const anax_finding *finding;
    for (int i = 0; (finding = anax_report_finding(report, i)); i++)
        if (finding->kind == kind && !finding->doubt)
            return true;
    return false;
}

static void each_ordering_is_seen(void **state)
{
    (void)state;
    for (int per_host = 0; per_host < 2; per_host++)
        for (enum slip slip = NONE; slip < SLIPS; slip++) {
            anax_report *report = check(play, &slip, per_host);
            if (slip == NONE ? anax_report_verdict(report) != ANAX_VERDICT_PASS
                             : !has_finding(report, ANAX_FINDING_RACE)) {
                anax_report_print(report, stderr, 0);
                fail_msg("slip %d with %d ranks a host", (int)slip, per_host);
            }
            anax_report_destroy(report);
        }
}

static anax_status wait_behind_a_lone_barrier(anax_comm *comm, void *context)
{
    (void)context;
    const anax_server_config config = {sizeof config, .queues = 2};
    anax_server *server;
    EXPECT_OK(anax_server_create(comm, &config, &server));
    anax_server_barrier(server, 0);
    anax_server_finalize(server, 0, 0);
    return anax_server_destroy(server);
}

static void a_barrier_that_a_queue_misses_is_a_deadlock(void **state)
{
    (void)state;
    anax_report *report = check(wait_behind_a_lone_barrier, NULL, 0);
    if (!has_finding(report, ANAX_FINDING_DEADLOCK)) {
        anax_report_print(report, stderr, 0);
        fail();
    }
    anax_report_destroy(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_ordering_is_seen),
        cmocka_unit_test(a_barrier_that_a_queue_misses_is_a_deadlock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
