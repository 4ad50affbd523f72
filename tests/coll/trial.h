/* One collective call, with buffers between guard bytes, checked against the reference.
 *
 * All ranks hold the same trial. Whatever differs between them follows from its seed, so each can
 * work out the others' inputs and none has to send them. */
#ifndef ANAX_TESTS_COLL_TRIAL_H
#define ANAX_TESTS_COLL_TRIAL_H

#include "base/common.h"
#include "kernels/reference.h"
#include "ranks.h"

enum memory { ORDINARY, SHAREABLE, MIXED_BY_RANK, MIXED_BY_BUFFER, ONE_BUFFER_ORDINARY, MEMORIES };
enum placing { OUT_OF_PLACE, IN_PLACE, IN_PLACE_ON_SOME, PLACINGS };

/* A V collective's counts: all `count`, anything up to it, or most of them zero. */
enum spread { EVEN, RAGGED, SPARSE, SPREADS };

struct trial;

/* The bits of one input element. `block` tells a rank's input blocks apart. */
typedef uint64_t (*value_function)(const struct trial *trial, int rank, int block, size_t index);

struct trial {
    anax_collective collective;
    int ranks;
    size_t count;
    anax_dtype type;
    anax_op op;
    int root;
    enum memory memory;
    enum placing placing;
    enum spread spread;
    uint64_t seed;
    value_function value; /* NULL for exact_value */
    bool is_queued;       /* on a stream, if trial_run is given one */
    /* If `extra` is not zero, this rank takes one block of a V collective to be so much longer. */
    struct {
        int from, to;
        size_t extra;
    } miscount;
};

/* Each block repeats its first PERIOD elements, which keeps large trials cheap. Being prime, it
 * shows data that is misplaced by any of the library's chunk sizes. */
enum { PERIOD = 37 };

/* Random, but such that every order of reduction gives the same bits for up to 256 ranks. */
uint64_t exact_value(const struct trial *trial, int rank, int block, size_t index);

/* Floats with all their bits in use, so that another order or another rounding shows. */
uint64_t inexact_value(const struct trial *trial, int rank, int block, size_t index);

/* A random number that depends only on the seed, `a` and `b`. */
uint64_t trial_hash(const struct trial *trial, uint64_t a, uint64_t b);

/* Writes the first `count` elements, at most PERIOD, of an input or of a reduction of all. */
void input_period(const struct trial *trial, int rank, int block, size_t count, void *period);
void reduced_period(const struct trial *trial, int block, size_t count, void *period);

/* Fills memory with copies of a period, and tells whether it holds just that. */
void repeat(char *data, size_t bytes, const void *period, size_t period_bytes);
bool repeats(const char *data, size_t bytes, const void *period, size_t period_bytes);

struct buffer {
    char *allocation; /* guards included */
    size_t allocated_bytes;
    bool is_shareable;
    char *data;
    int blocks;               /* none, one, or one for each rank */
    size_t *counts, *offsets; /* in elements */
};

/* One rank's side of a trial. */
struct call {
    struct trial trial;
    anax_comm *comm;
    int rank;
    bool is_virtual, is_in_place;
    struct buffer send, recv;
    anax_arguments arguments;
};

void call_prepare(struct call *call, anax_comm *comm, const struct trial *trial);
void call_prepare_virtual(struct call *call, anax_comm *comm, const struct trial *trial);

/* Calls the public function that the arguments belong to. */
anax_status issue(anax_comm *comm, const anax_arguments *arguments, anax_stream *stream);

/* What a call must have done to its result. Its inputs and guards must always be unchanged. */
enum effect { RESULT_IS_RIGHT, RESULT_IS_ANYTHING, NOTHING_CAME_FROM_PEERS, NOTHING_IS_WRITTEN };

/* Checks the buffers and frees them. */
void call_finish(struct call *call, enum effect effect);

/* Prepares, issues and finishes. `stream` may be NULL. */
void trial_run(anax_comm *comm, const struct trial *trial, anax_stream *stream);

static inline char *block_data(const struct call *call, const struct buffer *buffer, int block)
{
    return buffer->data + buffer->offsets[block] * element_bytes(call->trial.type);
}

bool is_reduction(anax_collective collective);
bool has_root(anax_collective collective);
bool has_counts(anax_collective collective);

/* The count is that of a whole vector, and not of each rank's block. */
bool counts_whole_vector(anax_collective collective);

#endif
