/* The ways in which `anax check` places virtual ranks. */
#ifndef ANAX_CLI_CHECK_LAYOUTS_H
#define ANAX_CLI_CHECK_LAYOUTS_H

#include <anax/record.h>
#include <stdbool.h>

enum layout { LAYOUT_HOST, LAYOUT_CROWDED, LAYOUT_HOSTS, LAYOUT_UNEVEN, LAYOUT_GROUPS, LAYOUTS };

/* NULL past the last. */
const char *layout_name(int layout);

/* With few ranks, some layouts are the same as an earlier one. */
bool layout_is_distinct(enum layout layout, int ranks);

/* A bit for one layout on one host, and for one on several. Which they are depends on `ranks`. */
unsigned layouts_in_turn(int ranks);

struct placed_ranks {
    anax_virtual_job job;
    int *labels; /* to free after the job */
};

/* `ranks_per_host` is for LAYOUT_HOSTS; 0 lets the layout choose. */
struct placed_ranks place_ranks(enum layout layout, int ranks, int ranks_per_host);

#endif
