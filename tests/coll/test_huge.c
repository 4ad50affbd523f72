/* Sizes that do not fit in 31 bits, with real memory. */
#include "survey.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_BYTES (2 * GIB + 17)

/* Left for the library and for whatever else runs on the machine. */
#define SPARE_BYTES (3 * GIB)

/* The number after `label` in a file, or SIZE_MAX if there is none. */
static size_t read_number(const char *path, const char *label)
{
    char text[4096] = "", *end;
    FILE *file = fopen(path, "r");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    const char *found = strstr(text, label);
    const size_t number = found ? strtoull(found + strlen(label), &end, 10) : 0;
    return number ? number : SIZE_MAX;
}

static int huge_buffers_that_fit(void)
{
    const size_t free_kib = read_number("/proc/meminfo", "MemAvailable:");
    const size_t limit = MIN(read_number("/sys/fs/cgroup/memory.max", ""),
                             read_number("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""));
    const size_t bytes = free_kib == SIZE_MAX ? 0 : MIN(free_kib * KIB, limit);
    return bytes > SPARE_BYTES ? (int)((bytes - SPARE_BYTES) / HUGE_BYTES) : 0;
}

static void need_huge_buffers(int count)
{
    if (huge_buffers_that_fit() < count) {
        print_message("this needs %d buffers of 2 GiB, and memory is short\n", count);
        skip();
    }
}

/* Under ASan these take minutes. test_virtual.c gives it the same offsets to check. */
static void need_full_speed(void)
{
    if (UNDER_SANITIZER)
        skip();
}

static char *map_huge(void)
{
    char *data = mmap(NULL, HUGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(data != MAP_FAILED);
    madvise(data, HUGE_BYTES, MADV_HUGEPAGE); /* only for speed */
    return data;
}

static struct trial bytes_of(const struct rank *self)
{
    return (struct trial){ANAX_ALLREDUCE, self->size, .type = ANAX_U8};
}

static void fill(const struct rank *self, char *data)
{
    const struct trial trial = bytes_of(self);
    char period[PERIOD];
    input_period(&trial, self->rank, 0, PERIOD, period);
    repeat(data, HUGE_BYTES, period, PERIOD);
}

static bool holds_input(const struct rank *self, int rank, const char *data, size_t bytes)
{
    const struct trial trial = bytes_of(self);
    char period[PERIOD];
    input_period(&trial, rank, 0, PERIOD, period);
    return repeats(data, bytes, period, PERIOD);
}

static void check_allreduce(const struct rank *self, char *send, char *recv)
{
    const struct trial trial = bytes_of(self);
    char period[PERIOD];
    reduced_period(&trial, 0, PERIOD, period);
    fill(self, send);
    EXPECT_OK(anax_allreduce(self->comm, send, recv, HUGE_BYTES, ANAX_U8, ANAX_SUM, NULL));
    EXPECT(repeats(recv, HUGE_BYTES, period, PERIOD));
}

static void move_out_of_place(struct rank *self)
{
    char *send = map_huge(), *recv = map_huge();
    check_allreduce(self, send, recv);
    EXPECT(holds_input(self, self->rank, send, HUGE_BYTES));

    const size_t block = HUGE_BYTES / 2;
    EXPECT_OK(anax_gather(self->comm, send, recv, block, ANAX_U8, 0, NULL));
    if (self->rank == 0) {
        EXPECT(holds_input(self, 0, recv, block) && holds_input(self, 1, recv + block, block));
        EXPECT_OK(anax_send(self->comm, send, HUGE_BYTES, ANAX_U8, 1, NULL));
    } else {
        EXPECT_OK(anax_recv(self->comm, recv, HUGE_BYTES, ANAX_U8, 0, NULL));
        EXPECT(holds_input(self, 0, recv, HUGE_BYTES));
    }
}

static void reduce_shareable_in_place(struct rank *self)
{
    void *data;
    EXPECT_OK(anax_mem_alloc(HUGE_BYTES, &data));
    check_allreduce(self, data, data);
    EXPECT_OK(anax_mem_free(data));
}

static void reduce_in_place(struct rank *self)
{
    char *data = map_huge();
    check_allreduce(self, data, data);
}

static void allreduce_gather_and_send_pass_2_gib(void **state)
{
    (void)state;
    need_full_speed();
    need_huge_buffers(4);
    RUN_JOB(.ranks = 2, .run = move_out_of_place, .per_process = AS_PROCESSES);
}

static void allreduce_passes_2_gib_in_place_in_shareable_memory(void **state)
{
    (void)state;
    need_huge_buffers(2);
    RUN_JOB(.ranks = 2, .run = reduce_shareable_in_place, .per_process = AS_THREADS);
}

/* A virtual machine takes seconds to provide each buffer, so more ranks run only on request. */
static void allreduce_passes_2_gib_in_place_on_more_ranks(void **state)
{
    (void)state;
    const char *request = getenv("ANAX_TEST_HUGE_RANKS");
    const int ranks = request ? (int)strtol(request, NULL, 10) : 3;
    need_full_speed();
    need_huge_buffers(ranks);
    RUN_JOB(.ranks = ranks, .run = reduce_in_place, .per_process = AS_PROCESSES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allreduce_gather_and_send_pass_2_gib),
        cmocka_unit_test(allreduce_passes_2_gib_in_place_in_shareable_memory),
        cmocka_unit_test(allreduce_passes_2_gib_in_place_on_more_ranks),
    };
    /* TSan keeps several bytes of its own for each one that is touched. */
    if (UNDER_TSAN || huge_buffers_that_fit() < 2) {
        print_message("memory is too short for any of these tests\n");
        return EXIT_SKIPPED;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
