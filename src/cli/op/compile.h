/* Runs the user's compilers: CC and CXX, with CPPFLAGS, CFLAGS, CXXFLAGS, LDFLAGS and LDLIBS. */
#ifndef ANAX_CLI_OP_COMPILE_H
#define ANAX_CLI_OP_COMPILE_H

#include "op/op.h"

struct compilation {
    struct installation installation;
    const char *project; /* the sources' paths start with it */
    const char *objects; /* a folder for them */
    bool is_verbose;
};

/* Builds a shared library against HCCL and libanax, or ends the process. */
void compile_library(const struct compilation *compilation, char *const *sources, size_t count,
                     const char *library);

#endif
