/* Picks the loops for a move, and cuts it into an unaligned head, whole blocks and a tail. */
#include "kernels/fp_mode.h"
#include "kernels/isa.h"

enum {
    BLOCKS_FROM_BYTES = 128, /* a shorter move is all edge */
    ALIGN_FROM_BYTES = 2048, /* in a shorter move, a head costs more than split cache lines do */
};

static const uint8_t narrowest_bytes[FORMAT_COUNT] = {
    [ANAX_I8] = 1,  [ANAX_I16] = 2, [ANAX_I32] = 4,       [ANAX_I64] = 8,        [ANAX_U8] = 1,
    [ANAX_U16] = 2, [ANAX_U32] = 4, [ANAX_U64] = 8,       [ANAX_F16] = 2,        [ANAX_BF16] = 2,
    [ANAX_F32] = 4, [ANAX_F64] = 8, [FORMAT_F16_F32] = 2, [FORMAT_BF16_F32] = 2,
};

static inline int format_of(const anax_move_spec *spec)
{
    unsigned types = 0;
    for (int i = 0; i < spec->source_count; i++)
        types |= 1U << spec->sources[i].type;
    for (int i = 0; i < spec->destination_count; i++)
        types |= 1U << spec->destinations[i].type;
    if ((types & (types - 1)) == 0)
        return (int)spec->sources[0].type;
    return types & 1U << ANAX_F16 ? FORMAT_F16_F32 : FORMAT_BF16_F32;
}

/* The destination to align the blocks with: the first cold one, or else the first. */
static inline const anax_destination *leading_destination(const anax_move_spec *spec)
{
    for (int i = 0; i < spec->destination_count; i++)
        if (spec->destinations[i].flags & ANAX_COLD)
            return &spec->destinations[i];
    return &spec->destinations[0];
}

__attribute__((noinline)) static void run_long(const anax_move_spec *spec,
                                               const kernel_loops *loops, size_t bytes, int format)
{
    const anax_destination *leader = leading_destination(spec);
    const bool cold = leader->flags & ANAX_COLD;
    size_t at = 0;
    if (cold || bytes >= ALIGN_FROM_BYTES) {
        at = bytes_to_next_line(leader->address);
        if (format > ANAX_F64 && leader->type == ANAX_F32)
            at /= 2;
        if (at > 0)
            loops->edge(spec, 0, at);
    }
    at = loops->blocks(spec, at, bytes);
    if (at < bytes)
        loops->edge(spec, at, bytes);
    if (cold)
        kernel_fence_cold_stores();
}

static inline void run(const anax_move_spec *spec, int format, anax_op op)
{
    const kernel_loops *loops = &kernel_isa_get()->loops[format][op];
    const size_t bytes = spec->count * narrowest_bytes[format];
    if (bytes < BLOCKS_FROM_BYTES)
        loops->edge(spec, 0, bytes);
    else
        run_long(spec, loops, bytes, format);
}

__attribute__((cold, noinline)) static void run_in_default_mode(const anax_move_spec *spec,
                                                                int format, anax_op op)
{
    const fp_mode callers = fp_mode_get();
    fp_mode_set(FP_MODE_DEFAULT);
    run(spec, format, op);
    fp_mode_set(callers);
}

/* A bitwise fold of one source leaves its bits alone, so those loops serve as a copy. */
__attribute__((noinline)) static void copy_to_many(const anax_move_spec *spec, size_t bytes)
{
    anax_destination others[ANAX_MOVE_OPERANDS];
    anax_move_spec copy = {.count = bytes, .sources = spec->sources, .destinations = others};
    for (int i = 0; i < spec->destination_count; i++)
        if (spec->destinations[i].address != spec->sources[0].address)
            others[copy.destination_count++] = spec->destinations[i];
    copy.source_count = 1;
    if (copy.destination_count > 0)
        run(&copy, ANAX_U8, ANAX_BOR);
}

static inline void copy(const anax_move_spec *spec, size_t bytes)
{
    const anax_destination *to = &spec->destinations[0];
    if (spec->destination_count > 1)
        copy_to_many(spec, bytes);
    else if (to->address != spec->sources[0].address)
        kernel_copy(to->address, spec->sources[0].address, bytes, to->flags & ANAX_COLD);
}

void kernel_move(const anax_move_spec *spec)
{
    if (spec->count == 0)
        return;
    const int format = format_of(spec);
    anax_op op = spec->op;
    if (spec->source_count == 1) {
        if (format <= ANAX_F64 && spec->divisor <= 1) {
            copy(spec, spec->count * narrowest_bytes[format]);
            return;
        }
        op = ANAX_SUM; /* nothing is folded, and every format has a sum */
    }
    if (format < ANAX_F16 || fp_mode_is_default(fp_mode_get()))
        run(spec, format, op);
    else
        run_in_default_mode(spec, format, op);
}
