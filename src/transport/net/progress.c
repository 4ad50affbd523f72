#include "base/clock.h"
#include "base/process.h"
#include "transport/net/state.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Were the thread to listen while the rank polls, every message would wake it for nothing. So it
 * naps for as long as the rank keeps visiting. */
#define NAP MILLISECOND

/* A provider may need calling for what its descriptor does not show, such as a new connection. */
#define LONGEST_SLEEP (50 * MILLISECOND)

/* A slow link wakes the thread for every segment, and some descriptors are always readable. After
 * this many wake-ups in a row that complete nothing, it naps between them. */
enum { FALSE_ALARMS = 8, COMPLETIONS_PER_POLL = 16 };

/* Resetting a descriptor holds the lock, so it is done only after this long without traffic. */
#define IDLE_BEFORE_RESET (20 * MILLISECOND)

static void offer_receives(struct fabric *fabric)
{
    LIST_FOR_EACH (struct operation, receive, &fabric->idle_receives, link) {
        if (endpoint_receive(fabric->endpoint, &receive->transfer) != 0)
            return;
        list_remove(&receive->link);
    }
}

static void complete(struct fabric *fabric, const struct completion *completion)
{
    if (completion->has_data)
        write_arrived(fabric, completion->data);
    if (!completion->context)
        return;
    struct operation *operation = CONTAINER_OF(completion->context, struct operation, context);
    if (operation->kind != OPERATION_RECEIVE) {
        operation_completed(operation, completion->error);
        return;
    }
    if (!completion->has_data && !completion->error)
        packet_arrived(fabric, operation->transfer.buffer, completion->bytes);
    list_append(&fabric->idle_receives, &operation->link);
}

static void send_what_waits(struct fabric *fabric)
{
    LIST_FOR_EACH (struct peer_link, link, &fabric->busy_links, busy) {
        packet_seal(link, 0);
        backlog_issue(link);
    }
}

static bool advance(struct fabric *fabric)
{
    if (fabric->is_frozen)
        return false;
    struct completion completions[COMPLETIONS_PER_POLL];
    offer_receives(fabric);
    const int count = endpoint_poll(fabric->endpoint, completions, COMPLETIONS_PER_POLL);
    for (int i = 0; i < count; i++)
        complete(fabric, &completions[i]);
    const bool was_busy = !list_empty(&fabric->busy_links);
    send_what_waits(fabric);
    if (count || was_busy) {
        const struct transport *transport = fabric->transport;
        bell_ring(&transport->board->pages[transport->rank].bell);
    }
    return count > 0;
}

bool fabric_poll(struct fabric *fabric)
{
    if (!spin_try_lock(&fabric->lock)) {
        sched_yield(); /* the holder does the same work, and may need this core for it */
        return false;
    }
    const bool has_moved = advance(fabric);
    progress_note_visit(&fabric->progress, !list_empty(&fabric->busy_links));
    spin_unlock(&fabric->lock);
    return has_moved;
}

void progress_kick(struct progress *progress)
{
    progress->state = PROGRESS_AWAKE;
    eventfd_write(progress->kick, 1);
}

void fabric_hand_over(struct fabric *fabric)
{
    spin_lock(&fabric->lock);
    fabric->progress.was_visited = false;
    if (fabric->progress.state == PROGRESS_NAPPING)
        progress_kick(&fabric->progress);
    spin_unlock(&fabric->lock);
}

struct rest {
    uint64_t length;
    int descriptor; /* that ends it early, or -1 */
};

/* The thread's own memory. */
struct pace {
    uint64_t moved_at;
    uint64_t idle_at_reset;
    int false_alarms;
};

/* Where that does not help, it is tried ever more rarely. */
static void silence_false_alarms(struct fabric *fabric, struct pace *pace, uint64_t now)
{
    const uint64_t idle = now - pace->moved_at;
    if (pace->false_alarms < FALSE_ALARMS || fabric->is_frozen ||
        idle < IDLE_BEFORE_RESET + 2 * pace->idle_at_reset)
        return;
    endpoint_reset_descriptor(fabric->endpoint);
    pace->idle_at_reset = idle;
}

static struct rest plan_rest(struct fabric *fabric, const struct pace *pace, uint64_t now)
{
    struct progress *progress = &fabric->progress;
    const int descriptor = endpoint_descriptor(fabric->endpoint);
    const uint64_t backed_off = MIN((now - pace->moved_at) / 8, NAP);
    progress->state = PROGRESS_NAPPING;
    if (progress->was_visited || fabric->is_frozen)
        return (struct rest){fabric->is_frozen ? LONGEST_SLEEP : NAP, -1};
    if (descriptor < 0 || pace->false_alarms >= FALSE_ALARMS)
        return (struct rest){backed_off, -1};
    if (pace->moved_at == now || !endpoint_may_sleep(fabric->endpoint))
        return (struct rest){0, descriptor};
    if (!list_empty(&fabric->busy_links) || !list_empty(&fabric->idle_receives))
        return (struct rest){backed_off, descriptor};
    progress->state = PROGRESS_ASLEEP;
    return (struct rest){LONGEST_SLEEP, descriptor};
}

static void take_rest(const struct progress *progress, struct rest rest, struct pace *pace)
{
    struct pollfd ends[] = {{progress->kick, POLLIN, 0}, {rest.descriptor, POLLIN, 0}};
    const struct timespec length = to_timespec(rest.length);
    eventfd_t kicks;
    if (rest.length && ppoll(ends, LENGTH(ends), &length, NULL) > 0 && ends[0].revents)
        eventfd_read(progress->kick, &kicks);
    if (rest.descriptor >= 0)
        pace->false_alarms = ends[1].revents || !rest.length ? pace->false_alarms + 1 : 0;
    else if (pace->false_alarms >= FALSE_ALARMS)
        pace->false_alarms--; /* give it another chance */
}

static void *keep_moving(void *argument)
{
    struct fabric *fabric = argument;
    struct progress *progress = &fabric->progress;
    struct pace pace = {.moved_at = clock_now()};
    for (;;) {
        spin_lock(&fabric->lock);
        if (progress->is_stopping)
            break;
        const bool has_moved = advance(fabric);
        const uint64_t now = clock_now();
        if (has_moved || progress->was_visited)
            pace = (struct pace){.moved_at = now};
        silence_false_alarms(fabric, &pace, now);
        const struct rest rest = plan_rest(fabric, &pace, now);
        progress->was_visited = false;
        spin_unlock(&fabric->lock);
        take_rest(progress, rest, &pace);
    }
    spin_unlock(&fabric->lock);
    return NULL;
}

anax_status progress_start(struct fabric *fabric)
{
    struct progress *progress = &fabric->progress;
    for (int i = 0; i < fabric->traits.receives; i++) {
        struct operation *receive;
        TRY(pool_take(&fabric->packets, OPERATION_RECEIVE, NULL, &receive));
        receive->transfer.bytes = fabric->traits.packet_bytes;
        list_append(&fabric->idle_receives, &receive->link);
    }
    progress->kick = OPEN_DESCRIPTOR(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (progress->kick < 0)
        return FAIL_ERRNO("open an eventfd");
    const anax_status status = thread_start(&progress->thread, "anax-fabric", keep_moving, fabric);
    if (status != ANAX_OK)
        descriptor_close(&progress->kick);
    return status;
}

void progress_stop(struct fabric *fabric)
{
    struct progress *progress = &fabric->progress;
    if (progress->kick < 0)
        return;
    spin_lock(&fabric->lock);
    progress->is_stopping = true;
    progress_kick(progress);
    spin_unlock(&fabric->lock);
    pthread_join(progress->thread, NULL);
    descriptor_close(&progress->kick);
}
