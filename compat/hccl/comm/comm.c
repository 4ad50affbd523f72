#include "comm/comm.h"

#include "comm/algorithms.h"
#include "comm/group.h"
#include "runtime/device.h"

#include <anax/anax.h>
#include <hccl/hccl_comm.h>
#include <stdlib.h>

/* The program's own attachments go first, since they may use the rest. */
enum { STAGE_OF_PROGRAM = -1 };

struct attachment {
    struct link link;
    const void *key;
    void *data;
    void (*release)(void *data);
    int stage;
};

/* What the ranks tell each other. */
struct card {
    struct seat seat;
    uint32_t buffer_megabytes, strict;
};

static struct {
    pthread_mutex_t mutex;
    struct link comms;
} all = {PTHREAD_MUTEX_INITIALIZER, LIST_INIT(all.comms)};

static void comm_free(struct comm *comm)
{
    LIST_FOR_EACH (struct attachment, attachment, &comm->attachments, link) {
        list_remove(&attachment->link);
        if (attachment->release)
            attachment->release(attachment->data);
        free(attachment);
    }
    handle_close(comm->handle);
    anax_comm_destroy(comm->view.comm);
    layers_free(&comm->layers);
    free(comm);
}

static anax_status compare_cards(const struct comm *comm, const struct card *cards)
{
    for (int rank = 1; rank < comm->size; rank++) {
        if (cards[rank].buffer_megabytes != cards->buffer_megabytes)
            return FAIL(ANAX_ERR_MISMATCH,
                        "the buffer size (HCCL_BUFFSIZE) is %u on rank 0, but %u on rank %d",
                        cards->buffer_megabytes, cards[rank].buffer_megabytes, rank);
        if (cards[rank].strict != cards->strict)
            return FAIL(ANAX_ERR_MISMATCH, "rank 0 and rank %d differ in ANAX_HCCL_STRICT", rank);
    }
    return ANAX_OK;
}

static anax_status swap_cards(struct comm *comm, const struct plan *plan)
{
    struct card *cards = calloc((size_t)comm->size, sizeof *cards);
    struct seat *seats = comm->layers.seats = calloc((size_t)comm->size, sizeof *seats);
    if (!cards || !seats) {
        free(cards);
        return OUT_OF_MEMORY("the table of ranks");
    }
    struct card *own = &cards[comm->rank];
    *own = (struct card){plan->seat, plan->options.buffer_megabytes, comm->view.strict};
    anax_status status = anax_allgather(comm->view.comm, own, cards, sizeof *own, ANAX_U8, NULL);
    if (status == ANAX_OK)
        status = compare_cards(comm, cards);
    for (int rank = 0; rank < comm->size; rank++)
        seats[rank] = cards[rank].seat;
    free(cards);
    return status;
}

/* The windows are made now, since that takes all ranks and their first use does not. */
static anax_status equip(struct comm *comm, const struct plan *plan)
{
    anax_hccl_view *view = &comm->view;
    TRY(swap_cards(comm, plan));
    TRY(layers_build(&comm->layers, view->comm));
    view->server_of_rank = comm->layers.layer[0].instance_of_rank;
    view->servers = (int)comm->layers.layer[0].instances;
    TRY(error_in(
        "the buffer (HCCL_BUFFSIZE)",
        anax_window_create(view->comm, 2 * MIB * plan->options.buffer_megabytes, &view->window)));
    if (view->strict)
        TRY(anax_window_create(view->comm,
                               (size_t)comm->size * ANAX_USER_LANES * ANAX_CHANNEL_NOTIFIES,
                               &comm->notify_bits));
    if (view->servers > 1)
        TRY(algorithms_apply(&plan->options.algorithms, plan->options.is_deterministic,
                             view->comm));
    return handle_open(KIND_COMM, comm, &comm->handle);
}

anax_status comm_adopt(anax_comm *native, const struct plan *plan, HcclComm *handle)
{
    struct comm *comm = malloc(sizeof *comm);
    if (!comm) {
        anax_comm_destroy(native);
        return OUT_OF_MEMORY("a communicator");
    }
    *comm = (struct comm){.view = {.comm = native,
                                   .name = comm->name,
                                   .device = plan->device,
                                   .strict = plan->options.strict,
                                   .timeout = plan->options.exec_timeout},
                          .rank = plan->rank,
                          .size = plan->size,
                          .connect_timeout = plan->options.connect_timeout,
                          .is_sub = plan->is_sub,
                          .mutex = PTHREAD_MUTEX_INITIALIZER,
                          .attachments = LIST_INIT(comm->attachments)};
    memcpy(comm->name, plan->options.name, sizeof comm->name);
    const anax_status status = equip(comm, plan);
    if (status != ANAX_OK) {
        struct failure failure;
        failure_capture(&failure, status);
        comm_free(comm);
        return failure_raise(&failure);
    }
    *handle = handle_as_pointer(comm->handle);
    pthread_mutex_lock(&all.mutex);
    list_append(&all.comms, &comm->link);
    pthread_mutex_unlock(&all.mutex);
    return ANAX_OK;
}

anax_status comm_check_name(const struct plan *plan)
{
    bool is_taken = false;
    pthread_mutex_lock(&all.mutex);
    LIST_FOR_EACH (struct comm, comm, &all.comms, link)
        is_taken |= comm->rank == plan->rank && comm->view.device == plan->device &&
                    strcmp(comm->name, plan->options.name) == 0;
    pthread_mutex_unlock(&all.mutex);
    if (is_taken)
        return REFUSE("rank %d of the communicator \"%s\" exists already; destroy it, or set "
                      "another hcclCommName",
                      plan->rank, plan->options.name);
    return ANAX_OK;
}

anax_status comm_destroy(HcclComm handle)
{
    struct comm *comm;
    TRY(comm_find(handle, &comm));
    pthread_mutex_lock(&all.mutex);
    const bool is_locked = comm->is_locked;
    if (!is_locked)
        list_remove(&comm->link);
    pthread_mutex_unlock(&all.mutex);
    if (is_locked)
        return NOT_NOW("it is locked by HcommAcquireComm; synchronise its kernels' streams first");
    comm_free(comm);
    return ANAX_OK;
}

/* Ranks may share a device, and then one whose lock is as wanted is preferred. */
static anax_status find_by_name_locked(const char *name, bool is_locked, struct comm **found)
{
    NEED(name);
    const int device = this_caller()->device;
    int best = -1, namesakes = 0;
    LIST_FOR_EACH (struct comm, comm, &all.comms, link) {
        if (strcmp(comm->name, name) != 0)
            continue;
        const int fit = 2 * (comm->view.device == device) + (comm->is_locked == is_locked);
        namesakes++;
        if (fit > best)
            best = fit, *found = comm;
    }
    if (best >= 2 || namesakes == 1)
        return ANAX_OK;
    return FAIL(STATUS_NOT_FOUND, "%s has no communicator named \"%.128s\"",
                namesakes ? "the caller's device" : "this process", name);
}

anax_status comm_set_locked(const char *name, bool is_locked, HcclComm *handle)
{
    struct comm *comm = NULL;
    pthread_mutex_lock(&all.mutex);
    anax_status status = find_by_name_locked(name, !is_locked, &comm);
    if (status == ANAX_OK && comm->is_locked == is_locked)
        status = NOT_NOW("\"%s\" is %s", name, is_locked ? "locked already" : "not locked");
    if (status == ANAX_OK) {
        comm->is_locked = is_locked;
        *handle = handle_as_pointer(comm->handle);
    }
    pthread_mutex_unlock(&all.mutex);
    return status;
}

void comm_unlock(struct comm *comm)
{
    pthread_mutex_lock(&all.mutex);
    comm->is_locked = false;
    pthread_mutex_unlock(&all.mutex);
}

anax_status comm_check_rank(const struct comm *comm, const char *role, uint32_t rank)
{
    if (LIKELY(rank < (uint32_t)comm->size))
        return ANAX_OK;
    return REFUSE("the %s is %u, but the ranks are 0 to %d", role, rank, comm->size - 1);
}

anax_status comm_check_350(const struct comm *comm)
{
    if (comm->view.strict)
        return NOT_SUPPORTED("strict mode: A%d does not have this call", comm->view.strict);
    return ANAX_OK;
}

static void *attached_locked(struct comm *comm, const void *key)
{
    LIST_FOR_EACH (struct attachment, attachment, &comm->attachments, link) {
        if (attachment->key == key)
            return attachment->data;
    }
    return NULL;
}

static anax_status attach_locked(struct comm *comm, struct attachment attachment)
{
    struct attachment *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a part of the communicator");
    *made = attachment;
    struct link *later = comm->attachments.next;
    while (later != &comm->attachments &&
           CONTAINER_OF(later, struct attachment, link)->stage < made->stage)
        later = later->next;
    list_append(later, &made->link);
    return ANAX_OK;
}

anax_status comm_part_locked(struct comm *comm, const struct part *part, void **data)
{
    *data = attached_locked(comm, part);
    if (*data)
        return ANAX_OK;
    *data = calloc(1, part->bytes);
    if (!*data)
        return OUT_OF_MEMORY("a part of the communicator");
    const anax_status status = attach_locked(
        comm, (struct attachment){
                  .key = part, .data = *data, .release = part->release, .stage = part->stage});
    if (status != ANAX_OK)
        free(*data);
    return status;
}

HcclResult anax_hccl_comm_attach(HcclComm comm, const void *key, void *data,
                                 void (*release)(void *data), void **kept)
{
    struct comm *found;
    anax_status status = ANAX_OK;
    HCCL_TRY(comm_find(comm, &found));
    HCCL_TRY(GIVE(kept, NULL));
    pthread_mutex_lock(&found->mutex);
    if (data && !attached_locked(found, key))
        status = attach_locked(
            found, (struct attachment){
                       .key = key, .data = data, .release = release, .stage = STAGE_OF_PROGRAM});
    *kept = attached_locked(found, key);
    pthread_mutex_unlock(&found->mutex);
    return HCCL_RESULT(status);
}

HcclResult anax_hccl_comm_find(const char *name, HcclComm *comm)
{
    struct comm *found = NULL;
    pthread_mutex_lock(&all.mutex);
    anax_status status = find_by_name_locked(name, false, &found);
    if (status == ANAX_OK)
        status = GIVE(comm, handle_as_pointer(found->handle));
    pthread_mutex_unlock(&all.mutex);
    return HCCL_RESULT(status);
}

HcclResult anax_hccl_comm_view(HcclComm comm, const anax_hccl_view **view)
{
    struct comm *found;
    HCCL_TRY(comm_find(comm, &found));
    return HCCL_RESULT(GIVE(view, &found->view));
}

HcclResult HcclCommDestroy(HcclComm comm)
{
    struct comm *found;
    HCCL_TRY(comm_find(comm, &found));
    return HCCL_RESULT(group_is_open() ? group_add_destroy(comm) : comm_destroy(comm));
}

HcclResult HcclGetRankId(HcclComm comm, uint32_t *rank)
{
    struct comm *found;
    HCCL_TRY(comm_find(comm, &found));
    return HCCL_RESULT(GIVE(rank, (uint32_t)found->rank));
}

HcclResult HcclGetRankSize(HcclComm comm, uint32_t *rankSize)
{
    struct comm *found;
    HCCL_TRY(comm_find(comm, &found));
    return HCCL_RESULT(GIVE(rankSize, (uint32_t)found->size));
}

HcclResult HcclGetCommName(HcclComm comm, char *commName)
{
    struct comm *found;
    HCCL_TRY(comm_find(comm, &found));
    HCCL_TRY(GIVE(commName, '\0'));
    memcpy(commName, found->name, strlen(found->name) + 1);
    return HCCL_SUCCESS;
}

HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult *asyncError)
{
    struct comm *found;
    HCCL_TRY(comm_find(comm, &found));
    return HCCL_RESULT(
        GIVE(asyncError, anax_comm_status(found->view.comm) ? HCCL_E_REMOTE : HCCL_SUCCESS));
}
