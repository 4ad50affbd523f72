#include "tools/recording/collective_case.h"

#include "base/dtype.h"
#include "base/sized.h"

#include <anax/collectives.h>
#include <stdio.h>
#include <stdlib.h>

/* All ranks' buffers share 128 TiB of addresses. */
#define MOST_VIRTUAL_BYTES ((size_t)1 << 45)

enum { GAP = 3 }; /* elements between the blocks of a V collective */

enum extent { NO_BLOCK, ONE_BLOCK, ALL_BLOCKS };

static const struct form {
    enum extent send, recv;
    bool is_uneven, has_root;
} forms[] = {
    [ANAX_ALLREDUCE] = {ONE_BLOCK, ONE_BLOCK, false, false},
    [ANAX_REDUCE] = {ONE_BLOCK, ONE_BLOCK, false, true},
    [ANAX_BROADCAST] = {ONE_BLOCK, ONE_BLOCK, false, true},
    [ANAX_ALLGATHER] = {ONE_BLOCK, ALL_BLOCKS, false, false},
    [ANAX_ALLGATHERV] = {ONE_BLOCK, ALL_BLOCKS, true, false},
    [ANAX_REDUCE_SCATTER] = {ALL_BLOCKS, ONE_BLOCK, false, false},
    [ANAX_REDUCE_SCATTERV] = {ALL_BLOCKS, ONE_BLOCK, true, false},
    [ANAX_GATHER] = {ONE_BLOCK, ALL_BLOCKS, false, true},
    [ANAX_GATHERV] = {ONE_BLOCK, ALL_BLOCKS, true, true},
    [ANAX_SCATTER] = {ALL_BLOCKS, ONE_BLOCK, false, true},
    [ANAX_SCATTERV] = {ALL_BLOCKS, ONE_BLOCK, true, true},
    [ANAX_ALLTOALL] = {ALL_BLOCKS, ALL_BLOCKS, false, false},
    [ANAX_ALLTOALLV] = {ALL_BLOCKS, ALL_BLOCKS, true, false},
    [ANAX_BARRIER] = {NO_BLOCK, NO_BLOCK, false, false},
};

/* The blocks of a buffer that has one for each rank, in elements. */
struct layout {
    size_t *counts, *offsets; /* of a V collective */
    size_t all;
};

/* One rank's arguments. */
struct buffers {
    struct layout sent, received;
    size_t own, own_offset; /* in elements */
    char *send, *recv;
};

static size_t uneven_count(size_t most, int index)
{
    static const unsigned char eighths_less[] = {0, 3, 8, 1, 5};
    const size_t less = eighths_less[(size_t)index % LENGTH(eighths_less)];
    return most - (most / 8 * less + most % 8 * less / 8);
}

/* What two ranks exchange differs by direction, but in place it must not. */
static size_t block_count(const anax_collective_case *call, int rank, int peer, bool is_sent)
{
    if (call->flags & ANAX_CASE_EQUAL)
        return call->count;
    if (call->collective != ANAX_ALLTOALLV)
        return uneven_count(call->count, peer);
    const int receiver = is_sent ? peer : rank;
    return uneven_count(call->count,
                        rank + peer + (call->flags & ANAX_CASE_IN_PLACE ? 0 : receiver));
}

static void lay_out_blocks(const anax_collective_case *call, int rank, int size, bool is_sent,
                           size_t *arrays, struct layout *layout)
{
    *layout = (struct layout){arrays, arrays + size, 0};
    for (int peer = 0; peer < size; peer++) {
        layout->counts[peer] = block_count(call, rank, peer, is_sent);
        layout->offsets[peer] = layout->all;
        layout->all += layout->counts[peer] + GAP;
    }
}

static anax_status lay_out(const anax_collective_case *call, int rank, int size,
                           struct buffers *buffers)
{
    const struct layout even = {.all = (size_t)size * call->count};
    *buffers = (struct buffers){even, even, call->count, .own_offset = (size_t)rank * call->count};
    if (!forms[call->collective].is_uneven)
        return ANAX_OK;
    size_t *arrays = calloc(4 * (size_t)size, sizeof *arrays);
    if (!arrays)
        return OUT_OF_MEMORY("the counts");
    lay_out_blocks(call, rank, size, true, arrays, &buffers->sent);
    lay_out_blocks(call, rank, size, false, arrays + 2 * (size_t)size, &buffers->received);
    buffers->own = buffers->sent.counts[rank];
    buffers->own_offset = buffers->sent.offsets[rank];
    return ANAX_OK;
}

/* Callers may pass NULL for the buffer that only the root uses. */
static void withhold_root_buffer(const anax_collective_case *call, struct buffers *buffers)
{
    if (forms[call->collective].send == ALL_BLOCKS)
        buffers->send = NULL;
    else if (call->collective != ANAX_BROADCAST)
        buffers->recv = NULL;
}

static anax_status make_buffers(anax_comm *comm, const anax_collective_case *call,
                                struct buffers *buffers)
{
    const struct form *form = &forms[call->collective];
    const int rank = anax_comm_rank(comm);
    const bool is_shareable =
        (call->flags & ANAX_CASE_SHAREABLE) || ((call->flags & ANAX_CASE_MIXED) && rank % 2 == 0);
    const size_t sent = form->send == ALL_BLOCKS ? buffers->sent.all : buffers->own;
    const size_t received = form->recv == ALL_BLOCKS ? buffers->received.all : buffers->own;
    if (form->send == NO_BLOCK)
        return ANAX_OK;
    if (!(call->flags & ANAX_CASE_IN_PLACE) && call->collective != ANAX_BROADCAST) {
        TRY(anax_virtual_buffer(comm, dtype_bytes(call->type, sent), is_shareable,
                                (void **)&buffers->send));
        return anax_virtual_buffer(comm, dtype_bytes(call->type, received), is_shareable,
                                   (void **)&buffers->recv);
    }
    char *whole;
    TRY(anax_virtual_buffer(comm, dtype_bytes(call->type, MAX(sent, received)), is_shareable,
                            (void **)&whole));
    char *own = whole + dtype_bytes(call->type, form->send != form->recv ? buffers->own_offset : 0);
    buffers->send = form->send == ONE_BLOCK ? own : whole;
    buffers->recv = form->recv == ONE_BLOCK ? own : whole;
    return ANAX_OK;
}

static anax_status call_once(anax_comm *comm, const anax_collective_case *call,
                             const struct buffers *buffers)
{
    const char *send = buffers->send;
    char *recv = buffers->recv;
    const size_t count = buffers->own;
    const size_t *counts = buffers->sent.counts, *offsets = buffers->sent.offsets;
    const anax_dtype type = call->type;
    switch (call->collective) {
    case ANAX_ALLREDUCE:
        return anax_allreduce(comm, send, recv, count, type, call->op, NULL);
    case ANAX_REDUCE:
        return anax_reduce(comm, send, recv, count, type, call->op, call->root, NULL);
    case ANAX_BROADCAST:
        return anax_broadcast(comm, recv, count, type, call->root, NULL);
    case ANAX_ALLGATHER:
        return anax_allgather(comm, send, recv, count, type, NULL);
    case ANAX_ALLGATHERV:
        return anax_allgatherv(comm, send, recv, counts, offsets, type, NULL);
    case ANAX_REDUCE_SCATTER:
        return anax_reduce_scatter(comm, send, recv, count, type, call->op, NULL);
    case ANAX_REDUCE_SCATTERV:
        return anax_reduce_scatterv(comm, send, recv, counts, offsets, type, call->op, NULL);
    case ANAX_GATHER:
        return anax_gather(comm, send, recv, count, type, call->root, NULL);
    case ANAX_GATHERV:
        return anax_gatherv(comm, send, count, recv, counts, offsets, type, call->root, NULL);
    case ANAX_SCATTER:
        return anax_scatter(comm, send, recv, count, type, call->root, NULL);
    case ANAX_SCATTERV:
        return anax_scatterv(comm, send, counts, offsets, recv, count, type, call->root, NULL);
    case ANAX_ALLTOALL:
        return anax_alltoall(comm, send, recv, count, type, NULL);
    case ANAX_ALLTOALLV:
        return anax_alltoallv(comm, send, counts, offsets, recv, buffers->received.counts,
                              buffers->received.offsets, type, NULL);
    default:
        return anax_barrier(comm, NULL);
    }
}

struct algorithm_choice {
    char text[96];
};

static struct algorithm_choice choice_of(const anax_collective_case *call)
{
    struct algorithm_choice choice;
    snprintf(choice.text, sizeof choice.text, "%s=%s", anax_collective_name(call->collective),
             call->algorithm);
    return choice;
}

anax_status collective_case_run(anax_comm *comm, const anax_collective_case *call)
{
    if (call->algorithm)
        TRY(anax_comm_set_algorithm(comm, choice_of(call).text));
    struct buffers buffers;
    TRY(lay_out(call, anax_comm_rank(comm), anax_comm_size(comm), &buffers));
    anax_status status = make_buffers(comm, call, &buffers);
    if (forms[call->collective].has_root && anax_comm_rank(comm) != call->root &&
        !(call->flags & ANAX_CASE_IN_PLACE))
        withhold_root_buffer(call, &buffers);
    for (int made = 0; status == ANAX_OK && made < MAX(call->calls, 1); made++)
        status = call_once(comm, call, &buffers);
    free(buffers.sent.counts);
    return status;
}

anax_status collective_case_check(const anax_collective_case *call, int ranks)
{
    CHECK_SIZED(anax_collective_case, call);
    if ((size_t)call->collective >= LENGTH(forms))
        return REFUSE("%d is not a collective", (int)call->collective);
    if (call->flags &
        ~(ANAX_CASE_IN_PLACE | ANAX_CASE_SHAREABLE | ANAX_CASE_MIXED | ANAX_CASE_EQUAL))
        return REFUSE("the case has unknown flags %#x", call->flags);
    if (call->calls < 0)
        return REFUSE("the case has %d calls", call->calls);
    TRY(check_count(call->type, call->count));
    TRY(check_op(call->type, call->op));
    if (ranks < 1)
        return ANAX_OK; /* the job is refused for that */
    const struct form *form = &forms[call->collective];
    if (form->has_root && (call->root < 0 || call->root >= ranks))
        return REFUSE("the root is %d, but the ranks are 0 to %d", call->root, ranks - 1);
    const size_t blocks = form->send == ALL_BLOCKS || form->recv == ALL_BLOCKS ? (size_t)ranks : 1;
    if (dtype_bytes(call->type, call->count) > MOST_VIRTUAL_BYTES / (size_t)ranks / blocks)
        return REFUSE("the buffers of %d virtual ranks with a count of %zu exceed 32 TiB", ranks,
                      call->count);
    return ANAX_OK;
}

struct case_job {
    const anax_virtual_job *ranks;
    const anax_collective_case *call;
};

static anax_status run_case(anax_comm *comm, void *context)
{
    return collective_case_run(comm, ((const struct case_job *)context)->call);
}

static void pass_task_on(const anax_task *task, void *context)
{
    const anax_virtual_job *ranks = ((const struct case_job *)context)->ranks;
    ranks->recorder(task, ranks->context);
}

anax_status anax_record_collective(const anax_virtual_job *ranks, const anax_collective_case *call,
                                   anax_recording **recording)
{
    CHECK_SIZED(anax_virtual_job, ranks);
    TRY(collective_case_check(call, ranks->ranks));
    /* As part of the configuration, a wrong name is refused before any rank runs. */
    anax_config config = ANAX_CONFIG_INIT;
    if (ranks->config) {
        CHECK_SIZED(anax_config, ranks->config);
        config = *ranks->config;
        config.size = sizeof config;
    }
    struct algorithm_choice choice;
    anax_collective_case unnamed = *call;
    if (call->algorithm) {
        choice = choice_of(call);
        config.algorithm = choice.text;
        unnamed.algorithm = NULL;
    }
    anax_virtual_job job = *ranks;
    job.size = sizeof job;
    job.run = run_case;
    job.recorder = ranks->recorder ? pass_task_on : NULL;
    job.context = &(struct case_job){ranks, &unnamed};
    job.config = &config;
    return anax_record_job(&job, recording);
}
