/* The subcommands that read or change what is installed. */
#include "common/table.h"
#include "op/op.h"

#include <stdio.h>
#include <string.h>

enum { OPTION_HOME = ARGS_LONG_ONLY, OPTION_FORCE, OPTION_REVOKE, OPTION_SIGNATURES, OPTION_JSON };

static const struct args_option home_option = {OPTION_HOME, "home", "FOLDER",
                                               "In place of ANAX_PACKAGES and ASCEND_HOME_PATH"};
static const struct args_option json_option = {OPTION_JSON, "json", NULL, "Print JSON"};

struct request {
    const char *operand, *key;
    enum { SIGNATURES_OFF, SIGNATURES_ON, SIGNATURES_AS_THEY_ARE } signatures;
    bool is_forced, is_revoked, json;
};

static const char *switch_name(int index)
{
    return (const char *const[]){"off", "on", NULL}[index < 2 ? index : 2];
}

static struct request read_request(const struct args_syntax *syntax, char **argv)
{
    struct args args = args_start(syntax, argv);
    struct request request = {.signatures = SIGNATURES_AS_THEY_ARE};

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        request.is_forced |= key == OPTION_FORCE;
        request.is_revoked |= key == OPTION_REVOKE;
        request.json |= key == OPTION_JSON;
        if (key == ARGS_OPERAND)
            take_operand(&args, &request.operand);
        if (key == 'k')
            take_operand(&args, &request.key);
        if (key == OPTION_SIGNATURES)
            request.signatures = args_choice(&args, switch_name);
        if (key == OPTION_HOME && (!*args.value || setenv("ANAX_PACKAGES", args.value, 1) != 0))
            fail_usage("--home takes a folder");
    }
    if (request.json)
        require_jansson("--json");
    return request;
}

struct package_id {
    const char *vendor, *name;
};

static void match_name(const char *vendor, const char *name, void *context)
{
    struct package_id *id = context;

    if (strcmp(name, id->name) != 0)
        return;
    if (id->vendor)
        fail_usage("say whether you mean %s/%s or %s/%s", id->vendor, name, vendor, name);
    id->vendor = text_of("%s", vendor);
}

/* VENDOR/NAME, or a NAME that just one vendor has. */
static struct package_id identify(const char *text)
{
    const char *slash = strchr(text, '/');
    struct package_id id = {NULL, text};

    if (slash)
        return (struct package_id){text_of("%.*s", (int)(slash - text), text), slash + 1};
    require(anax_package_list(match_name, &id));
    if (!id.vendor)
        fail("no package '%s' is installed; see `anax op list`", text);
    return id;
}

static void say_what_is_left(const char *vendor, const char *name)
{
    if (anax_package_verify(vendor, name) != ANAX_OK)
        printf("It will not load yet: %s\n", anax_last_error());
}

int op_install(char **argv)
{
    const struct args_syntax syntax = {
        "anax op install FILE.run [--force] [--home FOLDER]",
        "Installs or replaces a package in one step, and runs nothing of it. Its code is\n"
        "loaded only after `anax op trust`.",
        (const struct args_option[]){
            {OPTION_FORCE, "force", NULL, "Replace stray files, or a package with better trust"},
            home_option,
            {0},
        },
    };
    const struct request request = read_request(&syntax, argv);
    anax_manifest *manifest;
    const char *home;

    if (!request.operand)
        fail_usage("name the package's .run file");
    require(anax_package_home(&home));
    require(anax_package_install(request.operand, request.is_forced ? ANAX_INSTALL_FORCE : 0,
                                 &manifest));
    printf("Installed %s/%s in %s/opp/vendors/%s\n", manifest->vendor, manifest->name, home,
           manifest->vendor);
    say_what_is_left(manifest->vendor, manifest->name);
    anax_manifest_destroy(manifest);
    return EXIT_SUCCESS;
}

int op_remove(char **argv)
{
    const struct args_syntax syntax = {
        "anax op remove [VENDOR/]NAME [--home FOLDER]",
        "Removes a package's files, and its entries in the trust list. Keys stay trusted.",
        (const struct args_option[]){home_option, {0}},
    };
    const struct request request = read_request(&syntax, argv);

    if (!request.operand)
        fail_usage("name the package; `anax op list` lists them");
    const struct package_id id = identify(request.operand);
    require(anax_package_remove(id.vendor, id.name));
    printf("Removed %s/%s\n", id.vendor, id.name);
    return EXIT_SUCCESS;
}

int op_trust(char **argv)
{
    const struct args_syntax syntax = {
        "anax op trust [[VENDOR/]NAME] [--key NAME.pub] [--revoke] [--home FOLDER]\n"
        "       anax op trust --signatures on|off [--home FOLDER]",
        "Code is loaded only if its package is on the trust list and a trusted key signed\n"
        "it. This puts an installed package on the list, trusts a key, or both.",
        (const struct args_option[]){
            {'k', "key", "FILE", "A public key, or its 64 digits; it holds for all packages"},
            {OPTION_REVOKE, "revoke", NULL, "Take that trust back"},
            {OPTION_SIGNATURES, "signatures", "on|off", "With off, the trust list alone decides"},
            home_option,
            {0},
        },
    };
    const struct request request = read_request(&syntax, argv);
    const char *verb = request.is_revoked ? "no longer" : "now";
    struct package_id id = {0};

    if (!request.operand && !request.key && request.signatures == SIGNATURES_AS_THEY_ARE)
        fail_usage("name a package, or give --key or --signatures");
    if (request.is_revoked && request.signatures != SIGNATURES_AS_THEY_ARE)
        fail_usage("--revoke does not go with --signatures");
    if (request.operand) {
        id = identify(request.operand);
        require(anax_package_trust(id.vendor, id.name, !request.is_revoked));
        printf("%s/%s is %s on the trust list\n", id.vendor, id.name, verb);
    }
    if (request.key) {
        require(anax_package_trust_key(request.key, !request.is_revoked));
        printf("The key %s is %s trusted\n", request.key, verb);
    }
    if (request.signatures != SIGNATURES_AS_THEY_ARE) {
        require(anax_package_require_signatures(request.signatures == SIGNATURES_ON));
        puts(request.signatures == SIGNATURES_ON
                 ? "Signatures are required"
                 : "Signatures are off: whatever is on the trust list will be loaded");
    }
    if (request.operand && !request.is_revoked)
        say_what_is_left(id.vendor, id.name);
    return EXIT_SUCCESS;
}

struct listing {
    struct table table;
    int count, refused;
};

/* The names of a package's kernel libraries and algorithms. */
static const char *code_of(const anax_manifest *manifest)
{
    const anax_manifest_file *file;
    const char *code = NULL;

    for (int i = 0; (file = anax_manifest_get_file(manifest, i)); i++) {
        const char *name = strrchr(file->path, '/') + 1, *suffix = strrchr(name, '.');
        if (suffix && strcmp(suffix, ".so") == 0 && strncmp(file->path, "lib64/", 6) != 0)
            code =
                text_of("%s%s%.*s", code ? code : "", code ? "," : "", (int)(suffix - name), name);
    }
    return code;
}

/* Takes over the manifest. `refusal` is NULL if the package would load. */
static void add_row(struct listing *listing, struct package_id id, anax_manifest *manifest,
                    const char *refusal)
{
    const char *signer = manifest ? manifest->signer : NULL;
    const struct table_cell cells[] = {
        cell_text("vendor", -10, id.vendor),
        cell_text("name", -14, id.name),
        cell_text("code", -24, code_of(manifest)),
        cell_text("signer", -16,
                  signer && !listing->table.json ? text_of("%.16s", signer) : signer),
        cell_text("machine", 0, manifest ? manifest->machine : NULL),
        cell_text("state", -8, refusal ? "refused" : "ok"),
        cell_text("reason", -6, refusal),
    };

    table_add(&listing->table, cells, sizeof cells / sizeof *cells);
    listing->count++;
    listing->refused += refusal != NULL;
    anax_manifest_destroy(manifest);
}

static void add_installed(const char *vendor, const char *name, void *context)
{
    const char *refusal =
        anax_package_verify(vendor, name) == ANAX_OK ? NULL : text_of("%s", anax_last_error());
    anax_manifest *manifest;

    anax_manifest_open(vendor, name, &manifest);
    add_row(context, (struct package_id){vendor, name}, manifest, refusal);
}

static void add_file(struct listing *listing, const char *file)
{
    anax_manifest *manifest;

    require(anax_package_inspect(file, &manifest));
    add_row(listing,
            (struct package_id){text_of("%s", manifest->vendor), text_of("%s", manifest->name)},
            manifest, anax_manifest_check_signer(manifest) == ANAX_OK ? NULL : anax_last_error());
}

/* Returns how many are refused. */
static int list(const struct request *request)
{
    struct listing listing = {.table = table_start(request->json)};

    if (!request->operand) {
        require(anax_package_list(add_installed, &listing));
    } else if (strchr(request->operand, '.') || *request->operand == '/') { /* no name has those */
        add_file(&listing, request->operand);
    } else {
        const struct package_id id = identify(request->operand);
        add_installed(id.vendor, id.name, &listing);
    }
    table_finish(&listing.table);
    if (listing.count == 0 && !request->json)
        puts("No package is installed");
    return listing.refused;
}

int op_list(char **argv)
{
    const struct args_syntax syntax = {
        "anax op list [--json] [--home FOLDER]",
        "Lists the installed packages, and why any of them would be refused.",
        (const struct args_option[]){json_option, home_option, {0}},
    };
    const struct request request = read_request(&syntax, argv);

    if (request.operand)
        fail_usage("unexpected argument '%s'", request.operand);
    list(&request);
    return EXIT_SUCCESS;
}

int op_verify(char **argv)
{
    const struct args_syntax syntax = {
        "anax op verify [FILE.run | [VENDOR/]NAME] [--json] [--home FOLDER]",
        "Fails unless an installed package (by default, each) would load now, or unless a\n"
        "package's file is whole and signed by a trusted key. Runs nothing of it.",
        (const struct args_option[]){json_option, home_option, {0}},
    };
    const struct request request = read_request(&syntax, argv);

    return list(&request) ? EXIT_FAILURE : EXIT_SUCCESS;
}
