#include "launch/launch.h"

#include "common/clock.h"
#include "common/report.h"
#include "launch/keeper.h"

#include <anax/launcher.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

struct launcher {
    const struct launch_options *options;
    anax_job *job;
    struct keeper keeper;
    int signal_fd;
    int running;         /* ranks that have not ended */
    int64_t deadline_ns; /* when those are killed; 0 while all is well */
    int stop_signal;     /* the first that asked the job to end, or 0 */
    bool failed;
};

struct launch_options launch_defaults(void)
{
    return (struct launch_options){.grace_seconds = 5, .output_fd = STDOUT_FILENO, .bind = true};
}

struct launch_options launch_self(int ranks, char *const *argv)
{
    static char path[PATH_MAX];
    struct launch_options options = launch_defaults();

    if (!realpath("/proc/self/exe", path))
        fail("cannot find this program's own file: %s", strerror(errno));
    options.ranks = ranks;
    options.program = path;
    options.argv = argv;
    return options;
}

bool launched_as_rank(void)
{
    return anax_launcher_name() != NULL;
}

/* Returns a descriptor that gets the signals to forward. One that is ignored, as under nohup,
 * stays so. */
static int intercept_signals(sigset_t *old_mask)
{
    static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t signals;

    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof forwarded / sizeof *forwarded; i++) {
        struct sigaction action;
        if (sigaction(forwarded[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, forwarded[i]);
    }
    int fd = signalfd(-1, &signals, SFD_CLOEXEC);
    if (fd < 0)
        fail("cannot watch signals: %s", strerror(errno));

    /* A reader of our messages that goes away must not cut the job short. */
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, old_mask);
    return fd;
}

/* The launcher holds a few descriptors for each rank, which can pass the usual soft limit. */
static void raise_file_limit(struct rlimit *old_limit)
{
    getrlimit(RLIMIT_NOFILE, old_limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){old_limit->rlim_max, old_limit->rlim_max});
}

static void start_grace(struct launcher *launcher)
{
    if (launcher->deadline_ns == 0)
        launcher->deadline_ns = now_ns() + (int64_t)(launcher->options->grace_seconds * 1e9);
}

/* For poll: -1 if there is no deadline. */
static int milliseconds_left(const struct launcher *launcher)
{
    if (launcher->deadline_ns == 0)
        return -1;

    int64_t left_ns = launcher->deadline_ns - now_ns();
    return left_ns > 0 ? (int)(left_ns / 1000000 + 1) : 0;
}

static void forward_signal(struct launcher *launcher)
{
    struct signalfd_siginfo info;

    if (read(launcher->signal_fd, &info, sizeof info) != sizeof info)
        return;

    /* The ranks are in our process group, so what is typed at the terminal has reached them. */
    int number = (int)info.ssi_signo;
    bool typed = info.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
    if (!typed)
        keeper_signal_ranks(&launcher->keeper, number);

    if (number != SIGUSR1 && number != SIGUSR2 && launcher->stop_signal == 0) {
        launcher->stop_signal = number;
        start_grace(launcher);
    }
}

/* What asks the job to end may do so twice, as timeout(1) does. That must not cost its results. */
static void discard_signals(int signal_fd)
{
    struct pollfd watched = {signal_fd, POLLIN, 0};
    struct signalfd_siginfo info;

    while (poll(&watched, 1, 0) > 0 && read(signal_fd, &info, sizeof info) > 0)
        ;
}

static void note_rank_ended(struct launcher *launcher, int rank, int wait_status)
{
    int killer = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    char how[128];

    if (killer)
        snprintf(how, sizeof how, "was killed by signal %d (%s)", killer, strsignal(killer));
    else
        snprintf(how, sizeof how, "exited with status %d", WEXITSTATUS(wait_status));

    launcher->running--;
    if (anax_job_rank_ended(launcher->job, rank, how) != ANAX_OK)
        report("%s", anax_last_error());
    if (wait_status == 0)
        return;

    launcher->failed = true;
    start_grace(launcher);
    if (!killer || killer != launcher->stop_signal)
        report("rank %d %s", rank, how);
}

static void report_not_executed(const char *program, int error)
{
    if (error == ENOENT && !strchr(program, '/') && access(program, F_OK) == 0)
        report("cannot run '%s': it is not on the PATH; write ./%s for the one in this folder",
               program, program);
    else
        report("cannot run '%s': %s", program, strerror(error));
}

/* Returns whether the job can go on. */
static bool hear_keeper(struct launcher *launcher)
{
    struct keeper_event event;

    if (!keeper_receive(&launcher->keeper, &event)) {
        report("the process that keeps the ranks has died; ending the job");
        return false;
    }
    switch (event.kind) {
    case RANK_ENDED:
        note_rank_ended(launcher, event.rank, event.detail);
        return true;
    case RANK_NOT_STARTED:
        report("cannot start rank %d: %s", event.rank, strerror(event.detail));
        break;
    case RANK_NOT_EXECUTED:
        report_not_executed(launcher->options->program, event.detail);
        break;
    }
    return false;
}

/* Returns when all ranks have ended, or when those that are left must be killed. */
static void supervise(struct launcher *launcher)
{
    struct pollfd watched[] = {{launcher->signal_fd, POLLIN, 0},
                               {launcher->keeper.socket, POLLIN, 0}};

    while (launcher->running > 0) {
        int ready = poll(watched, 2, milliseconds_left(launcher));
        if (ready < 0 && errno == EINTR)
            continue;
        if (ready < 0)
            fail("cannot wait for the ranks: %s", strerror(errno));
        if (ready == 0) {
            report("killing %d %s still running after %g s", launcher->running,
                   launcher->running == 1 ? "rank that is" : "ranks that are",
                   launcher->options->grace_seconds);
            return;
        }
        if (watched[0].revents)
            forward_signal(launcher);
        else if (!hear_keeper(launcher))
            return;
    }
}

int launch(const struct launch_options *options)
{
    struct launcher launcher = {.options = options, .running = options->ranks};
    struct cpu_mask *shares = options->bind ? binding_plan(options->ranks) : NULL;
    struct rank_setup setup = {.options = options, .shares = shares};

    if (options->show_binding)
        binding_show(shares, options->ranks);
    raise_file_limit(&setup.file_limit);
    launcher.signal_fd = intercept_signals(&setup.signal_mask);
    setup.relay = options->tag ? relay_create(options->ranks, options->output_fd) : NULL;

    /* The keeper is forked before the job and the relay start their threads. */
    launcher.keeper = keeper_create(&setup);
    require(anax_job_create(&launcher.job));
    if (setup.relay)
        relay_start(setup.relay);
    keeper_start_ranks(&launcher.keeper, anax_job_ticket(launcher.job));

    supervise(&launcher);

    keeper_destroy(&launcher.keeper);
    require(anax_job_destroy(launcher.job));
    if (options->afterwards && launcher.stop_signal)
        discard_signals(launcher.signal_fd);
    close(launcher.signal_fd);
    free(shares);
    setrlimit(RLIMIT_NOFILE, &setup.file_limit);

    /* From here a signal ends this process, even if nobody reads the remaining output. */
    pthread_sigmask(SIG_SETMASK, &setup.signal_mask, NULL);
    bool delivered = !setup.relay || relay_finish(setup.relay);

    bool is_accepted = !options->afterwards || options->afterwards(options->context);

    if (!launcher.failed && launcher.running == 0 && delivered && is_accepted)
        return EXIT_SUCCESS;
    /* A shell stops its script only if the command really died of the signal. */
    if (launcher.stop_signal)
        raise(launcher.stop_signal);
    return EXIT_FAILURE;
}
