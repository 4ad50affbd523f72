/* The machine room. In a cabinet, a column is a blade and a band is a chassis, the first at the
 * bottom. */
#include "tools/draw/scene.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAMED_TYPES = 3, LONGEST_ROW = 24 };
enum kind { EMPTY, JOB, SERVICE, DOWN, FIRST_TYPE, OTHER_TYPE = FIRST_TYPE + NAMED_TYPES, KINDS };

static const char *const colours[KINDS] = {NULL,        JOB_COLOUR, "#4a535e", "#d98c8c",
                                           IDLE_COLOUR, "#cdc3a5",  "#b5cdb8", "#c9bfd6"};

struct stand {
    int row, column;
    int first_chassis, first_group, last_group;
    int nodes, job_nodes;
};

/* The cell of one node. Sorted, those that one stroke can draw are neighbours. */
struct cell {
    int cabinet, kind, line, blade;
};

struct floor {
    const struct scene *scene;
    struct stand *stands; /* for each cabinet */
    struct cell *cells;   /* for each node */
    const char *names[KINDS];
    int rows, columns;
    int blades, positions, chassis; /* the most in a cabinet */
    struct box first;               /* the cabinet in row 0 and column 0 */
    double pitch_x, pitch_y, font;
};

/* The most common types get the first colours. */
static void name_types(struct floor *floor)
{
    struct {
        const char *name;
        int count;
    } types[16] = {0};
    const anax_node *node;

    for (int i = 0; (node = anax_machine_node(floor->scene->machine, i)); i++) {
        size_t t = 0;
        while (t < LENGTH(types) && types[t].name && strcmp(types[t].name, node->type) != 0)
            t++;
        if (t < LENGTH(types) && !(node->flags & ANAX_NODE_SERVICE)) {
            types[t].name = node->type;
            types[t].count++;
        }
    }
    for (int kind = FIRST_TYPE; kind < OTHER_TYPE; kind++) {
        size_t most = 0;
        for (size_t t = 1; t < LENGTH(types); t++)
            most = types[t].count > types[most].count ? t : most;
        floor->names[kind] = types[most].count ? types[most].name : NULL;
        types[most].count = 0;
    }
}

static enum kind kind_of(const struct floor *floor, int index, const anax_node *node)
{
    enum kind kind = FIRST_TYPE;

    if (floor->scene->in_job[index])
        return JOB;
    if (node->flags & (ANAX_NODE_SERVICE | ANAX_NODE_DOWN))
        return node->flags & ANAX_NODE_SERVICE ? SERVICE : DOWN;
    while (kind < OTHER_TYPE && (!floor->names[kind] || strcmp(floor->names[kind], node->type)))
        kind++;
    return kind;
}

static int compare_cells(const void *left, const void *right)
{
    const struct cell *a = left;
    const struct cell *b = right;

    if (a->cabinet != b->cabinet)
        return a->cabinet - b->cabinet;
    if (a->kind != b->kind)
        return a->kind - b->kind;
    return a->line != b->line ? a->line - b->line : a->blade - b->blade;
}

static void survey(struct floor *floor)
{
    const struct scene *scene = floor->scene;
    const anax_node *node;

    for (int c = 0; c < scene->info->cabinets; c++)
        floor->stands[c] = (struct stand){.first_chassis = INT_MAX, .first_group = -1};
    for (int g = 0; g < scene->info->groups; g++) {
        const anax_group *group = anax_machine_group(scene->machine, g);
        for (int c = group->first_cabinet; c < group->first_cabinet + group->cabinets; c++) {
            struct stand *stand = &floor->stands[c];
            stand->first_group = stand->first_group < 0 ? g : stand->first_group;
            stand->last_group = g;
        }
    }
    for (int i = 0; (node = anax_machine_node(scene->machine, i)); i++) {
        struct stand *stand = &floor->stands[node->cabinet];
        stand->first_chassis = MIN(stand->first_chassis, node->chassis);
        stand->nodes++;
        stand->job_nodes += scene->in_job[i];
        floor->blades = MAX(floor->blades, node->blade + 1);
        floor->positions = MAX(floor->positions, node->position + 1);
    }
    for (int i = 0; (node = anax_machine_node(scene->machine, i)); i++) {
        const int chassis = node->chassis - floor->stands[node->cabinet].first_chassis;
        floor->chassis = MAX(floor->chassis, chassis + 1);
        floor->cells[i] = (struct cell){node->cabinet, (int)kind_of(floor, i, node),
                                        chassis * floor->positions + node->position, node->blade};
    }
    qsort(floor->cells, (size_t)scene->info->nodes, sizeof *floor->cells, compare_cells);
}

/* One long row says nothing of the room, so it is folded; in pairs, as XC's groups are. */
static void lay_out(struct floor *floor, struct box box)
{
    const anax_machine_info *info = floor->scene->info;
    const bool folds = (info->rows == 1 && info->columns > 6) || info->columns > LONGEST_ROW ||
                       info->rows > LONGEST_ROW;
    const int fold = 2 * (int)ceil(sqrt(1.4 * info->cabinets) / 2);

    for (int c = 0; c < info->cabinets; c++) {
        const anax_cabinet *cabinet = anax_machine_cabinet(floor->scene->machine, c);
        struct stand *stand = &floor->stands[c];
        stand->row = folds ? c / fold : cabinet->row;
        stand->column = folds ? c % fold : cabinet->column;
        floor->rows = MAX(floor->rows, stand->row + 1);
        floor->columns = MAX(floor->columns, stand->column + 1);
    }
    floor->pitch_x = MIN(box.width / floor->columns, 160);
    floor->pitch_y = MIN(box.height / floor->rows, MIN(3 * floor->pitch_x, 260));
    floor->font = MIN(MIN(floor->pitch_x * 0.38, floor->pitch_y * 0.16), 15);
    floor->first = (struct box){
        .x = box.x + (box.width - floor->columns * floor->pitch_x) / 2,
        .y = box.y + (box.height - floor->rows * floor->pitch_y) / 2 + 1.5 * floor->font,
        .width = floor->pitch_x - MAX(0.08 * floor->pitch_x, MIN(0.13 * floor->pitch_x, 4)),
        .height = floor->pitch_y - 3 * floor->font,
    };
}

static struct box box_of(const struct floor *floor, int cabinet)
{
    struct box box = floor->first;

    box.x += floor->stands[cabinet].column * floor->pitch_x;
    box.y += floor->stands[cabinet].row * floor->pitch_y;
    return box;
}

/* Draws the cabinet's cells, which start at `cell`, and returns where they end. */
static const struct cell *draw_cells(const struct floor *floor, int cabinet,
                                     const struct cell *cell)
{
    const struct cell *end = cell + floor->stands[cabinet].nodes;
    FILE *to = floor->scene->to;

    while (cell < end) {
        const int kind = cell->kind;
        fprintf(to, "<path %sfill=\"%s\" d=\"", kind == JOB ? "class=\"job\" " : "", colours[kind]);
        for (int run; cell < end && cell->kind == kind; cell += run) {
            for (run = 1; cell + run < end && cell[run].kind == kind &&
                          cell[run].line == cell->line && cell[run].blade == cell->blade + run;)
                run++;
            fprintf(to, "M%d %dh%dv1h-%dz", cell->blade, cell->line, run, run);
        }
        fputs("\"/>", to);
    }
    return end;
}

/* White lines part the chassis, and the nodes where there is room. They lie over each cabinet. */
static void define_grille(const struct floor *floor)
{
    const struct box box = floor->first;
    const int lines = floor->chassis * floor->positions;
    const double finest = MIN(box.width / floor->blades, box.height / lines);
    FILE *to = floor->scene->to;

    fputs("<defs><g id=\"anax-grille\" fill=\"none\" stroke=\"#fff\">", to);
    if (finest >= 2) {
        fprintf(to, "<path stroke-width=\"%.2f\" d=\"", MIN(finest / 9, 1));
        for (int blade = 1; blade < floor->blades; blade++)
            fprintf(to, "M%.2f 0v%.2f", box.width * blade / floor->blades, box.height);
        for (int line = 1; line < lines; line++)
            fprintf(to, "M0 %.2fh%.2f", box.height * line / lines, box.width);
        fputs("\"/>", to);
    }
    fprintf(to, "<path stroke-width=\"%.2f\" d=\"M0 0", MIN(box.height / floor->chassis / 11, 2.5));
    for (int chassis = 1; chassis < floor->chassis; chassis++)
        fprintf(to, "M0 %.2fh%.2f", box.height * chassis / floor->chassis, box.width);
    fprintf(to,
            "\"/><rect width=\"%.2f\" height=\"%.2f\" stroke=\"" RULE "\" stroke-width=\".6\"/>",
            box.width, box.height);
    fputs("</g></defs>\n", to);
}

static const struct cell *draw_cabinet(const struct floor *floor, int cabinet,
                                       const struct cell *cell)
{
    const struct stand *stand = &floor->stands[cabinet];
    const char *name = anax_machine_cabinet(floor->scene->machine, cabinet)->name;
    const struct box box = box_of(floor, cabinet);
    FILE *to = floor->scene->to;

    fputs("<g class=\"cabinet\"><title>", to);
    write_escaped(to, name);
    fprintf(to, ": %d nodes", stand->nodes);
    if (floor->scene->job_node_count > 0)
        fprintf(to, ", %d in the job", stand->job_nodes);
    fprintf(to, "</title><g transform=\"matrix(%.4f 0 0 %.4f %.2f %.2f)\">",
            box.width / floor->blades, -box.height / (floor->chassis * floor->positions), box.x,
            box.y + box.height);
    cell = draw_cells(floor, cabinet, cell);
    fprintf(to, "</g><use xlink:href=\"#anax-grille\" x=\"%.2f\" y=\"%.2f\"/>", box.x, box.y);
    if (floor->font >= 6)
        write_fitted(to, box.x + box.width / 2, box.y + box.height + 0.95 * floor->font,
                     0.85 * floor->font, box.width, "text-anchor=\"middle\" fill=\"" MUTED "\"",
                     name);
    fputs("</g>\n", to);
    return cell;
}

/* A bar with the group's number, over each run of cabinets that hold the same groups. */
static void label_groups(const struct floor *floor)
{
    const struct scene *scene = floor->scene;

    for (int first = 0, last; first < scene->info->cabinets; first = last + 1) {
        const struct stand *stand = &floor->stands[first];
        const struct box box = box_of(floor, first);
        int job_nodes = 0;

        for (last = first; last + 1 < scene->info->cabinets; last++) {
            const struct stand *next = &floor->stands[last + 1];
            if (next->first_group != stand->first_group || next->row != stand->row ||
                next->column != floor->stands[last].column + 1)
                break;
        }
        if (stand->first_group < 0)
            continue;
        for (int group = stand->first_group; group <= stand->last_group; group++)
            job_nodes += scene->job_nodes[group];

        const char *colour = job_nodes ? JOB_COLOUR : INK;
        const double width = box.width + (last - first) * floor->pitch_x;
        fprintf(scene->to,
                "<path d=\"M%.1f %.1fh%.1f\" stroke=\"%s\"/><text x=\"%.1f\" y=\"%.1f\" "
                "font-size=\"%.1f\" text-anchor=\"middle\" fill=\"%s\"%s>%d",
                box.x, box.y - 0.2 * floor->font, width, job_nodes ? JOB_COLOUR : MUTED,
                box.x + width / 2, box.y - 0.45 * floor->font, floor->font, colour,
                job_nodes ? " font-weight=\"bold\"" : "",
                anax_machine_group(scene->machine, stand->first_group)->x);
        if (stand->last_group != stand->first_group)
            fprintf(scene->to, "&#8211;%d",
                    anax_machine_group(scene->machine, stand->last_group)->x);
        fputs("</text>\n", scene->to);
    }
}

static void draw_key(const struct floor *floor, struct box box, double y)
{
    bool is_present[KINDS] = {0};
    double x = box.x;

    for (int i = 0; i < floor->scene->info->nodes; i++)
        is_present[floor->cells[i].kind] = true;
    for (int kind = JOB; kind < KINDS; kind++) {
        if (!is_present[kind])
            continue;
        if (x > box.x + box.width - 150) {
            x = box.x;
            y += 20;
        }
        x = draw_swatch(floor->scene->to, x, y, colours[kind],
                        *floor->names[kind] ? floor->names[kind] : "compute");
    }
}

anax_status draw_floor(const struct scene *scene, struct box box, double key_y)
{
    struct floor floor = {
        .scene = scene,
        .stands = calloc((size_t)scene->info->cabinets, sizeof *floor.stands),
        .cells = calloc((size_t)scene->info->nodes + 1, sizeof *floor.cells),
        .names = {[JOB] = "job", [SERVICE] = "service", [DOWN] = "down", [OTHER_TYPE] = "other"},
        .blades = 1,
        .positions = 1,
        .chassis = 1,
    };
    const bool has_memory = floor.stands && floor.cells;

    if (has_memory) {
        name_types(&floor);
        survey(&floor);
        lay_out(&floor, box);
        define_grille(&floor);

        const struct cell *cell = floor.cells;
        for (int cabinet = 0; cabinet < scene->info->cabinets; cabinet++)
            cell = draw_cabinet(&floor, cabinet, cell);
        label_groups(&floor);
        draw_key(&floor, box, key_y);
    }
    free(floor.stands);
    free(floor.cells);
    return has_memory ? ANAX_OK : OUT_OF_MEMORY("a picture");
}
