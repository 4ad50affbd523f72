/* The vector that a domain shares out is the list of destinations. For each destination in its
 * share, a rank holds a row: the blocks that the domain's ranks send there. Each rung makes the
 * rows longer and fewer, until a rank has the one row that is meant for it. A block thus crosses
 * between groups once, and in company: two domains exchange a few large messages, not one for each
 * pair. */
#include "coll/network/relay.h"

#include "coll/network/atlas.h"
#include "coll/network/shares.h"
#include "coll/network/workspace.h"

struct job {
    const struct team *team;
    const struct ladder *ladder;
    size_t width; /* of the stripe of every block that is under way, in bytes */
    char *rows;   /* [destination][source] */
    char *inbox;  /* [child][destination][source in the child] */
};

/* One rank's part in one rung. */
struct hop {
    const struct job *job;
    const struct rung *rung;
    struct foothold foothold;
    struct shares upper;
    int upper_seat;
    struct range below, above;
    size_t row_bytes; /* below */
};

static struct hop hop_on(const struct job *job, int level)
{
    const struct team *team = job->team;
    const struct rung *rung = &job->ladder->rungs[level];
    const struct foothold foothold = foothold_on(rung, team->atlas->places[team->me]);
    const struct shares lower = shares_of(rung - 1, foothold.child, (size_t)team->size, 1);
    struct shares upper = shares_of(rung, foothold.domain, (size_t)team->size, 1);
    if (level == job->ladder->top)
        upper.starts = NULL;
    return (struct hop){job,
                        rung,
                        foothold,
                        upper,
                        rung->seats[team->me],
                        share_of(&lower, rung[-1].seats[team->me]),
                        share_of(&upper, rung->seats[team->me]),
                        (size_t)span_size(lower.seats) * job->width};
}

static char *inbox_of(const struct hop *hop, struct span child)
{
    const size_t sources = (size_t)(child.first - hop->upper.seats.first);
    return hop->job->inbox + sources * length_of(hop->above) * hop->job->width;
}

static anax_status post_round(const struct hop *hop, size_t round, bool *has_more)
{
    const struct team *team = hop->job->team;
    const struct span seats = seats_over(&hop->upper, hop->below);
    for (int i = 1; i <= span_size(seats); i++) {
        const int seat = span_after(seats, hop->upper_seat, i), peer = holder_of(&hop->upper, seat);
        const struct range rows = common_part(hop->below, share_of(&hop->upper, seat));
        if (peer == team->me || is_empty(rows))
            continue;
        const size_t total = length_of(rows) * hop->row_bytes;
        const struct chunk chunk = chunk_of(total, team_limit(team, peer), round);
        const char *from = hop->job->rows + (rows.start - hop->below.start) * hop->row_bytes;
        if (chunk.exists)
            TRY(post_chunk(team, peer, total, from + chunk.at, chunk.bytes));
        *has_more |= chunk.at + chunk.bytes < total;
    }
    return ANAX_OK;
}

static anax_status take_from_child(const struct hop *hop, int child, size_t round, bool *has_more)
{
    const struct job *job = hop->job;
    const struct team *team = job->team;
    const struct shares shares = shares_of(hop->rung - 1, child, (size_t)team->size, 1);
    const size_t row_bytes = (size_t)span_size(shares.seats) * job->width;
    const struct span seats = seats_over(&shares, hop->above);
    for (int seat = seats.first; seat < seats.end; seat++) {
        const struct range rows = common_part(hop->above, share_of(&shares, seat));
        if (is_empty(rows))
            continue;
        const int peer = holder_of(&shares, seat);
        const size_t total = length_of(rows) * row_bytes;
        char *to = inbox_of(hop, shares.seats) + (rows.start - hop->above.start) * row_bytes;
        if (peer == team->me) {
            if (round == 0)
                copy_bytes(team, to, job->rows + (rows.start - hop->below.start) * row_bytes, total,
                           0);
            continue;
        }
        const struct chunk chunk = chunk_of(total, team_limit(team, peer), round);
        if (chunk.exists)
            TRY(take_chunk(team, peer, total, to + chunk.at, chunk.bytes, 0));
        *has_more |= chunk.at + chunk.bytes < total;
    }
    return ANAX_OK;
}

static anax_status swap_rows(const struct hop *hop)
{
    const struct foothold *foothold = &hop->foothold;
    bool has_more = false;
    TRY(post_round(hop, 0, &has_more));
    for (size_t round = 0; round == 0 || has_more; round++) {
        has_more = false;
        TRY(post_round(hop, round + 1, &has_more));
        for (int turn = 0; turn < span_size(foothold->children); turn++)
            TRY(take_from_child(hop, span_after(foothold->children, foothold->child, -turn), round,
                                &has_more));
    }
    return ANAX_OK;
}

static void join_rows(const struct hop *hop)
{
    const struct job *job = hop->job;
    const struct span domain = hop->upper.seats;
    for (int child = hop->foothold.children.first; child < hop->foothold.children.end; child++) {
        const struct span span = rung_span(hop->rung - 1, child);
        const size_t bytes = (size_t)span_size(span) * job->width;
        for (size_t row = 0; row < length_of(hop->above); row++) {
            const size_t cell =
                row * (size_t)span_size(domain) + (size_t)(span.first - domain.first);
            copy_bytes(job->team, job->rows + cell * job->width, inbox_of(hop, span) + row * bytes,
                       bytes, 0);
        }
    }
}

static anax_status relay_stripe(const struct job *job, const char *send, char *recv, size_t block)
{
    const struct team *team = job->team;
    const int top = job->ladder->top;
    for (int seat = 0; seat < team->size; seat++)
        copy_bytes(team, job->rows + (size_t)seat * job->width,
                   send + (size_t)job->ladder->rungs[top].holders[seat] * block, job->width, 0);
    for (int level = 1; level <= top; level++) {
        const struct hop hop = hop_on(job, level);
        if (span_size(hop.foothold.children) == 1)
            continue;
        TRY(swap_rows(&hop));
        if (level < top)
            join_rows(&hop);
    }
    for (int place = 0; place < team->size; place++)
        copy_bytes(team, recv + (size_t)team->atlas->order[place] * block,
                   job->inbox + (size_t)place * job->width, job->width, team->cold);
    return ANAX_OK;
}

/* The most blocks that this rank ever holds: about one for each rank. */
static size_t most_blocks(const struct job *job)
{
    size_t most = (size_t)job->team->size;
    for (int level = 1; level < job->ladder->top; level++) {
        const struct hop hop = hop_on(job, level);
        most = MAX(most, length_of(hop.above) * (size_t)span_size(hop.upper.seats));
    }
    return most;
}

anax_status relay(const struct team *team, const struct ladder *ladder,
                  const anax_arguments *arguments)
{
    const size_t block = dtype_bytes(arguments->type, arguments->count);
    const size_t width = MIN(block, WORKSPACE_BYTES / 4 >> ceil_log2((uint64_t)team->size));
    struct job job = {team, ladder, .width = width};
    const size_t half = round_up(most_blocks(&job) * width, LINE_PAIR);
    TRY(workspace_get(team, 2 * half, &job.rows));
    job.inbox = job.rows + half;
    for (size_t at = 0; at < block; at += width) {
        job.width = MIN(width, block - at);
        TRY(relay_stripe(&job, advance(arguments->send, at), advance(arguments->recv, at), block));
    }
    return ANAX_OK;
}
