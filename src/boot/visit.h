/* Visiting a desk (desk.h), on the caller's thread. ANAX_ERR_PEER means that the desk is gone. */
#ifndef ANAX_BOOT_VISIT_H
#define ANAX_BOOT_VISIT_H

#include "boot/handshake.h"

/* How long to wait, and what else ends a wait. */
struct patience {
    double timeout; /* seconds from the start of the visit, or ANAX_FOREVER */
    anax_status (*interrupt)(void *context); /* optional; called about every millisecond */
    void *context;
};

struct visit {
    int socket;
    int received_fd; /* -1 unless a reply brought one; take it, or visit_end closes it */
    struct patience patience;
    uint64_t deadline;
    bool was_interrupted;
};

/* Call visit_end whatever this returns. */
anax_status visit_begin(struct visit *visit, const struct pass *pass,
                        const struct patience *patience);
void visit_end(struct visit *visit);

/* `bytes` is at most MOST_REQUEST_BYTES. */
anax_status visit_send(struct visit *visit, uint32_t kind, const void *body, size_t bytes);

/* Reads a frame's header, or its body. */
anax_status visit_read(struct visit *visit, void *buffer, size_t bytes);

/* For whatever waits on a visit's behalf: how many milliseconds it may sleep at a time, and whether
 * it may go on afterwards. */
int visit_nap(const struct visit *visit);
anax_status visit_check_patience(struct visit *visit);

#endif
