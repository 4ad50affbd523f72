/* What the collectives keep for each communicator. */
#ifndef ANAX_COLL_STATE_H
#define ANAX_COLL_STATE_H

#include "coll/messages/lines.h"
#include "coll/network/workspace.h"
#include "coll/select.h"
#include "engine/comm.h"

struct coll_state {
    struct team team; /* all ranks; each call fills in the rest */
    anax_channel *channels[MOST_DIRECT];
    struct hierarchy *hierarchy;
    struct atlas *atlas;
    struct workspace workspace;
    struct lines lines;
    struct selector selector;
};

static inline struct coll_state *state_of(const anax_comm *comm)
{
    return comm->collectives;
}

/* Refuses a call for the reason in the last error. Inside an operator, that fails the operator. */
COLD anax_status refuse_call(const char *name, anax_status status, anax_stream *stream);

/* Gives a started communicator its state, from a `struct policy`. It does not communicate. */
anax_status state_equip(anax_comm *comm, const void *policy);

/* Does nothing for a communicator without state. */
void state_unequip(anax_comm *comm);

#endif
