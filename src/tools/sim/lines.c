#include "tools/sim/lines.h"

#include <anax/channel.h>

uint32_t line_named(struct lines *lines, struct key name, int from, int to)
{
    struct wires *wires = lines->wires;
    const uint32_t known = index_get(&lines->index, name);
    if (known)
        return known - 1;
    const bool is_remote = wires->network.seats[from].node != wires->network.seats[to].node;
    const struct line line = {
        .name = name,
        .first = NO_INDEX,
        .last = NO_INDEX,
        .recent = NO_INDEX,
        .first_credit = NO_INDEX,
        .wire = is_remote ? wire_between(wires, from, to, WIRE_SENT) : NO_INDEX,
        .waiters = NO_INDEX,
        .successors = {NO_INDEX, NO_INDEX},
    };
    *VECTOR_ADD(&wires->heap, &lines->lines) = line;
    index_put(&wires->heap, &lines->index, name, lines->lines.count);
    return lines->lines.count - 1;
}

void line_prefetch(const struct lines *lines, const struct line *line, enum direction way)
{
    if (line->successors[way] != NO_INDEX)
        prefetch_bytes(line_at(lines, line->successors[way]), sizeof *line);
    if (line->wire != NO_INDEX)
        prefetch_bytes(&lines->wires->wires.items[line->wire], sizeof(struct wire));
    if (way == OUTWARD && line->first_credit != NO_INDEX)
        __builtin_prefetch(&lines->credits.items[line->first_credit]);
    if (way == INWARD && line->first != NO_INDEX)
        prefetch_bytes(message_at(lines->wires, line->first), sizeof(struct message));
}

void line_add(struct lines *lines, struct line *line, uint32_t message)
{
    if (line->first == NO_INDEX)
        line->first = message;
    else
        message_at(lines->wires, line->last)->next = message;
    line->last = message;
    line->highest = MAX(line->highest, message_at(lines->wires, message)->number);
}

static uint32_t search_from(const struct wires *wires, uint32_t id, uint64_t number)
{
    while (id != NO_INDEX && message_at(wires, id)->number != number)
        id = message_at(wires, id)->next;
    return id;
}

/* Waits that consume nothing leave a long list, but they mostly go through it in order. */
uint32_t line_find(struct lines *lines, struct line *line, uint64_t number)
{
    if (number > line->highest)
        return NO_INDEX;
    const uint32_t onwards = search_from(lines->wires, line->recent, number);
    line->recent = onwards != NO_INDEX ? onwards : search_from(lines->wires, line->first, number);
    return line->recent;
}

void line_remove(struct lines *lines, struct line *line, uint32_t message)
{
    uint32_t *link = &line->first, before = NO_INDEX;
    for (; *link != message; link = &message_at(lines->wires, before)->next)
        before = *link;
    *link = message_at(lines->wires, message)->next;
    if (line->last == message)
        line->last = before;
    line->recent = NO_INDEX;
    line->consumed = MAX(line->consumed, message_at(lines->wires, message)->number);
    message_destroy(lines->wires, message);
}

void line_give_credit(struct lines *lines, struct line *line, struct credit credit)
{
    uint32_t id = lines->credits.count;
    if (lines->spare_credits.count)
        id = lines->spare_credits.items[--lines->spare_credits.count];
    else
        (void)VECTOR_ADD(&lines->wires->heap, &lines->credits);
    credit.next = NO_INDEX;
    lines->credits.items[id] = credit;
    if (line->first_credit == NO_INDEX)
        line->first_credit = id;
    else
        lines->credits.items[line->last_credit].next = id;
    line->last_credit = id;
}

static bool has_room(const struct line *line, uint64_t bytes, uint64_t room)
{
    return !line->posts || (line->posts < ANAX_MAILBOX_DEPTH && line->held + bytes <= room);
}

bool line_reserve(struct lines *lines, struct line *line, uint64_t bytes, uint64_t room,
                  struct moment *clock)
{
    while (line->first_credit != NO_INDEX) {
        const struct credit *credit = &lines->credits.items[line->first_credit];
        if (credit->time > clock->time && has_room(line, bytes, room))
            break;
        spend(clock, credit->cause, MAX(credit->time - clock->time, 0));
        line->held -= MIN(credit->bytes, line->held);
        line->posts--;
        *VECTOR_ADD(&lines->wires->heap, &lines->spare_credits) = line->first_credit;
        line->first_credit = credit->next;
    }
    if (!has_room(line, bytes, room))
        return false;
    line->held += (uint32_t)bytes;
    line->posts++;
    return true;
}
