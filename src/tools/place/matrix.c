#include "tools/place/matrix.h"

#include <stdlib.h>
#include <string.h>

anax_status matrix_split(struct matrix_reader *reader, char *line)
{
    const bool by_blanks = reader->separator == ' ';
    int count = 0;

    reader->field_count = 0;
    for (bool is_last = false; !is_last; count++) {
        char *end = line;
        for (bool quoted = false; *end; end++) {
            quoted ^= *end == '"';
            if (!quoted && (*end == reader->separator || (by_blanks && *end == '\t')))
                break;
        }
        is_last = *end == '\0';
        *end = '\0';
        TRY(grow_array(&reader->fields, count, sizeof *reader->fields));
        reader->fields[count] = trim_field(line);
        if (*reader->fields[count])
            reader->field_count = count + 1;
        if (!is_last)
            line = end + 1 + (by_blanks ? strspn(end + 1, " \t") : 0);
    }
    return ANAX_OK;
}

bool matrix_is_number(const struct matrix_reader *reader, const char *text, double *number)
{
    char *end;

    *number = strtod_l(text, &end, reader->c_locale);
    return end != text && *end == '\0' && text[strspn(text, "0123456789+-.eE")] == '\0';
}

/* Where semicolons separate the fields, 1.500 is as likely to mean 1500. */
static bool may_group_thousands(const struct matrix_reader *reader, const char *text)
{
    const size_t whole = strspn(text, "0123456789");

    return reader->separator == ';' && *text != '0' && whole >= 1 && whole <= 3 &&
           text[whole] == '.' && strlen(text + whole + 1) == 3;
}

anax_status matrix_bytes(const struct matrix_reader *reader, const char *text, double *bytes)
{
    if (!matrix_is_number(reader, text, bytes) || may_group_thousands(reader, text))
        return REFUSE("'%.40s' is not a plain count of bytes, such as 1500 or 1.5e3", text);
    return check_bytes(*bytes);
}

anax_status matrix_index(const struct matrix_reader *reader, const char *text, const char *what,
                         int least, int most, int *index)
{
    double number;

    if (!matrix_is_number(reader, text, &number) || may_group_thousands(reader, text) ||
        number < least || number > most || number != (int)number)
        return REFUSE("'%.40s' is not %s from %d to %d", text, what, least, most);
    *index = (int)number;
    return ANAX_OK;
}

anax_status matrix_set_ranks(struct matrix_reader *reader, int ranks)
{
    if (reader->draft.ranks != 0 && reader->draft.ranks != ranks)
        return REFUSE("the matrix is for %d ranks, and the job has %d", ranks, reader->draft.ranks);
    reader->draft.ranks = ranks;
    return check_rank_count(ranks);
}

anax_status read_traffic(struct source *source, int ranks, anax_traffic **traffic)
{
    char *line = source_next_line(source);

    if (!line)
        return REFUSE("%s: it is empty", source->path);

    struct matrix_reader reader = {
        .source = source, .draft.ranks = ranks, .c_locale = newlocale(LC_ALL_MASK, "C", NULL)};
    if (!reader.c_locale)
        return OUT_OF_MEMORY(source->path);

    const anax_status status =
        *line == '%' ? read_matrix_market(&reader, line) : read_matrix_csv(&reader, line);
    freelocale(reader.c_locale);
    free(reader.fields);
    return traffic_finish(&reader.draft, error_at(source, source->line, status), traffic);
}

anax_status anax_traffic_read(const char *path, int ranks, anax_traffic **traffic)
{
    struct source source;

    REQUIRE(path);
    REQUIRE(traffic);
    if (ranks != 0)
        TRY(check_rank_count(ranks));

    anax_status status = source_open(&source, path);
    if (status == ANAX_OK)
        status = read_traffic(&source, ranks, traffic);
    source_close(&source);
    return status;
}
