/* What the parts of a picture share. Lengths are in the picture's own units, pixels at 100%. */
#ifndef ANAX_TOOLS_DRAW_SCENE_H
#define ANAX_TOOLS_DRAW_SCENE_H

#include "base/error.h"

#include <anax/tools/draw.h>

#define INK "#1c2530"
#define MUTED "#5b6673"
#define RULE "#aab3bd"
#define IDLE_COLOUR "#dfe3e8"
#define JOB_COLOUR "#1767b3"

struct box {
    double x, y, width, height;
};

struct scene {
    const anax_machine *machine;
    const anax_machine_info *info;
    const anax_picture *picture;
    const char *title;
    FILE *to;

    bool *in_job;   /* for each node */
    int *job_nodes; /* in each group */
    int job_node_count, job_group_count;

    /* The loaded global links, the busiest last. */
    struct loaded_link {
        double load;
        int link;
    } * loaded;
    int loaded_count;
    double full_load;
};

/* ---- Text ---- */

struct label {
    char text[48];
};

/* Writes any bytes as text that is valid, and means nothing, in XML and HTML. */
void write_escaped(FILE *to, const char *text);

/* About how wide `text` is in a font of size 1. */
double text_width(const char *text);

/* Escaped text that ends before `x + room`, narrowed if it must be. */
void write_fitted(FILE *to, double x, double y, double size, double room, const char *attributes,
                  const char *text);

struct label count_label(int count); /* "13,056" */

/* "1.25 GB/s", escaped. */
void write_amount(FILE *to, double amount, const char *unit);

/* ---- Panels ---- */

/* The cabinets as they stand, with every node, and their key on the line `key_y`. */
anax_status draw_floor(const struct scene *scene, struct box box, double key_y);

/* The groups on a circle, joined by their global links, and their key. */
anax_status draw_ring(const struct scene *scene, struct box box, double key_y);

/* One entry of a key. Returns where the next can start. */
double draw_swatch(FILE *to, double x, double y, const char *colour, const char *text);

/* The page around the picture. */
void page_begin(const struct scene *scene);
void page_end(const struct scene *scene);

#endif
