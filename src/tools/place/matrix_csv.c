/* Traffic as CSV: a list of pairs under a heading, or a dense matrix. */
#include "tools/place/matrix.h"

#include <string.h>

#define EXPECTED "the heading src,dst,bytes or a row of a square matrix"

enum { FROM, TO, BYTES, COLUMNS, MOST_TITLE_LINES = 20 };

struct heading {
    int columns[COLUMNS];
    int width;
};

static char find_separator(const char *line)
{
    const char *found = strpbrk(line, ";|");

    found = found ? found : strchr(line, ',');
    found = found ? found : strchr(line, '\t');
    return *(found ? found : " ");
}

/* Passes over rows of empty fields. At the end there are no fields. */
static anax_status next_row(struct matrix_reader *reader)
{
    reader->field_count = 0;
    for (char *line; reader->field_count == 0 && (line = source_next_line(reader->source));)
        TRY(matrix_split(reader, line));
    return ANAX_OK;
}

/* -1 if `name` is none of a column's. */
static int column_called(const char *name)
{
    static const char *const names[COLUMNS][5] = {
        {"src", "source", "from", "sender"},
        {"dst", "destination", "to", "receiver", "dest"},
        {"bytes", "weight", "volume"},
    };

    for (int column = 0; column < COLUMNS; column++)
        for (size_t i = 0; i < LENGTH(*names) && names[column][i]; i++)
            if (strcasecmp(name, names[column][i]) == 0)
                return column;
    return -1;
}

/* Returns whether each column is there, once. */
static bool read_heading(const struct matrix_reader *reader, struct heading *heading)
{
    int mentions[COLUMNS] = {0};

    heading->width = reader->field_count;
    for (int i = 0; i < reader->field_count; i++) {
        const int column = column_called(reader->fields[i]);
        if (column >= 0) {
            heading->columns[column] = i;
            mentions[column]++;
        }
    }
    return mentions[FROM] == 1 && mentions[TO] == 1 && mentions[BYTES] == 1;
}

static anax_status read_pairs(struct matrix_reader *reader, const struct heading *heading)
{
    const int *columns = heading->columns;
    const int needed = 1 + MAX(columns[BYTES], MAX(columns[FROM], columns[TO]));
    const int most = (reader->draft.ranks ? reader->draft.ranks : ANAX_MAX_TRAFFIC_RANKS) - 1;

    for (;;) {
        struct heading repeated;
        int from, to;
        double bytes;

        TRY(next_row(reader));
        if (reader->field_count == 0)
            break;
        if (reader->field_count < needed || reader->field_count > heading->width)
            return REFUSE("this row has %d fields, and the heading %d", reader->field_count,
                          heading->width);
        /* Files that were joined with cat. */
        if (column_called(reader->fields[columns[FROM]]) == FROM &&
            read_heading(reader, &repeated) && memcmp(&repeated, heading, sizeof repeated) == 0)
            continue;
        TRY(matrix_index(reader, reader->fields[columns[FROM]], "a rank", 0, most, &from));
        TRY(matrix_index(reader, reader->fields[columns[TO]], "a rank", 0, most, &to));
        TRY(matrix_bytes(reader, reader->fields[columns[BYTES]], &bytes));
        TRY(traffic_add(&reader->draft, from, to, bytes));
        reader->draft.ranks = MAX(reader->draft.ranks, 1 + MAX(from, to));
    }
    return reader->draft.ranks ? ANAX_OK : REFUSE("no pair follows the heading");
}

static anax_status check_label(const struct matrix_reader *reader, const char *label, int rank)
{
    double number;

    if (!matrix_is_number(reader, label, &number) || number != rank)
        return REFUSE("labels count the ranks from 0, but rank %d has '%.40s'", rank, label);
    return ANAX_OK;
}

static anax_status read_dense_row(struct matrix_reader *reader, int from, int labels)
{
    const int ranks = reader->draft.ranks;

    if (reader->field_count - labels != ranks)
        return REFUSE("this row has %d entries, and the first %d", reader->field_count - labels,
                      ranks);
    if (labels)
        TRY(check_label(reader, reader->fields[0], from));
    for (int to = 0; to < ranks; to++) {
        double bytes;
        TRY(matrix_bytes(reader, reader->fields[labels + to], &bytes));
        TRY(traffic_add(&reader->draft, from, to, bytes));
    }
    return ANAX_OK;
}

/* An empty corner means that rows and columns have labels, as a data frame saves them. */
static anax_status read_dense(struct matrix_reader *reader)
{
    const int labels = *reader->fields[0] == '\0';
    const int ranks = reader->field_count - labels;
    const char *hint = ranks == COLUMNS ? "; a list of pairs needs the heading src,dst,bytes" : "";
    int rows = 0;

    const anax_status status = matrix_set_ranks(reader, ranks);
    if (status != ANAX_OK)
        return FAIL(status, "%s%s", anax_last_error(), hint);
    for (int to = 0; labels && to < ranks; to++)
        TRY(check_label(reader, reader->fields[1 + to], to));
    if (labels)
        TRY(next_row(reader));
    for (; reader->field_count > 0 && rows < ranks; rows++) {
        TRY(read_dense_row(reader, rows, labels));
        TRY(next_row(reader));
    }
    if (reader->field_count > 0 || rows < ranks)
        return REFUSE("the matrix has %d columns, but %s rows%s", ranks,
                      rows < ranks ? "fewer" : "more", hint);
    return ANAX_OK;
}

static bool starts_dense(const struct matrix_reader *reader)
{
    double number;

    return reader->field_count > 0 &&
           matrix_is_number(reader, reader->fields[*reader->fields[0] ? 0 : 1], &number);
}

anax_status read_matrix_csv(struct matrix_reader *reader, char *line)
{
    int title_line = 0;
    int title_width = 0;

    for (int skipped = 0; line && skipped <= MOST_TITLE_LINES; skipped++) {
        struct heading heading = {0};

        reader->separator = find_separator(line);
        TRY(matrix_split(reader, line));
        if (read_heading(reader, &heading))
            return read_pairs(reader, &heading);
        if (starts_dense(reader)) {
            /* As wide as the rows, it is no title but a heading that we do not know. */
            if (title_width > 1 && title_width == reader->field_count && reader->separator != ' ')
                break;
            return read_dense(reader);
        }
        if (reader->field_count > 0) {
            title_line = reader->source->line;
            title_width = reader->field_count;
        }
        line = source_next_line(reader->source);
    }
    reader->source->line = MAX(title_line, 1);
    return REFUSE("expected " EXPECTED);
}
