/* What the manual's fragments take for granted. Each harness includes those of one page, and checks
 * what they did; see ../test_examples.py. */
#ifndef ANAX_TESTS_DOCS_HARNESS_H
#define ANAX_TESTS_DOCS_HARNESS_H

#include <anax/anax.h>
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call)                                                                                \
    ((call) == ANAX_OK                                                                             \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, anax_last_error()), exit(1)))

enum { RANKS = 3, SUM_OF_RANKS = 0 + 1 + 2 };

static int rank, size;

static inline anax_comm *join(void)
{
    anax_comm *comm;
    CHECK(anax_comm_from_env(NULL, &comm));
    rank = anax_comm_rank(comm);
    size = anax_comm_size(comm);
    assert(size == RANKS);
    return comm;
}

static inline void compute(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(rank + i);
}

/* That `values` are what compute() gives on `from`. */
static inline void expect_computed(const float *values, size_t count, int from)
{
    for (size_t i = 0; i < count; i++)
        assert(values[i] == (float)(from + i));
}

/* That they are the sum of what it gives on all ranks. */
static inline void expect_summed(const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert(values[i] == (float)(SUM_OF_RANKS + RANKS * i));
}

#endif
