#include "engine/start.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "boot/meeting.h"
#include "boot/rendezvous.h"
#include "engine/journal.h"
#include "engine/lodging.h"
#include "engine/remote.h"
#include "engine/signature.h"
#include "engine/wait.h"
#include "kernels/kernels.h"
#include "transport/shm/shm.h"
#include "transport/watch/watch.h"

#include <stdlib.h>

/* What ranks tell each other in the rounds of start-up, apart from their transports' cards. */
struct greeting {
    uint64_t job; /* rank 0's counts */
    uint64_t terms[TERMS];
    struct lodging lodging;
};

struct attempt {
    int32_t shares_memory; /* with the first of its neighbours */
    struct seat seat;
};

struct start {
    const struct invitation *invitation;
    const struct manners *manners;
    const struct term *terms;
    const anax_comm *parent;
    anax_comm *live_parent; /* the same, unless it is being shrunk and so has failed already */
    int rank, size;
    struct settings settings;
    anax_machine *machine; /* that they name, until the roster has it */
    struct network_options options;
    struct patience patience;
    struct meeting meeting;
    struct transport *transport;
    struct shm_card shm_card;
    struct address address;
    int hosts;

    /* By rank. */
    struct lodging *lodgings;
    struct attempt *attempts;
    int *host_of_rank;
    void *table; /* the cards of the latest round */
};

union any_card {
    struct greeting greeting;
    struct shm_card shm;
    struct fabric_card fabric;
    struct watch_card watch;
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

/* libfabric's own destructor may run before that one, so the network is left earlier. */
static void leave_network_at_exit(void)
{
    const double patience = 10;
    process_lock(LOCK_COMMUNICATORS);
    LIST_FOR_EACH (anax_comm, comm, &communicators, link) {
        if (comm->transport->fabric) {
            remote_leave(comm, patience);
            store_release(&comm->page->has_left, true);
            watch_leave(comm->transport);
            fabric_freeze(comm->transport->fabric);
        }
    }
    process_unlock(LOCK_COMMUNICATORS);
}

static void plan_to_leave_network(void)
{
    atexit(leave_network_at_exit);
}

anax_status comm_of_window(const struct region *window, anax_comm **comm)
{
    int owners = 0;
    process_lock(LOCK_COMMUNICATORS);
    LIST_FOR_EACH (anax_comm, candidate, &communicators, link) {
        if (candidate->transport->fabric && fabric_exposes(candidate->transport->fabric, window)) {
            *comm = candidate;
            owners++;
        }
    }
    process_unlock(LOCK_COMMUNICATORS);
    if (owners == 1)
        return ANAX_OK;
    return REFUSE("an operand is on another host, and %d ranks of this process have its window; "
                  "name the rank with a channel, as anax_write does, or move inside an operator",
                  owners);
}

anax_status settings_apply(struct settings *settings)
{
    TRY(settings_read(settings));
    TRY(network_options_parse(settings->fabric, &(struct network_options){0}));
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
    if (start->live_parent)
        TRY(comm_health(start->live_parent, NOT_A_CALL));
    return manners->hook && manners->hook(manners->hook_context)
               ? FAIL(ANAX_ERR_ABORTED, "the wait hook interrupted start-up")
               : ANAX_OK;
}

static anax_status exchange(struct start *start, const void *card, size_t card_bytes, void *table)
{
    if (start->size > 1)
        return meeting_exchange(&start->meeting, card, card_bytes, table, false);
    memcpy(table, card, card_bytes);
    return ANAX_OK;
}

static anax_status check_terms(const struct start *start, const struct greeting *greetings)
{
    for (int rank = 1; rank < start->size; rank++)
        for (int term = 0; term < TERMS; term++)
            if (greetings[rank].terms[term] != greetings[0].terms[term])
                return FAIL(ANAX_ERR_MISMATCH,
                            "rank 0 and rank %d differ in %s; make it the same on all ranks", rank,
                            start->terms[term].name ? start->terms[term].name : "a setting");
    return ANAX_OK;
}

static anax_status greet(struct start *start)
{
    const struct greeting *greetings = start->table;
    struct greeting own = {0};
    TRY(random_fill(&own.job, sizeof own.job));
    for (int term = 0; term < TERMS; term++)
        own.terms[term] = start->terms[term].digest;
    if (*start->settings.machine)
        TRY(error_in("ANAX_MACHINE", anax_machine_open(start->settings.machine, &start->machine)));
    TRY(lodging_describe(start->rank, start->parent, start->machine, &start->settings,
                         &start->options, &own.lodging));
    TRY(exchange(start, &own, sizeof own, start->table));
    start->transport->job = greetings[0].job | 1;
    for (int rank = 0; rank < start->size; rank++)
        start->lodgings[rank] = greetings[rank].lodging;
    return check_terms(start, greetings);
}

static void seat_neighbours(const struct start *start)
{
    const struct transport *transport = start->transport;
    const struct cpu_mask *masks[MOST_RANKS_ON_HOST] = {0};
    struct seat seats[MOST_RANKS_ON_HOST];
    const int count = neighbour_count(transport);
    for (int i = 0; i < count; i++)
        masks[i] = &start->lodgings[neighbour_at(transport, i)].cpus;
    host_seat_ranks(masks, count, seats);
    for (int i = 0; i < count; i++)
        transport->board->pages[neighbour_at(transport, i)].seat = seats[i];
}

static anax_status try_sharing_memory(struct start *start)
{
    struct transport *transport = start->transport;
    TRY(lodging_number_hosts(start->lodgings, start->size, start->host_of_rank, &start->hosts));
    TRY(shm_found(transport, start->host_of_rank, &start->shm_card));
    if (neighbour_at(transport, 0) == start->rank && neighbour_count(transport) > 1)
        seat_neighbours(start);
    TRY(exchange(start, &start->shm_card, sizeof start->shm_card, start->table));

    struct attempt own = {0};
    const anax_status status = shm_connect(transport, start->table, &start->patience);
    if (status == ANAX_OK)
        own = (struct attempt){true, transport->board->pages[start->rank].seat};
    else if (status == ANAX_ERR_PEER) /* if it died, the next round says so */
        LOG(LOG_DEBUG, "%s", anax_last_error());
    else
        return status;
    return exchange(start, &own, sizeof own, start->attempts);
}

/* Ranks that fail to share memory try again among themselves. The first of them always succeeds, so
 * this ends. */
static anax_status settle_hosts(struct start *start)
{
    for (bool is_settled = false; !is_settled;) {
        TRY(try_sharing_memory(start));
        is_settled = true;
        for (int rank = 0; rank < start->size; rank++) {
            start->lodgings[rank].seat = start->attempts[rank].seat;
            if (!start->attempts[rank].shares_memory) {
                start->lodgings[rank].host = hash_word(start->lodgings[rank].host + 1, 0);
                is_settled = false;
            }
        }
    }
    return shm_watch(start->transport);
}

static anax_status join_hosts(struct start *start)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct transport *transport = start->transport;
    /* A split's own interface is only an address, but the setting may name a NIC for it too. */
    const char *own_interface = start->invitation->interface;
    struct text interfaces = {0};
    text_add(&interfaces, "%s,%s", own_interface ? own_interface : "", start->settings.interface);
    struct endpoint_wishes wishes = {start->settings.provider, interfaces.chars,
                                     .turn = neighbour_index(transport, start->rank),
                                     .options = start->options};
    struct fabric_card own = {0};
    TRY(meeting_own_address(&start->meeting, &wishes.address));
    start->address = address_from_socket((const struct sockaddr *)&wishes.address);
    TRY(fabric_open(transport, &wishes, &start->invitation->pass.secret, counter_origin, &own));
    pthread_once(&once, plan_to_leave_network);
    TRY(exchange(start, &own, sizeof own, start->table));
    return fabric_connect(transport->fabric, start->table);
}

static anax_status begin_to_watch(struct start *start)
{
    struct watch_card own;
    TRY(watch_prepare(start->transport, &start->invitation->pass.secret, &start->address, &own));
    TRY(exchange(start, &own, sizeof own, start->table));
    return watch_connect(start->transport, start->table, &start->patience);
}

static anax_status meet(struct start *start)
{
    TRY(greet(start));
    TRY(settle_hosts(start));
    if (start->hosts > 1)
        TRY(join_hosts(start));
    if (start->size > 1) {
        TRY(begin_to_watch(start));
        TRY(meeting_exchange(&start->meeting, start->table, 0, start->table, true));
    }
    shm_seal(start->transport);
    return ANAX_OK;
}

static anax_status prepare(struct start *start)
{
    const size_t size = (size_t)start->size;
    start->lodgings = calloc(size, sizeof *start->lodgings);
    start->attempts = calloc(size, sizeof *start->attempts);
    start->host_of_rank = calloc(size, sizeof *start->host_of_rank);
    start->table = calloc(size, sizeof(union any_card));
    if (!start->lodgings || !start->attempts || !start->host_of_rank || !start->table)
        return OUT_OF_MEMORY("a communicator");
    TRY(settings_read(&start->settings));
    TRY(network_options_parse(start->settings.fabric, &start->options));
    return shm_prepare(start->rank, start->size, &start->invitation->pass.secret, &start->shm_card,
                       &start->transport);
}

static void free_tables(struct start *start)
{
    free(start->host_of_rank);
    free(start->table);
    free(start->attempts);
    free(start->lodgings);
}

static anax_status join(struct start *start)
{
    const struct invitation *invitation = start->invitation;
    anax_status status = prepare(start);
    if (invitation->size == 1)
        return status == ANAX_OK ? meet(start) : status;
    if (status != ANAX_OK)
        return meeting_excuse(&invitation->pass, invitation->rank, invitation->size, status);
    status =
        meeting_attend(&start->meeting, invitation, &start->shm_card.service, &start->patience);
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

static anax_status assemble(struct start *start, anax_comm **comm)
{
    struct roster *roster;
    TRY(lodging_make_roster(start->lodgings, start->size, start->machine, &roster));
    start->machine = NULL;
    const anax_status status = comm_assemble(start->transport, roster, start->manners, comm);
    if (status == ANAX_OK)
        (*comm)->address = start->address;
    else
        roster_destroy(roster);
    return status;
}

static void enlist(anax_comm *comm, const struct lodging *own)
{
    process_on_fork(LOCK_COMMUNICATORS, forget_communicators);
    process_lock(LOCK_COMMUNICATORS);
    list_append(&communicators, &comm->link);
    process_unlock(LOCK_COMMUNICATORS);
    atomic_fetch_add(&crowded_communicators, comm->roster->cpus != 0);
    store_relaxed(&has_cpu_quota, own->quota > 0 && own->quota < cpu_mask_count(&own->cpus));
    LOG(comm->rank == 0 ? LOG_INFO : LOG_DEBUG,
        "rank %d of %d started: %s kernels, %d hosts, %d caches, %d NUMA nodes, %s", comm->rank,
        comm->size, kernels_selected(), comm->roster->domains[ANAX_LAYER_HOST],
        comm->roster->domains[ANAX_LAYER_CACHE], comm->roster->domains[ANAX_LAYER_NUMA],
        comm->roster->cpus ? "more ranks than CPUs" : "a CPU for each rank");
}

anax_status comm_start(const struct invitation *invitation, const struct manners *manners,
                       const struct term terms[TERMS], anax_comm *parent, anax_comm **comm)
{
    if (invitation->size < 1 || invitation->size > MOST_RANKS)
        return REFUSE("the size is %d, but a communicator takes 1 to %d ranks", invitation->size,
                      MOST_RANKS);
    if (invitation->rank < 0 || invitation->rank >= invitation->size)
        return REFUSE("the rank is %d, but the ranks are 0 to %d", invitation->rank,
                      invitation->size - 1);
    struct start *start = &(struct start){.invitation = invitation,
                                          .manners = manners,
                                          .terms = terms,
                                          .parent = parent,
                                          .rank = invitation->rank,
                                          .size = invitation->size};
    if (parent && !load_relaxed(&parent->page->has_begun_to_shrink))
        start->live_parent = parent;
    start->patience =
        (struct patience){invitation->timeout != 0 ? invitation->timeout : manners->timeout,
                          manners->hook || parent ? check_interruptions : NULL, start};

    anax_status status = join(start);
    if (status != ANAX_OK && start->live_parent && invitation->size > 1)
        status = fail_through_parent(start->live_parent, status);
    if (status == ANAX_OK)
        status = assemble(start, comm);
    if (status == ANAX_OK) {
        enlist(*comm, &start->lodgings[start->rank]);
        journal_note_comm(*comm);
    } else if (start->transport) {
        watch_close(start->transport);
        transport_close(start->transport);
    }
    anax_machine_destroy(start->machine);
    free_tables(start);
    return status;
}

/* No later call is left to uncover one. Of two neighbours, the later to leave sees both sides. */
static void warn_of_unnoticed_mismatch(anax_comm *comm)
{
    if (!board_fails(comm->board, NOT_A_CALL) &&
        (signatures_compare_known(comm, (comm->rank + 1) % comm->size) ||
         signatures_compare_known(comm, (comm->rank + comm->size - 1) % comm->size)))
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
    watch_close(comm->transport);
    comm_disassemble(comm);
    roster_destroy(roster);
}
