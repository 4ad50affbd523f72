/* Key files. Each is one line: its kind, its format and 32 bytes in hexadecimal digits. */
#ifndef ANAX_TOOLS_PACKAGE_KEYS_H
#define ANAX_TOOLS_PACKAGE_KEYS_H

#include "plugin/layout.h"

/* `given` is a public key's file, or its digits. */
anax_status public_key_read(const char *given, struct hex *key);

#endif
