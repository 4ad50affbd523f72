#include "common/pattern_options.h"

#include "common/report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { PIPELINE, DATA, TENSOR, GRID_DIMENSIONS };

bool pattern_options_take(struct pattern_options *options, int key, const struct args *args)
{
    switch (key) {
    case OPTION_PATTERN:
        options->pattern = args->value;
        return true;
    case OPTION_WEIGHTS:
        options->weights = args->value;
        return true;
    case OPTION_OPEN:
        options->is_open = true;
        return true;
    case OPTION_MATRIX:
        options->matrix = args->value;
        return true;
    default:
        return false;
    }
}

/* Passes over `word` if `*text` starts with it. */
static bool take_word(const char **text, const char *word)
{
    if (strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    return true;
}

static bool take_extent(const char **text, int *extent)
{
    char *end;
    const long value = strtol(*text, &end, 10);

    if (!isdigit((unsigned char)**text) || value > ANAX_MAX_TRAFFIC_RANKS)
        return false;
    *extent = (int)value;
    *text = end;
    return true;
}

/* "8x8x4", in which 0 is left to be chosen; or "2d". */
static bool parse_stencil(const char *text, anax_pattern *pattern)
{
    if (isdigit((unsigned char)text[0]) && text[0] != '0' && strcasecmp(text + 1, "d") == 0) {
        pattern->dimensions = text[0] - '0';
        return true;
    }
    do {
        if (pattern->dimensions == ANAX_MAX_DIMENSIONS ||
            !take_extent(&text, &pattern->extents[pattern->dimensions++]))
            return false;
    } while (take_word(&text, "x") || take_word(&text, ","));
    return *text == '\0';
}

/* "tp=8,pp=4". Without dp, data parallelism takes the remaining ranks. */
static bool parse_grid(const char *text, anax_pattern *pattern)
{
    static const char *const keys[] = {[PIPELINE] = "pp=", [DATA] = "dp=", [TENSOR] = "tp="};
    int *extents = pattern->extents;

    pattern->dimensions = GRID_DIMENSIONS;
    do {
        int d = 0;
        while (d < GRID_DIMENSIONS && !take_word(&text, keys[d]))
            d++;
        if (d == GRID_DIMENSIONS || extents[d] || !take_extent(&text, &extents[d]) || !extents[d])
            return false;
    } while (take_word(&text, ","));
    extents[PIPELINE] += extents[PIPELINE] == 0;
    extents[TENSOR] += extents[TENSOR] == 0;
    return *text == '\0';
}

static anax_pattern parse_pattern(const struct pattern_options *options)
{
    anax_pattern pattern = {.size = sizeof pattern, .is_open = options->is_open};
    const char *text = options->pattern;
    bool is_valid = false;

    if (take_word(&text, "ring")) {
        pattern.kind = ANAX_PATTERN_RING;
        is_valid = *text == '\0';
    } else if (take_word(&text, "stencil")) {
        pattern.kind = ANAX_PATTERN_STENCIL;
        is_valid = *text == '\0' || (take_word(&text, ":") && parse_stencil(text, &pattern));
    } else if (take_word(&text, "grid:")) {
        pattern.kind = ANAX_PATTERN_PARALLEL;
        is_valid = parse_grid(text, &pattern);
    }
    if (!is_valid)
        fail_usage("--pattern is like ring, stencil, stencil:2d, stencil:16x8x8 or "
                   "grid:tp=8,dp=4,pp=2, not '%s'",
                   options->pattern);
    return pattern;
}

static void apply_weights(const char *weights, anax_pattern *pattern)
{
    const char *text = weights;

    for (int i = 0; i < pattern->dimensions; i++) {
        const int d = pattern->kind == ANAX_PATTERN_PARALLEL ? TENSOR - i : i;
        char *end;
        const double weight = strtod(text, &end);

        if (!(weight > 0) || *end != (i + 1 < pattern->dimensions ? ',' : '\0'))
            fail_usage("--weights needs %d positive numbers with commas between, not '%s'",
                       pattern->dimensions, weights);
        pattern->bytes[d] *= weight;
        text = end + 1;
    }
}

bool pattern_options_count_ranks(const struct pattern_options *options)
{
    if (!options->pattern)
        return options->matrix != NULL;

    const anax_pattern pattern = parse_pattern(options);
    int known = 0;
    while (known < ANAX_MAX_DIMENSIONS && pattern.extents[known] > 0)
        known++;
    return known > 0 && known == pattern.dimensions;
}

anax_pattern pattern_options_pattern(const struct pattern_options *options, int ranks, double bytes)
{
    anax_pattern pattern = parse_pattern(options);

    pattern.ranks = ranks;
    for (int d = 0; d < ANAX_MAX_DIMENSIONS; d++)
        pattern.bytes[d] = bytes;
    if (anax_pattern_complete(&pattern) != ANAX_OK)
        fail_usage("--pattern %s: %s", options->pattern, anax_last_error());
    if (options->weights)
        apply_weights(options->weights, &pattern);
    return pattern;
}

anax_traffic *pattern_options_traffic(const struct pattern_options *options, int ranks,
                                      double bytes)
{
    anax_traffic *traffic = NULL;

    if (options->pattern && options->matrix)
        fail_usage("give either --pattern or --matrix, not both");
    if (!options->pattern && (options->weights || options->is_open))
        fail_usage("--weights and --open need a --pattern");
    if (options->matrix) {
        require(anax_traffic_read(options->matrix, ranks, &traffic));
    } else if (options->pattern) {
        const anax_pattern pattern = pattern_options_pattern(options, ranks, bytes);
        require(anax_traffic_of_pattern(&pattern, &traffic));
    }
    return traffic;
}

int *slots_of_allocation(const anax_allocation *allocation, int ranks, int per_node)
{
    int node_count, entry_count;
    const int *nodes = anax_allocation_nodes(allocation, &node_count);
    const int *entries = anax_allocation_entries(allocation, &entry_count);

    if (per_node > 0 && ranks > (int64_t)per_node * node_count)
        fail_usage("%d ranks do not fit on %d nodes with %d each", ranks, node_count, per_node);
    if (per_node == 0 && entry_count > node_count && entry_count != ranks)
        fail_usage("the nodes are listed with %d slots, and the job has %d ranks; "
                   "give --ranks-per-node",
                   entry_count, ranks);

    int *slot_nodes = allocate((size_t)ranks, sizeof *slot_nodes);
    if (per_node == 0 && entry_count == ranks)
        return memcpy(slot_nodes, entries, (size_t)ranks * sizeof *slot_nodes);
    for (int node = 0, slot = 0; slot < ranks; node++) {
        /* As in Slurm's block distribution, the first nodes take the remainder. */
        const int share = per_node ? per_node : ranks / node_count + (node < ranks % node_count);
        for (int i = 0; i < share && slot < ranks; i++)
            slot_nodes[slot++] = nodes[node];
    }
    return slot_nodes;
}
