/* What it takes to record an AllReduce on many virtual ranks, and to read the recording back.
 *
 *   recording_scale ALGORITHM RANKS RANKS_PER_HOST BYTES */
#include "tools/recording/recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static anax_status read_all(const anax_recording *recording, uint64_t *posted, size_t *words)
{
    for (uint32_t stream = 0; stream < recording->stream_count; stream++) {
        struct task_cursor cursor;
        TRY(cursor_open(recording, stream, &cursor));
        while (cursor_next(&cursor))
            *posted += cursor.task.kind == RECORDED_POST ? cursor.task.bytes : 0;
        cursor_close(&cursor);
        *words += recording->streams[stream].word_count;
    }
    return ANAX_OK;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("usage: recording_scale ALGORITHM RANKS RANKS_PER_HOST BYTES\n", stderr);
        return 2;
    }
    const anax_virtual_job ranks = {sizeof ranks, .ranks = (int)strtol(argv[2], NULL, 10),
                                    .ranks_per_host = (int)strtol(argv[3], NULL, 10)};
    const anax_collective_case call = {sizeof call, argv[1],
                                       strtoull(argv[4], NULL, 10) / sizeof(float), ANAX_ALLREDUCE,
                                       .type = ANAX_F32};
    anax_recording *recording = NULL;
    uint64_t posted = 0;
    size_t words = 0;
    anax_status status = anax_record_collective(&ranks, &call, &recording);
    const double recorded = cpu_seconds();
    if (status == ANAX_OK)
        status = anax_recording_status(recording);
    if (status != ANAX_OK || read_all(recording, &posted, &words) != ANAX_OK) {
        fprintf(stderr, "recording_scale: %s\n", anax_last_error());
        return 1;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%llu tasks that post %.1f GiB: recorded in %.2f s of CPU and %ld MiB, kept in %.1f "
           "MiB, read in %.2f s\n",
           (unsigned long long)anax_recording_tasks(recording), (double)posted / GIB, recorded,
           usage.ru_maxrss / 1024, (double)(words * sizeof(uint32_t)) / MIB,
           cpu_seconds() - recorded);
    anax_recording_destroy(recording);
    return 0;
}
