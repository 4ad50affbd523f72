/* An allreduce goes up the ladder and down again. Reduce-scatter only goes up and allgather only
 * down, with the blocks as the shares at the top. A broadcast goes up only from the root, and a
 * reduce comes down only towards it.
 *
 * In each step every stage has another piece, and the stages take turns round by round, so shared
 * memory and all levels of the network are busy at once. It cannot deadlock: all ranks follow one
 * order of rounds; two ranks cross on one rung only; and between them at most three posts, which a
 * mailbox always holds, are ahead of the takes in that order. */
#include "coll/network/climb.h"

#include "coll/network/atlas.h"
#include "coll/network/stage.h"
#include "coll/network/workspace.h"

/* Shares of a whole vector do not share cache lines. */
enum { GRAIN = 64 };

struct route {
    bool rises, descends, reduces, has_blocks;
    enum audience rising, descending;
};

static const struct route routes[] = {
    [ANAX_ALLREDUCE] = {true, true, .reduces = true},
    [ANAX_REDUCE] = {true, true, .reduces = true, .descending = ROOTS_CHILD},
    [ANAX_BROADCAST] = {true, true, .rising = ROOTS_CHILD, .descending = OTHER_CHILDREN},
    [ANAX_ALLGATHER] = {.descends = true, .has_blocks = true},
    [ANAX_REDUCE_SCATTER] = {.rises = true, .reduces = true, .has_blocks = true},
};

/* The workspace has a slot for each piece that is under way. */
struct slots {
    size_t count;
    size_t partial_bytes, result_bytes; /* for each element; 0 for what `recv` can hold */
};

struct job {
    const struct team *team;
    const struct ladder *ladder;
    const anax_arguments *arguments;
    const struct route *route;
    struct reduction reduction;
    struct pieces pieces;
    size_t piece_count; /* elements in the largest piece */
    struct slots slots;
    char *workspace;
    /* By rung. */
    struct stage rising[MOST_RUNGS], descending[MOST_RUNGS];
};

static struct slots slots_for(const struct ladder *ladder, anax_collective collective,
                              anax_dtype type)
{
    const bool widens = dtype_is_small_float(type), is_rooted = collective == ANAX_REDUCE;
    const bool has_partials =
        routes[collective].reduces && (widens || collective != ANAX_ALLREDUCE);
    return (struct slots){(size_t)ladder->top * (is_rooted ? 2 : 1),
                          has_partials ? dtype_bytes(dtype_accumulator(type), 1) : 0,
                          is_rooted && widens ? dtype_bytes(type, 1) : 0};
}

struct pieces climb_pieces(const struct ladder *ladder, anax_collective collective, size_t count,
                           anax_dtype type, size_t post_bytes)
{
    const struct slots slots = slots_for(ladder, collective, type);
    const size_t element_bytes = slots.count * (slots.partial_bytes + slots.result_bytes);
    const struct workload workload = {
        count, routes[collective].has_blocks ? ladder->rungs[0].domain_count : 1, dtype_shift(type),
        element_bytes ? dtype_bytes(type, (size_t)1 << floor_log2(WORKSPACE_BYTES / element_bytes))
                      : 0};
    return pieces_plan(ladder, &workload, post_bytes);
}

static size_t post_bytes_on(const struct team *team, const struct rung *rung)
{
    return rung->is_local ? anax_post_limit(team->comm) : team->remote_limit;
}

/* ---- One piece ---- */

struct piece {
    struct span cells;
    size_t offset, width; /* of the stripe, in elements */
    size_t count;
};

static struct piece piece_of(const struct pieces *pieces, size_t index)
{
    const int first = (int)(index / pieces->stripes) * pieces->cells;
    const struct span cells = {first, MIN(first + pieces->cells, pieces->blocks)};
    const size_t offset = index % pieces->stripes * pieces->width;
    const size_t width = MIN(pieces->width, pieces->block_count - offset);
    return (struct piece){cells, offset, width, width * (size_t)span_size(cells)};
}

static const struct rung *top_of(const struct job *job)
{
    return &job->ladder->rungs[job->ladder->top];
}

static int own_cell(const struct job *job)
{
    return job->pieces.is_reordered ? top_of(job)->seats[job->team->me] : job->team->me;
}

/* In a buffer that has every block. */
static struct view view_of_all(const struct job *job, const struct piece *piece, const void *buffer)
{
    const anax_dtype type = job->arguments->type;
    const size_t block = job->pieces.block_count;
    if (job->pieces.is_reordered)
        return (struct view){
            advance(buffer, dtype_bytes(type, piece->offset)), type,         0,
            top_of(job)->holders + piece->cells.first,         piece->width, block};
    const size_t first = (size_t)piece->cells.first * block + piece->offset;
    return (struct view){advance(buffer, dtype_bytes(type, first)), .type = type};
}

/* In a buffer that has only this rank's block. */
static struct view view_of_own(const struct job *job, const struct piece *piece, const void *buffer)
{
    const anax_dtype type = job->arguments->type;
    return (struct view){advance(buffer, dtype_bytes(type, piece->offset)), type,
                         .origin = (size_t)(own_cell(job) - piece->cells.first) * piece->width};
}

static void place_views(const struct job *job, const struct piece *piece, size_t index,
                        struct stage *stage)
{
    const anax_arguments *arguments = job->arguments;
    const struct slots *slots = &job->slots;
    const size_t partial_bytes = job->piece_count * slots->partial_bytes;
    char *slot =
        advance(job->workspace,
                index % slots->count * (partial_bytes + job->piece_count * slots->result_bytes));
    struct view result;
    if (arguments->collective == ANAX_REDUCE_SCATTER)
        result = view_of_own(job, piece, arguments->recv);
    else if (arguments->collective == ANAX_REDUCE && job->team->me != arguments->root)
        result = (struct view){slot + (slots->result_bytes ? partial_bytes : 0),
                               .type = arguments->type};
    else
        result = view_of_all(job, piece, arguments->recv);
    stage->held = result;
    if (!stage->reduction)
        return;
    stage->partial =
        partial_bytes ? (struct view){slot, .type = dtype_accumulator(arguments->type)} : result;
    stage->result = stage->rung == top_of(job) ? result : stage->partial;
    stage->held = span_size(stage->lower.seats) == 1 ? view_of_all(job, piece, arguments->send)
                                                     : stage->partial;
}

/* Sets how the shares of a piece are cut on a rung, and returns how many rounds that takes. */
static size_t cut_shares(const struct job *job, const struct piece *piece, struct stage *stage)
{
    const struct rung *rung = stage->rung;
    const size_t grain = job->route->has_blocks ? 1 : GRAIN;
    const bool ends_in_blocks = job->route->has_blocks && rung == top_of(job);
    stage->lower = shares_of(rung - 1, stage->foothold.child, piece->count, grain);
    stage->upper = shares_of(rung, stage->foothold.domain, piece->count, grain);
    stage->upper_seat = ends_in_blocks ? own_cell(job) : rung->seats[job->team->me];
    if (ends_in_blocks)
        stage->upper =
            (struct shares){piece->cells, job->pieces.is_reordered ? rung->holders : NULL, NULL,
                            piece->count, piece->width};
    const size_t longest = ends_in_blocks ? piece->width : longest_share(rung, piece->count, grain);
    const anax_dtype type = job->arguments->type;
    const unsigned shift = dtype_shift(stage->reduction ? dtype_accumulator(type) : type);
    stage->cell = job->pieces.is_reordered ? piece->width : piece->count;
    stage->cutting = cutting_of(stage->cell, longest, post_bytes_on(job->team, rung) >> shift);
    const bool straddles = job->pieces.is_reordered && !ends_in_blocks;
    return stage->cutting.chunks_per_cell * (straddles ? divide_up(longest, stage->cell) + 1 : 1);
}

static void place_own_stripe(const struct job *job, const struct piece *piece,
                             const struct stage *stage)
{
    const struct range own = share_of(&stage->upper, stage->upper_seat);
    const struct view from = view_of_own(job, piece, job->arguments->send);
    if (!is_empty(own))
        copy_bytes(job->team, view_at(&stage->held, own.start), view_at(&from, own.start),
                   dtype_bytes(from.type, length_of(own)), 0);
}

/* Gives a stage the piece that it has in a step, `delay` steps behind the first stage. Returns its
 * rounds, which are 0 if it has none. */
static size_t load_stage(const struct job *job, struct stage *stage, size_t step, int delay)
{
    const size_t index = step - (size_t)delay;
    if (step < (size_t)delay || index >= job->pieces.count)
        return 0;
    const struct piece piece = piece_of(&job->pieces, index);
    const size_t rounds = cut_shares(job, &piece, stage);
    place_views(job, &piece, index, stage);
    if (job->arguments->collective == ANAX_ALLGATHER && delay == 0)
        place_own_stripe(job, &piece, stage);
    return rounds;
}

/* ---- One step ---- */

/* The stages of one rung that have a piece. They share channels, so they keep in step. */
struct crossing {
    const struct stage *stages[2];
    int stage_count;
    size_t rounds, done;
};

static void add_stage(struct crossing *crossing, const struct stage *stage, size_t rounds)
{
    if (rounds)
        crossing->stages[crossing->stage_count++] = stage;
    crossing->rounds = MAX(crossing->rounds, rounds);
}

static anax_status run_round(struct crossing *crossing)
{
    const size_t round = crossing->done++;
    for (int i = 0; i < crossing->stage_count; i++) {
        if (crossing->done < crossing->rounds)
            TRY(stage_post(crossing->stages[i], round + 1));
        TRY(stage_take(crossing->stages[i], round));
    }
    return ANAX_OK;
}

/* The farthest posts leave first and are taken last, and each rung's rounds are spread evenly. */
static anax_status cross(struct crossing *crossings, int count)
{
    size_t ticks = 0;
    for (int i = count; i-- > 0;) {
        ticks = MAX(ticks, crossings[i].rounds);
        for (int j = 0; j < crossings[i].stage_count; j++)
            TRY(stage_post(crossings[i].stages[j], 0));
    }
    for (size_t tick = 1; tick <= ticks; tick++)
        for (int i = 0; i < count; i++)
            if ((crossings[i].done + 1) * ticks <= tick * crossings[i].rounds)
                TRY(run_round(&crossings[i]));
    return ANAX_OK;
}

static anax_status shift_all(const struct crossing *crossings, int count, bool is_rising)
{
    for (int i = 0; i < count; i++)
        for (int j = 0; j < crossings[i].stage_count; j++)
            if (crossings[i].stages[j]->is_rising == is_rising)
                TRY(stage_shift(crossings[i].stages[j]));
    return ANAX_OK;
}

static anax_status run_step(struct job *job, size_t step)
{
    const int top = job->ladder->top, summit = job->route->rises ? top : 0;
    struct crossing crossings[MOST_RUNGS];
    for (int level = 1; level <= top; level++) {
        struct crossing *crossing = &crossings[level - 1];
        struct stage *up = &job->rising[level], *down = &job->descending[level];
        *crossing = (struct crossing){0};
        if (job->route->descends)
            add_stage(crossing, down, load_stage(job, down, step, summit + top - level));
        if (job->route->rises)
            add_stage(crossing, up, load_stage(job, up, step, level - 1));
    }
    TRY(shift_all(crossings, top, true));
    TRY(cross(crossings, top));
    return shift_all(crossings, top, false);
}

static void prepare_stages(struct job *job)
{
    const struct team *team = job->team;
    for (int level = 1; level <= job->ladder->top; level++) {
        const struct rung *rung = &job->ladder->rungs[level];
        struct stage *up = &job->rising[level], *down = &job->descending[level];
        *up = *down =
            (struct stage){team, rung, foothold_on(rung, team->atlas->places[team->me]),
                           .audience = job->route->descending, .root = job->arguments->root};
        up->is_rising = true;
        up->audience = job->route->rising;
        up->reduction = job->route->reduces ? &job->reduction : NULL;
        up->divisor = rung == top_of(job) ? job->reduction.divisor : 0;
    }
}

anax_status climb(const struct team *team, const struct ladder *ladder,
                  const anax_arguments *arguments)
{
    struct job job; /* too large to clear */
    job.team = team;
    job.ladder = ladder;
    job.arguments = arguments;
    job.route = &routes[arguments->collective];
    job.reduction = reduction_of(team, arguments);
    job.pieces = climb_pieces(ladder, arguments->collective, arguments->count, arguments->type,
                              post_bytes_on(team, top_of(&job)));
    job.piece_count = round_up(job.pieces.width * (size_t)job.pieces.cells, GRAIN);
    job.slots = slots_for(ladder, arguments->collective, arguments->type);
    TRY(workspace_get(team,
                      MIN(job.slots.count, job.pieces.count) * job.piece_count *
                          (job.slots.partial_bytes + job.slots.result_bytes),
                      &job.workspace));
    prepare_stages(&job);
    const size_t stages = (size_t)ladder->top * (size_t)(job.route->rises + job.route->descends);
    for (size_t step = 0; step + 1 < job.pieces.count + stages; step++)
        TRY(run_step(&job, step));
    return ANAX_OK;
}
