/* The costs that several algorithms have in common. */
#include "coll/algorithm.h"

struct cost cost_of_all_pairs(const struct problem *p)
{
    return (struct cost){1, 2 * p->peers, 2 * p->peers * p->block};
}

struct cost cost_of_root_by_mail(const struct problem *p)
{
    return (struct cost){1, p->peers + 1, p->bytes + p->block};
}

struct cost cost_of_root_in_place(const struct problem *p)
{
    return (struct cost){3, 4 * p->peers, (p->bytes + p->block) / 2};
}

struct cost cost_of_blocks_on_tree(const struct problem *p)
{
    return (struct cost){p->steps, p->steps + p->ranks / 4 + 1, 3 * p->bytes};
}

struct cost cost_of_vector_on_tree(const struct problem *p)
{
    return (struct cost){p->steps, p->steps + 1, p->steps * (p->bytes + p->chunk)};
}

struct cost cost_of_chain(const struct problem *p)
{
    return (struct cost){p->peers, 2 * p->peers, 2 * (p->bytes + p->peers * p->chunk)};
}
