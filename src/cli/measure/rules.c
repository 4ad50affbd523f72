#include "measure/rules.h"

#include "measure/timing.h"

#include <math.h>
#include <string.h>

/* Ratios beyond which a difference is worth acting on. */
static const double clearly_faster = 0.9;
static const double clearly_slower = 1.05;

static double typical(const double *rounds)
{
    double copy[RULES_ROUNDS];

    memcpy(copy, rounds, sizeof copy);
    return median_of(copy, RULES_ROUNDS);
}

/* A sign test: between equals, chance wins all seven rounds once in 128 contests. */
static bool wins_every_round(const double *rounds)
{
    for (int round = 0; round < RULES_ROUNDS; round++) {
        if (!(rounds[round] < 1))
            return false;
    }
    return true;
}

bool rules_clear_win(const struct ratios *ratios)
{
    bool wins = false;

    for (int kind = 0; kind < MEMORY_KINDS; kind++) {
        double ratio = typical(ratios->of[kind]);
        if (ratio > clearly_slower)
            return false;
        wins |= ratio < clearly_faster && wins_every_round(ratios->of[kind]);
    }
    return wins;
}

double rules_score(const struct ratios *ratios)
{
    return sqrt(typical(ratios->of[MEMORY_MALLOC]) * typical(ratios->of[MEMORY_SHARED]));
}

static size_t halfway(const struct verdict *below, const struct verdict *above)
{
    return (size_t)sqrt((double)below->bytes * (double)above->bytes);
}

int rules_from_verdicts(const struct verdict *verdicts, int count, bool open_ended,
                        struct rule *rules)
{
    int made = 0;

    for (int i = 0; i < count; i++) {
        const struct verdict *verdict = &verdicts[i];
        if (!verdict->winner)
            continue;

        const char *previous = i > 0 ? verdict[-1].winner : NULL;
        if (!previous || strcmp(previous, verdict->winner) != 0)
            rules[made++] =
                (struct rule){.min_bytes = i > 0 ? halfway(verdict - 1, verdict) + 1 : 0,
                              .algorithm = verdict->winner};
        if (i + 1 < count)
            rules[made - 1].max_bytes = halfway(verdict, verdict + 1);
        else
            rules[made - 1].max_bytes = open_ended ? RULE_NO_LIMIT : verdict->bytes;
    }
    return made;
}
