/* Messages between two ranks.
 *
 * They match in call order per peer and tag, whatever their streams, and independently of
 * collectives. A send may wait until its receive is called. Unequal sizes in bytes are
 * ANAX_ERR_MISMATCH. Tags are 0 or more; there are no wildcards. */
#ifndef ANAX_MESSAGES_H
#define ANAX_MESSAGES_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

/* With tag 0. */
ANAX_API anax_status anax_send(anax_comm *comm, const void *buffer, size_t count, anax_dtype type,
                               int peer, anax_stream *stream);
ANAX_API anax_status anax_recv(anax_comm *comm, void *buffer, size_t count, anax_dtype type,
                               int peer, anax_stream *stream);

ANAX_API anax_status anax_send_tagged(anax_comm *comm, const void *buffer, size_t count,
                                      anax_dtype type, int peer, int tag, anax_stream *stream);
ANAX_API anax_status anax_recv_tagged(anax_comm *comm, void *buffer, size_t count, anax_dtype type,
                                      int peer, int tag, anax_stream *stream);

typedef enum anax_direction { ANAX_SEND = 0, ANAX_RECV = 1 } anax_direction;

typedef struct anax_message {
    anax_direction direction;
    anax_dtype type;
    void *buffer; /* only read by a send */
    size_t count;
    int peer; /* may be this rank */
    int tag;
} anax_message;

/* Runs all the messages at once, so no order of them can deadlock, and ends when all are done.
 * Peers may answer with a batch or with single calls. If one message is refused, none is sent. */
ANAX_API anax_status anax_send_recv_batch(anax_comm *comm, const anax_message *messages,
                                          size_t count, anax_stream *stream);

ANAX_END_DECLS

#endif
