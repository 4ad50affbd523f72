#include "common/atomic_file.h"

#include "common/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static _Noreturn void abandon(const struct atomic_file *file)
{
    int error = errno;

    unlink(file->draft_path);
    fail("cannot write '%s': %s", file->path, strerror(error));
}

static mode_t mode_of_new_files(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return 0666 & ~mask;
}

void atomic_file_open(struct atomic_file *file, const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;

    /* Renaming would replace a device or a link itself, not what it leads to. */
    if (exists && !S_ISREG(old.st_mode))
        fail("cannot write '%s': it is not a regular file", path);
    if (!exists && (errno != ENOENT || !path[0]))
        fail("cannot write '%s': %s", path, strerror(errno));
    if (!realpath(path, file->path))
        snprintf(file->path, sizeof file->path, "%s", path);

    snprintf(file->draft_path, sizeof file->draft_path, "%s.XXXXXX", file->path);
    int fd = mkostemp(file->draft_path, O_CLOEXEC);
    if (fd < 0)
        fail("cannot write '%s': %s", path, strerror(errno));
    file->stream = fdopen(fd, "w");
    if (!file->stream || fchmod(fd, exists ? old.st_mode & 0777 : mode_of_new_files()) != 0)
        abandon(file);
}

void atomic_file_commit(struct atomic_file *file)
{
    if (fflush(file->stream) != 0 || ferror(file->stream) || fsync(fileno(file->stream)) != 0 ||
        fclose(file->stream) != 0 || rename(file->draft_path, file->path) != 0)
        abandon(file);
}

void atomic_file_probe(const char *path)
{
    struct atomic_file file;

    atomic_file_open(&file, path);
    fclose(file.stream);
    unlink(file.draft_path);
}
