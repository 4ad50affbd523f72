/* Progress on standard error: one line that changes on a terminal, and a line now and then in a
 * log. A short run shows none. */
#include "common/clock.h"
#include "common/report.h"
#include "sim/request.h"

#include <sys/resource.h>
#include <unistd.h>

#define TERMINAL_SECONDS 0.5
#define LOG_SECONDS 5.0

static double last_shown;
static bool has_open_line;

void clear_progress(void)
{
    if (has_open_line)
        fputs("\r\033[K", stderr);
    has_open_line = false;
}

/* The library's estimate can be too low, and this is kinder than the kernel's end for that. */
static void watch_memory(const anax_sim_setup *setup)
{
    const double all = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double limit = setup->memory_limit ? (double)setup->memory_limit : 0.9 * all;
    struct rusage usage;

    if (getrusage(RUSAGE_SELF, &usage) == 0 && (double)usage.ru_maxrss * 1024 > limit) {
        clear_progress();
        fail("the simulation has outgrown its %s of memory", bytes_text(limit).text);
    }
}

void show_progress(const char *stage, uint64_t done, uint64_t total, void *context)
{
    const double now = (double)now_ns() * 1e-9;
    const bool is_terminal = isatty(STDERR_FILENO);
    char text[64];

    watch_memory(context);
    if (last_shown == 0)
        last_shown = now;
    if (now - last_shown < (is_terminal ? TERMINAL_SECONDS : LOG_SECONDS))
        return;
    last_shown = now;
    if (total)
        snprintf(text, sizeof text, "%s: %.0f%%", stage, 100.0 * (double)done / (double)total);
    else
        snprintf(text, sizeof text, "%s: %llu so far", stage, (unsigned long long)done);
    if (is_terminal)
        fprintf(stderr, "\r%s\033[K", text);
    else
        report("%s", text);
    has_open_line = is_terminal;
}
