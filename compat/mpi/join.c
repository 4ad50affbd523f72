/* Setting up Anax for an MPI communicator. If any rank cannot, all leave its calls to MPI. */
#include "layer.h"

#include <ctype.h>
#include <stdlib.h>

enum { DEFAULT_MAX_COMMS = 32, START_SECONDS = 60 };

static atomic_long comms; /* besides the world */

/* Another try would most likely keep the program waiting as long again. */
static atomic_bool has_timed_out;

/* A peer may be unable to join the collective before one of this rank's requests has completed. A
 * probe that finds nothing drives them a step, and a large message takes many. On MPI_COMM_SELF,
 * MPICH would drive nothing. */
static int keep_requests_moving(void *unused)
{
    enum { STEPS = 256 };
    (void)unused;
    for (int step = 0, found; step < STEPS; step++)
        PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, private_world, &found, MPI_STATUS_IGNORE);
    return 0;
}

static int allgather(const void *send, void *recv, size_t bytes, void *context)
{
    const struct shadow *shadow = context;
    return PMPI_Allgather(send, (int)bytes, MPI_BYTE, recv, (int)bytes, MPI_BYTE, shadow->mpi);
}

/* NULL if it is unset or blank. */
static const char *setting(const char *name)
{
    const char *text = getenv(name);
    while (text && isspace((unsigned char)*text))
        text++;
    return text && *text ? text : NULL;
}

/* Each communicator takes descriptors and memory, which the program does not expect to lose. This
 * counts one more whatever it returns: NULL, or why it may not be served. */
static const char *take_place(const struct shadow *shadow)
{
    const long taken = shadow->mpi == MPI_COMM_WORLD ? 0 : ++comms;
    const char *text = setting("ANAX_MPI_MAX_COMMS");
    char *end = NULL;
    const long most = text ? strtol(text, &end, 10) : DEFAULT_MAX_COMMS;
    if (most < 0 || (end && end[strspn(end, " \t\r\n")]))
        return "ANAX_MPI_MAX_COMMS must be a whole number, 0 or more";
    return taken > most ? "as many as ANAX_MPI_MAX_COMMS allows are being served" : NULL;
}

/* Collective. The first rank with an obstacle names it, unless it has named one before. */
static bool all_agree(const struct shadow *shadow, const char *obstacle)
{
    static atomic_flag has_complained = ATOMIC_FLAG_INIT;
    int first = obstacle ? shadow->rank : shadow->size;
    PMPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, shadow->mpi);
    if (first == shadow->rank && !atomic_flag_test_and_set(&has_complained))
        complain("a communicator's calls are passed on to MPI: %s", obstacle);
    return first == shadow->size;
}

/* Collective. Whether all ranks have taken the same spare. If not, they get a new serial. */
static bool reuse_comm(struct shadow *shadow)
{
    static _Atomic int64_t serials;
    enum { LEAST, NEGATED_GREATEST, NEW, VALUES };
    spares_take(shadow);
    const int64_t own =
        shadow->comm && anax_comm_status(shadow->comm) == ANAX_OK ? shadow->serial : 0;
    int64_t values[VALUES] = {own, -own, shadow->rank == 0 ? ++serials : INT64_MAX};
    PMPI_Allreduce(MPI_IN_PLACE, values, VALUES, MPI_INT64_T, MPI_MIN, shadow->mpi);
    if (own && values[LEAST] == -values[NEGATED_GREATEST])
        return true;
    anax_comm_destroy(shadow->comm);
    shadow->comm = NULL;
    shadow->serial = values[NEW];
    return false;
}

static const char *create_comm(struct shadow *shadow)
{
    const bool has_timeout = setting("ANAX_TIMEOUT");
    anax_config config = ANAX_CONFIG_INIT;
    config.timeout = has_timeout ? ANAX_DEFAULT_TIMEOUT : ANAX_FOREVER;
    config.start_timeout = has_timeout ? ANAX_DEFAULT_TIMEOUT : START_SECONDS;
    config.wait_hook = keep_requests_moving;
    const anax_status status = anax_comm_from_allgather(allgather, shadow, shadow->rank,
                                                        shadow->size, &config, &shadow->comm);
    if (status == ANAX_ERR_TIMEOUT)
        has_timed_out = true;
    return status == ANAX_OK ? NULL : anax_last_error();
}

static void give_up_place(struct shadow *shadow)
{
    anax_comm_destroy(shadow->comm);
    shadow->comm = NULL;
    comms -= shadow->mpi != MPI_COMM_WORLD;
}

void join(struct shadow *shadow)
{
    const char *obstacle = take_place(shadow);
    if (!obstacle && has_timed_out)
        obstacle = "an earlier start-up timed out";
    if (!obstacle && anax_settings_check() != ANAX_OK)
        obstacle = anax_last_error();
    if (!all_agree(shadow, obstacle) ||
        !(reuse_comm(shadow) || all_agree(shadow, create_comm(shadow))))
        give_up_place(shadow);
}

void leave(struct shadow *shadow, bool keeps_spare)
{
    if (!shadow->comm)
        return;
    if (keeps_spare)
        spares_keep(shadow);
    give_up_place(shadow);
}
