/* Communicators from part of another. The first member opens a rendezvous and tells the rest. */
#include "base/hash.h"
#include "boot/id.h"
#include "boot/rendezvous.h"
#include "coll/communicator.h"
#include "coll/messages/messages.h"

#include <anax/collectives.h>
#include <anax/operator.h>
#include <limits.h>
#include <stdlib.h>

/* The first member and each other one swap these. */
struct note {
    uint64_t list; /* a digest of the members, in order */
    struct pass pass;
};

static anax_status post_note(anax_comm *parent, int rank, const anax_envelope *envelope,
                             const struct note *note)
{
    anax_channel *channel;
    TRY(anax_channel_get(parent, rank, ANAX_LANE_MESSAGE, &channel));
    return anax_post(channel, envelope, note, sizeof *note, NULL);
}

static anax_status take_note(anax_comm *parent, int rank, const anax_envelope *envelope,
                             uint64_t list, struct note *note)
{
    anax_channel *channel;
    TRY(anax_channel_get(parent, rank, ANAX_LANE_MESSAGE, &channel));
    TRY(error_in("gathering the members of a new communicator, which all need the same list",
                 anax_take(channel, envelope, note, sizeof *note, NULL)));
    if (note->list == list)
        return ANAX_OK;
    return comm_fail(
        parent,
        FAIL(ANAX_ERR_MISMATCH,
             "rank %d and rank %d list the members of a new communicator in different orders",
             MIN(rank, parent->rank), MAX(rank, parent->rank)));
}

static anax_status pass_on(anax_comm *parent, const int *ranks, int count, int me,
                           struct pass *pass)
{
    struct note own = {.pass = *pass}, theirs;
    uint64_t members = 0; /* whatever their order */
    for (int i = 0; i < count; i++) {
        own.list = hash_word(own.list + 1, (uint64_t)ranks[i]);
        members += hash_word(hash_word(0, (uint64_t)ranks[i] + 1), 0);
    }
    const anax_envelope envelope = {TAG_RESERVED | members, sizeof own};
    const int first = me == 0 ? 1 : 0, end = me == 0 ? count : 1;
    for (int i = first; i < end; i++)
        TRY(post_note(parent, ranks[i], &envelope, &own));
    for (int i = first; i < end; i++)
        TRY(take_note(parent, ranks[i], &envelope, own.list, &theirs));
    if (me != 0)
        *pass = theirs.pass;
    return ANAX_OK;
}

static bool share_a_host(const anax_comm *parent, const int *ranks, int count)
{
    const int *hosts = parent->roster->domain_of_rank[ANAX_LAYER_HOST];
    for (int i = 1; i < count; i++)
        if (hosts[ranks[i]] != hosts[ranks[0]])
            return false;
    return true;
}

static anax_status join_members(anax_comm *parent, const int *ranks, int count,
                                const struct recipe *recipe, anax_comm **comm)
{
    struct invitation invitation = {.size = count};
    while (invitation.rank < count && ranks[invitation.rank] != parent->rank)
        invitation.rank++;
    if (invitation.rank == count) {
        *comm = NULL;
        return ANAX_OK;
    }
    TRY(anax_comm_status(parent));
    /* The address that serves the parent is known to reach its other hosts. */
    const struct address_text address = address_text(&parent->address);
    struct recipe fitted = *recipe;
    if (parent->address.family && !(recipe->interface && *recipe->interface))
        fitted.interface = address.chars;
    const bool hosts_meeting = invitation.rank == 0 && count > 1;
    if (hosts_meeting)
        TRY(rendezvous_open_under(&parent->secret, &invitation.pass));
    if (hosts_meeting && !share_a_host(parent, ranks, count))
        TRY(pass_extend_to_network(&invitation.pass, fitted.interface));
    anax_status status = pass_on(parent, ranks, count, invitation.rank, &invitation.pass);
    if (status == ANAX_OK)
        status = communicator_start(&invitation, &fitted, parent, comm);
    if (status != ANAX_OK && hosts_meeting)
        rendezvous_cancel(&invitation.pass);
    return status;
}

static anax_status check_parent(const anax_comm *parent, anax_comm *const *comm)
{
    TRY(check_comm(parent));
    REQUIRE(comm);
    if (parent->is_virtual)
        return FAIL(ANAX_ERR_UNSUPPORTED, "virtual ranks cannot make communicators");
    return ANAX_OK;
}

static anax_status check_members(const anax_comm *parent, const int *ranks, int count)
{
    if (count < 1 || count > parent->size)
        return REFUSE("the list has %d ranks, but must have 1 to %d", count, parent->size);
    REQUIRE(ranks);
    unsigned char listed[MOST_RANKS / CHAR_BIT] = {0};
    for (int i = 0; i < count; i++) {
        TRY(check_rank(parent, "listed rank", ranks[i]));
        const unsigned bit = 1U << ranks[i] % CHAR_BIT;
        if (listed[ranks[i] / CHAR_BIT] & bit)
            return REFUSE("rank %d is in the list twice", ranks[i]);
        listed[ranks[i] / CHAR_BIT] |= (unsigned char)bit;
    }
    return ANAX_OK;
}

anax_status anax_comm_subset(anax_comm *parent, const int *ranks, int count,
                             const anax_config *config, anax_comm **comm)
{
    struct recipe recipe;
    TRY(check_parent(parent, comm));
    TRY(check_members(parent, ranks, count));
    TRY(recipe_inherit(parent, config, &recipe));
    return recipe_finish(&recipe, join_members(parent, ranks, count, &recipe, comm));
}

struct wish {
    int32_t color, key;
};

static int compare_by_key(const void *a, const void *b, void *context)
{
    const struct wish *wishes = context;
    const int x = *(const int *)a, y = *(const int *)b;
    return wishes[x].key != wishes[y].key ? (wishes[x].key > wishes[y].key ? 1 : -1) : x - y;
}

static anax_status gather_wishes(anax_comm *comm, const void *opaque, anax_stream *stream)
{
    struct wish *wishes = (struct wish *)opaque;
    return anax_allgather(comm, &wishes[comm->rank], wishes, 2, ANAX_I32, stream);
}

static anax_status split(anax_comm *parent, struct wish wish, const struct recipe *recipe,
                         anax_comm **comm)
{
    struct wish *wishes = malloc((size_t)parent->size * (sizeof *wishes + sizeof(int)));
    if (!wishes)
        return OUT_OF_MEMORY("the colours of the ranks");
    int *ranks = (int *)(wishes + parent->size), count = 0;
    wishes[parent->rank] = wish;
    const anax_operator gathering = {sizeof gathering, gather_wishes, wishes,
                                     .signature.name = "comm_split"};
    anax_status status = anax_launch(parent, &gathering, NULL);
    if (status == ANAX_OK) {
        for (int rank = 0; rank < parent->size && wish.color != ANAX_NO_COLOR; rank++)
            if (wishes[rank].color == wish.color)
                ranks[count++] = rank;
        qsort_r(ranks, (size_t)count, sizeof *ranks, compare_by_key, wishes);
        status = join_members(parent, ranks, count, recipe, comm);
    }
    free(wishes);
    return status;
}

anax_status anax_comm_split(anax_comm *parent, int color, int key, const anax_config *config,
                            anax_comm **comm)
{
    struct recipe recipe;
    TRY(check_parent(parent, comm));
    if (color < 0 && color != ANAX_NO_COLOR)
        return REFUSE("the colour is %d, but must be 0 or more, or ANAX_NO_COLOR", color);
    TRY(recipe_inherit(parent, config, &recipe));
    return recipe_finish(&recipe, split(parent, (struct wish){color, key}, &recipe, comm));
}
