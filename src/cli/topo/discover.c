/* anax topo discover: each rank of a job says where it is, and the first writes the table. */
#include "common/atomic_file.h"
#include "common/report.h"
#include "common/table.h"
#include "topo/topo.h"

#include <anax/anax.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_JSON = ARGS_LONG_ONLY, OPTION_OUTPUT = 'o' };

static const struct args_syntax syntax = {
    "LAUNCHER anax topo discover [--machine NAME|FILE] [-o FILE] [--json]",
    "Writes CSV with each rank's host, its xname or cname, and its group. --from and\n"
    "--nodes read that table. What a node does not know stays empty, and if a rank\n"
    "knows neither its name nor its group, the exit status is 1.",
    (const struct args_option[]){
        MACHINE_OPTIONS,
        {OPTION_OUTPUT, "output", "FILE", "Write there, and not to standard output"},
        {OPTION_JSON, "json", NULL, "Print a JSON list"},
        {0},
    },
};

struct card {
    char host[ANAX_NAME_BYTES];
    char name[sizeof((anax_location *)0)->name];
    int x;
};

/* A host name may hold any bytes, but the table only plain ones. */
static void make_plain(char *text, size_t size)
{
    text[size - 1] = '\0';
    for (; *text; text++)
        if (!strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-", *text))
            *text = '_';
}

static struct card own_card(const anax_machine *machine, int rank)
{
    anax_location location = {.size = sizeof location};
    struct card card = {0};

    require(anax_locate(machine, rank, &location));
    memcpy(card.name, location.name, sizeof card.name);
    card.x = location.x;
    /* Whoever reads the table takes its groups for facts. */
    if (machine && anax_machine_describe(machine)->assumed & ANAX_ASSUMED_GROUPS && *card.name)
        card.x = -1;
    if (location.node >= 0 && strcmp(location.source, "ANAX_NODES") == 0)
        snprintf(card.host, sizeof card.host, "%s",
                 anax_machine_node(machine, location.node)->host);
    else if (gethostname(card.host, sizeof card.host - 1) != 0)
        fail("this host has no name");
    return card;
}

static void write_csv(const struct card *cards, int count, const char *path)
{
    struct atomic_file file = {.stream = stdout};

    if (path)
        atomic_file_open(&file, path);
    fputs("rank,host,xname,group\n", file.stream);
    for (int rank = 0; rank < count; rank++)
        fprintf(file.stream, cards[rank].x < 0 ? "%d,%s,%s,\n" : "%d,%s,%s,%d\n", rank,
                cards[rank].host, cards[rank].name, cards[rank].x);
    if (path)
        atomic_file_commit(&file);
}

static void print_json(const struct card *cards, int count)
{
    struct table table = table_start(true);

    for (int rank = 0; rank < count; rank++) {
        const struct card *card = &cards[rank];
        const struct table_cell cells[] = {
            cell_integer("rank", 0, rank),
            cell_text("host", 0, card->host),
            cell_text("xname", 0, *card->name ? card->name : NULL),
            cell_if(card->x >= 0, cell_integer("group", 0, card->x)),
        };
        table_add(&table, cells, sizeof cells / sizeof *cells);
    }
    table_finish(&table);
}

static int write_table(struct card *cards, int count, const char *path, bool json)
{
    const struct card *first_lost = NULL;
    int lost = 0;

    for (struct card *card = cards; card < cards + count; card++) {
        make_plain(card->host, sizeof card->host);
        make_plain(card->name, sizeof card->name);
        if (!*card->name && card->x < 0 && lost++ == 0)
            first_lost = card;
    }
    if (json)
        print_json(cards, count);
    else
        write_csv(cards, count, path);
    if (!first_lost)
        return EXIT_SUCCESS;
    fflush(stdout);
    report("the place of %d of %d ranks is unknown, first on %s: it has neither /etc/cray/xname "
           "nor /proc/cray_xt/cname, and no machine that was named knows the host",
           lost, count, first_lost->host);
    return EXIT_FAILURE;
}

int topo_discover(char **argv)
{
    struct args args = args_start(&syntax, argv);
    struct machine_options options = {0};
    const char *setting = getenv("ANAX_MACHINE");
    const char *path = NULL;
    bool json = false;
    anax_comm *comm;

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key == OPTION_JSON)
            json = true;
        else if (key == OPTION_OUTPUT)
            path = args.value;
        else if (!machine_options_take(&options, key, &args))
            fail_usage("unexpected '%s'; a file is named with -o", args.value);
    }
    if (json && path)
        fail_usage("--json prints to standard output, so it cannot go with -o");
    if (json)
        require_jansson("--json");

    const bool named = options.machine || options.from || (setting && *setting);
    anax_machine *machine = named ? machine_options_machine(&options) : NULL;
    /* The communicator locates its ranks too, and must not do so on another machine. */
    if (options.machine && setenv("ANAX_MACHINE", options.machine, 1) != 0)
        fail("out of memory");
    require(anax_comm_from_env(NULL, &comm));

    const int rank = anax_comm_rank(comm);
    const int size = anax_comm_size(comm);
    const struct card own = own_card(machine, rank);
    struct card *cards = allocate((size_t)size, sizeof *cards);
    require(anax_allgather(comm, &own, cards, sizeof own, ANAX_U8, NULL));
    require(anax_comm_destroy(comm));

    const int status = rank == 0 ? write_table(cards, size, path, json) : EXIT_SUCCESS;
    free(cards);
    anax_machine_destroy(machine);
    return status;
}
