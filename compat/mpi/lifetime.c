/* Starting and stopping with MPI, and the report of what was served. */
#include "layer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void complain(const char *format, ...)
{
    char text[1200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "anax-mpi: %s\n", text);
}

/* The two families' handles differ in size, so not even passing a call on would work. */
static void check_flavour(void)
{
#ifdef OPEN_MPI
    const bool is_for_openmpi = true;
#else
    const bool is_for_openmpi = false;
#endif
    static char version[16384]; /* more than either family's longest */
    int length;
    PMPI_Get_library_version(version, &length);
    if ((strstr(version, "Open MPI") != NULL) == is_for_openmpi)
        return;
    complain("this program uses %.*s; preload libanax-mpi-%s.so instead",
             (int)strcspn(version, ",\n"), version, is_for_openmpi ? "mpich" : "openmpi");
    exit(EXIT_FAILURE);
}

static int start(int result)
{
    if (result == MPI_SUCCESS) {
        shadows_start();
        traffic_start();
    }
    return result;
}

int MPI_Init(int *argc, char ***argv)
{
    check_flavour();
    return start(PMPI_Init(argc, argv));
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    check_flavour();
    return start(PMPI_Init_thread(argc, argv, required, provided));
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

static void stop(void)
{
    enum { SERVED, PASSED, ROWS };
    uint64_t own[ROWS][COLLECTIVES] = {{0}}, all[ROWS][COLLECTIVES];
    int rank;
    shadows_stop(own[SERVED], own[PASSED]);
    traffic_stop();
    PMPI_Reduce(own, all, ROWS * COLLECTIVES, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank != 0 || !is_report_wanted())
        return;
    complain("%-16s %12s %12s", "calls, all ranks", "served", "passed on");
    for (anax_collective collective = 0; (int)collective < COLLECTIVES; collective++)
        if (all[SERVED][collective] || all[PASSED][collective])
            complain("%-16s %12llu %12llu", anax_collective_name(collective),
                     (unsigned long long)all[SERVED][collective],
                     (unsigned long long)all[PASSED][collective]);
}

int MPI_Finalize(void)
{
    int is_started, is_finished;
    PMPI_Initialized(&is_started);
    PMPI_Finalized(&is_finished);
    if (is_started && !is_finished)
        stop();
    return PMPI_Finalize();
}
