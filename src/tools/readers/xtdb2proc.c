/* Reads the output of xtdb2proc: a record of KEY=VALUE pairs for each node. A terminal may have
 * wrapped a record anywhere. */
#include "tools/readers/formats.h"

#include <string.h>

enum key { CPU, SLOT, CAGE, COLUMN, ROW, NID, TYPE, X, Y, Z, STATUS, MODE, KEYS };

// clang-format off
#define KEY(name) {name, sizeof name - 1}
// clang-format on

static const struct {
    const char *name;
    size_t length;
} keys[KEYS] = {
    KEY("cpu"),
    KEY("slot"),
    KEY("cage"),
    KEY("cab_position"),
    KEY("cab_row"),
    KEY("processor_id"),
    KEY("processor_type"),
    KEY("x_coord"),
    KEY("y_coord"),
    KEY("z_coord"),
    KEY("processor_status"),
    KEY("alloc_mode"),
};

struct record {
    int line;
    size_t length;
    char text[MAX_LINE_BYTES];
};

/* Cuts off the next pair, at a comma that is not in quotes. */
static anax_status cut_pair(char **rest, char **key, char **value)
{
    char *equals = *rest + strcspn(*rest, "=,");

    if (*equals != '=')
        return REFUSE("'%.*s' is not of the form KEY=VALUE", (int)MIN(equals - *rest, 60), *rest);
    char *end = equals + 1 + strspn(equals + 1, " \t");
    if (*end == '\'' || *end == '"') {
        end = strchr(end + 1, *end);
        if (!end)
            return REFUSE("a quote is never closed; is the record cut short?");
    }
    end = strchrnul(end, ',');

    char *next = end + (*end != '\0');
    *equals = *end = '\0';
    *key = trim_field(*rest);
    *value = equals + 1;
    *rest = next;
    return ANAX_OK;
}

static anax_status split_record(char *text, const char *values[KEYS])
{
    while (*text) {
        char *key;
        char *value;
        TRY(cut_pair(&text, &key, &value));

        const size_t length = strlen(key);
        for (int i = 0; i < KEYS; i++) {
            if (length != keys[i].length || strcasecmp(key, keys[i].name) != 0)
                continue;
            if (values[i])
                return REFUSE("the record has %s twice", keys[i].name);
            values[i] = trim_field(value);
            break;
        }
    }
    return ANAX_OK;
}

static anax_status read_record(struct source *source, struct record *record,
                               struct listing *listing)
{
    struct listed_node node = listed_at(record->line);
    anax_node_address *address = &node.address;
    int *const numbers[KEYS] = {[CPU] = &address->node,
                                [SLOT] = &address->slot,
                                [CAGE] = &address->chassis,
                                [COLUMN] = &address->cabinet,
                                [ROW] = &address->row,
                                [NID] = &node.nid,
                                [X] = &node.x,
                                [Y] = &node.y,
                                [Z] = &node.z};
    const char *values[KEYS] = {0};

    TRY(split_record(record->text, values));
    for (int i = 0; i < KEYS; i++) {
        const bool needed = i <= TYPE;
        if (values[i] && strcasecmp(values[i], "null") == 0)
            values[i] = NULL;
        if (needed && !values[i])
            return REFUSE("the record has no %s", keys[i].name);
        if (values[i] && numbers[i] && !read_whole_number(values[i], numbers[i]))
            return REFUSE("%s must be a whole number, not '%.40s'", keys[i].name, values[i]);
    }
    if (strcasecmp(values[TYPE], "compute") != 0 && strcasecmp(values[TYPE], "service") != 0)
        return REFUSE("processor_type must be compute or service, not '%.40s'", values[TYPE]);
    node.flags = flags_of_words(values[TYPE], values[STATUS], values[MODE]);
    TRY(give_cname(source, &node));
    return listing_add(listing, &node);
}

/* A line starts a new record if it starts with a key that the current one has already. */
static bool starts_anew(const struct record *record, const char *line)
{
    const size_t length = strcspn(line, "=, \t");

    if (line[length + strspn(line + length, " \t")] != '=')
        return false;
    for (const char *pair = record->text; *pair; pair += strspn(pair, ", \t")) {
        if (strncasecmp(pair, line, length) == 0 && pair[length] && strchr("= \t", pair[length]))
            return true;
        pair += strcspn(pair, ",");
    }
    return false;
}

anax_status list_xtdb2proc(struct source *source, struct listing *listing)
{
    struct record record = {0};

    listing->has_types = true;
    for (;;) {
        const char *line = source_next_line(source);

        if (record.length > 0 && (!line || starts_anew(&record, line))) {
            TRY(error_at(source, record.line, read_record(source, &record, listing)));
            record.length = 0;
        }
        if (!line)
            return ANAX_OK;
        if (record.length == 0)
            record.line = source->line;

        const size_t length = strlen(line);
        if (length >= sizeof record.text - record.length)
            return REFUSE_AT(source, record.line, "the record is longer than the limit of %d bytes",
                             MAX_LINE_BYTES - 1);
        memcpy(record.text + record.length, line, length + 1);
        record.length += length;
    }
}
