/* The timing program's command line. */
#ifndef TIMING_OPTIONS_H
#define TIMING_OPTIONS_H

#include "backend.h"
#include "measure.h"

#include <stdbool.h>

enum { MAX_CELLS = 1024 };

struct operation {
    const char *name;
    enum collective collective;
    enum element element;
};

/* One thing to time. */
struct cell {
    const struct operation *operation;
    size_t bytes;
};

struct options {
    enum memory memory;
    struct effort effort;
    bool pin;
    bool raw;
    int cell_count;
    struct cell cells[MAX_CELLS];
};

extern const char options_usage[];

/* Returns NULL, or the first argument that is wrong. Cuts up the strings of `argv`. */
const char *options_parse(int argc, char **argv, struct options *options);

#endif
