/* ascendc_cases NAME [NUMBER]: runs a case, and exits with 1 if a launch fails, or with 3 if an
 * expectation does. */
#include "cases.h"

#include <acl/acl.h>
#include <ascendc/anax_launch.h>
#include <hccl/hccl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiling/tiling_api.h>

static const Case *cases;

Case::Case(const char *case_name, void (*body)(Kernel &), const char *case_options)
    : name(case_name), run(body), options(case_options), next(cases)
{
    cases = this;
}

void expect_failed(const char *file, int line, const char *text)
{
    fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
    _Exit(3);
}

/* The number in "name=number". */
static uint32_t option(const Case *test, const char *name, uint32_t fallback = 0)
{
    const char *found = strstr(test->options, name);
    return found ? uint32_t(atoi(found + strlen(name) + 1)) : fallback;
}

template <bool is_aic>
static void entry(const Case *test, uint32_t rank, long number, Memory *memory, GM_ADDR tiling)
{
    GET_TILING_DATA_WITH_STRUCT(Tiling, copy, tiling);
    Kernel k = {{},   copy,   tiling, memory, (GM_ADDR)memory->send, (GM_ADDR)memory->recv,
                rank, is_aic, number};
    if (!option(test, "is_bare"))
        k.set_up(k.hccl);
    test->run(k);
}

static void tile(const Case *test, long number, gert::TilingContext &context)
{
    const bool is_stepped = option(test, "step");
    Mc2CcTilingConfig config("group", option(test, "type", HCCL_CMD_ALLREDUCE),
                             is_stepped && !number ? "AlltoAll=level0:fullmesh;level1:pairwise"
                                                   : "");
    EXPECT(!config.SetStepSize(option(test, "step")) &&
           !config.SetDebugMode(option(test, "debug")));
    EXPECT(!config.SetSkipLocalRankCopy(option(test, "skip")));
    EXPECT(!config.SetCommBlockNum(option(test, "posters")));
    EXPECT(!config.SetQueueNum(option(test, "queues")));
    Tiling *tiling = context.GetTilingData<Tiling>();
    EXPECT(!config.GetTiling(tiling->init) && !config.GetTiling(tiling->task));
    context.SetBlockDim(option(test, "blocks", 1));
    context.SetAicpuBlockDim(2);
    context.SetTilingKey(7);
}

static bool run(const Case *test, long number)
{
    int32_t ids[RANKS] = {0, 1, 2};
    HcclComm comms[2][RANKS] = {};
    aclrtStream streams[RANKS];
    Memory *memory[RANKS];
    gert::TilingContext context;
    tile(test, number, context);
    for (uint32_t i = 0; i < option(test, "comms", 1); i++)
        EXPECT(!HcclCommInitAll(RANKS, ids, comms[i]));
    for (int rank : ids) {
        EXPECT(!aclrtSetDevice(rank) && !aclrtCreateStream(&streams[rank]));
        EXPECT(!aclrtMalloc((void **)&memory[rank], sizeof(Memory), ACL_MEM_MALLOC_HUGE_FIRST));
        memset(memory[rank], 0, sizeof(Memory));
        for (uint32_t i = 0; i < WORDS; i++)
            memory[rank]->send[i] = word_of(rank, i), memory[rank]->recv[i] = -1;
        for (uint32_t i = 0; i < option(test, "launches", 1); i++) {
            EXPECT(!anax::launch_mixed(option(test, "is_mixed") ? entry<true> : nullptr,
                                       entry<false>,
                                       {context, streams[rank], comms[0][rank], comms[1][rank]},
                                       test, rank, number, memory[rank], anax::tiling));
            if (option(test, "launches")) /* a collective of the host behind the kernel's */
                EXPECT(!HcclBarrier(comms[0][rank], streams[rank]));
        }
    }
    bool has_failed = false;
    for (int rank : ids)
        has_failed |= aclrtSynchronizeStream(streams[rank]) != ACL_SUCCESS;
    for (int rank : ids) {
        EXPECT(!aclrtSetDevice(rank) && !aclrtDestroyStream(streams[rank]));
        for (auto &group : comms)
            EXPECT(!group[rank] || !HcclCommDestroy(group[rank]));
    }
    for (int rank : ids)
        EXPECT(!aclrtFree(memory[rank]));
    return has_failed;
}

int main(int argc, char **argv)
{
    EXPECT(argc >= 2);
    if (strcmp(argv[1], "host_classes") == 0) {
        check_host_classes();
        return 0;
    }
    const Case *test = cases;
    while (test && strcmp(test->name, argv[1]) != 0)
        test = test->next;
    EXPECT(test);
    return run(test, argc > 2 ? atol(argv[2]) : 0);
}
