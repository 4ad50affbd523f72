/* Desks: what the service thread offers to visitors that hold the right secret. Everything here
 * runs with LOCK_SERVICE held. */
#ifndef ANAX_BOOT_DESK_H
#define ANAX_BOOT_DESK_H

#include "base/list.h"
#include "boot/token.h"

struct packet;
struct visitor;

struct desk {
    struct pass pass;
    /* `body` is aligned for any type. Either of the first two may close the desk. */
    void (*on_frame)(struct desk *desk, struct visitor *visitor, uint32_t kind, const void *body,
                     size_t bytes);
    void (*on_leave)(struct desk *desk, struct visitor *visitor); /* optional */
    /* Optional: visitors cannot get in, for the reason in the last error. */
    void (*on_trouble)(struct desk *desk, anax_status status);
    struct link link;
};

/* The owner holds the service (service_acquire) for as long as the desk is open. */
void desk_open(struct desk *desk);

/* Its visitors still get the replies that they were given. No callback follows. */
void desk_close(struct desk *desk);

struct desk *desk_find(const struct token *name);

/* Never blocks. `fd`, unless -1, goes with a visitor's first reply. A visitor that cannot be
 * reached leaves a little later. */
void visitor_reply(struct visitor *visitor, uint32_t kind, const void *body, size_t bytes, int fd);

/* The same for a packet (connection.h), of which many visitors can share one copy. */
void visitor_send(struct visitor *visitor, struct packet *packet);

/* A place for the desk's own use, NULL at first. */
void **visitor_note(struct visitor *visitor);

int visitor_socket(const struct visitor *visitor);

/* ---- For the service thread ---- */

void visitor_greet(int fd);

/* Strangers are visitors that have yet to prove themselves. */
int strangers_count(void);
void strangers_drop_older(uint64_t age);

void desks_report_trouble(anax_status status);
void desks_forget(void);

#endif
