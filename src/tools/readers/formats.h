/* The formats that the readers know, and what passes between their stages. */
#ifndef ANAX_TOOLS_READERS_FORMATS_H
#define ANAX_TOOLS_READERS_FORMATS_H

#include "tools/readers/source.h"

#include <anax/tools/readers.h>

enum format {
    FORMAT_UNKNOWN,
    FORMAT_JSON,
    FORMAT_XTDB2PROC,
    FORMAT_LINK_DUMP,
    FORMAT_TABLE,      /* xtprocadmin, meshcoords, or hosts and xnames */
    FORMAT_BARE_TABLE, /* hosts and xnames without a heading */
    FORMAT_NAMES,      /* cnames or xnames alone */
    FORMAT_SLURM_CONF,
    FORMAT_SLURM_YAML
};

enum { MAX_LINE_BYTES = 4096, ABSENT = -1 };

/* Also skips what comes before the content, such as a title or the command that printed it. */
enum format recognise(struct source *source);

/* These may write to `line`. */
bool is_table_heading(char *line, bool first);
enum format format_of_bare_row(char *line);

/* The public functions, for a source that is open. */
anax_status read_machine(struct source *source, const anax_machine *base, anax_machine **machine);
anax_status read_allocation(struct source *source, const anax_machine *machine,
                            anax_allocation **allocation);

/* What a file says of one node. A number that it does not give is ABSENT. */
struct listed_node {
    const char *host; /* may be NULL */
    const char *name; /* its cname or xname; may be NULL */
    anax_node_address address;
    int line;
    int rank, nid, cores;
    int x, y, z;
    unsigned flags;
};

struct listing {
    struct listed_node *nodes; /* to be freed */
    int count;
    bool has_types; /* it tells service nodes from compute nodes */
};

static inline struct listed_node listed_at(int line)
{
    return (struct listed_node){.line = line,
                                .rank = ABSENT,
                                .nid = ABSENT,
                                .cores = ABSENT,
                                .x = ABSENT,
                                .y = ABSENT,
                                .z = ABSENT};
}

anax_status listing_add(struct listing *listing, const struct listed_node *node);

/* Sets the rank and the host from Open MPI's "rank 3=host slot=0-1". `line` starts with "rank" and
 * has an equals sign. */
anax_status parse_rankfile_line(char *line, struct listed_node *node);

/* Names `node` after its address, which is a cname's. */
anax_status give_cname(struct source *source, struct listed_node *node);

/* The flags for the words in the fields of these names. Each may be NULL. */
unsigned flags_of_words(const char *type, const char *status, const char *mode);

anax_status list_xtdb2proc(struct source *source, struct listing *listing);
anax_status list_table(struct source *source, enum format format, struct listing *listing);

/* A machine on its way from a file. Its arrays are freed with it. */
struct draft {
    struct source *source;
    const anax_machine *base; /* may be NULL */
    struct listing listing;
    char name[ANAX_NAME_BYTES];
    anax_machine_spec spec;
    anax_group_spec groups[ANAX_MAX_GROUPS];
    anax_node_spec *nodes; /* one for each of the listing's */
    anax_joint *joints;
};

/* These fill in the draft. The first two start from its listing. */
anax_status draft_xc(struct draft *draft);
anax_status draft_slingshot(struct draft *draft);
anax_status draft_link_dump(struct draft *draft);
anax_status draft_slurm(struct draft *draft, enum format format);

/* Takes the base's groups, shape, cabling and names. */
void draft_take_network(struct draft *draft);

/* Allocates the nodes, with all that the listing and the base say of them but their slots. */
anax_status draft_start_nodes(struct draft *draft);

/* `line` is blamed if there are too many. */
anax_status draft_add_group(struct draft *draft, anax_group_spec group, int line);

/* The base's node of that name; NULL if there is none. */
const anax_node *draft_base_node(const struct draft *draft, const char *name);

/* For a file that does not say: the base's count, or else `usual` as far as `ports` allow. */
void draft_assume_cables(struct draft *draft, int usual, int ports);

#endif
