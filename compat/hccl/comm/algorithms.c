#include "comm/algorithms.h"

#include "base/text.h"

#include <anax/algorithm.h>

static const struct {
    const char *name, *native;
    bool reduces;
} operators[ALGORITHM_OPERATORS] = {
    {"allreduce", "allreduce", true},  {"reducescatter", "reduce_scatter", true},
    {"reduce", "reduce", true},        {"allgather", "allgather", false},
    {"broadcast", "broadcast", false}, {"scatter", "scatter", false},
    {"alltoall", "alltoall", false},
};

static const struct algorithms automatic = {{NULL}},
                               ring = {{"ring", "ring", "ring", "ring", "ring"}},
                               halving = {{"halving_doubling", "recursive_halving", "binomial",
                                           "recursive_doubling", "binomial", "binomial"}},
                               logarithmic = {{"halving_doubling", "recursive_halving", "binomial",
                                               "bruck", "binomial", "binomial"}},
                               layered = {{"hierarchical", NULL, "hierarchical", NULL,
                                           "hierarchical"}},
                               pairwise = {{[ALGORITHM_OPERATORS - 1] = "pairwise"}};

static const struct {
    const char *name;
    const struct algorithms *nearest;
} names[] = {
    {"NA", &automatic},    {"ring", &ring},          {"H-D_R", &halving},
    {"NHR", &logarithmic}, {"NHR_V1", &logarithmic}, {"NB", &logarithmic},
    {"AHC", &layered},     {"pipeline", &layered},   {"pairwise", &pairwise},
};

static anax_status find_algorithm(struct word name, const struct algorithms **nearest)
{
    struct text all = {0};
    for (size_t i = 0; i < LENGTH(names); i++) {
        *nearest = names[i].nearest;
        if (word_is(name, names[i].name))
            return ANAX_OK;
        text_add(&all, "%s%s", i ? ", " : "", names[i].name);
    }
    return REFUSE("\"%.*s\" is not an algorithm; there are %s", WORD(name), all.chars);
}

/* Anax runs one algorithm over all ranks, so level 1 decides. */
static anax_status parse_levels(struct word text, const struct algorithms **chosen)
{
    *chosen = &automatic;
    while (text.length) {
        struct word name = word_split(&text, ';');
        const struct word level = word_split(&name, ':');
        const struct algorithms *nearest;
        if (!word_is(level, "level0") && !word_is(level, "level1") && !word_is(level, "level2"))
            return REFUSE("\"%.*s\" is not a level; write it as level0:NA;level1:ring",
                          WORD(level));
        TRY(find_algorithm(name, &nearest));
        if (word_is(level, "level0") && nearest != &automatic)
            return REFUSE("level0 takes only NA, not \"%.*s\"", WORD(name));
        if (word_is(level, "level1"))
            *chosen = nearest;
    }
    return ANAX_OK;
}

static anax_status parse_item(struct word item, struct algorithms *algorithms)
{
    const struct algorithms *chosen;
    struct word levels = item;
    const struct word name = word_split(&levels, '=');
    if (name.length == item.length) {
        TRY(parse_levels(item, &chosen));
        *algorithms = *chosen;
        return ANAX_OK;
    }
    TRY(parse_levels(levels, &chosen));
    for (int i = 0; i < ALGORITHM_OPERATORS; i++) {
        if (word_is(name, operators[i].name)) {
            algorithms->of_operator[i] = chosen->of_operator[i];
            return ANAX_OK;
        }
    }
    return REFUSE("\"%.*s\" is not one of allreduce, reducescatter, reduce, allgather, broadcast, "
                  "scatter and alltoall",
                  WORD(name));
}

anax_status algorithms_parse(struct word text, struct algorithms *algorithms)
{
    *algorithms = automatic;
    while (text.length)
        TRY(parse_item(word_split(&text, '/'), algorithms));
    return ANAX_OK;
}

anax_status algorithms_apply(const struct algorithms *algorithms, bool is_deterministic,
                             anax_comm *comm)
{
    struct text choice = {0};
    for (int i = 0; i < ALGORITHM_OPERATORS; i++)
        if (algorithms->of_operator[i] && !(is_deterministic && operators[i].reduces))
            text_add(&choice, "%s=%s,", operators[i].native, algorithms->of_operator[i]);
    if (!choice.length || variable("ANAX_ALGO").length)
        return ANAX_OK;
    return error_in("HCCL_ALGO", anax_comm_set_algorithm(comm, choice.chars));
}
