/* Checks one instruction set, named by the argument, against the reference. */
#include "kernels/fp_mode.h"
#include "kernels/kernels.h"
#include "trial.h"

#include <string.h>

enum { LINE = 64, MAX_SHORT_COUNT = 257, SKIPPED = 77 };

/* The two types that the operands of a move may have. */
typedef struct format {
    anax_dtype narrow, wide;
} format;

static const format formats[] = {
    {ANAX_I8, ANAX_I8},   {ANAX_I16, ANAX_I16},   {ANAX_I32, ANAX_I32}, {ANAX_I64, ANAX_I64},
    {ANAX_U8, ANAX_U8},   {ANAX_U16, ANAX_U16},   {ANAX_U32, ANAX_U32}, {ANAX_U64, ANAX_U64},
    {ANAX_F16, ANAX_F16}, {ANAX_BF16, ANAX_BF16}, {ANAX_F32, ANAX_F32}, {ANAX_F64, ANAX_F64},
    {ANAX_F16, ANAX_F32}, {ANAX_BF16, ANAX_F32},
};
static const anax_dtype small_floats[] = {ANAX_F16, ANAX_BF16};
static const anax_op ops[] = {ANAX_SUM,  ANAX_PROD, ANAX_MIN, ANAX_MAX,
                              ANAX_BAND, ANAX_BOR,  ANAX_BXOR};
static const uint32_t divisors[] = {1,         2,          3,          7,         128,
                                    200,       256,        32768,      65537,     1 << 24,
                                    0x1000001, 0x7fffffff, 0x80000000, UINT32_MAX};

static void for_each_reduction(void (*check)(format f, anax_op op))
{
    for (size_t f = 0; f < LENGTH(formats); f++)
        for (size_t o = 0; o < LENGTH(ops); o++)
            if (ops[o] < ANAX_BAND || !is_float(formats[f].narrow))
                check(formats[f], ops[o]);
}

static anax_dtype random_type(format f)
{
    return random_below(2) ? f.narrow : f.wide;
}

/* Against either guard page, where malloc would put it, or anywhere in a cache line. */
static int random_place(anax_dtype type)
{
    const size_t step = random_below(2) ? 16 : element_bytes(type);
    if (random_below(2))
        return random_below(2) ? AGAINST_END : 0;
    return (int)(random_below(LINE / step) * step);
}

static uint32_t random_flags(void)
{
    return random_below(3) ? 0 : ANAX_COLD;
}

static trial *random_trial(format f, anax_op op, size_t count, size_t sources, size_t destinations)
{
    trial *t =
        trial_begin(count, op, random_below(4) ? 0 : divisors[random_below(LENGTH(divisors))]);
    for (size_t i = 0; i < sources; i++) {
        const anax_dtype type = random_type(f);
        trial_add_source(t, type, random_place(type));
    }
    for (size_t i = 0; i < destinations; i++) {
        const anax_dtype type = random_type(f);
        const uint32_t flags = random_flags();
        if (random_below(4) == 0)
            trial_add_destination_in_place(t, (int)random_below(sources), flags);
        else
            trial_add_destination(t, type, random_place(type), flags);
    }
    return t;
}

static void check_every_short_length(format f, anax_op op)
{
    for (size_t count = 0; count <= MAX_SHORT_COUNT; count++) {
        const size_t sources = random_below(2) ? 2 : 1 + random_below(4);
        trial_check(random_trial(f, op, count, sources, 1 + random_below(3)), kernel_move);
    }
}

static void check_long_moves(format f, anax_op op)
{
    for (size_t sources = 1; sources <= 9; sources++) {
        const size_t count = (2048 + random_below(4096)) / element_bytes(f.narrow);
        trial_check(random_trial(f, op, count, sources, 1 + random_below(3)), kernel_move);
    }
}

static void check_most_operands(format f, anax_op op)
{
    const size_t count = 300 / element_bytes(f.narrow);
    trial_check(random_trial(f, op, count, ANAX_MAX_OPERANDS, 1), kernel_move);
    trial_check(random_trial(f, op, count, 1, ANAX_MAX_OPERANDS), kernel_move);
}

/* Every pair of special values: all in the blocks of one move, and each alone in an edge. */
static void check_special_values(format f, anax_op op)
{
    enum { PAIRS = SPECIAL_VALUES * SPECIAL_VALUES };
    trial *t = trial_begin(PAIRS, op, 0);
    void *left = trial_add_source(t, f.wide, 0), *right = trial_add_source(t, f.narrow, 0);
    for (int i = 0; i < PAIRS; i++) {
        set_element(left, f.wide, (size_t)i, special_value(f.wide, i / SPECIAL_VALUES));
        set_element(right, f.narrow, (size_t)i, special_value(f.narrow, i % SPECIAL_VALUES));
    }
    trial_add_destination(t, f.narrow, 0, 0);
    trial_add_destination(t, f.wide, 0, 0);
    trial_check(t, kernel_move);

    for (size_t i = 0; i < PAIRS; i++) {
        t = trial_begin(1, op, 0);
        set_element(trial_add_source(t, f.wide, 0), f.wide, 0,
                    special_value(f.wide, (int)i / SPECIAL_VALUES));
        set_element(trial_add_source(t, f.narrow, 0), f.narrow, 0,
                    special_value(f.narrow, (int)i % SPECIAL_VALUES));
        trial_add_destination(t, f.narrow, 0, 0);
        trial_check(t, kernel_move);
    }
}

/* NaNs are looked for once per block, so a single one must be noticed in any lane and source. */
static void check_lone_nan(format f, anax_op op)
{
    enum { COUNT = 71, SOURCES = 3, NEGATIVE_NAN = SPECIAL_VALUES - 1 };
    if (!is_float(f.narrow))
        return;
    for (size_t position = 0; position < (size_t)COUNT * SOURCES; position++) {
        trial *t = trial_begin(COUNT, op, 0);
        for (size_t s = 0; s < SOURCES; s++) {
            const anax_dtype type = random_type(f);
            void *source = trial_add_source(t, type, AGAINST_END);
            memset(source, 0, COUNT * element_bytes(type));
            if (s == position / COUNT)
                set_element(source, type, position % COUNT, special_value(type, NEGATIVE_NAN));
        }
        trial_add_destination(t, random_type(f), AGAINST_END, 0);
        trial_check(t, kernel_move);
    }
}

/* Two destinations at each distance within a cache line, with each choice of cold ones. */
static void check_alignments(format f, anax_op op)
{
    if (op != ANAX_SUM)
        return;
    const int step = (int)element_bytes(f.wide);
    for (int offset = 0; offset < LINE; offset += step)
        for (unsigned cold = 0; cold < 4; cold++) {
            trial *t = trial_begin(600 / element_bytes(f.narrow), op, 0);
            trial_add_source(t, f.wide, LINE - step - offset);
            trial_add_source(t, f.narrow, AGAINST_END);
            trial_add_destination(t, f.wide, offset, cold & 1 ? ANAX_COLD : 0);
            trial_add_destination(t, f.narrow, 16, cold & 2 ? ANAX_COLD : 0);
            trial_check(t, kernel_move);
        }
}

static void check_divisors(format f, anax_op op)
{
    if (op != ANAX_SUM)
        return;
    for (size_t d = 0; d < LENGTH(divisors); d++) {
        trial *t = trial_begin(MAX_SHORT_COUNT, op, divisors[d]);
        void *source = trial_add_source(t, f.wide, 0);
        for (int i = 0; i < SPECIAL_VALUES; i++)
            set_element(source, f.wide, (size_t)i, special_value(f.wide, i));
        trial_add_destination(t, f.narrow, 0, 0);
        trial_check(t, kernel_move);
    }
}

/* Quotients so close to halfway between two f32 that dividing in f64 lands right on it. With an odd
 * 25-bit midpoint, midpoint * divisor = x * 2^32 + miss gives x / divisor, off by miss / divisor.
 */
static void check_near_midpoint_quotients(void)
{
    for (int found = 0; found < 200;) {
        const uint32_t midpoint = (uint32_t)random_below(1 << 24) | 1 << 24 | 1;
        uint32_t inverse = midpoint;
        for (int newton_step = 0; newton_step < 4; newton_step++)
            inverse *= 2 - midpoint * inverse;
        const uint32_t divisor = found % 2 ? inverse : -inverse; /* a miss of 1 or -1 */
        const uint64_t x = ((uint64_t)midpoint * divisor + 1) >> 32;
        if (divisor < 1U << 30 || x >= 1 << 24)
            continue;
        trial *t = trial_begin(2, ANAX_SUM, divisor);
        float *source = trial_add_source(t, ANAX_F32, 0);
        source[0] = (float)x;
        source[1] = -(float)x;
        trial_add_destination(t, ANAX_F32, 0, 0);
        trial_check(t, kernel_move);
        found++;
    }
}

/* Each value widened, copied, and added to a random one. */
static void check_every_small_float(anax_dtype type)
{
    enum { WIDEN, COPY, ADD, VALUES = 1 << 16 };
    for (int use = WIDEN; use <= ADD; use++) {
        trial *t = trial_begin(VALUES, ANAX_SUM, 0);
        uint16_t *values = trial_add_source(t, type, 0);
        for (size_t i = 0; i < VALUES; i++)
            values[i] = (uint16_t)i;
        if (use == ADD)
            trial_add_source(t, type, 0);
        trial_add_destination(t, use == WIDEN ? ANAX_F32 : type, 0, 0);
        trial_check(t, kernel_move);
    }
}

/* The f32 just below, at and just above every tie of the narrow type. */
static void check_every_tie(anax_dtype type)
{
    const int dropped_bits = type == ANAX_F16 ? 13 : 16;
    const uint32_t first = type == ANAX_F16 ? 0x32000000 : 0; /* below that, all is zero */
    for (uint32_t nudge = 0; nudge < 3; nudge++) {
        trial *t = trial_begin(TRIAL_MAX_BYTES / sizeof(float), ANAX_SUM, 0);
        uint32_t *bits = trial_add_source(t, ANAX_F32, 0);
        for (uint32_t i = 0; i < t->spec.count; i++)
            bits[i] = (first + (i << (dropped_bits - 1)) + nudge - 1) ^ (uint32_t)random_below(2)
                                                                            << 31;
        trial_add_destination(t, type, 0, 0);
        trial_check(t, kernel_move);
    }
}

/* Accumulating in the narrow type would lose every one that is added to the large term. */
static void check_rounding_once(anax_dtype type)
{
    const double large = type == ANAX_F16 ? 2048 : 256;
    for (int holder = 0; holder < 9; holder++) {
        trial *t = trial_begin(1, ANAX_SUM, 0);
        for (int i = 0; i < 9; i++)
            set_element(trial_add_source(t, type, 0), type, 0,
                        encode_float(type, i == holder ? large : 1));
        const void *sum = trial_add_destination(t, type, 0, 0);
        kernel_move(&t->spec);
        CHECK(get_element(sum, type, 0) == encode_float(type, large + 8));
    }
}

static void move_in_odd_mode(const anax_move_spec *spec)
{
#if defined(__x86_64__)
    /* Rounding down, up and to zero; FTZ; DAZ; every exception unmasked; all at once. */
    static const fp_mode modes[] = {0x3f80, 0x5f80, 0x7f80, 0x9f80, 0x1fc0, 0x0000, 0xe040};
#else
    /* Rounding up, down and to zero; FZ; FZ16; default NaN; alternative f16; traps. */
    static const fp_mode modes[] = {1 << 22, 2 << 22, 3 << 22, 1 << 24,
                                    1 << 19, 1 << 25, 1 << 26, 0x9f00};
#endif
    static size_t turn;
    fp_mode_set(modes[turn++ % LENGTH(modes)]);
    const fp_mode before = fp_mode_get(); /* a CPU may ignore some bits */
    kernel_move(spec);
    const fp_mode after = fp_mode_get();
    fp_mode_set(FP_MODE_DEFAULT);
    CHECK(after == before || (fp_mode_is_default(before) && fp_mode_is_default(after)));
}

static void check_odd_modes(format f, anax_op op)
{
    for (int round = 0; round < 32; round++) {
        const size_t count = round % 3 ? MAX_SHORT_COUNT : 15;
        trial_check(random_trial(f, op, count, 1 + random_below(3), 1), move_in_odd_mode);
    }
}

static void move_by_copy(const anax_move_spec *spec)
{
    kernel_copy(spec->destinations[0].address, spec->sources[0].address, spec->count,
                spec->destinations[0].flags & ANAX_COLD);
}

static void check_copy(size_t bytes, int place)
{
    for (uint32_t flags = 0; flags <= ANAX_COLD; flags++) {
        trial *t = trial_begin(bytes, ANAX_SUM, 0);
        trial_add_source(t, ANAX_U8, random_place(ANAX_U8));
        trial_add_destination(t, ANAX_U8, place, flags);
        trial_check(t, move_by_copy);
    }
}

static void check_copies(void)
{
    for (size_t bytes = 0; bytes <= 2 * (size_t)MAX_SHORT_COUNT; bytes++) {
        check_copy(bytes, AGAINST_END);
        check_copy(bytes, (int)random_below(LINE));
    }
    for (int place = 0; place < LINE; place++)
        check_copy(4096 + random_below(256), place);
    for (size_t bytes = 1024; bytes <= TRIAL_MAX_BYTES; bytes *= 2)
        check_copy(bytes - random_below(LINE), AGAINST_END);
}

/* Storing to a constant would fault. The operator of a copy is ignored, even a senseless one. */
static void check_copy_onto_itself_is_skipped(void)
{
    static const float constants[100] = {1, 2, 3};
    float copy[LENGTH(constants)];
    const anax_source source = {constants, ANAX_F32};
    const anax_destination destinations[] = {{(void *)constants, ANAX_F32, 0}, {copy, ANAX_F32, 0}};
    for (int count = 1; count <= 2; count++)
        kernel_move(&(anax_move_spec){sizeof(anax_move_spec), LENGTH(constants), &source,
                                      destinations, 1, count, ANAX_BXOR, 0});
    for (size_t i = 0; i < LENGTH(constants); i++)
        CHECK(copy[i] == constants[i]);
}

static void check_nothing_to_move(void)
{
    const anax_source sources[] = {{NULL, ANAX_F32}, {NULL, ANAX_F32}};
    const anax_destination destination = {NULL, ANAX_F32, ANAX_COLD};
    for (int count = 1; count <= 2; count++)
        kernel_move(&(anax_move_spec){sizeof(anax_move_spec), 0, sources, &destination, count, 1,
                                      ANAX_SUM, 0});
    kernel_copy(NULL, NULL, 0, false);
    kernel_copy(NULL, NULL, 0, true);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "auto";
    if (!kernels_select(name)) {
        printf("%s: skipped, as this build or CPU lacks it\n", name);
        return SKIPPED;
    }
    for_each_reduction(check_every_short_length);
    for_each_reduction(check_long_moves);
    for_each_reduction(check_most_operands);
    for_each_reduction(check_special_values);
    for_each_reduction(check_lone_nan);
    for_each_reduction(check_alignments);
    for_each_reduction(check_divisors);
    for_each_reduction(check_odd_modes);
    check_near_midpoint_quotients();
    for (size_t i = 0; i < LENGTH(small_floats); i++) {
        check_every_small_float(small_floats[i]);
        check_every_tie(small_floats[i]);
        check_rounding_once(small_floats[i]);
    }
    check_copies();
    check_copy_onto_itself_is_skipped();
    check_nothing_to_move();
    printf("%s: passed\n", kernels_selected());
    return 0;
}
