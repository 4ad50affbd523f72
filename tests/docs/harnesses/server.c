#include "harness.h"

enum { ROW_LENGTH = 100, TILE = 1000, TILES = 4 };

static void batches(anax_comm *comm)
{
    float row[ROW_LENGTH];
    anax_window *window;
    compute(row, ROW_LENGTH);
    CHECK(anax_window_create(comm, sizeof row, &window));
#include "batches.inc"
    void *mine;
    CHECK(anax_window_address(window, rank, &mine));
    expect_computed(mine, ROW_LENGTH, rank ? rank - 1 : RANKS - 1);
}

static void the_server(anax_comm *comm)
{
    static float matrix[TILES * TILE];
#include "the-server.inc"
    for (size_t tile = 0; tile < TILES; tile++)
        expect_summed(matrix + tile * TILE, TILE);
}

int main(void)
{
    anax_comm *comm = join();
    batches(comm);
    the_server(comm);
    CHECK(anax_comm_destroy(comm));
    return 0;
}
