#include "boot/listener.h"

#include "base/clock.h"
#include "boot/desk.h"
#include "boot/service.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum { ACCEPTS_PER_TURN = 64, MOST_STRANGERS = 256 };

/* How long a visitor may take to prove itself while others wait for its place. */
#define TIME_TO_PROVE_IN_A_CROWD (2 * SECOND)

struct listener {
    struct watch watch;
    struct link link;
    bool is_local, is_paused, is_starved;
    int users;
    struct address asked;
    uint16_t port;
};

static struct link listeners = LIST_INIT(listeners);

/* accept4 fails for want of a descriptor even if nobody is calling. Leaves errno alone. */
static bool has_callers(const struct listener *listener)
{
    const int cause = errno;
    const bool is_ready = poll(&(struct pollfd){listener->watch.fd, POLLIN, 0}, 1, 0) > 0;
    errno = cause;
    return is_ready;
}

static bool is_shortage(int cause)
{
    return cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == ENOBUFS;
}

static bool make_room(void)
{
    const int before = strangers_count();
    strangers_drop_older(TIME_TO_PROVE_IN_A_CROWD);
    return strangers_count() < before;
}

/* Returns false if connections wait that cannot be accepted for now. Strangers on the network can
 * neither use up the process's descriptors nor keep its own host's ranks waiting. */
static bool accept_visitors(struct listener *listener)
{
    listener->is_starved = false;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        if (!listener->is_local && strangers_count() >= MOST_STRANGERS && !make_room())
            return false;
        const int fd =
            OPEN_DESCRIPTOR(accept4(listener->watch.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
        const int cause = errno;
        if (fd >= 0) {
            visitor_greet(fd);
        } else if (cause == EAGAIN || !has_callers(listener)) {
            break;
        } else if (is_shortage(cause) && !make_room()) {
            listener->is_starved = strangers_count() == 0;
            return false;
        }
    }
    return true;
}

static void attend(struct listener *listener)
{
    const bool is_paused = !accept_visitors(listener);
    const int cause = errno;
    if (is_paused != listener->is_paused)
        service_watch_input(&listener->watch, !is_paused);
    listener->is_paused = is_paused;
    errno = cause;
    if (listener->is_starved) /* last, since a desk that closes may release the listener */
        desks_report_trouble(FAIL_ERRNO("accept a rank's connection"));
}

static void on_ready(struct watch *watch)
{
    attend(CONTAINER_OF(watch, struct listener, watch));
}

static anax_status adopt(int fd, struct listener **listener)
{
    struct listener *made = malloc(sizeof *made);
    if (!made) {
        descriptor_close(&fd);
        return OUT_OF_MEMORY("a listening socket");
    }
    *made = (struct listener){.watch = {fd, on_ready}, .users = 1};
    list_append(&listeners, &made->link);
    const anax_status status = service_watch(&made->watch);
    if (status == ANAX_OK)
        *listener = made;
    else
        listener_release(made);
    return status;
}

anax_status listener_open_local(const struct token *name, struct listener **listener)
{
    const int fd = token_listen(name);
    if (fd < 0)
        return FAIL_ERRNO("open the socket at which ranks meet");
    TRY(adopt(fd, listener));
    (*listener)->is_local = true;
    return ANAX_OK;
}

anax_status listener_acquire(struct address *address, struct listener **listener)
{
    LIST_FOR_EACH (struct listener, known, &listeners, link) {
        if (!known->is_local && memcmp(&known->asked, address, sizeof *address) == 0) {
            known->users++;
            address->port = known->port;
            *listener = known;
            return ANAX_OK;
        }
    }
    char action[sizeof "listen at " + sizeof(struct address_text)];
    snprintf(action, sizeof action, "listen at %s", address_text(address).chars);
    const int fd = address_listen(address);
    if (fd < 0)
        return FAIL_ERRNO(action);
    TRY(adopt(fd, listener));
    (*listener)->asked = *address;
    (*listener)->port = address->port = address_of_this_end(fd).port;
    return ANAX_OK;
}

void listener_release(struct listener *listener)
{
    if (!listener || --listener->users > 0)
        return;
    service_unwatch(&listener->watch);
    list_remove(&listener->link);
    free(listener);
}

static struct listener *first_paused(void)
{
    LIST_FOR_EACH (struct listener, listener, &listeners, link) {
        if (listener->is_paused)
            return listener;
    }
    return NULL;
}

/* One at a time and in turn, since attending to one may close others. */
bool listeners_resume(void)
{
    struct listener *listener = first_paused();
    if (!listener)
        return false;
    list_remove(&listener->link);
    list_append(&listeners, &listener->link);
    attend(listener);
    return first_paused() != NULL;
}

bool listeners_are_starved(void)
{
    LIST_FOR_EACH (struct listener, listener, &listeners, link) {
        if (listener->is_starved)
            return true;
    }
    return false;
}

void listeners_forget(void)
{
    LIST_FOR_EACH (struct listener, listener, &listeners, link) {
        free(listener);
    }
    list_init(&listeners);
}
