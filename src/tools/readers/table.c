/* Reads tables with a row for each node or rank: xtprocadmin's, meshcoords', and those of hosts and
 * xnames. Columns are found by their headings, or else by what the first row holds. */
#include "tools/readers/formats.h"

#include <string.h>

enum column { HOST, NAME, NID, RANK, CORES, X, Y, Z, TYPE, STATUS, MODE, COLUMNS };
enum { MAX_FIELDS = 64, BLANKS = ' ' };

static const struct {
    const char *word;
    enum column column;
} headings[] = {
    {"host", HOST},  {"hostname", HOST}, {"node", HOST}, {"nodelist", HOST}, {"nodename", NAME},
    {"xname", NAME}, {"cname", NAME},    {"nid", NID},   {"rank", RANK},     {"cores", CORES},
    {"cpus", CORES}, {"x", X},           {"group", X},   {"y", Y},           {"z", Z},
    {"type", TYPE},  {"status", STATUS}, {"mode", MODE},
};

struct row {
    char *fields[MAX_FIELDS];
    int count;
};

struct layout {
    char delimiter;
    int width;             /* the fields of the heading */
    int field_of[COLUMNS]; /* or ABSENT */
    int known;             /* the columns that it has */
};

static char delimiter_of(const char *line)
{
    for (const char *mark = ";,|\t"; *mark; mark++)
        if (strchr(line, *mark))
            return *mark;
    return BLANKS;
}

/* Tabs may also just align the columns, and then they count as blanks. */
static bool is_aligned(const char *line, char delimiter)
{
    return delimiter == BLANKS || !strchr(line, delimiter) ||
           (delimiter == '\t' && strstr(line, "\t\t"));
}

static struct row split(char *line, char delimiter)
{
    const bool aligned = is_aligned(line, delimiter);
    const char one[] = {delimiter, '\0'};
    struct row row = {0};

    for (bool more = true; more && row.count < MAX_FIELDS;) {
        if (aligned || delimiter != '\t')
            line += strspn(line, " \t");
        char *closing = *line == '"' ? strchr(line + 1, '"') : NULL;
        char *end = closing ? closing : line;
        end += strcspn(end, aligned ? " \t" : one);
        more = *end != '\0';
        *end = '\0';
        if (!aligned || *line)
            row.fields[row.count++] = trim_field(line);
        line = end + more;
    }
    return row;
}

/* "Host name" and "host_name" are "hostname". */
static bool spells(const char *field, const char *word)
{
    for (; *field; field++)
        if (!strchr(" _-", *field) && (!*word || (*field | ' ') != *word++))
            return false;
    return !*word;
}

static struct layout empty_layout(char delimiter, const struct row *row)
{
    struct layout layout = {.delimiter = delimiter, .width = row->count};

    for (int i = 0; i < COLUMNS; i++)
        layout.field_of[i] = ABSENT;
    return layout;
}

static struct layout layout_of_heading(const struct row *row, char delimiter)
{
    struct layout layout = empty_layout(delimiter, row);

    for (int field = 0; field < row->count; field++) {
        for (size_t i = 0; i < LENGTH(headings); i++) {
            int *slot = &layout.field_of[headings[i].column];
            if (*slot == ABSENT && spells(row->fields[field], headings[i].word)) {
                *slot = field;
                layout.known++;
            }
        }
    }
    return layout;
}

static bool has(const struct layout *layout, enum column column)
{
    return layout->field_of[column] != ABSENT;
}

/* The row must be a cname or an xname, perhaps with a host and with a rank before them. Labels, as
 * from srun -l or pdsh, end in a colon. */
static struct layout layout_of_row(const struct row *row, char delimiter)
{
    struct layout layout = empty_layout(delimiter, row);

    for (int field = 0; field < row->count; field++) {
        char *text = row->fields[field];
        int number;

        *strchrnul(text, ':') = '\0';
        const enum column column = anax_node_address_parse(text, NULL) ? NAME
                                   : read_whole_number(text, &number)  ? RANK
                                                                       : HOST;
        if (has(&layout, column) || (column == RANK && field > 0) || strpbrk(text, "=[*"))
            return empty_layout(delimiter, row);
        layout.field_of[column] = field;
    }
    return layout;
}

bool is_table_heading(char *line, bool first)
{
    const char delimiter = delimiter_of(line);
    const struct row row = split(line, delimiter);
    const struct layout layout = layout_of_heading(&row, delimiter);
    const bool names_hosts = has(&layout, HOST) || has(&layout, NID);

    /* One word is not enough to tell a heading from a title. */
    if (has(&layout, NAME) && names_hosts)
        return delimiter != BLANKS || 2 * layout.known > row.count || has(&layout, TYPE);
    return (names_hosts || has(&layout, NAME)) &&
           ((first && layout.known == row.count) || has(&layout, RANK));
}

enum format format_of_bare_row(char *line)
{
    const char delimiter = delimiter_of(line);
    const struct row row = split(line, delimiter);
    const struct layout layout = layout_of_row(&row, delimiter);

    if (!has(&layout, NAME))
        return FORMAT_UNKNOWN;
    return has(&layout, HOST) ? FORMAT_BARE_TABLE : FORMAT_NAMES;
}

/* NULL for a column that is missing, or a field that says nothing. */
static char *field_of(const struct layout *layout, const struct row *row, enum column column)
{
    if (!has(layout, column) || layout->field_of[column] >= row->count)
        return NULL;

    char *text = row->fields[layout->field_of[column]];
    return *text && strcmp(text, "-") != 0 && strcasecmp(text, "unknown") != 0 ? text : NULL;
}

static anax_status read_numbers(const struct layout *layout, const struct row *row,
                                struct listed_node *node)
{
    const struct {
        enum column column;
        const char *what;
        int *number;
    } numbers[] = {{NID, "the NID", &node->nid},
                   {RANK, "the rank", &node->rank},
                   {CORES, "the count of cores", &node->cores},
                   {X, "the group", &node->x},
                   {Y, "Y", &node->y},
                   {Z, "Z", &node->z}};

    for (size_t i = 0; i < LENGTH(numbers); i++) {
        char *text = field_of(layout, row, numbers[i].column);
        if (!text)
            continue;
        /* A label ends in a colon, and a spreadsheet may add decimals. */
        char *tail = text + strspn(text, "0123456789");
        if (tail > text &&
            (strcmp(tail, ":") == 0 || (*tail == '.' && !tail[1 + strspn(tail + 1, "0")])))
            *tail = '\0';
        if (numbers[i].column == NID && strncasecmp(text, "nid", 3) == 0) {
            node->host = text;
            text += 3;
        }
        if (!read_whole_number(text, numbers[i].number))
            return REFUSE("%s must be a whole number, not '%.40s'", numbers[i].what, text);
    }
    return ANAX_OK;
}

static anax_status read_row(const struct layout *layout, const struct row *row, int line,
                            struct listing *listing)
{
    struct listed_node node = listed_at(line);
    char *host = field_of(layout, row, HOST);
    char *name = field_of(layout, row, NAME);

    /* An editor may trim empty fields at the end of a row, but not the values before them. */
    for (int column = 0; column < COLUMNS; column++)
        if (layout->field_of[column] >= row->count && layout->delimiter != '\t')
            return REFUSE("the row has %d field%s, but the table has %d", row->count,
                          row->count == 1 ? "" : "s", layout->width);
    TRY(read_numbers(layout, row, &node));
    if (host) {
        const bool is_number = host[strspn(host, "0123456789")] == '.';
        host[strcspn(host, is_number ? ":" : ":.")] = '\0';
        node.host = host;
    }
    if (name) {
        *strchrnul(name, ':') = '\0';
        if (!anax_node_address_parse(name, &node.address))
            return REFUSE("'%.60s' is not the cname or the xname of a node", name);
        if (node.address.family == ANAX_FAMILY_SLINGSHOT)
            name[strcspn(name, "hH")] = '\0'; /* a NIC stands for its node */
        for (char *letter = name; *letter; letter++)
            *letter |= ' '; /* lower case, and the same for digits and '-' */
        node.name = name;
    }
    if (!node.host && !node.name && node.nid == ABSENT)
        return REFUSE("the row names no node");
    node.flags = flags_of_words(field_of(layout, row, TYPE), field_of(layout, row, STATUS),
                                field_of(layout, row, MODE));
    return listing_add(listing, &node);
}

anax_status list_table(struct source *source, enum format format, struct listing *listing)
{
    struct layout layout = {0};

    for (char *line; (line = source_next_line(source));) {
        if (!line[strspn(line, ",;|\"-=+: \t")]) /* an empty row, or a rule */
            continue;
        if (strlen(line) >= MAX_LINE_BYTES)
            return REFUSE_AT(source, source->line, "the row is longer than the limit of %d bytes",
                             MAX_LINE_BYTES - 1);

        const bool first = layout.width == 0;
        if (first)
            layout.delimiter = delimiter_of(line);
        const struct row row = split(line, layout.delimiter);
        if (format == FORMAT_TABLE) {
            /* The heading comes again where files were joined. */
            const struct layout heading = layout_of_heading(&row, layout.delimiter);
            if (first || heading.known == layout.known) {
                layout = heading;
                continue;
            }
        } else if (first) {
            layout = layout_of_row(&row, layout.delimiter);
            if (!has(&layout, NAME))
                return REFUSE_AT(source, source->line, "the row has no cname or xname of a node");
        }
        TRY(error_at(source, source->line, read_row(&layout, &row, source->line, listing)));
    }
    listing->has_types = layout.width > 0 && has(&layout, TYPE);
    return ANAX_OK;
}
