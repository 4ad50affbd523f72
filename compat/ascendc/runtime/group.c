#include "runtime/group.h"

#include <anax/comm.h>
#include <anax/window.h>
#include <stdlib.h>

static void group_free(void *data)
{
    struct group *group = data;
    pthread_mutex_lock(&group->mutex);
    while (group->users)
        pthread_cond_wait(&group->released, &group->mutex);
    pthread_mutex_unlock(&group->mutex);
    anax_comm_destroy(group->twin);
    free(group);
}

anax_status group_hold(HcclComm comm, struct group **group)
{
    static const char key;
    const anax_hccl_view *view;
    void *kept;
    if (anax_hccl_comm_view(comm, &view) != HCCL_SUCCESS)
        return ANAX_ERR_ARGUMENT;
    struct group *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a kernel's communicator");
    *made =
        (struct group){view, anax_comm_rank(view->comm), anax_comm_size(view->comm),
                       .mutex = PTHREAD_MUTEX_INITIALIZER, .released = PTHREAD_COND_INITIALIZER};
    const bool is_kept = anax_hccl_comm_attach(comm, &key, made, group_free, &kept) == HCCL_SUCCESS;
    if (!is_kept || kept != made)
        free(made);
    if (!is_kept)
        return ANAX_ERR_MEMORY;
    *group = kept;
    pthread_mutex_lock(&(*group)->mutex);
    (*group)->users++;
    pthread_mutex_unlock(&(*group)->mutex);
    return ANAX_OK;
}

void group_release(struct group *group)
{
    pthread_mutex_lock(&group->mutex);
    group->users--;
    pthread_cond_signal(&group->released);
    pthread_mutex_unlock(&group->mutex);
}

/* A subset, unlike a split, is no collective of its parent. */
static anax_status make_twin(struct group *group, anax_comm **twin)
{
    int *ranks = malloc((size_t)group->size * sizeof *ranks);
    if (!ranks)
        return OUT_OF_MEMORY("a list of ranks");
    for (int rank = 0; rank < group->size; rank++)
        ranks[rank] = rank;
    const anax_status status = anax_comm_subset(group->view->comm, ranks, group->size, NULL, twin);
    free(ranks);
    TRY(status);
    pthread_mutex_lock(&group->mutex);
    group->twin = *twin;
    pthread_mutex_unlock(&group->mutex);
    return ANAX_OK;
}

anax_status group_take_twin(struct group *group, anax_comm **twin)
{
    pthread_mutex_lock(&group->mutex);
    const bool is_taken = group->is_twin_taken;
    group->is_twin_taken = true;
    *twin = group->twin;
    pthread_mutex_unlock(&group->mutex);
    if (is_taken)
        return NOT_NOW("a kernel on another stream is running collectives on this communicator");
    anax_status status = *twin ? ANAX_OK : make_twin(group, twin);
    if (status == ANAX_OK) /* an abort may have come too early to reach the twin */
        status = anax_comm_status(group->view->comm);
    if (status == ANAX_OK)
        return ANAX_OK;
    group_return_twin(group);
    return status;
}

void group_return_twin(struct group *group)
{
    pthread_mutex_lock(&group->mutex);
    group->is_twin_taken = false;
    pthread_mutex_unlock(&group->mutex);
}

void group_abort(struct group *group, const char *reason)
{
    pthread_mutex_lock(&group->mutex);
    anax_comm_abort(group->view->comm, reason);
    if (group->twin)
        anax_comm_abort(group->twin, reason);
    pthread_mutex_unlock(&group->mutex);
}

size_t group_window_bytes(const struct group *group)
{
    return anax_window_bytes(group->view->window) / 2;
}

uint8_t *group_window(const struct group *group, uint32_t rank, bool is_in)
{
    void *buffer;
    if (rank >= (uint32_t)group->size ||
        anax_window_address(group->view->window, (int)rank, &buffer) != ANAX_OK)
        return NULL;
    return (uint8_t *)buffer + (is_in ? 0 : group_window_bytes(group));
}
