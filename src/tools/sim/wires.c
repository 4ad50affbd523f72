#include "tools/sim/wires.h"

#include "base/error.h"

#include <math.h>

uint32_t message_create(struct wires *wires, const struct moment *moment, uint64_t bytes)
{
    uint32_t id = wires->messages.count;
    if (wires->spare_messages.count)
        id = wires->spare_messages.items[--wires->spare_messages.count];
    else
        (void)VECTOR_ADD(&wires->heap, &wires->messages);
    *message_at(wires, id) =
        (struct message){bytes, NO_INDEX, ANAX_HOST_LATENCY, NO_INDEX, NO_INDEX, .moment = *moment};
    return id;
}

void message_destroy(struct wires *wires, uint32_t id)
{
    *VECTOR_ADD(&wires->heap, &wires->spare_messages) = id;
}

static bool crosses_network(const struct wire *wire)
{
    return wire->kind == WIRE_SENT || wire->kind == WIRE_FETCHED;
}

uint32_t wire_between(struct wires *wires, int from, int to, enum wire_kind kind)
{
    const struct key key = {kind, key_pair((uint32_t)from, (uint32_t)to)};
    const uint32_t known = index_get(&wires->index, key);
    if (known)
        return known - 1;
    struct wire *wire = VECTOR_ADD(&wires->heap, &wires->wires);
    *wire = (struct wire){from, to, NO_INDEX, NO_INDEX, NO_INDEX, .kind = (uint8_t)kind};
    *VECTOR_ADD(&wires->heap, &wires->detoured) = 0;
    if (crosses_network(wire))
        network_hops(&wires->network, from, to, wire->hops);
    index_put(&wires->heap, &wires->index, key, wires->wires.count);
    return wires->wires.count - 1;
}

static void spend_hops(const struct wires *wires, uint32_t id, struct moment *moment, int trips)
{
    for (unsigned rank = 0; rank < LINK_RANKS; rank++)
        spend(moment, ANAX_RANK1_LATENCY + rank,
              trips * wires->wires.items[id].hops[rank] *
                  wires->network.figures[ANAX_RANK1_LATENCY + rank]);
}

void spend_latency(const struct wires *wires, uint32_t id, struct moment *moment)
{
    if (!crosses_network(&wires->wires.items[id]))
        return;
    spend(moment, ANAX_INJECTION_LATENCY, wires->network.figures[ANAX_INJECTION_LATENCY]);
    spend_hops(wires, id, moment, 1);
}

/* The latency runs from process to process, so the cost of a short message delays only the next
 * one. A long message leaves after that cost, and after a round trip between the two NICs. */
uint32_t message_from_sender(struct wires *wires, uint32_t wire, struct moment *clock,
                             uint64_t bytes)
{
    const double *figures = wires->network.figures;
    const bool is_eager = (double)bytes <= figures[ANAX_EAGER_BYTES];
    if (is_eager)
        spend(clock, ANAX_COPY_RATE, (double)bytes / figures[ANAX_COPY_RATE]);
    else
        spend(clock, ANAX_MESSAGE_COST, figures[ANAX_MESSAGE_COST]);
    const uint32_t message = message_create(wires, clock, bytes);
    if (is_eager)
        spend(clock, ANAX_MESSAGE_COST, figures[ANAX_MESSAGE_COST]);
    else
        spend_hops(wires, wire, &message_at(wires, message)->moment, 2);
    return message;
}

static void open_flow(struct wires *wires, uint32_t id)
{
    struct wire *wire = &wires->wires.items[id];
    struct network *network = &wires->network;
    if (!crosses_network(wire)) {
        const uint8_t cause = wire->kind == WIRE_COPY ? ANAX_COPY_RATE : ANAX_REDUCE_RATE;
        wire->flow = flow_create(&wires->solver, id, network->figures[cause], cause);
        flow_use(&wires->solver, wire->flow, network->seats[wire->from].memory, 1, 1);
        return;
    }
    wire->flow = flow_create(&wires->solver, id, INFINITY, ANAX_PROCESS_RATE);
    if (!network_route(network, wire->flow, wire->from, wire->to))
        wires->status = REFUSE(
            "no route is left from rank %d on %s to rank %d on %s", wire->from,
            anax_machine_node(network->machine, network->seats[wire->from].node)->host, wire->to,
            anax_machine_node(network->machine, network->seats[wire->to].node)->host);
}

void wire_send(struct wires *wires, uint32_t id, uint32_t message)
{
    struct wire *wire = &wires->wires.items[id];
    wire->bytes += message_at(wires, message)->bytes;
    wires->sent += crosses_network(wire);
    if (wire->flow != NO_INDEX) {
        message_at(wires, wire->last)->next = message;
        wire->last = message;
        return;
    }
    wire->first = wire->last = message;
    open_flow(wires, id);
    flow_set_alarm(&wires->solver, wire->flow, message_at(wires, message)->moment.time);
}

static void deliver_first(struct wires *wires, uint32_t id, uint8_t cause)
{
    struct wire *wire = &wires->wires.items[id];
    const uint32_t first = wire->first;
    struct message *message = message_at(wires, first);
    wire->first = message->next;
    message->next = NO_INDEX;
    message->cause = cause;
    spend(&message->moment, cause, MAX(wires->solver.now - message->moment.time, 0));
    spend_latency(wires, id, &message->moment);
    catch_up(&wires->latest, &message->moment);
    wires->deliver(wires, first);
}

void wire_resume(struct wires *wires, uint32_t id)
{
    struct solver *solver = &wires->solver;
    struct wire *wire = &wires->wires.items[id];
    const struct flow *flow = flow_at(solver, wire->flow);
    const uint8_t cause = flow->is_running ? flow->cause : (uint8_t)ANAX_INJECTION_LATENCY;
    if (flow->is_running)
        deliver_first(wires, id, cause);
    while (wire->first != NO_INDEX && message_at(wires, wire->first)->moment.time <= solver->now) {
        const uint64_t bytes = message_at(wires, wire->first)->bytes;
        if (bytes) {
            flow_send(solver, wire->flow, (double)bytes);
            return;
        }
        deliver_first(wires, id, cause);
    }
    if (flow->is_running && flow->detoured > 0)
        wires->detoured.items[id] += flow->detoured;
    if (wire->first != NO_INDEX) {
        flow_set_alarm(solver, wire->flow, message_at(wires, wire->first)->moment.time);
    } else {
        flow_destroy(solver, wire->flow);
        wire->flow = NO_INDEX;
    }
}
