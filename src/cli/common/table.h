/* A table on standard output: aligned text, row by row, or one JSON list of objects at the end. */
#ifndef ANAX_CLI_COMMON_TABLE_H
#define ANAX_CLI_COMMON_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_cell {
    const char *name; /* the heading, and the JSON field */
    int width;        /* negative to align left; 0 for a field that only JSON has */
    enum { CELL_NONE, CELL_TEXT, CELL_INTEGER, CELL_REAL, CELL_BOOLEAN } kind;
    union {
        const char *text;
        int64_t integer;
        double real;
        bool boolean;
    };
};

struct table {
    bool json;
    bool has_heading;
    struct json_t *rows;
};

struct table table_start(bool json);

/* Every row has the same columns. */
void table_add(struct table *table, const struct table_cell *cells, int count);

void table_finish(struct table *table);

/* A NULL `text` makes an empty cell: "-", or null in JSON. */
static inline struct table_cell cell_text(const char *name, int width, const char *text)
{
    return (struct table_cell){name, width, text ? CELL_TEXT : CELL_NONE, .text = text};
}

static inline struct table_cell cell_integer(const char *name, int width, int64_t integer)
{
    return (struct table_cell){name, width, CELL_INTEGER, .integer = integer};
}

static inline struct table_cell cell_real(const char *name, int width, double real)
{
    return (struct table_cell){name, width, CELL_REAL, .real = real};
}

static inline struct table_cell cell_boolean(const char *name, int width, bool boolean)
{
    return (struct table_cell){name, width, CELL_BOOLEAN, .boolean = boolean};
}

/* `cell` if it applies, or else an empty one in its place. */
static inline struct table_cell cell_if(bool applies, struct table_cell cell)
{
    return applies ? cell : cell_text(cell.name, cell.width, NULL);
}

#endif
