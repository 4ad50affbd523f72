/* What the user has allowed to be loaded. It is read anew for each question. */
#ifndef ANAX_PLUGIN_TRUST_H
#define ANAX_PLUGIN_TRUST_H

#include "base/common.h"

anax_status trust_is_listed(const char *home, const char *file, bool *is_listed);

/* Whether the key `signer` is trusted or signatures are off. NULL stands for no signature. */
anax_status trust_accepts(const char *home, const char *signer, bool *is_accepted);

#endif
