/* Send and receive, on the message lane. */
#ifndef ANAX_COLL_MESSAGES_MESSAGES_H
#define ANAX_COLL_MESSAGES_MESSAGES_H

#include "base/common.h"

#include <anax/messages.h>

/* Above the users' tags: a receiver's answers to a sender, and the library's own messages. */
#define TAG_ANSWER (UINT64_C(1) << 32)
#define TAG_RESERVED (UINT64_C(1) << 63)

anax_status check_message(const anax_comm *comm, const anax_message *message);

/* The message has been checked. */
anax_status launch_message(anax_comm *comm, const anax_message *message, anax_stream *stream);

#endif
