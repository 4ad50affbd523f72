/* An MPI program that makes each call twice: by its MPI_ name, which a preload serves, and by its
 * PMPI_ name, which is the MPI library's own. Every byte of the two results must agree. */
#include "../support/random.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 8, INTS = 1 << 16, ROUNDS = 465, WAYS = 8 };

static int rank, size;
static struct random agreed, own; /* the same on all ranks, and not */
static int input[INTS], results[2][INTS];

static void fail(const char *what, int round)
{
    fprintf(stderr, "rank %d: %s in round %d\n", rank, what, round);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static int below(struct random *random, int bound)
{
    return (int)random_below(random, (uint64_t)bound);
}

/* Ways to describe ints, two at a time. */
struct description {
    MPI_Datatype type;
    int per_pair;
};

static struct description descriptions[WAYS];

static void make_descriptions(void)
{
    MPI_Datatype pair, gapped, swapped, padded, resized, still_swapped;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_vector(2, 1, 2, MPI_INT, &gapped);
    MPI_Type_create_indexed_block(2, 1, (int[]){1, 0}, MPI_INT, &swapped);
    MPI_Type_create_resized(pair, 0, 3 * sizeof(int), &padded);
    MPI_Type_create_resized(pair, -(MPI_Aint)sizeof(int), 2 * sizeof(int), &resized);
    MPI_Type_contiguous(1, swapped, &still_swapped);
    struct description all[WAYS] = {{MPI_INT, 2}, {MPI_2INT, 1}, {pair, 1},    {gapped, 1},
                                    {swapped, 1}, {padded, 1},   {resized, 1}, {still_swapped, 1}};
    for (int i = 2; i < WAYS; i++)
        MPI_Type_commit(&all[i].type);
    memcpy(descriptions, all, sizeof all);
}

/* Blocks in reverse order, with gaps, on either side of the buffer's address. */
struct blocks {
    MPI_Datatype type;
    int count, counts[MOST_RANKS], displacements[MOST_RANKS];
};

static struct blocks describe(int pairs, const int *listed_pairs)
{
    const struct description way = descriptions[below(&own, WAYS)];
    struct blocks blocks = {.type = way.type, .count = pairs * way.per_pair};
    for (int i = size - 1, next = -5; i >= 0; i--) {
        blocks.counts[i] = listed_pairs[i] * way.per_pair;
        blocks.displacements[i] = next;
        next += blocks.counts[i] + below(&own, 3);
    }
    return blocks;
}

#define BOTH(call, ...) (pass ? PMPI_##call : MPI_##call)(__VA_ARGS__, comm)

static void transfer(MPI_Comm comm, int kind)
{
    const int root = below(&agreed, size), scale = 1 << below(&agreed, 12);
    const int pairs = below(&agreed, scale);
    const bool in_place = below(&agreed, 3) == 0, at_root = in_place && rank == root;
    int matrix[MOST_RANKS][MOST_RANKS] = {{0}}; /* symmetric, as in place needs */
    for (int i = 0; i < size; i++)
        for (int j = 0; j <= i; j++)
            matrix[i][j] = matrix[j][i] = below(&agreed, scale);
    const int *listed = matrix[kind == 8 ? rank : 0];
    const struct blocks s = describe(pairs, listed), r = describe(pairs, listed);
    for (int pass = 0; pass < 2; pass++) {
        int *from = input + 64, *to = results[pass] + 64;
        const void *send = in_place ? MPI_IN_PLACE : from,
                   *gathered = at_root ? MPI_IN_PLACE : from;
        void *scattered = at_root ? MPI_IN_PLACE : to;
        if (kind == 0)
            BOTH(Bcast, to, r.count, r.type, root);
        else if (kind == 1)
            BOTH(Allgather, send, s.count, s.type, to, r.count, r.type);
        else if (kind == 2)
            BOTH(Allgatherv, send, s.counts[rank], s.type, to, r.counts, r.displacements, r.type);
        else if (kind == 3)
            BOTH(Gather, gathered, s.count, s.type, to, r.count, r.type, root);
        else if (kind == 4)
            BOTH(Gatherv, gathered, s.counts[rank], s.type, to, r.counts, r.displacements, r.type,
                 root);
        else if (kind == 5)
            BOTH(Scatter, from, s.count, s.type, scattered, r.count, r.type, root);
        else if (kind == 6)
            BOTH(Scatterv, from, s.counts, s.displacements, s.type, scattered, r.counts[rank],
                 r.type, root);
        else if (kind == 7)
            BOTH(Alltoall, send, s.count, s.type, to, r.count, r.type);
        else
            BOTH(Alltoallv, send, s.counts, s.displacements, s.type, to, r.counts, r.displacements,
                 r.type);
    }
}

/* Small whole numbers, so that the order of a reduction does not matter. */
static void fill_for(MPI_Datatype type, void *buffer)
{
    for (int i = 0; i < INTS / 2; i++)
        if (type == MPI_C_BOOL)
            ((int *)buffer)[i] = (int)random_next(&own) & 0x01010101;
        else if (type == MPI_LOGICAL)
            ((int *)buffer)[i] = below(&own, 2);
        else if (type == MPI_FLOAT)
            ((float *)buffer)[i] = (float)(1 + below(&own, 4));
        else if (type == MPI_DOUBLE || type == MPI_DOUBLE_PRECISION || type == MPI_C_DOUBLE_COMPLEX)
            ((double *)buffer)[i] = 1 + below(&own, 4);
        else
            ((int *)buffer)[i] = below(&own, 4) * 0x01010101;
}

static void reduction(MPI_Comm comm, int kind)
{
    const struct {
        MPI_Datatype type;
        MPI_Op op;
    } cases[] = {{MPI_INT, MPI_SUM},
                 {MPI_DOUBLE, MPI_PROD},
                 {MPI_FLOAT, MPI_MIN},
                 {MPI_LONG_LONG, MPI_MAX},
                 {MPI_BYTE, MPI_BXOR},
                 {MPI_UNSIGNED_SHORT, MPI_BOR},
                 {MPI_UINT32_T, MPI_BAND},
                 {MPI_C_DOUBLE_COMPLEX, MPI_SUM},
                 {MPI_2INT, MPI_MAXLOC},
                 {MPI_INT, MPI_LAND},
                 {MPI_LOGICAL, MPI_LXOR},
                 {MPI_SHORT, MPI_LXOR},
                 {MPI_C_BOOL, MPI_LOR},
                 {MPI_DOUBLE_PRECISION, MPI_SUM},
                 {MPI_C_DOUBLE_COMPLEX, MPI_PROD}};
    const int chosen = below(&agreed, sizeof cases / sizeof *cases);
    int root = below(&agreed, size);
    const MPI_Datatype type = cases[chosen].type; // NOLINT(misc-misplaced-const)
    const MPI_Op op = cases[chosen].op;           // NOLINT(misc-misplaced-const)
    const int count = below(&agreed, 1 << below(&agreed, 11));
    const bool in_place = below(&agreed, 3) == 0;
#ifdef MPICH /* 4.0.2 crashes in a large MPI_Reduce in place at any other root */
    root = in_place ? 0 : root;
#endif
    const int misalignment = type == MPI_UINT32_T && below(&own, 2);
    int counts[MOST_RANKS] = {0}, element;
    for (int i = 0; i < size; i++)
        counts[i] = below(&agreed, count + 1);
    fill_for(type, input);
    fill_for(type, results[0]);
    memcpy(results[1], results[0], sizeof results[0]);
    MPI_Type_size(type, &element);
    for (int pass = 0; pass < 2; pass++) {
        const void *send = in_place ? MPI_IN_PLACE : (char *)input + misalignment;
        char *to = (char *)results[pass];
        if (kind == 0)
            BOTH(Allreduce, send, to, count, type, op);
        else if (kind == 1)
            BOTH(Reduce, rank == root ? send : input, to, count, type, op, root);
        else if (kind == 2)
            BOTH(Reduce_scatter_block, send, to, count, type, op);
        else if (kind == 3)
            BOTH(Reduce_scatter, send, to, counts, type, op);
        else if (kind == 4)
            BOTH(Scan, send, to, count, type, op);
        else
            BOTH(Exscan, send, to, count, type, op);
        const size_t defined = (size_t)(kind == 2 ? count : counts[rank]) * (size_t)element;
        if ((kind == 2 || kind == 3) && in_place)
            memset(to + defined, 0, sizeof results[0] - defined);
        if (kind == 5 && rank == 0) /* its result is undefined */
            memset(to, 0, (size_t)count * (size_t)element);
    }
}

static void compare_with_mpi(MPI_Comm comm, int rounds)
{
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    agreed = random_seeded((uint64_t)size);
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < INTS; i++) {
            input[i] = (int)random_next(&own);
            results[0][i] = results[1][i] = ~input[i] ^ i;
        }
        const int kind = round % 15;
        if (kind < 9)
            transfer(comm, kind);
        else
            reduction(comm, kind - 9);
        if (memcmp(results[0], results[1], sizeof results[0]) != 0)
            fail("the results differ", round);
    }
}

static void compare_on_several_communicators(void)
{
    MPI_Comm part, inter;
    compare_with_mpi(MPI_COMM_WORLD, ROUNDS);
    const int color = rank == 0, world_size = size;
    MPI_Comm_split(MPI_COMM_WORLD, color, -rank, &part);
    compare_with_mpi(part, ROUNDS / 10);
    MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, color ? world_size - 1 : 0, 0, &inter);
    int one = 1, others = 0;
    MPI_Allreduce(&one, &others, 1, MPI_INT, MPI_SUM, inter);
    if (others != world_size - size)
        fail("an inter-communicator's sum is wrong", 0);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&part);
}

/* Rank 1 cannot reach the barrier unless rank 0's receive goes on while rank 0 waits in it. Then
 * come one persistent send, started twice, and one on another communicator. */
static void send_across_a_barrier(void)
{
    enum { BYTES = 8 << 20 };
    char *buffer = calloc(BYTES, 1);
    MPI_Request request;
    MPI_Comm reversed;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Irecv(buffer, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Ssend(buffer, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    if (rank == 0) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Send_init(buffer, 5, MPI_DOUBLE, size - 2, 0, reversed, &request);
    }
    for (int i = 0; i < 2 && rank < 2; i++)
        if (rank == 0) {
            MPI_Start(&request);
            MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
        } else {
            MPI_Recv(buffer, 5, MPI_DOUBLE, size - 1, 0, reversed, MPI_STATUS_IGNORE);
        }
    if (rank == 0)
        MPI_Request_free(&request);
    MPI_Send(buffer, 1, MPI_INT, MPI_PROC_NULL, 0, reversed);
    free(buffer);
}

int trial_main(int argc, char **argv)
{
    const char *task = argc > 1 ? argv[1] : "";
    (strcmp(task, "bypass") == 0 ? PMPI_Init : MPI_Init)(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    own = random_seeded((uint64_t)rank + 100);
    if (strcmp(task, "compare") == 0) {
        make_descriptions();
        compare_on_several_communicators();
        for (int i = 2; i < WAYS; i++)
            MPI_Type_free(&descriptions[i].type);
    } else if (strcmp(task, "send") == 0) {
        send_across_a_barrier();
    } else if (strcmp(task, "mismatch") == 0) {
        MPI_Allreduce(input, results[0], 1 + rank, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
