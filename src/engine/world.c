#include "engine/world.h"

#include "engine/scheduler.h"
#include "transport/virtual.h"

#include <anax/stream.h>
#include <stdlib.h>

/* Each rank's stack takes two of the 65,530 mappings that Linux allows a process by default. */
enum { MOST_VIRTUAL_RANKS = 30000 };

struct run {
    const anax_virtual_job *job;
    const struct outfitter *outfitter;
    struct virtual_network *network;
    struct roster *roster;
    struct failure failure;
    struct queue **queues; /* by rank, while it lives */
    int assembled;
    anax_comm *comms[];
};

static anax_status run_rank(struct task *task, anax_stream *within)
{
    (void)within;
    struct run *run = task->object;
    anax_comm *comm = run->comms[task->index];
    const anax_status status = run->job->run(comm, run->job->context);
    if (status != ANAX_OK && run->failure.status == ANAX_OK) {
        if (!board_fails(comm->board, NOT_A_CALL)) {
            error_of_bare_status("", status);
            error_format("virtual rank %d%s", comm->rank, anax_last_error());
        }
        failure_capture(&run->failure, status);
        anax_comm_abort(comm, anax_last_error());
    }
    comm_leave(comm);
    run->outfitter->unequip(comm);
    run->queues[task->index] = NULL;
    return ANAX_OK;
}

static anax_status start_rank(struct run *run, int rank)
{
    static const struct task_type type = {ANAX_TASK_FLUSH, .is_unrecorded = true, .is_rank = true,
                                          .run = run_rank};
    anax_stream *stream;
    TRY(anax_stream_create(&stream));
    stream->queue->virtual_rank = run->comms[rank];
    const anax_status status =
        task_issue(&type, &(struct task){.object = run, .index = rank}, stream);
    if (status == ANAX_OK)
        run->queues[rank] = stream->queue;
    anax_stream_detach(stream);
    return status;
}

static anax_status make_roster(const anax_virtual_job *job, struct roster **roster)
{
    const size_t size = (size_t)job->ranks;
    int *zeros = calloc(2 * size, sizeof *zeros), *blocks = zeros + size;
    if (!zeros)
        return OUT_OF_MEMORY("the virtual ranks");
    for (int rank = 0; job->ranks_per_host && rank < job->ranks; rank++)
        blocks[rank] = rank / job->ranks_per_host;
    const int *labels[] = {
        job->cache_of_rank,  job->numa_of_rank,    job->host_of_rank ? job->host_of_rank : blocks,
        job->router_of_rank, job->chassis_of_rank, job->group_of_rank};
    for (size_t layer = 0; layer < ANAX_LAYER_HOST; layer++)
        labels[layer] = labels[layer] ? labels[layer] : zeros;
    const anax_status status = roster_create(job->ranks, labels, roster);
    free(zeros);
    return status;
}

static anax_status count_fullest_host(const struct roster *roster, int size, int *most)
{
    int *counts = calloc((size_t)roster->domains[ANAX_LAYER_HOST], sizeof *counts);
    if (!counts)
        return OUT_OF_MEMORY("the virtual ranks");
    *most = 0;
    for (int rank = 0; rank < size; rank++) {
        const int count = ++counts[roster->domain_of_rank[ANAX_LAYER_HOST][rank]];
        *most = MAX(*most, count);
    }
    free(counts);
    return ANAX_OK;
}

static anax_status assemble(struct run *run, const struct manners *manners)
{
    const int size = run->job->ranks;
    int per_host;
    run->queues = calloc((size_t)size, sizeof(struct queue *));
    if (!run->queues)
        return OUT_OF_MEMORY("the virtual ranks");
    TRY(make_roster(run->job, &run->roster));
    run->roster->machine = run->job->machine;
    TRY(count_fullest_host(run->roster, size, &per_host));
    if (run->job->cpus_per_host < (size_t)per_host)
        run->roster->cpus = (int)run->job->cpus_per_host;
    TRY(virtual_network_create(size, per_host, &run->network));
    while (run->assembled < size) {
        anax_comm **comm = &run->comms[run->assembled];
        TRY(comm_assemble(virtual_transport(run->network, run->assembled), run->roster, manners,
                          comm));
        run->assembled++;
        (*comm)->is_virtual = true;
        virtual_tenant((*comm)->transport, (*comm)->rank)->comm = *comm;
        TRY(run->outfitter->equip(*comm, run->outfitter->context));
    }
    return ANAX_OK;
}

static anax_status play(struct run *run)
{
    struct thread *thread = this_thread();
    struct world world = {LIST_INIT(world.active), .size = run->job->ranks, .ranks = run->queues,
                          .recorder = run->job->recorder, .recorder_context = run->job->context};
    thread->role = VIRTUAL;
    thread->world = &world;
    atomic_fetch_add(&recorders, world.recorder != NULL);
    for (int rank = 0; rank < run->job->ranks && run->failure.status == ANAX_OK; rank++) {
        const anax_status status = start_rank(run, rank);
        if (status != ANAX_OK) {
            failure_capture(&run->failure, status);
            anax_comm_abort(run->comms[rank], anax_last_error());
        }
    }
    scheduler_run_world(&world);
    atomic_fetch_sub(&recorders, world.recorder != NULL);
    thread->role = CALLER;
    thread->world = NULL;
    return run->failure.status ? failure_raise(&run->failure) : anax_comm_status(run->comms[0]);
}

anax_status world_run(const anax_virtual_job *job, const struct manners *manners,
                      const struct outfitter *outfitter)
{
    REQUIRE(job->run);
    if (job->ranks < 1 || job->ranks > MOST_VIRTUAL_RANKS)
        return REFUSE("the job has %d ranks, but must have 1 to %d", job->ranks,
                      MOST_VIRTUAL_RANKS);
    if (job->ranks_per_host < 0)
        return REFUSE("the job has %d ranks per host", job->ranks_per_host);
    if (this_thread()->running)
        return FAIL(ANAX_ERR_STATE, "virtual ranks cannot be run from a task");
    struct run *run = calloc(1, sizeof *run + (size_t)job->ranks * sizeof(anax_comm *));
    if (!run)
        return OUT_OF_MEMORY("the virtual ranks");
    run->job = job;
    run->outfitter = outfitter;
    anax_status status = assemble(run, manners);
    if (status == ANAX_OK)
        status = play(run);
    for (int rank = 0; rank < run->assembled; rank++) {
        outfitter->unequip(run->comms[rank]);
        comm_disassemble(run->comms[rank]);
    }
    roster_destroy(run->roster);
    if (run->network)
        virtual_network_destroy(run->network);
    free(run->queues);
    free(run);
    return status;
}

anax_status anax_virtual_buffer(anax_comm *comm, size_t bytes, int shareable, void **buffer)
{
    TRY(check_comm(comm));
    REQUIRE(buffer);
    if (!comm->is_virtual)
        return REFUSE("only a virtual rank has virtual buffers");
    if (bytes >> (ADDRESS_BITS - 2))
        return REFUSE("the size %zu overflows the address space", bytes);
    return virtual_buffer(comm->transport, bytes, shareable, buffer);
}
