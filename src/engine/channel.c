#include "engine/channel.h"

#include "engine/journal.h"
#include "engine/remote.h"
#include "engine/signature.h"
#include "engine/virtual_channel.h"
#include "kernels/kernels.h"

#include <stdlib.h>

static bool leaves_host(const anax_comm *comm, int peer)
{
    const int *hosts = comm->roster->domain_of_rank[ANAX_LAYER_HOST];
    return hosts[peer] != hosts[comm->rank];
}

void channel_init(anax_channel *channel, anax_comm *comm, int peer, int lane)
{
    const struct transport *transport = comm->transport;
    *channel = (anax_channel){
        .comm = comm,
        .generation = comm->generation,
        .peer = peer,
        .lane = lane,
        .peer_bell = &comm->board->pages[peer].bell,
        .ring_bytes = leaves_host(comm, peer) && transport->remote_ring_bytes
                          ? transport->remote_ring_bytes
                          : transport->ring_bytes,
        .inbox = {.taken = counter_origin, .set_aside = LIST_INIT(channel->inbox.set_aside)},
        .outbox = {.posted = counter_origin, .known_taken = counter_origin},
    };
}

static anax_status connect_channel(anax_channel *channel)
{
    struct transport *transport = channel->comm->transport;
    const int lane = channel->lane - FIRST_LANE;
    if (!leaves_host(channel->comm, channel->peer) || !transport->fabric) {
        channel->quick = channel->comm;
        channel->lines_migrate = cpu_migrates_lines();
        return transport->ops->connect(transport, channel->peer, lane, &channel->in, &channel->out);
    }
    TRY(fabric_link(transport->fabric, channel->peer, &channel->link));
    return link_ports(channel->link, lane, &channel->in, &channel->out);
}

static anax_status open_locked(anax_comm *comm, int peer, int lane, anax_channel **channel)
{
    struct channel_group *group = load_relaxed(&comm->groups[peer / PEERS_PER_GROUP]);
    if (!group) {
        group = calloc(1, sizeof *group);
        if (!group)
            return OUT_OF_MEMORY("a channel");
        store_release(&comm->groups[peer / PEERS_PER_GROUP], group);
    }
    anax_channel *_Atomic *slot = &group->channels[peer % PEERS_PER_GROUP][lane - FIRST_LANE];
    anax_channel *made = load_relaxed(slot);
    if (!made) {
        made = calloc(1, sizeof *made + sizeof *made->notifies);
        if (!made)
            return OUT_OF_MEMORY("a channel");
        channel_init(made, comm, peer, lane);
        made->notifies = (struct notify_books *)(made + 1);
        const anax_status status = connect_channel(made);
        if (status != ANAX_OK) {
            free(made);
            return status;
        }
        store_release(slot, made);
    }
    *channel = made;
    return ANAX_OK;
}

static COLD anax_status open_channel(anax_comm *comm, int peer, int lane, anax_channel **channel)
{
    pthread_mutex_lock(&comm->mutex);
    const anax_status status = open_locked(comm, peer, lane, channel);
    pthread_mutex_unlock(&comm->mutex);
    return status;
}

anax_status anax_channel_get(anax_comm *comm, int peer, int lane, anax_channel **channel)
{
    TRY(check_comm(comm));
    TRY(check_rank(comm, "peer", peer));
    REQUIRE(channel);
    if (UNLIKELY(lane < FIRST_LANE || lane >= ANAX_USER_LANES))
        return REFUSE("the lane is %d, but yours are 0 to %d", lane, ANAX_USER_LANES - 1);
    if (UNLIKELY(comm->is_virtual))
        return virtual_channel_get(comm, peer, lane, channel);
    struct channel_group *group = load_acquire(&comm->groups[(unsigned)peer / PEERS_PER_GROUP]);
    anax_channel *found =
        group ? load_acquire(&group->channels[(unsigned)peer % PEERS_PER_GROUP][lane - FIRST_LANE])
              : NULL;
    if (UNLIKELY(!found))
        return open_channel(comm, peer, lane, channel);
    *channel = found;
    return ANAX_OK;
}

struct kept_letter *keep_letter(const struct letter *letter)
{
    struct kept_letter *kept = malloc(sizeof *kept + (letter->data ? letter->bytes : 0));
    if (!kept)
        return NULL;
    kept->letter = *letter;
    if (letter->data)
        kept->letter.data = memcpy(kept->data, letter->data, letter->bytes);
    return kept;
}

void free_letters(struct link *letters)
{
    for (struct link *link = letters->next, *next; link != letters; link = next) {
        next = link->next;
        free(link); /* it starts its block */
    }
}

static void close_channel(anax_channel *channel)
{
    if (channel)
        free_letters(&channel->inbox.set_aside);
    free(channel);
}

void channels_close(anax_comm *comm)
{
    if (comm->is_virtual) {
        virtual_channels_close(comm);
        return;
    }
    for (size_t i = 0; i < divide_up((size_t)comm->size, PEERS_PER_GROUP); i++) {
        struct channel_group *group = load_acquire(&comm->groups[i]);
        for (int peer = 0; group && peer < PEERS_PER_GROUP; peer++)
            for (int lane = 0; lane < LANES; lane++)
                close_channel(load_acquire(&group->channels[peer][lane]));
        free(group);
    }
}

int anax_channel_peer(const anax_channel *channel)
{
    return channel ? channel->peer : -1;
}

size_t anax_post_limit(const anax_comm *comm)
{
    return comm ? comm->post_limit : 0;
}

size_t anax_channel_post_limit(const anax_channel *channel)
{
    return channel ? channel->ring_bytes / POSTS_PER_RING : 0;
}

anax_status channel_await(anax_channel *channel, uint64_t call, const counter *word, uint64_t value,
                          double timeout, const char *awaited)
{
    if (!channel->link && spin_until(word, value))
        return ANAX_OK;
    struct wait wait = {word,
                        value,
                        channel->comm,
                        call,
                        channel->peer,
                        timeout == 0 ? channel->comm->manners.timeout : timeout,
                        .awaited = awaited};
    return await(&wait);
}

static ALWAYS_INLINE uint64_t record(anax_channel *channel, int index, const anax_stream *within)
{
    struct port_notify *notify = &channel->out->notifies[index];
    struct bell *bell = channel->peer_bell;
    const uint64_t number = ++channel->notifies->recorded[index], count = counter_origin + number;
    if (channel->lane == ANAX_LANE_COLLECTIVE)
        store_release(&notify->keys[number % NOTIFY_KEYS], within->key);
    store_release(&notify->count, count); /* publishes the stream's earlier tasks */
    bell_ring(bell);
    return number;
}

static NOINLINE anax_status record_remotely(struct task *task, uint64_t call, uint64_t key)
{
    anax_channel *channel = task->channel;
    task->number = ++channel->notifies->recorded[task->index];
    for (bool is_sent = false; !is_sent;) {
        struct hurdle hurdle = {0};
        const anax_status status = link_record(channel->link, channel->lane - FIRST_LANE,
                                               task->index, task->number, key, &hurdle);
        is_sent = !hurdle.word;
        TRY(remote_settle(channel->comm, call, channel->peer, status, &hurdle, NULL));
    }
    return ANAX_OK;
}

static anax_status run_record(struct task *task, anax_stream *within)
{
    const uint64_t call = call_within(within, task->comm);
    TRY(comm_health(task->comm, call));
    if (UNLIKELY(task->channel->link))
        return record_remotely(task, call, call == NOT_A_CALL ? 0 : within->key);
    task->number = record(task->channel, task->index, within);
    return ANAX_OK;
}

/* If not, the peer is in another call, or is just so far ahead that it has replaced the key. */
static ALWAYS_INLINE bool is_of_this_call(const anax_channel *channel, int index, uint64_t number,
                                          const anax_stream *within)
{
    return channel->lane != ANAX_LANE_COLLECTIVE ||
           load_acquire(&channel->in->notifies[index].keys[number % NOTIFY_KEYS]) == within->key;
}

static COLD anax_status check_foreign_record(anax_channel *channel, int index, uint64_t value)
{
    anax_comm *comm = channel->comm;
    TRY(signatures_compare(comm, channel->peer));
    if (load_acquire(&channel->in->notifies[index].count) >= value + NOTIFY_KEYS - 1)
        return ANAX_OK;
    return comm_fail(comm,
                     FAIL(ANAX_ERR_MISMATCH,
                          "rank %d met a record of notify %d that rank %d made in another call; on "
                          "the collective lane, wait for each record in the call that makes it",
                          comm->rank, index, channel->peer));
}

static anax_status run_wait(struct task *task, anax_stream *within)
{
    anax_channel *channel = task->channel;
    const counter *count = &channel->in->notifies[task->index].count;
    const uint64_t call = call_within(within, channel->comm);
    TRY(comm_health(channel->comm, call));
    task->number = task->consumes ? channel->notifies->consumed[task->index] + 1 : task->value;
    if (task->number == 0)
        return ANAX_OK;
    const uint64_t value = counter_origin + task->number;
    if (load_acquire(count) < value)
        TRY(channel_await(channel, call, count, value, task->timeout, "a notify"));
    if (task->consumes)
        channel->notifies->consumed[task->index]++;
    return is_of_this_call(channel, task->index, task->number, within)
               ? ANAX_OK
               : check_foreign_record(channel, task->index, value);
}

/* Within a host, a write has landed when its move ends. */
static anax_status run_flush(struct task *task, anax_stream *within)
{
    const uint64_t call = call_within(within, task->comm);
    TRY(comm_health(task->comm, call));
    return task->channel->link ? remote_flush(task->comm, call, task->channel->peer) : ANAX_OK;
}

static inline anax_status check_signal(const struct task *task, const anax_stream *stream)
{
    TRY(check_channel(task->channel, stream));
    TRY(check_notify_index(task->index));
    return LIKELY(task->timeout == 0) ? ANAX_OK : check_timeout(task->timeout);
}

static ALWAYS_INLINE anax_status issue(const char *name, const struct task_type *type,
                                       struct task *task, anax_stream *stream)
{
    CHECK_TASK_AT(name, stream, task->site, check_signal(task, stream));
    if (UNLIKELY(task->channel->twin) && type->kind != ANAX_TASK_FLUSH)
        CHECK_TASK_AT(name, stream, task->site, virtual_channel_open_notifies(task->channel));
    task->comm = task->channel->comm;
    return task_issue(type, task, stream);
}

static const struct task_type record_type = {ANAX_TASK_RECORD, .run = run_record};
static const struct task_type wait_type = {ANAX_TASK_WAIT, .run = run_wait};
static const struct task_type flush_type = {ANAX_TASK_FLUSH, .run = run_flush};

static NOINLINE anax_status issue_record(anax_channel *channel, int index, anax_stream *stream,
                                         const char *site)
{
    struct task task = {.site = site, .channel = channel, .index = index};
    return issue("anax_channel_record", &record_type, &task, stream);
}

anax_status anax_channel_record_at(anax_channel *channel, int index, anax_stream *stream,
                                   const char *site)
{
    if (UNLIKELY(!is_quick_on(channel, stream) || (unsigned)index >= ANAX_CHANNEL_NOTIFIES))
        return issue_record(channel, index, stream, site);
    const uint64_t number = record(channel, index, stream);
    if (UNLIKELY(stream->pen))
        journal_quick_record(channel, index, stream, site, number);
    return ANAX_OK;
}

static NOINLINE anax_status issue_wait(anax_channel *channel, int index, double timeout,
                                       anax_stream *stream, const char *site)
{
    struct task task = {
        .site = site, .channel = channel, .index = index, .timeout = timeout, .consumes = true};
    return issue("anax_channel_wait", &wait_type, &task, stream);
}

anax_status anax_channel_wait_at(anax_channel *channel, int index, double timeout,
                                 anax_stream *stream, const char *site)
{
    if (LIKELY(is_quick_on(channel, stream) && (unsigned)index < ANAX_CHANNEL_NOTIFIES &&
               timeout >= 0)) {
        const counter *count = &channel->in->notifies[index].count;
        const uint64_t number = channel->notifies->consumed[index] + 1,
                       value = counter_origin + number;
        if ((load_acquire(count) >= value || spin_until(count, value)) &&
            is_of_this_call(channel, index, number, stream)) {
            channel->notifies->consumed[index] = number;
            if (UNLIKELY(stream->pen))
                journal_quick_wait(channel, index, stream, site, number);
            return ANAX_OK;
        }
    }
    return issue_wait(channel, index, timeout, stream, site);
}

static anax_status check_counting_lane(const anax_channel *channel)
{
    if (channel && channel->lane == ANAX_LANE_COLLECTIVE)
        return REFUSE("on the collective lane every record must be consumed, or a later call would "
                      "meet it; use anax_channel_wait");
    return ANAX_OK;
}

anax_status anax_channel_wait_until_at(anax_channel *channel, int index, uint64_t value,
                                       double timeout, anax_stream *stream, const char *site)
{
    struct task task = {
        .site = site, .channel = channel, .index = index, .timeout = timeout, .value = value};
    CHECK_TASK_AT("anax_channel_wait_until", stream, site, check_counting_lane(channel));
    return issue("anax_channel_wait_until", &wait_type, &task, stream);
}

anax_status anax_channel_flush_at(anax_channel *channel, anax_stream *stream, const char *site)
{
    struct task task = {.site = site, .channel = channel};
    return issue("anax_channel_flush", &flush_type, &task, stream);
}
