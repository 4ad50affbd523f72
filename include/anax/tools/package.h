/* Making, signing, installing and trusting operator packages. Whatever is installed or trusted lies
 * under anax_package_home(). A call that fails leaves each file and vendor's folder as it was. */
#ifndef ANAX_TOOLS_PACKAGE_H
#define ANAX_TOOLS_PACKAGE_H

#include <anax/package.h>

ANAX_BEGIN_DECLS

/* Writes the unsigned package `file` for this machine, from a folder laid out like a vendor's. The
 * archive of the kernels in aicpu/kernel is added. The same files give the same bytes. */
ANAX_API anax_status anax_package_pack(const char *folder, const char *vendor, const char *name,
                                       const char *file);

/* Checks that a package's file is whole and that a signature in it is valid, whoever made it. */
ANAX_API anax_status anax_package_inspect(const char *file, anax_manifest **manifest);

/* Writes a new pair of keys, the secret one with mode 0600. Refuses if either file exists. */
ANAX_API anax_status anax_package_keygen(const char *secret_file, const char *public_file);

/* Signs a package's file in place. An earlier signature is dropped. */
ANAX_API anax_status anax_package_sign(const char *file, const char *secret_file);

/* Also replaces files that belong to no package, and an accepted package with a refused one. */
#define ANAX_INSTALL_FORCE 1U

/* Installs or replaces a package in one step, and trusts nothing. `file` may also be the manifest
 * of a package that is installed elsewhere. `installed` may be NULL. */
ANAX_API anax_status anax_package_install(const char *file, uint32_t flags,
                                          anax_manifest **installed);

/* Takes a package off the trust list, and then removes its files in one step. */
ANAX_API anax_status anax_package_remove(const char *vendor, const char *name);

/* Calls `visit` for each installed package, damaged ones too, in the order of their names. */
ANAX_API anax_status anax_package_list(void (*visit)(const char *vendor, const char *name,
                                                     void *context),
                                       void *context);

/* Adds an installed package's entries to the trust list, or removes them. Other lines are kept. */
ANAX_API anax_status anax_package_trust(const char *vendor, const char *name, int is_trusted);

/* Starts or stops trusting a key: a public key's file, or its 64 hexadecimal digits. */
ANAX_API anax_status anax_package_trust_key(const char *key, int is_trusted);

/* Signatures are required until this turns them off, for all packages under the home. */
ANAX_API anax_status anax_package_require_signatures(int is_required);

ANAX_END_DECLS

#endif
