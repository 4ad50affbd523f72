/* Traffic in the Matrix Market format, whose rows and columns count from 1. */
#include "tools/place/matrix.h"

#include <limits.h>
#include <string.h>

struct banner {
    bool is_array, has_values, is_symmetric;
};

/* Sets `*choice` to the position of `word` among `choices`, which end with NULL. */
static anax_status choose(const char *word, const char *const *choices, const char *expected,
                          int *choice)
{
    for (*choice = 0; choices[*choice]; ++*choice)
        if (strcasecmp(word, choices[*choice]) == 0)
            return ANAX_OK;
    return REFUSE("a matrix of traffic is %s, not '%.40s'", expected, word);
}

static anax_status read_banner(struct matrix_reader *reader, char *line, struct banner *banner)
{
    static const char *const formats[] = {"coordinate", "array", NULL};
    static const char *const values[] = {"pattern", "real", "integer", "double", NULL};
    static const char *const symmetries[] = {"general", "symmetric", NULL};
    int format, value, symmetry;

    TRY(matrix_split(reader, line + strspn(line, "% \t")));
    char **words = reader->fields;
    if (reader->field_count != 5 || strcasecmp(words[0], "MatrixMarket") != 0 ||
        strcasecmp(words[1], "matrix") != 0)
        return REFUSE("expected a line like '%%%%MatrixMarket matrix coordinate real general'");
    TRY(choose(words[2], formats, "coordinate or array", &format));
    TRY(choose(words[3], values, "real, integer or pattern", &value));
    TRY(choose(words[4], symmetries, "general or symmetric", &symmetry));
    *banner = (struct banner){format == 1, value != 0, symmetry == 1};
    if (banner->is_array && !banner->has_values)
        return REFUSE("an array needs values, so it cannot be a pattern");
    return ANAX_OK;
}

static char *next_data(struct source *source)
{
    char *line;

    do
        line = source_next_line(source);
    while (line && *line == '%');
    return line;
}

static anax_status next_fields(struct matrix_reader *reader, int count, const char *what)
{
    char *line = next_data(reader->source);

    if (!line)
        return REFUSE("the file ends where %s should be", what);
    TRY(matrix_split(reader, line));
    if (reader->field_count != count)
        return REFUSE("%s has %d numbers here, not %d", what, reader->field_count, count);
    return ANAX_OK;
}

/* The value, if there is one, is the last field. */
static anax_status add_entry(struct matrix_reader *reader, const struct banner *banner, int row,
                             int column)
{
    double bytes = 1;

    if (banner->has_values)
        TRY(matrix_bytes(reader, reader->fields[reader->field_count - 1], &bytes));
    if (banner->is_symmetric)
        TRY(traffic_add(&reader->draft, column, row, bytes));
    return traffic_add(&reader->draft, row, column, bytes);
}

static anax_status read_array(struct matrix_reader *reader, const struct banner *banner)
{
    for (int column = 0; column < reader->draft.ranks; column++) {
        for (int row = banner->is_symmetric ? column : 0; row < reader->draft.ranks; row++) {
            TRY(next_fields(reader, 1, "an entry"));
            TRY(add_entry(reader, banner, row, column));
        }
    }
    return ANAX_OK;
}

static anax_status read_coordinates(struct matrix_reader *reader, const struct banner *banner)
{
    const int ranks = reader->draft.ranks;
    int entries, row, column;

    TRY(matrix_index(reader, reader->fields[2], "a count of entries", 0, ANAX_MAX_TRAFFIC_PAIRS,
                     &entries));
    for (int i = 0; i < entries; i++) {
        TRY(next_fields(reader, banner->has_values ? 3 : 2, "an entry"));
        TRY(matrix_index(reader, reader->fields[0], "a row", 1, ranks, &row));
        TRY(matrix_index(reader, reader->fields[1], "a column", 1, ranks, &column));
        TRY(add_entry(reader, banner, row - 1, column - 1));
    }
    return ANAX_OK;
}

anax_status read_matrix_market(struct matrix_reader *reader, char *line)
{
    struct banner banner;
    int rows, columns;

    reader->separator = ' ';
    TRY(read_banner(reader, line, &banner));
    TRY(next_fields(reader, banner.is_array ? 2 : 3, "the size"));
    TRY(matrix_index(reader, reader->fields[0], "a size", 1, ANAX_MAX_TRAFFIC_RANKS, &rows));
    TRY(matrix_index(reader, reader->fields[1], "a size", 1, ANAX_MAX_TRAFFIC_RANKS, &columns));
    if (rows != columns)
        return REFUSE("a matrix of traffic is square, not %d by %d", rows, columns);
    TRY(matrix_set_ranks(reader, rows));
    TRY(banner.is_array ? read_array(reader, &banner) : read_coordinates(reader, &banner));
    return next_data(reader->source) ? REFUSE("there are more entries than the size says")
                                     : ANAX_OK;
}
