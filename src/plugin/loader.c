/* Finds installed code, decides whether it may run, and loads it. */
#include "plugin/image.h"
#include "plugin/layout.h"
#include "plugin/registry.h"
#include "plugin/trust.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <strings.h>

#define ENTRY "anax_plugin_init"

/* Held until a library has registered all its algorithms, so that no rank of this process sees only
 * some. Recursive, since the library's own code runs under it. */
static pthread_mutex_t loading = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* Keeps installs out while several files are read. Without the lock an install can only cause a
 * refusal, so a failure is passed over. */
static int hold_home(const char *home)
{
    const int lock = open(PATH("%s/" HOME_LOCK, home), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (lock >= 0)
        lock_patiently(lock, LOCK_SH);
    return lock;
}

static void release_home(int lock)
{
    if (lock < 0)
        return;
    flock(lock, LOCK_UN); /* a child that was forked meanwhile would keep it */
    close(lock);
}

static anax_status check_listed(const char *home, const anax_manifest *manifest, const char *path)
{
    struct path listed;
    bool is_listed = true;
    if (listed_file_for(manifest, path, &listed))
        TRY(trust_is_listed(
            home, PATH("%s/%s", vendor_folder(home, manifest->vendor).chars, listed.chars),
            &is_listed));
    if (is_listed)
        return ANAX_OK;
    return REFUSE("the trust list %s/" TRUST_LIST " has no entry for %s; run `anax op trust %s/%s`",
                  home, file_name_of(listed.chars), manifest->vendor, manifest->name);
}

/* `code` is the file about to be loaded, whose content is checked then; or NULL for all. */
static anax_status check_package(const char *home, const anax_manifest *manifest,
                                 const anax_manifest_file *code)
{
    const struct path folder = vendor_folder(home, manifest->vendor);
    const anax_manifest_file *file;
    for (int i = 0; (file = anax_manifest_get_file(manifest, i)); i++)
        if (!code || file == code)
            TRY(check_listed(home, manifest, file->path));
    TRY(anax_manifest_check_signer(manifest));
    for (int i = 0; (file = anax_manifest_get_file(manifest, i)); i++) {
        struct bytes content;
        if (file == code)
            continue;
        TRY(read_file(PATH("%s/%s", folder.chars, file->path), MOST_PACKAGE_BYTES, &content));
        const anax_status status = check_content(file, content);
        free(content.data);
        TRY(status);
    }
    return ANAX_OK;
}

/* A damaged manifest matters only if no sound one has the file. */
static anax_status find_owner(const char *home, const char *vendor, const char *path,
                              anax_manifest **owner)
{
    glob_t found = find_files(vendor_folder(home, vendor).chars, MANIFESTS "*" MANIFEST_SUFFIX);
    anax_status damage = ANAX_OK;
    *owner = NULL;
    for (size_t i = 0; i < found.gl_pathc && !*owner; i++) {
        anax_manifest *manifest;
        const anax_status status =
            anax_manifest_open(vendor, package_name_of(found.gl_pathv[i]).chars, &manifest);
        damage = status == ANAX_OK ? damage : status;
        if (manifest_find(manifest, path))
            *owner = manifest;
        else
            anax_manifest_destroy(manifest);
    }
    globfree(&found);
    if (*owner)
        return ANAX_OK;
    TRY(damage);
    return REFUSE("%s of the vendor %s belongs to no installed package", path, vendor);
}

static anax_status load_from(const char *home, const char *vendor, const char *path, void **library)
{
    anax_manifest *manifest;
    TRY(find_owner(home, vendor, path, &manifest));
    const anax_manifest_file *code = manifest_find(manifest, path);
    anax_status status = check_package(home, manifest, code);
    if (status == ANAX_OK)
        status = image_load(PATH("%s/%s", vendor_folder(home, vendor).chars, path), code, library);
    status = error_in(PATH("the package %s/%s is refused", vendor, manifest->name), status);
    anax_manifest_destroy(manifest);
    return status;
}

/* Gives "" if no vendor has the file. */
static anax_status find_vendor(const char *home, const char *path, const char *description,
                               struct path *vendor)
{
    glob_t found = find_files(home, VENDORS "/*");
    const char *first = "", *second = NULL;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *folder = found.gl_pathv[i];
        const bool has_file = !is_absent(PATH("%s/%s", folder, path)) &&
                              access(PATH("%s/" MANIFESTS, folder), F_OK) == 0;
        if (description &&
            is_same_file(folder_of(description).chars, PATH("%s/aicpu/config", folder))) {
            first = has_file ? file_name_of(folder) : "";
            second = NULL;
            break;
        }
        if (has_file)
            *(*first ? &second : &first) = file_name_of(folder);
    }
    *vendor = path_of("%s", first);
    const anax_status status =
        second ? REFUSE("the vendors %s and %s both have %s; remove one", first, second, path)
               : ANAX_OK;
    globfree(&found);
    return status;
}

/* Gives NULL if no vendor has the file. */
static anax_status load_installed(const char *home, const char *path, const char *description,
                                  void **library)
{
    struct path vendor;
    *library = NULL;
    const int lock = hold_home(home);
    anax_status status = find_vendor(home, path, description, &vendor);
    if (status == ANAX_OK && *vendor.chars)
        status = load_from(home, vendor.chars, path, library);
    release_home(lock);
    return status;
}

static bool is_algorithm(const char *name)
{
    const char *known;
    for (int collective = 0; collective < COLLECTIVES; collective++)
        for (int i = 0; (known = anax_algorithm_name((anax_collective)collective, i)); i++)
            if (strcasecmp(known, name) == 0)
                return true;
    return false;
}

static anax_status load_algorithm(const char *name)
{
    const char *home;
    void *library;
    if (is_algorithm(name) || anax_package_home(&home) != ANAX_OK)
        return ANAX_OK;
    const struct path path = path_of(ALGORITHMS "%s.so", name);
    TRY(load_installed(home, path.chars, NULL, &library));
    if (!library)
        return ANAX_OK;
    anax_status (*entry)(void);
    *(void **)&entry = dlsym(library, ENTRY);
    if (!entry)
        return REFUSE("%s does not export anax_status " ENTRY "(void)", path.chars);
    anax_last_error_set("it gave no reason");
    TRY(error_in(PATH(ENTRY " of %s failed", path.chars), entry()));
    if (is_algorithm(name))
        return ANAX_OK;
    return REFUSE("%s registered no algorithm \"%s\"; it must use its file's name, and this "
                  "program must use libanax.so, not libanax.a",
                  path.chars, name);
}

anax_status anax_package_load_algorithm(const char *name)
{
    char lower[ALGORITHM_NAME_BYTES] = "";
    REQUIRE(name);
    const size_t length = strspn(name, LETTERS_AND_DIGITS "_");
    if (length == 0 || length >= sizeof lower || name[length] || strcasecmp(name, "auto") == 0)
        return ANAX_OK;
    for (size_t i = 0; i < length; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    pthread_mutex_lock(&loading);
    const anax_status status = load_algorithm(lower);
    pthread_mutex_unlock(&loading);
    return status;
}

anax_status anax_package_load_kernel(const char *name, const char *description, void **library)
{
    const char *home;
    REQUIRE(name);
    REQUIRE(library);
    TRY(error_in(name, check_member_path(name)));
    TRY(anax_package_home(&home));
    pthread_mutex_lock(&loading);
    const anax_status status = load_installed(home, PATH(KERNELS "%s", name), description, library);
    pthread_mutex_unlock(&loading);
    TRY(status);
    return *library ? ANAX_OK
                    : REFUSE("no package under %s has the kernel library %s; see `anax op list`",
                             home, name);
}

anax_status anax_package_load_unpackaged(const char *path, void **library)
{
    const char *home;
    bool is_listed = false, is_accepted = false;
    REQUIRE(path);
    REQUIRE(library);
    if (access(path, R_OK) != 0)
        return FAIL_FILE("open", path);
    TRY(anax_package_home(&home));
    TRY(trust_accepts(home, NULL, &is_accepted));
    if (!is_accepted)
        return REFUSE("%s is in no package, so it is not signed; make one with `anax op build`, or "
                      "turn signatures off with `anax op trust --signatures off`",
                      path);
    TRY(trust_is_listed(home, path, &is_listed));
    if (!is_listed)
        return REFUSE("the trust list %s/" TRUST_LIST " has no entry for it; add the lines name:%s "
                      "and package_path:%s",
                      home, file_name_of(path), folder_of(path).chars);
    pthread_mutex_lock(&loading);
    const anax_status status = image_load(path, NULL, library);
    pthread_mutex_unlock(&loading);
    return error_in(path, status);
}

anax_status anax_package_verify(const char *vendor, const char *name)
{
    const char *home;
    anax_manifest *manifest;
    TRY(anax_package_home(&home));
    const int lock = hold_home(home);
    anax_status status = anax_manifest_open(vendor, name, &manifest);
    if (status == ANAX_OK)
        status = check_package(home, manifest, NULL);
    release_home(lock);
    anax_manifest_destroy(manifest);
    return status;
}
