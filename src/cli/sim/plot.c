/* Time against size, on logarithmic axes, as SVG. */
#include "sim/request.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 900, HEIGHT = 540, LEFT = 80, RIGHT = 680, TOP = 50, BOTTOM = 480, MOST_TICKS = 9 };

/* In logarithms: of bytes to base 2, and of seconds to base 10. */
struct axes {
    int least_size, most_size, least_time, most_time;
};

static double x_of(const struct axes *axes, double size)
{
    return LEFT + (RIGHT - LEFT) * (size - axes->least_size) / (axes->most_size - axes->least_size);
}

static double y_of(const struct axes *axes, double time)
{
    return BOTTOM -
           (BOTTOM - TOP) * (time - axes->least_time) / (axes->most_time - axes->least_time);
}

static double size_at(const struct request *request, int index)
{
    return log2(fmax((double)request->sizes[index], 1));
}

static struct axes axes_for(const struct request *request, double times[][MOST_SIZES])
{
    double least_size = 64, most_size = 0, least_time = INFINITY, most_time = -INFINITY;
    for (int size = 0; size < request->size_count; size++) {
        least_size = fmin(least_size, size_at(request, size));
        most_size = fmax(most_size, size_at(request, size));
        for (int i = 0; i < request->algorithm_count; i++) {
            if (times[i][size] > 0) {
                least_time = fmin(least_time, log10(times[i][size]));
                most_time = fmax(most_time, log10(times[i][size]));
            }
        }
    }
    if (least_time > most_time)
        least_time = most_time = -6;
    return (struct axes){(int)least_size, (int)fmax(ceil(most_size), floor(least_size) + 1),
                         (int)floor(least_time), (int)floor(most_time) + 1};
}

static void write_escaped(const char *text, FILE *to)
{
    for (; *text; text++) {
        if (strchr("&<>", *text))
            fprintf(to, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, to);
    }
}

static void write_axes(const struct axes *axes, FILE *to)
{
    const int step = (axes->most_size - axes->least_size + MOST_TICKS - 1) / MOST_TICKS;
    for (int size = axes->least_size; size <= axes->most_size; size += step)
        fprintf(to,
                "<path d='M%.1f %dV%d' stroke='#ddd'/>"
                "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n",
                x_of(axes, size), TOP, BOTTOM, x_of(axes, size), BOTTOM + 20,
                bytes_text(exp2(size)).text);
    for (int time = axes->least_time; time <= axes->most_time; time++)
        fprintf(to,
                "<path d='M%d %.1fH%d' stroke='#ddd'/>"
                "<text x='%d' y='%.1f' text-anchor='end'>%s</text>\n",
                LEFT, y_of(axes, time), RIGHT, LEFT - 8, y_of(axes, time) + 4,
                time_text(pow(10, time) * (1 + 1e-9)).text);
    fprintf(to, "<text x='%d' y='%d' text-anchor='middle'>size</text>\n", (LEFT + RIGHT) / 2,
            BOTTOM + 44);
}

/* Colours that the colour-blind tell apart, and then dashes. Anax's own choice is a broad band. */
static void write_curve(const struct request *request, const struct axes *axes, int index,
                        const double *times, FILE *to)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#000"};
    const int count = sizeof colours / sizeof *colours, legend_y = TOP + 8 + 20 * index;
    const char *name = request->algorithms[index];
    const bool is_band = !name && request->algorithm_count > 1;
    const char *colour = is_band ? "#bbb" : colours[index % count];

    fprintf(to, "<path fill='none' stroke='%s' stroke-width='%d' stroke-dasharray='%s' d='", colour,
            is_band ? 8 : 2, index < count ? "none" : "6 4");
    for (int size = 0; size < request->size_count; size++)
        if (times[size] > 0)
            fprintf(to, "%c%.1f %.1f", size && times[size - 1] > 0 ? 'L' : 'M',
                    x_of(axes, size_at(request, size)), y_of(axes, log10(times[size])));
    fprintf(to, "M%d %dh28'/>\n<text x='%d' y='%d'>", RIGHT + 20, legend_y, RIGHT + 56,
            legend_y + 4);
    write_escaped(name ? name : request->subject == SUBJECT_COLLECTIVE ? "auto" : "time", to);
    fputs("</text>\n", to);
    for (int size = 0; size < request->size_count; size++)
        if (times[size] > 0)
            fprintf(to, "<circle cx='%.1f' cy='%.1f' r='3' fill='%s'><title>%s</title></circle>\n",
                    x_of(axes, size_at(request, size)), y_of(axes, log10(times[size])), colour,
                    time_text(times[size]).text);
}

void write_plot(const struct request *request, double times[MOST_ALGORITHMS][MOST_SIZES],
                const char *note, FILE *to)
{
    const struct axes axes = axes_for(request, times);

    fprintf(to,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='13'>\n"
            "<rect width='100%%' height='100%%' fill='#fff'/>\n"
            "<text x='%d' y='22' font-size='16'>Predicted time of ",
            WIDTH, HEIGHT, WIDTH, HEIGHT, LEFT);
    write_escaped(request->name, to);
    fprintf(to, " on %d ranks of ", request->ranks);
    write_escaped(anax_machine_describe(request->model.machine)->name, to);
    fprintf(to, "</text>\n<text x='%d' y='40' font-size='11' fill='#555'>", LEFT);
    write_escaped(note, to);
    fputs("</text>\n", to);
    write_axes(&axes, to);
    for (int i = 0; i < request->algorithm_count; i++)
        write_curve(request, &axes, i, times[i], to);
    fputs("</svg>\n", to);
}
