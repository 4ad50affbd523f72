/* Where things lie in a package and under the home, and what they may be called. Shared with the
 * package tools. */
#ifndef ANAX_PLUGIN_LAYOUT_H
#define ANAX_PLUGIN_LAYOUT_H

#include "plugin/files.h"

#include <anax/package.h>
#include <sodium.h>
#include <sys/file.h>

/* Under the home. */
#define VENDORS "opp/vendors"
#define TRUST_LIST "conf/ascend_package_load.ini"
#define TRUSTED_KEYS "conf/anax_trust.ini"
#define HOME_LOCK "conf/.anax_lock"

/* Under a vendor's folder. */
#define KERNELS "aicpu/kernel/"
#define KERNEL_ARCHIVE KERNELS "aicpu_hccl_custom_%s.tar.gz"
#define ALGORITHMS "algorithms/"
#define MANIFESTS "manifests/"
#define MANIFEST_SUFFIX ".manifest"

#define MANIFEST_HEADING "anax-package"
#define MOST_PACKAGE_BYTES (256 * MIB)
#define MOST_TEXT_BYTES MIB

enum {
    PACKAGE_FORMAT = 1,
    MOST_PACKAGE_FILES = 1024,
    MOST_NAME_BYTES = 64,
    MOST_MEMBER_PATH_BYTES = 200,
    LOCK_PATIENCE_SECONDS = 30
};

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* For a vendor, a package or a machine. */
static inline anax_status check_name(const char *what, const char *name)
{
    REQUIRE(name);
    const size_t length = strspn(name, LETTERS_AND_DIGITS "_-");
    if (length == 0 || length > MOST_NAME_BYTES || name[length] || *name == '-')
        return REFUSE("the %s \"%.80s\" must be 1 to %d letters, digits, _ and -, with no - first",
                      what, name, MOST_NAME_BYTES);
    return ANAX_OK;
}

static inline anax_status check_member_path(const char *path)
{
    if (*path == '/' || strstr(PATH("/%s/", path), "/../"))
        return REFUSE("a path leaves the package's folder");
    if (strlen(path) > MOST_MEMBER_PATH_BYTES)
        return REFUSE("a path has more than %d bytes", MOST_MEMBER_PATH_BYTES);
    for (const char *part = path;; part++) {
        const size_t length = strspn(part, LETTERS_AND_DIGITS "_-+.");
        if (length == 0 || *part == '.' || (part[length] && part[length] != '/'))
            return REFUSE("a file's name must be letters, digits and _-+. with no dot first");
        part += length;
        if (!*part)
            return ANAX_OK;
    }
}

static inline struct path vendor_folder(const char *home, const char *vendor)
{
    return path_of("%s/" VENDORS "/%s", home, vendor);
}

/* If a file of the package is code that Anax loads, gives the file that the trust list must name
 * for it, within the vendor's folder. For a kernel that is the archive, as on the device. */
static inline bool listed_file_for(const anax_manifest *manifest, const char *path,
                                   struct path *listed)
{
    const bool is_kernel = has_prefix(path, KERNELS);
    *listed = is_kernel ? path_of(KERNEL_ARCHIVE, manifest->name) : path_of("%s", path);
    return is_kernel || has_prefix(path, ALGORITHMS);
}

static inline const anax_manifest_file *manifest_find(const anax_manifest *manifest,
                                                      const char *path)
{
    const anax_manifest_file *file;
    for (int i = 0; (file = anax_manifest_get_file(manifest, i)); i++)
        if (strcmp(file->path, path) == 0)
            break;
    return file;
}

/* The package's name, from the path of its manifest. */
static inline struct path package_name_of(const char *manifest_path)
{
    const char *file = file_name_of(manifest_path);
    return path_of("%.*s", (int)(strlen(file) - strlen(MANIFEST_SUFFIX)), file);
}

/* A SHA-256 digest or a public key, in hexadecimal digits. */
struct hex {
    char chars[2 * crypto_hash_sha256_BYTES + 1];
};

static inline struct hex digest_of(struct bytes content)
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    struct hex hex;
    crypto_hash_sha256(digest, (const unsigned char *)content.data, content.size);
    sodium_bin2hex(hex.chars, sizeof hex.chars, digest, sizeof digest);
    return hex;
}

/* Whether `text` is just `bytes` bytes in hexadecimal digits. */
static inline bool read_hex(const char *text, unsigned char *value, size_t bytes)
{
    return strlen(text) == 2 * bytes &&
           sodium_hex2bin(value, bytes, text, 2 * bytes, NULL, NULL, NULL) == 0;
}

static inline anax_status check_content(const anax_manifest_file *file, struct bytes content)
{
    if (content.size != file->bytes || strcmp(digest_of(content).chars, file->sha256) != 0)
        return REFUSE("%s was altered: it does not match the package's manifest", file->path);
    return ANAX_OK;
}

/* Takes LOCK_SH or LOCK_EX on the open HOME_LOCK, or gives up and leaves errno. */
static inline bool lock_patiently(int file, int kind)
{
    enum { TRIES_A_SECOND = 100 };
    for (int tries = 0; flock(file, kind | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_PATIENCE_SECONDS * TRIES_A_SECOND)
            return false;
        usleep(1000000 / TRIES_A_SECOND);
    }
    return true;
}

#endif
