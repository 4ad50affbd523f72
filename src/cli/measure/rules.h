/* From measurements to tuning rules. */
#ifndef ANAX_CLI_MEASURE_RULES_H
#define ANAX_CLI_MEASURE_RULES_H

#include "measure/buffers.h"

#include <stdbool.h>
#include <stdint.h>

enum { RULES_ROUNDS = 7 };

/* One algorithm's time over that of the automatic choice, in each round of a contest. */
struct ratios {
    double of[MEMORY_KINDS][RULES_ROUNDS];
};

/* Whether the algorithm is clearly faster with one kind of memory, and no worse with the other. */
bool rules_clear_win(const struct ratios *ratios);

/* The typical ratio over both kinds of memory, to choose among winners. */
double rules_score(const struct ratios *ratios);

/* The outcome at one size. */
struct verdict {
    size_t bytes;
    const char *winner; /* NULL if nothing beat the automatic choice */
};

#define RULE_NO_LIMIT SIZE_MAX

struct rule {
    size_t min_bytes; /* both bounds are inclusive */
    size_t max_bytes;
    const char *algorithm;
};

/* A verdict holds halfway, geometrically, to its neighbours, which come in rising order. The last
 * holds for all larger sizes if `open_ended`. Returns the number of rules, at most `count`. */
int rules_from_verdicts(const struct verdict *verdicts, int count, bool open_ended,
                        struct rule *rules);

#endif
