/* Simulating bare traffic, which no task waits for. */
#include "base/error.h"
#include "tools/sim/cases.h"
#include "tools/sim/wires.h"

enum { EVENTS_PER_REPORT = 1 << 12 };

struct traffic {
    struct wires wires;
    const anax_sim_setup *setup;
    const anax_transfer *transfers;
    size_t count, delivered;
};

static void deliver(struct wires *wires, uint32_t message)
{
    CONTAINER_OF(wires, struct traffic, wires)->delivered++;
    message_destroy(wires, message);
}

static void start_transfer(struct wires *wires, const anax_transfer *transfer, struct moment *clock)
{
    const struct seat *seats = wires->network.seats;
    if (seats[transfer->from].node != seats[transfer->to].node) {
        const uint32_t wire = wire_between(wires, transfer->from, transfer->to, WIRE_SENT);
        wire_send(wires, wire, message_from_sender(wires, wire, clock, transfer->bytes));
        return;
    }
    struct moment start = *clock;
    spend(&start, ANAX_HOST_LATENCY, wires->network.figures[ANAX_HOST_LATENCY]);
    const uint32_t wire = wire_between(wires, transfer->from, transfer->from, WIRE_COPY);
    wire_send(wires, wire, message_create(wires, &start, transfer->bytes));
}

static anax_status simulate(struct wires *wires)
{
    const struct traffic *traffic = CONTAINER_OF(wires, struct traffic, wires);
    const anax_sim_setup *setup = traffic->setup;
    struct moment *clocks = heap_allocate(&wires->heap, (size_t)setup->ranks, sizeof *clocks);

    if (setup->timeline)
        return REFUSE("bare transfers have no tasks for a timeline");
    for (size_t i = 0; i < traffic->count; i++) {
        const anax_transfer *transfer = &traffic->transfers[i];
        if (MIN(transfer->from, transfer->to) < 0 ||
            MAX(transfer->from, transfer->to) >= setup->ranks)
            return REFUSE("a transfer goes from rank %d to rank %d, but the ranks are 0 to %d",
                          transfer->from, transfer->to, setup->ranks - 1);
        start_transfer(wires, transfer, &clocks[transfer->from]);
        TRY(wires->status);
    }
    for (uint32_t flow, events = 1; (flow = solver_next(&wires->solver)) != NO_INDEX; events++) {
        wire_resume(wires, flow_at(&wires->solver, flow)->owner);
        if (setup->progress && events % EVENTS_PER_REPORT == 0)
            setup->progress("simulating", traffic->delivered, traffic->count, setup->context);
    }
    return ANAX_OK;
}

anax_status anax_simulate_transfers(const anax_sim_setup *setup, const anax_transfer *transfers,
                                    size_t count, anax_prediction **prediction)
{
    enum { BYTES_PER_TRANSFER = 800 };
    struct traffic traffic = {{.deliver = deliver}, setup, transfers, count, 0};
    TRY(check_setup(setup));
    if (count)
        REQUIRE(transfers);
    const int each =
        BYTES_PER_TRANSFER + (setup->routing == ANAX_ROUTING_MINIMAL ? MORE_FOR_MINIMAL_ROUTES : 0);
    TRY(check_memory(setup, (double)count * each));
    return predict(setup, &traffic.wires, simulate, prediction);
}
