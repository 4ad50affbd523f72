/* A picture of a machine: its cabinets, its groups, a job's nodes and the load on global links. In
 * libanax-tools. It needs no other file, font or script. */
#ifndef ANAX_TOOLS_DRAW_H
#define ANAX_TOOLS_DRAW_H

#include <anax/machine.h>
#include <stdio.h>

ANAX_BEGIN_DECLS

typedef enum anax_picture_format {
    ANAX_PICTURE_SVG = 0,
    ANAX_PICTURE_HTML = 1 /* the same picture, with tables of the groups and the busiest links */
} anax_picture_format;

typedef struct anax_picture {
    size_t size; /* sizeof(anax_picture) */
    anax_picture_format format;
    const char *title; /* NULL for the machine's name. This and `unit` may be any text. */
    const int *nodes;  /* a job's, as the machine's indices, in any order; may be NULL */
    int node_count;
    /* NULL, or a finite amount of at least 0 for each of the machine's links. Two groups are joined
     * in the colour of the busiest global link between them. */
    const double *load;
    /* Of the load; may be NULL. "B" and "B/s" get prefixes such as M and G. */
    const char *unit;
    double full_load; /* the top of the colour scale, to compare pictures; 0 for the highest load */
} anax_picture;

/* HTML if `path` ends in .html or .htm, in any case; otherwise SVG. */
ANAX_API anax_picture_format anax_picture_format_of(const char *path);

/* Writes nothing if an argument is refused. */
ANAX_API anax_status anax_draw(const anax_machine *machine, const anax_picture *picture, FILE *to);

ANAX_END_DECLS

#endif
