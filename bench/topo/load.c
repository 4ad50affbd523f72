/* Times the loading of an xtdb2proc dump of Cori's size and of ten times that, and measures the
 * memory that it takes. Each load runs in a new process, and the two sizes take turns. */
#include <anax/tools/readers.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CORI_SLOTS = 13056, SIZES = 2, ROUNDS = 11, PATH_BYTES = 40 };

struct results {
    double seconds[SIZES][ROUNDS];
    double mebibytes[SIZES][ROUNDS];
};

static _Noreturn void give_up(const char *why)
{
    fprintf(stderr, "timing_topo: %s\n", why);
    exit(EXIT_FAILURE);
}

/* The file has no name, and stays open until the end. */
static void make_dump(int slots, char path[PATH_BYTES])
{
    FILE *file = tmpfile();

    if (!file)
        give_up("cannot make a file");
    for (int nid = 0; nid < slots; nid++)
        fprintf(file,
                "cpu=%d,slot=%d,cage=%d,cabinet=null,cab_position=%d,cab_row=%d,x_coord=%d,"
                "y_coord=%d,z_coord=%d,process_slots=4,process_slots_free=4,processor_status='up',"
                "processor_type='compute',alloc_mode='batch',processor_id=%d,od_allocator_id=0,"
                "next_red_black_switch=null,processor_spec=null\n",
                nid % 4, nid / 4 % 16, nid / 64 % 3, nid / 192 % 12, nid / 192 / 12, nid / 384,
                nid / 64 % 6, nid / 4 % 16, nid);
    if (fflush(file) != 0)
        give_up("cannot write a file");
    snprintf(path, PATH_BYTES, "/proc/self/fd/%d", fileno(file));
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double peak_mebibytes(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static void load(const char *path, int slots, double *seconds, double *mebibytes)
{
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        const double before = peak_mebibytes();
        const double start = now();
        anax_machine *machine;
        if (anax_machine_read(path, NULL, &machine) != ANAX_OK)
            give_up(anax_last_error());
        *seconds = now() - start;
        *mebibytes = peak_mebibytes() - before;
        _exit(anax_machine_describe(machine)->nodes != slots);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        give_up("a dump was not loaded in full");
}

static int compare(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;

    return (a > b) - (a < b);
}

/* Sorts them. */
static double median(double values[ROUNDS])
{
    qsort(values, ROUNDS, sizeof *values, compare);
    return values[ROUNDS / 2];
}

int main(void)
{
    const int slots[SIZES] = {CORI_SLOTS, 10 * CORI_SLOTS};
    char paths[SIZES][PATH_BYTES];
    struct results *results =
        mmap(NULL, sizeof *results, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (results == MAP_FAILED)
        give_up("out of memory");
    for (int size = 0; size < SIZES; size++)
        make_dump(slots[size], paths[size]);
    for (int round = 0; round < ROUNDS; round++)
        for (int size = 0; size < SIZES; size++)
            load(paths[size], slots[size], &results->seconds[size][round],
                 &results->mebibytes[size][round]);

    for (int size = 0; size < SIZES; size++) {
        const double middle = median(results->seconds[size]);
        printf("%6d records: %.1f ms (%.1f to %.1f), %.1f MiB\n", slots[size], 1e3 * middle,
               1e3 * results->seconds[size][0], 1e3 * results->seconds[size][ROUNDS - 1],
               median(results->mebibytes[size]));
    }
    printf("ratio: %.1f in time, %.1f in memory\n",
           median(results->seconds[1]) / median(results->seconds[0]),
           median(results->mebibytes[1]) / median(results->mebibytes[0]));
    return EXIT_SUCCESS;
}
