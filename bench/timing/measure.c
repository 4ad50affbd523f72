#include "measure.h"

#include "board.h"
#include "numbers.h"
#include "pattern.h"

enum {
    WARM_UP_BATCHES = 5, /* libraries fault their buffers in lazily, over thousands of calls */
    MIN_BATCHES = 3,
    MAX_OVERRUN = 3,
    SLOW_REWRITE_BYTES = 16384
};

struct batch {
    double call_ns;    /* the slowest rank's mean */
    double elapsed_ns; /* of the whole batch, untimed work included */
};

/* Most calls keep their ranks in step by themselves. But a root could run ahead and hide the
 * latency, and a rank that rewrites a long input faster would count its wait for the others. */
static bool needs_common_start(const struct call *call)
{
    return call->collective == BROADCAST || call->collective == PINGPONG ||
           call->count * element_bytes(call->element) >= SLOW_REWRITE_BYTES;
}

/* Each call's time includes one reading of the clock. Crowded ranks cannot start together, so
 * their broadcasts overlap and show a rate rather than a latency. */
static int64_t time_calls_with_fresh_input(const struct call *call, long calls)
{
    const bool together = needs_common_start(call) && !board_crowded();
    int64_t total = 0;

    for (long i = 0; i < calls; i++) {
        pattern_rewrite_input(call);
        const int64_t start = together ? board_start_together() : now_ns();
        backend_run(call);
        total += now_ns() - start;
    }
    return total;
}

static int64_t time_calls_back_to_back(const struct call *call, long calls)
{
    const int64_t start = now_ns();
    for (long i = 0; i < calls; i++)
        backend_run(call);
    return now_ns() - start;
}

/* All ranks get the same result, so they can all base decisions on it. */
static struct batch run_batch(const struct call *call, long calls)
{
    backend_max(0);
    const int64_t start = now_ns();
    const int64_t timed = call->collective == BARRIER ? time_calls_back_to_back(call, calls)
                                                      : time_calls_with_fresh_input(call, calls);
    const int64_t elapsed = now_ns() - start;

    struct batch batch;
    batch.call_ns = backend_max((double)timed / (double)calls);
    batch.elapsed_ns = backend_max((double)elapsed);
    return batch;
}

/* Returns how many calls fill a batch. The first call may be very slow, so it is not counted. */
static long warm_up(const struct call *call, double batch_ns)
{
    long calls = 1;
    run_batch(call, calls);
    for (double spent_ns = 0; spent_ns < WARM_UP_BATCHES * batch_ns;) {
        const double elapsed_ns = run_batch(call, calls).elapsed_ns;
        spent_ns += elapsed_ns;
        calls = 1 + (long)((double)calls * batch_ns / (elapsed_ns + 1));
    }
    return calls;
}

bool measure(const struct call *call, struct effort effort, struct measurement *result)
{
    const double batch_ns = effort.batch_ms * 1e6;
    const double legs = call->collective == PINGPONG ? 2 : 1;
    const long calls = warm_up(call, batch_ns);
    double ns_left = MAX_OVERRUN * effort.batches * batch_ns;

    result->batches = 0;
    result->probe_ns[0] = board_probe_ns();
    while (result->batches < effort.batches && (ns_left > 0 || result->batches < MIN_BATCHES)) {
        const struct batch batch = run_batch(call, calls);
        ns_left -= batch.elapsed_ns;
        result->microseconds[result->batches++] = batch.call_ns / legs / 1e3;
        result->probe_ns[result->batches] = board_probe_ns();
    }
    return pattern_output_is_right(call); /* of the last timed call */
}
