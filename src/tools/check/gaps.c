/* Recordings that end too early, and so cannot pass. */
#include "tools/check/findings.h"

enum gap { LOST_EVENTS, NO_EXIT, ABSENT_RANK, NO_TASKS, CUT_STREAM, NEVER_RAN };

bool is_cut_short(const struct checker *checker, uint32_t process)
{
    const anax_recording *recording = checker->recording;
    return !recording->is_virtual && !recording->processes[process].has_exited;
}

static bool has_lost_events(const void *recording, int process)
{
    return ((const anax_recording *)recording)->processes[process].dropped != 0;
}

static bool has_stopped(const void *checker, int process)
{
    return is_cut_short(checker, (uint32_t)process);
}

static struct finding *start_incomplete(struct checker *checker, uint8_t variant)
{
    return finding_start(checker, ANAX_FINDING_INCOMPLETE, variant, (struct moment){0},
                         (struct moment){0}, "what would have followed was not judged");
}

/* Returns whether it reported any. */
static bool report_processes(struct checker *checker, uint8_t variant, const void *context,
                             bool (*is_chosen)(const void *, int), const char *what)
{
    const anax_recording *recording = checker->recording;
    int first = -1, count = 0;
    for (int process = (int)recording->process_count; process-- > 0;)
        if (is_chosen(context, process)) {
            first = process;
            count++;
        }
    struct finding *finding = count ? start_incomplete(checker, variant) : NULL;
    if (count == 1)
        finding_say(checker, finding, "rank %d %s", recording->processes[first].rank, what);
    else if (count > 1)
        finding_say(checker, finding, "rank %d and %d more %s", recording->processes[first].rank,
                    count - 1, what);
    for (uint32_t id = 0; finding && id < recording->stream_count; id++)
        if (checker->streams[id].state == STREAM_HALTED && checker->streams[id].task &&
            is_chosen(context, (int)checker->streams[id].process))
            finding_add_witness(checker, finding, checker->streams[id].now);
    return count != 0;
}

static bool report_absent_ranks(struct checker *checker)
{
    for (uint32_t i = 0; i < checker->recording->comm_count; i++) {
        const struct recorded_comm *comm = &checker->recording->comms[i];
        for (int rank = 0; rank < comm->size; rank++)
            if (comm->process_of_rank[rank] == RECORDED_NONE) {
                finding_say(checker, start_incomplete(checker, ABSENT_RANK),
                            "rank %d of a communicator of %d left no record", rank, comm->size);
                return true;
            }
    }
    return false;
}

static bool report_abandoned_entries(struct checker *checker)
{
    bool has_any = false;
    for (uint32_t id = 0; id < checker->recording->stream_count; id++) {
        const struct stream *stream = &checker->streams[id];
        if (stream->state != STREAM_FINISHED || stream->dequeued == stream->entries.count)
            continue;
        struct finding *finding = start_incomplete(checker, NEVER_RAN);
        finding_say(checker, finding, "a process exited before its queued tasks had run");
        finding_add_witness(checker, finding, stream->entries.items[stream->dequeued].stamp.moment);
        has_any = true;
    }
    return has_any;
}

bool report_gaps(struct checker *checker)
{
    bool has_gaps = report_processes(checker, LOST_EVENTS, checker->recording, has_lost_events,
                                     "had no room to record all tasks");
    has_gaps |= report_absent_ranks(checker);
    /* Where something is certainly wrong, that the program then gave up is no news. */
    if (!has_certain(checker->report, ANY_KIND))
        report_processes(checker, NO_EXIT, checker, has_stopped,
                         "did not exit normally: a crash, a kill or _exit");
    for (uint32_t process = 0; process < checker->recording->process_count; process++)
        has_gaps |= is_cut_short(checker, process);
    if (!checker->recording->is_virtual && anax_recording_tasks(checker->recording) == 0)
        finding_say(checker, start_incomplete(checker, NO_TASKS), "no task was recorded");
    return has_gaps || report_abandoned_entries(checker);
}

void report_cut_stream(struct checker *checker, const struct stream *stream)
{
    struct finding *finding = start_incomplete(checker, CUT_STREAM);
    finding_say(checker, finding, "a stream stops in the middle of its work");
    finding_add_witness(checker, finding, stream->now);
}
