#include "tools/package/disk.h"

#include <dirent.h>
#include <ftw.h>

anax_status draft_open(struct draft *draft)
{
    *draft = (struct draft){0};
    draft->stream = open_memstream(&draft->content.data, &draft->content.size);
    return draft->stream ? ANAX_OK : OUT_OF_MEMORY("a file");
}

anax_status draft_close(struct draft *draft)
{
    const bool has_failed = ferror(draft->stream);
    return fclose(draft->stream) != 0 || has_failed ? OUT_OF_MEMORY("a file") : ANAX_OK;
}

anax_status create_file(const char *path, struct bytes content, mode_t mode)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        return FAIL_FILE("create", path);
    anax_status status = ANAX_OK;
    if (!write_all(file, content) || fsync(file) != 0) {
        status = FAIL_FILE("write", path);
        unlink(path);
    }
    close(file);
    return status;
}

anax_status replace_file(const char *path, struct bytes content, mode_t mode)
{
    struct path target;
    struct stat old;
    const bool exists = realpath(path, target.chars) && stat(target.chars, &old) == 0;
    if (!exists)
        target = path_of("%s", path);
    else if (!S_ISREG(old.st_mode))
        return REFUSE("%s is not a regular file", path);
    const struct path draft = path_of("%s.%08x", target.chars, randombytes_random());
    TRY(create_file(draft.chars, content, mode));
    if ((exists && chmod(draft.chars, old.st_mode & 0777) != 0) ||
        rename(draft.chars, target.chars) != 0) {
        const anax_status status = FAIL_FILE("replace", path);
        unlink(draft.chars);
        return status;
    }
    sync_folder(folder_of(target.chars).chars);
    return ANAX_OK;
}

anax_status make_parents(const char *path, size_t settled)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        const size_t length = (size_t)(slash - path);
        const struct path folder = path_of("%.*s", (int)length, path);
        struct stat about;
        if ((length > settled ? lstat : stat)(folder.chars, &about) != 0) {
            if (mkdir(folder.chars, 0777) != 0 && errno != EEXIST)
                return FAIL_FILE("make the folder", folder.chars);
            sync_folder(folder_of(folder.chars).chars);
        } else if (!S_ISDIR(about.st_mode)) {
            return REFUSE("%s is a file or a link, and must be a folder", folder.chars);
        }
    }
    return ANAX_OK;
}

/* `within` is "" or ends with a slash. The length of a path bounds the depth. */
static anax_status walk(const char *root, const char *within,
                        anax_status (*visit)(const char *path, void *context), void *context)
{
    DIR *folder = opendir(PATH("%s/%s", root, within));
    if (!folder)
        return FAIL_FILE("read the folder", PATH("%s/%s", root, within));
    anax_status status = ANAX_OK;
    for (const struct dirent *entry; status == ANAX_OK && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        struct stat about;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        if (fstatat(dirfd(folder), name, &about, AT_SYMLINK_NOFOLLOW) != 0)
            status = FAIL_FILE("examine", name);
        else if (S_ISDIR(about.st_mode))
            status = walk(root, PATH("%s%s/", within, name), visit, context);
        else
            status = visit(PATH("%s%s", within, name), context);
    }
    closedir(folder);
    return status;
}

anax_status walk_tree(const char *root, anax_status (*visit)(const char *path, void *context),
                      void *context)
{
    return walk(root, "", visit, context);
}

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

void sync_folder(const char *path)
{
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

anax_status change_home(anax_status (*change)(const char *home, const void *context),
                        const void *context)
{
    const char *home;
    TRY(anax_package_home(&home));
    const struct path path = path_of("%s/" HOME_LOCK, home);
    const anax_status made = make_parents(path.chars, SIZE_MAX);
    const int lock = made == ANAX_OK ? open(path.chars, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (lock < 0)
        return FAIL(ANAX_ERR_SYSTEM,
                    "cannot write under %s (%s); set ANAX_PACKAGES to a folder that you may write, "
                    "and source set_env.sh again if you use it",
                    home, made == ANAX_OK ? strerror(errno) : anax_last_error());
    const anax_status status =
        lock_patiently(lock, LOCK_EX) ? change(home, context) : FAIL_FILE("lock", path.chars);
    close(lock);
    return status;
}
