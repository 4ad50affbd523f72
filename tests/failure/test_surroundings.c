/* Ranks in containers that deny them things, and programs that remap their buffers. */
#include "hosts.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void expect_large_sum(const struct rank *self, uint32_t *values, size_t bytes, uint32_t seed)
{
    const size_t count = bytes / sizeof *values;
    const uint32_t size = (uint32_t)self->size;
    EXPECT(values);
    for (size_t i = 0; i < count; i++)
        values[i] = (uint32_t)i + seed + (uint32_t)self->rank;
    EXPECT_OK(anax_allreduce(self->comm, values, values, count, ANAX_U32, ANAX_SUM, NULL));
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += values[i] != size * ((uint32_t)i + seed) + size * (size - 1) / 2;
    EXPECT_EQ(wrong, 0);
}

/* The context is the size. */
static void sums_are_right(struct rank *self)
{
    const size_t bytes = *(const size_t *)self->context / (UNDER_SANITIZER ? 16 : 1);
    uint32_t *ordinary = calloc(1, bytes);
    expect_large_sum(self, ordinary, bytes, 1);
    free(ordinary);
    expect_large_sum(self, new_shareable(2 * MIB), 2 * MIB, 2);
}

static void enter_own_namespaces(void)
{
    char map[32];
    snprintf(map, sizeof map, "0 %u 1", geteuid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWIPC) != 0)
        ranks_skip("this machine allows no user namespaces");
    FILE *file = fopen("/proc/self/uid_map", "we");
    if (!file || fputs(map, file) < 0 || fclose(file) != 0)
        ranks_skip("this machine allows no mapping of users");
}

static void with_1_mib_of_dev_shm(int rank, const void *context)
{
    (void)rank, (void)context;
    enter_own_namespaces();
    if (mount("tmpfs", "/dev/shm", "tmpfs", 0, "size=1m") != 0)
        ranks_skip("this machine allows no private /dev/shm");
}

static void with_rank_1_in_its_own_namespaces(int rank, const void *context)
{
    (void)context;
    if (rank == 1)
        enter_own_namespaces();
}

/* Stricter than a container, which would only refuse the calls. */
static void with_process_vm_calls_fatal_to_rank_1(int rank, const void *context)
{
    (void)context;
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    if (rank == 1 &&
        (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(rules), rules})))
        ranks_skip("this machine has no seccomp");
}

static void with_those_calls_fatal_in_pairs(int rank, const void *context)
{
    in_pairs(rank, context);
    with_process_vm_calls_fatal_to_rank_1(rank, context);
}

static void new_pages_at_an_old_address_are_what_is_sent(struct rank *self)
{
    const size_t bytes = 4 * MIB;
    void *buffer = NULL;
    for (uint32_t round = 0; round < 4; round++) {
        buffer = mmap(buffer, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | (buffer ? MAP_FIXED : 0), -1, 0);
        EXPECT(buffer != MAP_FAILED);
        if (self->rank == 0) {
            fill_pattern(buffer, bytes, round);
            EXPECT_OK(anax_send(self->comm, buffer, bytes, ANAX_U8, 1, NULL));
        } else {
            EXPECT_OK(anax_recv(self->comm, buffer, bytes, ANAX_U8, 0, NULL));
            EXPECT(has_pattern(buffer, bytes, round));
        }
        expect_large_sum(self, buffer, bytes, round);
    }
    munmap(buffer, bytes);
}

static void apart_with_strict_registration(int rank, const void *context)
{
    (void)rank, (void)context;
    need_network();
    setenv("ANAX_FABRIC", "split=1,strict_registration", true);
}

#define SUM_TEST(setting, size, bytes)                                                             \
    PREPARED_TEST(" " #setting, sums_are_right, setting, .ranks = (size), .needs_processes = true, \
                  .context = &(size_t){bytes})

int main(int argc, char **argv)
{
    (void)argc;
    load_network();
    const struct CMUnitTest tests[] = {
        SUM_TEST(with_1_mib_of_dev_shm, 8, 64 * MIB),
        SUM_TEST(with_rank_1_in_its_own_namespaces, 3, MIB),
        SUM_TEST(with_process_vm_calls_fatal_to_rank_1, 2, 16 * MIB),
        SUM_TEST(with_those_calls_fatal_in_pairs, 3, 16 * MIB),
        ON_ONE_HOST(new_pages_at_an_old_address_are_what_is_sent, .ranks = 2),
        ALL_APART(new_pages_at_an_old_address_are_what_is_sent, .ranks = 2),
        PREPARED_TEST(" with strict registration", new_pages_at_an_old_address_are_what_is_sent,
                      apart_with_strict_registration, .ranks = 2),
    };
    return RUN_TESTS(tests, argv);
}
