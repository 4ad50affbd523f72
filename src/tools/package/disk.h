/* Writing files so that they survive a crash, and the lock under which the home changes. */
#ifndef ANAX_TOOLS_PACKAGE_DISK_H
#define ANAX_TOOLS_PACKAGE_DISK_H

#include "plugin/layout.h"

/* Text or bytes that grow in memory. The stream points into this, so it must not move. */
struct draft {
    FILE *stream;
    struct bytes content;
};

anax_status draft_open(struct draft *draft);

/* The content is then the caller's to free, even after a failure. */
anax_status draft_close(struct draft *draft);

/* Refuses if the file exists. `mode` is reduced by the umask. */
anax_status create_file(const char *path, struct bytes content, mode_t mode);

/* In one step. A file that exists keeps its mode, and a link to it stays a link. */
anax_status replace_file(const char *path, struct bytes content, mode_t mode);

/* Makes the folders on the way to the file `path`. Past its first `settled` characters, a link is
 * refused. */
anax_status make_parents(const char *path, size_t settled);

/* Visits all under `root` but folders, by paths within it, and follows no link. */
anax_status walk_tree(const char *root, anax_status (*visit)(const char *path, void *context),
                      void *context);

/* As far as it can. Follows no link. */
void remove_tree(const char *path);
void sync_folder(const char *path);

/* Makes the home if need be, and calls `change` while no other process reads or changes it. */
anax_status change_home(anax_status (*change)(const char *home, const void *context),
                        const void *context);

#endif
