/* The channels of virtual ranks, of which a job may have millions.
 *
 * A port takes pages, so a mailbox is a list instead, with the same rules for when it is full.
 * Ports are opened only for their notifies, on first use. */
#ifndef ANAX_ENGINE_VIRTUAL_CHANNEL_H
#define ANAX_ENGINE_VIRTUAL_CHANNEL_H

#include "engine/channel.h"

/* Opens both ends at once. */
anax_status virtual_channel_get(anax_comm *comm, int peer, int lane, anax_channel **channel);

/* Does nothing the second time. */
anax_status virtual_channel_open_notifies(anax_channel *channel);

/* Puts a copy in the peer's mailbox. */
anax_status virtual_channel_post(anax_channel *channel, struct letter letter);

/* The mailbox is not empty. */
const struct letter *virtual_channel_oldest(const anax_channel *channel);
void virtual_channel_drop_oldest(anax_channel *channel);

void virtual_channels_close(anax_comm *comm);

#endif
