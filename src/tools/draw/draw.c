#include "base/sized.h"
#include "base/text.h"
#include "tools/draw/scene.h"
#include "tools/trace/timeline.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 1240, HEIGHT = 716, MARGIN = 24, PANEL_TOP = 108, PANEL_HEIGHT = 548, KEY_Y = 680 };

anax_picture_format anax_picture_format_of(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;

    return dot && (strcasecmp(dot, ".html") == 0 || strcasecmp(dot, ".htm") == 0)
               ? ANAX_PICTURE_HTML
               : ANAX_PICTURE_SVG;
}

static anax_status mark_job(struct scene *scene)
{
    for (int i = 0; i < scene->picture->node_count; i++) {
        const int index = scene->picture->nodes[i];
        const anax_node *node = anax_machine_node(scene->machine, index);

        if (!node)
            return REFUSE("the machine has no node %d", index);
        if (scene->in_job[index])
            continue;
        scene->in_job[index] = true;
        scene->job_node_count++;
        scene->job_group_count += scene->job_nodes[node->group]++ == 0;
    }
    return ANAX_OK;
}

static int compare_loads(const void *left, const void *right)
{
    const struct loaded_link *a = left;
    const struct loaded_link *b = right;

    return a->load != b->load ? (a->load > b->load) - (a->load < b->load) : b->link - a->link;
}

static anax_status rank_loads(struct scene *scene)
{
    const double *load = scene->picture->load;

    for (int link = 0; load && link < scene->info->links; link++) {
        if (!isfinite(load[link]) || load[link] < 0)
            return REFUSE("the load on link %d is %g", link, load[link]);
        if (load[link] > 0 && anax_machine_link(scene->machine, link)->rank == 3)
            scene->loaded[scene->loaded_count++] = (struct loaded_link){load[link], link};
    }
    qsort(scene->loaded, (size_t)scene->loaded_count, sizeof *scene->loaded, compare_loads);
    scene->full_load = scene->picture->full_load;
    if (scene->full_load == 0 && scene->loaded_count > 0)
        scene->full_load = scene->loaded[scene->loaded_count - 1].load;
    return ANAX_OK;
}

static void add_count(struct text *text, int count, const char *noun, const char *after)
{
    text_add(text, "%s %s%s%s", count_label(count).text, noun, count == 1 ? "" : "s", after);
}

static void draw_heading(const struct scene *scene)
{
    const anax_machine_info *info = scene->info;
    struct text facts = {0};

    if (scene->picture->title)
        text_add(&facts, "%.100s: ", info->name);
    add_count(&facts, info->groups, "group", ", ");
    add_count(&facts, info->cabinets, "cabinet", ", ");
    add_count(&facts, info->routers, "router", ", ");
    add_count(&facts, info->nodes, "node", ".");
    if (scene->job_node_count > 0) {
        text_add(&facts, " The job has ");
        add_count(&facts, scene->job_node_count, "node", " in ");
        add_count(&facts, scene->job_group_count, "group", ".");
    }
    write_fitted(scene->to, MARGIN, 38, 24, WIDTH - 2 * MARGIN, "font-weight=\"bold\"",
                 scene->title);
    write_fitted(scene->to, MARGIN, 62, 15, WIDTH - 2 * MARGIN, "fill=\"" MUTED "\"", facts.chars);
}

static void draw_caption(const struct scene *scene, struct box box, const char *text,
                         bool is_assumed, const char *assumption)
{
    fprintf(scene->to,
            "<text x=\"%.0f\" y=\"%.0f\" font-size=\"16\"><tspan font-weight=\"bold\">%s</tspan>",
            box.x, box.y - 10, text);
    if (is_assumed)
        fprintf(scene->to,
                "<tspan dx=\"6\" font-size=\"14\" fill=\"" MUTED "\">(%s assumed)</tspan>",
                assumption);
    fputs("</text>\n", scene->to);
}

static anax_status draw_scene(const struct scene *scene)
{
    const struct box ring = {WIDTH - MARGIN - PANEL_HEIGHT, PANEL_TOP, PANEL_HEIGHT, PANEL_HEIGHT};
    const struct box floor = {MARGIN, PANEL_TOP, ring.x - 2 * MARGIN, PANEL_HEIGHT};
    const bool is_page = scene->picture->format == ANAX_PICTURE_HTML;
    const unsigned assumed = scene->info->assumed;

    if (is_page)
        page_begin(scene);
    fprintf(
        scene->to,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" "
        "width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\" font-size=\"14\" "
        "font-family=\"Helvetica, Arial, sans-serif\" fill=\"" INK "\">\n<title>",
        WIDTH, HEIGHT, WIDTH, HEIGHT);
    write_escaped(scene->to, scene->title);
    fputs("</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", scene->to);
    draw_heading(scene);
    draw_caption(scene, floor, "Cabinets, under their group numbers",
                 assumed & ANAX_ASSUMED_CABINET_NUMBERS, "cabinet numbers");
    TRY(draw_floor(scene, floor, KEY_Y));
    draw_caption(scene, ring,
                 scene->picture->load ? "Load on global links" : "Groups and global links",
                 scene->picture->load && (assumed & ANAX_ASSUMED_CABLE_COUNT), "cable count");
    TRY(draw_ring(scene, ring, KEY_Y));
    fputs("</svg>\n", scene->to);
    if (is_page)
        page_end(scene);
    return finish_writing(scene->to);
}

/* Numbers need a decimal point, whatever the program's locale. */
static anax_status draw_in_c_locale(struct scene *scene)
{
    TRY(mark_job(scene));
    TRY(rank_loads(scene));

    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return OUT_OF_MEMORY("a picture");
    const locale_t own = uselocale(plain);
    const anax_status status = draw_scene(scene);
    uselocale(own);
    freelocale(plain);
    return status;
}

anax_status anax_draw(const anax_machine *machine, const anax_picture *picture, FILE *to)
{
    REQUIRE(machine);
    CHECK_SIZED(anax_picture, picture);
    REQUIRE(to);
    if (picture->format != ANAX_PICTURE_SVG && picture->format != ANAX_PICTURE_HTML)
        return REFUSE("%d is not a format of pictures", (int)picture->format);
    if (picture->node_count < 0 || (picture->node_count > 0 && !picture->nodes))
        return REFUSE("the picture's `nodes` do not hold %d", picture->node_count);
    if (!isfinite(picture->full_load) || picture->full_load < 0)
        return REFUSE("the full load is %g", picture->full_load);

    const anax_machine_info *info = anax_machine_describe(machine);
    struct scene scene = {
        .machine = machine,
        .info = info,
        .picture = picture,
        .title = picture->title ? picture->title : info->name,
        .to = to,
        .in_job = calloc((size_t)info->nodes + 1, sizeof *scene.in_job),
        .job_nodes = calloc((size_t)info->groups, sizeof *scene.job_nodes),
        .loaded = calloc(picture->load ? (size_t)info->links + 1 : 1, sizeof *scene.loaded),
    };
    const anax_status status = scene.in_job && scene.job_nodes && scene.loaded
                                   ? draw_in_c_locale(&scene)
                                   : OUT_OF_MEMORY("a picture");
    free(scene.in_job);
    free(scene.job_nodes);
    free(scene.loaded);
    return status;
}
