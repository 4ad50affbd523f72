#include "base/settings.h"

#include "base/text.h"

#include <anax/info.h>
#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct entry {
    anax_setting about;
    /* NULL for a setting that a layer on top of the library reads. */
    anax_status (*parse)(const struct entry *entry, const char *text, void *field);
    size_t field;
    int least, most;            /* of an integer */
    const char *const *choices; /* in the order of their values */
};

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static bool is_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    return strncasecmp(text, word, length) == 0 && !*skip_spaces(text + length);
}

static anax_status parse_text(const struct entry *entry, const char *text, void *field)
{
    (void)entry;
    *(const char **)field = text;
    return ANAX_OK;
}

static anax_status parse_integer(const struct entry *entry, const char *text, void *field)
{
    char *end;
    const long value = strtol(text, &end, 10);
    if (*text && (*skip_spaces(end) || value < entry->least || value > entry->most))
        return REFUSE("%s is \"%s\", but must be a whole number from %d to %d", entry->about.name,
                      text, entry->least, entry->most);
    *(int *)field = *text ? (int)value : UNSET;
    return ANAX_OK;
}

static anax_status parse_seconds(const struct entry *entry, const char *text, void *field)
{
    /* The program's locale may use a decimal comma. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return FAIL_ERRNO("read a setting");
    char *end;
    const double value = strtod_l(text, &end, plain);
    freelocale(plain);
    if (*skip_spaces(end) || !isfinite(value) || value < 0)
        return REFUSE("%s is \"%s\", but must be a number of seconds, or 0 for no limit",
                      entry->about.name, text);
    *(double *)field = value == 0 ? ANAX_FOREVER : value;
    return ANAX_OK;
}

static anax_status parse_choice(const struct entry *entry, const char *text, void *field)
{
    struct text all = {0};
    for (int i = 0; entry->choices[i]; i++) {
        if (is_word(text, entry->choices[i])) {
            *(int *)field = i;
            return ANAX_OK;
        }
        text_add(&all, "%s%s", i ? ", " : "", entry->choices[i]);
    }
    return REFUSE("%s is \"%s\", but must be one of %s", entry->about.name, text, all.chars);
}

/* The choices alternate between no and yes. */
static anax_status parse_switch(const struct entry *entry, const char *text, void *field)
{
    TRY(parse_choice(entry, text, field));
    *(int *)field %= 2;
    return ANAX_OK;
}

const char *const instruction_set_names[] = {"auto", "scalar", "avx2", "avx512", "neon", NULL};
static const char *const log_names[] = {"off", "warn", "info", "debug", NULL};
static const char *const switch_names[] = {"0",   "1",     "off",  "on", "no",
                                           "yes", "false", "true", NULL};

#define FIELD(name) .field = offsetof(struct settings, name)

static const struct entry entries[] = {
    {{"ANAX_TIMEOUT", "1800", "Seconds that start-up and each wait may take; 0 for no limit.", 0},
     parse_seconds,
     FIELD(timeout)},
    {{"ANAX_ALGO", "auto",
      "The algorithm for every collective that has it (ring), or for some "
      "(allreduce=ring,broadcast=binomial).",
      0},
     parse_text,
     FIELD(algorithm)},
    {{"ANAX_DETERMINISTIC", "0",
      "1 reduces in rank order, so that the bits depend on neither size nor placement.", 0},
     parse_switch,
     FIELD(deterministic),
     .choices = switch_names},
    {{"ANAX_TUNING", "", "A file from `anax tune` that guides the choice of algorithms.", 0},
     parse_text,
     FIELD(tuning)},
    {{"ANAX_LOG", "warn", "What to write to standard error: off, warn, info or debug.", 0},
     parse_choice,
     FIELD(log),
     .choices = log_names},
    {{"ANAX_ISA", "auto", "The kernels' instruction set: auto, scalar, avx2, avx512 or neon.", 0},
     parse_choice,
     FIELD(instruction_set),
     .choices = instruction_set_names},
    {{"ANAX_WORKERS", "1", "Threads that run streams in the background, from 1 to 64.", 0},
     parse_integer,
     FIELD(workers),
     .least = 1,
     .most = 64},
    {{"ANAX_RANK", "", "This process's rank. Set by `anax run`, or by hand.", 0},
     parse_integer,
     FIELD(rank),
     .most = INT_MAX},
    {{"ANAX_SIZE", "", "The number of ranks. Set by `anax run`, or by hand.", 0},
     parse_integer,
     FIELD(size),
     .least = 1,
     .most = INT_MAX},
    {{"ANAX_JOB", "", "Where the ranks meet, with the job's secret. Set by `anax run`.", 1},
     parse_text,
     FIELD(job)},
    {{"ANAX_ROOT", "", "To start ranks by hand: HOST:PORT, at which rank 0 brings them together.",
      0},
     parse_text,
     FIELD(root)},
    {{"ANAX_SECRET", "",
      "To start ranks by hand: any text that all of them, and nobody else, have.", 1},
     parse_text,
     FIELD(secret)},
    {{"ANAX_INTERFACE", "",
      "The network interfaces to use, by name or address, with commas; by default the one that "
      "reaches the root.",
      0},
     parse_text,
     FIELD(interface)},
    {{"ANAX_PROVIDER", "", "The libfabric provider to use; by default the best that fits.", 0},
     parse_text,
     FIELD(provider)},
    {{"ANAX_FABRIC", "",
      "Options for the network transport, separated by commas; see docs/cluster.md.", 0},
     parse_text,
     FIELD(fabric)},
    {{"ANAX_MACHINE", "", "The machine that the job runs on: a built-in name or a machine file.",
      0},
     parse_text,
     FIELD(machine)},
    {{"ANAX_NODES", "", "Where the ranks are on that machine, in place of asking each rank's host.",
      0},
     parse_text,
     FIELD(nodes)},
    {{"ANAX_RECORD", "",
      "A folder in which each process records its tasks. Set by `anax run --check`, --trace and "
      "--record.",
      0},
     parse_text,
     FIELD(record)},
    {{"ANAX_RECORD_LIMIT", "64M",
      "The most bytes that one process records; later events are counted as dropped.", 0},
     parse_text,
     FIELD(record_limit)},
    {{"ANAX_HCCL_DEVICES", "8", "How many virtual devices the HCCL layer shows.", 0},
     .parse = NULL},
    {{"ANAX_HCCL_DEVICES_PER_SERVER", "", "Divides those devices into virtual servers.", 0},
     .parse = NULL},
    {{"ANAX_HCCL_STRICT", "", "A2 or A3 has the HCCL layer refuse what that hardware would.", 0},
     .parse = NULL},
    {{"ANAX_MPI_MAX_COMMS", "32",
      "How many communicators, besides the world, libanax-mpi serves at a time in one process.", 0},
     .parse = NULL},
    {{"ANAX_MPI_REPORT", "0", "1 has libanax-mpi say at the end how many calls it served.", 0},
     .parse = NULL},
    {{"ANAX_MPI_TRAFFIC", "",
      "A file to which libanax-mpi writes the point-to-point traffic matrix.", 0},
     .parse = NULL},
    {{"ANAX_MPIRUN", "",
      "The launcher that `anax run --mpi` uses; by default that of the program's MPI.", 0},
     .parse = NULL},
    {{"ANAX_PACKAGES", "", "The folder under which operator packages are installed and trusted.",
      0},
     parse_text,
     FIELD(packages)},
};

const anax_setting *anax_setting_get(int index)
{
    return (unsigned)index < LENGTH(entries) ? &entries[index].about : NULL;
}

anax_status settings_read(struct settings *settings)
{
    for (const struct entry *entry = entries; entry < entries + LENGTH(entries); entry++) {
        const char *text = getenv(entry->about.name);
        text = text && *skip_spaces(text) ? skip_spaces(text) : entry->about.default_value;
        if (entry->parse)
            TRY(entry->parse(entry, text, (char *)settings + entry->field));
    }
    return ANAX_OK;
}
