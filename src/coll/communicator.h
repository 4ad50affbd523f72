/* Making and destroying communicators: the engine's rank, plus the state of the collectives. */
#ifndef ANAX_COLL_COMMUNICATOR_H
#define ANAX_COLL_COMMUNICATOR_H

#include "coll/state.h"
#include "engine/start.h"

/* A configuration with the settings filled in. It holds its tuning. */
struct recipe {
    struct settings settings;
    struct manners manners;
    struct policy policy;
    double start_timeout;
    const char *interface; /* NULL if none was asked for */
};

/* From `config`, or from the parent if that is NULL. */
anax_status recipe_inherit(const anax_comm *parent, const anax_config *config,
                           struct recipe *recipe);

/* Lets go of the recipe, and returns `status`. */
anax_status recipe_finish(struct recipe *recipe, anax_status status);

/* With a parent, a pass that has no secret gets it from the parent's (rendezvous_open_under). */
anax_status communicator_start(const struct invitation *invitation, const struct recipe *recipe,
                               anax_comm *parent, anax_comm **comm);

#endif
