/* Communicators from part of another. The first member makes an id and sends it to the rest. */
#include "base/hash.h"
#include "boot/rendezvous.h"
#include "coll/communicator.h"
#include "coll/messages/messages.h"

#include <anax/collectives.h>
#include <stdlib.h>

static anax_status pass_on(anax_comm *parent, const int *ranks, int count, int me,
                           struct pass *pass)
{
    uint64_t list = 0;
    for (int i = 0; i < count; i++)
        list = hash_word(list + 1, (uint64_t)ranks[i]);
    const anax_envelope envelope = {TAG_RESERVED | list, sizeof *pass};
    anax_channel *channel;
    if (me != 0) {
        TRY(anax_channel_get(parent, ranks[0], ANAX_LANE_MESSAGE, &channel));
        return error_in("waiting for the new communicator's first rank, which needs the same list",
                        anax_take(channel, &envelope, pass, sizeof *pass, NULL));
    }
    for (int i = 1; i < count; i++) {
        TRY(anax_channel_get(parent, ranks[i], ANAX_LANE_MESSAGE, &channel));
        TRY(anax_post(channel, &envelope, pass, sizeof *pass, NULL));
    }
    return ANAX_OK;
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
    const bool hosts_meeting = invitation.rank == 0 && count > 1;
    if (hosts_meeting)
        TRY(rendezvous_open(&invitation.pass, NULL));
    anax_status status = pass_on(parent, ranks, count, invitation.rank, &invitation.pass);
    if (status == ANAX_OK)
        status = communicator_start(&invitation, recipe, parent, comm);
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
    for (int i = 0; i < count; i++) {
        TRY(check_rank(parent, "listed rank", ranks[i]));
        for (int j = 0; j < i; j++)
            if (ranks[i] == ranks[j])
                return REFUSE("rank %d is in the list twice", ranks[i]);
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

static anax_status split(anax_comm *parent, struct wish wish, const struct recipe *recipe,
                         anax_comm **comm)
{
    struct wish *wishes = malloc((size_t)parent->size * (sizeof *wishes + sizeof(int)));
    if (!wishes)
        return OUT_OF_MEMORY("the colours of the ranks");
    int *ranks = (int *)(wishes + parent->size), count = 0;
    anax_status status = anax_allgather(parent, &wish, wishes, 2, ANAX_I32, NULL);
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
