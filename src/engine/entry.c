#include "engine/stream.h"

#include "engine/turn.h"

#include <stdlib.h>

/* Lays descriptions out after the entry. Without a block it only adds up their sizes. */
struct packer {
    char *block;
    size_t bytes;
};

static void *pack(struct packer *packer, const void *from, size_t bytes)
{
    const size_t at = round_up(packer->bytes, _Alignof(max_align_t));
    packer->bytes = at + bytes;
    return packer->block && from ? memcpy(packer->block + at, from, bytes) : NULL;
}

static const anax_move_spec *pack_move(struct packer *packer, anax_move_spec move)
{
    move.sources = pack(packer, move.sources, (size_t)move.source_count * sizeof *move.sources);
    move.destinations =
        pack(packer, move.destinations, (size_t)move.destination_count * sizeof *move.destinations);
    return pack(packer, &move, sizeof move);
}

static const anax_call_spec *pack_call(struct packer *packer, anax_call_spec call)
{
    call.reads = pack(packer, call.reads, (size_t)call.read_count * sizeof *call.reads);
    call.writes = pack(packer, call.writes, (size_t)call.write_count * sizeof *call.writes);
    return pack(packer, &call, sizeof call);
}

static const anax_operator *pack_operator(struct packer *packer, anax_operator op)
{
    if (op.argument_bytes)
        op.arguments = pack(packer, op.arguments, op.argument_bytes);
    return pack(packer, &op, sizeof op);
}

static struct task pack_task(struct packer *packer, struct task task)
{
    const anax_task_kind kind = task.type->kind;
    if (kind == ANAX_TASK_MOVE || (kind == ANAX_TASK_TAKE && task.move)) {
        task.move = pack_move(packer, *task.move);
    } else if (kind == ANAX_TASK_CALL) {
        task.call = pack_call(packer, *task.call);
    } else if (kind == ANAX_TASK_BATCH) {
        task.pieces = pack(packer, task.pieces, task.piece_count * sizeof *task.pieces);
    } else if (kind == ANAX_TASK_OPERATOR) {
        task.op = pack_operator(packer, *task.op);
        task.turn = pack(packer, task.turn, sizeof *task.turn);
    }
    return task;
}

struct entry *entry_create(const struct task *task)
{
    struct packer packer = {NULL, sizeof(struct entry)};
    pack_task(&packer, *task);
    struct entry *entry = malloc(packer.bytes);
    if (entry)
        entry->task = pack_task(&(struct packer){(char *)entry, sizeof *entry}, *task);
    return entry;
}
