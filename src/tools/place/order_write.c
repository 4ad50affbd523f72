/* Writing an order of ranks for a launcher. */
#include "base/sized.h"
#include "tools/place/traffic.h"
#include "tools/trace/timeline.h"

#include <limits.h>
#include <stdlib.h>

const char *anax_rank_order_format_name(anax_rank_order_format format)
{
    static const char *const names[] = {"mpich", "slurm", "openmpi"};

    return (unsigned)format < LENGTH(names) ? names[format] : NULL;
}

static void write_mpich(int ranks, const int *slot_nodes, const int *order, FILE *to)
{
    fputs("# For MPICH_RANK_REORDER_METHOD=3 and a block distribution. One node a line.\n", to);
    for (int slot = 0; slot < ranks; slot++) {
        const bool ends_node = slot + 1 == ranks || slot_nodes[slot + 1] != slot_nodes[slot];
        fprintf(to, "%d%c", order ? order[slot] : slot, ends_node ? '\n' : ',');
    }
}

/* Gives each rank its first core: the slots of a node take its cores in turn. */
static anax_status assign_cores(const anax_machine *machine, int ranks, const int *slot_nodes,
                                const int *order, int cores_per_rank, int *first_cores)
{
    int *taken = calloc((size_t)anax_machine_describe(machine)->nodes, sizeof *taken);
    anax_status status = taken ? ANAX_OK : OUT_OF_MEMORY("a rankfile");

    for (int slot = 0; status == ANAX_OK && slot < ranks; slot++) {
        const anax_node *node = anax_machine_node(machine, slot_nodes[slot]);
        const int cores = node->cores ? node->cores : INT_MAX;
        int *next = &taken[slot_nodes[slot]];

        if (cores_per_rank > cores - *next) {
            status = REFUSE("the %d cores of %s are too few to bind each of its ranks to %d", cores,
                            node->host, cores_per_rank);
        } else {
            first_cores[order ? order[slot] : slot] = *next;
            *next += cores_per_rank;
        }
    }
    free(taken);
    return status;
}

static anax_status write_rankfile(const anax_machine *machine, int ranks, const int *slot_nodes,
                                  const int *order, const int *rank_nodes, int cores, FILE *to)
{
    int *first = calloc((size_t)ranks, sizeof *first);
    const anax_status status = first ? assign_cores(machine, ranks, slot_nodes, order, cores, first)
                                     : OUT_OF_MEMORY("a rankfile");

    for (int rank = 0; status == ANAX_OK && rank < ranks; rank++) {
        fprintf(to, "rank %d=%s slot=%d", rank, anax_machine_node(machine, rank_nodes[rank])->host,
                first[rank]);
        if (cores > 1)
            fprintf(to, "-%d", first[rank] + cores - 1);
        fputc('\n', to);
    }
    free(first);
    return status;
}

anax_status anax_rank_order_write(const anax_machine *machine, int ranks, const int *slot_nodes,
                                  const int *order, const anax_rank_order_file *file, FILE *to)
{
    anax_status status = ANAX_OK;
    int *rank_nodes;

    CHECK_SIZED(anax_rank_order_file, file);
    REQUIRE(to);
    if (!anax_rank_order_format_name(file->format))
        return REFUSE("%d is not a format of rank orders", (int)file->format);
    if (file->cores_per_rank < 0)
        return REFUSE("a rank cannot have %d cores", file->cores_per_rank);
    TRY(find_rank_nodes(machine, ranks, slot_nodes, order, &rank_nodes));

    if (file->format == ANAX_RANK_ORDER_MPICH)
        write_mpich(ranks, slot_nodes, order, to);
    else if (file->format == ANAX_RANK_ORDER_OPENMPI)
        status = write_rankfile(machine, ranks, slot_nodes, order, rank_nodes,
                                MAX(file->cores_per_rank, 1), to);
    else
        for (int rank = 0; rank < ranks; rank++)
            fprintf(to, "%s\n", anax_machine_node(machine, rank_nodes[rank])->host);
    free(rank_nodes);
    return status == ANAX_OK ? finish_writing(to) : status;
}
