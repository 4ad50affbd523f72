/* Traffic matrices in files. */
#ifndef ANAX_TOOLS_PLACE_MATRIX_H
#define ANAX_TOOLS_PLACE_MATRIX_H

#include "tools/place/traffic.h"

#include <locale.h>

/* The readers' errors lack the file and the line, which is the source's current one. */
struct matrix_reader {
    struct source *source;
    anax_traffic draft; /* its count of ranks is 0 until something gives it */
    locale_t c_locale;
    char separator; /* ' ' stands for any blanks */
    char **fields;  /* of the current line, without the empty ones at its end */
    int field_count;
};

/* Cuts `line` into the reader's fields. */
anax_status matrix_split(struct matrix_reader *reader, char *line);

/* Whether all of `text` is a decimal number. */
bool matrix_is_number(const struct matrix_reader *reader, const char *text, double *number);

anax_status matrix_bytes(const struct matrix_reader *reader, const char *text, double *bytes);

/* Reads a whole number from `least` to `most`, which `what` names. */
anax_status matrix_index(const struct matrix_reader *reader, const char *text, const char *what,
                         int least, int most, int *index);

/* For a file that states its size. */
anax_status matrix_set_ranks(struct matrix_reader *reader, int ranks);

/* Each starts with the first line, which has been taken from the source. */
anax_status read_matrix_csv(struct matrix_reader *reader, char *line);
anax_status read_matrix_market(struct matrix_reader *reader, char *line);

#endif
