#include "trial.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum {
    GUARD_BYTES = 1 << 16, /* a whole number of pages everywhere */
    ARENA_BYTES = TRIAL_MAX_BYTES + GUARD_BYTES,
    MARGIN_BYTES = 256,
    UNTOUCHED = 0xa5,
};

/* One operand's memory, between two inaccessible pages. */
typedef struct arena {
    unsigned char *start;
    unsigned char *watched; /* the operand and its margins */
    size_t watched_bytes;
    unsigned char *expected; /* what they must hold after the move */
} arena;

static arena arenas[2 * ANAX_MAX_OPERANDS];
static size_t arenas_used;

uint64_t random_bits(void)
{
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

size_t random_below(size_t limit)
{
    return (random_bits() >> 16) % limit;
}

uint64_t special_value(anax_dtype type, int which)
{
    const uint64_t top = UINT64_C(1) << (8 * element_bytes(type) - 1);
    const uint64_t sign = which % 2 ? top : 0;
    if (!is_float(type)) {
        const uint64_t values[] = {0, 1, 2, 3, top / 2, top / 3, top - 2, top - 1};
        return sign | values[which / 2];
    }
    const uint64_t one = encode_float(type, 1), infinity = encode_float(type, INFINITY);
    const uint64_t min_normal = infinity & -infinity, signalling = infinity + 1, quiet = top - 1;
    const uint64_t values[] = {0, 1, min_normal, one, infinity - 1, infinity, signalling, quiet};
    return sign | values[which / 2];
}

/* Most floats lie between 1/4 and 4, so that sums round and a long fold stays finite. */
static uint64_t random_element(anax_dtype type, size_t one_awkward_in)
{
    const uint64_t bits = random_bits();
    if (random_below(one_awkward_in) == 0)
        return random_below(2) ? bits : special_value(type, (int)random_below(SPECIAL_VALUES));
    if (!is_float(type))
        return bits;
    const float_layout l = layout_of(type);
    const uint64_t binade = UINT64_C(1) << l.fraction_bits,
                   quarter = (uint64_t)(l.bias - 2) * binade;
    return (random_bits() & l.sign) | (quarter + bits % (4 * binade));
}

static void *place_operand(size_t bytes, int place)
{
    CHECK(bytes <= TRIAL_MAX_BYTES);
    arena *a = &arenas[arenas_used++];
    if (!a->start) {
        unsigned char *pages = mmap(NULL, ARENA_BYTES + 2 * GUARD_BYTES, PROT_NONE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(pages != MAP_FAILED);
        a->start = pages + GUARD_BYTES;
        CHECK(mprotect(a->start, ARENA_BYTES, PROT_READ | PROT_WRITE) == 0);
        a->expected = malloc(ARENA_BYTES);
        CHECK(a->expected);
    }
    const size_t before = place == AGAINST_END ? MARGIN_BYTES : (size_t)place;
    a->watched_bytes = before + bytes + (place == AGAINST_END ? 0 : MARGIN_BYTES);
    a->watched = place == AGAINST_END ? a->start + ARENA_BYTES - a->watched_bytes : a->start;
    memset(a->watched, UNTOUCHED, a->watched_bytes);
    return a->watched + before;
}

trial *trial_begin(size_t count, anax_op op, uint32_t divisor)
{
    static trial t;
    arenas_used = 0;
    t.spec = (anax_move_spec){.size = sizeof t.spec,
                              .count = count,
                              .sources = t.sources,
                              .destinations = t.destinations,
                              .op = op,
                              .divisor = divisor};
    return &t;
}

void *trial_add_source(trial *t, anax_dtype type, int place)
{
    void *address = place_operand(t->spec.count * element_bytes(type), place);
    const size_t rank = (size_t)t->spec.source_count + 1;
    for (size_t i = 0; i < t->spec.count; i++)
        set_element(address, type, i, random_element(type, 8 * rank * rank));
    t->sources[t->spec.source_count++] = (anax_source){address, type};
    return address;
}

void *trial_add_destination(trial *t, anax_dtype type, int place, uint32_t flags)
{
    void *address = place_operand(t->spec.count * element_bytes(type), place);
    t->destinations[t->spec.destination_count++] = (anax_destination){address, type, flags};
    return address;
}

void trial_add_destination_in_place(trial *t, int source, uint32_t flags)
{
    t->destinations[t->spec.destination_count++] =
        (anax_destination){(void *)t->sources[source].address, t->sources[source].type, flags};
}

static unsigned char *expected_at(const void *address)
{
    const arena *a = arenas;
    while ((uintptr_t)address - (uintptr_t)a->watched > a->watched_bytes)
        a++;
    return a->expected + ((const unsigned char *)address - a->watched);
}

static void describe_failure(const anax_move_spec *spec)
{
    fprintf(stderr, "wrong move: count %zu, op %d, divisor %" PRIu32 "\n", spec->count,
            (int)spec->op, spec->divisor);
    for (int i = 0; i < spec->source_count; i++)
        fprintf(stderr, "  source %d: type %d at %p\n", i, (int)spec->sources[i].type,
                spec->sources[i].address);
    for (int i = 0; i < spec->destination_count; i++) {
        const anax_destination *d = &spec->destinations[i];
        fprintf(stderr, "  destination %d: type %d at %p, flags %" PRIu32 "\n", i, (int)d->type,
                d->address, d->flags);
        for (size_t index = 0; index < spec->count; index++) {
            const uint64_t actual = get_element(d->address, d->type, index);
            const uint64_t expected = get_element(expected_at(d->address), d->type, index);
            if (actual != expected) {
                fprintf(stderr, "    element %zu is %#" PRIx64 ", not %#" PRIx64 "\n", index,
                        actual, expected);
                break;
            }
        }
    }
}

void trial_check(const trial *t, void (*move)(const anax_move_spec *spec))
{
    const anax_move_spec *spec = &t->spec;
    for (const arena *a = arenas; a < arenas + arenas_used; a++)
        memcpy(a->expected, a->watched, a->watched_bytes);
    for (int i = 0; i < spec->destination_count; i++) {
        const anax_destination *d = &spec->destinations[i];
        unsigned char *expected = expected_at(d->address);
        if (i > 0 && d->type == d[-1].type)
            memmove(expected, expected_at(d[-1].address), spec->count * element_bytes(d->type));
        else
            for (size_t index = 0; index < spec->count; index++)
                set_element(expected, d->type, index, reference_element(spec, d->type, index));
    }

    move(spec);

    for (const arena *a = arenas; a < arenas + arenas_used; a++)
        if (memcmp(a->expected, a->watched, a->watched_bytes) != 0) {
            describe_failure(spec);
            exit(1);
        }
}
