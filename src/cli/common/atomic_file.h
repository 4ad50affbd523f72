/* Replaces a file in one step: a reader sees all of the old contents or all of the new. */
#ifndef ANAX_CLI_COMMON_ATOMIC_FILE_H
#define ANAX_CLI_COMMON_ATOMIC_FILE_H

#include <limits.h>
#include <stdio.h>

struct atomic_file {
    FILE *stream;
    char path[PATH_MAX];
    char draft_path[PATH_MAX + 8];
};

/* All of these end the process if the file cannot be written. */
void atomic_file_open(struct atomic_file *file, const char *path);
void atomic_file_commit(struct atomic_file *file);

/* Finds out before long work whether its result can be saved. Leaves nothing behind. */
void atomic_file_probe(const char *path);

#endif
