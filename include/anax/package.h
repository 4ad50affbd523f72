/* Installed operator packages: their manifests, and the loader that verifies their code.
 *
 * Code is loaded only if it has an entry in the trust list, all files of its package match the
 * manifest and, unless signatures were turned off, a trusted key signed that manifest. A refusal is
 * ANAX_ERR_ARGUMENT. <anax/tools/package.h> makes and installs packages. */
#ifndef ANAX_PACKAGE_H
#define ANAX_PACKAGE_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

/* The folder under which packages are installed and trusted: ANAX_PACKAGES, or else
 * ASCEND_HOME_PATH. It points into the environment. Fails with ANAX_ERR_STATE if neither is set. */
ANAX_API anax_status anax_package_home(const char **home);

/* If no collective has an algorithm `name` and a package has, loads that and calls its
 * `anax_status anax_plugin_init(void)`. A name that no package has is not an error. ANAX_ALGO and
 * anax_comm_set_algorithm do this by themselves. */
ANAX_API anax_status anax_package_load_algorithm(const char *name);

/* Loads the installed kernel library with the file name `name` for good, and gives a handle for
 * dlsym. If the file `description` lies in a vendor's folder, only that vendor's packages count;
 * otherwise, or if it is NULL, just one vendor may have such a library. */
ANAX_API anax_status anax_package_load_kernel(const char *name, const char *description,
                                              void **library);

/* The same for a library in no package. It needs an entry in the trust list and, since it has no
 * signature, that signatures are turned off. */
ANAX_API anax_status anax_package_load_unpackaged(const char *path, void **library);

/* Libraries are loaded from a copy in memory. Given the name that dladdr has for one, this is the
 * file that it came from; any other name is returned as it is. */
ANAX_API const char *anax_package_origin(const char *loaded_name);

/* Succeeds if all the code of an installed package may be loaded now. Loads none of it. */
ANAX_API anax_status anax_package_verify(const char *vendor, const char *name);

/* Made by the library. May grow. */
typedef struct anax_manifest {
    const char *vendor;
    const char *name;
    const char *machine; /* as `uname -m` prints it */
    const char *signer;  /* an Ed25519 public key in 64 hexadecimal digits; NULL if unsigned */
    size_t signed_bytes; /* of the text, up to the signature's line */
    int file_count;
} anax_manifest;

/* Lives as long as its manifest. May grow. */
typedef struct anax_manifest_file {
    const char *path;   /* within the vendor's folder */
    const char *sha256; /* 64 hexadecimal digits */
    size_t bytes;
} anax_manifest_file;

/* Refuses a malformed text, and one whose signature is not valid for the key that it names. */
ANAX_API anax_status anax_manifest_parse(const void *text, size_t bytes, anax_manifest **manifest);

/* The manifest of an installed package. */
ANAX_API anax_status anax_manifest_open(const char *vendor, const char *name,
                                        anax_manifest **manifest);

/* NULL is allowed. */
ANAX_API void anax_manifest_destroy(anax_manifest *manifest);

/* In the order of their paths; NULL past the last. */
ANAX_API const anax_manifest_file *anax_manifest_get_file(const anax_manifest *manifest, int index);

/* Succeeds if a trusted key signed the manifest, or if signatures are turned off. */
ANAX_API anax_status anax_manifest_check_signer(const anax_manifest *manifest);

ANAX_END_DECLS

#endif
