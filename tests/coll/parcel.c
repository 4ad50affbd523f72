#include "parcel.h"

#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 64 };

static const char guard = 0x5a;

static void period_of(uint64_t label, char period[PERIOD])
{
    input_period(&(struct trial){ANAX_BROADCAST, .type = ANAX_U8, .seed = label}, 0, 0, PERIOD,
                 period);
}

struct parcel parcel_make(anax_direction direction, size_t bytes, uint64_t label, bool is_shareable)
{
    const size_t before = GUARD_BYTES + random_mix(2 * label + direction) % 64;
    const size_t total = before + bytes + GUARD_BYTES;
    void *memory = is_shareable ? NULL : malloc(total);
    if (is_shareable)
        EXPECT_OK(anax_mem_alloc(total, &memory));
    EXPECT(memory);
    memset(memory, guard, total);
    const struct parcel parcel = {memory, (char *)memory + before, bytes, label, is_shareable};
    char period[PERIOD];
    period_of(label, period);
    if (direction == ANAX_SEND)
        repeat(parcel.data, bytes, period, PERIOD);
    return parcel;
}

static void unwrap(struct parcel *parcel)
{
    EXPECT(repeats(parcel->allocation, (size_t)(parcel->data - parcel->allocation), &guard, 1));
    EXPECT(repeats(parcel->data + parcel->bytes, GUARD_BYTES, &guard, 1));
    if (parcel->is_shareable)
        EXPECT_OK(anax_mem_free(parcel->allocation));
    else
        free(parcel->allocation);
}

void parcel_expect_full(struct parcel *parcel)
{
    char period[PERIOD];
    period_of(parcel->label, period);
    EXPECT_THAT(repeats(parcel->data, parcel->bytes, period, PERIOD),
                "message %llu, of %zu bytes, is wrong", (unsigned long long)parcel->label,
                parcel->bytes);
    unwrap(parcel);
}

void parcel_expect_blank(struct parcel *parcel)
{
    EXPECT(repeats(parcel->data, parcel->bytes, &guard, 1));
    unwrap(parcel);
}
