#include "harness.h"

static int runs;

static anax_status run_mine(anax_comm *comm, const anax_arguments *call, anax_stream *stream)
{
    runs++;
    return anax_allreduce(comm, call->send, call->recv, call->count, call->type, call->op, stream);
}

#include "checking-algorithms.inc"

int main(void)
{
    CHECK(anax_plugin_init());
    anax_comm *comm = join();
    CHECK(anax_comm_set_algorithm(comm, "allreduce=mine"));

    float values[2];
    compute(values, 2);
    CHECK(anax_allreduce(comm, values, values, 2, ANAX_F32, ANAX_SUM, NULL));
    expect_summed(values, 2);
    assert(runs == 1);
    CHECK(anax_comm_destroy(comm));
    return 0;
}
