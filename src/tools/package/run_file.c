#include "tools/package/run_file.h"

#define FIRST_LINES "#!/bin/sh\n# Anax operator package, format "

/* No signature covers this, so a reader accepts no other script. A change needs a new format. */
static const char script[] =
    FIRST_LINES "1\n"
                "action=${1-}\n"
                "case $action in\n"
                "--install) action=install ;;\n"
                "--check) action=verify ;;\n"
                "*) echo \"Usage: $0 --install [--home FOLDER] [--force] | --check\" >&2\n"
                "   [ \"$action\" = --help ] && exit 0 || exit 2 ;;\n"
                "esac\n"
                "shift\n"
                "command -v anax >/dev/null && exec anax op \"$action\" \"$@\" -- \"$0\"\n"
                "echo \"$0: the command anax was not found; source set_env.sh\" >&2\n"
                "exit 1\n"
                "# archive ";

/* An archive of files that do not compress is a little larger than they are. */
#define MOST_FILE_BYTES (MOST_PACKAGE_BYTES + 8 * MIB)

static anax_status find_archive(struct bytes file, struct bytes *archive)
{
    const size_t script_bytes = sizeof script - 1;
    if (file.size < script_bytes && memcmp(file.data, script, file.size) == 0)
        return REFUSE("it is truncated: it ends within its script");
    if (!has_prefix(file.data, FIRST_LINES))
        return REFUSE("it is not an Anax operator package");
    if (!has_prefix(file.data, FIRST_LINES "1\n"))
        return REFUSE("it has a format other than 1, which is what this Anax reads");
    if (!has_prefix(file.data, script))
        return REFUSE("its script was altered");

    char *line = file.data + script_bytes, *end = strchr(line, '\n');
    if (!end)
        return REFUSE("it is truncated or altered before its archive");
    *end = '\0';
    *archive = (struct bytes){end + 1, file.size - (size_t)(end + 1 - file.data)};
    const size_t promised = strtoull(line, NULL, 10);
    if (archive->size < promised)
        return REFUSE("it is truncated: its archive has %zu of %zu bytes", archive->size, promised);
    if (strcmp(line, PATH("%zu %s", archive->size, digest_of(*archive).chars)) != 0)
        return REFUSE("it was altered: its archive does not match its size and digest");
    return ANAX_OK;
}

static anax_status read_run_file(struct bytes file, struct package *package)
{
    struct bytes archive;
    TRY(find_archive(file, &archive));
    TRY(tar_read(archive, &package->members));
    const struct member *text = members_find(&package->members, MANIFEST_MEMBER);
    if (!text)
        return REFUSE("it has no manifest");
    return anax_manifest_parse(text->content.data, text->content.size, &package->manifest);
}

/* Takes over `text`. */
static anax_status read_installed(const char *path, struct bytes text, struct package *package)
{
    const anax_manifest_file *file;
    TRY(members_add(&package->members, MANIFEST_MEMBER, text));
    TRY(anax_manifest_parse(text.data, text.size, &package->manifest));
    for (int i = 0; (file = anax_manifest_get_file(package->manifest, i)); i++) {
        struct bytes content;
        TRY(read_file(PATH("%s/../%s", folder_of(path).chars, file->path), MOST_PACKAGE_BYTES,
                      &content));
        TRY(members_add(&package->members, file->path, content));
    }
    return ANAX_OK;
}

static anax_status check_members(const struct package *package)
{
    const anax_manifest_file *file;
    for (int i = 0; (file = anax_manifest_get_file(package->manifest, i)); i++) {
        const struct member *member = members_find(&package->members, file->path);
        if (!member)
            return REFUSE("it lacks %s, which its manifest lists", file->path);
        TRY(check_content(file, member->content));
    }
    for (size_t i = 0; i < package->members.count; i++) {
        const char *path = package->members.items[i].path;
        if (strcmp(path, MANIFEST_MEMBER) != 0 && !manifest_find(package->manifest, path))
            return REFUSE("it holds %s, which its manifest does not list", path);
    }
    return ANAX_OK;
}

anax_status package_read(const char *path, struct package *package)
{
    struct bytes file;
    *package = (struct package){0};
    REQUIRE(path);
    TRY(read_file(path, MOST_FILE_BYTES, &file));
    if (has_suffix(path, MANIFEST_SUFFIX)) {
        TRY(error_in(path, read_installed(path, file, package)));
    } else {
        const anax_status status = read_run_file(file, package);
        free(file.data);
        TRY(error_in(path, status));
    }
    return error_in(path, check_members(package));
}

void package_free(struct package *package)
{
    members_free(&package->members);
    anax_manifest_destroy(package->manifest);
}

static anax_status write_around(const char *path, struct bytes archive)
{
    struct draft draft;
    TRY(draft_open(&draft));
    fprintf(draft.stream, "%s%zu %s\n", script, archive.size, digest_of(archive).chars);
    fwrite(archive.data, 1, archive.size, draft.stream);
    anax_status status = draft_close(&draft);
    if (status == ANAX_OK)
        status = replace_file(path, draft.content, 0777);
    free(draft.content.data);
    return status;
}

anax_status run_file_write(const char *path, const struct members *members)
{
    struct bytes archive;
    anax_status status = tar_write(members, "", &archive);
    if (status == ANAX_OK)
        status = write_around(path, archive);
    free(archive.data);
    return status;
}

anax_status anax_package_inspect(const char *file, anax_manifest **manifest)
{
    struct package package;
    REQUIRE(manifest);
    const anax_status status = package_read(file, &package);
    *manifest = NULL;
    if (status == ANAX_OK) {
        *manifest = package.manifest;
        package.manifest = NULL;
    }
    package_free(&package);
    return status;
}
