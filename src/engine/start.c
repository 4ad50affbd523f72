#include "engine/start.h"

#include "base/log.h"
#include "boot/meeting.h"
#include "boot/rendezvous.h"
#include "engine/signature.h"
#include "engine/wait.h"
#include "kernels/kernels.h"
#include "transport/shm/shm.h"

#include <stdlib.h>

struct card {
    struct shm_card shm;
    uint64_t terms[TERMS];
    struct cpu_mask cpus;
    int32_t quota;
    int32_t is_crowded; /* by the ranks of its other communicators */
};

struct start {
    const struct invitation *invitation;
    const struct manners *manners;
    const struct term *terms;
    const anax_comm *parent;
    struct patience patience;
    struct meeting meeting;
    struct transport *transport;
    struct card own;
    struct card cards[MOST_RANKS];
};

static struct link communicators = LIST_INIT(communicators);

static void forget_communicators(void)
{
    list_init(&communicators);
    store_relaxed(&crowded_communicators, 0);
    store_relaxed(&has_cpu_quota, false);
}

/* Exiting without anax_comm_destroy is leaving, not dying: only ranks that still need this one
 * fail. */
__attribute__((destructor)) static void leave_at_exit(void)
{
    process_lock(LOCK_COMMUNICATORS);
    LIST_FOR_EACH (anax_comm, comm, &communicators, link) {
        store_release(&comm->page->has_left, true);
    }
    process_unlock(LOCK_COMMUNICATORS);
}

anax_status settings_apply(struct settings *settings)
{
    TRY(settings_read(settings));
    const char *instruction_set = instruction_set_names[settings->instruction_set];
    if (!kernels_select(instruction_set))
        return REFUSE("ANAX_ISA is %s, which this CPU or this build lacks", instruction_set);
    store_relaxed(&log_level, settings->log);
    return ANAX_OK;
}

static anax_status check_interruptions(void *context)
{
    const struct start *start = context;
    const struct manners *manners = start->manners;
    if (start->parent)
        TRY(comm_health(start->parent, NOT_A_CALL));
    return manners->hook && manners->hook(manners->hook_context)
               ? FAIL(ANAX_ERR_ABORTED, "the wait hook interrupted start-up")
               : ANAX_OK;
}

static anax_status exchange(struct start *start, size_t card_bytes, bool is_last)
{
    if (start->invitation->size > 1)
        return meeting_exchange(&start->meeting, &start->own, card_bytes, start->cards, is_last);
    start->cards[0] = start->own;
    return ANAX_OK;
}

static anax_status check_terms(const struct start *start)
{
    for (int rank = 1; rank < start->invitation->size; rank++)
        for (int term = 0; term < TERMS; term++)
            if (start->cards[rank].terms[term] != start->cards[0].terms[term])
                return FAIL(ANAX_ERR_MISMATCH,
                            "rank 0 and rank %d differ in %s; make it the same on all ranks", rank,
                            start->terms[term].name ? start->terms[term].name : "a setting");
    return ANAX_OK;
}

static void seat_ranks(const struct start *start)
{
    const struct cpu_mask *masks[MOST_RANKS] = {0};
    struct seat seats[MOST_RANKS];
    const int size = start->invitation->size;
    for (int rank = 0; rank < size; rank++)
        masks[rank] = &start->cards[rank].cpus;
    host_seat_ranks(masks, size, seats);
    for (int rank = 0; rank < size; rank++)
        start->transport->board->pages[rank].seat = seats[rank];
}

static anax_status meet(struct start *start)
{
    TRY(exchange(start, sizeof start->own, false));
    TRY(check_terms(start));
    TRY(shm_connect(start->transport, &start->cards[0].shm, sizeof(struct card), &start->patience));
    if (start->invitation->rank == 0 && start->invitation->size > 1)
        seat_ranks(start);
    TRY(exchange(start, 0, true));
    shm_seal(start->transport);
    return ANAX_OK;
}

static anax_status join(struct start *start)
{
    const struct invitation *invitation = start->invitation;
    anax_status status = shm_prepare(invitation->rank, invitation->size, &invitation->pass.secret,
                                     &start->own.shm, &start->transport);
    if (invitation->size == 1)
        return status == ANAX_OK ? meet(start) : status;
    if (status != ANAX_OK)
        return meeting_excuse(&invitation->pass, invitation->rank, invitation->size, status);
    status = meeting_join(&start->meeting, &invitation->pass, invitation->rank, invitation->size,
                          &start->own.shm.service, &start->patience);
    if (status == ANAX_OK)
        status = meet(start);
    return meeting_leave(&start->meeting, status);
}

/* A rank that is short of memory or descriptors may be unable to reach the meeting, or to keep it
 * open. The others would wait for it until the timeout, so it tells them through the parent. */
static COLD anax_status fail_through_parent(anax_comm *parent, anax_status status)
{
    TRY(comm_health(parent, NOT_A_CALL));
    if (status == ANAX_ERR_SYSTEM || status == ANAX_ERR_MEMORY)
        comm_fail(parent, FAIL(ANAX_ERR_ABORTED, "rank %d could not join a new communicator: %s",
                               parent->rank, anax_last_error()));
    return status;
}

/* 0 if every rank can have a CPU to itself. */
static int count_scarce_cpus(const struct start *start)
{
    const int size = start->invitation->size;
    struct cpu_mask all = {0};
    int limit = size;
    for (const struct card *card = start->cards; card < start->cards + size; card++) {
        for (size_t i = 0; i < LENGTH(all.words); i++)
            all.words[i] |= card->cpus.words[i];
        if (card->quota > 0)
            limit = MIN(limit, card->quota);
        if (card->is_crowded)
            limit = MIN(limit, size - 1);
    }
    const int cpus = MIN(limit, cpu_mask_count(&all));
    return cpus < size ? MAX(cpus, 1) : 0;
}

static anax_status assemble(const struct start *start, anax_comm **comm)
{
    const int size = start->invitation->size;
    int caches[MOST_RANKS], numas[MOST_RANKS], hosts[MOST_RANKS] = {0};
    for (int rank = 0; rank < size; rank++) {
        caches[rank] = start->transport->board->pages[rank].seat.cache;
        numas[rank] = start->transport->board->pages[rank].seat.numa;
    }
    struct roster *roster;
    TRY(roster_create(size, (const int *const[]){caches, numas, hosts}, &roster));
    roster->cpus = size > 1 ? count_scarce_cpus(start) : 0;
    const anax_status status = comm_assemble(start->transport, roster, start->manners, comm);
    if (status != ANAX_OK)
        roster_destroy(roster);
    return status;
}

static void enlist(anax_comm *comm, const struct card *own)
{
    process_on_fork(LOCK_COMMUNICATORS, forget_communicators);
    process_lock(LOCK_COMMUNICATORS);
    list_append(&communicators, &comm->link);
    process_unlock(LOCK_COMMUNICATORS);
    atomic_fetch_add(&crowded_communicators, comm->roster->cpus != 0);
    store_relaxed(&has_cpu_quota, own->quota > 0 && own->quota < cpu_mask_count(&own->cpus));
    LOG(comm->rank == 0 ? LOG_INFO : LOG_DEBUG,
        "rank %d of %d started: shared memory, %s kernels, %d caches, %d NUMA nodes, %s",
        comm->rank, comm->size, kernels_selected(), comm->roster->domains[ANAX_LAYER_CACHE],
        comm->roster->domains[ANAX_LAYER_NUMA],
        comm->roster->cpus ? "more ranks than CPUs" : "a CPU for each rank");
}

anax_status comm_start(const struct invitation *invitation, const struct manners *manners,
                       const struct term terms[TERMS], anax_comm *parent, anax_comm **comm)
{
    if (invitation->size < 1 || invitation->size > MOST_RANKS)
        return REFUSE("the size is %d, but a host takes 1 to %d ranks", invitation->size,
                      MOST_RANKS);
    if (invitation->rank < 0 || invitation->rank >= invitation->size)
        return REFUSE("the rank is %d, but the ranks are 0 to %d", invitation->rank,
                      invitation->size - 1);
    struct start *start = calloc(1, sizeof *start);
    if (!start)
        return OUT_OF_MEMORY("a communicator");
    start->invitation = invitation;
    start->manners = manners;
    start->terms = terms;
    start->parent = parent;
    start->patience = (struct patience){
        manners->timeout, manners->hook || parent ? check_interruptions : NULL, start};
    for (int term = 0; term < TERMS; term++)
        start->own.terms[term] = terms[term].digest;
    cpus_allowed(&start->own.cpus);
    start->own.quota = cpus_quota("");
    start->own.is_crowded = load_relaxed(&crowded_communicators) > 0;

    anax_status status = join(start);
    if (status != ANAX_OK && parent && invitation->size > 1)
        status = fail_through_parent(parent, status);
    if (status == ANAX_OK)
        status = assemble(start, comm);
    if (status == ANAX_OK)
        enlist(*comm, &start->own);
    else if (start->transport)
        start->transport->ops->close(start->transport);
    free(start);
    return status;
}

/* No later call is left to uncover one. Of two neighbours, the later to leave sees both sides. */
static void warn_of_unnoticed_mismatch(anax_comm *comm)
{
    if (!board_fails(comm->board, NOT_A_CALL) &&
        (signatures_compare(comm, (comm->rank + 1) % comm->size) ||
         signatures_compare(comm, (comm->rank + comm->size - 1) % comm->size)))
        LOG(LOG_WARN, "%s", anax_last_error());
}

void comm_end(anax_comm *comm)
{
    struct roster *roster = comm->roster;
    comm_leave(comm);
    warn_of_unnoticed_mismatch(comm);
    process_lock(LOCK_COMMUNICATORS);
    list_remove(&comm->link);
    process_unlock(LOCK_COMMUNICATORS);
    atomic_fetch_sub(&crowded_communicators, roster->cpus != 0);
    comm_disassemble(comm);
    roster_destroy(roster);
}
