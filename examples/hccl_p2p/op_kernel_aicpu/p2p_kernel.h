/* What the host side passes to the kernel. */
#ifndef P2P_KERNEL_H
#define P2P_KERNEL_H

#include <hccl/hccl_res.h>

enum { P2P_TIMEOUT_SECONDS = 1800 };

/* The notifies between the caller's stream and the operator's thread. */
enum { P2P_MAY_START, P2P_HAS_ENDED, P2P_STREAM_NOTIFIES };

/* Those of the channel. */
enum { P2P_PIECE_READY, P2P_PIECE_READ, P2P_CHANNEL_NOTIFIES };

/* All that reaches one peer. It lives in an engine context. */
struct p2p_link {
    ThreadHandle thread;
    ChannelHandle channel;
    uint32_t notify_ids[P2P_STREAM_NOTIFIES];
    void *own_buffer, *peer_buffer;
    uint64_t buffer_bytes;
};

struct p2p_call {
    char comm_name[COMM_NAME_MAX_LENGTH];
    const struct p2p_link *link;
    char *data;
    uint64_t bytes;
    int is_send;
};

#define P2P_TRY(call)                                                                              \
    do {                                                                                           \
        const HcclResult result = (HcclResult)(call);                                              \
        if (result != HCCL_SUCCESS)                                                                \
            return result;                                                                         \
    } while (0)

#endif
