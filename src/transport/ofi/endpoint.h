/* A reliable datagram endpoint of libfabric, with its differences between providers smoothed over.
 * It promises no order between operations. Calls on one endpoint must not overlap. */
#ifndef ANAX_TRANSPORT_OFI_ENDPOINT_H
#define ANAX_TRANSPORT_OFI_ENDPOINT_H

#include "transport/network_options.h"

#include <sys/socket.h>

struct endpoint;

struct endpoint_wishes {
    const char *provider;            /* "" for the best */
    const char *interface;           /* a list, in which a domain may be named; else the nearest */
    struct sockaddr_storage address; /* for a provider that runs over IP sockets */
    int turn; /* ranks of a host take turns over NICs that are equally near */
    struct network_options options;
};

struct endpoint_traits {
    char provider[32];
    size_t packet_bytes;      /* the largest message that is worth sending eagerly */
    size_t transfer_bytes;    /* the largest write or read */
    size_t inject_bytes;      /* see endpoint_inject */
    int receives;             /* how many to keep posted */
    bool needs_registration;  /* of local buffers too */
    bool has_completion_data; /* a write can tell its target that it has landed */
};

struct endpoint_name {
    unsigned char bytes[128];
};

/* How a peer addresses the start of some registered memory. */
struct remote_memory {
    uint64_t address, key;
};

struct registration {
    void *handle;
    void *descriptor;
    struct remote_memory remote;
};

/* Belongs to the provider while its operation is under way. */
struct context {
    void *internal[8];
};

struct transfer {
    uint64_t peer; /* from endpoint_add_peer */
    void *buffer;
    size_t bytes;
    void *descriptor;            /* of the buffer's registration, if it needs one */
    struct remote_memory remote; /* of a write or a read */
    uint32_t data;               /* that a write brings, if it can */
    struct context *context;
};

struct completion {
    struct context *context; /* NULL if nothing of ours was used */
    size_t bytes;            /* that a receive got */
    bool has_data;           /* a peer's write has landed */
    uint32_t data;
    int error; /* for endpoint_explain, or 0 */
};

/* The functions that start an operation return 0, this, or another error for endpoint_explain. */
enum { ENDPOINT_BUSY = -1 };

anax_status endpoint_open(const struct endpoint_wishes *wishes, struct endpoint_traits *traits,
                          struct endpoint_name *name, struct endpoint **endpoint);

/* First cancels all operations; then registrations can be undone; then the rest is freed. */
void endpoint_stop(struct endpoint *endpoint);
void endpoint_close(struct endpoint *endpoint);

anax_status endpoint_add_peer(struct endpoint *endpoint, const struct endpoint_name *name,
                              uint64_t *peer);

/* `is_exposed` lets peers read and write it, under a random key unless the provider picks one. */
anax_status endpoint_register(struct endpoint *endpoint, void *memory, size_t bytes,
                              bool is_exposed, struct registration *registration);

/* Zeros are allowed. */
void endpoint_deregister(struct registration *registration);

int endpoint_receive(struct endpoint *endpoint, const struct transfer *transfer);
int endpoint_send(struct endpoint *endpoint, const struct transfer *transfer);
int endpoint_read(struct endpoint *endpoint, const struct transfer *transfer);

/* A send that has no completion: the buffer is free on return. */
int endpoint_inject(struct endpoint *endpoint, const struct transfer *transfer);

/* Without completion data it completes only once it has landed. */
int endpoint_write(struct endpoint *endpoint, const struct transfer *transfer);

/* Makes progress, and returns how many completions it stored. */
int endpoint_poll(struct endpoint *endpoint, struct completion *completions, int most);

/* A descriptor that becomes readable when there is progress to make; -1 if there is none. */
int endpoint_descriptor(const struct endpoint *endpoint);

/* Whether it is safe to sleep on that descriptor now. */
bool endpoint_may_sleep(struct endpoint *endpoint);

/* For a descriptor that stays readable for nothing. It may block for a millisecond. */
void endpoint_reset_descriptor(struct endpoint *endpoint);

const char *endpoint_explain(int error);

#endif
