#include "operator/channel.h"

#include "common/site.h"
#include "operator/engine.h"
#include "runtime/notify.h"

#include <anax/anax.h>
#include <hccl/hccl_res.h>
#include <stdlib.h>

#define DESCRIPTION_MARK 0x78616e61U

enum { MOST_PER_CALL = 1 << 20 };

/* Only a wait on a notify takes a timeout of its own, so a greeting comes with a record. */
enum { GREETING_NOTIFY = ANAX_CHANNEL_NOTIFIES - 1 };

struct greeting {
    int32_t engine, protocol;
    uint32_t notify_count, region_count;
};

struct channels {
    size_t count;
    struct channel **slots; /* for each peer and lane */
};

static void release_channels(void *data)
{
    struct channels *channels = data;
    for (size_t i = 0; i < channels->count; i++) {
        struct channel *channel = channels->slots[i];
        if (!channel)
            continue;
        handle_close(channel->handle);
        shown_free(&channel->own_regions);
        shown_free(&channel->peer_regions);
        free(channel);
    }
    free(channels->slots);
    free(channels);
}

static anax_status check_description(const struct comm *comm, const HcclChannelDesc *description)
{
    if (description->header.magicWord != DESCRIPTION_MARK)
        return REFUSE("it must start from HcclChannelDescInit");
    TRY(comm_check_rank(comm, "remoteRank", description->remoteRank));
    if (description->channelProtocol < COMM_PROTOCOL_HCCS ||
        description->channelProtocol > COMM_PROTOCOL_UB_MEM)
        return REFUSE("channelProtocol is %d, which is no protocol",
                      (int)description->channelProtocol);
    if (description->notifyNum > ANAX_CHANNEL_NOTIFIES)
        return REFUSE("notifyNum is %u, but a channel has at most %d notifies",
                      description->notifyNum, ANAX_CHANNEL_NOTIFIES);
    return regions_check(comm, description);
}

/* Greeting the peer waits for nothing: the lane's mailbox is still empty. */
static anax_status greet(struct channel *channel, const char *site)
{
    const struct comm *comm = channel->comm;
    const struct greeting greeting = {channel->engine, channel->protocol, channel->notify_count,
                                      channel->own_regions.count};
    TRY(anax_channel_get(comm->view.comm, channel->peer, channel->lane, &channel->native));
    TRY(anax_window_address(comm->view.window, channel->peer, (void **)&channel->peer_buffer));
    TRY(handle_open(KIND_CHANNEL, channel, &channel->handle));
    TRY(anax_post_at(channel->native, NULL, &greeting, sizeof greeting, NULL, site));
    TRY(shown_post(&channel->own_regions, channel->native, site));
    return anax_channel_record_at(channel->native, GREETING_NOTIFY, NULL, site);
}

static anax_status await_greeting(struct channel *channel, const char *site)
{
    const struct comm *comm = channel->comm;
    struct greeting theirs;
    const anax_status status =
        anax_channel_wait_at(channel->native, GREETING_NOTIFY, comm->connect_timeout, NULL, site);
    if (status != ANAX_OK)
        return FAIL(status, "rank %d must acquire the channel too, within HCCL_CONNECT_TIMEOUT: %s",
                    channel->peer, anax_last_error());
    TRY(anax_take_at(channel->native, NULL, &theirs, sizeof theirs, NULL, site));
    if (theirs.engine != channel->engine || theirs.protocol != channel->protocol)
        return FAIL(ANAX_ERR_MISMATCH,
                    "rank %d asks for engine %d with protocol %d, but rank %d for engine %d with "
                    "protocol %d",
                    comm->rank, channel->engine, channel->protocol, channel->peer, theirs.engine,
                    theirs.protocol);
    TRY(shown_take(comm, channel->native, theirs.region_count, &channel->peer_regions, site));
    channel->peer_notify_count = theirs.notify_count;
    channel->is_open = true;
    return ANAX_OK;
}

static anax_status find_slots_locked(struct comm *comm, struct channel ***slots)
{
    static const struct part part = {sizeof(struct channels), release_channels, 1};
    const size_t count = (size_t)comm->size * ANAX_USER_LANES;
    struct channels *channels;
    TRY(comm_part_locked(comm, &part, (void **)&channels));
    if (!channels->slots)
        channels->slots = calloc(count, sizeof(struct channel *));
    if (!channels->slots)
        return OUT_OF_MEMORY("the channels");
    channels->count = count;
    *slots = channels->slots;
    return ANAX_OK;
}

struct request {
    struct comm *comm;
    CommEngine engine;
    const char *site;
    struct channel **made; /* whose greetings this call awaits */
    size_t made_count;
};

static anax_status find_or_greet_locked(struct request *request, const HcclChannelDesc *description,
                                        ChannelHandle *handle)
{
    struct channel **slots;
    TRY(find_slots_locked(request->comm, &slots));
    slots += (size_t)description->remoteRank * ANAX_USER_LANES;
    int lane = 0;
    while (lane < ANAX_USER_LANES && slots[lane] &&
           (slots[lane]->engine != request->engine ||
            slots[lane]->protocol != description->channelProtocol))
        lane++;
    if (lane == ANAX_USER_LANES)
        return NOT_SUPPORTED("there are %d channels to rank %u already, which is the limit", lane,
                             description->remoteRank);
    struct channel *channel = slots[lane];
    if (!channel) {
        channel = slots[lane] = malloc(sizeof *channel);
        if (!channel)
            return OUT_OF_MEMORY("a channel");
        *channel = (struct channel){.comm = request->comm,
                                    .peer = (int)description->remoteRank,
                                    .lane = lane,
                                    .engine = request->engine,
                                    .protocol = description->channelProtocol,
                                    .notify_count = description->notifyNum};
        request->made[request->made_count++] = channel;
        TRY(shown_from(description, &channel->own_regions));
        TRY(greet(channel, request->site));
    }
    TRY(shown_check_has(&channel->own_regions, description));
    channel->notify_count = MAX(channel->notify_count, description->notifyNum);
    *handle = channel->handle;
    return ANAX_OK;
}

/* The order of the list does not matter: lanes are taken in the order of the protocols, and all
 * peers are greeted before any is awaited. */
static anax_status open_all(struct request *request, const HcclChannelDesc *descriptions,
                            uint32_t count, ChannelHandle *handles)
{
    anax_status status = ANAX_OK;
    pthread_mutex_lock(&request->comm->mutex);
    for (int protocol = COMM_PROTOCOL_HCCS; protocol <= COMM_PROTOCOL_UB_MEM; protocol++)
        for (uint32_t i = 0; i < count && status == ANAX_OK; i++)
            if (descriptions[i].channelProtocol == protocol)
                status = find_or_greet_locked(request, &descriptions[i], &handles[i]);
    pthread_mutex_unlock(&request->comm->mutex);
    for (size_t i = 0; i < request->made_count && status == ANAX_OK; i++)
        status = await_greeting(request->made[i], request->site);
    if (status != ANAX_OK && request->made_count) /* those peers count on their channels */
        anax_comm_abort(request->comm->view.comm, anax_last_error());
    return status;
}

static anax_status acquire(struct request *request, const HcclChannelDesc *channelDescs,
                           uint32_t count, ChannelHandle *channels)
{
    NEED(channelDescs);
    NEED(channels);
    TRY(engine_normalise(&request->engine));
    if (count == 0 || count > MOST_PER_CALL)
        return REFUSE("channelNum is %u, but must be 1 to %d", count, MOST_PER_CALL);
    for (uint32_t i = 0; i < count; i++) {
        const anax_status status = check_description(request->comm, &channelDescs[i]);
        if (status != ANAX_OK)
            return FAIL(status, "channelDescs[%u]: %s", i, anax_last_error());
    }
    TRY(anax_comm_status(request->comm->view.comm));
    request->made = calloc(count, sizeof(struct channel *));
    if (!request->made)
        return OUT_OF_MEMORY("the channels");
    const anax_status status = open_all(request, channelDescs, count, channels);
    free(request->made);
    return status;
}

HcclResult HcclChannelAcquire(HcclComm comm, CommEngine engine, const HcclChannelDesc *channelDescs,
                              uint32_t channelNum, ChannelHandle *channels)
{
    struct request request = {.engine = engine, .site = CALLER_SITE};
    HCCL_TRY(comm_find(comm, &request.comm));
    return HCCL_RESULT(acquire(&request, channelDescs, channelNum, channels));
}

HcclResult HcclChannelDescInit(HcclChannelDesc *channelDesc, uint32_t descNum)
{
    const EndpointDesc nowhere = {.protocol = COMM_PROTOCOL_RESERVED,
                                  .commAddr.type = COMM_ADDR_TYPE_RESERVED,
                                  .loc.locType = ENDPOINT_LOC_TYPE_RESERVED};
    if (!channelDesc)
        return HCCL_RESULT(FAIL(STATUS_NULL, "the argument `channelDesc` is NULL"));
    for (HcclChannelDesc *each = channelDesc; each < channelDesc + descNum; each++) {
        memset(each, 0, sizeof *each);
        each->header = (CommAbiHeader){1, DESCRIPTION_MARK, sizeof *each, 0};
        each->remoteRank = UINT32_MAX;
        each->channelProtocol = COMM_PROTOCOL_RESERVED;
        each->localEndpoint = each->remoteEndpoint = nowhere;
        each->roceAttr.queueNum = 1;
        each->roceAttr.retryCnt = 7;
        each->roceAttr.retryInterval = 20;
        each->roceAttr.tc = 132;
        each->roceAttr.sl = 4;
    }
    return HCCL_SUCCESS;
}

static anax_status give_buffer(const struct comm *comm, int rank, void **buffer, uint64_t *size)
{
    NEED(buffer);
    TRY(GIVE(size, anax_window_bytes(comm->view.window)));
    return anax_window_address(comm->view.window, rank, buffer);
}

HcclResult HcclGetHcclBuffer(HcclComm comm, void **buffer, uint64_t *size)
{
    struct comm *found;
    HCCL_TRY(comm_find(comm, &found));
    return HCCL_RESULT(give_buffer(found, found->rank, buffer, size));
}

static anax_status check_open(const struct channel *channel)
{
    return channel->is_open ? ANAX_OK : NOT_NOW("the channel is still waiting for its peer");
}

static anax_status find_in(HcclComm comm, ChannelHandle handle, const struct channel **channel)
{
    struct comm *owner;
    TRY(comm_find(comm, &owner));
    TRY(HANDLE_FIND(KIND_CHANNEL, handle, channel));
    if ((*channel)->comm != owner)
        return REFUSE("the channel belongs to another communicator");
    return ANAX_OK;
}

HcclResult HcclChannelGetHcclBuffer(HcclComm comm, ChannelHandle channel, void **buffer,
                                    uint64_t *size)
{
    const struct channel *found;
    HCCL_TRY(find_in(comm, channel, &found));
    return HCCL_RESULT(give_buffer(found->comm, found->peer, buffer, size));
}

HcclResult HcclChannelGetRemoteMems(HcclComm comm, ChannelHandle channel, uint32_t *memNum,
                                    CommMem **remoteMems, char ***memTags)
{
    const struct channel *found;
    HCCL_TRY(find_in(comm, channel, &found));
    HCCL_TRY(comm_check_350(found->comm));
    HCCL_TRY(check_open(found));
    HCCL_TRY(GIVE(remoteMems, found->peer_regions.memory));
    HCCL_TRY(GIVE(memTags, found->peer_regions.tags));
    return HCCL_RESULT(GIVE(memNum, found->peer_regions.count));
}

anax_status channel_check_notify(const struct channel *channel, uint32_t index, bool is_peers)
{
    TRY(check_open(channel));
    const uint32_t own = channel->notify_count;
    const uint32_t count = is_peers ? MAX(own, channel->peer_notify_count) : own;
    if (index >= count)
        return REFUSE("the notify is %u, but the channel was acquired with %u", index, count);
    return ANAX_OK;
}

/* The bit of the notify that `from` records for `to`. */
static anax_status find_bit(const struct channel *channel, int from, int to, uint32_t index,
                            char **bit)
{
    TRY(anax_window_address(channel->comm->notify_bits, from, (void **)bit));
    *bit += ((size_t)to * ANAX_USER_LANES + (size_t)channel->lane) * ANAX_CHANNEL_NOTIFIES + index;
    return ANAX_OK;
}

struct setting {
    char *bit;
    anax_comm *comm;
    int peer;
    uint32_t index;
    const char *site;
};

static int set_bit(void *arguments)
{
    const struct setting *setting = arguments;
    if (!__atomic_exchange_n(setting->bit, 1, __ATOMIC_ACQ_REL))
        return 0;
    error_format("notify %u of the channel to rank %d was recorded again at %s before its wait; a "
                 "device would lose that record",
                 setting->index, setting->peer, setting->site ? setting->site : "an unknown place");
    report("strict mode");
    anax_comm_abort(setting->comm, anax_last_error());
    return 1;
}

anax_status channel_record(const struct channel *channel, uint32_t index, struct stream *stream,
                           const char *site)
{
    const struct comm *comm = channel->comm;
    if (comm->view.strict) {
        struct setting setting = {NULL, comm->view.comm, channel->peer, index, site};
        TRY(anax_comm_status(comm->view.comm));
        TRY(find_bit(channel, comm->rank, channel->peer, index, &setting.bit));
        TRY(stream_call(stream, &(struct chore_spec){set_bit, &setting,
                                                     .head_bytes = sizeof setting, .site = site}));
    }
    return anax_channel_record_at(channel->native, (int)index, stream->native, site);
}

anax_status channel_wait(const struct channel *channel, uint32_t index, uint32_t seconds,
                         struct stream *stream, const char *site)
{
    static const char clear = 0;
    char *bit;
    TRY(anax_channel_wait_at(channel->native, (int)index, timeout_of(seconds), stream->native,
                             site));
    if (!channel->comm->view.strict)
        return ANAX_OK;
    TRY(find_bit(channel, channel->peer, channel->comm->rank, index, &bit));
    TRY(anax_write_at(channel->native, bit, &clear, sizeof clear, stream->native, site));
    /* The peer may learn of the wait through a third rank. */
    return anax_channel_flush_at(channel->native, stream->native, site);
}
