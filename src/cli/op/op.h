/* The subcommands of anax op, and what they share. Each gets argv with its own name in argv[1]. */
#ifndef ANAX_CLI_OP_OP_H
#define ANAX_CLI_OP_OP_H

#include "common/args.h"
#include "common/report.h"

#include <anax/tools/package.h>
#include <stdlib.h>

int op_new(char **argv);
int op_build(char **argv);
int op_keygen(char **argv);
int op_sign(char **argv);
int op_install(char **argv);
int op_trust(char **argv);
int op_list(char **argv);
int op_verify(char **argv);
int op_remove(char **argv);

#define DEFAULT_VENDOR "cust"

/* A text that lasts as long as the process. */
PRINTF_LIKE char *text_of(const char *format, ...) __attribute__((returns_nonnull));

/* Stores the current operand, of which there may be just one. */
void take_operand(const struct args *args, const char **operand);

#define ALGORITHM_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* Whether `text` is 1 to `most` of those letters. */
bool is_spelled_with(const char *text, const char *letters, size_t most);
bool is_package_name(const char *name);
void check_vendor(const char *vendor);

/* A package's algorithm with such a name would never be loaded. */
void refuse_built_in(const char *algorithm);

void make_folders(const char *path);

/* The top of this installation or build tree, its folder with libanax, and that with HCCL. */
struct installation {
    const char *prefix, *libraries, *cann;
};

struct installation find_installation(void);

#endif
