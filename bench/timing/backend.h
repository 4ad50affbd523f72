/* All that the timing program needs from a library. Each library has a file that implements this,
 * and everything else is the same code for all. Any failure ends the job. */
#ifndef TIMING_BACKEND_H
#define TIMING_BACKEND_H

#include <stddef.h>

enum collective { ALLREDUCE, ALLGATHER, REDUCE_SCATTER, ALLTOALL, BROADCAST, PINGPONG, BARRIER };
enum element { F32, BF16 };
enum memory { MEMORY_MALLOC, MEMORY_SHARED };

struct job {
    int rank;
    int ranks;
};

struct call {
    enum collective collective;
    enum element element;
    size_t count; /* elements in the whole vector */
    size_t block; /* count / ranks */
    void *input;
    void *output;
};

struct job backend_start(void);
void backend_stop(void);
_Noreturn void backend_fail(const char *reason);

/* Memory that peers on the host can use in place. */
void *backend_alloc_shared(size_t bytes);
void backend_free_shared(void *memory);

/* Reductions are sums, rank 0 is the root, and a ping-pong goes from rank 0 to rank 1 and back. */
void backend_run(const struct call *call);

/* The largest of all ranks' values. No rank returns before all have called. */
double backend_max(double value);

#endif
