#include "engine/turn.h"

#include "engine/wait.h"

static bool same_line(const anax_operator *a, const anax_operator *b)
{
    return a->order == b->order && a->peer == b->peer && a->tag == b->tag;
}

void turn_begin(anax_comm *comm, struct turn *turn, const anax_operator *op)
{
    bool is_first = true;
    spin_lock(&comm->turns_lock);
    for (struct link *link = comm->turns.previous; is_first && link != &comm->turns;
         link = link->previous)
        is_first = !same_line(CONTAINER_OF(link, struct turn, link)->op, op);
    turn->op = op;
    store_relaxed(&turn->has_come, is_first);
    list_append(&comm->turns, &turn->link);
    spin_unlock(&comm->turns_lock);
}

void turn_end(anax_comm *comm, struct turn *turn)
{
    struct turn *next = NULL;
    spin_lock(&comm->turns_lock);
    for (struct link *link = turn->link.next; !next && link != &comm->turns; link = link->next)
        if (same_line(CONTAINER_OF(link, struct turn, link)->op, turn->op))
            next = CONTAINER_OF(link, struct turn, link);
    list_remove(&turn->link);
    if (next)
        store_release(&next->has_come, true);
    spin_unlock(&comm->turns_lock);
    if (next)
        bell_ring(&local_bell);
}
