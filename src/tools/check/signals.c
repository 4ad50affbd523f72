/* Notifies, events and the other counters that carry order from one stream to another. */
#include "tools/check/findings.h"

#include <string.h>

struct stamp stamp_for(struct checker *checker, struct stream *stream,
                       const struct recorded_task *task)
{
    const uint32_t wire = task ? wire_to_peer(checker, stream, task) : 0;
    return (struct stamp){stream->now, clock_copy(&checker->clocks, stream->clock), wire,
                          checker->wires.items[wire].written, stream->call};
}

void learn_stamp(struct checker *checker, struct stream *stream, const struct stamp *stamp)
{
    if (stamp->moment.stream != stream->id)
        clock_join(&checker->clocks, &stream->clock, stamp->clock, stamp->moment.stream,
                   stamp->moment.tick);
    note_landing(checker, stream, stamp->wire, stamp->written);
}

uint32_t signal_add(struct checker *checker, enum signal_kind kind)
{
    *VECTOR_ADD(&checker->heap, &checker->signals) = (struct signal){.kind = kind};
    return checker->signals.count - 1;
}

uint32_t signal_named(struct checker *checker, struct key name, enum signal_kind kind)
{
    uint32_t signal = index_get(&checker->names, name);
    if (!signal) {
        signal = signal_add(checker, kind);
        index_put(&checker->heap, &checker->names, name, signal);
    }
    return signal;
}

uint32_t signal_of(struct checker *checker, const struct recorded_task *task)
{
    if (task->peer < 0)
        return signal_named(checker, name_of(NAME_OBJECT, task->object, 0, 0),
                            task->flags & RECORDED_EVENT ? SIGNAL_EVENT : SIGNAL_NOTIFY);
    const uint32_t rank = (uint32_t)task->rank, peer = (uint32_t)task->peer;
    return signal_named(
        checker,
        name_of(NAME_CHANNEL_NOTIFY, task->comm, (uint32_t)(uint8_t)task->lane << 8 | task->index,
                task->kind == RECORDED_RECORD ? key_pair(rank, peer) : key_pair(peer, rank)),
        SIGNAL_NOTIFY);
}

void signal_raise(struct checker *checker, struct signal *signal, struct stamp stamp)
{
    signal->has_many_sources |=
        signal->last_raise.tick && signal->last_raise.stream != stamp.moment.stream;
    signal->last_raise = stamp.moment;
    signal->count++;
    *VECTOR_ADD(&checker->heap, &signal->stamps) = stamp;
    wake_streams(checker, &signal->waiters);
}

/* No wait will come for `count` or less again. */
static void drop_stamps(struct checker *checker, struct signal *signal, uint64_t count)
{
    struct stamp *stamps = signal->stamps.items;
    const uint32_t spent = (uint32_t)(count - signal->dropped);
    clock_release(&checker->clocks, stamps[spent - 1].clock);
    stamps[spent - 1].clock = 0;
    if (2 * spent < signal->stamps.count)
        return;
    signal->stamps.count -= spent;
    memmove(stamps, stamps + spent, signal->stamps.count * sizeof *stamps);
    signal->dropped = count;
}

void signal_observe(struct checker *checker, struct stream *stream, struct signal *signal,
                    uint64_t count)
{
    if (count <= signal->dropped)
        return;
    const struct stamp *stamps = signal->stamps.items;
    const uint64_t last = count - signal->dropped - 1;
    /* The last record implies the earlier ones, but not that other streams' writes have landed. */
    for (uint64_t i = 0; signal->keeps_stamps && signal->has_many_sources && i < last; i++)
        note_landing(checker, stream, stamps[i].wire, stamps[i].written);
    learn_stamp(checker, stream, &stamps[last]);
    if (!signal->keeps_stamps)
        drop_stamps(checker, signal, count);
}

static bool holds_one_bit(const struct checker *checker, const struct stream *stream,
                          const struct signal *signal)
{
    /* Anax's own collectives and counters are not the program's notifies. */
    return (checker->recording->processes[stream->process].traits & ANAX_ONE_BIT_NOTIFIES) &&
           signal->kind == SIGNAL_NOTIFY && !signal->keeps_stamps &&
           (stream->task->peer < 0 || stream->task->lane >= 0);
}

void replay_record(struct checker *checker, struct stream *stream)
{
    const uint32_t index = signal_of(checker, stream->task);
    struct signal *signal = &checker->signals.items[index];
    signal->is_collective = stream->task->peer >= 0 && stream->task->lane == ANAX_LANE_COLLECTIVE;
    signal->is_one_bit = holds_one_bit(checker, stream, signal);
    if (signal->is_one_bit && signal->count &&
        (signal->consumed < signal->count || !knows(checker, stream, signal->last_wait)))
        finding_say(checker,
                    finding_start(checker, ANAX_FINDING_NOTIFY_LOST, 0, signal->last_raise,
                                  stream->now, NULL),
                    "a notify can be recorded twice before its wait; where it holds one bit, the "
                    "second record is lost");
    if (!knows(checker, stream, signal->last_raise))
        report_timing(checker, signal->last_raise, stream->now,
                      "two streams record one notify in no fixed order");
    signal_raise(checker, signal, stamp_for(checker, stream, stream->task));
}

static uint64_t awaited_count(const struct signal *signal, const struct recorded_task *task)
{
    return task->flags & RECORDED_UNTIL ? task->number : signal->consumed + 1;
}

uint32_t *wait_obstacle(struct checker *checker, const struct stream *stream)
{
    const uint32_t index = signal_of(checker, stream->task);
    struct signal *signal = &checker->signals.items[index];
    return signal->count < awaited_count(signal, stream->task) ? &signal->waiters : NULL;
}

static const struct stamp *next_stamp(const struct signal *signal)
{
    return &signal->stamps.items[signal->consumed - signal->dropped];
}

void contend_for_record(struct checker *checker, const struct stream *stream)
{
    const uint32_t index = signal_of(checker, stream->task);
    struct signal *signal = &checker->signals.items[index];
    if (stream->task->flags & RECORDED_UNTIL)
        return;
    if (!knows(checker, stream, signal->last_wait))
        report_timing(checker, signal->last_wait, stream->now,
                      "two streams wait for one notify in no fixed order");
    signal->last_wait = stream->now;
}

void replay_wait(struct checker *checker, struct stream *stream)
{
    const uint32_t index = signal_of(checker, stream->task);
    struct signal *signal = &checker->signals.items[index];
    const uint64_t count = awaited_count(signal, stream->task);
    if (!(stream->task->flags & RECORDED_UNTIL)) {
        contend_for_record(checker, stream);
        if (signal->is_collective && next_stamp(signal)->call != stream->call)
            finding_say(checker,
                        finding_start(checker, ANAX_FINDING_MISMATCH, 0, next_stamp(signal)->moment,
                                      stream->now, NULL),
                        "a wait on the collective lane meets a record of another call");
        signal->consumed++;
    }
    signal_observe(checker, stream, signal, count);
}

void check_leftover_records(struct checker *checker)
{
    for (uint32_t i = 1; i < checker->signals.count; i++) {
        const struct signal *signal = &checker->signals.items[i];
        if (signal->consumed == signal->count || !(signal->is_one_bit || signal->is_collective))
            continue;
        struct finding *finding = finding_start(
            checker, signal->is_one_bit ? ANAX_FINDING_NOTIFY_LEFT_SET : ANAX_FINDING_MISMATCH, 0,
            next_stamp(signal)->moment, (struct moment){0}, NULL);
        finding_say(checker, finding,
                    "nobody waits for a record%s, so the next wait would end early",
                    signal->is_collective ? " on the collective lane" : "");
    }
}
