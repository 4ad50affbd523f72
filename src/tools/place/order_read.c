/* Reading an order of ranks from a launcher's file. */
#include "tools/place/traffic.h"
#include "tools/readers/formats.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATORS ",;\" \t"

struct order_reader {
    struct source *source;
    const anax_machine *machine;
    int ranks;
    int count;      /* of the ranks that the file has named */
    int *order;     /* the rank of each slot */
    bool *is_named; /* for each rank */
    int *free_slot; /* for each node, its first free one; -1 if it has none */
    int *next_slot; /* for each slot, the next on its node */
};

static anax_status name_rank(struct order_reader *reader, int rank)
{
    if (rank >= reader->ranks)
        return REFUSE("there is no rank %d in a job of %d", rank, reader->ranks);
    if (reader->is_named[rank])
        return REFUSE("rank %d is named twice", rank);
    reader->is_named[rank] = true;
    reader->count++;
    return ANAX_OK;
}

static anax_status put_on_node(struct order_reader *reader, int rank, int node)
{
    const int slot = reader->free_slot[node];

    TRY(name_rank(reader, rank));
    if (slot < 0)
        return REFUSE("the job has no free slot on %s for rank %d",
                      anax_machine_node(reader->machine, node)->host, rank);
    reader->order[slot] = rank;
    reader->free_slot[node] = reader->next_slot[slot];
    return ANAX_OK;
}

/* Ranks and ranges of them, such as "0,1,8-11". */
static anax_status read_mpich_line(struct order_reader *reader, char *line)
{
    char *rest;

    for (char *item = strtok_r(line, SEPARATORS, &rest); item;
         item = strtok_r(NULL, SEPARATORS, &rest)) {
        char *dash = strchr(item, '-');
        int first, last;

        if (dash)
            *dash = '\0';
        if (!read_whole_number(item, &first) || !read_whole_number(dash ? dash + 1 : item, &last) ||
            last < first)
            return REFUSE("'%.20s%s%.20s' is neither a rank nor a rising range", item,
                          dash ? "-" : "", dash ? dash + 1 : "");
        for (int rank = first; rank <= last; rank++) {
            TRY(name_rank(reader, rank));
            reader->order[reader->count - 1] = rank;
        }
    }
    return ANAX_OK;
}

static bool is_rankfile_line(const char *line)
{
    return strncasecmp(line, "rank", 4) == 0 && strchr(line, '=');
}

static anax_status read_rankfile_line(struct order_reader *reader, char *line)
{
    struct listed_node listed;
    int node;

    if (!is_rankfile_line(line))
        return REFUSE("a line of a rankfile starts with 'rank N=HOST'");
    TRY(parse_rankfile_line(line, &listed));
    TRY(anax_machine_find_node(reader->machine, listed.host, &node));
    return put_on_node(reader, listed.rank, node);
}

static anax_status read_hosts(struct order_reader *reader)
{
    anax_allocation *allocation;
    anax_status status = ANAX_OK;
    int count;

    TRY(read_allocation(reader->source, reader->machine, &allocation));

    const int *nodes = anax_allocation_entries(allocation, &count);
    for (int rank = 0; status == ANAX_OK && rank < count; rank++)
        status = put_on_node(reader, rank, nodes[rank]);
    anax_allocation_destroy(allocation);
    return error_in(reader->source->path, status);
}

/* Reading a line changes the text, so this looks at a copy. */
static anax_status recognise_order(const struct source *source, anax_rank_order_format *format)
{
    struct source copy = {.text = strdup(source->rest)};

    if (!copy.text)
        return OUT_OF_MEMORY(source->path);
    copy.rest = copy.text;

    const char *line = source_next_line(&copy);
    const char *first = line ? line + strspn(line, SEPARATORS) : "";
    /* Its first item is a number or a range, or there is none. */
    if (strspn(first, "0123456789-") == strcspn(first, SEPARATORS))
        *format = ANAX_RANK_ORDER_MPICH;
    else
        *format = is_rankfile_line(first) ? ANAX_RANK_ORDER_OPENMPI : ANAX_RANK_ORDER_SLURM;
    source_close(&copy);
    return ANAX_OK;
}

static anax_status read_ranks(struct order_reader *reader)
{
    struct source *source = reader->source;
    anax_rank_order_format format;

    TRY(recognise_order(source, &format));
    if (format == ANAX_RANK_ORDER_SLURM)
        TRY(read_hosts(reader));
    else
        for (char *line; (line = source_next_line(source));)
            TRY(error_at(source, source->line,
                         format == ANAX_RANK_ORDER_MPICH ? read_mpich_line(reader, line)
                                                         : read_rankfile_line(reader, line)));
    for (int rank = 0; rank < reader->ranks; rank++)
        if (!reader->is_named[rank])
            return REFUSE("%s: it has %d of the job's %d ranks, and lacks rank %d", source->path,
                          reader->count, reader->ranks, rank);
    return ANAX_OK;
}

anax_status read_order(struct source *source, const anax_machine *machine, int ranks,
                       const int *slot_nodes, int *order)
{
    const size_t nodes = (size_t)anax_machine_describe(machine)->nodes;
    struct order_reader reader = {
        .source = source,
        .machine = machine,
        .ranks = ranks,
        .order = calloc((size_t)ranks, sizeof(int)),
        .is_named = calloc((size_t)ranks, sizeof(bool)),
        .free_slot = calloc(nodes, sizeof(int)),
        .next_slot = calloc((size_t)ranks, sizeof(int)),
    };
    anax_status status;

    if (reader.order && reader.is_named && reader.free_slot && reader.next_slot) {
        memset(reader.free_slot, -1, nodes * sizeof(int));
        for (int slot = ranks - 1; slot >= 0; slot--) {
            reader.next_slot[slot] = reader.free_slot[slot_nodes[slot]];
            reader.free_slot[slot_nodes[slot]] = slot;
        }
        status = read_ranks(&reader);
    } else {
        status = OUT_OF_MEMORY(source->path);
    }
    if (status == ANAX_OK)
        memcpy(order, reader.order, (size_t)ranks * sizeof *order);
    free(reader.order);
    free(reader.is_named);
    free(reader.free_slot);
    free(reader.next_slot);
    return status;
}

anax_status anax_rank_order_read(const anax_machine *machine, int ranks, const int *slot_nodes,
                                 const char *path, int *order)
{
    struct source source;

    REQUIRE(path);
    REQUIRE(order);
    TRY(check_slots(machine, ranks, slot_nodes, NULL));

    anax_status status = source_open(&source, path);
    if (status == ANAX_OK)
        status = read_order(&source, machine, ranks, slot_nodes, order);
    source_close(&source);
    return status;
}
