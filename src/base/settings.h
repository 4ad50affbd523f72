/* The environment variables that Anax reads. */
#ifndef ANAX_BASE_SETTINGS_H
#define ANAX_BASE_SETTINGS_H

#include "base/common.h"

enum { UNSET = -1 };

/* Text points into the environment, and is "" if unset. */
struct settings {
    double timeout; /* seconds, or ANAX_FOREVER */
    const char *algorithm;
    const char *tuning;
    const char *job;
    const char *root;
    const char *secret;
    const char *interface;
    const char *provider;
    const char *fabric;
    const char *machine;
    const char *nodes;
    const char *record;
    const char *record_limit;
    const char *packages;
    int deterministic;
    int log;
    int instruction_set; /* an index into instruction_set_names */
    int workers;
    int rank; /* or UNSET */
    int size; /* or UNSET */
};

extern const char *const instruction_set_names[];

/* Fails, naming the variable, if one is malformed. */
anax_status settings_read(struct settings *settings);

#endif
