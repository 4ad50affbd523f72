#include "boot/rendezvous.h"

#include "base/log.h"
#include "base/text.h"
#include "boot/connection.h"
#include "boot/desk.h"
#include "boot/listener.h"

#include <stdlib.h>
#include <sys/resource.h>

/* Descriptors that the root's process needs beside those of its guests. */
enum { SPARE_DESCRIPTORS = 16 };

struct guest {
    struct visitor *visitor; /* whose note leads back here */
    bool has_card;           /* in this round */
    bool is_at_root;
    bool was_told; /* of the failure */
};

/* One start-up. It is all zeros until a rank has come. */
struct party {
    int size;
    int cards, rounds, told;
    struct guest *guests, *guest_at_root;
    size_t card_bytes;
    struct packet *table;
    struct arrivals arrivals;
    struct venue venue;
    struct failure failure;
};

struct rendezvous {
    struct desk desk;
    bool is_kept;
    struct listener *listeners[MOST_ADDRESSES];
    struct party party;
    struct failure ended; /* fails every start-up from now on */
};

static struct rendezvous *rendezvous_of(struct desk *desk)
{
    return CONTAINER_OF(desk, struct rendezvous, desk);
}

static void part_from(struct guest *guest)
{
    if (guest->visitor)
        *visitor_note(guest->visitor) = NULL;
    guest->visitor = NULL;
}

static void party_clear(struct party *party)
{
    for (int rank = 0; rank < party->size; rank++)
        part_from(&party->guests[rank]);
    packet_release(party->table);
    free(party->guests);
    *party = (struct party){0};
}

static void close_locked(struct rendezvous *rendezvous)
{
    party_clear(&rendezvous->party);
    desk_close(&rendezvous->desk);
    for (int i = 0; i < MOST_ADDRESSES; i++)
        listener_release(rendezvous->listeners[i]);
    free(rendezvous);
}

static void finish(struct rendezvous *rendezvous)
{
    if (rendezvous->is_kept) {
        party_clear(&rendezvous->party);
    } else {
        close_locked(rendezvous);
        service_release_locked();
    }
}

/* Ranks in this process hear last, because they may end it as soon as they do. Releases `packet`.
 */
static void tell_all(const struct party *party, struct packet *packet)
{
    for (int at_root = 0; at_root <= 1; at_root++)
        for (int rank = 0; rank < party->size; rank++)
            if (party->guests[rank].visitor && party->guests[rank].is_at_root == at_root)
                visitor_send(party->guests[rank].visitor, packet);
    packet_release(packet);
}

static void count_as_told(struct party *party, int rank)
{
    if (rank >= party->size || party->guests[rank].was_told)
        return;
    party->guests[rank].was_told = true;
    party->told++;
}

/* For the reason in the last error. */
static void announce_failure(struct party *party, anax_status status)
{
    failure_capture(&party->failure, status);
    tell_all(party, packet_of(FRAME_FAILURE, &party->failure, sizeof party->failure));
    for (int rank = 0; rank < party->size; rank++) {
        if (party->guests[rank].visitor)
            count_as_told(party, rank);
        part_from(&party->guests[rank]);
    }
}

/* Latecomers must hear the cause too, so a failed start-up lasts until every rank has. */
static void finish_if_all_know(struct rendezvous *rendezvous)
{
    if (rendezvous->party.told == rendezvous->party.size)
        finish(rendezvous);
}

static void fail(struct rendezvous *rendezvous, anax_status status)
{
    announce_failure(&rendezvous->party, status);
    finish_if_all_know(rendezvous);
}

static int rank_of(const struct party *party, struct visitor *visitor)
{
    const struct guest *guest = *visitor_note(visitor);
    return guest ? (int)(guest - party->guests) : -1;
}

/* The usual soft limit, of 1,024, is there for programs that use select(). It is raised only where
 * a job would come near it. */
static anax_status allow_descriptors_for(int size)
{
    struct rlimit limit;
    const rlim_t guests = (rlim_t)size;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || guests <= limit.rlim_cur / 2)
        return ANAX_OK;
    limit.rlim_cur = MIN(limit.rlim_cur + guests, limit.rlim_max);
    if (guests + SPARE_DESCRIPTORS > limit.rlim_cur)
        return FAIL(ANAX_ERR_SYSTEM,
                    "the process at which ranks meet needs a descriptor for each of %d ranks, but "
                    "may have %llu in all; raise its limit (ulimit -n)",
                    size, (unsigned long long)limit.rlim_cur);
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0)
        LOG(LOG_INFO, "raised the limit on descriptors to %llu, for %d ranks to meet here",
            (unsigned long long)limit.rlim_cur, size);
    return ANAX_OK;
}

static anax_status party_begin(struct party *party, int size)
{
    party->guests = calloc((size_t)size, sizeof *party->guests);
    if (!party->guests)
        return OUT_OF_MEMORY("the table of ranks");
    party->size = size;
    return allow_descriptors_for(size);
}

static anax_status check_card(const struct party *party, struct visitor *visitor,
                              const struct card_header *header, size_t card_bytes)
{
    if (header->size != party->size) {
        int other = 0;
        while (other < party->size - 1 && !party->guests[other].visitor)
            other++;
        return FAIL(ANAX_ERR_MISMATCH, "rank %d gives the size as %d, but rank %d gives it as %d",
                    header->rank, header->size, other, party->size);
    }
    const struct guest *guest = &party->guests[header->rank], *known = *visitor_note(visitor);
    if (guest->has_card || (guest->visitor && guest->visitor != visitor))
        return FAIL(ANAX_ERR_MISMATCH, "two callers both claim rank %d; give each its own",
                    header->rank);
    if ((known && known != guest) || (party->cards && card_bytes != party->card_bytes))
        return FAIL(ANAX_ERR_MISMATCH, "rank %d runs another version of Anax", header->rank);
    return ANAX_OK;
}

/* If the root dies, nobody is left to say which rank that was. So all learn it beforehand. */
static void welcome(struct party *party, struct visitor *visitor, const struct card_header *header)
{
    struct guest *guest = &party->guests[header->rank];
    *guest = (struct guest){.visitor = visitor, .is_at_root = header->is_at_root};
    *visitor_note(visitor) = guest;
    arrivals_note(&party->arrivals, visitor_socket(visitor), header->families);
    if (party->guest_at_root) {
        const int32_t rank = (int32_t)(party->guest_at_root - party->guests);
        visitor_reply(visitor, FRAME_ROOT, &rank, sizeof rank, -1);
    } else if (guest->is_at_root) {
        party->guest_at_root = guest;
        tell_all(party, packet_of(FRAME_ROOT, &header->rank, sizeof header->rank));
    }
}

static anax_status file_card(struct party *party, struct visitor *visitor,
                             const struct card_header *header, size_t card_bytes)
{
    if (party->size == 0)
        TRY(party_begin(party, header->size));
    TRY(check_card(party, visitor, header, card_bytes));
    if (party->cards == 0) {
        party->card_bytes = card_bytes;
        party->table =
            packet_create(FRAME_TABLE, sizeof party->venue + (size_t)party->size * card_bytes);
        if (!party->table)
            return OUT_OF_MEMORY("the table of ranks");
    }
    memcpy(packet_body(party->table) + sizeof party->venue + (size_t)header->rank * card_bytes,
           header + 1, card_bytes);
    if (!party->guests[header->rank].visitor)
        welcome(party, visitor, header);
    party->guests[header->rank].has_card = true;
    party->cards++;
    return ANAX_OK;
}

static void end_round(struct party *party)
{
    if (party->rounds++ == 0)
        party->venue = arrivals_settle(&party->arrivals);
    memcpy(packet_body(party->table), &party->venue, sizeof party->venue);
    tell_all(party, party->table);
    party->table = NULL;
    party->cards = 0;
    for (int rank = 0; rank < party->size; rank++)
        party->guests[rank].has_card = false;
}

static bool is_well_formed(const struct card_header *header)
{
    return header->size <= MOST_RANKS && header->rank >= 0 && header->rank < header->size;
}

static void on_card(struct rendezvous *rendezvous, struct visitor *visitor,
                    const struct card_header *header, size_t card_bytes)
{
    struct party *party = &rendezvous->party;
    if (!is_well_formed(header))
        return;
    if (rendezvous->ended.status) {
        visitor_reply(visitor, FRAME_FAILURE, &rendezvous->ended, sizeof rendezvous->ended, -1);
        return;
    }
    const anax_status status =
        party->failure.status ? ANAX_OK : file_card(party, visitor, header, card_bytes);
    if (status != ANAX_OK)
        announce_failure(party, status);
    if (party->failure.status) {
        visitor_reply(visitor, FRAME_FAILURE, &party->failure, sizeof party->failure, -1);
        count_as_told(party, header->rank);
        finish_if_all_know(rendezvous);
    } else if (party->cards == party->size) {
        end_round(party);
        if (header->is_last)
            finish(rendezvous);
    }
}

static bool is_missing(const void *context, int rank)
{
    return !((const struct party *)context)->guests[rank].has_card;
}

/* Sets the last error to what all ranks are to hear of one that gives up. */
static anax_status account_for(const struct party *party, int rank, const struct failure *failure)
{
    const anax_status status = failure_raise(failure);
    if (status == ANAX_ERR_TIMEOUT && rank < party->size && party->guests[rank].has_card) {
        struct text missing = {0};
        text_add_ranks(&missing, party->size, is_missing, party);
        return FAIL(status, "start-up timed out on rank %d: %s of %d %s, or raise ANAX_TIMEOUT",
                    rank, missing.chars, party->size,
                    party->rounds ? "came but did not go on; look for a stopped process or a "
                                    "blocked network"
                                  : "did not arrive; check that every rank was started and has the "
                                    "same id");
    }
    const bool is_shared = status >= ANAX_ERR_MISMATCH && status <= ANAX_ERR_ABORTED;
    return FAIL(is_shared ? status : ANAX_ERR_PEER, "rank %d could not start: %s", rank,
                anax_last_error());
}

static void on_excuse(struct rendezvous *rendezvous, struct visitor *visitor,
                      const struct excuse *excuse)
{
    struct party *party = &rendezvous->party;
    if (is_well_formed(&excuse->header) && !rendezvous->ended.status) {
        if (party->size == 0)
            party_begin(party, excuse->header.size); /* the excuse is the better reason */
        count_as_told(party, excuse->header.rank);
        if (!party->failure.status)
            announce_failure(party, account_for(party, excuse->header.rank, &excuse->failure));
        visitor_reply(visitor, FRAME_FAILURE, &party->failure, sizeof party->failure, -1);
        finish_if_all_know(rendezvous);
    }
}

static void on_frame(struct desk *desk, struct visitor *visitor, uint32_t kind, const void *body,
                     size_t bytes)
{
    struct rendezvous *rendezvous = rendezvous_of(desk);
    const int rank = rank_of(&rendezvous->party, visitor);
    if (kind == FRAME_CARD && bytes >= sizeof(struct card_header))
        on_card(rendezvous, visitor, body, bytes - sizeof(struct card_header));
    else if (kind == FRAME_FAILURE && bytes == sizeof(struct failure) && rank >= 0)
        fail(rendezvous, account_for(&rendezvous->party, rank, body));
    else if (kind == FRAME_EXCUSE && bytes == sizeof(struct excuse))
        on_excuse(rendezvous, visitor, body);
}

static void on_leave(struct desk *desk, struct visitor *visitor)
{
    struct rendezvous *rendezvous = rendezvous_of(desk);
    const int rank = rank_of(&rendezvous->party, visitor);
    if (rank < 0)
        return;
    part_from(&rendezvous->party.guests[rank]);
    count_as_told(&rendezvous->party, rank);
    fail(rendezvous, FAIL(ANAX_ERR_PEER, "rank %d died during start-up; see its output", rank));
}

static void on_trouble(struct desk *desk, anax_status status)
{
    struct rendezvous *rendezvous = rendezvous_of(desk);
    if (rendezvous->party.size && !rendezvous->party.failure.status)
        fail(rendezvous, FAIL(status, "the process at which ranks meet %s", anax_last_error()));
}

static anax_status open_desk(struct pass *pass, struct rendezvous **kept)
{
    TRY(service_acquire(&pass->service));
    struct rendezvous *rendezvous = calloc(1, sizeof *rendezvous);
    if (!rendezvous) {
        service_release();
        return OUT_OF_MEMORY("an id");
    }
    rendezvous->desk = (struct desk){
        .pass = *pass, .on_frame = on_frame, .on_leave = on_leave, .on_trouble = on_trouble};
    rendezvous->is_kept = kept != NULL;
    if (kept)
        *kept = rendezvous;
    process_lock(LOCK_SERVICE);
    const bool is_taken = desk_find(&pass->desk) != NULL;
    if (!is_taken)
        desk_open(&rendezvous->desk);
    process_unlock(LOCK_SERVICE);
    if (!is_taken)
        return ANAX_OK;
    free(rendezvous);
    service_release();
    return FAIL(ANAX_ERR_MISMATCH, "two callers both claim rank 0; give each its own");
}

anax_status rendezvous_open(struct pass *pass, struct rendezvous **kept)
{
    *pass = (struct pass){0};
    TRY(random_fill(&pass->desk, sizeof pass->desk));
    TRY(random_fill(&pass->secret, sizeof pass->secret));
    return open_desk(pass, kept);
}

anax_status rendezvous_open_as(struct pass *pass)
{
    return open_desk(pass, NULL);
}

anax_status rendezvous_open_under(const struct secret *parent, struct pass *pass)
{
    *pass = (struct pass){0};
    TRY(random_fill(&pass->desk, sizeof pass->desk));
    pass_derive_secret(pass, parent);
    const anax_status status = open_desk(pass, NULL);
    pass->secret = (struct secret){0};
    return status;
}

static anax_status listen_locked(struct desk *desk, struct address *address)
{
    for (int i = 0; desk && i < MOST_ADDRESSES; i++)
        if (!rendezvous_of(desk)->listeners[i])
            return listener_acquire(address, &rendezvous_of(desk)->listeners[i]);
    return FAIL(ANAX_ERR_STATE, "the place at which ranks meet takes no further address");
}

anax_status rendezvous_listen(const struct pass *pass, struct address *address)
{
    process_lock(LOCK_SERVICE);
    const anax_status status = listen_locked(desk_find(&pass->desk), address);
    process_unlock(LOCK_SERVICE);
    return status;
}

bool rendezvous_is_open(const struct pass *pass)
{
    process_lock(LOCK_SERVICE);
    const bool is_open = desk_find(&pass->desk) != NULL;
    process_unlock(LOCK_SERVICE);
    return is_open;
}

/* Ranks that wait must not take the hang-up for a death. */
static void cancel_locked(struct rendezvous *rendezvous)
{
    const struct failure failure = {
        ANAX_ERR_PEER, "the process that made the id (rank 0 or the launcher, usually) gave it up "
                       "before all ranks had joined"};
    tell_all(&rendezvous->party, packet_of(FRAME_FAILURE, &failure, sizeof failure));
    close_locked(rendezvous);
}

void rendezvous_cancel(const struct pass *pass)
{
    process_lock(LOCK_SERVICE);
    struct desk *desk = desk_find(&pass->desk);
    if (desk)
        cancel_locked(rendezvous_of(desk));
    process_unlock(LOCK_SERVICE);
    if (desk)
        service_release();
}

void rendezvous_close(struct rendezvous *rendezvous)
{
    const struct pass pass = rendezvous->desk.pass;
    rendezvous_cancel(&pass);
}

void rendezvous_rank_ended(struct rendezvous *rendezvous, int rank, const char *how)
{
    process_lock(LOCK_SERVICE);
    if (!rendezvous->ended.status) {
        failure_capture(&rendezvous->ended,
                        FAIL(ANAX_ERR_PEER, "rank %d %s before start-up was complete", rank, how));
        if (!rendezvous->party.failure.status)
            fail(rendezvous, ANAX_ERR_PEER);
    }
    process_unlock(LOCK_SERVICE);
}
