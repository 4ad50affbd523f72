/* Where a rank is in the network, in a form that ranks can exchange and compare. */
#ifndef ANAX_TOPO_MACHINE_LOCATE_H
#define ANAX_TOPO_MACHINE_LOCATE_H

#include "base/settings.h"

#include <anax/machine.h>

/* Nearest first. */
enum network_level { LEVEL_ROUTER, LEVEL_CHASSIS, LEVEL_GROUP, NETWORK_LEVELS };

/* Plain bytes, without padding. Two ranks share a router, a chassis or a group if both know it and
 * their labels are equal. Labels mean nothing else. */
struct network_place {
    uint64_t label[NETWORK_LEVELS]; /* 0 if unknown */
};

/* `machine` is the one that the settings name, or NULL. `root` comes before the paths of the
 * system's files: "" but in tests. Fails only for a setting that is wrong. With no settings it
 * costs two failed open() calls and a getenv(). */
anax_status network_place_find(const anax_machine *machine, const struct settings *settings,
                               int job_rank, const char *host, const char *root,
                               struct network_place *place);

/* anax_locate, with such a `root`. */
anax_status location_find(const anax_machine *machine, const struct settings *settings, int rank,
                          const char *host, const char *root, anax_location *location);

#endif
