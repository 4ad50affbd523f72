/* A package's file: a short script, the size and digest of an archive, and that archive. */
#ifndef ANAX_TOOLS_PACKAGE_RUN_FILE_H
#define ANAX_TOOLS_PACKAGE_RUN_FILE_H

#include "tools/package/archive.h"

#include <anax/tools/package.h>

#define MANIFEST_MEMBER "manifest"

/* Its members are the manifest's text and just the files that this lists, with their digests. */
struct package {
    struct members members;
    anax_manifest *manifest;
};

/* Reads a package's file, or an installed package by the path of its manifest. It needs
 * package_free, even after a failure. */
anax_status package_read(const char *path, struct package *package);
void package_free(struct package *package);

anax_status run_file_write(const char *path, const struct members *members);

#endif
