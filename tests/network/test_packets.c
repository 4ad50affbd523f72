/* What TCP never does: packets and writes out of order, a stranger's packets and malformed ones.
 * They are handed straight to rank 0's fabric, as if from rank 1. */
#include "../engine/fixtures.h"
#include "engine/comm.h"
#include "transport/net/state.h"

#include <stdlib.h>

struct packet {
    struct packet_header header;
    struct item window, item;
    uint64_t data;
};

static void split_hosts(int rank, const void *context)
{
    (void)rank, (void)context;
    setenv("ANAX_FABRIC", "split=1", 1);
}

/* Writes `data` to the start of the scratch window. */
static struct packet write_packet(const anax_comm *comm, uint32_t number, uint64_t data)
{
    return (struct packet){{comm->transport->fabric->key, .source = 1, .number = number},
                           {ITEM_WINDOW, .value = LANES},
                           {ITEM_WRITE, .bytes = sizeof data},
                           data};
}

static uint64_t deliver(anax_comm *comm, const struct packet *packet, size_t bytes)
{
    struct fabric *fabric = comm->transport->fabric;
    spin_lock(&fabric->lock);
    if (packet)
        packet_arrived(fabric, packet, bytes);
    else
        write_arrived(fabric, 1U << WRITE_NUMBER_BITS | (uint32_t)bytes);
    spin_unlock(&fabric->lock);
    return *(uint64_t *)part_of(anax_comm_scratch(comm), 0);
}

static void check_order(anax_comm *comm)
{
    const struct packet first = write_packet(comm, 1, 11), third = write_packet(comm, 3, 33),
                        fourth = write_packet(comm, 4, 44), sixth = write_packet(comm, 6, 66);
    struct packet stranger = write_packet(comm, 1, 99);
    stranger.header.key++;
    EXPECT_EQ(deliver(comm, &stranger, sizeof stranger), 0);
    EXPECT_EQ(deliver(comm, &first, 3), 0);
    EXPECT_EQ(deliver(comm, &fourth, sizeof fourth), 0);
    EXPECT_EQ(deliver(comm, &third, sizeof third), 0);
    EXPECT_EQ(deliver(comm, &first, sizeof first), 11);
    EXPECT_EQ(deliver(comm, NULL, 5), 11); /* a write that lands early */
    EXPECT_EQ(deliver(comm, NULL, 2), 44);
    EXPECT_EQ(deliver(comm, &sixth, sizeof sixth), 66);
    EXPECT_OK(anax_comm_status(comm));
}

static void check_malformed(anax_comm *comm, struct item item, uint32_t number)
{
    struct packet packet = write_packet(comm, number, 1);
    packet.item = item;
    EXPECT_EQ(deliver(comm, &packet, sizeof packet), 0);
    EXPECT_FAILS(anax_comm_status(comm), ANAX_ERR_PEER, "rank 1 sent a malformed packet");
}

static void packets_are_ordered_and_checked(struct rank *self)
{
    static const struct item bad[] = {
        {ITEM_WRITE, .bytes = 8, .value = SCRATCH_WINDOW_BYTES - 7},
        {ITEM_WRITE, .bytes = 8, .value = UINT64_MAX - 3},
        {ITEM_WRITE, .bytes = 9},
        {ITEM_REDUCE, .first = ANAX_F32, .second = ANAX_BXOR, .bytes = 8},
        {ITEM_REDUCE, .first = 200, .bytes = 8},
        {ITEM_REDUCE, .first = ANAX_I64, .bytes = 8, .value = 4},
        {ITEM_POST, .bytes = 8},
        {ITEM_RECORD, .lane = LANES, .bytes = 8},
        {ITEM_RECORD, .first = ANAX_CHANNEL_NOTIFIES, .bytes = 8},
        {ITEM_FETCH, .bytes = 4},
        {ITEM_FETCH, .bytes = 8, .value = SCRATCH_WINDOW_BYTES},
        {ITEM_FETCHED, .bytes = 8},
        {.kind = 99, .bytes = 8},
    };
    anax_id *id = self->scratch;
    for (size_t i = 0; i < LENGTH(bad) + 2; i++) {
        anax_comm *comm;
        expect_case("case %zu", i);
        if (self->rank == 0)
            EXPECT_OK(anax_id_create(id));
        ranks_meet(self);
        EXPECT_OK(anax_comm_create(id, self->rank, self->size, NULL, &comm));
        ranks_meet(self);
        if (self->rank == 0 && i < LENGTH(bad))
            check_malformed(comm, bad[i], 1);
        else if (self->rank == 0 && i == LENGTH(bad))
            check_malformed(comm, (struct item){ITEM_WRITE, .bytes = 8}, SEQUENCE_WINDOW + 1);
        else if (self->rank == 0)
            check_order(comm);
        fabric_freeze(comm->transport->fabric); /* the two ends no longer agree on their numbers */
        ranks_meet(self);
        EXPECT_OK(anax_comm_destroy(comm));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        JOB_TEST(packets_are_ordered_and_checked, .ranks = 2, .without_comm = true,
                 .prepare = split_hosts),
    };
    (void)argc;
    return RUN_TESTS(tests, argv);
}
