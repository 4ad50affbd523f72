/* A case is the body of a kernel, which main.cpp runs on every block of every rank. */
#ifndef ANAX_TESTS_ASCENDC_CASES_H
#define ANAX_TESTS_ASCENDC_CASES_H

#include <kernel_operator.h>

using namespace AscendC;

constexpr uint32_t RANKS = 3, WORDS = 1024;

struct Tiling {
    Mc2InitTiling init;
    Mc2CcTiling task;
};

/* One rank's global memory. */
struct Memory {
    int32_t send[WORDS]; /* word_of() */
    int32_t recv[WORDS]; /* -1 at first */
    alignas(64) uint8_t items[2048 * 64];
};

constexpr int32_t word_of(uint32_t rank, uint32_t index)
{
    return int32_t((rank + 1) * 10000 + index);
}

struct Kernel {
    Hccl<> hccl; /* with InitV2 and SetCcTilingV2 done, unless the case `is_bare` */
    Tiling tiling;
    GM_ADDR tiling_gm;
    Memory *memory;
    GM_ADDR send;
    GM_ADDR recv;
    uint32_t rank;
    bool is_aic;
    long number; /* from the command line */

    template <typename Object> void set_up(Object &object, GM_ADDR context = GetHcclContext<0>())
    {
        object.InitV2(context, &tiling);
        object.SetCcTilingV2(offsetof(Tiling, task));
    }

    template <bool commit = true, typename Object> HcclHandle sum(Object &object)
    {
        return object.template AllReduce<commit>(send, recv, 4, HCCL_DATA_TYPE_INT32,
                                                 HCCL_REDUCE_SUM);
    }
};

struct Case {
    Case(const char *name, void (*run)(Kernel &), const char *options);

    const char *name;
    void (*run)(Kernel &);
    const char *options; /* see main.cpp */
    const Case *next;
};

#define CASE(name, options)                                                                        \
    static void name(Kernel &k);                                                                   \
    static const Case name##_case(#name, name, options);                                           \
    static void name(Kernel &k)

[[noreturn]] void expect_failed(const char *file, int line, const char *text);
#define EXPECT(condition) ((condition) ? (void)0 : expect_failed(__FILE__, __LINE__, #condition))

void check_host_classes();

#endif
