/* The parts of a tiling struct that configure communication. Only GetTiling fills them. */
#ifndef ANAX_KERNEL_TILING_H
#define ANAX_KERNEL_TILING_H

#include <stdint.h>

/* The first member of the tiling struct. */
typedef struct Mc2InitTiling {
    uint8_t reserved[64];
} Mc2InitTiling;

typedef struct Mc2CcTiling {
    uint8_t reserved[280];
} Mc2CcTiling;

#endif
