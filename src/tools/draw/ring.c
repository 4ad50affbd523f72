/* The groups on a circle, clockwise from the top, with a chord for each pair that is joined. */
#include "tools/draw/scene.h"

#include <math.h>
#include <stdlib.h>

enum {
    BAND = 20,         /* the depth of a group's segment */
    LABEL_ROOM = 30,   /* outside it */
    MOST_LABELS = 84,  /* that fit around */
    MOST_PLAIN = 3000, /* chords without load; more would only be a grey disc */
    MOST_TOOLTIPS = 2000,
    SHADES = 48
};

struct ring {
    const struct scene *scene;
    FILE *to;
    int groups;
    double x, y, radius; /* of the inner edge */
};

struct point {
    double x, y;
};

/* `at` counts groups. */
static struct point point_at(const struct ring *ring, double at, double radius)
{
    const double angle = 2 * M_PI * at / ring->groups;

    return (struct point){ring->x + radius * sin(angle), ring->y - radius * cos(angle)};
}

/* The chords of a group fan out along its segment, so that they do not cross there. */
static struct point chord_end(const struct ring *ring, int group, int peer)
{
    const double ahead = (double)((peer - group + ring->groups) % ring->groups) / ring->groups;

    return point_at(ring, group + 0.5 + 0.7 * (0.5 - ahead), ring->radius - 2);
}

static void write_chord(const struct ring *ring, int a, int b)
{
    const struct point from = chord_end(ring, a, b);
    const struct point to = chord_end(ring, b, a);
    /* The nearer two groups are, the closer to the rim their chord stays. */
    const double pull = 0.23 + 0.47 * hypot(to.x - from.x, to.y - from.y) / (2 * ring->radius);

    fprintf(ring->to, "M%.1f %.1fQ%.1f %.1f %.1f %.1f", from.x, from.y,
            ring->x * pull + (from.x + to.x) / 2 * (1 - pull),
            ring->y * pull + (from.y + to.y) / 2 * (1 - pull), to.x, to.y);
}

static bool is_joined(const struct ring *ring, int a, int b, bool in_job)
{
    const struct scene *scene = ring->scene;
    int first;

    return (!in_job || (scene->job_nodes[a] && scene->job_nodes[b])) &&
           anax_machine_global_links(scene->machine, a, b, &first) > 0;
}

/* The wiring of the job's groups, or of all. If there is too much to see, only the chords of every
 * n-th group are drawn. Returns that n. */
static int draw_wiring(const struct ring *ring, bool in_job, const char *colour, double strength)
{
    const int groups = in_job ? ring->scene->job_group_count : ring->groups;
    const int pairs = groups * (groups - 1) / 2;
    const int step = pairs <= MOST_PLAIN ? 1 : 1 + 6 * pairs / MOST_PLAIN;
    const double density = sqrt(MAX(MIN(pairs, MOST_PLAIN), 1));

    fprintf(ring->to,
            "<g fill=\"none\" stroke=\"%s\" stroke-width=\"%.2f\" stroke-opacity=\"%.2f\">\n",
            colour, MIN(0.35 + 6 / density, 2), strength * MIN(0.2 + 5 / density, 0.8));
    for (int a = 0, seen = 0; a < ring->groups; a++) {
        if ((in_job && !ring->scene->job_nodes[a]) || seen++ % step != 0)
            continue;
        fputs("<path d=\"", ring->to);
        for (int b = step == 1 ? a + 1 : 0; b < ring->groups; b++)
            if (b != a && is_joined(ring, a, b, in_job))
                write_chord(ring, a, b);
        fputs("\"/>\n", ring->to);
    }
    fputs("</g>\n", ring->to);
    return step;
}

/* From pale yellow to dark purple. It darkens steadily, so it also reads in greyscale. */
static unsigned shade(double fraction)
{
    static const double stops[][3] = {
        {247, 212, 112}, {246, 160, 62}, {219, 80, 62}, {146, 34, 96}, {48, 16, 78}};
    const size_t last = LENGTH(stops) - 1;
    const double at = MIN(fraction, 1) * (double)last;
    const size_t low = MIN((size_t)at, last - 1);
    const double rest = at - (double)low;
    unsigned colour = 0;

    for (int i = 0; i < 3; i++)
        colour =
            colour << 8 | (unsigned)lround(stops[low][i] * (1 - rest) + stops[low + 1][i] * rest);
    return colour;
}

static size_t pair_of(const struct ring *ring, int link_index)
{
    const anax_machine *machine = ring->scene->machine;
    const anax_link *link = anax_machine_link(machine, link_index);
    const int a = anax_machine_router(machine, link->from)->group;
    const int b = anax_machine_router(machine, link->to)->group;

    return (size_t)MIN(a, b) * (size_t)ring->groups + (size_t)MAX(a, b);
}

/* Each pair is drawn when its busiest link comes, so the busiest pairs lie on top. */
static anax_status draw_load(const struct ring *ring)
{
    const struct scene *scene = ring->scene;
    int *links_left = calloc((size_t)ring->groups * (size_t)ring->groups, sizeof *links_left);
    int pairs = 0;

    if (!links_left)
        return OUT_OF_MEMORY("a picture");
    for (int i = 0; i < scene->loaded_count; i++)
        pairs += links_left[pair_of(ring, scene->loaded[i].link)]++ == 0;

    const double widest = MIN(0.4 + 36 / sqrt(MAX(pairs, 1)), MIN(1 + 110.0 / ring->groups, 6));
    fputs("<g class=\"load\" fill=\"none\" stroke-opacity=\".9\">\n", ring->to);
    for (int i = 0; i < scene->loaded_count; i++) {
        const size_t pair = pair_of(ring, scene->loaded[i].link);
        const int a = (int)pair / ring->groups, b = (int)pair % ring->groups;
        const double fraction = MIN(scene->loaded[i].load / scene->full_load, 1);

        if (--links_left[pair] > 0)
            continue;
        fprintf(ring->to, "<path stroke=\"#%06x\" stroke-width=\"%.2f\" d=\"", shade(fraction),
                widest * (0.25 + 0.75 * fraction));
        write_chord(ring, a, b);
        fputs("\">", ring->to);
        if (pairs-- <= MOST_TOOLTIPS) {
            fprintf(ring->to, "<title>Groups %d and %d: ", anax_machine_group(scene->machine, a)->x,
                    anax_machine_group(scene->machine, b)->x);
            write_amount(ring->to, scene->loaded[i].load, scene->picture->unit);
            fputs("</title>", ring->to);
        }
        fputs("</path>\n", ring->to);
    }
    fputs("</g>\n", ring->to);
    free(links_left);
    return ANAX_OK;
}

/* As a stroke along the middle of the band, which also works for a whole circle. */
static void draw_segment(const struct ring *ring, int group, double depth, const char *colour)
{
    const double gap = MIN(0.08, ring->groups * 0.0015);
    const double radius = ring->radius + depth / 2;
    const struct point from = point_at(ring, group + gap, radius);
    const struct point to = point_at(ring, group + 1 - gap, radius);

    fprintf(ring->to,
            "<path d=\"M%.2f %.2fA%.2f %.2f 0 %d 1 %.2f %.2f\" fill=\"none\" stroke=\"%s\" "
            "stroke-width=\"%.2f\"/>",
            from.x, from.y, radius, radius, ring->groups == 1, to.x, to.y, colour, depth);
}

static void draw_group(const struct ring *ring, int index)
{
    const struct scene *scene = ring->scene;
    const anax_group *group = anax_machine_group(scene->machine, index);
    const int job_nodes = scene->job_nodes[index];
    const int step = ring->groups <= MOST_LABELS ? 1 : 5 * (1 + ring->groups / (3 * MOST_LABELS));
    const double font = ring->groups / step <= 48 ? 14 : 11.5;

    fprintf(ring->to, "<g class=\"group\"><title>Group %d: %d nodes", group->x, group->nodes);
    if (scene->job_node_count > 0)
        fprintf(ring->to, ", %d in the job", job_nodes);
    fputs("</title>", ring->to);
    draw_segment(ring, index, BAND, IDLE_COLOUR);
    if (job_nodes > 0)
        draw_segment(ring, index, MAX((double)BAND * job_nodes / group->nodes, 1), JOB_COLOUR);
    if (index % step == 0 && index + step / 2 < ring->groups) {
        const struct point at = point_at(ring, index + 0.5, ring->radius + BAND + font + 1);
        fprintf(ring->to,
                "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%.1f\" text-anchor=\"middle\"%s>%d</text>",
                at.x, at.y + 0.35 * font, font,
                job_nodes ? " font-weight=\"bold\" fill=\"" JOB_COLOUR "\"" : "", group->x);
    }
    fputs("</g>\n", ring->to);
}

static void draw_scale(const struct scene *scene, double x, double y, double width)
{
    static const char *const anchors[] = {"start", "middle", "end"};
    const bool is_exceeded = scene->loaded[scene->loaded_count - 1].load > scene->full_load;
    FILE *to = scene->to;

    fprintf(to, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"end\">Busiest link of a pair</text>\n",
            x - 10, y);
    /* Each shade lies over the end of the one before, so that no seam shows. */
    for (int i = 0; i < SHADES; i++)
        fprintf(to, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"13\" fill=\"#%06x\"/>",
                x + width * i / SHADES, y - 11, width * MIN(2, SHADES - i) / SHADES,
                shade((double)i / (SHADES - 1)));
    for (int i = 0; i < 3; i++) {
        fprintf(to, "\n<text x=\"%.1f\" y=\"%.1f\" font-size=\"13\" text-anchor=\"%s\">%s",
                x + width * i / 2, y + 18, anchors[i], i == 2 && is_exceeded ? "&#8805; " : "");
        write_amount(to, scene->full_load / 2 * i, i > 0 ? scene->picture->unit : NULL);
        fputs("</text>", to);
    }
    fputc('\n', to);
}

static void draw_key(const struct scene *scene, struct box box, double y, int step)
{
    const double scale_width = 270;

    if (scene->loaded_count > 0) {
        draw_scale(scene, box.x + box.width - scale_width - 40, y, scale_width);
        return;
    }
    fprintf(scene->to, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\" fill=\"" MUTED "\">",
            box.x + box.width / 2, y);
    if (scene->info->groups == 1)
        fputs("One group has no global links", scene->to);
    else if (scene->info->cables_per_pair == 0)
        fputs("The cabling between the groups is unknown", scene->to);
    else if (scene->picture->load)
        fputs("No global link carries any load", scene->to);
    else if (step > 1)
        fprintf(scene->to, "All pairs are joined; the links of 1 group in %d are drawn", step);
    else if (scene->job_group_count > 1)
        fputs("Blue lines join the job&#8217;s groups; bars show its share of each", scene->to);
    else
        fputs("A line stands for all links between two groups", scene->to);
    fputs("</text>\n", scene->to);
}

anax_status draw_ring(const struct scene *scene, struct box box, double key_y)
{
    const struct ring ring = {scene,
                              scene->to,
                              scene->info->groups,
                              box.x + box.width / 2,
                              box.y + box.height / 2,
                              MIN(box.width, box.height) / 2 - BAND - LABEL_ROOM};
    const bool is_background = scene->picture->load || scene->job_group_count > 1;
    int step = 1;

    if (!is_background || ring.groups <= 16)
        step = draw_wiring(&ring, false, MUTED, is_background ? 0.2 : 1);
    if (scene->picture->load)
        TRY(draw_load(&ring));
    else if (scene->job_group_count > 1)
        step = draw_wiring(&ring, true, JOB_COLOUR, 1);
    for (int group = 0; group < ring.groups; group++)
        draw_group(&ring, group);
    draw_key(scene, box, key_y, step);
    return ANAX_OK;
}
