/* A libFuzzer target for the readers of traffic and of rank orders. What they accept must keep the
 * promises of place.h, and a refusal must name the file. */
#include "traffic.h"

#include "tools/place/traffic.h"

#include <stdlib.h>
#include <string.h>

enum { RANKS = 4 };

int traffic_accepted;

static void insist(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s (the last error: %s)\n", what, anax_last_error());
        abort();
    }
}

static bool is_accepted(anax_status status)
{
    insist(status == ANAX_OK || strstr(anax_last_error(), "input"), "a refusal lacks the file");
    traffic_accepted += status == ANAX_OK;
    return status == ANAX_OK;
}

static void try_traffic(struct source *source)
{
    anax_traffic *traffic;

    if (!is_accepted(read_traffic(source, 0, &traffic)))
        return;
    for (size_t i = 0; i < traffic->count; i++) {
        const anax_traffic_pair *pair = &traffic->pairs[i];
        insist(MIN(pair->from, pair->to) >= 0 && MAX(pair->from, pair->to) < traffic->ranks &&
                   pair->from != pair->to && pair->bytes > 0,
               "a pair is out of range");
        insist(i == 0 || pair[-1].from < pair->from ||
                   (pair[-1].from == pair->from && pair[-1].to < pair->to),
               "the pairs are out of order");
    }
    anax_traffic_destroy(traffic);
}

static void try_order(struct source *source)
{
    static const int slot_nodes[RANKS] = {1, 1, 2, 3};
    static anax_machine *machine;
    int order[RANKS];

    insist(machine || anax_machine_open("theta", &machine) == ANAX_OK, "there is no machine");
    if (is_accepted(read_order(source, machine, RANKS, slot_nodes, order)))
        insist(check_slots(machine, RANKS, slot_nodes, order) == ANAX_OK, "an order is not one");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (int is_order = 0; is_order < 2; is_order++) {
        struct source source;
        if (source_from_memory(&source, "input", data, size) == ANAX_OK)
            (is_order ? try_order : try_traffic)(&source);
        source_close(&source);
    }
    return 0;
}
