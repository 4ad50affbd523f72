/* Kills one rank of a job at a random moment, again and again, and checks what the others do. */
#ifndef ANAX_TESTS_FAILURE_CAMPAIGN_H
#define ANAX_TESTS_FAILURE_CAMPAIGN_H

#include "ranks.h"

struct campaign {
    int trials;
    double seconds; /* within which every survivor must have returned */
    /* With hosts, the ranks are dealt over those of the test bed, and started by hand. Without,
     * they have a launcher, which reports a rank that ends before it has joined. */
    int hosts;
};

/* For a job of one rank without a communicator, whose context is the campaign. */
void kill_at_random_moments(struct rank *self);

/* The same, in the test bed: kills all ranks, and checks that they leave nothing behind. */
void kill_all_at_random_moments(struct rank *self);

#endif
