/* Models of Dragonfly machines: their parts, names, routes and figures, and where this process is.
 *
 * Groups, cabinets, routers, nodes and links are each numbered densely from 0, group by group.
 * Structs that a machine returns live as long as it does. Any number of threads may read one
 * machine. Rates are in bytes a second, and per direction. */
#ifndef ANAX_MACHINE_H
#define ANAX_MACHINE_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

typedef struct anax_machine anax_machine;

#define ANAX_MAX_GROUPS 1024
#define ANAX_MAX_NODES (1 << 20) /* in a machine, and names in a hostlist */
#define ANAX_MAX_LINKS (1 << 22)
#define ANAX_MAX_NICS 8
#define ANAX_NAME_BYTES 256 /* holds any name of a node, with its terminator */

/* In every family, links of rank 1 join all routers of a chassis, and links of rank 3, the global
 * ones, join all groups. Links of rank 2 join the chassis of a group. */
typedef enum anax_family {
    ANAX_FAMILY_XC = 0,        /* Aries: rank 2 joins routers in the same slot */
    ANAX_FAMILY_SLINGSHOT = 1, /* rank 2 joins all routers, and a node may have several */
    ANAX_FAMILY_GENERIC = 2    /* wired as Slingshot, with one router a blade and no port limits */
} anax_family;

/* What a model assumes about the structure of its machine, for want of a source. */
typedef enum anax_assumption {
    ANAX_ASSUMED_CABLE_COUNT = 1 << 0,     /* how many cables join two groups */
    ANAX_ASSUMED_CABLING = 1 << 1,         /* which routers they join */
    ANAX_ASSUMED_NODE_TYPES = 1 << 2,      /* which slots hold which nodes */
    ANAX_ASSUMED_NODE_ROUTERS = 1 << 3,    /* which router of its chassis serves a node */
    ANAX_ASSUMED_NODE_CHASSIS = 1 << 4,    /* which chassis of its group holds a node */
    ANAX_ASSUMED_CABINET_NUMBERS = 1 << 5, /* and so the xnames */
    ANAX_ASSUMED_HOST_NAMES = 1 << 6,      /* and the NIDs */
    ANAX_ASSUMED_GROUPS = 1 << 7           /* which cabinets form a group */
} anax_assumption;

/* "xc", "slingshot" or "generic"; NULL past the last. */
ANAX_API const char *anax_family_name(anax_family family);

/* "cable_count" and so on, for one bit; NULL past the last. */
ANAX_API const char *anax_assumption_name(anax_assumption assumption);

/* ---- Getting a machine ---- */

/* The name of built-in machine `index`; NULL past the last. */
ANAX_API const char *anax_machine_builtin(int index);

/* `source` is a built-in machine's name, or else the path of a JSON machine file. NULL stands for
 * the ANAX_MACHINE setting. <anax/tools/readers.h> reads the dumps of other tools. */
ANAX_API anax_status anax_machine_open(const char *source, anax_machine **machine);

/* The same for the text of a JSON machine file. `origin` names it in errors. */
ANAX_API anax_status anax_machine_parse(const char *text, size_t bytes, const char *origin,
                                        anax_machine **machine);

/* Gives the text of a JSON machine file, which the caller frees with free(). */
ANAX_API anax_status anax_machine_to_json(const anax_machine *machine, char **text);

/* The copy is independent, so its parameters can be changed. */
ANAX_API anax_status anax_machine_copy(const anax_machine *machine, anax_machine **copy);
ANAX_API void anax_machine_destroy(anax_machine *machine); /* accepts NULL */

/* ---- Its parts ---- */

typedef struct anax_shape {
    int chassis_per_group; /* of a complete group */
    int routers_per_chassis;
    int blades_per_chassis;
    int boards_per_blade; /* the b of an xname */
    int nodes_per_board;
    int nics_per_node;
    int links_per_pair[2]; /* between two routers, for ranks 1 and 2 */
} anax_shape;

/* The machine as a whole. May grow. */
typedef struct anax_machine_info {
    const char *name;
    const char *description;
    anax_family family;
    anax_shape shape;
    unsigned assumed; /* anax_assumption bits */
    int groups, cabinets, routers, nodes, links;
    int compute_nodes; /* those that are neither service nodes nor down */
    int rows, columns; /* of cabinets on the floor */
    /* Between two groups; the fewest, if pairs differ. With several groups, 0 means that the
     * cabling is unknown: there are then no global links, and no routes between groups. */
    int cables_per_pair;
    int max_cables_per_pair; /* that the routers' ports allow */
    int links_per_cable;     /* of rank 3 */
    int rank2_cables;        /* in a complete group */
    int global_ports;        /* for cables, in a complete group; 0 if there is no limit */
    int max_routes;          /* no two routers have more minimal routes */
    double global_bandwidth; /* of all global links, both directions added */
    double bisection;        /* one direction, between the first half of the groups and the rest */
} anax_machine_info;

/* Routers that are joined without global links. May grow. */
typedef struct anax_group {
    int x; /* its number on the machine, where numbers may be missing */
    int chassis;
    int first_cabinet, cabinets; /* groups may share a cabinet */
    int first_router, routers;
    int first_node, nodes;
} anax_group;

/* A place on the floor. May grow. */
typedef struct anax_cabinet {
    const char *name; /* "c2-1" or "x1100" */
    int row, column;
} anax_cabinet;

/* A switch. May grow. */
typedef struct anax_router {
    int group;
    int cabinet;
    int x, y, z; /* its group's x, its chassis in the group, its position in the chassis */
} anax_router;

enum {
    ANAX_NODE_SERVICE = 1 << 0,
    ANAX_NODE_DOWN = 1 << 1,
    ANAX_NODE_INTERACTIVE = 1 << 2 /* not for batch jobs */
};

/* A host. May grow. */
typedef struct anax_node {
    const char *host; /* "nid02305" */
    const char *name; /* its cname or xname; its host name where the family has neither */
    const char *type; /* "haswell", "knl"; "" if unknown */
    int nid;
    int cores;      /* 0 if unknown */
    unsigned flags; /* ANAX_NODE_ bits */
    int group, cabinet;
    int chassis;         /* numbered through the machine */
    int blade, position; /* in the chassis, and on the blade */
    int x, y, z;         /* of `router` */
    int router;          /* of its first NIC */
    int nic_routers[ANAX_MAX_NICS];
} anax_node;

/* One direction of all the parallel links between two routers. May grow. */
typedef struct anax_link {
    int from, to; /* routers */
    int rank;     /* 1, 2 or 3 */
    int count;
    double rate; /* of all `count` together */
    double latency;
} anax_link;

ANAX_API const anax_machine_info *anax_machine_describe(const anax_machine *machine);

/* Each gives NULL if `index` is out of range. */
ANAX_API const anax_group *anax_machine_group(const anax_machine *machine, int index);
ANAX_API const anax_cabinet *anax_machine_cabinet(const anax_machine *machine, int index);
ANAX_API const anax_router *anax_machine_router(const anax_machine *machine, int index);
ANAX_API const anax_node *anax_machine_node(const anax_machine *machine, int index);
ANAX_API const anax_link *anax_machine_link(const anax_machine *machine, int index);

/* ---- Names ---- */

/* Finds a node by host name (with or without a domain), cname, xname or NID, in any case. "X,Y,Z"
 * or "(X,Y,Z)" gives the first node of that router. */
ANAX_API anax_status anax_machine_find_node(const anax_machine *machine, const char *name,
                                            int *node);

/* These give -1 if there is none. */
ANAX_API int anax_machine_node_of_nid(const anax_machine *machine, int nid);
ANAX_API int anax_machine_router_at(const anax_machine *machine, int x, int y, int z);

/* What a cname (c2-1c0s7n3) or an xname (x1100c0s7b1n0) says by itself. */
typedef struct anax_node_address {
    anax_family family;
    int cabinet; /* an xname's number, or a cname's column */
    int row;     /* 0 in an xname */
    int chassis; /* in the cabinet */
    int slot;
    int board; /* 0 in a cname */
    int node;
} anax_node_address;

/* Returns whether `name` is the cname or xname of a node, or the xname of a NIC. */
ANAX_API int anax_node_address_parse(const char *name, anax_node_address *address);

/* Calls `visit` for each name of a Slurm hostlist, in order, until one call fails. Commas or blanks
 * separate the items. "7-9" is a range of NIDs, and "name*3" repeats. A list that is malformed or
 * has more than ANAX_MAX_NODES names is refused before the first call. */
ANAX_API anax_status anax_hostlist_visit(const char *hostlist,
                                         anax_status (*visit)(const char *name, void *context),
                                         void *context);

/* ---- Routes ----
 *
 * These allocate nothing. Routers and groups that are out of range have no links and no routes. */

#define ANAX_MAX_HOPS 8

typedef struct anax_route {
    int hops;
    int links[ANAX_MAX_HOPS];
} anax_route;

typedef enum anax_routes {
    /* Between groups: over any one global link of the pair, and the fewest links at either end. */
    ANAX_ROUTES_MINIMAL = 0,
    ANAX_ROUTES_SHORTEST = 1 /* those of them that have the fewest links */
} anax_routes;

/* The link from one router to another; -1 if they are not joined. */
ANAX_API int anax_machine_link_between(const anax_machine *machine, int from, int to);

/* Returns how many links lead from one group to another. They are `*first` and those after it. */
ANAX_API int anax_machine_global_links(const anax_machine *machine, int from_group, int to_group,
                                       int *first);

/* Returns how many routes lead from one router to another, and stores the first `capacity`
 * unless `routes` is NULL. A router has one route to itself, of no links. Within a group there are
 * one or two. */
ANAX_API int anax_machine_routes(const anax_machine *machine, int from, int to, anax_routes which,
                                 anax_route *routes, int capacity);

/* The same for the non-minimal routes that cross two global links, by way of a third group. */
ANAX_API int anax_machine_routes_via(const anax_machine *machine, int from, int to, int group,
                                     anax_route *routes, int capacity);

/* One of those routes, in constant time. A random `choice` picks the global links, and then the
 * ways between them, evenly. Returns whether there is one. */
ANAX_API int anax_machine_pick_route_via(const anax_machine *machine, int from, int to, int group,
                                         uint64_t choice, anax_route *route);

/* The links of a shortest route between two routers; -1 if there is none. */
ANAX_API int anax_machine_hops(const anax_machine *machine, int from, int to);

/* ---- Physical parameters ---- */

typedef enum anax_parameter {
    ANAX_RANK1_RATE = 0, /* of one link; rank r is ANAX_RANK1_RATE + r - 1 */
    ANAX_RANK2_RATE = 1,
    ANAX_RANK3_RATE = 2,
    ANAX_RANK1_LATENCY = 3, /* of one hop: the link and the router after it */
    ANAX_RANK2_LATENCY = 4,
    ANAX_RANK3_LATENCY = 5,
    ANAX_INJECTION_RATE = 6,    /* into the network, and out of it, for one NIC */
    ANAX_INJECTION_LATENCY = 7, /* from process to process, for two nodes of one router */
    ANAX_PROCESS_RATE = 8,      /* the most that one process sends, or receives, over the network */
    ANAX_MESSAGE_COST = 9,      /* the time for which a message occupies its sender */
    ANAX_EAGER_BYTES = 10,      /* a longer message first needs a round trip */
    ANAX_COPY_RATE = 11,        /* of one process */
    ANAX_REDUCE_RATE = 12,      /* of one process, in bytes of the result */
    ANAX_HOST_RATE = 13,        /* of all transfers between the processes of one node together */
    ANAX_HOST_LATENCY = 14      /* between two processes of one node */
} anax_parameter;

typedef enum anax_basis {
    ANAX_BASIS_ASSUMED = 0,
    ANAX_BASIS_PUBLISHED = 1,
    ANAX_BASIS_MEASURED = 2 /* or fitted to measurements */
} anax_basis;

/* "rank1_rate", "B/s" (or "s", or "B") and "assumed"; NULL past the last value. */
ANAX_API const char *anax_parameter_name(anax_parameter parameter);
ANAX_API const char *anax_parameter_unit(anax_parameter parameter);
ANAX_API const char *anax_basis_name(anax_basis basis);

/* `basis` may be NULL. An unknown parameter gives NaN. */
ANAX_API double anax_machine_parameter(const anax_machine *machine, anax_parameter parameter,
                                       anax_basis *basis);

/* Also updates the links and the bandwidths, so no other thread may be using the machine. A rate is
 * positive, and nothing is negative. */
ANAX_API anax_status anax_machine_set_parameter(anax_machine *machine, anax_parameter parameter,
                                                double value, anax_basis basis);

/* ---- Building a machine ---- */

typedef struct anax_group_spec {
    int x;             /* rising from group to group; on XC it also gives the cabinets */
    int chassis;       /* 0 for a complete group */
    int cabinet;       /* Slingshot: the x of its xnames */
    int first_chassis; /* Slingshot: the c of its first chassis, where groups share a cabinet */
} anax_group_spec;

typedef struct anax_node_spec {
    const char *host; /* NULL: the prefix and the NID, or without a prefix the name */
    const char *name; /* NULL: the cname or xname of its position */
    const char *type; /* may be NULL */
    int x, chassis, blade, position;
    int nid;
    int cores;
    unsigned flags;
} anax_node_spec;

/* The links between the routers at two (X,Y,Z). */
typedef struct anax_joint {
    int a[3], b[3];
    int links;
} anax_joint;

typedef struct anax_machine_spec {
    size_t size; /* sizeof(anax_machine_spec) */
    const char *name;
    const char *description; /* may be NULL */
    const char *host_prefix; /* may be NULL */
    int host_digits;
    anax_family family;
    anax_shape shape; /* XC has a fixed one; leave it zero there */
    unsigned assumed;
    int cabinets_per_row; /* 0 lets Slingshot's cabinet numbers give the rows, or makes one row */
    /* Spread over the routers by rule, unless joints between groups give all global links. A joint
     * within a group replaces the count of links that the shape gives. */
    int cables_per_pair;
    int group_count, node_count, joint_count;
    const anax_group_spec *groups;
    const anax_node_spec *nodes; /* in any order */
    const anax_joint *joints;
} anax_machine_spec;

/* Copies what it needs. The parameters start as the family's. A machine that could not be built is
 * refused with the limit that it breaks. */
ANAX_API anax_status anax_machine_create(const anax_machine_spec *spec, anax_machine **machine);

/* What a machine was built from, without the nodes. To change it, copy it and set the copy's
 * `size`, since a later library's may be larger than yours. */
ANAX_API const anax_machine_spec *anax_machine_network(const anax_machine *machine);

/* ---- Where this process is ---- */

typedef struct anax_location {
    size_t size;        /* sizeof(anax_location) */
    const char *source; /* what told, such as "/proc/cray_xt/cname"; NULL if nothing did */
    char name[32];      /* the cname or xname; "" if unknown */
    int nid;            /* this and the rest are -1 if unknown */
    int node;           /* in the machine */
    int x, y, z;
} anax_location;

/* Asks the ANAX_NODES setting for entry `rank`, or else /proc/cray_xt/cname, /etc/cray/xname and
 * the host name. `machine` may be NULL, for that of ANAX_MACHINE if it is set. It is no failure if
 * nothing tells: a place is never guessed. */
ANAX_API anax_status anax_locate(const anax_machine *machine, int rank, anax_location *location);

ANAX_END_DECLS

#endif
