#include "engine/operands.h"

#include "base/sized.h"
#include "engine/scheduler.h"

anax_status check_unusual_range(const char *name, const void *address, size_t bytes,
                                bool *is_virtual)
{
    const struct region *region = region_find(address);
    if (bytes == 0)
        return ANAX_OK;
    if (!address)
        return REFUSE("%s is NULL, but must hold %zu bytes", name, bytes);
    if (!region)
        return REFUSE("the size %zu of %s overflows the size of a buffer", bytes, name);
    if (region_holds(region, address, bytes) && !region->is_virtual)
        return REFUSE("%s is in the window of rank %zu, on another host, which only a move or a "
                      "batch can reach",
                      name, region_part_of(region, address));
    if (region_holds(region, address, bytes)) {
        *is_virtual = true;
        return this_thread()->world ? ANAX_OK : REFUSE("%s belongs to a virtual rank", name);
    }
    if (!region->is_window)
        return REFUSE("%s (%zu bytes at %p) is out of the bounds of its buffer", name, bytes,
                      address);
    /* Blame the part that it is nearest to. */
    const ptrdiff_t from_base = (const char *)address - region->base;
    const ptrdiff_t half_gap = (((ptrdiff_t)1 << region->shift) - (ptrdiff_t)region->bytes) / 2;
    const int rank = (int)MIN(MAX(from_base + half_gap, 0) >> region->shift, region->parts - 1);
    return REFUSE("%s (%zu bytes at offset %td) is out of the bounds of rank %d's window of %zu "
                  "bytes",
                  name, bytes, (const char *)address - region_part(region, rank), rank,
                  region->bytes);
}

static COLD anax_status check_mixed_types(const anax_move_spec *spec)
{
    unsigned types = 0;
    for (int i = 0; i < spec->source_count; i++)
        types |= 1U << spec->sources[i].type;
    for (int i = 0; i < spec->destination_count; i++)
        types |= 1U << spec->destinations[i].type;
    if (types == (1U << ANAX_F32 | 1U << ANAX_F16) || types == (1U << ANAX_F32 | 1U << ANAX_BF16))
        return ANAX_OK;
    return REFUSE("the operands must have one type, or mix f32 with one of f16 and bf16");
}

static anax_status check_operand(const char *name, const void *address, anax_dtype type,
                                 size_t count, bool *is_virtual)
{
    TRY(check_count(type, count));
    TRY(check_buffer(name, address, type, count));
    const struct region *region = region_find(address);
    if (region && region->is_remote && region_holds(region, address, dtype_bytes(type, count)))
        return ANAX_OK;
    return check_range(name, address, dtype_bytes(type, count), is_virtual);
}

static anax_status check_overlaps(const anax_move_spec *spec, int index)
{
    const anax_destination *to = &spec->destinations[index];
    const size_t bytes = dtype_bytes(to->type, spec->count);
    for (int i = 0; i < spec->source_count; i++) {
        const anax_source *from = &spec->sources[i];
        if (UNLIKELY(ranges_overlap(to->address, bytes, from->address,
                                    dtype_bytes(from->type, spec->count))) &&
            from->address && (to->address != from->address || to->type != from->type))
            return REFUSE("destination %d partly overlaps source %d", index, i);
    }
    for (int i = 0; i < index; i++) {
        const anax_destination *other = &spec->destinations[i];
        if (UNLIKELY(ranges_overlap(to->address, bytes, other->address,
                                    dtype_bytes(other->type, spec->count))))
            return REFUSE("destination %d overlaps destination %d", index, i);
    }
    return ANAX_OK;
}

static anax_status check_shape(const anax_move_spec *spec)
{
    CHECK_SIZED(anax_move_spec, spec);
    if (UNLIKELY((unsigned)spec->source_count - 1 >= ANAX_MAX_OPERANDS ||
                 (unsigned)spec->destination_count - 1 >= ANAX_MAX_OPERANDS))
        return REFUSE("there are %d sources and %d destinations, but each must be 1 to %d",
                      spec->source_count, spec->destination_count, ANAX_MAX_OPERANDS);
    REQUIRE(spec->sources);
    REQUIRE(spec->destinations);
    if (UNLIKELY(spec->op == ANAX_AVG))
        return REFUSE("a move does not take ANAX_AVG; use ANAX_SUM and a divisor");
    return ANAX_OK;
}

anax_status check_move(const anax_move_spec *spec, int *payload_index, bool *is_virtual)
{
    TRY(check_shape(spec));
    const anax_dtype type = spec->sources[0].type;
    bool is_mixed = false;
    for (int i = 0; i < spec->source_count; i++) {
        const anax_source *from = &spec->sources[i];
        is_mixed |= from->type != type;
        if (!from->address && payload_index && *payload_index < 0) {
            TRY(check_count(from->type, spec->count));
            *payload_index = i;
        } else {
            TRY(check_operand("a source", from->address, from->type, spec->count, is_virtual));
        }
    }
    if (UNLIKELY(payload_index && *payload_index < 0))
        return REFUSE("no source has the address NULL, which stands for the payload");
    for (int i = 0; i < spec->destination_count; i++) {
        const anax_destination *to = &spec->destinations[i];
        is_mixed |= to->type != type;
        TRY(check_operand("a destination", to->address, to->type, spec->count, is_virtual));
        TRY(check_overlaps(spec, i));
        if (UNLIKELY(to->flags & ~ANAX_COLD))
            return REFUSE("destination %d has unknown flags %#x", i, to->flags);
    }
    TRY(check_op(type, spec->op));
    return UNLIKELY(is_mixed) ? check_mixed_types(spec) : ANAX_OK;
}

static ALWAYS_INLINE size_t plain_bytes(const anax_move_spec *spec, int sources, int destinations,
                                        int payloads)
{
    const anax_dtype type = spec->destinations[0].type;
    if ((unsigned)type >= DTYPES || (unsigned)spec->op > ANAX_MAX ||
        spec->count - 1 >= MOST_BYTES / 8)
        return 0;
    const size_t bytes = dtype_bytes(type, spec->count);
    uintptr_t addresses = 0;
    for (int i = 0; i < sources; i++) {
        const anax_source from = spec->sources[i];
        if (from.type != type ||
            (from.address ? !is_plain_range(from.address, bytes) : !payloads--))
            return 0;
        addresses |= (uintptr_t)from.address;
    }
    for (int i = 0; i < destinations; i++) {
        const anax_destination to = spec->destinations[i];
        if (to.type != type || (to.flags & ~ANAX_COLD) || !is_plain_range(to.address, bytes))
            return 0;
        addresses |= (uintptr_t)to.address;
        for (int j = 0; j < sources; j++)
            if (!are_apart(to.address, spec->sources[j].address, bytes) &&
                to.address != spec->sources[j].address)
                return 0;
        for (int j = 0; j < i; j++)
            if (!are_apart(to.address, spec->destinations[j].address, bytes))
                return 0;
    }
    return payloads || (addresses & (dtype_bytes(type, 1) - 1)) ? 0 : bytes;
}

static NOINLINE size_t plain_bytes_of_any(const anax_move_spec *spec, int payloads)
{
    if ((unsigned)spec->source_count - 1 >= ANAX_MAX_OPERANDS ||
        (unsigned)spec->destination_count - 1 >= ANAX_MAX_OPERANDS)
        return 0;
    return plain_bytes(spec, spec->source_count, spec->destination_count, payloads);
}

size_t plain_move_bytes(const anax_move_spec *spec, int payloads)
{
    if (!spec || spec->size != sizeof *spec || !spec->sources || !spec->destinations)
        return 0;
    if (spec->source_count == 2 && spec->destination_count == 1) /* unrolled */
        return plain_bytes(spec, 2, 1, payloads);
    return plain_bytes_of_any(spec, payloads);
}
