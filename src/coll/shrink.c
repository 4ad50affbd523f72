/* Shrinking. The old communicator carries no messages any more, so each rank shows a ballot in its
 * watcher's answers, and reads the ballots of others by inquiry.
 *
 * Each rank follows the lowest one that is not out. When all that are not out follow it, the leader
 * proposes them as members, and they try to start a communicator. That may succeed on some and fail
 * on others, so they keep it only once the leader has seen that all hold it, and names it as the
 * successor on the board. If the leader dies, the next one decides from the same ballots: it cannot
 * overturn a decision, because after one no member lacks the communicator. */
#include "base/clock.h"
#include "base/sized.h"
#include "boot/rendezvous.h"
#include "coll/communicator.h"
#include "engine/wait.h"
#include "transport/watch/watch.h"

#include <anax/recovery.h>
#include <stdlib.h>

#define DEFAULT_SILENCE 5.0
#define LONGEST_PAUSE (4 * MILLISECOND)

enum { MOST_TRIES_WITH_THE_SAME_MEMBERS = 3 };

enum phase { NOT_YET, READY, TRYING, WITHDRAWN };

struct ballot {
    uint32_t phase;
    int32_t leader;
    uint64_t tried; /* the last proposal that it has finished trying */
    uint64_t held;  /* the same if that gave it a communicator, or 0 */
    /* From a leader: */
    uint64_t proposal;
    struct pass pass;
    /* The members of the proposal that it tries or tried last. Who is out of one stays out. */
    unsigned char members[];
};

enum standing { OUT, AWAITED, PRESENT };

struct shrink {
    anax_comm *old, *held;
    struct manners manners; /* the user's */
    struct recipe recipe;   /* with a hook that watches over a try */
    double timeout, silence;
    int min_ranks;
    uint64_t shortest_gap, longest_gap; /* between inquiries of one rank */
    uint64_t start, now;
    uint64_t changed_at;  /* when this rank's ballot last did */
    uint64_t awake_since; /* silence counts only while this rank itself runs */
    bool was_interrupted;
    int futile_tries;
    size_t ballot_bytes;
    struct ballot *own, *seen;
};

static bool is_member(const struct ballot *ballot, int rank)
{
    return ballot->members[rank / 8] >> rank % 8 & 1;
}

static void leave_out(struct ballot *ballot, int rank)
{
    ballot->members[rank / 8] &= (unsigned char)~(1U << rank % 8);
}

static int count_members(const struct ballot *ballot, int below)
{
    int count = 0;
    for (int rank = 0; rank < below; rank++)
        count += is_member(ballot, rank);
    return count;
}

static anax_status show(struct shrink *shrink, enum phase phase)
{
    shrink->own->phase = phase;
    shrink->changed_at = clock_now();
    return watch_show_notice(shrink->old->transport, shrink->own, shrink->ballot_bytes);
}

static anax_status tick(struct shrink *shrink)
{
    const uint64_t now = clock_now();
    if (now > deadline_after(shrink->now, shrink->silence / 2) && shrink->silence > 0 &&
        now > shrink->now + 2 * shrink->longest_gap)
        shrink->awake_since = now;
    shrink->now = now;
    const struct manners *manners = &shrink->manners;
    shrink->was_interrupted |= manners->hook && manners->hook(manners->hook_context);
    return shrink->was_interrupted ? FAIL(ANAX_ERR_ABORTED, "the wait hook interrupted shrinking")
                                   : ANAX_OK;
}

/* News tends to come soon after a change. */
static uint64_t eagerness(const struct shrink *shrink)
{
    const uint64_t quiet = shrink->now - MIN(shrink->changed_at, shrink->now);
    return MIN(MAX(quiet / 2, shrink->shortest_gap), shrink->longest_gap);
}

/* Leaves the ballot of a rank that is present in `seen`. Asks again if that is older than `age`. */
static enum standing look_at(struct shrink *shrink, int rank, uint64_t age)
{
    struct transport *transport = shrink->old->transport;
    if (!is_member(shrink->own, rank))
        return OUT;
    const struct contact contact = watch_inquire(transport, rank, shrink->now - age);
    const uint64_t silent_since = MAX(contact.unanswered_since, shrink->awake_since);
    if (contact.gone_at ||
        (contact.unanswered_since && shrink->now > deadline_after(silent_since, shrink->silence)))
        return OUT;
    watch_read_notice(transport, rank, shrink->seen, shrink->ballot_bytes);
    if (shrink->seen->phase == NOT_YET)
        return contact.heard_at > deadline_after(shrink->start, shrink->timeout) ? OUT : AWAITED;
    return shrink->seen->phase == WITHDRAWN ? OUT : PRESENT;
}

static bool keeps_us_waiting(const struct shrink *shrink, int rank)
{
    const uint64_t since = watch_contact(shrink->old->transport, rank).unanswered_since;
    return since && since + shrink->longest_gap < shrink->now;
}

/* Looks past a silent rank, so that the silences of several pass together. */
static int find_leader(struct shrink *shrink)
{
    int leader = shrink->old->rank;
    for (int rank = 0; rank < shrink->old->rank; rank++) {
        if (look_at(shrink, rank, eagerness(shrink)) == OUT)
            continue;
        leader = MIN(leader, rank);
        if (!keeps_us_waiting(shrink, rank))
            break;
    }
    return leader;
}

static uint64_t successor(const struct shrink *shrink)
{
    return load_acquire(&shrink->old->board->successor);
}

static bool has_dropped_out(struct shrink *shrink, int rank)
{
    return look_at(shrink, rank, shrink->longest_gap) == OUT ||
           (shrink->seen->tried == shrink->own->proposal && !shrink->seen->held);
}

/* Start-up cannot see a member die on its way there. */
static int watch_over_try(void *context)
{
    struct shrink *shrink = context;
    const struct ballot *own = shrink->own;
    if (tick(shrink) != ANAX_OK || successor(shrink))
        return true;
    if (own->leader != shrink->old->rank)
        return has_dropped_out(shrink, own->leader);
    for (int rank = own->leader + 1; rank < shrink->old->size; rank++)
        if (is_member(own, rank) && has_dropped_out(shrink, rank))
            return true;
    return false;
}

static anax_status try_proposal(struct shrink *shrink, const struct ballot *proposed)
{
    struct ballot *own = shrink->own;
    const struct invitation invitation = {.pass = proposed->pass,
                                          .rank = count_members(proposed, shrink->old->rank),
                                          .size = count_members(proposed, shrink->old->size)};
    const bool is_smaller = invitation.size < count_members(own, shrink->old->size);
    shrink->futile_tries = is_smaller ? 0 : shrink->futile_tries;
    anax_comm_destroy(shrink->held);
    shrink->held = NULL;
    own->held = 0;
    own->proposal = proposed->proposal;
    own->pass = proposed->pass;
    memcpy(own->members, proposed->members,
           shrink->ballot_bytes - offsetof(struct ballot, members));
    TRY(show(shrink, TRYING));

    anax_comm *made;
    const anax_status status = communicator_start(&invitation, &shrink->recipe, shrink->old, &made);
    const bool is_due_to_others =
        status == ANAX_ERR_PEER || status == ANAX_ERR_TIMEOUT || status == ANAX_ERR_ABORTED;
    if (status == ANAX_OK) {
        made->manners = shrink->manners;
        shrink->held = made;
        own->held = own->proposal;
    } else if (!is_due_to_others || ++shrink->futile_tries > MOST_TRIES_WITH_THE_SAME_MEMBERS) {
        return status;
    }
    own->tried = own->proposal;
    return show(shrink, READY);
}

static anax_status propose(struct shrink *shrink, struct ballot *proposed)
{
    const int count = count_members(proposed, shrink->old->size);
    if (count < shrink->min_ranks)
        return FAIL(ANAX_ERR_PEER, "fewer than the %d ranks that are needed are left of %d",
                    shrink->min_ranks, shrink->old->size);
    TRY(random_fill(&proposed->proposal, sizeof proposed->proposal));
    proposed->proposal |= 1;
    if (count == 1)
        return try_proposal(shrink, proposed);
    TRY(rendezvous_open_under(&shrink->old->secret, &proposed->pass));
    struct address *address = proposed->pass.addresses;
    *address = shrink->old->address;
    anax_status status = address->family ? rendezvous_listen(&proposed->pass, address) : ANAX_OK;
    if (status == ANAX_OK)
        status = try_proposal(shrink, proposed);
    if (status != ANAX_OK || !shrink->held)
        rendezvous_cancel(&proposed->pass);
    return status;
}

static bool is_own_proposal(const struct shrink *shrink)
{
    const struct ballot *own = shrink->own;
    return own->proposal && count_members(own, shrink->old->rank) == 0;
}

static bool is_ready(const struct shrink *shrink, bool for_own_proposal)
{
    const struct ballot *seen = shrink->seen;
    return seen->phase == READY && seen->leader == shrink->old->rank &&
           (!for_own_proposal || seen->tried == shrink->own->tried);
}

static anax_status lead(struct shrink *shrink, struct ballot *proposed)
{
    const struct ballot *own = shrink->own;
    const bool is_author = is_own_proposal(shrink);
    bool all_are_ready = true, all_hold = own->held != 0;
    memcpy(proposed, own, shrink->ballot_bytes);
    for (int rank = 0; rank < shrink->old->size; rank++) {
        if (rank == shrink->old->rank || !is_member(own, rank))
            continue;
        const enum standing standing =
            rank < shrink->old->rank ? OUT : look_at(shrink, rank, shrink->longest_gap);
        if (standing == OUT) {
            leave_out(proposed, rank);
            all_hold &= !is_author; /* only the author knows that nothing has been decided */
        } else if (standing == PRESENT && is_ready(shrink, is_author)) {
            all_hold &= shrink->seen->held == own->held;
        } else {
            all_are_ready = false;
            look_at(shrink, rank, eagerness(shrink));
        }
    }
    if (!all_are_ready || successor(shrink))
        return ANAX_OK;
    if (!all_hold)
        return propose(shrink, proposed);
    board_name_successor(shrink->old->board, own->held);
    return ANAX_OK;
}

static anax_status left_out(const struct shrink *shrink)
{
    return FAIL(ANAX_ERR_PEER,
                "the other ranks have gone on without rank %d, which was stopped, cut off or late",
                shrink->old->rank);
}

static anax_status follow(struct shrink *shrink, struct ballot *proposed)
{
    const struct ballot *seen = shrink->seen;
    const int leader = shrink->own->leader;
    if (look_at(shrink, leader, eagerness(shrink)) != PRESENT || !seen->proposal ||
        seen->proposal == shrink->own->tried || count_members(seen, leader) > 0)
        return ANAX_OK;
    if (!is_member(seen, shrink->old->rank))
        return left_out(shrink);
    memcpy(proposed, seen, shrink->ballot_bytes);
    return try_proposal(shrink, proposed);
}

/* Ranks that cannot all reach each other may follow different leaders for good. */
static anax_status check_progress(const struct shrink *shrink)
{
    const uint64_t all_have_called = deadline_after(shrink->changed_at, shrink->timeout);
    if (shrink->timeout < 0 || shrink->silence < 0 ||
        shrink->now < deadline_after(all_have_called, shrink->timeout + 2 * shrink->silence + 1))
        return ANAX_OK;
    return FAIL(ANAX_ERR_TIMEOUT,
                "rank %d follows rank %d, but the survivors do not agree; check that they can all "
                "reach each other",
                shrink->old->rank, shrink->own->leader);
}

static anax_status agree(struct shrink *shrink, struct ballot *proposed)
{
    struct ballot *own = shrink->own;
    memset(own->members, 0xff, shrink->ballot_bytes - offsetof(struct ballot, members));
    own->leader = -1;
    while (!successor(shrink)) {
        TRY(tick(shrink));
        const int leader = find_leader(shrink);
        if (leader != own->leader) {
            own->leader = leader;
            TRY(show(shrink, READY));
        }
        TRY(leader == shrink->old->rank ? lead(shrink, proposed) : follow(shrink, proposed));
        TRY(check_progress(shrink));
        const struct timespec pause = to_timespec(MIN(eagerness(shrink), LONGEST_PAUSE));
        nanosleep(&pause, NULL);
    }
    watch_spread(shrink->old->transport);
    return successor(shrink) == own->held ? ANAX_OK : left_out(shrink);
}

static anax_status run(struct shrink *shrink, anax_comm **shrunk, int *old_ranks)
{
    anax_comm *old = shrink->old;
    shrink->ballot_bytes = sizeof(struct ballot) + round_up((size_t)old->size, 64) / 8;
    char *ballots = calloc(3, shrink->ballot_bytes);
    if (!ballots)
        return OUT_OF_MEMORY("shrinking");
    shrink->own = (struct ballot *)ballots;
    shrink->seen = (struct ballot *)(ballots + shrink->ballot_bytes);
    shrink->start = shrink->now = shrink->changed_at = shrink->awake_since = clock_now();
    /* All ranks ask the leader, which must keep up. */
    shrink->shortest_gap = (uint64_t)old->size * 50 * MICROSECOND;
    shrink->longest_gap = MAX(20 * shrink->shortest_gap, 50 * MILLISECOND);
    anax_comm_abort(old, "it is being shrunk");

    struct failure outcome;
    failure_capture(&outcome, agree(shrink, (struct ballot *)(ballots + 2 * shrink->ballot_bytes)));
    if (outcome.status == ANAX_OK) {
        *shrunk = shrink->held;
        for (int rank = 0; old_ranks && rank < old->size; rank++)
            if (is_member(shrink->own, rank))
                *old_ranks++ = rank;
    } else {
        show(shrink, WITHDRAWN);
        anax_comm_destroy(shrink->held);
    }
    free(ballots);
    return failure_raise(&outcome);
}

static anax_status check_options(const anax_comm *comm, const anax_shrink_options *options)
{
    CHECK_SIZED(anax_shrink_options, options);
    TRY(check_timeout(options->timeout));
    TRY(error_in("silence", check_timeout(options->silence)));
    if (options->min_ranks < 0 || options->min_ranks > comm->size)
        return REFUSE("`min_ranks` is %d, but must be 0 to %d", options->min_ranks, comm->size);
    return ANAX_OK;
}

anax_status anax_comm_shrink(anax_comm *comm, const anax_shrink_options *options,
                             anax_comm **shrunk, int *old_ranks)
{
    static const anax_shrink_options defaults = ANAX_SHRINK_OPTIONS_INIT;
    options = options ? options : &defaults;
    TRY(check_comm(comm));
    REQUIRE(shrunk);
    TRY(check_options(comm, options));
    if (comm->is_virtual)
        return FAIL(ANAX_ERR_UNSUPPORTED, "virtual ranks cannot make communicators");

    struct shrink shrink = {
        .old = comm, .silence = options->silence, .min_ranks = options->min_ranks};
    shrink.timeout = options->timeout != 0 ? options->timeout : comm->manners.timeout;
    if (shrink.silence == 0)
        shrink.silence =
            shrink.timeout < 0 ? DEFAULT_SILENCE : MIN(shrink.timeout, DEFAULT_SILENCE);
    TRY(recipe_inherit(comm, options->config, &shrink.recipe));
    shrink.manners = shrink.recipe.manners;
    shrink.recipe.manners.hook = watch_over_try;
    shrink.recipe.manners.hook_context = &shrink;
    if (atomic_exchange(&comm->page->has_begun_to_shrink, true))
        return recipe_finish(&shrink.recipe,
                             FAIL(ANAX_ERR_STATE, "this rank has shrunk the communicator before"));

    struct failure before; /* a success leaves the last error alone */
    failure_capture(&before, ANAX_OK);
    TRY(recipe_finish(&shrink.recipe, run(&shrink, shrunk, old_ranks)));
    return failure_raise(&before);
}
