#include "common/table.h"

#include "common/document.h"

#include <inttypes.h>
#include <stdio.h>

#ifdef ANAX_HAVE_JANSSON

static json_t *cell_as_json(const struct table_cell *cell)
{
    switch (cell->kind) {
    case CELL_TEXT:
        return json_string(cell->text);
    case CELL_INTEGER:
        return json_integer(cell->integer);
    case CELL_REAL:
        return json_real(cell->real);
    case CELL_BOOLEAN:
        return json_boolean(cell->boolean);
    case CELL_NONE:
        break;
    }
    return json_null();
}

static void add_json_row(struct table *table, const struct table_cell *cells, int count)
{
    json_t *row = json_object();

    for (int i = 0; i < count; i++)
        document_set(row, cells[i].name, cell_as_json(&cells[i]));
    document_append(table->rows, row);
}

#endif

static void print_cell(const struct table_cell *cell)
{
    switch (cell->kind) {
    case CELL_TEXT:
        printf("%*s", cell->width, cell->text);
        break;
    case CELL_INTEGER:
        printf("%*" PRId64, cell->width, cell->integer);
        break;
    case CELL_REAL:
        printf("%*.3f", cell->width, cell->real);
        break;
    case CELL_BOOLEAN:
        printf("%*s", cell->width, cell->boolean ? "yes" : "no");
        break;
    case CELL_NONE:
        printf("%*s", cell->width, "-");
        break;
    }
}

static void print_name(const struct table_cell *cell)
{
    printf("%*s", cell->width, cell->name);
}

static void print_line(const struct table_cell *cells, int count,
                       void (*print)(const struct table_cell *))
{
    const char *gap = "";

    for (int i = 0; i < count; i++) {
        if (cells[i].width == 0)
            continue;
        fputs(gap, stdout);
        print(&cells[i]);
        gap = "  ";
    }
    putchar('\n');
    fflush(stdout);
}

struct table table_start(bool json)
{
    struct table table = {.json = json};

#ifdef ANAX_HAVE_JANSSON
    if (json)
        table.rows = json_array();
#endif
    return table;
}

void table_add(struct table *table, const struct table_cell *cells, int count)
{
#ifdef ANAX_HAVE_JANSSON
    if (table->json) {
        add_json_row(table, cells, count);
        return;
    }
#endif
    if (!table->has_heading)
        print_line(cells, count, print_name);
    table->has_heading = true;
    print_line(cells, count, print_cell);
}

void table_finish(struct table *table)
{
#ifdef ANAX_HAVE_JANSSON
    if (table->json)
        document_print(table->rows, stdout);
#endif
    *table = (struct table){0};
}
