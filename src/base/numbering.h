/* Numbering things that are alike. */
#ifndef ANAX_BASE_NUMBERING_H
#define ANAX_BASE_NUMBERING_H

#include "base/common.h"

/* Gives equal keys equal numbers, counted from 0 in order of first appearance, and says how many
 * numbers that took. */
anax_status number_alike(const uint64_t *keys, int count, int *numbers, int *distinct);

#endif
