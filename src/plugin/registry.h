/* The algorithms that users have registered in this process. They are never removed. */
#ifndef ANAX_PLUGIN_REGISTRY_H
#define ANAX_PLUGIN_REGISTRY_H

#include "base/common.h"

#include <anax/algorithm.h>

enum { COLLECTIVES = ANAX_BARRIER + 1, ALGORITHM_NAME_BYTES = 32 };

/* Padded as in a signature. */
extern const char collective_names[COLLECTIVES][24];

/* The algorithm's size, collective and name have been checked. */
anax_status registry_add(const anax_algorithm *algorithm);

/* NULL past the last. */
const anax_algorithm *registry_get(anax_collective collective, int index);

#endif
