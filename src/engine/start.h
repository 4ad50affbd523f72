/* Starting and ending a real rank. */
#ifndef ANAX_ENGINE_START_H
#define ANAX_ENGINE_START_H

#include "boot/id.h"
#include "engine/comm.h"

enum { TERMS = 4 };

/* Something that all ranks must have in common. Unused terms are zeros. */
struct term {
    const char *name;
    uint64_t digest;
};

/* Reads the settings, and applies those that hold for the whole process. */
anax_status settings_apply(struct settings *settings);

/* `parent` may be NULL. If it fails, so does start-up: it alone can see a member die on its way.
 * That does not hold for a parent that is being shrunk. */
anax_status comm_start(const struct invitation *invitation, const struct manners *manners,
                       const struct term terms[TERMS], anax_comm *parent, anax_comm **comm);
void comm_end(anax_comm *comm);

/* The rank of this process that has a window which spans hosts. Refused if there are several. */
anax_status comm_of_window(const struct region *window, anax_comm **comm);

#endif
