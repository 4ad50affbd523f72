/* anax topo export: a machine as JSON, as Slurm's topology.conf or as the output of xtdb2proc. */
#include "common/atomic_file.h"
#include "common/report.h"
#include "topo/topo.h"

#include <stdlib.h>
#include <string.h>

enum { OPTION_FORMAT = ARGS_LONG_ONLY, OPTION_JSON, OPTION_OUTPUT = 'o' };

static const struct args_syntax syntax = {
    "anax topo export [json|topology.conf|xtdb2proc] --machine NAME|FILE [-o FILE]",
    "Writes the machine in another format. The default, json, is the machine file\n"
    "that --machine and ANAX_MACHINE take.",
    (const struct args_option[]){
        MACHINE_OPTIONS,
        {OPTION_FORMAT, "format", "FORMAT", "The same as naming the format first"},
        {OPTION_JSON, "json", NULL, NULL},
        {OPTION_OUTPUT, "output", "FILE", "Write there, and not to standard output"},
        {0},
    },
};

static void write_json(const anax_machine *machine, FILE *to)
{
    char *text;

    require(anax_machine_to_json(machine, &text));
    fputs(text, to);
    free(text);
}

static void write_xtdb2proc(const anax_machine *machine, FILE *to)
{
    const anax_node *node;

    fprintf(to, "#\n# The nodes of %s, in the format of xtdb2proc.\n#\n",
            anax_machine_describe(machine)->name);
    for (int i = 0; (node = anax_machine_node(machine, i)); i++) {
        const anax_cabinet *cabinet = anax_machine_cabinet(machine, node->cabinet);
        fprintf(to,
                "cpu=%d,slot=%d,cage=%d,cabinet=null,cab_position=%d,cab_row=%d,x_coord=%d,"
                "y_coord=%d,z_coord=%d,process_slots=4,process_slots_free=4,processor_status='%s',"
                "processor_type='%s',alloc_mode='%s',processor_id=%d,od_allocator_id=0,"
                "next_red_black_switch=null,processor_spec=null\n",
                node->position, node->blade, node->y % 3, cabinet->column, cabinet->row, node->x,
                node->y, node->z, node->flags & ANAX_NODE_DOWN ? "down" : "up",
                node->flags & ANAX_NODE_SERVICE ? "service" : "compute",
                node->flags & ANAX_NODE_INTERACTIVE ? "interactive" : "batch", node->nid);
    }
}

/* Writes names as a hostlist, as they come. */
struct hostlist {
    FILE *to;
    int count;
    char first[ANAX_NAME_BYTES]; /* of the run that is not yet written */
    int length;                  /* of that run */
};

/* Where the number at the end of a name starts. */
static int number_at(const char *name)
{
    const int length = (int)strlen(name);
    int at = length;

    while (at > 0 && length - at < 9 && name[at - 1] >= '0' && name[at - 1] <= '9')
        at--;
    return at;
}

/* The name that is `steps` after the first of the run. */
static void name_in_run(const struct hostlist *list, int steps, char *name, size_t size)
{
    const int at = number_at(list->first);

    snprintf(name, size, "%.*s%0*ld", at, list->first, (int)strlen(list->first + at),
             strtol(list->first + at, NULL, 10) + steps);
}

static void end_run(struct hostlist *list)
{
    const int at = number_at(list->first);
    char last[ANAX_NAME_BYTES + 24];

    if (list->length == 0)
        return;
    name_in_run(list, list->length - 1, last, sizeof last);
    fputs(list->count > list->length ? "," : "", list->to);
    if (list->length == 1)
        fputs(list->first, list->to);
    else
        fprintf(list->to, "%.*s[%s-%s]", at, list->first, list->first + at, last + at);
    list->length = 0;
}

static void add_to_hostlist(struct hostlist *list, const char *name)
{
    char next[ANAX_NAME_BYTES + 24];

    name_in_run(list, list->length, next, sizeof next);
    if (!list->first[number_at(list->first)] || strcmp(name, next) != 0)
        end_run(list);
    if (list->length == 0)
        snprintf(list->first, sizeof list->first, "%s", name);
    list->length++;
    list->count++;
}

/* The tree's levels, from the top. Those that would say nothing are left out. */
enum level { TOP, GROUP, CHASSIS, ROUTER, NODE };

struct tree {
    FILE *to;
    const anax_node **nodes; /* router by router */
    enum level below[NODE];
};

static void name_at(enum level level, const anax_node *node, char name[ANAX_NAME_BYTES])
{
    if (level == NODE)
        snprintf(name, ANAX_NAME_BYTES, "%s", node->host);
    else if (level == ROUTER)
        snprintf(name, ANAX_NAME_BYTES, "g%dc%dr%d", node->x, node->y, node->z);
    else if (level == CHASSIS)
        snprintf(name, ANAX_NAME_BYTES, "g%dc%d", node->x, node->y);
    else if (level == GROUP)
        snprintf(name, ANAX_NAME_BYTES, "g%d", node->x);
    else
        snprintf(name, ANAX_NAME_BYTES, "top");
}

/* Where the nodes end that share their part at `level` with node `first`. */
static int end_of_part(const struct tree *tree, enum level level, int first, int end)
{
    const anax_node *a = tree->nodes[first];

    for (int i = first + 1; i < end; i++) {
        const anax_node *b = tree->nodes[i];
        if (level == NODE || a->group != b->group || (level >= CHASSIS && a->y != b->y) ||
            (level == ROUTER && a->z != b->z))
            return i;
    }
    return end;
}

static void write_switch(const struct tree *tree, enum level level, int first, int end)
{
    const enum level below = tree->below[level];
    struct hostlist list = {.to = tree->to};
    char name[ANAX_NAME_BYTES];

    for (int i = first, next; below != NODE && i < end; i = next) {
        next = end_of_part(tree, below, i, end);
        write_switch(tree, below, i, next);
    }
    name_at(level, tree->nodes[first], name);
    fprintf(tree->to, "SwitchName=%s %s=", name, below == NODE ? "Nodes" : "Switches");
    for (int i = first; i < end; i = end_of_part(tree, below, i, end)) {
        name_at(below, tree->nodes[i], name);
        add_to_hostlist(&list, name);
    }
    end_run(&list);
    fputc('\n', tree->to);
}

static int compare_by_router(const void *left, const void *right)
{
    const anax_node *a = *(const anax_node *const *)left;
    const anax_node *b = *(const anax_node *const *)right;

    return a->router != b->router ? a->router - b->router : (a > b) - (a < b);
}

static void write_topology_conf(const anax_machine *machine, FILE *to)
{
    const anax_machine_info *info = anax_machine_describe(machine);
    const anax_node **nodes = allocate((size_t)info->nodes, sizeof(const anax_node *));
    struct tree tree = {to, nodes, {GROUP, CHASSIS, ROUTER, NODE}};
    int count = 0;

    if (info->shape.routers_per_chassis == 1)
        tree.below[GROUP] = info->routers == info->groups ? NODE : ROUTER;
    for (int i = 0; i < info->nodes; i++)
        if (!(anax_machine_node(machine, i)->flags & ANAX_NODE_SERVICE))
            nodes[count++] = anax_machine_node(machine, i);
    qsort((void *)nodes, (size_t)count, sizeof(const anax_node *), compare_by_router);

    fprintf(to,
            "# The compute nodes of %s, for Slurm's topology/tree plugin.\n"
            "# A switch gXcYrZ is the router at (X,Y,Z).\n",
            info->name);
    if (count > 0)
        write_switch(&tree, TOP, 0, count);
    free((void *)nodes);
}

static const struct format {
    const char *name;
    void (*write)(const anax_machine *machine, FILE *to);
} formats[] = {
    {"json", write_json},
    {"topology.conf", write_topology_conf},
    {"xtdb2proc", write_xtdb2proc},
    {NULL, NULL},
};

static const char *format_names(int index)
{
    return formats[index].name;
}

int topo_export(char **argv)
{
    struct args args = args_start(&syntax, argv);
    struct machine_options options = {0};
    const struct format *format = NULL;
    const char *path = NULL;

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key == OPTION_OUTPUT) {
            path = args.value;
        } else if (!machine_options_take(&options, key, &args)) {
            const int choice = key == OPTION_JSON ? 0 : args_choice(&args, format_names);
            if (format && format != &formats[choice])
                fail_usage("choose one of %s and %s", format->name, formats[choice].name);
            format = &formats[choice];
        }
    }
    format = format ? format : &formats[0];

    anax_machine *machine = machine_options_machine(&options);
    const anax_machine_info *info = anax_machine_describe(machine);
    if (format->write == write_xtdb2proc && info->family != ANAX_FAMILY_XC)
        fail("xtdb2proc describes a Cray XC, which %s is not", info->name);
    if (format->write == write_json)
        require_jansson("a machine file");

    struct atomic_file file = {.stream = stdout};
    if (path)
        atomic_file_open(&file, path);
    format->write(machine, file.stream);
    if (path)
        atomic_file_commit(&file);
    anax_machine_destroy(machine);
    return EXIT_SUCCESS;
}
