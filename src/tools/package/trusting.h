/* Edits the trust list and the trusted keys. Lines that are not concerned stay as they are. */
#ifndef ANAX_TOOLS_PACKAGE_TRUSTING_H
#define ANAX_TOOLS_PACKAGE_TRUSTING_H

#include "plugin/layout.h"

/* Within change_home: drops the entries that `old` needs and `next` does not, which would otherwise
 * vouch for the next package to have such a file. Either may be NULL. */
anax_status trust_list_prune(const char *home, const anax_manifest *old, const anax_manifest *next);

#endif
