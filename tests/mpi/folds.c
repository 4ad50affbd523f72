/* Compares the scans, and the reductions that Anax has no kernel for, with the MPI library's own.
 * These datatypes have gaps and padding, which MPI may overwrite, so trial.c cannot compare them.
 */
#include "../support/random.h"

#include <complex.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALLREDUCE, REDUCE, SCAN, EXSCAN, CALLS };
enum { MOST = 2100, UNTOUCHED = 0x5a };

static int rank, size;
static struct random agreed, own; /* the same on all ranks, and not */

static void expect(bool holds, const char *what, const char *type, int call)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d: %s, with %s in call %d\n", rank, what, type, call);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

struct call {
    int kind, count, root;
    bool in_place, has_result;
};

static struct call choose_call(int round)
{
    static const int counts[] = {0, 1, 3, 200, MOST};
    struct call call = {round % CALLS, counts[round / CALLS],
                        .root = (int)random_below(&agreed, (uint64_t)size)};
#ifdef MPICH /* 4.0.2 crashes in a large MPI_Reduce in place at any other root */
    call.root = call.count == MOST ? 0 : call.root;
#endif
    call.has_result = call.kind == REDUCE ? rank == call.root : call.kind != EXSCAN || rank > 0;
    call.in_place = random_below(&agreed, 2) && (call.kind != REDUCE || call.has_result);
    return call;
}

/* `got` holds the input too, for a call in place. */
static void call_both(struct call call, const void *input, void *got, void *wanted,
                      MPI_Datatype type, MPI_Op op)
{
    const void *send = call.in_place ? MPI_IN_PLACE : input;
#define BOTH(name, ...)                                                                            \
    (MPI_##name(send, got, call.count, type, __VA_ARGS__, MPI_COMM_WORLD),                         \
     PMPI_##name(input, wanted, call.count, type, __VA_ARGS__, MPI_COMM_WORLD))
    if (call.kind == ALLREDUCE)
        BOTH(Allreduce, op);
    else if (call.kind == REDUCE)
        BOTH(Reduce, op, call.root);
    else if (call.kind == SCAN)
        BOTH(Scan, op);
    else
        BOTH(Exscan, op);
}

/* Few values, so that there are ties, and whole, so that the order does not matter. */
static int small(void)
{
    return 1 + (int)random_below(&own, 4);
}

#define COMPARE(Element, type, op, SET, SAME)                                                      \
    for (int round = 0; round < 5 * CALLS; round++) {                                              \
        static Element input[MOST + 1], got[MOST + 1], wanted[MOST + 1];                           \
        const struct call call = choose_call(round);                                               \
        memset(got, UNTOUCHED, sizeof got);                                                        \
        for (int i = 0; i < call.count; i++) {                                                     \
            SET(input[i], got[i]);                                                                 \
        }                                                                                          \
        call_both(call, input, got, wanted, type, op);                                             \
        for (int i = 0; i < call.count && call.has_result; i++)                                    \
            expect(SAME(got[i], wanted[i]), "the results differ", #type, call.kind);               \
        expect(*(char *)&got[call.count] == UNTOUCHED, "too much was written", #type, call.kind);  \
    }

#define SET_REAL(a, b) ((a) = small(), (b) = call.in_place ? (a) : 0)
#define SET_COMPLEX(a, b) ((a) = small() + small() * I, (b) = call.in_place ? (a) : 0)
#define SAME_NUMBER(a, b) ((a) == (b))
#define SET_PAIR(a, b) (SET_REAL((a).value, (b).value), SET_REAL((a).index, (b).index))
#define SAME_PAIR(a, b) ((a).value == (b).value && (a).index == (b).index)
#define PAIR(Value)                                                                                \
    struct {                                                                                       \
        Value value;                                                                               \
        int index;                                                                                 \
    }

static void compare_with_mpi(void)
{
    COMPARE(PAIR(double), MPI_DOUBLE_INT, MPI_MINLOC, SET_PAIR, SAME_PAIR)
    COMPARE(PAIR(short), MPI_SHORT_INT, MPI_MAXLOC, SET_PAIR, SAME_PAIR)
    COMPARE(PAIR(long double), MPI_LONG_DOUBLE_INT, MPI_MAXLOC, SET_PAIR, SAME_PAIR)
    COMPARE(long double, MPI_LONG_DOUBLE, MPI_SUM, SET_REAL, SAME_NUMBER)
    COMPARE(double complex, MPI_C_DOUBLE_COMPLEX, MPI_PROD, SET_COMPLEX, SAME_NUMBER)
}

static void leave_gaps_alone(void)
{
    struct {
        double value;
        int index, in_the_gap;
    } pair = {-rank, rank, rank};
    MPI_Allreduce(MPI_IN_PLACE, &pair, 1, MPI_DOUBLE_INT, MPI_MINLOC, MPI_COMM_WORLD);
    expect(pair.index == size - 1 && pair.in_the_gap == rank, "a gap was written", "a pair",
           ALLREDUCE);
}

static void agree_on_rounding(void)
{
    long double sums[100], first[100];
    for (int i = 0; i < 100; i++)
        sums[i] = 1.0L / (long double)(1 + random_below(&own, 1000));
    MPI_Allreduce(MPI_IN_PLACE, sums, 100, MPI_LONG_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    memcpy(first, sums, sizeof sums);
    PMPI_Bcast(first, 100, MPI_LONG_DOUBLE, 0, MPI_COMM_WORLD);
    for (int i = 0; i < 100; i++)
        expect(sums[i] == first[i], "the ranks round differently", "long double", ALLREDUCE);
}

/* MPI asks for one datatype on all ranks, but its libraries take any of the same representation. */
static void accept_synonyms(void)
{
    const long long one = 1;
    long long sum = 0;
    MPI_Scan(&one, &sum, 1, rank % 2 ? MPI_LONG_LONG : MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    expect(sum == rank + 1, "the sum is wrong", "synonyms", SCAN);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    agreed = random_seeded(1);
    own = random_seeded((uint64_t)rank + 100);
    compare_with_mpi();
    leave_gaps_alone();
    agree_on_rounding();
    accept_synonyms();
    return MPI_Finalize();
}
