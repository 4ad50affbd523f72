/* Going through the algorithms, and through the things that can vary in a trial. */
#ifndef ANAX_TESTS_COLL_SURVEY_H
#define ANAX_TESTS_COLL_SURVEY_H

#include "trial.h"

enum { COLLECTIVE_COUNT = ANAX_BARRIER + 1, TYPE_COUNT = ANAX_F64 + 1, OP_COUNT = ANAX_BXOR + 1 };

/* How much to do in each kind of build. ASan is a few times slower, and TSan some thirty times. */
#define SCALED(normal, asan, tsan)                                                                 \
    ((normal) * !UNDER_SANITIZER + (asan)*UNDER_ASAN + (tsan)*UNDER_TSAN)

/* for (struct forced forced = {0}; force_next(comm, &forced);) visits every algorithm of every
 * collective, with the communicator set to use it, and leaves the choice automatic. */
struct forced {
    anax_collective collective;
    const char *name;
    int next_index;
};

bool force_next(anax_comm *comm, struct forced *forced);

void force(anax_comm *comm, anax_collective collective, const char *algorithm);

/* Draws everything but the count. Ranks that use equal generators get equal trials. */
struct trial random_trial(struct random *random, anax_collective collective, int ranks);

/* The count at which the trial's vector has about that many bytes, all blocks together. */
size_t count_for_vector(const struct trial *trial, size_t bytes);

bool op_suits(anax_op op, anax_dtype type);

/* Otherwise most of the time of large trials goes on faulting in their buffers. */
void keep_freed_memory(void);

/* The library's paths depend on where ranks are, which a test machine cannot vary. These make a
 * communicator believe otherwise. All ranks call them before the first collective. */

/* Chunks and choices differ when ranks outnumber CPUs. */
void pretend_crowded(anax_comm *comm, bool is_crowded);

/* The labels are any numbers, and the groups may be NULL. The data still goes by shared memory. */
void pretend_layout(anax_comm *comm, const int *host_of_rank, const int *group_of_rank);

/* Each NUMA node becomes a host. If there is only one, the ranks are dealt to two hosts. */
void pretend_several_hosts(anax_comm *comm);

enum { MOST_LAID_OUT = 16384 };

struct layout_of_ranks {
    int size;
    int hosts[MOST_LAID_OUT], groups[MOST_LAID_OUT];
};

/* Groups of 1 to `most_hosts` hosts, each with 1 to `most_ranks` ranks, in no order. */
void draw_layout(struct random *random, int groups, int most_hosts, int most_ranks,
                 struct layout_of_ranks *layout);

#endif
