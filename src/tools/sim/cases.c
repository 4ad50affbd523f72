#include "tools/sim/cases.h"

#include "base/dtype.h"
#include "tools/recording/collective_case.h"
#include "tools/sim/wires.h"

#include <anax/messages.h>
#include <stdlib.h>

enum { EVENTS_PER_REPORT = 1 << 15 };

struct watched_job {
    const anax_sim_setup *setup;
    anax_status (*run)(anax_comm *comm, void *context);
    void *context;
    uint64_t tasks;
};

static void count_task(const anax_task *task, void *context)
{
    struct watched_job *job = context;
    if (task->ended && ++job->tasks % EVENTS_PER_REPORT == 0)
        job->setup->progress("recording", job->tasks, 0, job->setup->context);
}

static anax_status run_rank(anax_comm *comm, void *context)
{
    const struct watched_job *job = context;
    return job->run(comm, job->context);
}

anax_status record_on_machine(const anax_sim_setup *setup, const anax_collective_case *call,
                              anax_status (*run)(anax_comm *comm, void *context), void *context,
                              anax_recording **recording)
{
    const size_t ranks = (size_t)setup->ranks;
    int *routers = malloc(3 * ranks * sizeof *routers);
    if (!routers)
        return OUT_OF_MEMORY("the ranks' places");
    int *chassis = routers + ranks, *groups = chassis + ranks;
    for (size_t rank = 0; rank < ranks; rank++) {
        const anax_node *node = anax_machine_node(setup->machine, setup->node_of_rank[rank]);
        routers[rank] = node->router;
        chassis[rank] = node->chassis;
        groups[rank] = node->group;
    }
    const anax_virtual_job job = {
        .size = sizeof job,
        .run = run_rank,
        .context = &(struct watched_job){setup, run, context, 0},
        .recorder = setup->progress ? count_task : NULL,
        .ranks = setup->ranks,
        .host_of_rank = setup->node_of_rank,
        .router_of_rank = routers,
        .chassis_of_rank = chassis,
        .group_of_rank = groups,
        .machine = setup->machine,
    };
    const anax_status status =
        call ? anax_record_collective(&job, call, recording) : anax_record_job(&job, recording);
    free(routers);
    return status;
}

static anax_status play_and_destroy(const anax_sim_setup *setup, anax_recording *recording,
                                    anax_prediction **prediction)
{
    const anax_status status = anax_simulate_recording(setup, recording, prediction);
    anax_recording_destroy(recording);
    return status;
}

anax_status anax_simulate_collective(const anax_sim_setup *setup, const anax_collective_case *call,
                                     anax_prediction **prediction)
{
    anax_recording *recording;
    TRY(check_setup(setup));
    TRY(collective_case_check(call, setup->ranks));
    TRY(check_case_fits(setup, call));
    TRY(record_on_machine(setup, call, NULL, NULL, &recording));
    return play_and_destroy(setup, recording, prediction);
}

anax_status anax_simulate_job(const anax_sim_setup *setup,
                              anax_status (*run)(anax_comm *comm, void *context), void *context,
                              anax_prediction **prediction)
{
    anax_recording *recording;
    TRY(check_setup(setup));
    REQUIRE(run);
    TRY(record_on_machine(setup, NULL, run, context, &recording));
    return play_and_destroy(setup, recording, prediction);
}

static anax_status send_once(anax_comm *comm, void *context)
{
    const size_t bytes = *(const size_t *)context;
    const int rank = anax_comm_rank(comm);
    void *buffer;
    TRY(anax_virtual_buffer(comm, bytes, false, &buffer));
    return rank == 0 ? anax_send(comm, buffer, bytes, ANAX_U8, 1, NULL)
                     : anax_recv(comm, buffer, bytes, ANAX_U8, 0, NULL);
}

anax_status record_pingpong(anax_sim_setup *setup, size_t bytes, anax_recording **recording)
{
    if (setup->ranks < 2)
        return REFUSE("a ping-pong needs two ranks");
    setup->ranks = 2;
    return record_on_machine(setup, NULL, send_once, &bytes, recording);
}

anax_status anax_simulate_pingpong(const anax_sim_setup *setup, size_t bytes,
                                   anax_prediction **prediction)
{
    anax_recording *recording;
    TRY(check_setup(setup));
    anax_sim_setup pair = *setup;
    pair.size = sizeof pair;
    TRY(record_pingpong(&pair, bytes, &recording));
    return play_and_destroy(&pair, recording, prediction);
}

size_t anax_sim_count(anax_collective collective, anax_dtype type, size_t bytes, int ranks)
{
    const bool is_one_block = collective == ANAX_ALLREDUCE || collective == ANAX_REDUCE ||
                              collective == ANAX_BROADCAST || ranks < 1;
    if (collective == ANAX_BARRIER || (unsigned)type >= DTYPES)
        return 0;
    return MAX(bytes / dtype_bytes(type, 1) / (is_one_block ? 1 : (size_t)ranks), 1);
}
