/* Mailboxes.
 *
 * A program may count only on the room that channel.h promises, so a post waits for that. But the
 * room may as well be larger, so a post that had to wait orders nothing. */
#include "tools/check/findings.h"

#include <inttypes.h>
#include <string.h>

enum { PROMISED_PAYLOADS = 3 };

static size_t post_limit_of(const anax_recording *recording, const struct recorded_task *task)
{
    const struct recorded_comm *comm = &recording->comms[task->comm];
    const int *hosts = comm->domain_of_rank[ANAX_LAYER_HOST];
    return hosts[task->rank] == hosts[task->peer] ? comm->post_limit
                                                  : MAX(comm->post_limit, comm->remote_post_limit);
}

uint32_t line_of(struct checker *checker, const struct recorded_task *task)
{
    const uint32_t rank = (uint32_t)task->rank, peer = (uint32_t)task->peer;
    const struct key name =
        name_of(NAME_MAILBOX, task->comm, (uint8_t)task->lane,
                task->kind == RECORDED_POST ? key_pair(rank, peer) : key_pair(peer, rank));
    /* A mailbox goes by the number of its first line, that of tag 0. */
    uint32_t first = index_get(&checker->names, name);
    if (!first) {
        first = checker->lines.count;
        *VECTOR_ADD(&checker->heap, &checker->lines) =
            (struct line){.mailbox = checker->mailboxes.count};
        *VECTOR_ADD(&checker->heap, &checker->mailboxes) = (struct mailbox){
            .lane = task->lane, .post_limit = post_limit_of(checker->recording, task)};
        index_put(&checker->heap, &checker->names, name, first);
    }
    if (task->tag == 0 || task->lane == ANAX_LANE_COLLECTIVE)
        return first;
    const struct key tagged = name_of(NAME_LINE, first, 0, task->tag);
    uint32_t line = index_get(&checker->names, tagged);
    if (!line) {
        const struct line made = {.mailbox = checker->lines.items[first].mailbox};
        line = checker->lines.count;
        *VECTOR_ADD(&checker->heap, &checker->lines) = made;
        index_put(&checker->heap, &checker->names, tagged, line);
    }
    return line;
}

static struct mailbox *mailbox_of(const struct checker *checker, uint32_t line)
{
    return &checker->mailboxes.items[checker->lines.items[line].mailbox];
}

static uint32_t room_for(const struct recorded_task *post)
{
    return post->bytes <= ANAX_POST_INLINE ? 0
                                           : (uint32_t)round_up(MIN(post->bytes, GIB), LINE_PAIR);
}

static bool holds(const struct mailbox *mailbox, uint64_t letters, uint64_t bytes)
{
    return letters <= ANAX_MAILBOX_DEPTH && bytes <= PROMISED_PAYLOADS * mailbox->post_limit;
}

uint32_t *post_obstacle(struct checker *checker, const struct stream *stream, uint32_t line)
{
    struct mailbox *mailbox = mailbox_of(checker, line);

    return holds(mailbox, mailbox->posted - mailbox->cleared + 1,
                 mailbox->held_bytes + room_for(stream->task))
               ? NULL
               : &mailbox->waiters;
}

static void clear_up_to(struct checker *checker, struct mailbox *mailbox, uint64_t number)
{
    if (mailbox->cleared < number)
        wake_streams(checker, &mailbox->waiters);
    for (; mailbox->cleared < number; mailbox->cleared++)
        mailbox->held_bytes -= mailbox->room[mailbox->cleared % ANAX_MAILBOX_DEPTH];
}

uint32_t *take_obstacle(struct checker *checker, uint32_t line)
{
    if (checker->lines.items[line].first)
        return NULL;
    /* While it waits, a take sets the letters of other tags aside. */
    struct mailbox *mailbox = mailbox_of(checker, line);
    clear_up_to(checker, mailbox, mailbox->posted);
    return &mailbox->waiters;
}

/* Posts of different tags need no order to find their takes, but if the mailbox can fill up, their
 * order decides who waits. Messages are exempt: a send already counts as waiting for its receive.
 */
static void check_post_order(struct checker *checker, const struct stream *stream,
                             const struct line *line, struct mailbox *mailbox)
{
    if (!knows(checker, stream, line->last_post))
        report_timing(checker, line->last_post, stream->now,
                      "two streams post to one mailbox, with one tag, in no fixed order");
    if (mailbox->lane < 0 || mailbox->has_timing_finding)
        return;
    mailbox->has_unordered_posts |= !knows(checker, stream, mailbox->last_post);
    if (!mailbox->has_unordered_posts || holds(mailbox, mailbox->posted, mailbox->posted_bytes))
        return;
    mailbox->has_timing_finding = true;
    report_timing(checker, mailbox->last_post, stream->now,
                  "several streams post in no fixed order to a mailbox that may fill up");
}

static void enclose_payload(struct checker *checker, const struct stream *stream,
                            struct letter *letter)
{
    if (stream->task->source_count == 0)
        return;
    load_operand(checker, stream, stream->task->operands);
    if (!stream->declared)
        return;
    const pieces *source = &checker->source;
    letter->piece_count = source->count;
    if (source->count == 1)
        letter->piece = source->items[0];
    else if (source->count > 1)
        letter->pieces = memcpy(heap_allocate(&checker->heap, source->count, sizeof(struct piece)),
                                source->items, source->count * sizeof(struct piece));
}

static void note_send(struct stream *stream, uint32_t line, uint64_t number)
{
    struct frame *frame = stream->frames.count ? VECTOR_LAST(&stream->frames) : NULL;
    if (frame && frame->is_outgoing && !frame->sent_line) {
        frame->sent_line = line;
        frame->sent = number;
    }
}

void replay_post(struct checker *checker, struct stream *stream, uint32_t line_index)
{
    const struct recorded_task *task = stream->task;
    struct line *line = &checker->lines.items[line_index];
    struct mailbox *mailbox = mailbox_of(checker, line_index);
    mailbox->room[mailbox->posted++ % ANAX_MAILBOX_DEPTH] = room_for(task);
    mailbox->held_bytes += room_for(task);
    mailbox->posted_bytes += room_for(task);
    check_post_order(checker, stream, line, mailbox);
    line->last_post = mailbox->last_post = stream->now;
    line->posted++;
    if (task->lane == ANAX_LANE_MESSAGE)
        note_send(stream, line_index, line->posted);

    uint32_t made = checker->spare_letters;
    if (made) {
        checker->spare_letters = checker->letters.items[made].next;
    } else {
        made = checker->letters.count;
        (void)VECTOR_ADD(&checker->heap, &checker->letters);
    }
    struct letter *letter = &checker->letters.items[made];
    *letter = (struct letter){
        stamp_for(checker, stream, task), mailbox->posted, task->bytes, task->tag, task->total,
        .declared = stream->declared};
    enclose_payload(checker, stream, letter);
    *(line->first ? &checker->letters.items[line->last].next : &line->first) = made;
    line->last = made;
    wake_streams(checker, &mailbox->waiters);
}

static bool letter_fits(struct checker *checker, const struct stream *stream, uint32_t line)
{
    const struct recorded_task *task = stream->task;
    const struct letter *letter = &checker->letters.items[checker->lines.items[line].first];
    const bool is_foreign =
        task->lane == ANAX_LANE_COLLECTIVE && letter->stamp.call != stream->call;
    if (LIKELY(!is_foreign && letter->total == task->total && letter->bytes == task->bytes &&
               letter->tag == task->tag))
        return true;
    checker->has_cause = true;
    if (checker->calls.items[stream->call].is_mismatched)
        return false;
    struct finding *finding =
        finding_start(checker, ANAX_FINDING_MISMATCH, 0, letter->stamp.moment, stream->now, NULL);
    if (is_foreign)
        finding_say(checker, finding, "a take on the collective lane meets a post of another call");
    else if (letter->total != task->total)
        finding_say(checker, finding,
                    "a message of %" PRIu64 " bytes meets a receiver that expects %" PRIu64,
                    letter->total, task->total);
    else if (letter->bytes != task->bytes)
        finding_say(checker, finding, "a post of %" PRIu64 " bytes meets a take of %" PRIu64,
                    letter->bytes, task->bytes);
    else
        finding_say(checker, finding, "a post with tag %" PRIu64 " meets a take with tag %" PRIu64,
                    letter->tag, task->tag);
    return false;
}

bool contend_for_letter(struct checker *checker, const struct stream *stream, uint32_t line_index)
{
    struct line *line = &checker->lines.items[line_index];
    if (!knows(checker, stream, line->last_take))
        report_timing(checker, line->last_take, stream->now,
                      "two streams take from one mailbox, with one tag, in no fixed order");
    line->last_take = stream->now;
    return letter_fits(checker, stream, line_index);
}

void replay_take(struct checker *checker, struct stream *stream, uint32_t line_index)
{
    struct line *line = &checker->lines.items[line_index];
    struct mailbox *mailbox = mailbox_of(checker, line_index);
    const uint32_t taken = line->first;
    struct letter *letter = &checker->letters.items[taken];
    const bool fits = contend_for_letter(checker, stream, line_index);
    learn_stamp(checker, stream, &letter->stamp);
    replay_move(checker, stream, fits ? letter : NULL);

    line->taken++;
    line->first = letter->next;
    clear_up_to(checker, mailbox, letter->number);
    wake_streams(checker, &mailbox->waiters); /* a send may have waited for this */
    clock_release(&checker->clocks, letter->stamp.clock);
    heap_free(letter->pieces);
    letter->next = checker->spare_letters;
    checker->spare_letters = taken;
}

void check_leftover_posts(struct checker *checker)
{
    for (uint32_t line = 1; line < checker->lines.count; line++) {
        const uint32_t first = checker->lines.items[line].first;
        if (first && mailbox_of(checker, line)->lane == ANAX_LANE_COLLECTIVE)
            finding_say(
                checker,
                finding_start(checker, ANAX_FINDING_MISMATCH, 0,
                              checker->letters.items[first].stamp.moment, (struct moment){0}, NULL),
                "nobody takes a post on the collective lane, so the next call would meet it");
    }
}
