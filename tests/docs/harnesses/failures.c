#include "harness.h"

static float ranks_at_work;

static anax_status work(anax_comm *comm)
{
    const float one = 1;
    return anax_allreduce(comm, &one, &ranks_at_work, 1, ANAX_F32, ANAX_SUM, NULL);
}

static anax_status survive(anax_comm *comm)
{
    anax_status status;
#include "shrink.inc"
    anax_comm_destroy(comm);
    return status;
}

int main(void)
{
    anax_comm *comm = join();
    if (rank == 0) /* leaves too early */
        return 0;
    CHECK(survive(comm));
    assert(ranks_at_work == RANKS - 1);
    return 0;
}
