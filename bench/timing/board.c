#include "board.h"

#include "numbers.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_RANKS = 256,
    PROBE_LINES = 15, /* a line's latency depends on its address, so take the median of several */
    PROBE_TRIPS = 24,
    NOTICE_NS_PER_RANK = 750, /* from the last arrival to the start: time for all to learn of it */
    PATIENCE_SECONDS = 30
};

/* Alone in a pair of cache lines, because prefetchers fetch pairs. */
struct counter {
    _Alignas(128) _Atomic int64_t value;
};

static struct board {
    struct counter probe[PROBE_LINES];
    struct counter arrival_ns[2][MAX_RANKS]; /* two sets, as a rank may be one start ahead */
    atomic_bool cpu_in_use[CPU_SETSIZE];
} * board;

static struct job job;
static bool crowded;

/* The others open rank 0's descriptor through /proc, so the memory has no name to leave behind. */
static void map_board(void)
{
    int fd = -1;
    if (job.rank == 0) {
        fd = memfd_create("timing-board", MFD_CLOEXEC);
        if (fd < 0 || ftruncate(fd, sizeof *board) != 0)
            backend_fail("cannot create shared memory");
    }
    const int owner = (int)backend_max(job.rank == 0 ? getpid() : 0);
    const int owner_fd = (int)backend_max(fd);
    if (job.rank != 0) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/fd/%d", owner, owner_fd);
        fd = open(path, O_RDWR | O_CLOEXEC);
    }
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (board == MAP_FAILED)
        backend_fail("cannot map rank 0's memory; all ranks must be on one host");
    backend_max(0);
    close(fd);
}

static int count_cpus_of_all_ranks(void)
{
    cpu_set_t mine;
    if (sched_getaffinity(0, sizeof mine, &mine) != 0)
        backend_fail("cannot read the CPU affinity");
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &mine))
            board->cpu_in_use[cpu] = true;
    backend_max(0);

    int count = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        count += board->cpu_in_use[cpu];
    return count;
}

void board_open(struct job this_job)
{
    job = this_job;
    if (job.ranks > MAX_RANKS)
        backend_fail("too many ranks");
    map_board();
    crowded = job.ranks > count_cpus_of_all_ranks();
}

bool board_crowded(void)
{
    return crowded;
}

static int64_t await_at_least(struct counter *counter, int64_t least)
{
    int64_t deadline = 0;
    for (uint32_t spins = 1;; spins++) {
        const int64_t value = atomic_load_explicit(&counter->value, memory_order_acquire);
        if (value >= least)
            return value;
        if (spins % (1U << 20) != 0)
            continue;
        if (deadline == 0)
            deadline = now_ns() + PATIENCE_SECONDS * INT64_C(1000000000);
        else if (now_ns() > deadline)
            backend_fail("another rank has stopped");
    }
}

static void publish(struct counter *counter, int64_t value)
{
    atomic_store_explicit(&counter->value, value, memory_order_release);
}

static void pass_line(struct counter *line, int64_t trip)
{
    const int64_t my_turn = 2 * trip + job.rank;
    await_at_least(line, my_turn);
    publish(line, my_turn + 1);
}

double board_probe_ns(void)
{
    enum { UNTIMED_TRIPS = 2 };
    static int64_t trips_done;
    double latency[PROBE_LINES];

    if (job.ranks != 2 || crowded)
        return 0;
    for (int i = 0; i < PROBE_LINES; i++) {
        int64_t trip = trips_done;
        for (int k = 0; k < UNTIMED_TRIPS; k++)
            pass_line(&board->probe[i], trip++);
        const int64_t start = now_ns();
        for (int k = 0; k < PROBE_TRIPS; k++)
            pass_line(&board->probe[i], trip++);
        latency[i] = (double)(now_ns() - start) / (2 * PROBE_TRIPS);
    }
    trips_done += UNTIMED_TRIPS + PROBE_TRIPS;
    return median(latency, PROBE_LINES);
}

int64_t board_start_together(void)
{
    static int64_t start = 1; /* arrivals before the previous start are stale */
    static int set;

    set = !set;
    int64_t last_arrival = now_ns();
    publish(&board->arrival_ns[set][job.rank], last_arrival);
    for (int rank = 0; rank < job.ranks; rank++) {
        const int64_t arrival = await_at_least(&board->arrival_ns[set][rank], start);
        if (arrival > last_arrival)
            last_arrival = arrival;
    }
    start = last_arrival + (int64_t)NOTICE_NS_PER_RANK * job.ranks;

    int64_t now = now_ns();
    while (now < start)
        now = now_ns();
    return now;
}
