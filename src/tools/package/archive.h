/* Files in memory, and the gzipped tar archives that hold them. Nothing here touches the disk, so a
 * hostile archive is refused before any of it is written. */
#ifndef ANAX_TOOLS_PACKAGE_ARCHIVE_H
#define ANAX_TOOLS_PACKAGE_ARCHIVE_H

#include "tools/package/disk.h"

struct member {
    char path[MOST_MEMBER_PATH_BYTES + 1];
    struct bytes content;
};

/* Starts as zeros. */
struct members {
    struct member *items;
    size_t count, bytes;
};

/* Takes over the content, even if it refuses the path or the size. */
anax_status members_add(struct members *members, const char *path, struct bytes content);
struct member *members_find(const struct members *members, const char *path);
void members_free(struct members *members);

anax_status tar_read(struct bytes archive, struct members *members);

/* Packs the members whose paths start with `folder`, without that. The caller frees the archive,
 * even after a failure. */
anax_status tar_write(const struct members *members, const char *folder, struct bytes *archive);

#endif
