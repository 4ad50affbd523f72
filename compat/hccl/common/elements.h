/* HCCL's data types and reductions in Anax's terms. Hcomm's have the same numbers. */
#ifndef ANAX_HCCL_COMMON_ELEMENTS_H
#define ANAX_HCCL_COMMON_ELEMENTS_H

#include "common/result.h"

#include <hccl/anax_ext.h>

/* `width` elements of `type` carry one of HCCL's. */
struct element {
    anax_dtype type;
    size_t width;
};

struct reduction {
    anax_dtype type;
    anax_op op;
};

/* The device's limits differ between these. */
enum reducer { BY_OPERATOR, BY_DATA_PLANE };

/* For data that is only moved. */
anax_status element_of(int type, anax_hccl_generation strict, struct element *element);

anax_status reduction_of(int type, int op, enum reducer reducer, anax_hccl_generation strict,
                         struct reduction *reduction);

/* Multiplies a caller's count, and refuses an overflow. */
anax_status scale_count(uint64_t count, size_t factor, size_t *scaled);

#endif
