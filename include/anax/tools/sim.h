/* Predicting times on a machine, by playing recorded tasks through a flow-level network, and
 * fitting a machine's parameters to measured times. In libanax-tools.
 *
 * Times are in seconds. Equal inputs give equal results. */
#ifndef ANAX_TOOLS_SIM_H
#define ANAX_TOOLS_SIM_H

#include <anax/machine.h>
#include <anax/tools/recording.h>
#include <stdio.h>

ANAX_BEGIN_DECLS

/* Each spreads a message over many routes, as networks that route packet by packet do. */
typedef enum anax_routing {
    ANAX_ROUTING_ADAPTIVE = 0, /* minimal routes, and detours for what those cannot carry */
    ANAX_ROUTING_MINIMAL = 1,
    ANAX_ROUTING_VALIANT = 2 /* always by way of a random group, or router within a group */
} anax_routing;

/* "adaptive", "minimal" or "valiant"; NULL past the last. */
ANAX_API const char *anax_routing_name(anax_routing routing);

typedef struct anax_link_fault {
    int link;      /* of the machine, so one direction */
    double factor; /* on its rate, from 0 for a failed link to 1 */
} anax_link_fault;

/* Flags of an anax_sim_setup. */
#define ANAX_SIM_LINK_BYTES 1U /* fill in the prediction's `link_bytes` */
#define ANAX_SIM_EXACT 2U      /* solve for the rates after every change, however long that takes */

typedef struct anax_sim_setup {
    size_t size; /* sizeof(anax_sim_setup) */
    const anax_machine *machine;
    const int *node_of_rank;
    int ranks;
    anax_routing routing;
    const anax_link_fault *faults;
    int fault_count;
    uint32_t flags;
    /* A collective that is estimated to need more bytes is refused with ANAX_ERR_MEMORY before it
     * is recorded. 0 stands for the memory of this computer. */
    size_t memory_limit;
    FILE *timeline; /* if not NULL, gets what anax_trace_write makes of the simulated times */
    /* Called now and then, if not NULL. `total` is 0 while it is unknown. */
    void (*progress)(const char *stage, uint64_t done, uint64_t total, void *context);
    void *context;
} anax_sim_setup;

/* Made by the library. May grow. */
typedef struct anax_prediction {
    double time;            /* from a common start until the last rank ends and all data is in */
    uint64_t network_bytes; /* between ranks on different nodes */
    uint64_t global_bytes;  /* between ranks in different groups */
    uint64_t messages;      /* between nodes */
    uint64_t tasks;
    int ranks, nodes, groups; /* that take part */
    const char *algorithm;    /* of the first collective; "" if there is none */
    /* The time, divided by what the chain of tasks that ended last was waiting for. */
    const double *time_by_parameter;
    int parameter_count;
    anax_parameter bottleneck; /* the one with the most */
    const char *busiest;       /* the fullest part that it limits, in words; "" if there is none */
    double busiest_load;       /* of that part, over the whole time: from 0 to 1 */
    double assumed_time;       /* due to parameters that the machine only assumes */
    const double *link_bytes;  /* for each link of the machine; NULL unless asked for */
    uint64_t tasks_left_out;   /* of the timeline */
    int is_batched;            /* rates were solved for in batches, and not after every change */
} anax_prediction;

/* Plays a recording of virtual or real ranks. Rank r is that of its largest communicator; `setup`
 * may place more ranks than there are. Time that a program spent between its tasks is left out. */
ANAX_API anax_status anax_simulate_recording(const anax_sim_setup *setup,
                                             const anax_recording *recording,
                                             anax_prediction **prediction);

/* These record on virtual ranks, which see the machine as real ones would, and play that. */
ANAX_API anax_status anax_simulate_collective(const anax_sim_setup *setup,
                                              const anax_collective_case *call,
                                              anax_prediction **prediction);
ANAX_API anax_status anax_simulate_job(const anax_sim_setup *setup,
                                       anax_status (*run)(anax_comm *comm, void *context),
                                       void *context, anax_prediction **prediction);

/* One way of a ping-pong: anax_send on rank 0, and anax_recv on rank 1. */
ANAX_API anax_status anax_simulate_pingpong(const anax_sim_setup *setup, size_t bytes,
                                            anax_prediction **prediction);

/* The `count` of a call whose whole vector has `bytes`, rounded down but at least 1. */
ANAX_API size_t anax_sim_count(anax_collective collective, anax_dtype type, size_t bytes,
                               int ranks);

typedef struct anax_transfer {
    int from, to; /* ranks */
    uint64_t bytes;
} anax_transfer;

/* Every rank starts all its transfers at once, each as one message. There is no timeline. */
ANAX_API anax_status anax_simulate_transfers(const anax_sim_setup *setup,
                                             const anax_transfer *transfers, size_t count,
                                             anax_prediction **prediction);

ANAX_API void anax_prediction_destroy(anax_prediction *prediction); /* accepts NULL */

/* ---- Calibration ---- */

#define ANAX_MAX_MEASUREMENTS 10000

typedef struct anax_measurement {
    anax_collective collective;
    int is_pingpong; /* in its place */
    anax_dtype type;
    char algorithm[32]; /* "" for Anax's own choice */
    int ranks;          /* 0 if only the nodes are known */
    int nodes;          /* 0 if only the ranks are known */
    size_t bytes;       /* of the whole vector */
    double time;
    /* The caller's, before a fit, which also needs `ranks`. */
    const int *node_of_rank;
    int is_held_out; /* it is predicted, but not fitted to */
    double predicted;
} anax_measurement;

/* Reads what `anax bench` prints, as text or JSON, or a table with a heading. Its columns are
 * collective, bytes, time_us or median_us, ranks or nodes, and optionally algorithm and type.
 * The caller frees `*rows` with free(). */
ANAX_API anax_status anax_measurements_read(const char *path, anax_measurement **rows,
                                            size_t *count);

/* Changes the parameters p of `machine` for which bit p of `*parameters` is set, so that the
 * predictions come closest to the times, and fills in `predicted`. A parameter that the times say
 * nothing about keeps its value, and loses its bit. With no bit set, it only predicts.
 * `setup->machine` and its ranks are ignored. */
ANAX_API anax_status anax_calibrate(anax_machine *machine, const anax_sim_setup *setup,
                                    anax_measurement *rows, size_t count, uint64_t *parameters);

ANAX_END_DECLS

#endif
