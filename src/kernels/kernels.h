/* Copy and reduce, with the instruction set chosen at run time.
 *
 * Every instruction set gives the same bits, whatever the caller's floating-point mode. Stores are
 * fenced before a kernel returns, so a release store after it publishes them. */
#ifndef ANAX_KERNELS_KERNELS_H
#define ANAX_KERNELS_KERNELS_H

#include <anax/tasks.h>
#include <stdbool.h>

/* Carries out a move that has been checked, on local addresses. */
void kernel_move(const anax_move_spec *spec);

/* The ranges do not overlap. With `cold` the stores bypass the cache. */
void kernel_copy(void *to, const void *from, size_t bytes, bool cold);

/* Switches to the named instruction set; "auto" is the best one, which is also used without this
 * call. Returns false if this build or CPU lacks it. Safe while kernels run. */
bool kernels_select(const char *name);

const char *kernels_selected(void);

/* Whether this CPU moves a line between two cores fastest if each writes to it in its turn. */
bool cpu_migrates_lines(void);

#endif
