/* ANAX_MPI_TRAFFIC: counting the bytes of point-to-point sends, between ranks of the world. */
#include "layer.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic uint64_t *sent; /* by destination; NULL unless counting */
static MPI_Group world_group;

struct persistent_send {
    MPI_Request request;
    int destination;
    uint64_t bytes;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *persistent_sends; /* a search tree */

void traffic_start(void)
{
    const char *path = getenv("ANAX_MPI_TRAFFIC");
    int is_wanted = path && *path, size;
    PMPI_Bcast(&is_wanted, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (!is_wanted)
        return;
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    PMPI_Comm_group(MPI_COMM_WORLD, &world_group);
    sent = calloc((size_t)size, sizeof *sent);
    if (!sent) {
        complain("there is no memory left to count traffic");
        PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static void write_row(FILE *file, int source, int size)
{
    for (int destination = 0; file && destination < size; destination++)
        if (sent[destination])
            fprintf(file, "%d,%d,%llu\n", source, destination,
                    (unsigned long long)sent[destination]);
}

/* Row by row, so that rank 0 never holds the whole matrix. */
static void write_matrix(int size)
{
    const char *path = getenv("ANAX_MPI_TRAFFIC");
    FILE *file = path ? fopen(path, "we") : NULL;
    int error = file ? 0 : errno;
    if (file)
        fputs("src,dst,bytes\n", file);
    write_row(file, 0, size);
    for (int source = 1; source < size; source++) {
        PMPI_Send(NULL, 0, MPI_BYTE, source, 0, private_world);
        PMPI_Recv((void *)sent, size, MPI_UINT64_T, source, 0, private_world, MPI_STATUS_IGNORE);
        write_row(file, source, size);
    }
    if (file && (ferror(file) | fclose(file)))
        error = errno ? errno : EIO;
    if (error)
        complain("cannot write the traffic matrix to %s: %s", path, strerror(error));
}

void traffic_stop(void)
{
    if (!sent)
        return;
    int rank, size;
    PMPI_Comm_rank(private_world, &rank);
    PMPI_Comm_size(private_world, &size);
    if (rank == 0) {
        write_matrix(size);
    } else {
        PMPI_Recv(NULL, 0, MPI_BYTE, 0, 0, private_world, MPI_STATUS_IGNORE);
        PMPI_Send((void *)sent, size, MPI_UINT64_T, 0, 0, private_world);
    }
    PMPI_Group_free(&world_group);
    tdestroy(persistent_sends, free);
    free((void *)sent);
    sent = NULL;
}

/* Negative for MPI_PROC_NULL and for a process of another world. */
static int rank_in_world(MPI_Comm comm, int rank)
{
    if (rank < 0 || comm == MPI_COMM_WORLD)
        return rank;
    MPI_Group group;
    int is_inter, found;
    PMPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
    PMPI_Group_translate_ranks(group, 1, &rank, world_group, &found);
    PMPI_Group_free(&group);
    return found == MPI_UNDEFINED ? -1 : found;
}

static struct persistent_send describe(MPI_Count count, MPI_Datatype type, int dest, MPI_Comm comm)
{
    MPI_Count element = 0;
    if (count) /* an MPI need not look at the datatype of an empty message */
        PMPI_Type_size_x(type, &element);
    return (struct persistent_send){MPI_REQUEST_NULL, rank_in_world(comm, dest),
                                    (uint64_t)count * (uint64_t)element};
}

static void add(const struct persistent_send *send)
{
    if (send->destination >= 0)
        sent[send->destination] += send->bytes;
}

/* Only what MPI has accepted is counted, so its arguments are good. */
int traffic_count(int result, MPI_Count count, MPI_Datatype type, int dest, MPI_Comm comm)
{
    if (sent && result == MPI_SUCCESS) {
        const struct persistent_send send = describe(count, type, dest, comm);
        add(&send);
    }
    return result;
}

static int compare_requests(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(MPI_Request)); /* it comes first */
}

int traffic_remember(int result, MPI_Count count, MPI_Datatype type, int dest, MPI_Comm comm,
                     const MPI_Request *request)
{
    struct persistent_send *send = sent && result == MPI_SUCCESS ? malloc(sizeof *send) : NULL;
    if (!send)
        return result;
    *send = describe(count, type, dest, comm);
    send->request = *request;
    pthread_mutex_lock(&mutex);
    struct persistent_send **kept = tsearch(send, &persistent_sends, compare_requests);
    if (!kept || *kept != send)
        free(send);
    pthread_mutex_unlock(&mutex);
    return result; // NOLINT(clang-analyzer-unix.Malloc): the tree has it
}

static void for_persistent(const MPI_Request *requests, int count, bool forgets)
{
    if (!sent || !requests)
        return;
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < count; i++) {
        struct persistent_send **found = tfind(&requests[i], &persistent_sends, compare_requests);
        struct persistent_send *send = found ? *found : NULL;
        if (send && forgets) {
            tdelete(send, &persistent_sends, compare_requests);
            free(send);
        } else if (send) {
            add(send);
        }
    }
    pthread_mutex_unlock(&mutex);
}

int MPI_Start(MPI_Request *request)
{
    for_persistent(request, 1, false);
    return PMPI_Start(request);
}

int MPI_Startall(int count, MPI_Request array_of_requests[])
{
    for_persistent(array_of_requests, count, false);
    return PMPI_Startall(count, array_of_requests);
}

int MPI_Request_free(MPI_Request *request)
{
    for_persistent(request, 1, true);
    return PMPI_Request_free(request);
}
