#include "boot/service.h"

#include "base/clock.h"
#include "boot/desk.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

enum { EVENTS_PER_TURN = 64, RETRY_ACCEPT_MS = 50, CHECK_STRANGERS_MS = 500 };

struct service {
    struct token name;
    pthread_t thread;
    int users;
    int epoll;
    int stop; /* an eventfd */
    int listener;
    bool joined;    /* another thread waits for this one to end */
    bool accepting; /* false while connections wait that it has no descriptor for */
};

static struct service *current;

static void service_free(struct service *service)
{
    descriptor_close(&service->listener);
    descriptor_close(&service->stop);
    descriptor_close(&service->epoll);
    free(service);
}

/* accept4 fails for want of a descriptor even if nobody is calling. Leaves errno alone. */
static bool has_callers(const struct service *service)
{
    const int cause = errno;
    const bool is_ready = poll(&(struct pollfd){service->listener, POLLIN, 0}, 1, 0) > 0;
    errno = cause;
    return is_ready;
}

/* Returns false if connections wait that cannot be accepted for now. */
static bool accept_visitors(struct service *service)
{
    for (int i = 0; i < EVENTS_PER_TURN; i++) {
        const int fd =
            OPEN_DESCRIPTOR(accept4(service->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
        if (fd >= 0) {
            visitor_greet(fd);
        } else if (errno == EAGAIN || !has_callers(service)) {
            break;
        } else if (errno != ECONNABORTED && errno != EINTR) {
            desks_report_trouble(FAIL_ERRNO("accept a rank's connection"));
            return false;
        }
    }
    return true;
}

/* One event at a time, under the lock, so that none can be for a watch that has gone. */
static void run_watches(struct service *service)
{
    struct epoll_event event;
    for (int i = 0; i < EVENTS_PER_TURN && service == current; i++) {
        if (epoll_wait(service->epoll, &event, 1, 0) != 1)
            return;
        struct watch *watch = event.data.ptr;
        watch->on_ready(watch);
    }
}

static void *serve(void *argument)
{
    struct service *service = argument;
    process_lock(LOCK_SERVICE);
    while (service == current) {
        const bool has_strangers = visitors_drop_overdue(clock_now());
        struct pollfd ready[] = {{service->stop, POLLIN, 0},
                                 {service->epoll, POLLIN, 0},
                                 {service->accepting ? service->listener : -1, POLLIN, 0}};
        process_unlock(LOCK_SERVICE);
        poll(ready, LENGTH(ready),
             !service->accepting ? RETRY_ACCEPT_MS
             : has_strangers     ? CHECK_STRANGERS_MS
                                 : -1);
        process_lock(LOCK_SERVICE);
        run_watches(service);
        if (service == current && (ready[2].revents || !service->accepting))
            service->accepting = accept_visitors(service);
    }
    if (!service->joined) {
        pthread_detach(pthread_self());
        service_free(service);
    }
    process_unlock(LOCK_SERVICE);
    return NULL;
}

static anax_status open_service(struct service *service)
{
    TRY(random_fill(&service->name, sizeof service->name));
    service->epoll = OPEN_DESCRIPTOR(epoll_create1(EPOLL_CLOEXEC));
    if (service->epoll >= 0)
        service->stop = OPEN_DESCRIPTOR(eventfd(0, EFD_CLOEXEC));
    if (service->stop >= 0)
        service->listener = token_listen(&service->name);
    if (service->listener < 0)
        return FAIL_ERRNO("open the socket at which ranks meet");
    return thread_start(&service->thread, "anax-service", serve, service);
}

static anax_status start_service(void)
{
    struct service *service = malloc(sizeof *service);
    if (!service)
        return OUT_OF_MEMORY("the service thread");
    *service = (struct service){.epoll = -1, .stop = -1, .listener = -1, .accepting = true};
    const anax_status status = open_service(service);
    if (status == ANAX_OK)
        current = service;
    else
        service_free(service);
    return status;
}

static void forget_service(void)
{
    free(current);
    current = NULL;
    desks_forget();
}

anax_status service_acquire(struct token *name)
{
    process_on_fork(LOCK_SERVICE, forget_service);
    process_lock(LOCK_SERVICE);
    const anax_status status = current ? ANAX_OK : start_service();
    if (status == ANAX_OK) {
        service_retain_locked();
        *name = current->name;
    }
    process_unlock(LOCK_SERVICE);
    return status;
}

anax_status service_check(const struct token *name)
{
    anax_status status = ANAX_OK;
    process_lock(LOCK_SERVICE);
    if (current && !current->accepting && token_equal(&current->name, name)) {
        int probe = OPEN_DESCRIPTOR(eventfd(0, EFD_CLOEXEC)); /* the shortage may be over */
        if (probe < 0)
            status = FAIL_ERRNO("accept a rank's connection");
        descriptor_close(&probe);
    }
    process_unlock(LOCK_SERVICE);
    return status;
}

void service_retain_locked(void)
{
    current->users++;
}

void service_release_locked(void)
{
    if (--current->users > 0)
        return;
    visitors_drop_overdue(NEVER);
    eventfd_write(current->stop, 1);
    current = NULL;
}

void service_release(void)
{
    process_lock(LOCK_SERVICE);
    struct service *service = current;
    service_release_locked();
    const bool last = !current;
    service->joined = last;
    process_unlock(LOCK_SERVICE);
    if (last) {
        pthread_join(service->thread, NULL);
        service_free(service);
    }
}

static int control(int action, struct watch *watch, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.ptr = watch};
    return epoll_ctl(current->epoll, action, watch->fd, &event);
}

anax_status service_watch(struct watch *watch)
{
    return control(EPOLL_CTL_ADD, watch, EPOLLIN) ? FAIL_ERRNO("watch a connection") : ANAX_OK;
}

void service_watch_output(struct watch *watch, bool wanted)
{
    control(EPOLL_CTL_MOD, watch, wanted ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

void service_unwatch(struct watch *watch)
{
    if (watch->fd >= 0)
        control(EPOLL_CTL_DEL, watch, 0);
    descriptor_close(&watch->fd);
}
