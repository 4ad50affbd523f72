#include "transport/shm/shm.h"

#include "boot/rendezvous.h"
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
    struct segment *control;
    bool is_serving;
    struct desk desk;
    struct lifeline lifeline;
    struct shm_card *cards;
    int neighbours[MOST_RANKS_ON_HOST];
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

/* After the board: a page with the token, then the ports. */
static uint64_t *token_at(const struct transport *transport)
{
    return (uint64_t *)((char *)transport->board + board_bytes(transport->size));
}

static struct port *port_at(const struct transport *transport, int lane, int to, int from)
{
    const size_t count = (size_t)neighbour_count(transport);
    const size_t index = ((size_t)lane * count + (size_t)neighbour_index(transport, to)) * count +
                         (size_t)neighbour_index(transport, from);
    return (struct port *)((char *)token_at(transport) + PAGE_BYTES +
                           index * port_bytes(transport));
}

static struct region control_shape(const struct transport *transport)
{
    const size_t count = (size_t)neighbour_count(transport);
    return region_of_one_part(board_bytes(transport->size) + PAGE_BYTES +
                              LANES * count * count * port_bytes(transport));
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
    const struct pass pass = {.service = shm->cards[owner].service,
                              .desk = shm->cards[owner].name,
                              .secret = shm->desk.pass.secret};
    shape.id = id;
    const anax_status status = segment_attach(shape, &pass, patience, segment);
    if (status == ANAX_OK)
        return ANAX_OK;
    return FAIL(status, "rank %d could not get the memory of rank %d: %s", shm->transport.rank,
                owner, anax_last_error());
}

static anax_status adopt_window(struct transport *transport, struct segment *segment,
                                struct region **window)
{
    const anax_status status =
        segment_keep_parts(segment, transport->neighbours, neighbour_count(transport));
    if (status == ANAX_OK)
        *window = &segment->region;
    else
        segment_release(segment);
    return status;
}

static anax_status window_create(struct transport *transport, size_t bytes, struct region **window)
{
    struct segment *segment;
    TRY(segment_create(region_of_window(bytes, transport->size, transport->job), &segment));
    return adopt_window(transport, segment, window);
}

static anax_status window_open(struct transport *transport, uint64_t id, size_t bytes,
                               const struct patience *patience, struct region **window)
{
    struct segment *segment;
    TRY(attach(shm_of(transport), neighbour_at(transport, 0),
               region_of_window(bytes, transport->size, transport->job), id, patience, &segment));
    return adopt_window(transport, segment, window);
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

static void release_segments(struct shm *shm)
{
    segment_release(shm->control);
    if (shm->transport.scratch)
        window_close(shm->transport.scratch);
    shm->control = NULL;
    shm->transport.scratch = NULL;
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
    release_segments(shm);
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
    shm->desk = (struct desk){{.service = card->service, .desk = card->name, .secret = *secret},
                              .on_frame = segment_serve};
    process_lock(LOCK_SERVICE);
    desk_open(&shm->desk);
    process_unlock(LOCK_SERVICE);
    return lifeline_open(&shm->lifeline, &card->name);
}

anax_status shm_prepare(int rank, int size, const struct secret *secret, struct shm_card *card,
                        struct transport **transport)
{
    struct shm *shm = calloc(1, sizeof *shm + (size_t)size * sizeof shm->borrowed[0]);
    if (!shm)
        return OUT_OF_MEMORY("a communicator");
    shm->transport = (struct transport){.ops = &shm_ops, .rank = rank, .size = size};
    shm->cards = calloc((size_t)size, sizeof *shm->cards);
    *card = (struct shm_card){.pid = getpid()};
    anax_status status = shm->cards ? ANAX_OK : OUT_OF_MEMORY("a communicator");
    if (status == ANAX_OK && size > 1)
        status = start_serving(shm, secret, card);
    if (status == ANAX_OK)
        *transport = &shm->transport;
    else
        close_shm(&shm->transport);
    return status;
}

static anax_status count_fullest_host(const int *host_of_rank, int size, int *most)
{
    int *ranks = calloc((size_t)size, sizeof *ranks);
    if (!ranks)
        return OUT_OF_MEMORY("the table of ranks");
    *most = 0;
    for (int rank = 0; rank < size; rank++) {
        ranks[host_of_rank[rank]]++;
        *most = MAX(*most, ranks[host_of_rank[rank]]);
    }
    free(ranks);
    if (*most > MOST_RANKS_ON_HOST)
        return REFUSE("%d ranks are on one host, but a host takes 1 to %d ranks", *most,
                      MOST_RANKS_ON_HOST);
    return ANAX_OK;
}

static anax_status create_segments(struct shm *shm, struct shm_card *card)
{
    struct transport *transport = &shm->transport;
    TRY(segment_create(control_shape(transport), &shm->control));
    transport->board = (struct board *)shm->control->region.base;
    board_init(transport->board);
    *token_at(transport) = card->control = shm->control->region.id;
    TRY(window_create(transport, SCRATCH_WINDOW_BYTES, &transport->scratch));
    card->scratch = transport->scratch->id;
    return ANAX_OK;
}

anax_status shm_found(struct transport *transport, const int *host_of_rank, struct shm_card *card)
{
    struct shm *shm = shm_of(transport);
    int fullest;
    release_segments(shm);
    TRY(count_fullest_host(host_of_rank, transport->size, &fullest));
    transport->ring_bytes = port_ring_bytes(fullest);
    transport->neighbour_count = 0;
    for (int rank = 0; rank < transport->size; rank++)
        if (host_of_rank[rank] == host_of_rank[transport->rank])
            shm->neighbours[transport->neighbour_count++] = rank;
    transport->neighbours = fullest < transport->size ? shm->neighbours : NULL;
    return neighbour_at(transport, 0) == transport->rank ? create_segments(shm, card) : ANAX_OK;
}

anax_status shm_connect(struct transport *transport, const struct shm_card *cards,
                        const struct patience *patience)
{
    struct shm *shm = shm_of(transport);
    const int first = neighbour_at(transport, 0);
    memcpy(shm->cards, cards, (size_t)transport->size * sizeof *cards);
    if (transport->rank == first)
        return ANAX_OK;
    TRY(attach(shm, first, control_shape(transport), cards[first].control, patience,
               &shm->control));
    transport->board = (struct board *)shm->control->region.base;
    if (*token_at(transport) != cards[first].control)
        return FAIL(ANAX_ERR_PEER, "rank %d does not see what rank %d wrote to shared memory",
                    transport->rank, first);
    return window_open(transport, cards[first].scratch, SCRATCH_WINDOW_BYTES, patience,
                       &transport->scratch);
}

anax_status shm_watch(struct transport *transport)
{
    struct shm *shm = shm_of(transport);
    return shm->is_serving ? lifeline_watch(&shm->lifeline, transport, shm->cards) : ANAX_OK;
}

void shm_seal(struct transport *transport)
{
    segment_seal(shm_of(transport)->control);
    window_seal(transport->scratch);
}
