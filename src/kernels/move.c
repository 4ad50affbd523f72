/* Picks the loops for a move, and cuts it into an unaligned head, whole blocks and a tail. */
#include "kernels/fp_mode.h"
#include "kernels/isa.h"

enum {
    BLOCKS_FROM_BYTES = 128, /* a shorter move is all edge */
    ALIGN_FROM_BYTES = 2048, /* in a shorter move, a head costs more than split cache lines do */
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

static inline void run_any_length(const anax_move_spec *spec, int format, anax_op op)
{
    const kernel_loops *loops = &kernel_isa_get()->loops[format][op];
    const size_t bytes = spec->count * narrowest_bytes[format];
    if (bytes < BLOCKS_FROM_BYTES)
        loops->edge(spec, 0, bytes);
    else
        run_long(spec, loops, bytes, format);
}

__attribute__((cold, noinline)) static void run_from_odd_mode(const anax_move_spec *spec,
                                                              int format, anax_op op)
{
    const fp_mode callers = fp_mode_get();
    fp_mode_set(FP_MODE_DEFAULT);
    run_any_length(spec, format, op);
    fp_mode_set(callers);
}

/* Integers need the default mode too: where the loops are not inlined, a compiler may compute a
 * floating-point alternative and throw it away, which traps if an exception is unmasked. */
static inline void run(const anax_move_spec *spec, int format, anax_op op)
{
    if (fp_mode_is_default(fp_mode_get()))
        run_any_length(spec, format, op);
    else
        run_from_odd_mode(spec, format, op);
}

/* A bitwise fold of one source leaves its bits alone, so those loops serve as a copy. */
__attribute__((noinline)) static void copy_to_many(const anax_move_spec *spec, size_t bytes)
{
    anax_destination others[ANAX_MAX_OPERANDS];
    anax_move_spec fold = {
        .count = bytes, .sources = spec->sources, .destinations = others, .source_count = 1};
    for (int i = 0; i < spec->destination_count; i++)
        if (spec->destinations[i].address != spec->sources[0].address)
            others[fold.destination_count++] = spec->destinations[i];
    if (fold.destination_count > 0)
        run(&fold, ANAX_U8, ANAX_BOR);
}

static inline void copy(const anax_move_spec *spec, size_t bytes)
{
    const anax_destination *to = &spec->destinations[0];
    if (spec->destination_count > 1)
        copy_to_many(spec, bytes);
    else if (to->address != spec->sources[0].address)
        kernel_copy(to->address, spec->sources[0].address, bytes, to->flags & ANAX_COLD);
}

__attribute__((noinline)) static void general_move(const anax_move_spec *spec)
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
    run(spec, format, op);
}

static inline bool is_short_sum(const anax_move_spec *spec)
{
    if (spec->source_count != 2 || spec->destination_count != 1 || spec->op != ANAX_SUM ||
        spec->divisor > 1)
        return false;
    const anax_dtype type = spec->destinations[0].type;
    /* 16-bit floats convert faster in whole blocks. */
    const size_t limit =
        type == ANAX_F16 || type == ANAX_BF16 ? BLOCKS_FROM_BYTES : ALIGN_FROM_BYTES;
    return spec->sources[0].type == type && spec->sources[1].type == type &&
           spec->count * narrowest_bytes[type] < limit;
}

void kernel_move(const anax_move_spec *spec)
{
    /* Leaving the first use and odd modes to the general move spares this path a stack frame. */
    const kernel_isa *isa = atomic_load_explicit(&kernel_isa_in_use, memory_order_relaxed);
    if (__builtin_expect(isa && is_short_sum(spec) && fp_mode_is_default(fp_mode_get()), 1)) {
        const anax_destination *to = &spec->destinations[0];
        isa->short_sums[to->type](to->address, spec->sources[0].address, spec->sources[1].address,
                                  spec->count * narrowest_bytes[to->type]);
    } else {
        general_move(spec);
    }
}
