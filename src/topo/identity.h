/* Telling hosts apart without trusting their names. */
#ifndef ANAX_TOPO_IDENTITY_H
#define ANAX_TOPO_IDENTITY_H

#include "base/common.h"

/* Equal under one running kernel, whose processes compete for the same CPUs. 0 if unknown. */
uint64_t identity_of_kernel(void);

/* Under one kernel, equal within a network namespace: the calling thread's. 0 if unknown. */
uint64_t identity_of_network(void);

#endif
