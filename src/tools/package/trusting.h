/* Edits the trust list and the trusted keys. Lines that are not concerned stay as they are. */
#ifndef ANAX_TOOLS_PACKAGE_TRUSTING_H
#define ANAX_TOOLS_PACKAGE_TRUSTING_H

#include "plugin/layout.h"

/* For an installed package, within change_home. */
anax_status trust_list_edit(const char *home, const anax_manifest *manifest, bool is_trusted);

#endif
