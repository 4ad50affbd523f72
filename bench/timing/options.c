#include "options.h"

#include <stdlib.h>
#include <string.h>

#define MAX_BYTES ((size_t)4 << 30) /* MPI counts in an int */

const char options_usage[] =
    "usage: LAUNCHER -n RANKS timing [OPTION]... OPERATIONS SIZES [OPERATIONS SIZES]...\n"
    "\n"
    "OPERATIONS  a comma list of allreduce, allreduce_bf16, allgather, reduce_scatter,\n"
    "            alltoall, broadcast, pingpong (half a round trip) and barrier\n"
    "SIZES       a comma list of bytes in the whole vector, up to 4G, such as 8,1K,32K;\n"
    "            8-1M doubles from 8 to 1M; a barrier ignores its sizes\n"
    "\n"
    "  --memory malloc|shared  where the buffers come from (malloc)\n"
    "  --batches N             batches for each size (7)\n"
    "  --batch-ms N            milliseconds in a batch (2)\n"
    "  --pin                   bind ranks to the allowed CPUs in turn\n"
    "  --raw                   print each batch: batch OPERATION BYTES US PROBE_NS PROBE_NS\n";

static const struct operation operations[] = {
    {"allreduce", ALLREDUCE, F32}, {"allreduce_bf16", ALLREDUCE, BF16},
    {"allgather", ALLGATHER, F32}, {"reduce_scatter", REDUCE_SCATTER, F32},
    {"alltoall", ALLTOALL, F32},   {"broadcast", BROADCAST, F32},
    {"pingpong", PINGPONG, F32},   {"barrier", BARRIER, F32},
};

static const struct operation *find_operation(const char *name)
{
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strcmp(name, operations[i].name) == 0)
            return &operations[i];
    return NULL;
}

/* Reads a size and moves `text` past it. Returns 0 if there is none or it is too large. */
static size_t read_size(const char **text)
{
    static const char units[] = "KMG";
    char *end = NULL;
    const unsigned long long number = strtoull(*text, &end, 10);
    const char *unit = *end ? strchr(units, *end) : NULL;
    const long shift = unit ? 10 * (unit - units + 1) : 0;

    *text = unit ? end + 1 : end;
    return number <= MAX_BYTES >> shift ? (size_t)number << shift : 0;
}

static bool add_cell(struct options *options, const struct operation *operation, size_t bytes)
{
    if (options->cell_count == MAX_CELLS)
        return false;
    options->cells[options->cell_count++] = (struct cell){operation, bytes};
    return true;
}

static bool add_sizes(struct options *options, const struct operation *operation, const char *text)
{
    if (operation->collective == BARRIER)
        return add_cell(options, operation, 0);
    for (;; text++) {
        const size_t first = read_size(&text);
        size_t last = first;
        if (*text == '-') {
            text++;
            last = read_size(&text);
        }
        if (first == 0 || last < first)
            return false;
        for (size_t bytes = first; bytes <= last; bytes *= 2)
            if (!add_cell(options, operation, bytes))
                return false;
        if (*text != ',')
            return *text == '\0';
    }
}

static const char *add_cells(struct options *options, char *names, const char *sizes)
{
    while (names) {
        const char *name = strsep(&names, ",");
        const struct operation *operation = find_operation(name);
        if (!operation || (!sizes && operation->collective != BARRIER))
            return name;
        if (!add_sizes(options, operation, sizes))
            return sizes ? sizes : name;
    }
    return NULL;
}

static bool set_option(struct options *options, const char *name, const char *value)
{
    char *end = NULL;
    if (strcmp(name, "--memory") == 0) {
        options->memory = strcmp(value, "shared") == 0 ? MEMORY_SHARED : MEMORY_MALLOC;
        return options->memory == MEMORY_SHARED || strcmp(value, "malloc") == 0;
    }
    if (strcmp(name, "--batches") == 0) {
        const long batches = strtol(value, &end, 10);
        options->effort.batches = (int)batches;
        return *end == '\0' && batches >= 1 && batches <= MAX_BATCHES;
    }
    if (strcmp(name, "--batch-ms") == 0) {
        options->effort.batch_ms = strtod(value, &end);
        return *end == '\0' && options->effort.batch_ms > 0 && options->effort.batch_ms <= 1e4;
    }
    return false;
}

const char *options_parse(int argc, char **argv, struct options *options)
{
    *options = (struct options){.effort = {.batches = 7, .batch_ms = 2}};
    for (int i = 1; i < argc; i++) {
        char *argument = argv[i];
        if (strcmp(argument, "--pin") == 0) {
            options->pin = true;
        } else if (strcmp(argument, "--raw") == 0) {
            options->raw = true;
        } else if (argument[0] == '-') {
            if (++i == argc || !set_option(options, argument, argv[i]))
                return argument;
        } else {
            const char *wrong = add_cells(options, argument, argv[++i]);
            if (wrong)
                return wrong;
        }
    }
    return NULL;
}
