/* The Anax communicator behind an MPI one. It is made by the first collective call. */
#include "layer.h"

#include <pthread.h>
#include <stdlib.h>

struct shadow *world_shadow;

static int key = MPI_KEYVAL_INVALID;
static MPI_Comm quiet_comm; /* no message ever comes here */

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for the following */
static struct shadow *shadows;
static uint64_t served_before[COLLECTIVES], passed_before[COLLECTIVES];

/* A peer may be unable to join the collective before one of this rank's requests has completed. A
 * probe that finds nothing drives them a step, and a large message takes many. */
static int keep_requests_moving(void *unused)
{
    enum { STEPS = 256 };
    (void)unused;
    for (int step = 0, found; step < STEPS; step++)
        PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, quiet_comm, &found, MPI_STATUS_IGNORE);
    return 0;
}

static int allgather(const void *send, void *recv, size_t bytes, void *context)
{
    const struct shadow *shadow = context;
    return PMPI_Allgather(send, (int)bytes, MPI_BYTE, recv, (int)bytes, MPI_BYTE, shadow->mpi);
}

/* If any rank fails, all leave the communicator to MPI. */
static void join(struct shadow *shadow)
{
    static atomic_flag has_complained = ATOMIC_FLAG_INIT;
    const char *timeout = getenv("ANAX_TIMEOUT");
    anax_config config = ANAX_CONFIG_INIT;
    config.timeout = timeout && *timeout ? ANAX_DEFAULT_TIMEOUT : ANAX_FOREVER;
    config.start_timeout = timeout && *timeout ? ANAX_DEFAULT_TIMEOUT : 60;
    config.wait_hook = keep_requests_moving;
    const bool has_joined = anax_comm_from_allgather(allgather, shadow, shadow->rank, shadow->size,
                                                     &config, &shadow->comm) == ANAX_OK;
    int first_failure = has_joined ? shadow->size : shadow->rank;
    PMPI_Allreduce(MPI_IN_PLACE, &first_failure, 1, MPI_INT, MPI_MIN, shadow->mpi);
    if (first_failure == shadow->size)
        return;
    if (first_failure == shadow->rank && !atomic_flag_test_and_set(&has_complained))
        complain("a communicator's calls are passed on to MPI: %s", anax_last_error());
    if (has_joined)
        anax_comm_destroy(shadow->comm);
    shadow->comm = NULL;
}

static struct shadow *make_shadow(MPI_Comm mpi)
{
    struct shadow *shadow = calloc(1, sizeof *shadow);
    if (!shadow) { /* the other ranks could not be told to pass the call on */
        complain("there is no memory left");
        PMPI_Abort(mpi, EXIT_FAILURE);
        return NULL;
    }
    int is_inter;
    shadow->mpi = mpi;
    PMPI_Comm_test_inter(mpi, &is_inter);
    PMPI_Comm_rank(mpi, &shadow->rank);
    PMPI_Comm_size(mpi, &shadow->size);
    if (!is_inter && shadow->size > 1)
        join(shadow);
    PMPI_Comm_set_attr(mpi, key, shadow);
    pthread_mutex_lock(&mutex);
    shadow->next = shadows;
    shadow->place = &shadows;
    if (shadows)
        shadows->place = &shadow->next;
    shadows = shadow;
    pthread_mutex_unlock(&mutex);
    if (mpi == MPI_COMM_WORLD)
        world_shadow = shadow;
    return shadow;
}

static int free_shadow(MPI_Comm mpi, int keyval, void *value, void *unused)
{
    struct shadow *shadow = value;
    (void)mpi, (void)keyval, (void)unused;
    pthread_mutex_lock(&mutex);
    *shadow->place = shadow->next;
    if (shadow->next)
        shadow->next->place = shadow->place;
    for (int collective = 0; collective < COLLECTIVES; collective++) {
        served_before[collective] += shadow->served[collective];
        passed_before[collective] += shadow->passed[collective];
    }
    pthread_mutex_unlock(&mutex);
    anax_comm_destroy(shadow->comm);
    free(shadow);
    return MPI_SUCCESS;
}

struct shadow *shadow_find(MPI_Comm mpi)
{
    struct shadow *shadow;
    int is_found;
    if (key == MPI_KEYVAL_INVALID || mpi == MPI_COMM_NULL ||
        PMPI_Comm_get_attr(mpi, key, &shadow, &is_found) != MPI_SUCCESS)
        return NULL;
    return is_found ? shadow : make_shadow(mpi);
}

int shadow_fail(const struct shadow *shadow, anax_status status)
{
    const int code = status == ANAX_ERR_ARGUMENT ? MPI_ERR_ARG : MPI_ERR_OTHER;
    complain("%s", anax_last_error());
    PMPI_Comm_call_errhandler(shadow->mpi, code);
    return code;
}

void shadows_start(void)
{
    PMPI_Comm_dup(MPI_COMM_WORLD, &quiet_comm); /* on MPI_COMM_SELF, MPICH would drive nothing */
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_shadow, &key, NULL);
}

void shadows_stop(uint64_t served[COLLECTIVES], uint64_t passed[COLLECTIVES])
{
    if (key == MPI_KEYVAL_INVALID)
        return;
    world_shadow = NULL;
    for (struct shadow *shadow = shadows, *next; shadow; shadow = next) {
        next = shadow->next;
        PMPI_Comm_delete_attr(shadow->mpi, key);
    }
    PMPI_Comm_free_keyval(&key);
    PMPI_Comm_free(&quiet_comm);
    for (int collective = 0; collective < COLLECTIVES; collective++) {
        served[collective] += served_before[collective];
        passed[collective] += passed_before[collective];
    }
}
