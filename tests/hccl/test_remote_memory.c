/* What a peer can reach: the buffer, and registered memory. */
#include "pair.h"

#include <sys/mman.h>
#include <unistd.h>

static size_t resident_bytes(void *start, size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *pages = malloc(bytes / page);
    size_t resident = 0;
    OK(mincore(start, bytes, pages));
    for (size_t i = 0; i < bytes / page; i++)
        resident += pages[i] & 1 ? page : 0;
    free(pages);
    return resident;
}

static void sparse_buffer(struct member *self)
{
    const struct pair pair = pair_up(self);
    const size_t last = pair.bytes / sizeof *pair.own - 1;
    const int32_t word = 7;
    EXPECT_EQ(pair.bytes, 400 * MIB);
    EXPECT_EQ(resident_bytes(pair.own, pair.bytes), 0);
    meet(&pair);
    OK(HcommWriteOnThread(pair.thread, pair.channel, pair.peers + last, &word, sizeof word));
    meet(&pair);
    OK(aclrtSynchronizeStream(self->stream));
    const size_t resident = resident_bytes(pair.own, pair.bytes);
    EXPECT(resident > 0 && resident <= 2 * MIB); /* it may be a huge page */
    EXPECT_EQ(pair.own[last], word);
}

static void test_the_buffer_costs_only_touched_pages(void **state)
{
    (void)state;
    RUN_TEAM(2, sparse_buffer, .per_process = AS_PROCESSES);
}

static HcclResult register_words(const struct member *self, const char *tag, int32_t *words,
                                 size_t count, HcclMemHandle *handle)
{
    const CommMem memory = {COMM_MEM_TYPE_DEVICE, words, count * sizeof *words};
    return HcclCommMemReg(self->comm, tag, &memory, handle);
}

static HcclResult show(const struct member *self, HcclMemHandle *handles, uint32_t count)
{
    HcclChannelDesc description;
    ChannelHandle channel;
    OK(HcclChannelDescInit(&description, 1));
    description.remoteRank = !self->rank;
    description.channelProtocol = COMM_PROTOCOL_HCCS;
    description.memHandles = handles;
    description.memHandleNum = count;
    description.notifyNum = 2;
    return HcclChannelAcquire(self->comm, ENGINE, &description, 1, &channel);
}

static void registered_memory(struct member *self)
{
    const int32_t mine = self->rank ? 30 : 4, theirs = self->rank ? 4 : 30;
    HcclMemHandle handles[3], again;
    int32_t *words, got = 0;
    OK(aclrtMalloc((void **)&words, 4 * sizeof *words, ACL_MEM_MALLOC_HUGE_FIRST));
    words[0] = mine, words[1] = 0, words[2] = 100;
    OK(register_words(self, "in", words, 1, &handles[0]));
    OK(register_words(self, "out", words + 1, 2, &handles[1]));
    OK(register_words(self, "hidden", words + 3, 1, &handles[2]));
    OK(register_words(self, "in", words, 1, &again));
    EXPECT(again == handles[0]);
    FAILS(register_words(self, "in", words + 4, 1, &again), HCCL_E_PARA, "another region");
    FAILS(register_words(self, "new", words + 2, 1, &again), HCCL_E_PARA, "overlaps");
    FAILS(register_words(self, "new", &got, 1, &again), HCCL_E_NOT_SUPPORT, "aclrtMalloc");
    FAILS(show(self, &self->stream, 1), HCCL_E_PARA, "names no region");
    FAILS(show(self, handles, 25), HCCL_E_NOT_SUPPORT, "at most 24");
    OK(show(self, handles, 2));
    FAILS(show(self, handles, 3), HCCL_E_NOT_SUPPORT, "without the region \"hidden\"");

    const struct pair pair = pair_up(self);
    uint32_t count;
    CommMem *remote;
    char **tags;
    OK(HcclChannelGetRemoteMems(self->comm, pair.channel, &count, &remote, &tags));
    EXPECT(count == 2 && strcmp(tags[0], "in") == 0 && strcmp(tags[1], "out") == 0);
    EXPECT(remote[1].size == 2 * sizeof *words && remote[1].type == COMM_MEM_TYPE_DEVICE);
    int32_t *out = remote[1].addr;
    OK(HcommReadOnThread(pair.thread, pair.channel, &got, remote[0].addr, sizeof got));
    OK(HcommWriteOnThread(pair.thread, pair.channel, out, &mine, sizeof mine));
    OK(HcommWriteReduceOnThread(pair.thread, pair.channel, out + 1, &mine, 1, I32,
                                HCOMM_REDUCE_SUM));
    FAILS(HcommWriteOnThread(pair.thread, pair.channel, out + 2, &mine, 4), HCCL_E_PARA,
          "no region");
    meet(&pair);
    OK(aclrtSynchronizeStream(self->stream));
    EXPECT(got == theirs && words[1] == theirs && words[2] == 100 + theirs);
    OK(aclrtFree(words));
}

static void registered_memory_across_hosts(struct member *self)
{
    HcclMemHandle handle;
    void *word;
    OK(aclrtMalloc(&word, sizeof(int32_t), ACL_MEM_MALLOC_HUGE_FIRST));
    OK(register_words(self, "word", word, 1, &handle));
    FAILS(show(self, &handle, 1), HCCL_E_NOT_SUPPORT, "another host");
    OK(aclrtFree(word));
}

static void test_registered_memory(void **state)
{
    (void)state;
    RUN_TEAM(2, registered_memory);
    RUN_TEAM(2, registered_memory, .per_process = AS_PROCESSES);
}

static void test_registered_memory_stays_on_its_host(void **state)
{
    (void)state;
    if (!HAVE_FABRIC)
        skip();
    RUN_TEAM(2, registered_memory_across_hosts, "ANAX_FABRIC=split=1", .per_process = AS_PROCESSES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_buffer_costs_only_touched_pages),
        cmocka_unit_test(test_registered_memory),
        cmocka_unit_test(test_registered_memory_stays_on_its_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
