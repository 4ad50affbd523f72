/* Finding a desk on the caller's thread. The ways of a pass are tried side by side, since some may
 * lead nowhere and never say so. */
#ifndef ANAX_BOOT_SEARCH_H
#define ANAX_BOOT_SEARCH_H

#include "boot/visit.h"

/* Gives the visit a socket on which it has been admitted. A failure says what each way answered. */
anax_status search_for_desk(struct visit *visit, const struct pass *pass);

#endif
