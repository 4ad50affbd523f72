/* The routers, chassis and groups of a machine are layers of HCCL's rank graph. */
#include "fixtures.h"

#include <string.h>

/* For each layer, the instance of each rank as a letter. NULL follows the last. */
typedef const char *partitions[6];

static uint32_t count_letter(const char *partition, char letter)
{
    uint32_t count = 0;

    for (; *partition; partition++)
        count += *partition == letter;
    return count;
}

static void expect_instances(const struct member *self, uint32_t layer, const char *partition)
{
    uint32_t *list, count;

    OK(HcclRankGraphGetRanksByLayer(self->comm, layer, &list, &count));
    EXPECT_EQ(count, count_letter(partition, partition[self->rank]));
    for (uint32_t i = 0; i < count; i++)
        EXPECT_EQ(partition[list[i]], partition[self->rank]);
    OK(HcclRankGraphGetInstSizeListByLayer(self->comm, layer, &list, &count));
    EXPECT_EQ(count_letter(partition, (char)('a' + count)), 0);
    for (uint32_t i = 0; i < count; i++)
        EXPECT_EQ(list[i], count_letter(partition, (char)('a' + i)));
}

static void sees_partitions(struct member *self)
{
    const char *const *expected = self->context;
    uint32_t *layers, count, found;
    CommLink *link;

    OK(HcclRankGraphGetLayers(self->comm, &layers, &count));
    for (uint32_t layer = 0; layer < count; layer++) {
        EXPECT_THAT(expected[layer], "there are %u layers", count);
        expect_instances(self, layer, expected[layer]);
    }
    EXPECT_THAT(!expected[count], "there are only %u layers", count);

    /* A pair has its link at the lowest layer that joins it. */
    for (uint32_t peer = 0; peer < self->size; peer++) {
        bool was_joined = peer == self->rank;
        for (uint32_t layer = 0; layer < count; layer++) {
            const bool is_joined = expected[layer][peer] == expected[layer][self->rank];
            OK(HcclRankGraphGetLinks(self->comm, layer, self->rank, peer, &link, &found));
            EXPECT_EQ(found, is_joined && !was_joined);
            was_joined = is_joined;
        }
    }
}

static void every_level_is_a_layer(void **state)
{
    (void)state;
    /* Ranks 0 and 5 share a router, 2 is in their chassis, 3 in their group, and 1 and 4 outside.
     */
    RUN_TEAM(6, sees_partitions,
             .environment = "ANAX_MACHINE=cori ANAX_NODES=2305,12,2308,c1-1c0s0n0,16,2306 "
                            "ANAX_HCCL_DEVICES_PER_SERVER=1",
             .context = (partitions){"abcdef", "abcdea", "abacba", "abaaba", "aaaaaa"});
}

static void a_level_that_joins_nothing_is_left_out(void **state)
{
    (void)state;
    RUN_TEAM(3, sees_partitions,
             .environment = "ANAX_MACHINE=lumi-g ANAX_NODES=nid005000,nid006000,nid005100",
             .context = (partitions){"abc", "aba", "aaa"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_is_a_layer),
        cmocka_unit_test(a_level_that_joins_nothing_is_left_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
