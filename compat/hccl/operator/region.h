/* Registered memory. A channel's peer maps it, so it must be shareable and the peer on this host.
 */
#ifndef ANAX_HCCL_OPERATOR_REGION_H
#define ANAX_HCCL_OPERATOR_REGION_H

#include "comm/comm.h"

#include <anax/window.h>

/* Their descriptions fit the smallest post. */
enum { REGIONS_PER_CHANNEL = 24 };

/* What a peer is told about a region. */
struct region_card {
    anax_ref ref;
    uint64_t bytes;
    int32_t type;
    char tag[HCCL_OP_TAG_LEN_MAX + 1];
};

/* The regions that one end of a channel shows the other. */
struct shown {
    uint32_t count;
    struct region_card *cards;
    CommMem *memory; /* these two are for the peer's regions, with addresses of this process */
    char **tags;
};

anax_status regions_check(const struct comm *comm, const HcclChannelDesc *description);

/* These two take a description that has been checked. */
anax_status shown_from(const HcclChannelDesc *description, struct shown *shown);
anax_status shown_check_has(const struct shown *shown, const HcclChannelDesc *description);

/* Neither does anything for no regions. The second maps those that the first has posted. */
anax_status shown_post(const struct shown *shown, anax_channel *channel, const char *site);
anax_status shown_take(const struct comm *comm, anax_channel *channel, uint32_t count,
                       struct shown *shown, const char *site);

/* Whether the range lies within one of the peer's regions. */
bool shown_holds(const struct shown *shown, const void *address, size_t bytes);

void shown_free(struct shown *shown);

#endif
