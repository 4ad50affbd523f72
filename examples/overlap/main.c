/* A tiled matrix product, overlapped with the AllGather that feeds it.
 *
 * Each rank holds ROWS rows of A and a B of its own with COLUMNS columns, and wants all of A times
 * that B. The server gathers A a tile at a time while the rank multiplies the tiles that it has.
 * The program times the gather alone, the product alone and both together, and checks the result.
 *
 *   anax run -n N overlap [ROWS COLUMNS] */
#include <anax/anax.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if ((call) != ANAX_OK)                                                                     \
            die(anax_last_error());                                                                \
    } while (0)

enum { DEPTH = 1024, TILE_ROWS = 32, MOST = 1 << 16, RUNS = 5 };
enum { GATHERS = 1, MULTIPLIES = 2, BOTH = GATHERS | MULTIPLIES };

struct product {
    anax_comm *comm;
    anax_server *server;
    size_t rank, ranks, rows, columns;
    float *a; /* ranks * rows by DEPTH; this rank's rows are its input */
    float *b; /* DEPTH by columns */
    float *c; /* ranks * rows by columns */
};

static _Noreturn void die(const char *reason)
{
    fprintf(stderr, "overlap: %s\n", reason);
    exit(EXIT_FAILURE);
}

static void multiply_tile(const struct product *product, size_t rank, size_t tile)
{
    const size_t first = rank * product->rows + tile * TILE_ROWS, columns = product->columns;
    float *c = product->c + first * columns;
    memset(c, 0, TILE_ROWS * columns * sizeof *c);
    for (size_t k = 0; k < DEPTH; k++)
        for (size_t row = 0; row < TILE_ROWS; row++) {
            const float factor = product->a[(first + row) * DEPTH + k];
            for (size_t column = 0; column < columns; column++)
                c[row * columns + column] += factor * product->b[k * columns + column];
        }
}

static void gather_and_multiply(const struct product *product, int parts)
{
    const size_t tiles = product->rows / TILE_ROWS, share = product->rows * DEPTH;
    const anax_rounds_spec gather = {.size = sizeof gather,
                                     .collective = ANAX_ALLGATHER,
                                     .type = ANAX_F32,
                                     .send = product->a + product->rank * share,
                                     .recv = product->a,
                                     .count = (size_t)TILE_ROWS * DEPTH,
                                     .stride = share,
                                     .repeat = (uint32_t)tiles};
    anax_server_handle handle = 0;
    if (parts & GATHERS)
        CHECK(anax_server_prepare(product->server, 0, &gather, ANAX_SERVER_COMMIT, &handle));
    for (size_t tile = 0; tile < tiles; tile++) {
        if (parts & MULTIPLIES) /* its own rows need no wait */
            multiply_tile(product, product->rank, tile);
        if (parts & GATHERS)
            CHECK(anax_server_wait(product->server, handle));
        for (size_t i = 1; parts & MULTIPLIES && i < product->ranks; i++)
            multiply_tile(product, (product->rank + i) % product->ranks, tile);
    }
}

/* ---- The check. Entries are small integers, so every sum is exact. ---- */

static int entry(uint64_t matrix, uint64_t index)
{
    uint64_t bits = (index * 3 + matrix) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return (int)(bits >> 61) - 4;
}

static int entry_of_a(size_t index)
{
    return entry(0, index);
}

static int64_t weight_of(size_t column)
{
    return 2 * entry(2, column) + 1;
}

/* Leaves other ranks' rows, and the result, plainly wrong. */
static void start_afresh(const struct product *product)
{
    const size_t share = product->rows * DEPTH;
    for (size_t i = 0; i < product->ranks * share; i++)
        product->a[i] = i / share == product->rank ? (float)entry_of_a(i) : 9;
    memset(product->c, 0, product->ranks * product->rows * product->columns * sizeof(float));
}

/* Compares C w with A (B w), for a vector w, taking A from its definition. */
static bool is_right(const struct product *product)
{
    const size_t columns = product->columns;
    int64_t weighted_b[DEPTH] = {0};
    for (size_t i = 0; i < DEPTH * columns; i++)
        weighted_b[i / columns] += (int64_t)product->b[i] * weight_of(i % columns);
    for (size_t row = 0; row < product->ranks * product->rows; row++) {
        int64_t difference = 0;
        for (size_t column = 0; column < columns; column++)
            difference += (int64_t)product->c[row * columns + column] * weight_of(column);
        for (size_t k = 0; k < DEPTH; k++)
            difference -= entry_of_a(row * DEPTH + k) * weighted_b[k];
        if (difference != 0)
            return false;
    }
    return true;
}

/* ---- The measurement ---- */

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* At the slowest rank. */
static double time_ms(const struct product *product, int parts)
{
    start_afresh(product);
    CHECK(anax_barrier(product->comm, NULL));
    const double start = now_ms();
    gather_and_multiply(product, parts);
    double elapsed = now_ms() - start;
    CHECK(anax_allreduce(product->comm, &elapsed, &elapsed, 1, ANAX_F64, ANAX_MAX, NULL));
    if (parts == BOTH && !is_right(product))
        die("the product is wrong");
    return elapsed;
}

static int compare(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void measure(const struct product *product)
{
    double times[BOTH + 1][RUNS];
    for (int run = 0; run < RUNS; run++)
        for (int parts = GATHERS; parts <= BOTH; parts++)
            times[parts][run] = time_ms(product, parts);
    for (int parts = GATHERS; parts <= BOTH; parts++)
        qsort(times[parts], RUNS, sizeof(double), compare);
    const double gather = times[GATHERS][RUNS / 2], multiply = times[MULTIPLIES][RUNS / 2];
    const double both = times[BOTH][RUNS / 2], shorter = gather < multiply ? gather : multiply;
    CHECK(anax_barrier(product->comm, NULL)); /* no rank has found its product wrong */
    if (product->rank == 0)
        printf("gather %.1f ms, product %.1f ms, overlapped %.1f ms: %.1f%% of the shorter is "
               "hidden; verified\n",
               gather, multiply, both, 100 * (gather + multiply - both) / shorter);
}

/* 0 unless it is a multiple of `unit` up to MOST. */
static size_t read_size(const char *text, size_t unit)
{
    char *end;
    const unsigned long long value = strtoull(text, &end, 10);
    return *end || value > MOST || value % unit ? 0 : (size_t)value;
}

static float *matrix(size_t rows, size_t columns)
{
    float *entries = calloc(rows * columns, sizeof *entries);
    if (!entries)
        die("out of memory");
    return entries;
}

int main(int argc, char **argv)
{
    struct product product = {.rows = argc == 3 ? read_size(argv[1], TILE_ROWS) : 1024,
                              .columns = argc == 3 ? read_size(argv[2], 1) : 512};
    if ((argc != 1 && argc != 3) || !product.rows || !product.columns) {
        fprintf(stderr,
                "usage: overlap [ROWS COLUMNS]\nBoth go up to %d, and ROWS in steps of %d.\n", MOST,
                TILE_ROWS);
        return 2;
    }
    CHECK(anax_comm_from_env(NULL, &product.comm));
    CHECK(anax_server_create(product.comm, NULL, &product.server));
    product.rank = (size_t)anax_comm_rank(product.comm);
    product.ranks = (size_t)anax_comm_size(product.comm);
    product.a = matrix(product.ranks * product.rows, DEPTH);
    product.b = matrix(DEPTH, product.columns);
    product.c = matrix(product.ranks * product.rows, product.columns);
    for (size_t i = 0; i < DEPTH * product.columns; i++)
        product.b[i] = (float)entry(1, i * product.ranks + product.rank);

    measure(&product);
    CHECK(anax_server_destroy(product.server));
    CHECK(anax_comm_destroy(product.comm));
    free(product.a);
    free(product.b);
    free(product.c);
    return EXIT_SUCCESS;
}
