#include "tools/package/trusting.h"

#include "plugin/ini.h"
#include "tools/package/disk.h"
#include "tools/package/keys.h"

#include <anax/tools/package.h>

/* Marks a line that rewrite() leaves out. */
static void strike(struct ini_line *line)
{
    line->key = "";
    line->value = NULL;
}

static anax_status rewrite(const char *path, const struct ini *ini, const char *addition)
{
    struct draft draft;
    const char *text = ini->text.data ? ini->text.data : "";
    TRY(draft_open(&draft));
    for (size_t i = 0, done = 0; i <= ini->count; i++) {
        if (i < ini->count && ini->lines[i].value)
            continue;
        const size_t end = i < ini->count ? ini->lines[i].start : ini->text.size;
        fwrite(text + done, 1, end - done, draft.stream);
        done = i < ini->count ? ini->lines[i].end : end;
    }
    fflush(draft.stream);
    if (*addition && draft.content.size && draft.content.data[draft.content.size - 1] != '\n')
        fputc('\n', draft.stream);
    fputs(addition, draft.stream);
    anax_status status = draft_close(&draft);
    if (status == ANAX_OK && draft.content.size > MOST_TEXT_BYTES)
        status = REFUSE("%s would have more than %zu bytes", path, MOST_TEXT_BYTES);
    if (status == ANAX_OK && strcmp(draft.content.data, text) != 0)
        status = replace_file(path, draft.content, 0644);
    free(draft.content.data);
    return status;
}

static anax_status edit_entry(const char *home, const char *vendor, const char *listed,
                              bool is_trusted)
{
    const struct path path = path_of("%s/" TRUST_LIST, home);
    const struct path file = path_of("%s/%s", vendor_folder(home, vendor).chars, listed);
    struct ini list;
    bool is_there = false;
    TRY(ini_read(path.chars, &list));
    for (size_t i = 0; i < list.count; i++) {
        const size_t lines = trust_entry_at(&list, i, home, file.chars);
        is_there |= lines != 0;
        for (size_t j = 0; j < lines && !is_trusted; j++)
            strike(&list.lines[i + j]);
    }
    const struct path entry = path_of("name:%s\ninstall_path:2\noptional:true\n"
                                      "package_path:" VENDORS "/%s/%s\nload_as_per_soc:false\n",
                                      file_name_of(listed), vendor, folder_of(listed).chars);
    const anax_status status =
        rewrite(path.chars, &list, is_trusted && !is_there ? entry.chars : "");
    ini_free(&list);
    return status;
}

static anax_status trust_list_edit(const char *home, const anax_manifest *manifest, bool is_trusted)
{
    const anax_manifest_file *file;
    struct path listed;
    for (int i = 0; (file = anax_manifest_get_file(manifest, i)); i++)
        if (listed_file_for(manifest, file->path, &listed))
            TRY(edit_entry(home, manifest->vendor, listed.chars, is_trusted));
    return ANAX_OK;
}

static bool needs_entry(const anax_manifest *manifest, const char *entry)
{
    const anax_manifest_file *file;
    struct path listed;
    for (int i = 0; (file = anax_manifest_get_file(manifest, i)); i++)
        if (listed_file_for(manifest, file->path, &listed) && strcmp(listed.chars, entry) == 0)
            return true;
    return false;
}

anax_status trust_list_prune(const char *home, const anax_manifest *old, const anax_manifest *next)
{
    const anax_manifest_file *file;
    struct path listed;
    for (int i = 0; (file = anax_manifest_get_file(old, i)); i++)
        if (listed_file_for(old, file->path, &listed) && !needs_entry(next, listed.chars))
            TRY(edit_entry(home, old->vendor, listed.chars, false));
    return ANAX_OK;
}

struct package_edit {
    const char *vendor, *name;
    bool is_trusted;
};

static anax_status edit_package(const char *home, const void *context)
{
    const struct package_edit *edit = context;
    anax_manifest *manifest;
    TRY(anax_manifest_open(edit->vendor, edit->name, &manifest));
    const anax_status status = trust_list_edit(home, manifest, edit->is_trusted);
    anax_manifest_destroy(manifest);
    return status;
}

anax_status anax_package_trust(const char *vendor, const char *name, int is_trusted)
{
    return change_home(edit_package, &(struct package_edit){vendor, name, is_trusted});
}

struct line_edit {
    const char *key, *value;
    enum { ADD, DROP, SET /* in place of any other value */ } action;
};

static anax_status edit_keys(const char *home, const void *context)
{
    const struct line_edit *edit = context;
    const struct path path = path_of("%s/" TRUSTED_KEYS, home);
    struct ini keys;
    bool is_there = false;
    TRY(ini_read(path.chars, &keys));
    for (size_t i = 0; i < keys.count; i++) {
        struct ini_line *line = &keys.lines[i];
        if (!ini_key_is(line, edit->key))
            continue;
        const bool is_same = strcasecmp(line->value, edit->value) == 0;
        is_there |= is_same;
        if (edit->action == (is_same ? DROP : SET))
            strike(line);
    }
    const struct path addition =
        path_of("%s%s:%s\n", keys.count ? "" : "version:1\n", edit->key, edit->value);
    const anax_status status = edit->action == DROP && !is_there
                                   ? REFUSE("the key %s is not among the trusted ones", edit->value)
                                   : rewrite(path.chars, &keys, is_there ? "" : addition.chars);
    ini_free(&keys);
    return status;
}

anax_status anax_package_trust_key(const char *key, int is_trusted)
{
    struct hex digits;
    TRY(public_key_read(key, &digits));
    return change_home(edit_keys,
                       &(struct line_edit){"key", digits.chars, is_trusted ? ADD : DROP});
}

anax_status anax_package_require_signatures(int is_required)
{
    return change_home(edit_keys,
                       &(struct line_edit){"signatures", is_required ? "on" : "off", SET});
}
