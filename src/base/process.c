#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

unsigned process_generation;

static struct {
    _Alignas(LINE_PAIR) pthread_mutex_t mutex;
    void (*forget)(void);
} levels[LOCK_LEVELS];

static pthread_once_t prepared = PTHREAD_ONCE_INIT;

/* Indexed by descriptor. */
static bool *is_ours;
static size_t is_ours_length;

static void lock_all(void)
{
    for (int level = 0; level < LOCK_LEVELS; level++)
        pthread_mutex_lock(&levels[level].mutex);
}

static void unlock_all(void)
{
    for (int level = LOCK_LEVELS - 1; level >= 0; level--)
        pthread_mutex_unlock(&levels[level].mutex);
}

static void start_child(void)
{
    unlock_all();
    process_generation++;
    for (int level = 0; level < LOCK_LEVELS; level++)
        if (levels[level].forget)
            levels[level].forget();
    for (size_t fd = 0; fd < is_ours_length; fd++)
        if (is_ours[fd]) {
            is_ours[fd] = false;
            close((int)fd);
        }
}

static void prepare(void)
{
    for (int level = 0; level < LOCK_LEVELS; level++)
        pthread_mutex_init(&levels[level].mutex, NULL);
    pthread_atfork(lock_all, unlock_all, start_child);
}

void process_notice_forks(void)
{
    pthread_once(&prepared, prepare);
}

void process_lock(enum lock_level level)
{
    process_notice_forks();
    pthread_mutex_lock(&levels[level].mutex);
}

void process_unlock(enum lock_level level)
{
    pthread_mutex_unlock(&levels[level].mutex);
}

void process_on_fork(enum lock_level level, void (*forget)(void))
{
    process_lock(level);
    levels[level].forget = forget;
    process_unlock(level);
}

static bool make_room_for(size_t fd)
{
    if (fd < is_ours_length)
        return true;
    const size_t length = 2 * fd + 64;
    bool *grown = realloc(is_ours, length);
    if (!grown)
        return false;
    memset(grown + is_ours_length, 0, length - is_ours_length);
    is_ours = grown;
    is_ours_length = length;
    return true;
}

static int move_past_standard_streams(int fd)
{
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), cause = errno;
    close(fd);
    errno = cause;
    return moved;
}

int descriptor_adopt_and_unlock(int fd)
{
    if (fd >= 0 && fd <= STDERR_FILENO) /* or the program's output would go into it */
        fd = move_past_standard_streams(fd);
    int cause = errno;
    if (fd >= 0 && make_room_for((size_t)fd)) {
        is_ours[fd] = true;
    } else if (fd >= 0) {
        close(fd);
        fd = -1;
        cause = ENOMEM;
    }
    process_unlock(LOCK_DESCRIPTORS);
    errno = cause;
    return fd;
}

void descriptor_close(int *fd)
{
    if (*fd < 0)
        return;
    const int saved_errno = errno;
    process_lock(LOCK_DESCRIPTORS);
    is_ours[*fd] = false;
    close(*fd);
    process_unlock(LOCK_DESCRIPTORS);
    *fd = -1;
    errno = saved_errno;
}

struct birth {
    void *(*run)(void *);
    void *argument;
    sem_t is_running;
};

static void *announce_and_run(void *opaque)
{
    struct birth *birth = opaque;
    void *(*run)(void *) = birth->run;
    void *argument = birth->argument;
    sem_post(&birth->is_running);
    return run(argument);
}

anax_status thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    /* Faults stay deliverable: blocked, they would kill the process past its own handlers. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    /* A thread that is still starting may hold a lock of a sanitizer's allocator, which a child
     * that is forked meanwhile would wait for forever. */
    struct birth birth = {.run = run, .argument = argument};
    sem_init(&birth.is_running, 0, 0);
    const int cause = pthread_create(thread, NULL, announce_and_run, &birth);
    while (cause == 0 && sem_wait(&birth.is_running) != 0)
        continue;
    sem_destroy(&birth.is_running);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause) {
        errno = cause;
        return FAIL_ERRNO("start a thread");
    }
    pthread_setname_np(*thread, name);
    return ANAX_OK;
}
