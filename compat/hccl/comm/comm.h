/* An HCCL communicator: Anax's, with a name, a buffer, a rank graph and an operator's resources. */
#ifndef ANAX_HCCL_COMM_COMM_H
#define ANAX_HCCL_COMM_COMM_H

#include "base/list.h"
#include "comm/layers.h"
#include "comm/options.h"
#include "common/handle.h"

#include <anax/comm.h>
#include <pthread.h>

/* Of anax_send and anax_recv. */
enum { TAG_DATA = 0, TAG_READY = 1 };

struct comm {
    anax_hccl_view view;
    uint32_t handle;
    int rank, size;
    char name[COMM_NAME_MAX_LENGTH];
    double connect_timeout;
    bool is_sub;
    struct layers layers;
    anax_window *notify_bits; /* in strict mode; see operator/channel.h */

    struct link link; /* among all of the process; this and the next have that list's mutex */
    bool is_locked;

    pthread_mutex_t mutex; /* for the attachments, and for what they hold */
    struct link attachments;
};

/* What one rank brings to a new communicator. */
struct plan {
    struct options options;
    int rank, size, device;
    struct seat seat;
    bool is_sub;
};

/* Collective. It takes over `native`, also when it fails. */
anax_status comm_adopt(anax_comm *native, const struct plan *plan, HcclComm *handle);

/* Refuses a plan whose name and rank are taken in this process. */
anax_status comm_check_name(const struct plan *plan);

anax_status comm_destroy(HcclComm handle);

static inline anax_status comm_find(HcclComm handle, struct comm **comm)
{
    return HANDLE_FIND(KIND_COMM, handle, comm);
}

/* Locks or unlocks the communicator of that name on the caller's device. */
anax_status comm_set_locked(const char *name, bool is_locked, HcclComm *handle);
void comm_unlock(struct comm *comm);

anax_status comm_check_rank(const struct comm *comm, const char *role, uint32_t rank);

/* Refuses in strict mode what the vendor offers on Atlas 350 alone. */
anax_status comm_check_350(const struct comm *comm);

/* The parts of a communicator that other files own. */
struct part {
    size_t bytes;
    void (*release)(void *data); /* frees it too */
    int stage;                   /* parts of a lower one are released first */
};

/* With the mutex held: gives the part's data, which starts as zeros. */
anax_status comm_part_locked(struct comm *comm, const struct part *part, void **data);

#endif
