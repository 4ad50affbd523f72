/* Messages on their way between ranks.
 *
 * A wire carries the messages of one pair of ranks in order, and is one flow for as long as they
 * follow each other without a pause. Every time comes with the account of how it came about, so the
 * time at which the job ends names its own causes. */
#ifndef ANAX_TOOLS_SIM_WIRES_H
#define ANAX_TOOLS_SIM_WIRES_H

#include "tools/sim/network.h"

struct moment {
    double time;
    float spent[PARAMETERS]; /* adds up to `time` */
};

static inline void spend(struct moment *moment, unsigned cause, double time)
{
    moment->time += time;
    moment->spent[cause] += (float)time;
}

/* Returns whether `other` was later. */
static inline bool catch_up(struct moment *moment, const struct moment *other)
{
    if (other->time <= moment->time)
        return false;
    *moment = *other;
    return true;
}

/* It fills two cache lines, and only its time and what comes before are needed until it arrives. */
struct message {
    uint64_t bytes;
    uint32_t next; /* on its wire, and afterwards the receiver's to use */
    uint8_t cause; /* of the time that it took */
    /* The sender's, for the receiver. */
    uint32_t line, waiter;
    uint64_t number;
    struct moment moment; /* when it can leave, and afterwards when it arrives */
    char padding[24];
};

_Static_assert(sizeof(struct message) == 128, "mend the padding");

enum wire_kind {
    WIRE_SENT,    /* by `from` */
    WIRE_FETCHED, /* by `to` */
    WIRE_COPY,    /* work of the rank `from`, which is also `to`, in its node's shared memory */
    WIRE_REDUCE
};

struct wire {
    int from, to;
    uint32_t first, last; /* messages */
    uint32_t flow;        /* NO_INDEX while it has no message */
    uint8_t kind;
    uint8_t hops[LINK_RANKS];
    uint64_t bytes;
};

struct wires {
    struct heap heap;
    struct solver solver;
    struct network network;
    VECTOR(struct wire) wires;
    VECTOR(double) detoured; /* by wire: bytes; apart from them, since few have any */
    struct index index;
    VECTOR(struct message) messages;
    VECTOR(uint32_t) spare_messages;
    uint64_t sent;        /* messages between nodes */
    struct moment latest; /* of all arrivals */
    anax_status status;   /* it fails if a wire has no route */
    /* Takes over a message that has arrived, perhaps at a time that is still to come. It must not
     * send. */
    void (*deliver)(struct wires *wires, uint32_t message);
};

static inline struct message *message_at(const struct wires *wires, uint32_t id)
{
    return &wires->messages.items[id];
}

/* Its `line` and `waiter` are NO_INDEX. */
uint32_t message_create(struct wires *wires, const struct moment *moment, uint64_t bytes);
void message_destroy(struct wires *wires, uint32_t id);

/* WIRE_SENT and WIRE_FETCHED join ranks on different nodes. */
uint32_t wire_between(struct wires *wires, int from, int to, enum wire_kind kind);

/* Adds the time that a crossing of the wire takes for no bytes. */
void spend_latency(const struct wires *wires, uint32_t id, struct moment *moment);

/* Makes the message for what a rank sends to another node, and moves its clock on. */
uint32_t message_from_sender(struct wires *wires, uint32_t wire, struct moment *clock,
                             uint64_t bytes);

void wire_send(struct wires *wires, uint32_t id, uint32_t message);

/* For an event of the wire's flow. */
void wire_resume(struct wires *wires, uint32_t id);

/* Checks `setup`, runs `simulate` on a new network, and sums up what it did. `wires` is zeros but
 * for `deliver`. Afterwards nothing in its heap is left. */
anax_status predict(const anax_sim_setup *setup, struct wires *wires,
                    anax_status (*simulate)(struct wires *wires), anax_prediction **prediction);

anax_status check_setup(const anax_sim_setup *setup);

/* Keeps a copy. */
void prediction_name_algorithm(anax_prediction *prediction, const char *algorithm);

#endif
