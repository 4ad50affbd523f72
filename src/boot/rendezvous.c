#include "boot/rendezvous.h"

#include "base/text.h"
#include "boot/desk.h"
#include "boot/service.h"

#include <stdlib.h>

struct guest {
    struct visitor *visitor;
    bool has_card; /* in this round */
    bool is_at_root;
    bool was_told; /* of the failure */
};

struct rendezvous {
    struct desk desk;
    bool is_kept;
    int size; /* 0 until a rank has come */
    int cards;
    size_t card_bytes;
    char *table;
    struct failure failure; /* of this start-up */
    struct failure ended;   /* of every start-up from now on */
    struct guest guests[MOST_RANKS];
};

static struct rendezvous *rendezvous_of(struct desk *desk)
{
    return CONTAINER_OF(desk, struct rendezvous, desk);
}

static void close_locked(struct rendezvous *rendezvous)
{
    desk_close(&rendezvous->desk);
    free(rendezvous->table);
    free(rendezvous);
}

static void finish(struct rendezvous *rendezvous)
{
    if (!rendezvous->is_kept) {
        close_locked(rendezvous);
        service_release_locked();
        return;
    }
    rendezvous->size = rendezvous->cards = 0;
    rendezvous->failure.status = ANAX_OK;
    memset(rendezvous->guests, 0, sizeof rendezvous->guests);
}

/* Ranks in this process hear last, because they may end it as soon as they do. */
static void tell_all(struct rendezvous *rendezvous, uint32_t kind, const void *body, size_t bytes)
{
    for (int at_root = 0; at_root <= 1; at_root++)
        for (const struct guest *guest = rendezvous->guests;
             guest < rendezvous->guests + rendezvous->size; guest++)
            if (guest->visitor && guest->is_at_root == at_root)
                visitor_reply(guest->visitor, kind, body, bytes, -1);
}

/* Latecomers must hear the cause too, so a failed start-up lasts until every rank has. */
static void spread_failure(struct rendezvous *rendezvous)
{
    tell_all(rendezvous, FRAME_FAILURE, &rendezvous->failure, sizeof rendezvous->failure);
    int told = 0;
    for (int rank = 0; rank < rendezvous->size; rank++) {
        struct guest *guest = &rendezvous->guests[rank];
        guest->was_told |= guest->visitor != NULL;
        guest->visitor = NULL;
        told += guest->was_told;
    }
    if (told == rendezvous->size)
        finish(rendezvous);
}

/* For the reason in the last error. */
static void fail(struct rendezvous *rendezvous, anax_status status)
{
    failure_capture(&rendezvous->failure, status);
    spread_failure(rendezvous);
}

static int rank_of(const struct rendezvous *rendezvous, const struct visitor *visitor)
{
    for (int rank = 0; rank < rendezvous->size; rank++)
        if (rendezvous->guests[rank].visitor == visitor)
            return rank;
    return -1;
}

static anax_status check_card(const struct rendezvous *rendezvous, const struct visitor *visitor,
                              const struct card_header *header, size_t card_bytes)
{
    const struct guest *guest = &rendezvous->guests[header->rank];
    if (header->size != rendezvous->size) {
        int other = 0;
        while (other < rendezvous->size - 1 && !rendezvous->guests[other].visitor)
            other++;
        return FAIL(ANAX_ERR_MISMATCH, "rank %d gives the size as %d, but rank %d gives it as %d",
                    header->rank, header->size, other, rendezvous->size);
    }
    if (guest->has_card || (guest->visitor && guest->visitor != visitor))
        return FAIL(ANAX_ERR_MISMATCH, "two callers both claim rank %d; give each its own",
                    header->rank);
    if (rendezvous->cards && card_bytes != rendezvous->card_bytes)
        return FAIL(ANAX_ERR_MISMATCH, "rank %d runs another version of Anax", header->rank);
    return ANAX_OK;
}

static anax_status file_card(struct rendezvous *rendezvous, struct visitor *visitor,
                             const struct card_header *header, size_t card_bytes)
{
    TRY(check_card(rendezvous, visitor, header, card_bytes));
    if (rendezvous->cards == 0) {
        free(rendezvous->table);
        rendezvous->card_bytes = card_bytes;
        rendezvous->table = malloc((size_t)rendezvous->size * card_bytes + 1);
        if (!rendezvous->table)
            return OUT_OF_MEMORY("the table of ranks");
    }
    memcpy(rendezvous->table + (size_t)header->rank * card_bytes, header + 1, card_bytes);
    rendezvous->guests[header->rank] = (struct guest){visitor, true, header->is_at_root, false};
    rendezvous->cards++;
    return ANAX_OK;
}

static void end_round(struct rendezvous *rendezvous, bool is_last)
{
    tell_all(rendezvous, FRAME_TABLE, rendezvous->table,
             (size_t)rendezvous->size * rendezvous->card_bytes);
    rendezvous->cards = 0;
    for (int rank = 0; rank < rendezvous->size; rank++)
        rendezvous->guests[rank].has_card = false;
    if (is_last)
        finish(rendezvous);
}

static bool is_well_formed(const struct card_header *header)
{
    return header->size >= 1 && header->size <= MOST_RANKS && (unsigned)header->rank < MOST_RANKS;
}

static void on_card(struct rendezvous *rendezvous, struct visitor *visitor,
                    const struct card_header *header, size_t card_bytes)
{
    if (!is_well_formed(header))
        return;
    if (rendezvous->ended.status) {
        visitor_reply(visitor, FRAME_FAILURE, &rendezvous->ended, sizeof rendezvous->ended, -1);
        return;
    }
    if (rendezvous->size == 0)
        rendezvous->size = header->size;
    if (!rendezvous->failure.status)
        failure_capture(&rendezvous->failure, file_card(rendezvous, visitor, header, card_bytes));
    if (rendezvous->failure.status) {
        visitor_reply(visitor, FRAME_FAILURE, &rendezvous->failure, sizeof rendezvous->failure, -1);
        rendezvous->guests[header->rank].was_told = true;
        spread_failure(rendezvous);
    } else if (rendezvous->cards == rendezvous->size) {
        end_round(rendezvous, header->is_last);
    }
}

static bool is_missing(const void *context, int rank)
{
    return !((const struct rendezvous *)context)->guests[rank].has_card;
}

static void on_giving_up(struct rendezvous *rendezvous, int rank, const struct failure *failure)
{
    struct text missing = {0};
    const anax_status status = failure_raise(failure);
    if (status == ANAX_ERR_TIMEOUT && rendezvous->guests[rank].has_card) {
        text_add_ranks(&missing, rendezvous->size, is_missing, rendezvous);
        fail(rendezvous, FAIL(status,
                              "start-up timed out on rank %d: %s of %d did not arrive; check that "
                              "every rank was started and has the same id, or raise ANAX_TIMEOUT",
                              rank, missing.chars, rendezvous->size));
    } else {
        const bool is_shared = status >= ANAX_ERR_MISMATCH && status <= ANAX_ERR_ABORTED;
        fail(rendezvous, FAIL(is_shared ? status : ANAX_ERR_PEER, "rank %d could not start: %s",
                              rank, anax_last_error()));
    }
}

static void on_excuse(struct rendezvous *rendezvous, const struct excuse *excuse)
{
    if (!is_well_formed(&excuse->header) || rendezvous->ended.status)
        return;
    if (rendezvous->size == 0)
        rendezvous->size = excuse->header.size;
    rendezvous->guests[excuse->header.rank].was_told = true;
    if (rendezvous->failure.status)
        spread_failure(rendezvous);
    else
        on_giving_up(rendezvous, excuse->header.rank, &excuse->failure);
}

static void on_frame(struct desk *desk, struct visitor *visitor, uint32_t kind, const void *body,
                     size_t bytes)
{
    struct rendezvous *rendezvous = rendezvous_of(desk);
    const int rank = rank_of(rendezvous, visitor);
    if (kind == FRAME_CARD && bytes >= sizeof(struct card_header))
        on_card(rendezvous, visitor, body, bytes - sizeof(struct card_header));
    else if (kind == FRAME_FAILURE && bytes == sizeof(struct failure) && rank >= 0)
        on_giving_up(rendezvous, rank, body);
    else if (kind == FRAME_EXCUSE && bytes == sizeof(struct excuse))
        on_excuse(rendezvous, body);
}

static void on_leave(struct desk *desk, struct visitor *visitor)
{
    struct rendezvous *rendezvous = rendezvous_of(desk);
    const int rank = rank_of(rendezvous, visitor);
    if (rank < 0)
        return;
    rendezvous->guests[rank] = (struct guest){.was_told = true};
    fail(rendezvous, FAIL(ANAX_ERR_PEER, "rank %d died during start-up; see its output", rank));
}

static void on_trouble(struct desk *desk, anax_status status)
{
    struct rendezvous *rendezvous = rendezvous_of(desk);
    if (rendezvous->size && !rendezvous->failure.status)
        fail(rendezvous, FAIL(status, "the process at which ranks meet %s", anax_last_error()));
}

anax_status rendezvous_open(struct pass *pass, struct rendezvous **kept)
{
    TRY(random_fill(pass, sizeof *pass));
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
    desk_open(&rendezvous->desk);
    process_unlock(LOCK_SERVICE);
    return ANAX_OK;
}

void rendezvous_cancel(const struct pass *pass)
{
    process_lock(LOCK_SERVICE);
    struct desk *desk = desk_find(&pass->desk);
    if (desk)
        close_locked(rendezvous_of(desk));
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
        if (!rendezvous->failure.status)
            fail(rendezvous, ANAX_ERR_PEER);
    }
    process_unlock(LOCK_SERVICE);
}
