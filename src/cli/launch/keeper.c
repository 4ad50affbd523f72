#include "launch/keeper.h"

#include "common/report.h"
#include "launch/descendants.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICKET_LIMIT = 4096, EXIT_NOT_RUN = 127 };

/* What the keeper process knows. */
struct kept_job {
    const struct rank_setup *setup;
    int socket;
    pid_t keeper_pid;
    pid_t launcher_group; /* 0 if it lies outside our PID namespace */
    bool has_terminal;
    pid_t pids[LAUNCH_MAX_RANKS]; /* 0 once reaped, as the number may then be reused */
};

static void tell_launcher(const struct kept_job *job, struct keeper_event event)
{
    send(job->socket, &event, sizeof event, MSG_NOSIGNAL);
}

/* ---- In a rank, between fork and exec ---- */

static bool set_number(const char *name, int number)
{
    char text[16];

    snprintf(text, sizeof text, "%d", number);
    return setenv(name, text, 1) == 0;
}

static bool connect_streams(const struct rank_setup *setup, int rank)
{
    if (rank > 0) {
        int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0)
            return false;
    }
    if (setup->relay)
        return relay_connect(setup->relay, rank);
    return dup2(setup->options->output_fd, STDOUT_FILENO) >= 0;
}

static bool prepare_rank(const struct kept_job *job, int rank)
{
    const struct rank_setup *setup = job->setup;

    /* For when launcher and keeper are killed together. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != job->keeper_pid)
        return false;
    /* In the launcher's group, a rank can read the terminal and obeys Ctrl-C and Ctrl-Z. Without
     * one that group may be an orphan, which a rank's end would orphan anew: the kernel then hangs
     * up on stopped members. */
    if (job->has_terminal && job->launcher_group && setpgid(0, job->launcher_group) != 0)
        return false;
    if (setup->shares && !binding_apply(&setup->shares[rank]))
        return false;
    return connect_streams(setup, rank) && set_number("ANAX_RANK", rank) &&
           set_number("ANAX_SIZE", setup->options->ranks) &&
           setrlimit(RLIMIT_NOFILE, &setup->file_limit) == 0 &&
           sigprocmask(SIG_SETMASK, &setup->signal_mask, NULL) == 0;
}

static _Noreturn void become_rank(const struct kept_job *job, int rank)
{
    bool prepared = prepare_rank(job, rank);

    if (prepared)
        execvp(job->setup->options->program, job->setup->options->argv);
    tell_launcher(
        job, (struct keeper_event){prepared ? RANK_NOT_EXECUTED : RANK_NOT_STARTED, rank, errno});
    _exit(EXIT_NOT_RUN);
}

/* ---- In the keeper ---- */

static bool has_terminal(void)
{
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

/* Survives what is aimed at the launcher: by signal, by process group or by name. Returns a
 * descriptor for SIGCHLD, or -1. */
static int stand_apart(const struct kept_job *job)
{
    sigset_t signals;

    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    if (job->launcher_group)
        setpgid(0, 0);
    prctl(PR_SET_NAME, "rank-keeper");

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool await_ticket(const struct kept_job *job)
{
    char ticket[TICKET_LIMIT] = "";

    return recv(job->socket, ticket, sizeof ticket - 1, 0) > 0 &&
           setenv("ANAX_JOB", ticket, 1) == 0;
}

static void start_ranks(struct kept_job *job)
{
    for (int rank = 0; rank < job->setup->options->ranks; rank++) {
        pid_t pid = fork();
        if (pid == 0)
            become_rank(job, rank);
        if (pid < 0) {
            tell_launcher(job, (struct keeper_event){RANK_NOT_STARTED, rank, errno});
            return;
        }
        job->pids[rank] = pid;
    }
}

static void signal_ranks(const struct kept_job *job, int number)
{
    for (int rank = 0; rank < job->setup->options->ranks; rank++) {
        if (job->pids[rank])
            kill(job->pids[rank], number);
    }
}

static void reap(struct kept_job *job)
{
    int wait_status;
    pid_t pid;

    while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0) {
        for (int rank = 0; rank < job->setup->options->ranks; rank++) {
            if (job->pids[rank] == pid) {
                job->pids[rank] = 0;
                tell_launcher(job, (struct keeper_event){RANK_ENDED, rank, wait_status});
            }
        }
    }
}

static void serve_launcher(struct kept_job *job, int child_signals)
{
    struct pollfd watched[] = {{child_signals, POLLIN, 0}, {job->socket, POLLIN, 0}};
    struct signalfd_siginfo info;
    int number;

    for (;;) {
        if (poll(watched, 2, -1) < 0)
            continue;
        if (watched[0].revents && read(child_signals, &info, sizeof info) > 0)
            reap(job);
        if (!watched[1].revents)
            continue;
        if (recv(job->socket, &number, sizeof number, 0) != sizeof number)
            return;
        signal_ranks(job, number);
    }
}

static _Noreturn void keep(const struct rank_setup *setup, int socket)
{
    struct kept_job job = {.setup = setup,
                           .socket = socket,
                           .keeper_pid = getpid(),
                           .launcher_group = getpgrp(),
                           .has_terminal = has_terminal()};
    int child_signals = stand_apart(&job);

    descendants_adopt();
    if (child_signals < 0 || !await_ticket(&job))
        _exit(EXIT_FAILURE);
    start_ranks(&job);
    if (setup->relay)
        relay_close(setup->relay);

    serve_launcher(&job, child_signals);

    signal_ranks(&job, SIGKILL);
    descendants_kill();
    _exit(EXIT_SUCCESS);
}

/* ---- In the launcher ---- */

struct keeper keeper_create(const struct rank_setup *setup)
{
    int sockets[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        fail("cannot start the job: %s", strerror(errno));

    /* If SIGCHLD was left ignored, children would vanish without a status. */
    signal(SIGCHLD, SIG_DFL);
    /* Children from before our exec, such as the tee of `> >(tee log)`, are not ours to kill. */
    bool launcher_is_heir = !descendants_exist();
    if (launcher_is_heir)
        descendants_adopt();

    pid_t pid = fork();
    if (pid < 0)
        fail("cannot start the job: %s", strerror(errno));
    if (pid == 0) {
        close(sockets[0]);
        keep(setup, sockets[1]);
    }
    close(sockets[1]);
    return (struct keeper){pid, sockets[0], launcher_is_heir};
}

void keeper_start_ranks(const struct keeper *keeper, const char *ticket)
{
    if (send(keeper->socket, ticket, strlen(ticket), MSG_NOSIGNAL) < 0)
        fail("cannot start the job: %s", strerror(errno));
}

void keeper_signal_ranks(const struct keeper *keeper, int number)
{
    /* Waiting here could deadlock with a keeper that is sending events. */
    send(keeper->socket, &number, sizeof number, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool keeper_receive(const struct keeper *keeper, struct keeper_event *event)
{
    return recv(keeper->socket, event, sizeof *event, 0) == sizeof *event;
}

void keeper_destroy(struct keeper *keeper)
{
    close(keeper->socket);
    waitpid(keeper->pid, NULL, 0);
    if (keeper->launcher_is_heir)
        descendants_kill();
}
