#include "view.h"

#include <limits.h>
#include <stdlib.h>

static anax_status fail(anax_status status, const char *reason)
{
    anax_last_error_set(reason);
    return status;
}

static int count_of(const struct layout *layout, int block)
{
    return layout->counts ? layout->counts[block] : layout->count;
}

static MPI_Aint displacement_of(const struct layout *layout, int block)
{
    return layout->counts ? layout->displacements[block] : (MPI_Aint)block * layout->count;
}

/* A derived datatype without gaps may still reorder its elements. */
static anax_status measure_type(struct view *view, MPI_Datatype type, bool *is_plain)
{
    MPI_Aint lower;
    int size, integers, addresses, types, combiner;
    if (type == MPI_DATATYPE_NULL)
        return fail(ANAX_ERR_ARGUMENT, "the datatype is MPI_DATATYPE_NULL");
    PMPI_Type_size(type, &size);
    PMPI_Type_get_extent(type, &lower, &view->extent);
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    if (size < 0)
        return fail(ANAX_ERR_UNSUPPORTED, "one element of the datatype holds 2 GiB or more, which "
                                          "MPI cannot pack; run without the preload");
    view->element = (size_t)size;
    *is_plain = combiner == MPI_COMBINER_NAMED && view->extent == size;
    return ANAX_OK;
}

/* MPI packs less than 2 GiB at a time. */
static void convert(const struct view *view, const struct layout *layout, bool packs)
{
    const int most = view->element ? (int)(INT_MAX / view->element) : 0;
    for (int block = 0; block < layout->blocks && most; block++)
        for (int done = 0, left; (left = count_of(layout, block) - done) > 0;) {
            const int count = left < most ? left : most, bytes = count * (int)view->element;
            /* The buffer may be MPI_BOTTOM, a null pointer, so this is not pointer arithmetic. */
            const MPI_Aint address =
                (MPI_Aint)layout->buffer + (displacement_of(layout, block) + done) * view->extent;
            void *typed = (void *)address; // NOLINT(performance-no-int-to-ptr)
            char *packed = view_block(view, block) + (size_t)done * view->element;
            int position = 0;
            if (packs)
                PMPI_Pack(typed, count, layout->type, packed, bytes, &position, MPI_COMM_SELF);
            else
                PMPI_Unpack(packed, bytes, &position, typed, count, layout->type, MPI_COMM_SELF);
            done += count;
        }
}

/* Returns where the view starts in the program's buffer, since displacements may be negative. */
static MPI_Aint place_blocks(struct view *view, const struct layout *layout, size_t *total)
{
    MPI_Aint lowest = 0;
    for (int block = 0; block < layout->blocks; block++)
        if (layout->counts[block] && layout->displacements[block] < lowest)
            lowest = layout->displacements[block];
    *total = 0;
    for (int block = 0; block < layout->blocks; block++) {
        view->counts[block] = (size_t)layout->counts[block] * view->element;
        if (view->is_copy)
            view->offsets[block] = *total;
        else if (view->counts[block])
            view->offsets[block] = (size_t)(layout->displacements[block] - lowest) * view->element;
        *total += view->counts[block];
    }
    return lowest * view->extent;
}

anax_status view_open(struct view *view, const struct layout *layout, int flags)
{
    *view = (struct view){0};
    if (layout->blocks == 0)
        return ANAX_OK;
    for (int block = 0; block < (layout->counts ? layout->blocks : 1); block++)
        if (count_of(layout, block) < 0)
            return fail(ANAX_ERR_ARGUMENT, "a count is negative");
    bool is_plain;
    const anax_status status = measure_type(view, layout->type, &is_plain);
    if (status != ANAX_OK)
        return status;
    if (is_plain && !layout->buffer)
        flags &= ~VIEW_COPY; /* for Anax to refuse, unless it is empty */
    view->is_copy = !is_plain || (flags & VIEW_COPY);
    view->block = (size_t)layout->count * view->element;

    size_t total = view->block * (size_t)layout->blocks;
    MPI_Aint start = 0;
    if (layout->counts) {
        view->counts = calloc(2 * (size_t)layout->blocks, sizeof *view->counts);
        if (!view->counts)
            return fail(ANAX_ERR_MEMORY, "there is no memory left for the counts");
        view->offsets = view->counts + layout->blocks;
        start = place_blocks(view, layout, &total);
    }
    if (!view->is_copy) {
        view->bytes = layout->buffer ? (char *)layout->buffer + start : NULL;
        return ANAX_OK;
    }
    view->bytes = malloc(total + 1);
    if (!view->bytes)
        return fail(ANAX_ERR_MEMORY, "there is no memory left to pack a buffer");
    if (flags & VIEW_READ)
        convert(view, layout, true);
    return ANAX_OK;
}

void view_store(const struct view *view, const struct layout *layout)
{
    if (view->is_copy)
        convert(view, layout, false);
}

void view_close(struct view *view)
{
    if (view->is_copy)
        free(view->bytes);
    free(view->counts);
}
