/* anax topo draw: a picture of the machine, a job's nodes and the load on global links. */
#include "common/report.h"
#include "place/job.h"
#include "topo/topo.h"

#include <stdlib.h>

enum { OPTION_OUTPUT = 'o', OPTION_FORMAT = ARGS_LONG_ONLY, OPTION_TITLE, OPTION_FULL_LOAD };

static const struct args_syntax syntax = {
    "anax topo draw --machine NAME|FILE [--nodes NODES [--pattern NAME]] [-o FILE] [OPTION...]",
    "Draws the cabinets and the groups, as SVG or HTML that needs no other file. With nodes it\n"
    "marks them, and with traffic it shows the load on global links under minimal routing.",
    (const struct args_option[]){
        JOB_OPTIONS,
        {OPTION_ORDER, "order", "FILE", "The ranks' order, from anax place (default: as launched)"},
        {OPTION_OUTPUT, "output", "FILE", "Write to this file instead of standard output"},
        {OPTION_FORMAT, "format", "NAME", "svg or html (default: by the file's name, or svg)"},
        {OPTION_TITLE, "title", "TEXT", "The title (default: the machine's name)"},
        {OPTION_FULL_LOAD, "full-load", "SIZE", "The top of the colour scale, to compare pictures"},
        {0},
    },
};

static const char *format_name(int index)
{
    return index == ANAX_PICTURE_SVG ? "svg" : index == ANAX_PICTURE_HTML ? "html" : NULL;
}

int topo_draw(char **argv)
{
    struct args args = args_start(&syntax, argv);
    struct job_options options = {0};
    anax_picture picture = {.size = sizeof picture};
    const char *path = NULL;
    int format = -1;

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key == OPTION_OUTPUT)
            path = args.value;
        else if (key == OPTION_FORMAT)
            format = args_choice(&args, format_name);
        else if (key == OPTION_TITLE)
            picture.title = args.value;
        else if (key == OPTION_FULL_LOAD)
            picture.full_load = (double)args_size(&args);
        else if (!job_options_take(&options, key, &args))
            fail_usage("unexpected '%s'; nodes are named with --nodes, and the file with -o",
                       args.value);
    }
    check_picture_name(path);
    picture.format = format >= 0 ? (anax_picture_format)format : anax_picture_format_of(path);

    struct job job = job_open(&options);
    job_draw(&job, job.order, picture, path);
    job_close(&job);
    return EXIT_SUCCESS;
}
