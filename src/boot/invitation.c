#include "boot/invitation.h"

#include "base/clock.h"
#include "boot/id.h"
#include "boot/rendezvous.h"

#include <poll.h>

/* How long a host that has failed stays for ranks that are on their way, to tell them why. */
#define TIME_FOR_LATECOMERS (500 * MILLISECOND)

anax_status invitation_check(const struct invitation *invitation)
{
    if (invitation->size < 1 || invitation->size > MOST_RANKS)
        return REFUSE("the size is %d, but a communicator has 1 to %d ranks, and a host takes 1 to "
                      "%d ranks",
                      invitation->size, MOST_RANKS, MOST_RANKS_ON_HOST);
    if (invitation->rank < 0 || invitation->rank >= invitation->size)
        return REFUSE("the rank is %d, but the ranks are 0 to %d", invitation->rank,
                      invitation->size - 1);
    return ANAX_OK;
}

static anax_status host(struct invitation *invitation, bool is_one_host, struct rendezvous **kept,
                        anax_id *id)
{
    struct pass *pass = &invitation->pass;
    struct rendezvous *made;
    TRY(rendezvous_open(pass, kept ? &made : NULL));
    if (!is_one_host)
        TRY(pass_extend_to_network(pass, invitation->interface));
    pass->traits = PASS_LEADS_TO_RANK_0;
    invitation->is_host = !kept;
    if (kept)
        *kept = made;
    id_write(pass, id);
    return ANAX_OK;
}

/* The others wait for the courier, so it goes out even if rank 0 has no id to give it. */
anax_status invitation_by_courier(struct invitation *invitation, bool is_one_host,
                                  struct rendezvous **kept, id_courier courier, void *context)
{
    static const anax_id none;
    anax_id id = none;
    struct failure own;
    TRY(invitation_check(invitation));
    if (invitation->size == 1)
        return ANAX_OK;
    failure_capture(&own,
                    invitation->rank == 0 ? host(invitation, is_one_host, kept, &id) : ANAX_OK);
    const anax_id sent = id;
    const anax_status status = courier(&id, context);
    if (own.status != ANAX_OK)
        return failure_raise(&own);
    TRY(status);
    if (invitation->rank == 0 && memcmp(&id, &sent, sizeof id) != 0)
        return FAIL(ANAX_ERR_MISMATCH, "this caller claims rank 0, but another one came first");
    if (memcmp(&id, &none, sizeof id) == 0)
        return FAIL(ANAX_ERR_PEER, "rank 0 could not start; see its output");
    return id_read(&id, &invitation->pass);
}

anax_status invitation_finish(const struct invitation *invitation, anax_status status)
{
    if (status == ANAX_OK || !invitation->is_host)
        return status;
    const bool is_in_haste = status == ANAX_ERR_TIMEOUT || status == ANAX_ERR_ABORTED;
    const uint64_t end = is_in_haste ? 0 : clock_now() + TIME_FOR_LATECOMERS;
    while (clock_now() < end && rendezvous_is_open(&invitation->pass))
        poll(NULL, 0, 2);
    rendezvous_cancel(&invitation->pass);
    return status;
}
