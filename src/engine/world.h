/* Virtual ranks: communicators that take turns on one thread. */
#ifndef ANAX_ENGINE_WORLD_H
#define ANAX_ENGINE_WORLD_H

#include "engine/comm.h"

#include <anax/record.h>

/* What the layer above adds to each communicator. */
struct outfitter {
    anax_status (*equip)(anax_comm *comm, const void *context);
    void (*unequip)(anax_comm *comm); /* does nothing if it is not equipped */
    const void *context;
};

/* The job's `size` has been checked. */
anax_status world_run(const anax_virtual_job *job, const struct manners *manners,
                      const struct outfitter *outfitter);

#endif
