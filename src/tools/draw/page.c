/* The HTML page around a picture, with its numbers in tables. */
#include "tools/draw/scene.h"

enum { LISTED_LINKS = 20 };

void page_begin(const struct scene *scene)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n<title>",
          scene->to);
    write_escaped(scene->to, scene->title);
    fputs("</title>\n<style>\n"
          "body{font:15px Helvetica,Arial,sans-serif;color:" INK ";background:#fff;"
          "max-width:1400px;margin:0 auto}\n"
          "svg{width:100%;height:auto}\n"
          ".load path:hover{stroke:#000;stroke-opacity:1}\n"
          "main{display:flex;flex-wrap:wrap;align-items:start;gap:24px 64px;margin:16px 2% 40px}\n"
          "table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
          "caption{font-weight:bold;text-align:left;padding-bottom:8px}\n"
          "th,td{padding:3px 14px;text-align:right;border-bottom:1px solid " IDLE_COLOUR "}\n"
          "th{color:" MUTED ";font-weight:normal;border-color:" RULE "}\n"
          "</style>\n</head>\n<body>\n",
          scene->to);
}

static void list_groups(const struct scene *scene)
{
    const bool has_job = scene->job_node_count > 0;
    FILE *to = scene->to;

    fprintf(to,
            "<table><caption>%s</caption>\n"
            "<tr><th>Group</th><th>Cabinets</th><th>Routers</th><th>Nodes</th>%s</tr>\n",
            has_job ? "The job&#8217;s groups" : "Groups", has_job ? "<th>In the job</th>" : "");
    for (int g = 0; g < scene->info->groups; g++) {
        const anax_group *group = anax_machine_group(scene->machine, g);
        if (has_job && scene->job_nodes[g] == 0)
            continue;
        fprintf(to, "<tr><td>%d</td><td>", group->x);
        for (int c = 0; c < group->cabinets; c++) {
            fputs(c > 0 ? ", " : "", to);
            write_escaped(to, anax_machine_cabinet(scene->machine, group->first_cabinet + c)->name);
        }
        fprintf(to, "</td><td>%d</td><td>%d</td>", group->routers, group->nodes);
        if (has_job)
            fprintf(to, "<td>%d</td>", scene->job_nodes[g]);
        fputs("</tr>\n", to);
    }
    fputs("</table>\n", to);
}

static void list_links(const struct scene *scene)
{
    FILE *to = scene->to;

    fputs("<table><caption>The busiest global links</caption>\n<tr><th>From router</th>"
          "<th>To router</th><th>Parallel links</th><th>Load</th></tr>\n",
          to);
    for (int i = 1; i <= MIN(scene->loaded_count, LISTED_LINKS); i++) {
        const struct loaded_link *loaded = &scene->loaded[scene->loaded_count - i];
        const anax_link *link = anax_machine_link(scene->machine, loaded->link);
        const anax_router *a = anax_machine_router(scene->machine, link->from);
        const anax_router *b = anax_machine_router(scene->machine, link->to);

        fprintf(to, "<tr><td>(%d,%d,%d)</td><td>(%d,%d,%d)</td><td>%d</td><td>", a->x, a->y, a->z,
                b->x, b->y, b->z, link->count);
        write_amount(to, loaded->load, scene->picture->unit);
        fputs("</td></tr>\n", to);
    }
    fputs("</table>\n", to);
}

void page_end(const struct scene *scene)
{
    fputs("<main>\n", scene->to);
    list_groups(scene);
    if (scene->loaded_count > 0)
        list_links(scene);
    fputs("</main>\n</body>\n</html>\n", scene->to);
}
