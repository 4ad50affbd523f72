/* From a folder to a package. */
#include "tools/package/run_file.h"

#include <sys/utsname.h>

struct packing {
    const char *folder, *vendor, *name;
    struct members members;
};

static anax_status add_file(const char *path, void *context)
{
    struct packing *packing = context;
    struct bytes content;
    TRY(read_file(PATH("%s/%s", packing->folder, path), MOST_PACKAGE_BYTES, &content));
    return members_add(&packing->members, path, content);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct member *)a)->path, ((const struct member *)b)->path);
}

static void sort(struct members *members)
{
    qsort(members->items, members->count, sizeof *members->items, compare_paths);
}

/* The device unpacks this archive. Anax loads the same libraries from beside it. */
static anax_status add_kernel_archive(struct packing *packing)
{
    struct members *members = &packing->members;
    bool has_kernels = false;
    for (size_t i = 0; i < members->count; i++)
        has_kernels |= has_prefix(members->items[i].path, KERNELS);
    if (!has_kernels)
        return ANAX_OK;
    struct bytes archive;
    const anax_status status = tar_write(members, KERNELS, &archive);
    if (status == ANAX_OK)
        return members_add(members, PATH(KERNEL_ARCHIVE, packing->name), archive);
    free(archive.data);
    return status;
}

static anax_status add_manifest(struct packing *packing)
{
    struct utsname system;
    struct draft draft;
    uname(&system);
    TRY(draft_open(&draft));
    fprintf(draft.stream, MANIFEST_HEADING " %d\nvendor %s\nname %s\nmachine %s\n", PACKAGE_FORMAT,
            packing->vendor, packing->name, system.machine);
    for (size_t i = 0; i < packing->members.count; i++) {
        const struct member *member = &packing->members.items[i];
        fprintf(draft.stream, "file %s %zu %s\n", digest_of(member->content).chars,
                member->content.size, member->path);
    }
    /* Reading it back applies the rules on what a package may hold. */
    anax_manifest *manifest = NULL;
    anax_status status = draft_close(&draft);
    if (status == ANAX_OK)
        status = anax_manifest_parse(draft.content.data, draft.content.size, &manifest);
    anax_manifest_destroy(manifest);
    if (status == ANAX_OK)
        return members_add(&packing->members, MANIFEST_MEMBER, draft.content);
    free(draft.content.data);
    return status;
}

static anax_status pack(struct packing *packing, const char *file)
{
    TRY(walk_tree(packing->folder, add_file, packing));
    if (packing->members.count == 0)
        return REFUSE("%s holds no file", packing->folder);
    sort(&packing->members);
    TRY(add_kernel_archive(packing));
    sort(&packing->members);
    TRY(add_manifest(packing));
    return run_file_write(file, &packing->members);
}

anax_status anax_package_pack(const char *folder, const char *vendor, const char *name,
                              const char *file)
{
    REQUIRE(folder);
    REQUIRE(file);
    TRY(check_name("vendor", vendor));
    TRY(check_name("name", name));
    struct packing packing = {folder, vendor, name, {0}};
    const anax_status status = pack(&packing, file);
    members_free(&packing.members);
    return status;
}
