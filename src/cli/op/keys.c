/* anax op keygen and sign. */
#include "op/op.h"

#include <stdio.h>
#include <string.h>

int op_keygen(char **argv)
{
    const struct args_syntax syntax = {
        "anax op keygen NAME",
        "Writes a new Ed25519 pair: NAME.key, which signs and which only you may read, and\n"
        "NAME.pub, which you give to those who are to trust you. Never overwrites a file.",
        (const struct args_option[]){{0}},
    };
    struct args args = args_start(&syntax, argv);
    const char *name = NULL;

    while (args_next(&args) != ARGS_END)
        take_operand(&args, &name);
    if (!name)
        fail_usage("name the key");
    const char *suffix = strrchr(name, '.');
    if (suffix && (strcmp(suffix, ".key") == 0 || strcmp(suffix, ".pub") == 0))
        name = text_of("%.*s", (int)(suffix - name), name);
    require(anax_package_keygen(text_of("%s.key", name), text_of("%s.pub", name)));
    printf("Wrote the secret key %s.key and the public key %s.pub\n", name, name);
    return EXIT_SUCCESS;
}

int op_sign(char **argv)
{
    const struct args_syntax syntax = {
        "anax op sign FILE.run --key NAME.key",
        "Signs a package in place: its vendor, its name, and each file with its path.",
        (const struct args_option[]){
            {'k', "key", "FILE", "A secret key from `anax op keygen`"},
            {0},
        },
    };
    struct args args = args_start(&syntax, argv);
    const char *file = NULL, *secret = NULL;

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key == 'k')
            secret = args.value;
        else
            take_operand(&args, &file);
    }
    if (!file)
        fail_usage("name the package's .run file");
    if (!secret)
        fail_usage("--key is missing; `anax op keygen` makes one");
    require(anax_package_sign(file, secret));
    printf("Signed %s\n", file);
    return EXIT_SUCCESS;
}
