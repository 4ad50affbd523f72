/* Starting through the PMIx server of mpirun or srun. The library is loaded on first use. */
#ifndef ANAX_BOOT_PMIX_H
#define ANAX_BOOT_PMIX_H

#include "boot/invitation.h"

/* Collective over the launcher's job. */
anax_status invitation_through_pmix(struct invitation *invitation, const struct patience *patience);

#endif
