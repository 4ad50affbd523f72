/* Starting and stopping with MPI, and the report of what was served. */
#include "layer.h"
#include "reductions.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

MPI_Comm private_world;

const char *const collective_names[COLLECTIVES] = {
    [ANAX_ALLREDUCE] = "MPI_Allreduce",
    [ANAX_REDUCE] = "MPI_Reduce",
    [ANAX_REDUCE_SCATTER] = "MPI_Reduce_scatter_block",
    [ANAX_REDUCE_SCATTERV] = "MPI_Reduce_scatter",
    [ANAX_BROADCAST] = "MPI_Bcast",
    [ANAX_ALLGATHER] = "MPI_Allgather",
    [ANAX_ALLGATHERV] = "MPI_Allgatherv",
    [ANAX_GATHER] = "MPI_Gather",
    [ANAX_GATHERV] = "MPI_Gatherv",
    [ANAX_SCATTER] = "MPI_Scatter",
    [ANAX_SCATTERV] = "MPI_Scatterv",
    [ANAX_ALLTOALL] = "MPI_Alltoall",
    [ANAX_ALLTOALLV] = "MPI_Alltoallv",
    [ANAX_BARRIER] = "MPI_Barrier",
    [SCAN] = "MPI_Scan",
    [EXSCAN] = "MPI_Exscan",
};

static bool has_started;

void complain(const char *format, ...)
{
    char text[1200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "anax-mpi: %s\n", text);
}

static bool is_report_wanted(void)
{
    static const char *const yes[] = {"1", "on", "yes", "true"};
    const char *setting = getenv("ANAX_MPI_REPORT");
    for (size_t i = 0; setting && i < sizeof yes / sizeof *yes; i++)
        if (strcasecmp(setting, yes[i]) == 0)
            return true;
    return false;
}

static void report(const uint64_t served[COLLECTIVES], const uint64_t passed[COLLECTIVES])
{
    complain("%-24s %12s %12s", "calls of all ranks", "served", "passed on");
    for (int i = 0; i < COLLECTIVES; i++)
        if (served[i] || passed[i])
            complain("%-24s %12llu %12llu", collective_names[i], (unsigned long long)served[i],
                     (unsigned long long)passed[i]);
}

static int stop(MPI_Comm self, int key, void *value, void *unused)
{
    enum { SERVED, PASSED, ROWS };
    uint64_t own[ROWS][COLLECTIVES], all[ROWS][COLLECTIVES];
    int rank;
    (void)self, (void)key, (void)value, (void)unused;
    shadows_stop(own[SERVED]);
    for (int i = 0; i < COLLECTIVES; i++)
        own[PASSED][i] = passed_on[i];
    traffic_stop();
    PMPI_Reduce(own, all, ROWS * COLLECTIVES, MPI_UINT64_T, MPI_SUM, 0, private_world);
    PMPI_Comm_rank(private_world, &rank);
    if (rank == 0 && is_report_wanted())
        report(all[SERVED], all[PASSED]);
    return PMPI_Comm_free(&private_world);
}

/* MPI_Finalize, from any language, begins by deleting the attributes of MPI_COMM_SELF, the oldest
 * last. The layer thus stops after the program's own callbacks, and while MPI still works. */
static int start(int result)
{
    if (result != MPI_SUCCESS)
        return result;
    int key;
    has_started = true;
    PMPI_Comm_dup(MPI_COMM_WORLD, &private_world);
    recipes_start();
    shadows_start();
    traffic_start();
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stop, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    return PMPI_Comm_free_keyval(&key);
}

/* Or else whoever asks for a report would hear nothing at all. */
__attribute__((destructor)) static void report_absence(void)
{
    int has_mpi_run = false;
    if (!has_started && is_report_wanted())
        PMPI_Finalized(&has_mpi_run);
    if (has_mpi_run)
        complain("nothing was served, since MPI was started in a way that bypasses MPI_Init");
}

int MPI_Init(int *argc, char ***argv)
{
    family_check();
    return start(PMPI_Init(argc, argv));
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    family_check();
    return start(PMPI_Init_thread(argc, argv, required, provided));
}
