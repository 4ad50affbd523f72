/* Ordering a job's ranks so that their traffic stays off global links. In libanax-tools.
 *
 * A job has one slot for each rank. `slot_nodes[k]` is the machine's index of the node that holds
 * slot k, and `order[k]` is the rank that runs in it. In launch order, order[k] is k. */
#ifndef ANAX_TOOLS_PLACE_H
#define ANAX_TOOLS_PLACE_H

#include <anax/machine.h>
#include <stdio.h>

ANAX_BEGIN_DECLS

#define ANAX_MAX_TRAFFIC_RANKS (1 << 22)
#define ANAX_MAX_TRAFFIC_PAIRS (1 << 25)
#define ANAX_MAX_DIMENSIONS 6

/* ---- Traffic ---- */

/* The bytes that each rank sends to each other one. It never changes, so threads may share it. */
typedef struct anax_traffic anax_traffic;

typedef struct anax_traffic_pair {
    int from, to;
    double bytes;
} anax_traffic_pair;

/* The ranks form a grid whose last dimension varies fastest, as in MPI_Cart_create. */
typedef enum anax_pattern_kind {
    /* Each rank sends to both neighbours in each dimension: 7 points in three dimensions. */
    ANAX_PATTERN_STENCIL = 0,
    /* Each rank sends to the next, and the last to the first. It has one dimension. */
    ANAX_PATTERN_RING = 1,
    /* The dimensions are pipeline, data and tensor. Tensor and data groups are rings, and
     * neighbouring stages of a pipeline send to each other. */
    ANAX_PATTERN_PARALLEL = 2
} anax_pattern_kind;

typedef struct anax_pattern {
    size_t size; /* sizeof(anax_pattern) */
    anax_pattern_kind kind;
    int ranks;      /* 0 for the product of the extents */
    int dimensions; /* of a stencil; 0 for 3 */
    /* Those that are 0 share the remaining ranks as evenly as they can, the largest first. */
    int extents[ANAX_MAX_DIMENSIONS];
    int is_open;                       /* a stencil's edges do not wrap around */
    double bytes[ANAX_MAX_DIMENSIONS]; /* to one neighbour, in each dimension; 0 for 1 */
} anax_pattern;

/* Fills in whichever of `ranks`, `dimensions`, `extents` and `bytes` are 0. */
ANAX_API anax_status anax_pattern_complete(anax_pattern *pattern);

/* The pattern need not be complete. */
ANAX_API anax_status anax_traffic_of_pattern(const anax_pattern *pattern, anax_traffic **traffic);

/* Pairs may come in any order. Repeats are added up, and what a rank sends to itself is dropped. */
ANAX_API anax_status anax_traffic_create(int ranks, const anax_traffic_pair *pairs, size_t count,
                                         anax_traffic **traffic);

/* Reads CSV with the heading src,dst,bytes, a dense CSV matrix with a row for each sender, or a
 * Matrix Market file, saved in any way that <anax/tools/readers.h> allows. With `ranks` 0, the file
 * gives the count. */
ANAX_API anax_status anax_traffic_read(const char *path, int ranks, anax_traffic **traffic);

ANAX_API int anax_traffic_ranks(const anax_traffic *traffic);

/* Each pair that has bytes, once, by sender and then receiver. They live as long as the traffic. */
ANAX_API const anax_traffic_pair *anax_traffic_pairs(const anax_traffic *traffic, size_t *count);

ANAX_API void anax_traffic_destroy(anax_traffic *traffic); /* accepts NULL */

/* ---- Placing ---- */

typedef enum anax_place_method {
    /* Has no more bytes between groups than launch order or ANAX_PLACE_SCOTCH. With as many as
     * launch order, it has no more between nodes. */
    ANAX_PLACE_REFINED = 0,
    ANAX_PLACE_SCOTCH = 1 /* Scotch's partitions, only corrected to fit the slots */
} anax_place_method;

typedef struct anax_place_options {
    size_t size; /* sizeof(anax_place_options) */
    anax_place_method method;
    int seed;
} anax_place_options;

/* Fills `order`. `options` may be NULL. The same arguments give the same order, with one version of
 * Scotch. A build without Scotch returns ANAX_ERR_UNSUPPORTED. */
ANAX_API anax_status anax_place(const anax_machine *machine, const anax_traffic *traffic,
                                const int *slot_nodes, const anax_place_options *options,
                                int *order);

typedef struct anax_placement_cost {
    size_t size;  /* sizeof(anax_placement_cost) */
    double bytes; /* between all ranks */
    /* Each includes those before it. A node counts as being at the router of its first NIC. */
    double between_groups, between_chassis, between_routers, between_nodes;
    double busiest_group_pair; /* the most bytes from one group to another */
} anax_placement_cost;

/* Here and below, `order` may be NULL for launch order. */
ANAX_API anax_status anax_placement_evaluate(const anax_machine *machine,
                                             const anax_traffic *traffic, const int *slot_nodes,
                                             const int *order, anax_placement_cost *cost);

/* Fills `load`, which has an entry for each of the machine's links, with the bytes on global links
 * under minimal routing: the links between two groups share their traffic in proportion to their
 * rates. Other links get 0. */
ANAX_API anax_status anax_placement_global_load(const anax_machine *machine,
                                                const anax_traffic *traffic, const int *slot_nodes,
                                                const int *order, double *load);

/* ---- Files for launchers ---- */

typedef enum anax_rank_order_format {
    ANAX_RANK_ORDER_MPICH = 0,  /* MPICH_RANK_ORDER */
    ANAX_RANK_ORDER_SLURM = 1,  /* for SLURM_HOSTFILE */
    ANAX_RANK_ORDER_OPENMPI = 2 /* a rankfile */
} anax_rank_order_format;

/* "mpich", "slurm" or "openmpi"; NULL past the last. */
ANAX_API const char *anax_rank_order_format_name(anax_rank_order_format format);

typedef struct anax_rank_order_file {
    size_t size; /* sizeof(anax_rank_order_file) */
    anax_rank_order_format format;
    int cores_per_rank; /* that a rankfile binds each rank to; 0 for 1 */
} anax_rank_order_file;

/* Writes the file that makes a launcher start the ranks in `order`. */
ANAX_API anax_status anax_rank_order_write(const anax_machine *machine, int ranks,
                                           const int *slot_nodes, const int *order,
                                           const anax_rank_order_file *file, FILE *to);

/* Reads a file in any of the three formats into `order`. It must name each of the `ranks` once, and
 * a file of hosts must give each node as many ranks as it has slots. */
ANAX_API anax_status anax_rank_order_read(const anax_machine *machine, int ranks,
                                          const int *slot_nodes, const char *path, int *order);

ANAX_END_DECLS

#endif
