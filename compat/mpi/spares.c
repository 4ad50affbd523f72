/* The Anax communicators of MPI ones that were freed lately. Some libraries duplicate a
 * communicator for each piece of work, and setting one up takes Anax a hundred times as long as it
 * takes MPI. */
#include "layer.h"

#include <pthread.h>

enum { MOST_SPARES = 4 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for the following */
static int count;
static struct spare {
    anax_comm *comm;
    int64_t serial;
    MPI_Group group;
} spares[MOST_SPARES]; /* the oldest first */

static struct spare remove_at(int index)
{
    const struct spare spare = spares[index];
    memmove(&spares[index], &spares[index + 1], (size_t)(--count - index) * sizeof spare);
    return spare;
}

static void destroy(struct spare spare)
{
    anax_comm_destroy(spare.comm);
    PMPI_Group_free(&spare.group);
}

void spares_keep(struct shadow *shadow)
{
    struct spare spare = {.comm = shadow->comm, .serial = shadow->serial}, oldest = {0};
    PMPI_Comm_group(shadow->mpi, &spare.group);
    shadow->comm = NULL;
    pthread_mutex_lock(&mutex);
    if (count == MOST_SPARES)
        oldest = remove_at(0);
    spares[count++] = spare;
    pthread_mutex_unlock(&mutex);
    if (oldest.comm)
        destroy(oldest);
}

void spares_take(struct shadow *shadow)
{
    MPI_Group group;
    PMPI_Comm_group(shadow->mpi, &group);
    pthread_mutex_lock(&mutex);
    for (int i = count - 1, likeness; i >= 0 && !shadow->comm; i--) {
        PMPI_Group_compare(group, spares[i].group, &likeness);
        if (likeness != MPI_IDENT)
            continue;
        struct spare spare = remove_at(i);
        shadow->comm = spare.comm;
        shadow->serial = spare.serial;
        PMPI_Group_free(&spare.group);
    }
    pthread_mutex_unlock(&mutex);
    PMPI_Group_free(&group);
}

void spares_stop(void)
{
    while (count)
        destroy(remove_at(0));
}
