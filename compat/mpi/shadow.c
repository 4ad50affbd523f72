/* The shadow of an MPI communicator: an attribute, made by the first call that could be served. */
#include "layer.h"

#include <pthread.h>
#include <stdlib.h>

struct shadow *world_shadow;
_Atomic uint64_t passed_on[COLLECTIVES];

static int key = MPI_KEYVAL_INVALID;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for the following */
static struct shadow *shadows;
static uint64_t served_before[COLLECTIVES];

/* The communicators that this thread is freeing. One's attribute callbacks may free the next. */
static _Thread_local const struct freeing {
    MPI_Comm mpi;
    const struct freeing *outer;
} * freeing;

/* A process that was spawned, or connected to, may not have the preload. */
static bool is_within_world(MPI_Comm mpi)
{
    MPI_Group group, world, strangers;
    int count;
    PMPI_Comm_group(mpi, &group);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_difference(group, world, &strangers);
    PMPI_Group_size(strangers, &count);
    if (count)
        PMPI_Group_free(&strangers);
    PMPI_Group_free(&world);
    PMPI_Group_free(&group);
    return count == 0;
}

static bool can_have_shadow(MPI_Comm mpi)
{
    for (const struct freeing *each = freeing; each; each = each->outer)
        if (each->mpi == mpi)
            return false;
    int is_inter, size;
    PMPI_Comm_test_inter(mpi, &is_inter);
    PMPI_Comm_size(mpi, &size);
    return !is_inter && size > 1;
}

static struct shadow *make_shadow(MPI_Comm mpi)
{
    struct shadow *shadow = calloc(1, sizeof *shadow);
    if (!shadow) { /* the other ranks could not be told to pass the call on */
        complain("there is no memory left");
        PMPI_Abort(mpi, EXIT_FAILURE);
        return NULL;
    }
    shadow->mpi = mpi;
    PMPI_Comm_rank(mpi, &shadow->rank);
    PMPI_Comm_size(mpi, &shadow->size);
    if (mpi == MPI_COMM_WORLD || is_within_world(mpi))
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
    for (int collective = 0; collective < COLLECTIVES; collective++)
        served_before[collective] += shadow->served[collective];
    pthread_mutex_unlock(&mutex);
    leave(shadow, false);
    free(shadow);
    return MPI_SUCCESS;
}

/* False if the layer is not running, or `mpi` is no communicator. */
static bool look_up(MPI_Comm mpi, struct shadow **shadow)
{
    int is_found;
    if (key == MPI_KEYVAL_INVALID || mpi == MPI_COMM_NULL ||
        PMPI_Comm_get_attr(mpi, key, (void *)shadow, &is_found) != MPI_SUCCESS)
        return false;
    if (!is_found)
        *shadow = NULL;
    return true;
}

struct shadow *shadow_find(MPI_Comm mpi)
{
    struct shadow *shadow;
    if (!look_up(mpi, &shadow))
        return NULL;
    return shadow || !can_have_shadow(mpi) ? shadow : make_shadow(mpi);
}

/* The program's attribute callbacks may call collectives, before the shadow's has run on some ranks
 * and after it on others. So the shadow goes first, and those calls are passed on. */
static int free_comm(int (*free_in_mpi)(MPI_Comm *), MPI_Comm *comm)
{
    struct shadow *shadow;
    if (!comm || *comm == MPI_COMM_WORLD || !look_up(*comm, &shadow))
        return free_in_mpi(comm);
    if (shadow) {
        leave(shadow, true);
        PMPI_Comm_delete_attr(*comm, key);
    }
    const struct freeing this = {*comm, freeing};
    freeing = &this;
    const int result = free_in_mpi(comm);
    freeing = this.outer;
    return result;
}

int MPI_Comm_free(MPI_Comm *comm)
{
    return free_comm(PMPI_Comm_free, comm);
}

int MPI_Comm_disconnect(MPI_Comm *comm)
{
    return free_comm(PMPI_Comm_disconnect, comm);
}

int shadow_raise(const struct shadow *shadow, int code, const char *reason)
{
    complain("%s", reason);
    PMPI_Comm_call_errhandler(shadow->mpi, code);
    return code;
}

void shadows_start(void)
{
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_shadow, &key, NULL);
}

/* The shadows themselves stay for MPI to delete, with the communicators that the program kept. */
void shadows_stop(uint64_t served[COLLECTIVES])
{
    world_shadow = NULL;
    PMPI_Comm_free_keyval(&key);
    spares_stop();
    memcpy(served, served_before, sizeof served_before);
    for (struct shadow *shadow = shadows; shadow; shadow = shadow->next) {
        leave(shadow, false);
        for (int collective = 0; collective < COLLECTIVES; collective++)
            served[collective] += shadow->served[collective];
    }
}
