/* Each rank holds a run of blocks that starts at its own, and doubles it in every step. Blocks go
 * straight to their places, so no rotation is needed at the end. */
#include "coll/allgather/allgather.h"
#include "coll/network/patterns.h"

/* A run on its way to or from a peer. It may wrap around the end of the vector. */
struct transit {
    int peer;
    size_t start, bytes, chunk_bytes;
    size_t done;
};

static struct transit transit_of(const struct team *team, int peer, size_t start, size_t bytes)
{
    return (struct transit){peer, start, bytes, team_chunk_for(team, peer, bytes), 0};
}

static struct chunk next_chunk(struct transit *transit, size_t total)
{
    const size_t unwrapped = transit->start + transit->done;
    const size_t at = unwrapped < total ? unwrapped : unwrapped - total;
    const size_t bytes = MIN(MIN(transit->chunk_bytes, transit->bytes - transit->done), total - at);
    transit->done += bytes;
    return (struct chunk){true, at, bytes};
}

/* Like `exchange`, it stays a chunk ahead. It does so past the wrap too, which comes at different
 * points of the two runs. Even an empty run has a chunk, which shows the signature. */
static anax_status pass_on(const struct team *team, char *vector, size_t total, struct transit out,
                           struct transit in)
{
    bool posts = true;
    do {
        const struct chunk arriving = next_chunk(&in, total);
        for (; posts && out.done < in.done + out.chunk_bytes; posts = out.done < out.bytes) {
            const struct chunk leaving = next_chunk(&out, total);
            TRY(post_chunk(team, out.peer, out.bytes, advance(vector, leaving.at), leaving.bytes));
        }
        TRY(take_chunk(team, in.peer, in.bytes, advance(vector, arriving.at), arriving.bytes,
                       team->cold));
    } while (in.done < in.bytes);
    return ANAX_OK;
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct blocks blocks = recv_blocks(team, arguments);
    place_own_block(team, arguments, &blocks);
    for (int held = 1; held < team->size; held *= 2) {
        const int to = team_after(team, team->me, -held), from = team_after(team, team->me, held);
        const size_t bytes = (size_t)MIN(held, team->size - held) * blocks.each;
        TRY(pass_on(team, arguments->recv, blocks.total,
                    transit_of(team, to, block_at(&blocks, team->me), bytes),
                    transit_of(team, from, block_at(&blocks, from), bytes)));
    }
    return ANAX_OK;
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->steps, 3 * p->steps, 2 * p->bytes};
}

/* A run that wraps is one post more, and about half of those on the longest chain do. */
static uint64_t ns_across_hosts(const struct problem *p)
{
    uint64_t ns = copy_ns(p, p->block) + p->steps / 2 * p->network->message_ns;
    for (uint64_t held = 1; held < p->ranks; held *= 2)
        ns += exchange_ns(p, held, MIN(held, p->ranks - held) * p->block, COPYING);
    return ns;
}

const struct algorithm allgather_bruck = {"bruck", run, cost, ns_across_hosts, .flags = 0};
