/* Reading tables of measured times. */
#include "tools/readers/source.h"

#include <anax/tools/sim.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef ANAX_HAVE_JANSSON
#include <jansson.h>
#endif

enum column { COLLECTIVE, ALGORITHM, TYPE, RANKS, NODES, BYTES, TIME, COLUMNS };
enum { MOST_FIELDS = 64, ABSENT = -1, MOST_RANKS = 1 << 22 };

static const struct {
    const char *word;
    enum column column;
} headings[] = {
    {"collective", COLLECTIVE}, {"algorithm", ALGORITHM}, {"algo", ALGORITHM}, {"type", TYPE},
    {"ranks", RANKS},           {"nodes", NODES},         {"bytes", BYTES},    {"time_us", TIME},
    {"median_us", TIME},
};

struct table {
    struct source source;
    anax_measurement *rows;
    int count;
    char delimiter;        /* 0 until there is a heading */
    int field_of[COLUMNS]; /* or ABSENT */
    char title[2][32];     /* the collective and the ranks, from above a table of `anax bench` */
};

/* Writes a name as Anax does: in lower case, and with underscores. */
static void normalise(char *name)
{
    for (; *name; name++) {
        if (*name == ' ' || *name == '-')
            *name = '_';
        else if (*name >= 'A' && *name <= 'Z')
            *name += 'a' - 'A';
    }
}

static anax_status read_number(const char *name, const char *text, double most, bool is_whole,
                               double *number)
{
    char *end;
    *number = strtod(text, &end);
    if (end == text || *end || !(*number >= 0 && *number <= most) ||
        (is_whole && *number != floor(*number)))
        return REFUSE("%s is '%.40s', which is not a plain%s number from 0 to %g", name, text,
                      is_whole ? " whole" : "", most);
    return ANAX_OK;
}

static anax_status read_names(char *const cells[COLUMNS], anax_measurement *row)
{
    for (enum column column = COLLECTIVE; column <= TYPE; column++)
        if (cells[column])
            normalise(cells[column]);
    row->is_pingpong = strcmp(cells[COLLECTIVE], "pingpong") == 0;
    for (const char *name; !row->is_pingpong; row->collective++) {
        if (!(name = anax_collective_name(row->collective)))
            return REFUSE("'%.40s' is not a collective", cells[COLLECTIVE]);
        if (strcmp(name, cells[COLLECTIVE]) == 0)
            break;
    }
    row->type = cells[TYPE] ? 0 : ANAX_F32;
    for (const char *name; cells[TYPE]; row->type++) {
        if (!(name = anax_dtype_name(row->type)))
            return REFUSE("'%.40s' is not a type", cells[TYPE]);
        if (strcmp(name, cells[TYPE]) == 0)
            break;
    }
    if (!cells[ALGORITHM] || strcmp(cells[ALGORITHM], "auto") == 0)
        return ANAX_OK;
    if (strlen(cells[ALGORITHM]) >= sizeof row->algorithm)
        return REFUSE("'%.40s' is too long for an algorithm", cells[ALGORITHM]);
    snprintf(row->algorithm, sizeof row->algorithm, "%s", cells[ALGORITHM]);
    return ANAX_OK;
}

/* A cell is NULL if it is empty. */
static anax_status add_row(struct table *table, char *const cells[COLUMNS])
{
    anax_measurement row = {0};
    double ranks = 0, nodes = 0, bytes = 0;
    if (!cells[COLLECTIVE] || !cells[BYTES] || !cells[TIME] || (!cells[RANKS] && !cells[NODES]))
        return REFUSE("a row needs a collective, bytes, time_us, and ranks or nodes");
    TRY(read_names(cells, &row));
    if (cells[RANKS])
        TRY(read_number("ranks", cells[RANKS], MOST_RANKS, true, &ranks));
    if (cells[NODES])
        TRY(read_number("nodes", cells[NODES], MOST_RANKS, true, &nodes));
    TRY(read_number("bytes", cells[BYTES], 1e15, true, &bytes));
    TRY(read_number("the time", cells[TIME], 1e15, false, &row.time));
    if (row.time == 0 || ranks + nodes == 0)
        return REFUSE("%s must be above 0", row.time == 0 ? "the time" : "ranks or nodes");
    if (table->count == ANAX_MAX_MEASUREMENTS)
        return REFUSE("there are more than %d rows", ANAX_MAX_MEASUREMENTS);
    row.ranks = (int)ranks;
    row.nodes = (int)nodes;
    row.bytes = (size_t)bytes;
    row.time *= 1e-6;
    TRY(grow_array(&table->rows, table->count, sizeof row));
    table->rows[table->count++] = row;
    return ANAX_OK;
}

/* ---- Text ---- */

static int split(char *line, char delimiter, char *fields[MOST_FIELDS])
{
    const char one[] = {delimiter, '\0'};
    int count = 0;
    for (bool more = true; more && count < MOST_FIELDS;) {
        line += strspn(line, delimiter == '\t' ? " " : " \t");
        char *closing = *line == '"' ? strchr(line + 1, '"') : NULL;
        char *end = closing ? closing : line;
        end += strcspn(end, delimiter == ' ' ? " \t" : one);
        more = *end != '\0';
        *end = '\0';
        fields[count++] = trim_field(line);
        line = end + more;
    }
    return count;
}

static bool read_heading(struct table *table, const char *line)
{
    char copy[1024], *fields[MOST_FIELDS];
    const char *mark = strpbrk(line, ";,|\t");
    const char delimiter = *(mark ? mark : " ");
    int field_of[COLUMNS];
    for (int column = 0; column < COLUMNS; column++)
        field_of[column] = ABSENT;
    snprintf(copy, sizeof copy, "%s", line);
    for (int field = split(copy, delimiter, fields); field-- > 0;) {
        normalise(fields[field]);
        for (size_t i = 0; i < LENGTH(headings); i++)
            if (strcmp(fields[field], headings[i].word) == 0)
                field_of[headings[i].column] = field;
    }
    if (field_of[BYTES] == ABSENT || field_of[TIME] == ABSENT)
        return false;
    table->delimiter = delimiter;
    memcpy(table->field_of, field_of, sizeof field_of);
    return true;
}

static anax_status read_row(struct table *table, char *line)
{
    char *fields[MOST_FIELDS], *cells[COLUMNS] = {0};
    const int count = split(line, table->delimiter, fields);
    for (int column = 0; column < COLUMNS; column++) {
        const int field = table->field_of[column];
        if (field != ABSENT && field < count && *fields[field] && strcmp(fields[field], "-") != 0)
            cells[column] = fields[field];
    }
    if (table->field_of[COLLECTIVE] == ABSENT && *table->title[0])
        cells[COLLECTIVE] = table->title[0];
    if (table->field_of[RANKS] == ABSENT && *table->title[1])
        cells[RANKS] = table->title[1];
    /* Semicolons go with decimal commas. */
    char *comma = cells[TIME] && table->delimiter == ';' ? strchr(cells[TIME], ',') : NULL;
    if (comma)
        *comma = '.';
    return add_row(table, cells);
}

static void read_comment(struct table *table, const char *line)
{
    char title[2][32] = {"", ""};
    int end = 0;
    if (sscanf(line, "# %31[A-Za-z_], %31[0-9] rank%n", title[0], title[1], &end) == 2 ||
        sscanf(line, "# %31[0-9] rank%n", title[1], &end) == 1)
        if (end)
            memcpy(table->title, title, sizeof title);
}

static anax_status read_text(struct table *table)
{
    char *rest = table->source.text;
    for (int number = 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        const char *start = line + strspn(line, " \t");
        if (*start == '#')
            read_comment(table, start);
        else if (line[strspn(line, " \t,;|\"-")] && !read_heading(table, line) && table->delimiter)
            TRY(error_at(&table->source, number, read_row(table, line)));
    }
    if (!table->delimiter)
        return REFUSE("%s has no heading with the columns bytes and time_us", table->source.path);
    return ANAX_OK;
}

/* ---- JSON ---- */

#ifdef ANAX_HAVE_JANSSON

static anax_status read_object(struct table *table, const json_t *object)
{
    char texts[COLUMNS][64], *cells[COLUMNS] = {0};
    for (size_t i = 0; i < LENGTH(headings); i++) {
        const json_t *value = json_object_get(object, headings[i].word);
        char *text = texts[headings[i].column];
        if (json_is_string(value))
            snprintf(text, sizeof texts[0], "%s", json_string_value(value));
        else if (json_is_number(value))
            snprintf(text, sizeof texts[0], "%.17g", json_number_value(value));
        else
            continue;
        cells[headings[i].column] = text;
    }
    return add_row(table, cells);
}

/* Several runs may have appended their lists to one file. */
static anax_status read_json(struct table *table)
{
    anax_status status = ANAX_OK;
    for (const char *rest = table->source.text; status == ANAX_OK && *rest;) {
        json_error_t error;
        json_t *list = json_loads(rest, JSON_DISABLE_EOF_CHECK, &error);
        if (!list)
            return REFUSE("%s, after %d rows: %s", table->source.path, table->count, error.text);
        if (!json_is_array(list))
            status = REFUSE("it is not in a list");
        for (size_t i = 0; status == ANAX_OK && i < json_array_size(list); i++)
            status = read_object(table, json_array_get(list, i));
        json_decref(list);
        rest += error.position;
        rest += strspn(rest, " \t\n");
    }
    if (status != ANAX_OK)
        return FAIL(status, "%s, row %d: %s", table->source.path, table->count + 1,
                    anax_last_error());
    return ANAX_OK;
}

#else

static anax_status read_json(struct table *table)
{
    return FAIL(ANAX_ERR_UNSUPPORTED, "%s is JSON, but this build has no Jansson",
                table->source.path);
}

#endif

static anax_status read_table(struct table *table, const char *path)
{
    TRY(source_open(&table->source, path));
    const char first = table->source.text[strspn(table->source.text, " \t\n")];
    TRY(first == '[' || first == '{' ? read_json(table) : read_text(table));
    return table->count ? ANAX_OK : REFUSE("%s has no rows", table->source.path);
}

anax_status anax_measurements_read(const char *path, anax_measurement **rows, size_t *count)
{
    REQUIRE(path);
    REQUIRE(rows);
    REQUIRE(count);
    struct table table = {0};
    const anax_status status = read_table(&table, path);
    source_close(&table.source);
    if (status != ANAX_OK) {
        free(table.rows);
        return status;
    }
    *rows = table.rows;
    *count = (size_t)table.count;
    return ANAX_OK;
}
