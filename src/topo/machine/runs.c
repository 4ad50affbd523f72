/* Fills a machine with runs of like nodes, as built-in machines and machine files describe them. */
#include "topo/machine/model.h"

#include <limits.h>
#include <stdlib.h>

struct filling {
    const anax_machine *frame;
    anax_node_spec next; /* the slot after the last node, and the NID after its */
    int group;           /* of `next`; past the last once the machine is full */
    anax_node_spec *nodes;
    int count;
};

static void advance(struct filling *filling)
{
    const anax_machine *frame = filling->frame;
    anax_node_spec *next = &filling->next;

    next->nid++;
    if (++next->position < nodes_per_blade(&frame->info.shape))
        return;
    next->position = 0;
    if (++next->blade < frame->info.shape.blades_per_chassis)
        return;
    next->blade = 0;
    if (++next->chassis < frame->groups[filling->group].chassis)
        return;
    next->chassis = 0;
    if (++filling->group < frame->info.groups)
        next->x = frame->groups[filling->group].x;
}

static anax_status start_run(struct filling *filling, const anax_node_spec *first)
{
    const anax_machine *frame = filling->frame;
    const anax_node_spec last = filling->next;

    filling->next = *first;
    if (first->nid == CONTINUED)
        filling->next.nid = last.nid;
    if (first->x == CONTINUED) {
        filling->next.x = last.x;
        filling->next.chassis = last.chassis;
        filling->next.blade = last.blade;
        filling->next.position = last.position;
        return ANAX_OK;
    }
    filling->group = machine_group_of_x(frame, first->x);
    if (filling->group < 0 || first->chassis >= frame->groups[filling->group].chassis ||
        first->blade >= frame->info.shape.blades_per_chassis ||
        first->position >= nodes_per_blade(&frame->info.shape))
        return REFUSE("nodes start in group %d, chassis %d, blade %d, position %d, but there is no "
                      "such slot",
                      first->x, first->chassis, first->blade, first->position);
    return ANAX_OK;
}

/* Only counts while there is no array. */
static anax_status add_run(struct filling *filling, const struct node_run *run)
{
    const anax_machine_info *info = &filling->frame->info;
    anax_node_spec *next = &filling->next;

    TRY(start_run(filling, &run->first));
    for (int i = 0; run->count == TO_THE_END ? filling->group < info->groups : i < run->count;
         i++) {
        if (filling->group == info->groups)
            return REFUSE("a run of %d nodes has only %d slots before the machine ends", run->count,
                          i);
        if (filling->count == ANAX_MAX_NODES || next->nid == INT_MAX)
            return REFUSE("a machine has at most %d nodes, with NIDs below %d", ANAX_MAX_NODES,
                          INT_MAX);
        if (run->first.nid == CONTINUED && info->family == ANAX_FAMILY_XC)
            next->nid = xc_nid(next->x, next->chassis, next->blade, next->position);
        if (filling->nodes)
            filling->nodes[filling->count] = *next;
        filling->count++;
        advance(filling);
    }
    return ANAX_OK;
}

static anax_status fill(const anax_machine *frame, const struct node_run *runs, int count,
                        anax_node_spec *nodes, int *node_count)
{
    struct filling filling = {.frame = frame, .next.x = frame->groups[0].x, .nodes = nodes};

    for (int i = 0; i < count; i++)
        TRY(add_run(&filling, &runs[i]));
    *node_count = filling.count;
    return ANAX_OK;
}

anax_status machine_create_from_runs(const anax_machine_spec *spec, const struct node_run *runs,
                                     int count, anax_machine **machine)
{
    anax_machine_spec whole = *spec;
    anax_node_spec *nodes = NULL;
    anax_machine *frame;

    TRY(machine_create_frame(spec, &frame));
    anax_status status = fill(frame, runs, count, NULL, &whole.node_count);
    if (status == ANAX_OK) {
        whole.nodes = nodes = calloc((size_t)whole.node_count + 1, sizeof *nodes);
        status = nodes ? fill(frame, runs, count, nodes, &whole.node_count)
                       : OUT_OF_MEMORY("a machine's nodes");
    }
    anax_machine_destroy(frame);
    if (status == ANAX_OK)
        status = anax_machine_create(&whole, machine);
    free(nodes);
    return status;
}
