/* The symbolic contents of a range of bytes, and what a move makes of them. */
#ifndef ANAX_TOOLS_CHECK_VALUES_H
#define ANAX_TOOLS_CHECK_VALUES_H

#include "tools/check/terms.h"

/* Bytes that hold one term for consecutive elements. */
struct piece {
    uint64_t bytes;
    uint64_t position; /* of its first byte in the ranks' inputs; twice that if it is wide */
    uint32_t term;
    bool is_wide; /* f32, where the inputs are f16 or bf16 */
};

typedef VECTOR(struct piece) pieces;

/* Extends the last piece if this one continues it. */
void pieces_add(struct heap *heap, pieces *list, struct piece piece);

/* The arithmetic of one move, within a collective of `type` and `op`. */
struct reducer {
    struct terms *terms;
    anax_dtype type;
    anax_op op;
    bool is_first;
    pieces sum, source, spare; /* of whole elements, in bytes of `type` */
};

void reducer_start(struct reducer *reducer, anax_dtype type, anax_op op);
void reducer_add(struct reducer *reducer, const pieces *source, anax_dtype type, anax_op op);
void reducer_divide(struct reducer *reducer, uint32_t divisor);

/* Gives the result as it lies in a destination of `type`. */
void reducer_store(const struct reducer *reducer, anax_dtype type, uint64_t bytes, pieces *result);

#endif
