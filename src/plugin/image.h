/* A library's bytes in sealed memory. Nobody can change them between their check and their use. */
#ifndef ANAX_PLUGIN_IMAGE_H
#define ANAX_PLUGIN_IMAGE_H

#include <anax/package.h>

/* Reads the file once, compares it with `expected` unless that is NULL, and loads it for good. The
 * same bytes from the same path give the same handle. Calls must not overlap. */
anax_status image_load(const char *path, const anax_manifest_file *expected, void **library);

#endif
