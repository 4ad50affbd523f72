/* Devices, memory, streams, events, notifies and kernels. */
#include "fixtures.h"

#include <pthread.h>
#include <unistd.h>

#define BAD ACL_ERROR_INVALID_PARAM

static void *has_no_device(void *unused)
{
    int32_t device;
    EXPECT_EQ(aclrtGetDevice(&device), ACL_ERROR_UNINITIALIZE);
    return unused;
}

static void devices(struct member *self)
{
    uint32_t count;
    int32_t device;
    aclrtStream stream;
    pthread_t thread;
    OK(aclInit(NULL));
    EXPECT_EQ(aclInit(NULL), ACL_ERROR_REPEAT_INITIALIZE);
    OK(aclrtGetDeviceCount(&count));
    EXPECT_EQ(count, *(const int *)self->context);
    FAILS(aclrtSetDevice((int32_t)count), BAD, "no device");
    OK(aclrtSetDevice(1));
    OK(aclrtSetDevice(1));
    OK(pthread_create(&thread, NULL, has_no_device, NULL));
    OK(pthread_join(thread, NULL));
    OK(aclrtCreateStream(&stream));
    OK(aclrtResetDevice(1));
    OK(aclrtGetDevice(&device));
    EXPECT_EQ(device, 1);
    OK(aclrtSynchronizeStream(stream));
    OK(aclrtResetDevice(1));
    has_no_device(NULL);
    FAILS(aclrtSynchronizeStream(stream), BAD, "destroyed");
    OK(aclFinalize());
}

static void strict_needs_a_device(struct member *self)
{
    void *memory;
    char byte = 0;
    (void)self;
    FAILS(aclrtMalloc(&memory, 1, 0), ACL_ERROR_UNINITIALIZE, "aclrtSetDevice");
    OK(aclrtSetDevice(0));
    FAILS(aclrtMemcpyAsync(&memory, 1, &byte, 1, ACL_MEMCPY_HOST_TO_HOST, NULL),
          ACL_ERROR_API_NOT_SUPPORT, "host to host");
    OK(aclrtResetDevice(0));
}

static void strict_counts_notifies(struct member *self)
{
    static aclrtNotify notifies[8192];
    aclrtNotify more;
    (void)self;
    for (size_t i = 0; i < LENGTH(notifies); i++)
        OK(aclrtCreateNotify(&notifies[i], ACL_NOTIFY_DEFAULT));
    FAILS(aclrtCreateNotify(&more, ACL_NOTIFY_DEFAULT), ACL_ERROR_BAD_ALLOC, "only 8192");
    OK(aclrtDestroyNotify(notifies[0]));
    OK(aclrtCreateNotify(&notifies[0], ACL_NOTIFY_DEFAULT));
    for (size_t i = 0; i < LENGTH(notifies); i++)
        OK(aclrtDestroyNotify(notifies[i]));
}

static void test_devices(void **state)
{
    (void)state;
    RUN_TEAM(1, devices, .is_bare = true, .context = &(int){8});
    RUN_TEAM(1, devices, "ANAX_HCCL_DEVICES=16", .is_bare = true, .context = &(int){16});
    RUN_TEAM(1, devices, "ASCEND_RT_VISIBLE_DEVICES=1,4,6,2,7", .is_bare = true,
             .context = &(int){3});
    RUN_TEAM(1, strict_needs_a_device, "ANAX_HCCL_STRICT=A2", .is_bare = true);
    RUN_TEAM(1, strict_counts_notifies, "ANAX_HCCL_STRICT=A3");
}

static void ordering(struct member *self)
{
    char *block, text[] = "abcd", seen[] = "....";
    aclrtStream other;
    aclrtNotify gate;
    aclrtEvent start, end;
    float milliseconds;
    FAILS(aclrtMalloc((void **)&block, 0, 0), BAD, "size is 0");
    EXPECT_EQ(aclrtMalloc((void **)&block, SIZE_MAX, 0), ACL_ERROR_BAD_ALLOC);
    EXPECT_EQ(aclrtFree(NULL), BAD);
    FAILS(aclrtFree(text), BAD, "not from aclrtMalloc");
    OK(aclrtMalloc((void **)&block, 4, ACL_MEM_MALLOC_HUGE_ONLY | ACL_MEM_TYPE_HIGH_BAND_WIDTH));
    EXPECT_EQ((uintptr_t)block % 64, 0);
    OK(aclrtMemset(block, 64, '-', 64));
    FAILS(aclrtMemcpy(block, 3, text, 4, ACL_MEMCPY_DEFAULT), BAD, "do not fit");

    OK(aclrtCreateStream(&other));
    OK(aclrtCreateNotify(&gate, ACL_NOTIFY_DEFAULT));
    OK(aclrtCreateEvent(&start));
    OK(aclrtCreateEvent(&end));
    OK(aclrtRecordEvent(start, self->stream));
    OK(aclrtWaitAndResetNotify(gate, self->stream, 0));
    OK(aclrtMemcpyAsync(block, 4, text, 4, ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE, self->stream));
    text[0] = 'X';
    OK(aclrtMemsetAsync(block + 2, 2, 'z', 1, self->stream));
    OK(aclrtRecordEvent(end, self->stream));
    OK(aclrtStreamWaitEvent(other, end));
    OK(aclrtMemcpyAsync(seen, 4, block, 4, ACL_MEMCPY_DEVICE_TO_HOST, other));

    OK(aclrtSynchronizeEvent(start));
    EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(other, 10), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    FAILS(aclrtEventElapsedTime(&milliseconds, start, end), BAD, "end event");
    EXPECT_EQ(block[0], '-');
    OK(aclrtRecordNotify(gate, NULL));
    OK(aclrtSynchronizeDevice());
    EXPECT(!strcmp(seen, "abzd"));
    OK(aclrtEventElapsedTime(&milliseconds, start, end));
    EXPECT(milliseconds >= 10);
    OK(aclrtResetEvent(start, self->stream));
    FAILS(aclrtEventElapsedTime(&milliseconds, start, end), BAD, "start event");

    OK(aclrtDestroyEvent(start));
    OK(aclrtDestroyEvent(end));
    OK(aclrtDestroyNotify(gate));
    FAILS(aclrtRecordNotify(gate, other), BAD, "names no notify");
    OK(aclrtDestroyStream(other));
    OK(aclrtFree(block));
}

static void test_streams_events_and_notifies_order_work(void **state)
{
    (void)state;
    RUN_TEAM(1, ordering);
}

static aclError load(const char *path, int32_t mode, aclrtBinHandle *binary)
{
    aclrtBinaryLoadOption option = {ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE,
                                    {.cpuKernelMode = mode}};
    return aclrtBinaryLoadFromFile(path, &(aclrtBinaryLoadOptions){&option, 1}, binary);
}

static aclError run_kernel(const struct member *self, aclrtBinHandle binary, const char *name,
                           char *param)
{
    aclrtFuncHandle function;
    aclrtArgsHandle arguments;
    aclrtParamHandle handle;
    OK(aclrtBinaryGetFunction(binary, name, &function));
    OK(aclrtKernelArgsInit(function, &arguments));
    OK(aclrtKernelArgsAppend(arguments, param, strlen(param) + 1, &handle));
    OK(aclrtKernelArgsFinalize(arguments));
    for (int twice = 0; twice < 2; twice++) /* the second is skipped if the first fails */
        OK(aclrtLaunchKernelWithConfig(function, 1, self->stream, NULL, arguments, NULL));
    return aclrtSynchronizeStream(self->stream);
}

static void add_up(const struct member *self, aclrtFuncHandle function)
{
    enum { LAUNCHES = 1100 };
    aclrtLaunchKernelAttr limit = {ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT, {.timeout = 1836}};
    aclrtLaunchKernelCfg config = {&limit, 1};
    aclrtArgsHandle arguments, first = NULL;
    aclrtParamHandle handle;
    int total = 0, *where = &total;
    for (int i = 0; i < LAUNCHES; i++) {
        uint8_t term = 3;
        OK(aclrtKernelArgsInit(function, &arguments));
        OK(aclrtKernelArgsAppend(arguments, &term, sizeof term, &handle));
        OK(aclrtKernelArgsAppend(arguments, &where, sizeof where, &handle));
        FAILS(aclrtLaunchKernelWithConfig(function, 1, NULL, NULL, arguments, NULL), BAD,
              "Finalize");
        OK(aclrtKernelArgsFinalize(arguments));
        OK(aclrtLaunchKernelWithConfig(function, 2, self->stream, &config, arguments, NULL));
        first = first ? first : arguments;
    }
    OK(aclrtSynchronizeStream(self->stream));
    EXPECT_EQ(total, LAUNCHES * 2 * 3);
    FAILS(aclrtKernelArgsFinalize(first), BAD, "names no argument list");
}

static void kernels(struct member *self)
{
    const char *const *paths = self->context;
    char name[COMM_NAME_MAX_LENGTH];
    aclrtBinHandle binary;
    aclrtFuncHandle function;
    HcclResult error;
    EXPECT_EQ(aclrtBinaryLoadFromFile(paths[0], NULL, &binary), ACL_ERROR_API_NOT_SUPPORT);
    FAILS(load(paths[0], 2, &binary), BAD, "cpuKernelMode");
    FAILS(load(paths[1], 1, &binary), ACL_ERROR_FILE_MISSING_ATTR, "functionName");
    FAILS(load(paths[2], 1, &binary), ACL_ERROR_FILE_ATTR_INVALID, "no folder");
    FAILS(load(paths[3], 1, &binary), ACL_ERROR_INVALID_FILE, "absent.so");
    OK(load(paths[0], 1, &binary));
    FAILS(aclrtBinaryGetFunction(binary, "Key_add", &function), BAD, "no functionName");
    FAILS(aclrtBinaryGetFunction(binary, "missing", &function), BAD, "exports no function");
    OK(aclrtBinaryGetFunction(binary, "add", &function));
    add_up(self, function);

    OK(HcclGetCommName(self->comm, name));
    FAILS(run_kernel(self, binary, "forget_batch", name), ACL_ERROR_INTERNAL_ERROR, "BatchModeEnd");
    FAILS(run_kernel(self, binary, "give_up", name), ACL_ERROR_INTERNAL_ERROR,
          "give_up returned 7");
    OK(HcclGetCommAsyncError(self->comm, &error));
    EXPECT_EQ(error, HCCL_E_REMOTE);
    OK(aclrtBinaryUnLoad(binary));
    FAILS(aclrtKernelArgsInit(function, &binary), BAD, "names no function");
}

static void test_kernels(void **state)
{
#define ENTRY(library, name)                                                                       \
    "'Key_" name "': {'opInfo': {'opKernelLib': 'AICPUKernel', 'kernelSo': '" library              \
    "', 'functionName': '" name "'}}"
#define KERNEL(name) ENTRY("k.so", name)
    (void)state;
    if (!HAVE_JSON)
        skip();
    const char *const paths[] = {
        write_file("k.json", "{" KERNEL("add") "," KERNEL("give_up") "," KERNEL(
                                 "forget_batch") "," KERNEL("missing") "}"),
        write_file("a.json", "{'A': {'opInfo': {'opKernelLib': 'AICPUKernel', 'kernelSo': 'k'}}}"),
        write_file("b.json", "{" ENTRY("../k.so", "add") "}"),
        write_file("absent.json", "{" ENTRY("absent.so", "add") "}"),
    };
    const char *library = write_file("k.so", "");
    assert_int_equal(unlink(library), 0);
    assert_int_equal(symlink(KERNELS, library), 0);
    /* These kernels are in no package. tests/package has the rules. */
    setenv("ANAX_PACKAGES", make_folder("conf"), 1);
    write_file("conf/anax_trust.ini", "signatures:off\n");
    write_file("conf/ascend_package_load.ini", "name:k.so\npackage_path:.\n");
    RUN_TEAM(1, kernels, .context = paths);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_devices),
        cmocka_unit_test(test_streams_events_and_notifies_order_work),
        cmocka_unit_test(test_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
