/* What the parts of `anax sim` share. */
#ifndef ANAX_CLI_SIM_REQUEST_H
#define ANAX_CLI_SIM_REQUEST_H

#include "common/machine_options.h"
#include "common/pattern_options.h"

#include <anax/tools/sim.h>

enum { MOST_SIZES = 64, MOST_ALGORITHMS = 32, MOST_REPEATS = 1024, MOST_RANKS = 1 << 20 };

enum {
    OPTION_RANKS_PER_NODE = 4 * ARGS_LONG_ONLY,
    OPTION_ROUTING,
    OPTION_FAIL_LINK,
    OPTION_SLOW_LINK,
    OPTION_SET,
    OPTION_EXACT,
    OPTION_LOAD,
    OPTION_MEMORY_LIMIT,
    OPTION_JSON
};

// clang-format off
#define MODEL_OPTIONS                                                                              \
    {OPTION_RANKS_PER_NODE, "ranks-per-node", "K", "Ranks on each node (default 1)"},              \
    {OPTION_ROUTING, "routing", "NAME", "adaptive (default), minimal or valiant"},                 \
    {OPTION_FAIL_LINK, "fail-link", "A:B", "Cut the links between two routers or groups"},         \
    {OPTION_SLOW_LINK, "slow-link", "A:B:FACTOR", "Leave them that share of their rate"},          \
    {OPTION_SET, "set", "NAME=VALUE", "Change a parameter, in bytes and seconds"},                 \
    {OPTION_EXACT, "exact", NULL, "Solve for the rates after every change; slow"},                 \
    {OPTION_LOAD, "load", "LIB.so", "Add the algorithms of a library"},                            \
    {OPTION_MEMORY_LIMIT, "memory-limit", "SIZE", "Refuse what needs more (default: all there is)"},\
    {OPTION_JSON, "json", NULL, "Print JSON"}
// clang-format on

/* The machine and how it is simulated: what predicting and calibrating have in common. */
struct model {
    struct machine_options where;
    int ranks_per_node; /* 0 if not given */
    bool json;
    struct {
        int key;
        const char *value;
    } changes[MOST_REPEATS]; /* of links and parameters */
    int change_count;

    anax_machine *machine;
    anax_link_fault *faults;
    anax_sim_setup setup; /* without ranks */
};

/* Returns whether `key` was one of MODEL_OPTIONS, or of the machine's. */
bool model_take(struct model *model, int key, const struct args *args);
void model_open(struct model *model);
void model_close(struct model *model);

const char *parameter_name(int index);

/* For anax_sim_setup, with the setup as its context. It also enforces the memory limit. */
void show_progress(const char *stage, uint64_t done, uint64_t total, void *context);
void clear_progress(void);

enum subject { SUBJECT_COLLECTIVE, SUBJECT_PINGPONG, SUBJECT_RECORDING, SUBJECT_TRAFFIC };

struct request {
    struct model model;
    enum subject subject;
    const char *name; /* of the subject */
    anax_collective_case call;
    struct pattern_options pattern;
    size_t sizes[MOST_SIZES];
    const char *algorithms[MOST_ALGORITHMS]; /* NULL stands for Anax's own choice */
    int size_count, algorithm_count;
    bool has_all_algorithms, places;
    int ranks;
    const char *order, *plot, *picture, *timeline;

    anax_recording *recording;
    int *launched; /* the node of each rank, in launch order */
    int *placed;   /* the same after --order or --place; NULL without them */
};

/* Loads the subject, and finds each rank's node. */
void request_open(struct request *request);
void request_close(struct request *request);

/* The setup for the ranks as they are finally placed. */
anax_sim_setup request_setup(const struct request *request);

anax_status request_predict(const struct request *request, const anax_sim_setup *setup,
                            const char *algorithm, size_t bytes, anax_prediction **prediction);

void show_one(const struct request *request);
void show_comparison(const struct request *request);

/* Times in seconds, by algorithm and size; 0 where there is none. `note` goes under the title. */
void write_plot(const struct request *request, double times[MOST_ALGORITHMS][MOST_SIZES],
                const char *note, FILE *to);

int sim_calibrate(char **argv);

struct quantity {
    char text[32];
};

struct quantity bytes_text(double bytes);
struct quantity time_text(double seconds);

/* Whether some of the time is due to a parameter that is only assumed. */
bool assumes_parameter(const anax_machine *machine, const anax_prediction *prediction,
                       int parameter);

/* Whether the prediction depends on how the machine is cabled, and that is only assumed. */
bool assumes_cabling(const anax_machine *machine, const anax_prediction *prediction);

#endif
