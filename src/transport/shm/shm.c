#include "transport/shm/shm.h"

#include "transport/shm/lifeline.h"
#include "transport/shm/segment.h"

#include <stdlib.h>
#include <unistd.h>

struct borrowed {
    struct segment *segment;
    struct borrowed *next;
};

struct shm {
    struct transport transport;
    struct segment *control, *scratch;
    bool is_serving;
    struct desk desk;
    struct lifeline lifeline;
    struct shm_card *cards;
    struct borrowed *_Atomic borrowed[]; /* per peer; only ever added to */
};

static struct shm *shm_of(struct transport *transport)
{
    return CONTAINER_OF(transport, struct shm, transport);
}

static size_t port_bytes(const struct transport *transport)
{
    return sizeof(struct port) + transport->ring_bytes;
}

static struct port *port_at(const struct transport *transport, int lane, int to, int from)
{
    const size_t size = (size_t)transport->size;
    const size_t index = ((size_t)lane * size + (size_t)to) * size + (size_t)from;
    return (struct port *)((char *)transport->board + board_bytes(transport->size) +
                           index * port_bytes(transport));
}

static struct region control_shape(const struct transport *transport)
{
    const size_t ports = LANES * (size_t)transport->size * (size_t)transport->size;
    return region_of_one_part(board_bytes(transport->size) + ports * port_bytes(transport));
}

static anax_status connect_ports(struct transport *transport, int peer, int lane, struct port **in,
                                 struct port **out)
{
    *in = port_at(transport, lane, transport->rank, peer);
    *out = port_at(transport, lane, peer, transport->rank);
    return ANAX_OK;
}

static anax_status attach(struct shm *shm, int owner, struct region shape, uint64_t id,
                          const struct patience *patience, struct segment **segment)
{
    const struct pass pass = {shm->cards[owner].service, shm->cards[owner].name,
                              shm->desk.pass.secret};
    shape.id = id;
    const anax_status status = segment_attach(shape, &pass, patience, segment);
    if (status == ANAX_OK)
        return ANAX_OK;
    return FAIL(status, "rank %d could not get the memory of rank %d: %s", shm->transport.rank,
                owner, anax_last_error());
}

static anax_status window_create(struct transport *transport, size_t bytes, struct region **window)
{
    struct segment *segment;
    TRY(segment_create(region_of_window(bytes, transport->size, transport->job), &segment));
    *window = &segment->region;
    return ANAX_OK;
}

static anax_status window_open(struct transport *transport, uint64_t id, size_t bytes,
                               const struct patience *patience, struct region **window)
{
    struct segment *segment;
    TRY(attach(shm_of(transport), 0, region_of_window(bytes, transport->size, transport->job), id,
               patience, &segment));
    *window = &segment->region;
    return ANAX_OK;
}

static void window_seal(struct region *window)
{
    segment_seal(segment_of(window));
}

static void window_close(struct region *window)
{
    segment_release(segment_of(window));
}

static COLD anax_status borrow_anew(struct shm *shm, int peer, uint64_t id,
                                    const struct patience *patience, const struct region **region)
{
    struct borrowed *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a peer's buffer");
    const anax_status status =
        attach(shm, peer, region_of_one_part(0), id, patience, &made->segment);
    if (status != ANAX_OK) {
        free(made);
        return status;
    }
    *region = &made->segment->region;
    made->next = atomic_load(&shm->borrowed[peer]);
    while (!atomic_compare_exchange_weak(&shm->borrowed[peer], &made->next, made))
        continue;
    return ANAX_OK;
}

static anax_status borrow(struct transport *transport, int peer, uint64_t id,
                          const struct patience *patience, const struct region **region)
{
    struct shm *shm = shm_of(transport);
    for (struct borrowed *known = load_acquire(&shm->borrowed[peer]); known; known = known->next)
        if (known->segment->region.id == id) {
            *region = &known->segment->region;
            return ANAX_OK;
        }
    return borrow_anew(shm, peer, id, patience, region);
}

static void close_shm(struct transport *transport)
{
    struct shm *shm = shm_of(transport);
    if (shm->is_serving) {
        lifeline_close(&shm->lifeline);
        process_lock(LOCK_SERVICE);
        desk_close(&shm->desk);
        process_unlock(LOCK_SERVICE);
        service_release();
    }
    for (int peer = 0; peer < transport->size; peer++)
        for (struct borrowed *known = atomic_load(&shm->borrowed[peer]), *next; known;
             known = next) {
            next = known->next;
            segment_release(known->segment);
            free(known);
        }
    segment_release(shm->control);
    segment_release(shm->scratch);
    free(shm->cards);
    free(shm);
}

static const struct transport_ops shm_ops = {
    .connect = connect_ports,
    .window_create = window_create,
    .window_open = window_open,
    .window_seal = window_seal,
    .window_close = window_close,
    .borrow = borrow,
    .close = close_shm,
};

static anax_status start_serving(struct shm *shm, const struct secret *secret,
                                 struct shm_card *card)
{
    TRY(random_fill(&card->name, sizeof card->name));
    TRY(service_acquire(&card->service));
    shm->is_serving = true;
    shm->desk = (struct desk){{card->service, card->name, *secret}, .on_frame = segment_serve};
    process_lock(LOCK_SERVICE);
    desk_open(&shm->desk);
    process_unlock(LOCK_SERVICE);
    return lifeline_open(&shm->lifeline, &card->name);
}

static anax_status create_segments(struct shm *shm, struct shm_card *card)
{
    TRY(segment_create(control_shape(&shm->transport), &shm->control));
    board_init((struct board *)shm->control->region.base);
    card->control = shm->control->region.id;
    TRY(segment_create(region_of_window(SCRATCH_WINDOW_BYTES, shm->transport.size, card->control),
                       &shm->scratch));
    card->scratch = shm->scratch->region.id;
    return ANAX_OK;
}

anax_status shm_prepare(int rank, int size, const struct secret *secret, struct shm_card *card,
                        struct transport **transport)
{
    struct shm *shm = calloc(1, sizeof *shm + (size_t)size * sizeof shm->borrowed[0]);
    if (!shm)
        return OUT_OF_MEMORY("a communicator");
    shm->transport = (struct transport){&shm_ops, rank, size, .ring_bytes = port_ring_bytes(size)};
    shm->cards = calloc((size_t)size, sizeof *shm->cards);
    *card = (struct shm_card){.pid = getpid()};
    anax_status status = shm->cards ? ANAX_OK : OUT_OF_MEMORY("a communicator");
    if (status == ANAX_OK && size > 1)
        status = start_serving(shm, secret, card);
    if (status == ANAX_OK && rank == 0)
        status = create_segments(shm, card);
    if (status == ANAX_OK)
        *transport = &shm->transport;
    else
        close_shm(&shm->transport);
    return status;
}

anax_status shm_connect(struct transport *transport, const struct shm_card *cards, size_t stride,
                        const struct patience *patience)
{
    struct shm *shm = shm_of(transport);
    for (int rank = 0; rank < transport->size; rank++)
        memcpy(&shm->cards[rank], (const char *)cards + (size_t)rank * stride, sizeof *cards);
    transport->job = cards->control;
    if (transport->rank != 0) {
        TRY(attach(shm, 0, control_shape(transport), cards->control, patience, &shm->control));
        TRY(attach(shm, 0, region_of_window(SCRATCH_WINDOW_BYTES, transport->size, transport->job),
                   cards->scratch, patience, &shm->scratch));
    }
    transport->board = (struct board *)shm->control->region.base;
    transport->scratch = &shm->scratch->region;
    return shm->is_serving ? lifeline_watch(&shm->lifeline, transport, shm->cards) : ANAX_OK;
}

void shm_seal(struct transport *transport)
{
    segment_seal(shm_of(transport)->control);
    segment_seal(shm_of(transport)->scratch);
}
