/* The manifest: what a package is, and the digest of each of its files. Since the signature covers
 * all of it, a signed file is good only at its own path in its own package. */
#include "plugin/layout.h"

struct manifest {
    anax_manifest about;
    char *words; /* a copy of the text, cut into fields */
    anax_manifest_file files[MOST_PACKAGE_FILES];
};

/* Programs write manifests, so there is just one spelling: words with single spaces between. */
static bool take_line(char **rest, const char *key, int count, const char **fields)
{
    char *line = *rest, *end = strchr(line, '\n');
    if (!end || !has_prefix(line, key) || line[strlen(key)] != ' ')
        return false;
    *end = '\0';
    *rest = end + 1;
    line += strlen(key) + 1;
    for (int i = 0; i < count; i++)
        fields[i] = line ? strsep(&line, " ") : "";
    if (line)
        fields[0] = ""; /* which no field may be */
    return true;
}

static bool read_digits(const char *text, unsigned char *value, size_t bytes)
{
    return !strpbrk(text, "ABCDEF") && read_hex(text, value, bytes);
}

static anax_status take_name(char **rest, const char *key, const char **name)
{
    if (!take_line(rest, key, 1, name))
        return REFUSE("the line `%s` is missing", key);
    return check_name(key, *name);
}

static bool is_in_known_folder(const char *path)
{
    static const char *const folders[] = {"include/", "lib64/",   "aicpu/config/",
                                          KERNELS,    ALGORITHMS, "share/"};
    for (size_t i = 0; i < LENGTH(folders); i++)
        if (has_prefix(path, folders[i]))
            return true;
    return false;
}

static anax_status take_files(char **rest, struct manifest *manifest)
{
    size_t total = 0;
    int *count = &manifest->about.file_count;
    for (const char *fields[3]; take_line(rest, "file", 3, fields); ++*count) {
        const char *path = fields[2];
        unsigned char digest[crypto_hash_sha256_BYTES];
        char *end;
        const size_t bytes = strtoull(fields[1], &end, 10);
        if (!read_digits(fields[0], digest, sizeof digest) || end == fields[1] || *end)
            return REFUSE("the line of file %d is malformed", *count + 1);
        if (*count == MOST_PACKAGE_FILES || bytes > MOST_PACKAGE_BYTES - total)
            return REFUSE("a package may hold %d files and %zu MiB", MOST_PACKAGE_FILES,
                          MOST_PACKAGE_BYTES / MIB);
        TRY(check_member_path(path));
        if (!is_in_known_folder(path))
            return REFUSE("%s is in no folder that a package may have", path);
        if (*count && strcmp(manifest->files[*count - 1].path, path) >= 0)
            return REFUSE("%s is repeated or out of order", path);
        manifest->files[*count] = (anax_manifest_file){path, fields[0], bytes};
        total += bytes;
    }
    return *count ? ANAX_OK : REFUSE("it lists no file");
}

static anax_status take_signature(char **rest, const void *text, anax_manifest *about)
{
    unsigned char key[crypto_sign_PUBLICKEYBYTES], signature[crypto_sign_BYTES];
    const char *fields[2];
    if (!take_line(rest, "signature", 2, fields))
        return ANAX_OK;
    if (sodium_init() < 0)
        return FAIL(ANAX_ERR_SYSTEM, "libsodium could not start");
    if (!read_digits(fields[0], key, sizeof key) ||
        !read_digits(fields[1], signature, sizeof signature) ||
        crypto_sign_verify_detached(signature, text, about->signed_bytes, key) != 0)
        return REFUSE("its signature is not valid, so it was altered after it was signed");
    about->signer = fields[0];
    return ANAX_OK;
}

/* Messages quote the manifest, so it must hold no commands to a terminal. */
static bool is_plain_text(const char *text, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if (text[i] != '\n' && (text[i] < ' ' || text[i] > '~'))
            return false;
    return true;
}

static anax_status parse(const void *text, size_t bytes, struct manifest *manifest)
{
    anax_manifest *about = &manifest->about;
    char *rest = manifest->words = strndup(text, bytes);
    const char *format;
    if (!rest)
        return OUT_OF_MEMORY("its text");
    if (!is_plain_text(text, bytes) || !take_line(&rest, MANIFEST_HEADING, 1, &format))
        return REFUSE("it is not plain text that starts with `" MANIFEST_HEADING "`");
    if (strcmp(format, PATH("%d", PACKAGE_FORMAT)) != 0)
        return REFUSE("it has format %.8s, and this Anax reads %d", format, PACKAGE_FORMAT);
    TRY(take_name(&rest, "vendor", &about->vendor));
    TRY(take_name(&rest, "name", &about->name));
    TRY(take_name(&rest, "machine", &about->machine));
    TRY(take_files(&rest, manifest));
    about->signed_bytes = (size_t)(rest - manifest->words);
    TRY(take_signature(&rest, text, about));
    return *rest ? REFUSE("it ends with an unknown or incomplete line") : ANAX_OK;
}

anax_status anax_manifest_parse(const void *text, size_t bytes, anax_manifest **manifest)
{
    REQUIRE(manifest);
    *manifest = NULL;
    REQUIRE(text);
    if (bytes > MOST_TEXT_BYTES)
        return REFUSE("the manifest has more than %zu bytes", MOST_TEXT_BYTES);
    struct manifest *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a manifest");
    const anax_status status = error_in("the manifest", parse(text, bytes, made));
    if (status == ANAX_OK)
        *manifest = &made->about;
    else
        anax_manifest_destroy(&made->about);
    return status;
}

anax_status anax_manifest_open(const char *vendor, const char *name, anax_manifest **manifest)
{
    const char *home;
    REQUIRE(manifest);
    *manifest = NULL;
    TRY(check_name("vendor", vendor));
    TRY(check_name("name", name));
    TRY(anax_package_home(&home));
    const struct path path =
        path_of("%s/" MANIFESTS "%s" MANIFEST_SUFFIX, vendor_folder(home, vendor).chars, name);
    if (is_absent(path.chars))
        return REFUSE("%s/%s is not installed under %s", vendor, name, home);
    struct bytes text;
    anax_manifest *found;
    TRY(read_file(path.chars, MOST_TEXT_BYTES, &text));
    anax_status status = anax_manifest_parse(text.data, text.size, &found);
    free(text.data);
    TRY(error_in(path.chars, status));
    if (strcmp(found->vendor, vendor) == 0 && strcmp(found->name, name) == 0) {
        *manifest = found;
        return ANAX_OK;
    }
    status = REFUSE("%s belongs to another package, %s/%s", path.chars, found->vendor, found->name);
    anax_manifest_destroy(found);
    return status;
}

void anax_manifest_destroy(anax_manifest *manifest)
{
    if (manifest)
        free(((struct manifest *)manifest)->words);
    free(manifest);
}

const anax_manifest_file *anax_manifest_get_file(const anax_manifest *manifest, int index)
{
    if (!manifest || index < 0 || index >= manifest->file_count)
        return NULL;
    return &((const struct manifest *)manifest)->files[index];
}
