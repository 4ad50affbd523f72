/* A library for --load: one right AllReduce, twins of it that each have one flaw, and a few flawed
 * algorithms of other collectives. */
#include <anax/anax.h>

#include <stdbool.h>

enum flaw {
    NONE,
    FORGETS_RANK_1,
    ADDS_RANK_1_TWICE,
    READS_ONE_ELEMENT_ON,
    NEVER_DIVIDES,
    ALWAYS_ADDS,
    ADDS_AS_F32,
    LEAVES_EARLY,
    ENTERS_UNASKED,
    SPOILS_THE_INPUT,
    KEEPS_THE_LAST_PIECE,
    CALLS_A_FUNCTION,
    TAKES_MIN_FOR_MAX,
    STORES_BY_ITSELF,
};

enum { PIECE_BYTES = 64 * 1024, SUM_AT = 2 * PIECE_BYTES };

struct piece {
    anax_comm *comm;
    anax_stream *stream;
    enum flaw flaw;
    anax_arguments arguments;
};

static char *scratch_of(const struct piece *piece, int rank)
{
    void *scratch = NULL;
    anax_window_address(anax_comm_scratch(piece->comm), rank, &scratch);
    return scratch;
}

static void convert(const struct piece *piece, anax_destination to, const anax_source *from,
                    int count, anax_op op, uint32_t divisor)
{
    const anax_move_spec move = {sizeof move, piece->arguments.count, from, &to, count, 1, op,
                                 divisor};
    anax_move(&move, piece->stream);
}

static anax_status do_nothing(void *context)
{
    (void)context;
    return ANAX_OK;
}

/* Each rank adds up the copies that all have put in their scratch windows. */
static void add_up(const struct piece *piece)
{
    const anax_arguments *arguments = &piece->arguments;
    const int size = anax_comm_size(piece->comm);
    const bool is_small = arguments->type == ANAX_F16 || arguments->type == ANAX_BF16;
    const anax_dtype type =
        piece->flaw == ADDS_AS_F32 && arguments->type == ANAX_I64 ? ANAX_F32 : arguments->type;
    const anax_op op =
        arguments->op == ANAX_AVG || piece->flaw == ALWAYS_ADDS ? ANAX_SUM : arguments->op;
    const anax_destination sum = {scratch_of(piece, anax_comm_rank(piece->comm)) + SUM_AT,
                                  is_small ? ANAX_F32 : type, 0};
    anax_source sources[] = {{scratch_of(piece, 0), type}, {sum.address, sum.type}};
    convert(piece, sum, sources, 1, op, 0);
    for (int rank = 1; rank < size; rank++) {
        const bool is_hit = rank == 1;
        sources[0].address =
            scratch_of(piece, rank) +
            (is_hit && piece->flaw == READS_ONE_ELEMENT_ON ? anax_dtype_size(type) : 0);
        if (!(is_hit && piece->flaw == FORGETS_RANK_1))
            convert(piece, sum, sources, 2, op, 0);
        if (is_hit && piece->flaw == ADDS_RANK_1_TWICE)
            convert(piece, sum, sources, 2, op, 0);
    }
    const anax_range range = {sum.address, arguments->count};
    const anax_call_spec call = {sizeof call, do_nothing, NULL, &range, &range, 1, 1};
    if (piece->flaw == CALLS_A_FUNCTION)
        anax_call(&call, piece->stream);
    convert(piece, (anax_destination){arguments->recv, type, 0}, &sources[1], 1, op,
            arguments->op == ANAX_AVG && piece->flaw != NEVER_DIVIDES ? (uint32_t)size : 0);
}

static anax_status reduce_piece(const struct piece *piece)
{
    const anax_arguments *arguments = &piece->arguments;
    const size_t bytes = arguments->count * anax_dtype_size(arguments->type);
    char *own = scratch_of(piece, anax_comm_rank(piece->comm));
    anax_copy(own, arguments->send, bytes, piece->stream);
    if (piece->flaw != ENTERS_UNASKED)
        anax_barrier(piece->comm, piece->stream);
    add_up(piece);
    if (piece->flaw == SPOILS_THE_INPUT && arguments->send != arguments->recv)
        anax_copy((void *)arguments->send, arguments->recv, bytes, piece->stream);
    return piece->flaw == LEAVES_EARLY ? ANAX_OK : anax_barrier(piece->comm, piece->stream);
}

static anax_status allreduce(anax_comm *comm, const anax_arguments *arguments, anax_stream *stream,
                             enum flaw flaw)
{
    const size_t width = anax_dtype_size(arguments->type), most = PIECE_BYTES / width;
    struct piece piece = {comm, stream, flaw, *arguments};
    if (flaw == TAKES_MIN_FOR_MAX && arguments->op == ANAX_MAX)
        piece.arguments.op = ANAX_MIN;
    if (flaw == STORES_BY_ITSELF && arguments->count)
        *(volatile char *)arguments->recv = 0;
    anax_status status = anax_barrier(comm, stream);
    for (size_t at = 0; status == ANAX_OK && at < arguments->count; at += most) {
        piece.arguments.send = (const char *)arguments->send + at * width;
        piece.arguments.recv = (char *)arguments->recv + at * width;
        piece.arguments.count = arguments->count - at < most ? arguments->count - at : most;
        if (flaw != KEEPS_THE_LAST_PIECE || at == 0 || piece.arguments.count == most)
            status = reduce_piece(&piece);
    }
    return status;
}

#define ALGORITHMS(EACH)                                                                           \
    EACH(sound, NONE)                                                                              \
    EACH(forgets, FORGETS_RANK_1)                                                                  \
    EACH(repeats, ADDS_RANK_1_TWICE)                                                               \
    EACH(shifts, READS_ONE_ELEMENT_ON)                                                             \
    EACH(never_divides, NEVER_DIVIDES)                                                             \
    EACH(always_adds, ALWAYS_ADDS)                                                                 \
    EACH(mistypes, ADDS_AS_F32)                                                                    \
    EACH(leaves_early, LEAVES_EARLY)                                                               \
    EACH(enters_unasked, ENTERS_UNASKED)                                                           \
    EACH(spoils_input, SPOILS_THE_INPUT)                                                           \
    EACH(drops_the_tail, KEEPS_THE_LAST_PIECE)                                                     \
    EACH(takes_min, TAKES_MIN_FOR_MAX)                                                             \
    EACH(stores, STORES_BY_ITSELF)                                                                 \
    EACH(calls, CALLS_A_FUNCTION)

#define DEFINE(name, flaw)                                                                         \
    static anax_status name(anax_comm *comm, const anax_arguments *arguments, anax_stream *stream) \
    {                                                                                              \
        return allreduce(comm, arguments, stream, flaw);                                           \
    }
ALGORITHMS(DEFINE)

/* Only neighbours hear of each other. */
static anax_status greet_neighbours(anax_comm *comm, const anax_arguments *arguments,
                                    anax_stream *stream)
{
    (void)arguments;
    const int rank = anax_comm_rank(comm), size = anax_comm_size(comm);
    anax_channel *next = NULL, *previous = NULL;
    anax_channel_get(comm, (rank + 1) % size, ANAX_LANE_COLLECTIVE, &next);
    anax_channel_get(comm, (rank + size - 1) % size, ANAX_LANE_COLLECTIVE, &previous);
    anax_post(next, NULL, NULL, 0, stream);
    return anax_take(previous, NULL, NULL, 0, stream);
}

static anax_status swap_layouts(anax_comm *comm, const anax_arguments *arguments,
                                anax_stream *stream)
{
    return anax_alltoallv(comm, arguments->send, arguments->recv_counts, arguments->recv_offsets,
                          arguments->recv, arguments->send_counts, arguments->send_offsets,
                          arguments->type, stream);
}

/* Only the root need have a `recv`. */
static anax_status borrow_recv(anax_comm *comm, const anax_arguments *arguments,
                               anax_stream *stream)
{
    anax_copy(arguments->recv, arguments->send,
              arguments->send == arguments->recv
                  ? 0
                  : arguments->count * anax_dtype_size(arguments->type),
              stream);
    return anax_reduce(comm, arguments->recv, arguments->recv, arguments->count, arguments->type,
                       arguments->op, arguments->root, stream);
}

ANAX_API anax_status anax_plugin_init(void);

anax_status anax_plugin_init(void)
{
#define LIST(name, flaw) {sizeof(anax_algorithm), #name, name, ANAX_ALLREDUCE, 0},
    static const anax_algorithm algorithms[] = {
        {sizeof(anax_algorithm), "neighbours", greet_neighbours, ANAX_BARRIER, 0},
        {sizeof(anax_algorithm), "swaps", swap_layouts, ANAX_ALLTOALLV, 0},
        {sizeof(anax_algorithm), "borrows", borrow_recv, ANAX_REDUCE, 0},
        ALGORITHMS(LIST)};
    anax_status status = ANAX_OK;
    for (size_t i = 0; status == ANAX_OK && i < sizeof algorithms / sizeof *algorithms; i++)
        status = anax_algorithm_register(&algorithms[i]);
    return status;
}
