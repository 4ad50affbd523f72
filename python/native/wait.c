/* Python only notes a signal when it comes, and runs its handler later, on the main thread and
 * under the interpreter's lock. A waiting main thread therefore takes the lock now and then. */
#include "native.h"

#include <time.h>
#include <unistd.h>

/* Another thread may hold the lock for milliseconds, so short waits never ask for it. */
static const double seconds_between_checks = 0.05;

static _Thread_local struct {
    PyThreadState *state; /* NULL unless the thread waits */
    double next_check;    /* 0 until the hook is first called */
    bool is_interrupted;
} waiting;

bool wait_begin(void)
{
    if (waiting.state) {
        raise_error(ANAX_ERR_STATE, "a signal handler cannot wait while it interrupts a wait");
        return false;
    }
    waiting.next_check = 0;
    waiting.is_interrupted = false;
    waiting.state = PyEval_SaveThread();
    return true;
}

void wait_end(void)
{
    PyEval_RestoreThread(waiting.state);
    waiting.state = NULL;
}

static bool is_check_due(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const double now = (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
    if (now < waiting.next_check)
        return false;
    const bool is_first = waiting.next_check == 0;
    waiting.next_check = now + seconds_between_checks;
    return !is_first;
}

int wait_check_signals(void *Py_UNUSED(context))
{
    if (!waiting.state)
        return 0;
    if (!waiting.is_interrupted && is_check_due() && gettid() == getpid()) {
        PyEval_RestoreThread(waiting.state);
        waiting.is_interrupted = PyErr_CheckSignals() != 0; /* the exception stays for outcome() */
        PyEval_SaveThread();
    }
    return waiting.is_interrupted;
}
