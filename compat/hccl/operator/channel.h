/* HCCL's channels. Each is one of Anax's user lanes to the peer.
 *
 * In strict mode a notify has the device's one bit beside its counter. The bit lies in a window of
 * the recording rank, which sets it; the peer clears it after each wait, with a write. */
#ifndef ANAX_HCCL_OPERATOR_CHANNEL_H
#define ANAX_HCCL_OPERATOR_CHANNEL_H

#include "comm/comm.h"
#include "operator/region.h"
#include "runtime/stream.h"

struct channel {
    struct comm *comm;
    anax_channel *native;
    uint32_t handle;
    int peer, lane;
    CommEngine engine;
    CommProtocol protocol;
    _Atomic uint32_t notify_count; /* the most that this end has asked for */
    uint32_t peer_notify_count;    /* that the peer asked for at first */
    atomic_bool is_open;
    char *peer_buffer;
    struct shown own_regions, peer_regions;
};

anax_status channel_check_notify(const struct channel *channel, uint32_t index, bool is_peers);
anax_status channel_record(const struct channel *channel, uint32_t index, struct stream *stream,
                           const char *site);
anax_status channel_wait(const struct channel *channel, uint32_t index, uint32_t seconds,
                         struct stream *stream, const char *site);

#endif
