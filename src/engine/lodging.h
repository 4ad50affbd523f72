/* Working out, from what ranks say of themselves at start-up, who may share a host and who competes
 * for CPUs. Every rank comes to the same result. */
#ifndef ANAX_ENGINE_LODGING_H
#define ANAX_ENGINE_LODGING_H

#include "base/settings.h"
#include "engine/comm.h"
#include "topo/machine/locate.h"
#include "transport/network_options.h"

struct lodging {
    uint64_t kernel;
    uint64_t host;    /* a hint: only ranks with equal ones try to share memory */
    uint64_t machine; /* a digest of the model that ANAX_MACHINE names; 0 without one */
    struct network_place place;
    struct cpu_mask cpus;
    int32_t quota;
    int32_t is_crowded; /* by the ranks of its other communicators */
    struct seat seat;   /* filled in once the hosts are settled */
};

/* `parent` may be NULL. Ranks that are apart in it stay apart. `machine` is the one that the
 * settings name, or NULL. */
anax_status lodging_describe(int rank, const anax_comm *parent, const anax_machine *machine,
                             const struct settings *settings, const struct network_options *options,
                             struct lodging *own);

/* Numbers the hosts that the hints suggest. */
anax_status lodging_number_hosts(const struct lodging *all, int size, int *host_of_rank,
                                 int *hosts);

/* On success the roster owns `machine`, which may be NULL. */
anax_status lodging_make_roster(const struct lodging *all, int size, anax_machine *machine,
                                struct roster **roster);

#endif
