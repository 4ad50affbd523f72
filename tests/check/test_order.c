/* Each rule of order in the contract: a program that keeps to it passes, and its twin that does not
 * is reported. */
#include "verdicts.h"

#include <string.h>

enum { MOST_RANKS = 3, WINDOW_BYTES = 4096, BYTES = 64 };

/* One rank of a program. */
struct self {
    anax_comm *comm;
    int rank, variant;
    anax_channel *to[MOST_RANKS];
    char *window[MOST_RANKS];
    char *buffer;
    anax_stream *a, *b;
    anax_notify *notify;
    anax_event *event;
};

struct plot {
    void (*act)(const struct self *self);
    int variant;
};

static anax_status play(anax_comm *comm, void *context)
{
    const struct plot *plot = context;
    struct self self = {comm, anax_comm_rank(comm), plot->variant, .buffer = NULL};
    anax_window *window;
    anax_window_create(comm, WINDOW_BYTES, &window);
    for (int rank = 0; rank < anax_comm_size(comm); rank++) {
        anax_channel_get(comm, rank, 0, &self.to[rank]);
        anax_window_address(window, rank, (void **)&self.window[rank]);
    }
    anax_virtual_buffer(comm, 1 << 20, 0, (void **)&self.buffer);
    anax_stream_create(&self.a);
    anax_stream_create(&self.b);
    anax_notify_create(&self.notify);
    anax_event_create(&self.event);
    plot->act(&self);
    anax_stream_destroy(self.a);
    anax_stream_destroy(self.b);
    anax_notify_destroy(self.notify);
    anax_event_destroy(self.event);
    return ANAX_OK;
}

static anax_report *check(int ranks, void (*act)(const struct self *), int variant)
{
    const anax_virtual_job job = {sizeof job, play, &(struct plot){act, variant}, .ranks = ranks};
    anax_report *report;
    assert_int_equal(anax_check_job(&job, NULL, &report), ANAX_OK);
    return report;
}

#define WAIT(channel, index, stream) anax_channel_wait(channel, index, ANAX_DEFAULT_TIMEOUT, stream)

enum { RIGHT, WRONG, THIRD_WAY, FOURTH_WAY };

/* ---- Between ranks ---- */

static void hand_over(const struct self *self)
{
    if (self->rank == 0) {
        anax_write(self->to[1], self->window[1] + 16, self->buffer, BYTES, NULL);
        anax_channel_record(self->to[1], 0, NULL);
        return;
    }
    if (self->variant == RIGHT)
        WAIT(self->to[0], 0, NULL);
    anax_copy(self->buffer, self->window[1] + 32, 16, NULL);
}

static void a_race_names_its_ranks_bytes_and_lines(void **state)
{
    (void)state;
    assert_passes(check(2, hand_over, RIGHT));
    anax_report *report = check(2, hand_over, WRONG);
    const anax_finding *race = anax_report_finding(report, 0);
    assert_null(anax_report_finding(report, 1));
    assert_string_equal(race->memory, "rank 1's window");
    assert_int_equal(race->offset, 32);
    assert_int_equal(race->bytes, 16);
    assert_int_equal(race->witness_count, 2);
    assert_int_equal(race->witnesses[0]->rank + race->witnesses[1]->rank, 1);
    assert_non_null(strstr(race->witnesses[0]->site, "test_order.c:"));
    assert_string_not_equal(race->witnesses[0]->site, race->witnesses[1]->site);
    assert_finds(report, ANAX_FINDING_RACE, "bytes 32 to 47 of rank 1's window");
}

/* Rank 0 writes to rank 1 and tells rank 2, which reads there. */
static void tell_a_third(const struct self *self)
{
    if (self->rank == 0) {
        anax_write(self->to[1], self->window[1], self->buffer, BYTES, NULL);
        if (self->variant == RIGHT)
            anax_channel_flush(self->to[1], NULL);
        if (self->variant >= THIRD_WAY)
            anax_channel_record(self->to[1], 0, NULL);
        anax_channel_record(self->to[2], 0, NULL);
    } else if (self->rank == 1 && self->variant == FOURTH_WAY) {
        WAIT(self->to[0], 0, NULL);
        anax_channel_record(self->to[2], 0, NULL);
    } else if (self->rank == 2) {
        WAIT(self->to[self->variant == FOURTH_WAY], 0, NULL);
        anax_read(self->to[1], self->buffer, self->window[1], BYTES, NULL);
    }
}

static void a_write_lands_only_for_those_who_hear_of_it_from_its_target(void **state)
{
    (void)state;
    assert_passes(check(3, tell_a_third, RIGHT));
    assert_finds(check(3, tell_a_third, WRONG), ANAX_FINDING_RACE, "needs a flush");
    assert_finds(check(3, tell_a_third, THIRD_WAY), ANAX_FINDING_RACE, "needs a flush");
    assert_passes(check(3, tell_a_third, FOURTH_WAY));
}

static void record_from_another_stream(const struct self *self)
{
    if (self->rank == 1) {
        WAIT(self->to[0], 0, NULL);
        anax_copy(self->buffer, self->window[1], BYTES, NULL);
        return;
    }
    anax_write(self->to[1], self->window[1], self->buffer, BYTES, self->a);
    if (self->variant == RIGHT)
        anax_channel_flush(self->to[1], self->a);
    anax_stream_synchronize(self->a);
    anax_channel_record(self->to[1], 0, self->b);
}

static void a_record_covers_only_its_own_stream_s_writes(void **state)
{
    (void)state;
    assert_passes(check(2, record_from_another_stream, RIGHT));
    assert_finds(check(2, record_from_another_stream, WRONG), ANAX_FINDING_RACE, "needs a flush");
}

static void count_records(const struct self *self)
{
    for (size_t i = 0; self->rank == 0 && i < 3; i++)
        anax_write_notify(self->to[1], self->window[1] + i * BYTES, self->buffer, BYTES, 0, NULL);
    if (self->rank == 1) {
        anax_channel_wait_until(self->to[0], 0, self->variant == RIGHT ? 2 : 1, 0, NULL);
        anax_copy(self->buffer, self->window[1], 2 * BYTES, NULL);
    }
}

static void a_wait_for_a_count_orders_no_later_record(void **state)
{
    (void)state;
    assert_passes(check(2, count_records, RIGHT));
    assert_finds(check(2, count_records, WRONG), ANAX_FINDING_RACE, "bytes 64 to 127");
}

static void stray(const struct self *self)
{
    anax_copy(self->window[self->rank], self->buffer, BYTES, NULL);
    anax_copy(self->buffer, self->window[self->rank] + self->variant, BYTES, NULL);
}

static void reads_stay_within_what_was_written(void **state)
{
    (void)state;
    assert_passes(check(1, stray, 0));
    assert_finds(check(1, stray, 1), ANAX_FINDING_UNWRITTEN_READ,
                 "bytes 64 to 64 of rank 0's window");
    assert_finds(check(2, stray, WINDOW_BYTES - 1), ANAX_FINDING_OUT_OF_BOUNDS, "at offset 4095");
}

/* ---- Between streams ---- */

enum link { NO_LINK, BY_NOTIFY, BY_EVENT, BY_SYNCHRONIZE, BY_COLLECTIVES };

static void share_a_buffer(const struct self *self)
{
    anax_declare_store(self->buffer, BYTES, NULL);
    anax_copy(self->buffer + BYTES, self->buffer, BYTES, self->a);
    if (self->variant == BY_NOTIFY) {
        anax_notify_wait(self->notify, 0, self->b);
        anax_notify_record(self->notify, self->a);
    } else if (self->variant == BY_EVENT) {
        anax_event_record(self->event, self->a);
        anax_event_wait(self->event, self->b);
    } else if (self->variant == BY_SYNCHRONIZE) {
        anax_stream_synchronize(self->a);
    } else if (self->variant == BY_COLLECTIVES) {
        anax_barrier(self->comm, self->a);
        anax_barrier(self->comm, self->b);
    }
    anax_copy(self->buffer + 2 * BYTES, self->buffer + BYTES, BYTES, self->b);
}

static void streams_are_ordered_by_notifies_events_and_calls(void **state)
{
    (void)state;
    assert_finds(check(2, share_a_buffer, NO_LINK), ANAX_FINDING_RACE,
                 ", stream 2, task 1 copies 64 bytes");
    for (int link = BY_NOTIFY; link <= BY_COLLECTIVES; link++)
        assert_passes(check(2, share_a_buffer, link));
}

static void reuse_a_buffer(const struct self *self)
{
    anax_allreduce(self->comm, self->buffer, self->buffer + 4096, 16, ANAX_F32, ANAX_SUM, self->a);
    if (self->variant == RIGHT)
        anax_stream_synchronize(self->a);
    anax_declare_store(self->buffer, BYTES, NULL);
    anax_allreduce(self->comm, self->buffer, self->buffer + 4096, 16, ANAX_F32, ANAX_SUM, self->a);
}

static void a_buffer_is_busy_until_its_call_is_done(void **state)
{
    (void)state;
    assert_passes(check(3, reuse_a_buffer, RIGHT));
    assert_finds(check(3, reuse_a_buffer, WRONG), ANAX_FINDING_RACE, "declares that it writes");
}

/* ---- Deadlocks ---- */

static void wait_in_a_ring(const struct self *self)
{
    const bool starts = self->rank == 0 && self->variant == RIGHT;
    if (starts)
        anax_channel_record(self->to[1], 5, NULL);
    WAIT(self->to[(self->rank + 2) % 3], 5, NULL);
    if (!starts)
        anax_channel_record(self->to[(self->rank + 1) % 3], 5, NULL);
}

static void wait_in_vain(const struct self *self)
{
    if (self->rank == 1)
        WAIT(self->to[0], 7, self->variant ? self->a : NULL);
}

static void a_deadlock_shows_its_cycle_or_its_lonely_wait(void **state)
{
    (void)state;
    assert_passes(check(3, wait_in_a_ring, RIGHT));
    anax_report *report = check(3, wait_in_a_ring, WRONG);
    assert_null(anax_report_finding(report, 1));
    for (int i = 0; i < 3; i++)
        assert_int_equal(anax_report_finding(report, 0)->witnesses[i]->rank, (3 - i) % 3);
    assert_finds(report, ANAX_FINDING_DEADLOCK, "3 streams each wait for the next");
    assert_finds(check(2, wait_in_vain, 0), ANAX_FINDING_DEADLOCK, "rank 0 never does");
    assert_finds(check(2, wait_in_vain, 1), ANAX_FINDING_DEADLOCK,
                 "waits for notify 7 from rank 0");
}

static void send_first(const struct self *self)
{
    anax_send(self->comm, self->buffer, 4, ANAX_U8, !self->rank,
              self->variant == RIGHT ? self->a : NULL);
    anax_recv(self->comm, self->buffer + 4, 4, ANAX_U8, !self->rank, NULL);
}

static void receive_more(const struct self *self)
{
    if (self->rank == 0)
        anax_send(self->comm, self->buffer, 4, ANAX_U8, 1, NULL);
    else if (self->variant == WRONG)
        anax_recv(self->comm, self->buffer, 8, ANAX_U8, 0, NULL);
}

static void even_a_short_send_waits_for_its_receive(void **state)
{
    (void)state;
    assert_passes(check(2, send_first, RIGHT));
    assert_finds(check(2, send_first, WRONG), ANAX_FINDING_DEADLOCK,
                 "a send may wait for its receive");
    assert_finds(check(2, receive_more, THIRD_WAY), ANAX_FINDING_DEADLOCK, "rank 1 never does");
    assert_finds(check(2, receive_more, WRONG), ANAX_FINDING_MISMATCH,
                 "4 bytes meets a receiver that expects 8");
}

/* A negative variant counts posts of the largest size. */
static void post_before_taking(const struct self *self)
{
    const size_t bytes = self->variant < 0 ? anax_post_limit(self->comm) : 8;
    const int posts = self->variant < 0 ? -self->variant : self->variant;
    for (int i = 0; i < posts; i++)
        anax_post(self->to[!self->rank], NULL, self->buffer, bytes, NULL);
    for (int i = 0; i < posts; i++)
        anax_take(self->to[!self->rank], NULL, self->buffer, bytes, NULL);
}

static void pass_over_a_full_mailbox(const struct self *self)
{
    enum { POSTS = 3 * ANAX_MAILBOX_DEPTH };
    for (uint64_t i = 0; self->rank == 0 && i <= POSTS; i++)
        anax_post(self->to[1], &((anax_envelope){i == POSTS, 0}), NULL, 0, NULL);
    for (uint64_t i = 0; self->rank == 1 && i <= POSTS; i++)
        anax_take(self->to[0], &((anax_envelope){i == 0, 0}), NULL, 0, NULL);
}

static void a_mailbox_has_only_the_room_that_is_promised(void **state)
{
    (void)state;
    assert_passes(check(2, post_before_taking, ANAX_MAILBOX_DEPTH));
    assert_finds(check(2, post_before_taking, ANAX_MAILBOX_DEPTH + 1), ANAX_FINDING_DEADLOCK,
                 "cycle");
    assert_passes(check(2, post_before_taking, -3));
    assert_finds(check(2, post_before_taking, -4), ANAX_FINDING_DEADLOCK,
                 "three of the largest size");
    assert_passes(check(2, pass_over_a_full_mailbox, 0));
}

static void call_differently(const struct self *self)
{
    anax_allreduce(self->comm, self->buffer, self->buffer, 4 + (size_t)self->rank, ANAX_F32,
                   ANAX_SUM, NULL);
}

static void skip_a_call(const struct self *self)
{
    if (self->rank == 0)
        anax_broadcast(self->comm, self->buffer, 4, ANAX_F32, 0, NULL);
}

static void all_ranks_make_the_same_calls(void **state)
{
    (void)state;
    assert_finds(check(2, call_differently, 0), ANAX_FINDING_MISMATCH, "5 f32");
    assert_finds(check(2, skip_a_call, 0), ANAX_FINDING_MISMATCH, "nobody takes a post");
}

/* ---- Timing ---- */

enum contest { TWO_RECORDERS, TWO_WAITERS, TWO_POSTERS, TWO_TAGS, TWO_TAGS_AND_NO_ROOM, TWO_SENDS };

static void compete(const struct self *self)
{
    anax_stream *const streams[] = {self->a, self->b};
    const int repeats = self->variant == TWO_TAGS_AND_NO_ROOM ? ANAX_MAILBOX_DEPTH : 1;
    for (int i = 0; i < 2 * repeats; i++) {
        anax_stream *stream = streams[i % 2];
        const anax_envelope envelope = {self->variant == TWO_POSTERS ? 0 : (uint64_t)i % 2, 0};
        if (self->variant <= TWO_WAITERS && self->rank == 0)
            anax_channel_record(self->to[1], 0, self->variant == TWO_RECORDERS ? stream : NULL);
        else if (self->variant <= TWO_WAITERS)
            WAIT(self->to[0], 0, self->variant == TWO_WAITERS ? stream : NULL);
        else if (self->variant == TWO_SENDS && self->rank == 0)
            anax_send(self->comm, self->buffer, 4 + (size_t)i, ANAX_U8, 1, stream);
        else if (self->variant == TWO_SENDS)
            anax_recv(self->comm, self->buffer, 4 + (size_t)i, ANAX_U8, 0, streams[!(i % 2)]);
        else if (self->rank == 0)
            anax_post(self->to[1], &envelope, NULL, 0, stream);
        else
            anax_take(self->to[0], &envelope, NULL, 0, NULL);
    }
}

static void where_timing_decides_there_is_no_pass(void **state)
{
    (void)state;
    assert_doubts(check(2, compete, TWO_RECORDERS), ANAX_FINDING_TIMING, "record one notify");
    assert_doubts(check(2, compete, TWO_WAITERS), ANAX_FINDING_TIMING, "wait for one notify");
    assert_doubts(check(2, compete, TWO_POSTERS), ANAX_FINDING_TIMING, "post to one mailbox");
    assert_doubts(check(2, compete, TWO_TAGS_AND_NO_ROOM), ANAX_FINDING_TIMING, "may fill up");
    assert_passes(check(2, compete, TWO_TAGS));
    assert_passes(check(2, compete, TWO_SENDS));
}

/* ---- One-bit notifies ---- */

enum { ONE_BIT = 8 };

static void signal_twice(const struct self *self)
{
    const int variant = self->variant % ONE_BIT;
    if (self->variant >= ONE_BIT)
        anax_declare_traits(ANAX_ONE_BIT_NOTIFIES);
    for (int i = 0; i < 2; i++) {
        if (self->rank == 0)
            anax_channel_record(self->to[1], 0, NULL);
        else
            WAIT(self->to[0], 0, NULL);
        if (variant != WRONG && self->rank == 1)
            anax_channel_record(self->to[0], 1, NULL);
        else if (variant == RIGHT || (variant == THIRD_WAY && i == 0))
            WAIT(self->to[1], 1, NULL);
    }
    anax_allreduce(self->comm, self->buffer, self->buffer, 1 << 18, ANAX_F32, ANAX_SUM, NULL);
}

static void one_bit_notifies_must_alternate(void **state)
{
    (void)state;
    assert_passes(check(2, signal_twice, RIGHT + ONE_BIT));
    assert_passes(check(2, signal_twice, WRONG));
    assert_passes(check(2, signal_twice, THIRD_WAY));
    assert_finds(check(2, signal_twice, WRONG + ONE_BIT), ANAX_FINDING_NOTIFY_LOST,
                 "records notify 0 of rank 1");
    assert_finds(check(2, signal_twice, THIRD_WAY + ONE_BIT), ANAX_FINDING_NOTIFY_LEFT_SET,
                 "records notify 1 of rank 0");
}

/* ---- Anax's own messages ---- */

/* Bits 0 and 1 of the variant say which buffers are shareable, and the rest give the size. */
static void exchange_with_all(const struct self *self)
{
    const size_t bytes = (size_t)self->variant / 4, all = MOST_RANKS * bytes;
    anax_message messages[2 * MOST_RANKS];
    char *out, *in;
    anax_virtual_buffer(self->comm, all, self->variant & 1, (void **)&out);
    anax_virtual_buffer(self->comm, all, self->variant & 2, (void **)&in);
    for (int peer = 0; peer < MOST_RANKS; peer++) {
        messages[2 * peer] =
            (anax_message){ANAX_SEND, ANAX_U8, out + (size_t)peer * bytes, bytes, peer, 3};
        messages[2 * peer + 1] =
            (anax_message){ANAX_RECV, ANAX_U8, in + (size_t)peer * bytes, bytes, peer, 3};
    }
    for (int round = 0; round < 2; round++) {
        anax_declare_store(out, all, NULL);
        anax_send_recv_batch(self->comm, messages, 2 * MOST_RANKS, NULL);
        anax_declare_store(in, all, NULL);
    }
}

static void send_and_receive_pass_on_every_path(void **state)
{
    (void)state;
    for (int bytes = 4096; bytes <= 1 << 22; bytes *= 2)
        for (int variant = 4 * bytes; variant < 4 * (bytes + 2); variant++)
            assert_passes(check(MOST_RANKS, exchange_with_all, variant));
}

static void wait_at_an_odd_site(const struct self *self)
{
    anax_channel_wait_at(self->to[0], 0, ANAX_DEFAULT_TIMEOUT, NULL,
                         "\xc3\xa9 \xf0\x9f\x90\x9d \xff \x1b \xc2\x9b \xed\xa0\x80 \xe2\x82");
}

static void a_report_is_printable_text_whatever_a_site_holds(void **state)
{
    (void)state;
    assert_finds(check(1, wait_at_an_odd_site, RIGHT), ANAX_FINDING_DEADLOCK,
                 "at \xc3\xa9 \xf0\x9f\x90\x9d ? ? ?? ??? ??\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_names_its_ranks_bytes_and_lines),
        cmocka_unit_test(a_write_lands_only_for_those_who_hear_of_it_from_its_target),
        cmocka_unit_test(a_record_covers_only_its_own_stream_s_writes),
        cmocka_unit_test(a_wait_for_a_count_orders_no_later_record),
        cmocka_unit_test(reads_stay_within_what_was_written),
        cmocka_unit_test(streams_are_ordered_by_notifies_events_and_calls),
        cmocka_unit_test(a_buffer_is_busy_until_its_call_is_done),
        cmocka_unit_test(a_deadlock_shows_its_cycle_or_its_lonely_wait),
        cmocka_unit_test(even_a_short_send_waits_for_its_receive),
        cmocka_unit_test(a_mailbox_has_only_the_room_that_is_promised),
        cmocka_unit_test(all_ranks_make_the_same_calls),
        cmocka_unit_test(where_timing_decides_there_is_no_pass),
        cmocka_unit_test(one_bit_notifies_must_alternate),
        cmocka_unit_test(send_and_receive_pass_on_every_path),
        cmocka_unit_test(a_report_is_printable_text_whatever_a_site_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
