/* Tuning files, which `anax tune` writes. docs/algorithms.md gives the format. */
#ifndef ANAX_COLL_TUNING_H
#define ANAX_COLL_TUNING_H

#include "coll/catalog.h"

struct rule {
    anax_collective collective;
    int ranks;
    uint64_t least_bytes, most_bytes;
    struct choice choice;
};

/* Shared by the communicators that were made with it. */
struct tuning {
    _Atomic int users;
    uint64_t latency_ns;   /* of a small message, one way */
    uint64_t bytes_per_us; /* of a copy */
    uint64_t digest;
    size_t rule_count;
    struct rule rules[];
};

/* An empty path gives the defaults. */
anax_status tuning_load(const char *path, struct tuning **tuning);

struct tuning *tuning_share(struct tuning *tuning);

/* NULL is allowed. */
void tuning_release(struct tuning *tuning);

#endif
