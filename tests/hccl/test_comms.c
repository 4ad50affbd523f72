/* The ways to make a communicator, its options, and its rank graph. */
#include "fixtures.h"

#include <anax/algorithm.h>

#define HEAD "'status': 'completed', 'version': '1.0', "
#define DEVICE(rank) "{'device_id': '0', 'rank_id': '" #rank "'}"
#define SERVER(id, devices) "{'server_id': '" id "', 'device': [" devices "]}"

static void expect_sum(HcclComm comm, int32_t own, int32_t sum)
{
    OK(HcclAllReduce(&own, &own, 1, HCCL_DATA_TYPE_INT32, HCCL_REDUCE_SUM, comm, NULL));
    OK(aclrtSynchronizeStream(NULL));
    EXPECT_EQ(own, sum);
}

static const char *list_text(const uint32_t *list, uint32_t count)
{
    static _Thread_local char text[64];
    for (uint32_t i = 0; i < count; i++)
        text[i] = (char)('0' + list[i]);
    text[count] = '\0';
    return text;
}

static void expect_layer(HcclComm comm, uint32_t layer, const char *sizes, const char *ranks)
{
    uint32_t *list, count;
    OK(HcclRankGraphGetInstSizeListByLayer(comm, layer, &list, &count));
    EXPECT_THAT(!strcmp(list_text(list, count), sizes), "sizes %s", list_text(list, count));
    OK(HcclRankGraphGetRanksByLayer(comm, layer, &list, &count));
    EXPECT_THAT(!strcmp(list_text(list, count), ranks), "ranks %s", list_text(list, count));
    OK(HcclRankGraphGetRankSizeByLayer(comm, layer, &count));
    EXPECT_EQ(count, strlen(ranks));
}

/* Gives the pair's one link, which must be at `expected` alone. */
static const CommLink *expect_link(HcclComm comm, uint32_t from, uint32_t to, uint32_t expected,
                                   CommProtocol protocol)
{
    uint32_t *layers, count, found;
    CommLink *link;
    OK(HcclRankGraphGetLayers(comm, &layers, &count));
    for (uint32_t i = 0; i < count; i++) {
        OK(HcclRankGraphGetLinks(comm, layers[i], from, to, &link, &found));
        EXPECT_EQ(found, layers[i] == expected);
    }
    OK(HcclRankGraphGetLinks(comm, expected, from, to, &link, &found));
    EXPECT_EQ(link->linkAttr.linkProtocol, protocol);
    return link;
}

static void two_servers_of_three(struct member *self)
{
    const anax_hccl_view *view;
    const char *algorithm;
    uint32_t *layers, count = 1;
    EndpointDesc endpoint;
    expect_layer(self->comm, 0, "33", self->rank < 3 ? "012" : "345");
    expect_layer(self->comm, 1, "6", "012345");
    expect_link(self->comm, 0, 2, 0, COMM_PROTOCOL_HCCS);
    const CommLink *link = expect_link(self->comm, 1, 5, 1, COMM_PROTOCOL_ROCE);
    EXPECT_EQ(link->dstEndpointDesc.loc.device.serverIdx, 1);
    FAILS(HcclRankGraphGetRanksByLayer(self->comm, 2, &layers, &count), HCCL_E_PARA, "0 to 1");
    OK(HcclRankGraphGetEndpointDesc(self->comm, 1, 0, &count, &endpoint));
    EXPECT_EQ(endpoint.loc.device.devPhyId, self->rank);
    OK(anax_hccl_comm_view(self->comm, &view));
    EXPECT_EQ(view->server_of_rank[4], 1);
    OK(anax_comm_algorithm(view->comm, ANAX_ALLREDUCE, 8, ANAX_F32, &algorithm));
    EXPECT(!strcmp(algorithm, "halving_doubling"));
    expect_sum(self->comm, (int32_t)self->rank, 15);

    HcclComm sub, found;
    uint32_t members[] = {5, 0, 3};
    const uint32_t index = self->rank == 5 ? 0 : self->rank == 0 ? 1 : 2;
    if (members[index] != self->rank) {
        OK(HcclCreateSubCommConfig(&self->comm, 0, NULL, 0xFFFFFFFF, 0, NULL, &sub));
        EXPECT(!sub);
        return;
    }
    char name[COMM_NAME_MAX_LENGTH + 8];
    FAILS(HcclCreateSubCommConfig(&self->comm, 3, members, 7, (index + 1) % 3, NULL, &sub),
          HCCL_E_PARA, "the caller is rank");
    OK(HcclCreateSubCommConfig(&self->comm, 3, members, 7, index, NULL, &sub));
    snprintf(name, sizeof name, "%s_sub_7", view->name);
    OK(anax_hccl_comm_find(name, &found));
    EXPECT(found == sub);
    expect_layer(sub, 0, "21", index == 1 ? "1" : "02");
    expect_sum(sub, (int32_t)self->rank, 8);
    OK(HcclCommDestroy(sub));
    FAILS(HcclGetRankId(sub, &count), HCCL_E_PARA, "names no communicator");
}

static void test_a_setting_divides_devices_into_servers(void **state)
{
    (void)state;
    RUN_TEAM(6, two_servers_of_three,
             "ANAX_HCCL_DEVICES_PER_SERVER=3 "
             "HCCL_ALGO=allreduce=level0:NA;level1:H-D_R/alltoall=level0:NA;level1:pairwise");
}

static void every_algorithm(struct member *self)
{
    static const char *const names[] = {"ring", "H-D_R", "NHR",      "NHR_V1",
                                        "NB",   "AHC",   "pipeline", "pairwise"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        HcclCommConfig config;
        HcclComm comm;
        HcclCommConfigInit(&config);
        config.hcclDeterministic = i % 3 == 2;
        snprintf(config.hcclAlgo, sizeof config.hcclAlgo, "level0:NA; level1:%s", names[i]);
        const HcclRootInfo root = share_root(self);
        OK(HcclCommInitRootInfoConfig(self->size, &root, self->rank, &config, &comm));
        expect_sum(comm, 2, 4);
        OK(HcclCommDestroy(comm));
    }
}

static void test_every_algorithm_name_works(void **state)
{
    (void)state;
    RUN_TEAM(2, every_algorithm, "ANAX_HCCL_DEVICES_PER_SERVER=1");
}

static void from_table(struct member *self)
{
    HcclComm again;
    OK(aclrtSetDevice((int32_t)self->rank));
    OK(HcclCommInitClusterInfo(self->context, self->rank, &self->comm));
    FAILS(HcclCommInitClusterInfo(self->context, self->rank, &again), HCCL_E_PARA,
          "exists already");
    static const char *const servers[] = {"02", "1", "02", "3"};
    expect_layer(self->comm, 0, "211", servers[self->rank]);
    expect_layer(self->comm, 1, "31", self->rank == 3 ? "3" : "012");
    expect_layer(self->comm, 2, "4", "0123");
    expect_link(self->comm, 2, 1, 1, COMM_PROTOCOL_HCCS);
    const CommLink *link = expect_link(self->comm, 0, 3, 2, COMM_PROTOCOL_ROCE);
    EXPECT_EQ(link->srcEndpointDesc.commAddr.addr.s_addr, htonl(0xC0000207));
    EXPECT_EQ(link->dstEndpointDesc.loc.device.superPodIdx, 1);
    expect_sum(self->comm, 1 << self->rank, 15);
    OK(aclrtResetDevice((int32_t)self->rank));
}

static void test_a_rank_table_gives_servers_and_pods(void **state)
{
    (void)state;
    if (!HAVE_JSON)
        skip();
    const char *table = write_file(
        "pods.json",
        "\xEF\xBB\xBF{'status': 'completed', 'version': '1.2', 'server_count': '3',\r\n"
        "'server_list': [{'server_id': 'a', 'unknown': [], 'device': [\r\n"
        "{'device_id': 4, 'rank_id': 0, 'device_ip': '192.0.2.7'}, " DEVICE(2) "]},\r\n" SERVER(
            "b",
            DEVICE(1)) "," SERVER("c",
                                  DEVICE(3)) "],\r\n"
                                             "'super_pod_list': [{'server_list': [{'server_id': "
                                             "'b'}, {'server_id': 'a'}]},"
                                             "{'server_list': [{'server_id': 'c'}]}]}\r\n\r\n");
    RUN_TEAM(4, from_table, .per_process = AS_PROCESSES, .is_bare = true, .context = table);
}

struct bad_table {
    const char *text;
    HcclResult result;
    const char *error;
};

static void refuse_tables(struct member *self)
{
    HcclComm comm;
    for (const struct bad_table *bad = self->context; bad->text; bad++)
        FAILS(HcclCommInitClusterInfo(bad->text, 1, &comm), bad->result, "%s", bad->error);
    FAILS(HcclCommInitClusterInfo("/nonexistent", 0, &comm), HCCL_E_OPEN_FILE_FAILURE, "No such");
    FAILS(HcclCommInitClusterInfo("/", 0, &comm), HCCL_E_OPEN_FILE_FAILURE, "not a regular file");
}

static void test_bad_rank_tables_are_refused(void **state)
{
    (void)state;
    if (!HAVE_JSON)
        skip();
#define TABLE(servers) "{" HEAD "'server_list': [" servers "]}"
    struct bad_table tables[] = {
        {"", HCCL_E_PARA, "0 bytes"},
        {"{\n'status': }", HCCL_E_PARA, "line 2"},
        {"{'status': 'initializing', 'version': '1.0'}", HCCL_E_PARA, "initializing"},
        {"{'status': 'completed', 'version': '2.0'}", HCCL_E_NOT_SUPPORT, "version"},
        {TABLE(""), HCCL_E_PARA, "server_list"},
        {TABLE(SERVER("a", DEVICE(0))), HCCL_E_PARA, "no rank 1"},
        {TABLE(SERVER("a", DEVICE(1) "," DEVICE(1))), HCCL_E_PARA, "rank_id 1 is there twice"},
        {TABLE(SERVER("a", DEVICE(1) "," DEVICE(2))), HCCL_E_PARA, "without gaps"},
        {TABLE(SERVER("a", DEVICE(-1))), HCCL_E_PARA, "server_list[0]: device[0]: \"rank_id\""},
        {TABLE(SERVER("a", DEVICE(0)) "," SERVER("a", DEVICE(1))), HCCL_E_PARA, "\"a\" is there"},
        {"{" HEAD "'server_count': '2', 'server_list': [" SERVER("a", DEVICE(0)) "]}", HCCL_E_PARA,
         "server_count is 2"},
        {TABLE(SERVER("a", DEVICE(0) "," DEVICE(1))), HCCL_E_TIMEOUT, "rank 0 did not start"},
        {0},
    };
    for (struct bad_table *table = tables; table->text; table++) {
        char name[16];
        snprintf(name, sizeof name, "%d.json", (int)(table - tables));
        table->text = write_file(name, table->text);
    }
    RUN_TEAM(1, refuse_tables, "HCCL_CONNECT_TIMEOUT=1", .is_bare = true, .context = tables);
}

static void sum_from_one_thread(HcclComm *comms, const int32_t *devices)
{
    int32_t values[] = {1, 2, 4};
    OK(HcclGroupStart());
    for (int i = 0; i < 3; i++) {
        OK(aclrtSetDevice(devices[i]));
        OK(HcclAllReduce(&values[i], &values[i], 1, HCCL_DATA_TYPE_INT32, HCCL_REDUCE_SUM, comms[i],
                         NULL));
    }
    FAILS(HcclCommDestroy(comms[0]), HCCL_E_NOT_SUPPORT, "holds collectives");
    OK(HcclGroupEnd());
    OK(HcclGroupStart());
    for (int i = 0; i < 3; i++) {
        OK(aclrtResetDevice(devices[i])); /* waits for its default stream */
        EXPECT_EQ(values[i], 7);
        OK(HcclCommDestroy(comms[i]));
    }
    OK(HcclGroupEnd());
}

static void all_in_one_thread(struct member *self)
{
    int32_t devices[] = {2, 0, 7};
    HcclComm comms[3];
    FAILS(HcclCommInitAll(2, (int32_t[]){1, 1}, comms), HCCL_E_PARA, "twice");
    FAILS(HcclCommInitAll(1, (int32_t[]){8}, comms), HCCL_E_PARA, "no device 8");
    OK(HcclCommInitAll(3, devices, comms));
    sum_from_one_thread(comms, devices);

    const HcclRootInfo root = share_root(self);
    OK(HcclGroupStart());
    for (uint32_t i = 0; i < 3; i++)
        OK(HcclCommInitRootInfo(3, &root, i, &comms[i]));
    OK(HcclGroupEnd());
    sum_from_one_thread(comms, devices);
    FAILS(HcclGroupEnd(), HCCL_E_UNAVAIL, "no open group");
}

static void test_one_thread_makes_and_drives_all_ranks(void **state)
{
    (void)state;
    RUN_TEAM(1, all_in_one_thread, .is_bare = true);
}

static uint64_t buffer_bytes(struct member *self, const HcclCommConfig *config)
{
    const HcclRootInfo root = share_root(self);
    HcclComm comm;
    void *buffer;
    uint64_t bytes;
    OK(HcclCommInitRootInfoConfig(1, &root, 0, config, &comm));
    OK(HcclGetHcclBuffer(comm, &buffer, &bytes));
    ((char *)buffer)[bytes - 1] = 1;
    OK(HcclCommDestroy(comm));
    return bytes;
}

static void options(struct member *self)
{
    static const char *const bad[][2] = {
        {"HCCL_BUFFSIZE", "0"},          {"HCCL_BUFFSIZE", "4M"},
        {"HCCL_EXEC_TIMEOUT", "-1"},     {"HCCL_CONNECT_TIMEOUT", "7201"},
        {"HCCL_DETERMINISTIC", "maybe"}, {"HCCL_IF_IP", "localhost"},
        {"HCCL_SOCKET_IFNAME", "=l"},    {"HCCL_IF_BASE_PORT", "80"},
        {"HCCL_ALGO", "level0:ring"},    {"HCCL_ALGO", "gather=level1:ring"}};
    HcclCommConfig config = {0};
    HcclRootInfo root = {{0}};
    HcclConfigValue value;
    HcclComm comm;
    FAILS(HcclCommInitRootInfo(1, &root, 0, &comm), HCCL_E_PARA, "not from HcclGetRootInfo");
    FAILS(HcclCommInitRootInfo(1, NULL, 0, &comm), HCCL_E_PTR, "rootInfo");
    for (size_t i = 0; i < LENGTH(bad); i++) {
        setenv(bad[i][0], bad[i][1], 1);
        FAILS(HcclGetRootInfo(&root), HCCL_E_PARA, "%s", bad[i][0]);
        unsetenv(bad[i][0]);
    }
    setenv("HCCL_SOCKET_IFNAME", "=absent,lo", 1);
    root = share_root(self);
    FAILS(HcclCommInitRootInfoConfig(1, &root, 0, &config, &comm), HCCL_E_PARA, "ConfigInit");
    HcclCommConfigInit(&config);
    EXPECT_EQ(buffer_bytes(self, &config), 400 * MIB);
    setenv("HCCL_BUFFSIZE", " 3\r\n", 1);
    EXPECT_EQ(buffer_bytes(self, &config), 6 * MIB);
    config.hcclBufferSize = 5;
    EXPECT_EQ(buffer_bytes(self, &config), 10 * MIB);

    OK(HcclSetConfig(HCCL_DETERMINISTIC, (HcclConfigValue){1}));
    OK(HcclGetConfig(HCCL_DETERMINISTIC, &value));
    EXPECT_EQ(value.value, 1);
    setenv("HCCL_DETERMINISTIC", "Strict", 1);
    OK(HcclGetConfig(HCCL_DETERMINISTIC, &value));
    EXPECT_EQ(value.value, 2);
}

static void unequal_buffers(struct member *self)
{
    HcclCommConfig config;
    HcclComm comm;
    HcclCommConfigInit(&config);
    config.hcclBufferSize = 1 + self->rank;
    const HcclRootInfo root = share_root(self);
    FAILS(HcclCommInitRootInfoConfig(2, &root, self->rank, &config, &comm), HCCL_E_PARA,
          "is 1 on rank 0, but 2 on rank 1");
}

static void test_options_have_a_priority_and_are_checked(void **state)
{
    (void)state;
    RUN_TEAM(1, options, .is_bare = true);
    RUN_TEAM(2, unequal_buffers, .is_bare = true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_setting_divides_devices_into_servers),
        cmocka_unit_test(test_every_algorithm_name_works),
        cmocka_unit_test(test_a_rank_table_gives_servers_and_pods),
        cmocka_unit_test(test_bad_rank_tables_are_refused),
        cmocka_unit_test(test_one_thread_makes_and_drives_all_ranks),
        cmocka_unit_test(test_options_have_a_priority_and_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
