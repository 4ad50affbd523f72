#include "plugin/trust.h"

#include "base/settings.h"
#include "plugin/ini.h"

anax_status anax_package_home(const char **home)
{
    struct settings settings;
    REQUIRE(home);
    TRY(settings_read(&settings));
    *home = *settings.packages ? settings.packages : getenv("ASCEND_HOME_PATH");
    /* The environment of a set-user-ID program is its caller's, who must not choose its code. */
    if (!*home || !**home || getuid() != geteuid() || getgid() != getegid())
        return FAIL(ANAX_ERR_STATE, "there is no folder for packages; set ANAX_PACKAGES, or source "
                                    "set_env.sh, which sets ASCEND_HOME_PATH");
    return ANAX_OK;
}

anax_status trust_is_listed(const char *home, const char *file, bool *is_listed)
{
    struct ini list;
    TRY(ini_read(PATH("%s/" TRUST_LIST, home), &list));
    *is_listed = false;
    for (size_t i = 0; i < list.count; i++)
        *is_listed |= trust_entry_at(&list, i, home, file) != 0;
    ini_free(&list);
    return ANAX_OK;
}

static anax_status judge(const struct ini *keys, const char *signer, bool *is_accepted)
{
    bool is_trusted = false, is_off = false;
    for (size_t i = 0; i < keys->count; i++) {
        const struct ini_line *line = &keys->lines[i];
        unsigned char key[crypto_sign_PUBLICKEYBYTES];
        if (ini_key_is(line, "version")) {
            if (strcmp(line->value, "1") != 0)
                return REFUSE("it has version %.8s, and this Anax reads 1", line->value);
        } else if (ini_key_is(line, "signatures")) {
            is_off = strcasecmp(line->value, "off") == 0;
            if (!is_off && strcasecmp(line->value, "on") != 0)
                return REFUSE("signatures is \"%.16s\", but must be on or off", line->value);
        } else if (ini_key_is(line, "key") && read_hex(line->value, key, sizeof key)) {
            is_trusted |= signer && strcasecmp(line->value, signer) == 0;
        } else {
            return REFUSE("\"%.16s:%.80s\" is neither a setting nor a key of 64 hexadecimal digits",
                          line->key, line->value);
        }
    }
    *is_accepted = is_trusted || is_off;
    return ANAX_OK;
}

anax_status trust_accepts(const char *home, const char *signer, bool *is_accepted)
{
    const struct path path = path_of("%s/" TRUSTED_KEYS, home);
    struct ini keys;
    TRY(ini_read(path.chars, &keys));
    const anax_status status = judge(&keys, signer, is_accepted);
    ini_free(&keys);
    return error_in(path.chars, status);
}

anax_status anax_manifest_check_signer(const anax_manifest *manifest)
{
    const char *home;
    bool is_accepted = false;
    REQUIRE(manifest);
    TRY(anax_package_home(&home));
    TRY(trust_accepts(home, manifest->signer, &is_accepted));
    if (is_accepted)
        return ANAX_OK;
    if (!manifest->signer)
        return REFUSE("it is not signed; run `anax op sign` and install it again, or turn "
                      "signatures off with `anax op trust --signatures off`");
    return REFUSE("it is signed by the key %s, which is not trusted; if you know its owner, run "
                  "`anax op trust --key FILE.pub`",
                  manifest->signer);
}
