/* Installing and removing. A vendor's packages share one folder, so its next state is put together
 * beside it, from links to the files that stay, and then the two folders change places. */
#include "tools/package/run_file.h"
#include "tools/package/trusting.h"

#include <sys/utsname.h>

#define SCRIPT "scripts/install.sh"

/* Under the home. A draft is of no use once its process has gone. */
#define DRAFT "opp/.draft"
#define SET_ASIDE "opp/.set_aside"

static char script[] = "#!/bin/sh\n"
                       "# Installs this vendor's packages elsewhere: install.sh --home FOLDER\n"
                       "for manifest in \"$(dirname -- \"$0\")\"/../" MANIFESTS "*; do\n"
                       "    anax op install \"$@\" -- \"$manifest\" || exit\n"
                       "done\n";

struct change {
    const char *vendor, *name;
    const struct package *package; /* NULL to remove */
    bool is_forced;
};

struct work {
    const struct change *change;
    struct path folder, draft, manifest_path;
    anax_manifest *old; /* NULL if there is none, or it is damaged */
    bool may_overwrite; /* files that no sound manifest lists */
    bool has_others;
};

/* Packages share no file, so one can be replaced or removed without a look at the others. */
static anax_status check_others(struct work *work)
{
    const struct change *change = work->change;
    const anax_manifest *manifest = change->package ? change->package->manifest : NULL;
    glob_t found = find_files(work->folder.chars, MANIFESTS "*" MANIFEST_SUFFIX);
    anax_status status = ANAX_OK;
    for (size_t i = 0; i < found.gl_pathc && status == ANAX_OK; i++) {
        const struct path name = package_name_of(found.gl_pathv[i]);
        const anax_manifest_file *file;
        anax_manifest *other;
        if (strcmp(name.chars, change->name) == 0)
            continue;
        work->has_others = true;
        if (anax_manifest_open(change->vendor, name.chars, &other) != ANAX_OK)
            continue;
        for (int j = 0; (file = anax_manifest_get_file(manifest, j)); j++)
            if (manifest_find(other, file->path))
                status = REFUSE("%s belongs to the package %s/%s; remove that first", file->path,
                                change->vendor, name.chars);
        anax_manifest_destroy(other);
    }
    globfree(&found);
    return status;
}

static anax_status add_file(const struct work *work, const char *path, struct bytes content,
                            mode_t mode)
{
    const struct path to = path_of("%s/%s", work->draft.chars, path);
    TRY(make_parents(to.chars, strlen(work->draft.chars)));
    TRY(create_file(to.chars, content, mode));
    sync_folder(folder_of(to.chars).chars);
    return ANAX_OK;
}

static anax_status keep_file(const char *path, void *context)
{
    const struct work *work = context;
    const struct package *package = work->change->package;
    if (manifest_find(work->old, path) || strcmp(path, work->manifest_path.chars) == 0 ||
        strcmp(path, SCRIPT) == 0)
        return ANAX_OK;
    const struct path from = path_of("%s/%s", work->folder.chars, path);
    const struct path to = path_of("%s/%s", work->draft.chars, path);
    if (package && manifest_find(package->manifest, path))
        return work->may_overwrite
                   ? ANAX_OK
                   : REFUSE("%s belongs to no package; --force replaces it", from.chars);
    TRY(make_parents(to.chars, strlen(work->draft.chars)));
    if (link(from.chars, to.chars) == 0) {
        sync_folder(folder_of(to.chars).chars);
        return ANAX_OK;
    }
    /* Another user's file, or a file system without links. */
    struct bytes content;
    struct stat about;
    if (stat(from.chars, &about) != 0)
        return FAIL_FILE("keep", from.chars);
    TRY(read_file(from.chars, MOST_PACKAGE_BYTES, &content));
    const anax_status status = add_file(work, path, content, about.st_mode & 0777);
    free(content.data);
    return status;
}

static anax_status fill_draft(struct work *work)
{
    const struct package *package = work->change->package;
    struct stat about;
    if (mkdir(work->draft.chars, 0777) != 0)
        return FAIL_FILE("make the folder", work->draft.chars);
    if (lstat(work->folder.chars, &about) == 0) {
        if (!S_ISDIR(about.st_mode))
            return REFUSE("%s is a file or a link, and must be a folder", work->folder.chars);
        chmod(work->draft.chars, (about.st_mode & 07777) | S_IRWXU);
        TRY(walk_tree(work->folder.chars, keep_file, work));
    }
    for (size_t i = 0; package && i < package->members.count; i++) {
        const struct member *member = &package->members.items[i];
        const bool is_manifest = strcmp(member->path, MANIFEST_MEMBER) == 0;
        TRY(add_file(work, is_manifest ? work->manifest_path.chars : member->path, member->content,
                     0644));
    }
    if (package || work->has_others)
        TRY(add_file(work, SCRIPT, (struct bytes){script, sizeof script - 1}, 0755));
    sync_folder(work->draft.chars);
    return ANAX_OK;
}

/* Undoes a swap in two steps that was cut off between them, and clears up after a whole one. */
static void put_back(const char *home)
{
    glob_t found = find_files(home, SET_ASIDE "/*");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const struct path folder = vendor_folder(home, file_name_of(found.gl_pathv[i]));
        if (is_absent(folder.chars))
            rename(found.gl_pathv[i], folder.chars);
        else
            remove_tree(found.gl_pathv[i]);
    }
    globfree(&found);
    rmdir(PATH("%s/" SET_ASIDE, home));
}

static anax_status swap(const char *home, const struct work *work)
{
    const char *draft = work->draft.chars, *folder = work->folder.chars;
    if (is_absent(folder))
        return rename(draft, folder) == 0 ? ANAX_OK : FAIL_FILE("create", folder);
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, folder, RENAME_EXCHANGE) == 0)
        return ANAX_OK;
    if (errno != EINVAL && errno != ENOSYS)
        return FAIL_FILE("replace", folder);
    /* NFS cannot exchange. The lock keeps the loader from seeing the gap. */
    const struct path aside = path_of("%s/" SET_ASIDE "/%s", home, work->change->vendor);
    TRY(make_parents(aside.chars, SIZE_MAX));
    const anax_status status = rename(folder, aside.chars) == 0 && rename(draft, folder) == 0
                                   ? ANAX_OK
                                   : FAIL_FILE("replace", folder);
    put_back(home);
    return status;
}

static anax_status open_old(struct work *work)
{
    const struct change *change = work->change;
    const bool is_new = is_absent(PATH("%s/%s", work->folder.chars, work->manifest_path.chars));
    const anax_status status = anax_manifest_open(change->vendor, change->name, &work->old);
    if (!change->package) {
        if (status != ANAX_OK && !is_new)
            return FAIL(status, "%s; its files are unknown, so install it again first",
                        anax_last_error());
        return status;
    }
    work->may_overwrite = change->is_forced || (!is_new && !work->old);
    /* Whoever alters a package can also strip or replace its signature. */
    if (work->old && !change->is_forced && anax_manifest_check_signer(work->old) == ANAX_OK &&
        anax_manifest_check_signer(change->package->manifest) != ANAX_OK)
        return REFUSE("the installed %s/%s has a trusted signature, so only --force replaces it "
                      "with this one: %s",
                      change->vendor, change->name, anax_last_error());
    return ANAX_OK;
}

static anax_status carry_out(const char *home, struct work *work)
{
    const struct package *package = work->change->package;
    TRY(open_old(work));
    TRY(check_others(work));
    TRY(make_parents(work->folder.chars, SIZE_MAX));
    TRY(fill_draft(work));
    if (!package)
        TRY(trust_list_prune(home, work->old, NULL));
    TRY(swap(home, work));
    rmdir(work->folder.chars); /* if nothing is left */
    sync_folder(PATH("%s/" VENDORS, home));
    if (!package)
        return ANAX_OK;
    /* Only now, since the old version must still load after an install that was cut off. */
    return error_in("it is installed, but the old version's entries stay in the trust list",
                    trust_list_prune(home, work->old, package->manifest));
}

static anax_status change_vendor(const char *home, const void *context)
{
    const struct change *change = context;
    struct work work = {.change = change,
                        .folder = vendor_folder(home, change->vendor),
                        .draft = path_of("%s/" DRAFT, home),
                        .manifest_path = path_of(MANIFESTS "%s" MANIFEST_SUFFIX, change->name)};
    put_back(home);
    remove_tree(work.draft.chars);
    const anax_status status = carry_out(home, &work);
    remove_tree(work.draft.chars);
    anax_manifest_destroy(work.old);
    return status;
}

static anax_status install(const struct package *package, uint32_t flags)
{
    const anax_manifest *manifest = package->manifest;
    struct utsname system;
    uname(&system);
    if (strcmp(manifest->machine, system.machine) != 0)
        return REFUSE("the package was built for %s, and this machine is %s", manifest->machine,
                      system.machine);
    return change_home(change_vendor, &(struct change){manifest->vendor, manifest->name, package,
                                                       flags & ANAX_INSTALL_FORCE});
}

anax_status anax_package_install(const char *file, uint32_t flags, anax_manifest **installed)
{
    if (installed)
        *installed = NULL;
    if (flags & ~ANAX_INSTALL_FORCE)
        return REFUSE("the install has unknown flags %#x", flags);
    struct package package;
    anax_status status = package_read(file, &package);
    if (status == ANAX_OK)
        status = install(&package, flags);
    if (status == ANAX_OK && installed) {
        *installed = package.manifest;
        package.manifest = NULL;
    }
    package_free(&package);
    return status;
}

anax_status anax_package_remove(const char *vendor, const char *name)
{
    TRY(check_name("vendor", vendor));
    TRY(check_name("name", name));
    return change_home(change_vendor, &(struct change){.vendor = vendor, .name = name});
}

anax_status anax_package_list(void (*visit)(const char *vendor, const char *name, void *context),
                              void *context)
{
    const char *home;
    REQUIRE(visit);
    TRY(anax_package_home(&home));
    glob_t found = find_files(home, VENDORS "/*/" MANIFESTS "*" MANIFEST_SUFFIX);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const struct path folder = folder_of(folder_of(found.gl_pathv[i]).chars);
        visit(file_name_of(folder.chars), package_name_of(found.gl_pathv[i]).chars, context);
    }
    globfree(&found);
    return ANAX_OK;
}
