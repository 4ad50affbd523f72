/* Start-up at 256 ranks opens no mesh. */
#include "fixtures.h"
#include "sockets.h"

enum { RANKS = 256, RANKS_PER_PROCESS = 8, MOST_SOCKETS_PER_RANK = 32 };

static void set_fabric(int rank, const void *options)
{
    (void)rank;
    setenv("ANAX_FABRIC", options, 1);
}

/* A mesh would take 255 for each rank. The context has the options that make up hosts. */
static void a_large_job_has_few_sockets(struct rank *self)
{
    const int *host_of_rank, most = RANKS_PER_PROCESS * MOST_SOCKETS_PER_RANK;
    int hosts;
    EXPECT_OK(anax_comm_domains(self->comm, ANAX_LAYER_HOST, &host_of_rank, &hosts));
    EXPECT_EQ(hosts, *(const char *)self->context ? 8 : 1);
    ranks_meet(self);
    if (self->rank % RANKS_PER_PROCESS == 0) {
        for (int i = 0; i < 1000 && count_sockets() > most; i++)
            sleep_seconds(0.01); /* the service may have yet to see that visitors have left */
        EXPECT_THAT(count_sockets() <= most, "its process has %d", count_sockets());
    }
    ranks_meet(self);
}

#define SCALE_TEST(options)                                                                        \
    JOB_TEST(a_large_job_has_few_sockets, .ranks = RANKS, .per_process = RANKS_PER_PROCESS,        \
             .context = (options), .prepare = set_fabric)

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        SCALE_TEST(""),
#ifdef ANAX_HAVE_FABRIC
        SCALE_TEST("split=32"),
#endif
    };
    return RUN_TESTS(tests, argv);
}
