#include "boot/service.h"

#include "base/clock.h"
#include "boot/desk.h"
#include "boot/listener.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

enum { EVENTS_PER_TURN = 64, RETRY_ACCEPT_MS = 50, CHECK_STRANGERS_MS = 500 };

/* Generous, since an honest rank on a crowded host can be slow to get a turn. */
#define TIME_TO_PROVE (30 * SECOND)

struct service {
    struct token name;
    pthread_t thread;
    int users;
    int epoll;
    int stop; /* an eventfd */
    struct listener *listener;
    bool joined; /* another thread waits for this one to end */
};

static struct service *current;

static void service_free(struct service *service)
{
    descriptor_close(&service->stop);
    descriptor_close(&service->epoll);
    free(service);
}

/* One event at a time, under the lock, so that none can be for a watch that has gone. */
bool service_run_ready(void)
{
    const struct service *service = current;
    struct epoll_event event;
    int count = 0;
    while (count < EVENTS_PER_TURN && service == current &&
           epoll_wait(service->epoll, &event, 1, 0) == 1) {
        struct watch *watch = event.data.ptr;
        watch->on_ready(watch);
        count++;
    }
    return count > 0;
}

static void *serve(void *argument)
{
    struct service *service = argument;
    process_lock(LOCK_SERVICE);
    while (service == current) {
        strangers_drop_older(TIME_TO_PROVE);
        const int nap = listeners_resume()  ? RETRY_ACCEPT_MS
                        : strangers_count() ? CHECK_STRANGERS_MS
                                            : -1;
        struct pollfd ready[] = {{service->stop, POLLIN, 0}, {service->epoll, POLLIN, 0}};
        process_unlock(LOCK_SERVICE);
        poll(ready, LENGTH(ready), nap);
        process_lock(LOCK_SERVICE);
        if (service == current)
            service_run_ready();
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
    if (service->stop < 0)
        return FAIL_ERRNO("open the socket at which ranks meet");
    TRY(listener_open_local(&service->name, &service->listener));
    return thread_start(&service->thread, "anax-service", serve, service);
}

static anax_status start_service(void)
{
    struct service *service = malloc(sizeof *service);
    if (!service)
        return OUT_OF_MEMORY("the service thread");
    *service = (struct service){.epoll = -1, .stop = -1};
    current = service;
    const anax_status status = open_service(service);
    if (status != ANAX_OK) {
        listener_release(service->listener);
        service_free(service);
        current = NULL;
    }
    return status;
}

static void forget_service(void)
{
    free(current);
    current = NULL;
    listeners_forget();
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
    if (current && token_equal(&current->name, name) && listeners_are_starved()) {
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
    strangers_drop_older(0);
    listener_release(current->listener);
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

void service_watch_input(struct watch *watch, bool wanted)
{
    control(EPOLL_CTL_MOD, watch, wanted ? EPOLLIN : 0);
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
