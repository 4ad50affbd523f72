/* The scans, and the reductions that Anax has no kernel for. An operator passes one chunk between
 * the ranks in about log2(ranks) steps, and MPI combines them. */
#include "reductions.h"

#include <stdalign.h>

enum { CHUNK_BYTES = 8192 }; /* every channel takes that much in one post */

struct fold {
    const struct shadow *shadow;
    const struct recipe *recipe;
    int collective, root;
    const char *send;
    char *recv; /* NULL if this rank gets no result */
    size_t count;
};

/* After a step fails, the later ones do nothing. */
struct chunk {
    const struct fold *call;
    anax_stream *stream;
    anax_status status;
    int count;
    size_t bytes;
    char *own, *taken, *spare;
};

static anax_channel *channel_to(struct chunk *chunk, int peer)
{
    anax_channel *channel = NULL;
    if (chunk->status == ANAX_OK)
        chunk->status =
            anax_channel_get(chunk->call->shadow->comm, peer, ANAX_LANE_COLLECTIVE, &channel);
    return channel;
}

static void post_own(struct chunk *chunk, int peer)
{
    anax_channel *channel = channel_to(chunk, peer);
    if (channel)
        chunk->status = anax_post(channel, NULL, chunk->own, chunk->bytes, chunk->stream);
}

static void take(struct chunk *chunk, int peer, char *to)
{
    anax_channel *channel = channel_to(chunk, peer);
    if (channel)
        chunk->status = anax_take(channel, NULL, to, chunk->bytes, chunk->stream);
}

/* right = left op right */
static void combine(struct chunk *chunk, const char *left, char *right)
{
    const struct recipe *recipe = chunk->call->recipe;
    if (chunk->status == ANAX_OK &&
        PMPI_Reduce_local(left, right, chunk->count, recipe->mpi_type, recipe->mpi_op))
        chunk->status = anax_fail(chunk->stream, ANAX_ERR_ABORTED, "MPI_Reduce_local failed");
}

/* The lower rank's operand comes first, so two ranks that take from each other get the same bits.
 */
static void take_and_combine(struct chunk *chunk, int peer)
{
    take(chunk, peer, chunk->taken);
    if (peer > chunk->call->shadow->rank) {
        char *lower = chunk->own;
        chunk->own = chunk->taken;
        chunk->taken = lower;
    }
    combine(chunk, chunk->taken, chunk->own);
}

/* Recursive doubling among a power of two of the ranks. The first few pair up, and the odd one of
 * each pair acts for both. */
static void allreduce(struct chunk *chunk, int rank, int size)
{
    const int players = 1 << (31 - __builtin_clz((unsigned)size)), pairs = size - players;
    const bool is_paired = rank < 2 * pairs;
    if (is_paired && rank % 2 == 0) {
        post_own(chunk, rank + 1);
        take(chunk, rank + 1, chunk->own);
        return;
    }
    if (is_paired)
        take_and_combine(chunk, rank - 1);
    const int player = is_paired ? rank / 2 : rank - pairs;
    for (int bit = 1; bit < players; bit *= 2) {
        const int other = player ^ bit, peer = other < pairs ? 2 * other + 1 : other + pairs;
        post_own(chunk, peer);
        take_and_combine(chunk, peer);
    }
    if (is_paired)
        post_own(chunk, rank - 1);
}

/* A binomial tree. MPI's predefined operators commute, so it may start at the root. */
static void reduce(struct chunk *chunk, int rank, int size)
{
    const int place = (rank - chunk->call->root + size) % size;
    int bit = 1;
    for (; bit < size && !(place & bit); bit *= 2)
        if (place + bit < size)
            take_and_combine(chunk, (rank + bit) % size);
    if (place)
        post_own(chunk, (rank - bit + size) % size);
}

/* Each step doubles the ranks that `own` covers. `spare` covers the same but for this one. */
static void scan(struct chunk *chunk, int rank, int size)
{
    const bool excludes = chunk->call->collective == EXSCAN;
    for (int distance = 1; distance < size; distance *= 2) {
        if (rank + distance < size)
            post_own(chunk, rank + distance);
        if (rank < distance)
            continue;
        char *lower = excludes && distance == 1 ? chunk->spare : chunk->taken;
        take(chunk, rank - distance, lower);
        if (!excludes || rank + 2 * distance < size)
            combine(chunk, lower, chunk->own);
        if (excludes && distance > 1)
            combine(chunk, lower, chunk->spare);
    }
    if (excludes)
        chunk->own = chunk->spare;
}

/* Only pairs of a value and an int have gaps, and what lies in those is the program's. */
static void copy_elements(const struct shape *shape, char *to, const char *from, int count)
{
    if (shape->size == shape->extent) {
        memcpy(to, from, (size_t)count * shape->extent);
        return;
    }
    const size_t index = shape->end - sizeof(int);
    for (int i = 0; i < count; i++, to += shape->extent, from += shape->extent) {
        memcpy(to, from, shape->size - sizeof(int));
        memcpy(to + index, from + index, sizeof(int));
    }
}

static anax_status run(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)comm;
    const struct fold *call = arguments;
    const struct shape *shape = call->recipe->shape;
    alignas(64) char room[3][CHUNK_BYTES];
    struct chunk chunk = {call,    stream,  ANAX_OK, (int)call->count, call->count * shape->extent,
                          room[0], room[1], room[2]};
    if (shape->size != shape->extent)
        memset(chunk.own, 0, chunk.bytes);
    if (chunk.count)
        copy_elements(shape, chunk.own, call->send, chunk.count);
    /* Even no elements make the trip, so that Anax compares the ranks' arguments. */
    (call->collective == ANAX_ALLREDUCE ? allreduce
     : call->collective == ANAX_REDUCE  ? reduce
                                        : scan)(&chunk, call->shadow->rank, call->shadow->size);
    if (chunk.status == ANAX_OK && chunk.count && call->recv)
        copy_elements(shape, call->recv, chunk.own, chunk.count);
    return chunk.status;
}

/* For more, MPI's algorithms move fewer bytes, and some are twice as fast. */
bool fold_is_worthwhile(const struct recipe *recipe, MPI_Count count)
{
    return (uint64_t)count <= CHUNK_BYTES / recipe->shape->extent;
}

int serve_fold(const struct shadow *shadow, const struct recipe *recipe, int collective,
               const void *send, void *recv, MPI_Count count, int root)
{
    const bool has_result =
        collective == ANAX_REDUCE ? shadow->rank == root : collective != EXSCAN || shadow->rank > 0;
    send = send == MPI_IN_PLACE ? recv : send;
    if (send == MPI_IN_PLACE || (has_result && recv == MPI_IN_PLACE))
        return shadow_raise(shadow, MPI_ERR_BUFFER, "the receive buffer is MPI_IN_PLACE");
    if (count && (!send || (has_result && !recv)))
        return shadow_raise(shadow, MPI_ERR_BUFFER, "a buffer of a reduction is null");
    const struct fold call = {
        shadow, recipe, collective, root, send, has_result ? recv : NULL, (size_t)count};
    anax_operator op = {.size = sizeof op,
                        .run = run,
                        .arguments = &call,
                        .argument_bytes = sizeof call,
                        .signature = {.count = call.count, .detail = recipe->id, .root = root}};
    strncpy(op.signature.name, collective_names[collective], sizeof op.signature.name - 1);
    return shadow_result(shadow, anax_launch(shadow->comm, &op, NULL));
}
