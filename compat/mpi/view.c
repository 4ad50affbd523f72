#include "view.h"

#include <limits.h>
#include <stdlib.h>

static bool is_listed(const struct layout *layout)
{
    return layout->counts.width != 0;
}

static int64_t count_of(const struct layout *layout, int block)
{
    return is_listed(layout) ? list_at(layout->counts, block) : layout->count;
}

static int64_t displacement_of(const struct layout *layout, int block)
{
    return is_listed(layout) ? list_at(layout->displacements, block) : block * layout->count;
}

/* The elements of all blocks. Negative if a count is, or if they overflow. */
static int64_t count_all(const struct layout *layout)
{
    int64_t all = 0;
    if (!is_listed(layout))
        return __builtin_mul_overflow(layout->count, layout->blocks, &all) ? -1 : all;
    for (int block = 0; block < layout->blocks; block++)
        if (count_of(layout, block) < 0 ||
            __builtin_add_overflow(all, count_of(layout, block), &all))
            return -1;
    return all;
}

/* Gives the bytes of all blocks. An empty buffer may have any datatype, even none. */
static int measure(const struct shadow *shadow, struct view *view, const struct layout *layout,
                   size_t *total)
{
    if (is_listed(layout) && (!layout->counts.items || !layout->displacements.items))
        return shadow_raise(shadow, MPI_ERR_ARG, "the counts or the displacements are null");
    const int64_t elements = count_all(layout);
    MPI_Count size = 0;
    MPI_Aint lower;
    if (elements > 0) {
        if (layout->type == MPI_DATATYPE_NULL)
            return shadow_raise(shadow, MPI_ERR_TYPE, "the datatype is MPI_DATATYPE_NULL");
        PMPI_Type_size_x(layout->type, &size);
        PMPI_Type_get_extent(layout->type, &lower, &view->extent);
    }
    int64_t bytes;
    if (elements < 0 || __builtin_mul_overflow(elements, size, &bytes))
        return shadow_raise(shadow, MPI_ERR_COUNT, "a count is negative or too large");
    view->element = (size_t)size;
    view->block = (size_t)layout->count * view->element;
    *total = (size_t)bytes;
    return MPI_SUCCESS;
}

/* MPI packs less than 2 GiB at a time. */
static int convert(const struct shadow *shadow, const struct view *view,
                   const struct layout *layout, bool packs)
{
    const int64_t most = (int64_t)(INT_MAX / view->element);
    for (int block = 0; block < layout->blocks; block++)
        for (int64_t done = 0, left; (left = count_of(layout, block) - done) > 0; done += most) {
            const int count = (int)(left < most ? left : most);
            /* The buffer may be MPI_BOTTOM, a null pointer, so this is not pointer arithmetic. */
            const MPI_Aint address =
                (MPI_Aint)layout->buffer + (displacement_of(layout, block) + done) * view->extent;
            char *packed = view_block(view, block) + (size_t)done * view->element;
            const int result = datatype_convert(shadow->mpi, address, count, layout->type, packed,
                                                count * (int)view->element, packs);
            if (result != MPI_SUCCESS)
                return result;
        }
    return MPI_SUCCESS;
}

/* Returns where the view starts in the program's buffer, since displacements may be negative, or
 * be addresses from MPI_BOTTOM. */
static MPI_Aint place_blocks(struct view *view, const struct layout *layout)
{
    int64_t lowest = INT64_MAX;
    for (int block = 0; block < layout->blocks; block++)
        if (count_of(layout, block) && displacement_of(layout, block) < lowest)
            lowest = displacement_of(layout, block);
    size_t packed = 0;
    for (int block = 0; block < layout->blocks; block++) {
        view->counts[block] = (size_t)count_of(layout, block) * view->element;
        if (view->is_copy)
            view->offsets[block] = packed;
        else if (view->counts[block])
            view->offsets[block] =
                (size_t)(displacement_of(layout, block) - lowest) * view->element;
        packed += view->counts[block];
    }
    return packed ? lowest * view->extent : 0;
}

static int make_copy(const struct shadow *shadow, struct view *view, const struct layout *layout,
                     size_t total, int flags)
{
    if (view->element > INT_MAX)
        return shadow_raise(shadow, MPI_ERR_TYPE,
                            "one element of the datatype holds 2 GiB or more, which cannot be "
                            "packed; run without the preload");
    view->bytes = malloc(total); // NOLINT(clang-analyzer-optin.portability.UnixAPI): it is not 0
    if (!view->bytes)
        return shadow_raise(shadow, MPI_ERR_NO_MEM, "there is no memory left to pack a buffer");
    if (flags & VIEW_READ)
        return convert(shadow, view, layout, true);
    /* Packing nothing has MPI refuse an uncommitted datatype now, before any data moves. */
    return datatype_convert(shadow->mpi, (MPI_Aint)view, 0, layout->type, view->bytes, 0, true);
}

int view_open(const struct shadow *shadow, struct view *view, const struct layout *layout,
              int flags)
{
    *view = (struct view){0};
    size_t total = 0;
    const int result = layout->blocks ? measure(shadow, view, layout, &total) : MPI_SUCCESS;
    if (result != MPI_SUCCESS || !layout->blocks)
        return result;
    /* A null buffer is not copied, for Anax to refuse. */
    view->is_copy =
        total && (!datatype_is_plain(layout->type) || ((flags & VIEW_COPY) && layout->buffer));

    MPI_Aint start = (MPI_Aint)layout->buffer;
    if (is_listed(layout)) {
        view->counts = calloc(2 * (size_t)layout->blocks, sizeof *view->counts);
        if (!view->counts)
            return shadow_raise(shadow, MPI_ERR_NO_MEM, "there is no memory left for the counts");
        view->offsets = view->counts + layout->blocks;
        start += place_blocks(view, layout);
    }
    if (view->is_copy)
        return make_copy(shadow, view, layout, total, flags);
    view->bytes = (char *)start; // NOLINT(performance-no-int-to-ptr)
    return MPI_SUCCESS;
}

int view_store(const struct shadow *shadow, const struct view *view, const struct layout *layout)
{
    return view->is_copy ? convert(shadow, view, layout, false) : MPI_SUCCESS;
}

void view_close(struct view *view)
{
    if (view->is_copy)
        free(view->bytes);
    free(view->counts);
}
