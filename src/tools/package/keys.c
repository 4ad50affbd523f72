#include "tools/package/keys.h"

#include "plugin/ini.h"
#include "tools/package/run_file.h"

#define SECRET_KIND "anax-secret-key"
#define PUBLIC_KIND "anax-public-key"

/* Of a public key, and of the seed that a secret key's file holds. */
enum { KEY_BYTES = crypto_sign_SEEDBYTES };

struct key_pair {
    unsigned char seed[KEY_BYTES], public_key[KEY_BYTES], secret_key[crypto_sign_SECRETKEYBYTES];
};

static anax_status start_sodium(void)
{
    return sodium_init() < 0 ? FAIL(ANAX_ERR_SYSTEM, "libsodium could not start") : ANAX_OK;
}

static anax_status write_key(const char *path, const char *kind, const unsigned char *key,
                             mode_t mode)
{
    char line[128];
    size_t length = (size_t)snprintf(line, sizeof line, "%s 1 ", kind);
    length += strlen(sodium_bin2hex(line + length, sizeof line - length, key, KEY_BYTES));
    line[length++] = '\n';
    const anax_status status = create_file(path, (struct bytes){line, length}, mode);
    sodium_memzero(line, sizeof line);
    return status;
}

/* No message quotes the file, which may be a secret. */
static anax_status parse_key(char *text, const char *kind, unsigned char *key)
{
    const char *words[4];
    char *rest = text + byte_order_mark_of(text);
    for (size_t i = 0; i < LENGTH(words); i++) {
        const char *word = strtok_r(rest, " \t\r\n", &rest);
        words[i] = word ? word : "";
    }
    const bool is_secret = strcasecmp(words[0], SECRET_KIND) == 0;
    if (!is_secret && strcasecmp(words[0], PUBLIC_KIND) != 0)
        return REFUSE("it is not a key from `anax op keygen`, in UTF-8");
    if (strcasecmp(words[0], kind) != 0)
        return REFUSE("it is a %s key; give the other one of the pair",
                      is_secret ? "secret" : "public");
    if (strcmp(words[1], "1") != 0)
        return REFUSE("it has a format other than 1, which is what this Anax reads");
    if (!read_hex(words[2], key, KEY_BYTES) || *words[3])
        return REFUSE("it must hold one key of %d hexadecimal digits", 2 * KEY_BYTES);
    return ANAX_OK;
}

static anax_status read_key(const char *path, const char *kind, unsigned char *key)
{
    struct bytes text;
    TRY(read_file(path, 4 * KIB, &text));
    const anax_status status = parse_key(text.data, kind, key);
    sodium_memzero(text.data, text.size);
    free(text.data);
    return error_in(path, status);
}

anax_status public_key_read(const char *given, struct hex *key)
{
    unsigned char bytes[KEY_BYTES];
    REQUIRE(given);
    if (!read_hex(given, bytes, sizeof bytes))
        TRY(read_key(given, PUBLIC_KIND, bytes));
    sodium_bin2hex(key->chars, sizeof key->chars, bytes, sizeof bytes);
    return ANAX_OK;
}

anax_status anax_package_keygen(const char *secret_file, const char *public_file)
{
    REQUIRE(secret_file);
    REQUIRE(public_file);
    const char *const files[] = {secret_file, public_file};
    for (size_t i = 0; i < LENGTH(files); i++)
        if (access(files[i], F_OK) == 0)
            return REFUSE("%s exists, and a key is never overwritten", files[i]);
    TRY(start_sodium());
    struct key_pair pair;
    randombytes_buf(pair.seed, sizeof pair.seed);
    crypto_sign_seed_keypair(pair.public_key, pair.secret_key, pair.seed);
    anax_status status = write_key(secret_file, SECRET_KIND, pair.seed, 0600);
    if (status == ANAX_OK) {
        status = write_key(public_file, PUBLIC_KIND, pair.public_key, 0644);
        if (status != ANAX_OK)
            unlink(secret_file);
    }
    sodium_memzero(&pair, sizeof pair);
    return status;
}

static anax_status read_pair(const char *path, struct key_pair *pair)
{
    struct stat about;
    TRY(read_key(path, SECRET_KIND, pair->seed));
    if (stat(path, &about) == 0 && (about.st_mode & 0077))
        return REFUSE("other users have access to the secret key %s; run `chmod 600` on it", path);
    crypto_sign_seed_keypair(pair->public_key, pair->secret_key, pair->seed);
    return ANAX_OK;
}

static anax_status sign(struct package *package, const struct key_pair *pair)
{
    struct bytes *text = &members_find(&package->members, MANIFEST_MEMBER)->content;
    const size_t bytes = package->manifest->signed_bytes;
    unsigned char signature[crypto_sign_BYTES];
    char key_digits[2 * KEY_BYTES + 1], digits[2 * sizeof signature + 1], *signed_text;
    crypto_sign_detached(signature, NULL, (unsigned char *)text->data, bytes, pair->secret_key);
    if (asprintf(&signed_text, "%.*ssignature %s %s\n", (int)bytes, text->data,
                 sodium_bin2hex(key_digits, sizeof key_digits, pair->public_key, KEY_BYTES),
                 sodium_bin2hex(digits, sizeof digits, signature, sizeof signature)) < 0)
        return OUT_OF_MEMORY("a signature");
    free(text->data);
    *text = (struct bytes){signed_text, strlen(signed_text)};
    return ANAX_OK;
}

anax_status anax_package_sign(const char *file, const char *secret_file)
{
    REQUIRE(file);
    REQUIRE(secret_file);
    if (has_suffix(file, MANIFEST_SUFFIX))
        return REFUSE("%s is installed; sign the package's file, and install that again", file);
    TRY(start_sodium());
    struct package package;
    struct key_pair pair;
    anax_status status = package_read(file, &package);
    if (status == ANAX_OK)
        status = read_pair(secret_file, &pair);
    if (status == ANAX_OK)
        status = sign(&package, &pair);
    sodium_memzero(&pair, sizeof pair);
    if (status == ANAX_OK)
        status = run_file_write(file, &package.members);
    package_free(&package);
    return status;
}
