/* Placing the ranks, and making one prediction. */
#include "sim/request.h"

#include "common/report.h"
#include "place/job.h"

#include <math.h>
#include <stdlib.h>

static int count_ranks(const struct request *request, const anax_allocation *allocation)
{
    int nodes, entries;
    if (request->ranks)
        return request->ranks;
    if (request->subject == SUBJECT_TRAFFIC && pattern_options_count_ranks(&request->pattern)) {
        anax_traffic *traffic = pattern_options_traffic(&request->pattern, 0, 1);
        const int ranks = anax_traffic_ranks(traffic);
        anax_traffic_destroy(traffic);
        return ranks;
    }
    anax_allocation_nodes(allocation, &nodes);
    anax_allocation_entries(allocation, &entries);
    const int64_t ranks =
        request->model.ranks_per_node ? (int64_t)nodes * request->model.ranks_per_node : entries;
    if (ranks > MOST_RANKS)
        fail("that makes %lld ranks, and a simulation takes %d at most", (long long)ranks,
             MOST_RANKS);
    return (int)ranks;
}

static void reorder(struct request *request)
{
    const anax_machine *machine = request->model.machine;
    int *order = allocate((size_t)request->ranks, sizeof *order);
    if (request->order) {
        require(anax_rank_order_read(machine, request->ranks, request->launched, request->order,
                                     order));
    } else {
        anax_traffic *traffic = pattern_options_traffic(&request->pattern, request->ranks, 1);
        require(anax_place(machine, traffic, request->launched, NULL, order));
        anax_traffic_destroy(traffic);
    }
    request->placed = allocate((size_t)request->ranks, sizeof *request->placed);
    for (int slot = 0; slot < request->ranks; slot++)
        request->placed[order[slot]] = request->launched[slot];
    free(order);
}

/* A size is too short if twice as much still gives only one element. */
static void note_rounding(const struct request *request)
{
    const anax_collective collective = request->call.collective;
    const size_t least = request->sizes[0];

    if (least < SIZE_MAX / 2 &&
        anax_sim_count(collective, request->call.type, 2 * least, request->ranks) == 1)
        report("%s is rounded up: a vector or a block has at least one element",
               bytes_text((double)least).text);
}

void request_open(struct request *request)
{
    struct model *model = &request->model;

    check_picture_name(request->picture);
    check_picture_name(request->plot);
    model_open(model);
    anax_allocation *allocation = machine_options_allocation(&model->where, model->machine);
    request->ranks = count_ranks(request, allocation);
    request->launched = slots_of_allocation(allocation, request->ranks, model->ranks_per_node);
    anax_allocation_destroy(allocation);
    require_usable_nodes(model->machine, request->launched, request->ranks);
    if (request->subject == SUBJECT_COLLECTIVE)
        note_rounding(request);
    if (request->order || request->places)
        reorder(request);
    if (request->subject == SUBJECT_RECORDING)
        require(anax_recording_load(request->name, &request->recording));
}

void request_close(struct request *request)
{
    anax_recording_destroy(request->recording);
    free(request->launched);
    free(request->placed);
    model_close(&request->model);
}

anax_sim_setup request_setup(const struct request *request)
{
    anax_sim_setup setup = request->model.setup;
    setup.ranks = request->ranks;
    setup.node_of_rank = request->placed ? request->placed : request->launched;
    return setup;
}

static anax_status predict_traffic(const struct request *request, const anax_sim_setup *setup,
                                   size_t bytes, anax_prediction **prediction)
{
    size_t count;
    anax_traffic *traffic =
        pattern_options_traffic(&request->pattern, request->ranks, (double)bytes);
    const anax_traffic_pair *pairs = anax_traffic_pairs(traffic, &count);
    anax_transfer *transfers = allocate(count + 1, sizeof *transfers);

    for (size_t i = 0; i < count; i++)
        transfers[i] =
            (anax_transfer){pairs[i].from, pairs[i].to, (uint64_t)fmin(ceil(pairs[i].bytes), 1e18)};
    anax_traffic_destroy(traffic);
    const anax_status status = anax_simulate_transfers(setup, transfers, count, prediction);
    free(transfers);
    return status;
}

anax_status request_predict(const struct request *request, const anax_sim_setup *setup,
                            const char *algorithm, size_t bytes, anax_prediction **prediction)
{
    anax_collective_case call = request->call;
    anax_status status;

    call.algorithm = algorithm;
    call.count = anax_sim_count(call.collective, call.type, bytes, request->ranks);
    if (request->subject == SUBJECT_COLLECTIVE)
        status = anax_simulate_collective(setup, &call, prediction);
    else if (request->subject == SUBJECT_PINGPONG)
        status = anax_simulate_pingpong(setup, bytes, prediction);
    else if (request->subject == SUBJECT_RECORDING)
        status = anax_simulate_recording(setup, request->recording, prediction);
    else
        status = predict_traffic(request, setup, bytes, prediction);
    clear_progress();
    return status;
}
