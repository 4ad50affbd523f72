/* Uses of MPI that are easy for a preload to break. Each argument names one to try. They pass
 * without the preload too. */
#include <dirent.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define WORLD MPI_COMM_WORLD

static int rank, size;
static char *program;

static void expect(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d, line %d: %s is false\n", rank, line, condition);
    MPI_Abort(WORLD, EXIT_FAILURE);
}

/* For a communicator with all of the world's ranks. */
static void expect_sum(MPI_Comm comm, int term)
{
    int sum = 0;
    MPI_Allreduce(&term, &sum, 1, MPI_INT, MPI_SUM, comm);
    EXPECT(sum == term * size);
}

static void use_absolute_addresses(void)
{
    int values[2] = {rank + 1, rank + 2};
    MPI_Aint addresses[2];
    MPI_Datatype reversed;
    MPI_Get_address(&values[1], &addresses[0]);
    MPI_Get_address(&values[0], &addresses[1]);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &reversed);
    MPI_Type_commit(&reversed);
    for (int root = 0; root < 2; root++) {
        if (rank == 0)
            MPI_Bcast(MPI_BOTTOM, 1, reversed, root, WORLD);
        else
            MPI_Bcast(values, 2, MPI_INT, root, WORLD);
        EXPECT(values[rank != 0] == 1 + 10 * root && values[rank == 0] == 2 + 10 * root);
        for (int i = 0; i < 2 && rank == 1; i++)
            values[i] += 10;
    }
    MPI_Type_free(&reversed);
}

static void scatter_one_block_to_all(void)
{
    const int shared[] = {7, 8}, counts[] = {2, 2, 2, 2}, displacements[4] = {0};
    int got[2] = {0};
    MPI_Scatterv(shared, counts, displacements, MPI_INT, got, 2, MPI_INT, 0, WORLD);
    EXPECT(got[0] == 7 && got[1] == 8);
}

static void move_nothing(void)
{
    const int zeros[4] = {0};
    EXPECT(MPI_Bcast(NULL, 0, MPI_INT, 1, WORLD) == MPI_SUCCESS);
    EXPECT(MPI_Allreduce(MPI_IN_PLACE, NULL, 0, MPI_INT, MPI_LOR, WORLD) == MPI_SUCCESS);
    EXPECT(MPI_Alltoallv(zeros, zeros, zeros, MPI_INT, NULL, zeros, zeros, MPI_INT, WORLD) ==
           MPI_SUCCESS);
}

/* One call may have int counts on some ranks and large ones on others. */
static void mix_widths_of_counts(void)
{
#if MPI_VERSION >= 4
    int own = rank + 1, all[4] = {0}, sum = 0;
    MPI_Datatype one;
    MPI_Type_contiguous_c(1, MPI_INT, &one);
    MPI_Type_commit(&one);
    if (rank == 0) {
        MPI_Allgatherv(&own, 1, one, all, (const int[]){1, 1, 1, 1}, (const int[]){3, 2, 1, 0},
                       MPI_INT, WORLD);
        MPI_Reduce_scatter(all, &sum, (const int[4]){0, 1}, MPI_INT, MPI_SUM, WORLD);
    } else {
        MPI_Allgatherv_c(&own, 1, MPI_INT, all, (const MPI_Count[]){1, 1, 1, 1},
                         (const MPI_Aint[]){0, 1, 2, 3}, MPI_INT, WORLD);
        MPI_Reduce_scatter_c(all, &sum, (const MPI_Count[4]){0, 1}, MPI_INT, MPI_SUM, WORLD);
    }
    EXPECT(all[rank == 0 ? 2 : 1] == 2);
    EXPECT(sum == (rank == 1 ? size - 1 : 0));
    MPI_Type_free(&one);
#endif
}

static void use_buffers(void)
{
    use_absolute_addresses();
    scatter_one_block_to_all();
    move_nothing();
    mix_widths_of_counts();
}

static int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

#define EXPECT_SAME_ERROR(call, ...)                                                               \
    EXPECT(PMPI_##call(__VA_ARGS__, comm) != MPI_SUCCESS &&                                        \
           class_of(MPI_##call(__VA_ARGS__, comm)) == class_of(PMPI_##call(__VA_ARGS__, comm)))

/* Errors must go to the communicator's own handler, and leave it usable. */
static void make_mistakes(void)
{
    int from[8] = {0}, to[8];
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    EXPECT_SAME_ERROR(Bcast, to, 1, MPI_INT, size);
    EXPECT_SAME_ERROR(Bcast, to, -1, MPI_INT, 0);
    EXPECT_SAME_ERROR(Bcast, to, 1, MPI_DATATYPE_NULL, 0);
    MPI_Datatype uncommitted;
    MPI_Type_vector(2, 1, 2, MPI_INT, &uncommitted);
    EXPECT_SAME_ERROR(Bcast, to, 1, uncommitted, 0);
    MPI_Type_free(&uncommitted);
    EXPECT_SAME_ERROR(Reduce, from, to, 1, MPI_INT, MPI_SUM, -7);
#ifdef OPEN_MPI /* MPICH 4.0.2 crashes */
    EXPECT_SAME_ERROR(Allreduce, from, to, -1, MPI_INT, MPI_SUM);
#endif
    EXPECT_SAME_ERROR(Allreduce, from, to, 1, MPI_FLOAT, MPI_BOR);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN); /* Open MPI calls this one for the next */
    EXPECT(MPI_Allreduce(from, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, comm) != MPI_SUCCESS);
    EXPECT(MPI_Allgather(from, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, comm) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    expect_sum(comm, 3);
    MPI_Comm_free(&comm);
}

static int sum_on_deletion(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)key, (void)value, (void)unused;
    expect_sum(comm == MPI_COMM_SELF ? WORLD : comm, 5);
    return MPI_SUCCESS;
}

/* Libraries clean up in such callbacks. The ranks' attributes need not be in the same order. */
static void call_from_callbacks(void)
{
    int key;
    MPI_Comm comm;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_on_deletion, &key, NULL);
    MPI_Comm_dup(WORLD, &comm);
    if (rank == 0)
        MPI_Comm_set_attr(comm, key, NULL);
    expect_sum(comm, 4);
    if (rank != 0)
        MPI_Comm_set_attr(comm, key, NULL);
    MPI_Comm_free(&comm);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static int open_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    EXPECT(folder && closedir(folder) == 0);
    return count;
}

/* The second round gets the handles of the first, with the ranks in reverse. */
static void hold_many_communicators(void)
{
    MPI_Comm comms[5];
    int descriptors[2];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 5; i++) {
            int first = rank;
            MPI_Comm_split(WORLD, 0, round ? -rank : rank, &comms[i]);
            MPI_Bcast(&first, 1, MPI_INT, 0, comms[i]);
            EXPECT(first == (round ? size - 1 : 0));
        }
        for (int i = 0; i < 5; i++)
            (i % 2 ? MPI_Comm_free : MPI_Comm_disconnect)(&comms[i]);
        descriptors[round] = open_descriptors();
    }
    EXPECT(descriptors[1] < descriptors[0] + 5);
    expect_sum(WORLD, 1);
}

/* What served a freed communicator may serve the next, but in the second round the ranks free
 * theirs in different orders, which both families allow. */
static void replace_communicators(void)
{
    for (int round = 0; round < 3; round++) {
        MPI_Comm comms[2];
        for (int i = 0; i < 2; i++) {
            MPI_Comm_dup(WORLD, &comms[i]);
            expect_sum(comms[i], round + i);
        }
        for (int i = 0; i < 2; i++)
            MPI_Comm_free(&comms[round == 1 && rank == 0 ? 1 - i : i]);
    }
}

static MPI_Comm comms_of_threads[3];

static void *sum_repeatedly(void *argument)
{
    const MPI_Comm *comm = argument;
    for (int i = 0; i < 10; i++) {
        expect_sum(*comm, i + 100 * (int)(comm - comms_of_threads));
        MPI_Barrier(MPI_COMM_SELF);
    }
    return NULL;
}

static void use_threads(void)
{
    MPI_Comm *comms = comms_of_threads;
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    for (int i = 0; i < 3; i++)
        EXPECT(pthread_create(&threads[i], NULL, sum_repeatedly, &comms[i]) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void start_a_child(void)
{
    expect_sum(WORLD, 1);
    EXPECT(system("exit 0") == 0); // NOLINT(cert-env33-c)
    expect_sum(WORLD, 2);
}

/* The child leaves the preload behind, as one on another host may. */
static void merge_with_a_spawned_process(void)
{
    MPI_Comm inter, merged;
    int one = 1, sum = 0;
    MPI_Comm_get_parent(&inter);
    const bool is_child = inter != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn("env", (char *[]){"-u", "LD_PRELOAD", program, "spawn", NULL}, 2,
                       MPI_INFO_NULL, 0, WORLD, &inter, MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(inter, is_child, &merged);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, merged);
    EXPECT(sum == 4);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&inter);
}

static void lose_a_rank(void)
{
    expect_sum(WORLD, 1);
    if (rank == 1)
        raise(SIGKILL);
    expect_sum(WORLD, 2);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } corners[] = {{"buffers", use_buffers},
                   {"mistakes", make_mistakes},
                   {"callbacks", call_from_callbacks},
                   {"communicators", hold_many_communicators},
                   {"replacement", replace_communicators},
                   {"threads", use_threads},
                   {"child", start_a_child},
                   {"spawn", merge_with_a_spawned_process},
                   {"death", lose_a_rank}};
    int level;
    program = argv[0];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    EXPECT(size >= 2 && size <= 3 && level == MPI_THREAD_MULTIPLE);
    for (int i = 1; i < argc; i++) {
        size_t found = 0;
        while (strcmp(corners[found].name, argv[i]) != 0)
            EXPECT(++found < sizeof corners / sizeof *corners);
        corners[found].run();
    }
    return MPI_Finalize();
}
