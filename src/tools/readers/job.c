/* Asks Slurm for the nodes of a job. */
#include "base/text.h"
#include "tools/readers/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60, POLLS_PER_SECOND = 200, MAX_ANSWER_BYTES = 1 << 20 };

/* Returns 0 or an errno. */
static int start(char *const *command, int output, int errors, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);

    if (error)
        return error;
    error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawnp(child, command[0], &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Where the program ignores SIGCHLD there is no exit status, and the output alone has to tell. */
static anax_status await(pid_t child, const char *name, int *status)
{
    const struct timespec pause = {0, 1000000000 / POLLS_PER_SECOND};

    for (int polls = 0; polls < PATIENCE_SECONDS * POLLS_PER_SECOND; polls++) {
        if (waitpid(child, status, WNOHANG) != 0)
            return ANAX_OK;
        nanosleep(&pause, NULL);
    }
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return FAIL(ANAX_ERR_TIMEOUT, "%s gave no answer in %d s", name, PATIENCE_SECONDS);
}

static char *read_back(int fd, char *text, size_t capacity)
{
    const ssize_t bytes = pread(fd, text, capacity - 1, 0);

    text[MAX(bytes, 0)] = '\0';
    return text + strspn(text, " \n");
}

/* Each part of an array has a line, and one that has no nodes may say so in words. */
static void blank_waiting_parts(char *answer)
{
    for (char *line = answer; *(line += strspn(line, " \n"));) {
        const size_t length = strcspn(line, "\n");
        if (*line == '(' || strncmp(line, "None assigned", 13) == 0)
            memset(line, ' ', length);
        line += length;
    }
}

static anax_status run(char *const *command, int output, int errors, char *answer)
{
    char complaint[200];
    int status = 0;
    pid_t child;

    const int error = start(command, output, errors, &child);
    if (error)
        return REFUSE("%s could not be run: %s", command[0], strerror(error));
    TRY(await(child, command[0], &status));
    if (status != 0) {
        const char *text = read_back(errors, complaint, sizeof complaint);
        return REFUSE("%s failed: %.*s", command[0], (int)strcspn(text, "\n"), text);
    }

    read_back(output, answer, MAX_ANSWER_BYTES);
    if (strlen(answer) == MAX_ANSWER_BYTES - 1)
        return REFUSE("%s printed more than %d bytes", command[0], MAX_ANSWER_BYTES - 2);
    blank_waiting_parts(answer);
    if (!answer[strspn(answer, " \n")])
        return REFUSE("%s knows no nodes of it", command[0]);
    return ANAX_OK;
}

static anax_status ask(char *const *command, char *answer)
{
    const int output = memfd_create("output", MFD_CLOEXEC);
    const int errors = output < 0 ? -1 : memfd_create("errors", MFD_CLOEXEC);
    const anax_status status = errors < 0 ? FAIL_ERRNO("make a file for Slurm's answer")
                                          : run(command, output, errors, answer);

    if (output >= 0)
        close(output);
    if (errors >= 0)
        close(errors);
    return status;
}

static anax_status ask_slurm(const char *job_id, char *answer)
{
    char *id = (char *)job_id;
    char *const queue[] = {"squeue", "-h", "-j", id, "-o", "%N", NULL};
    char *const accounts[] = {"sacct", "-n", "-X", "-P", "-j", id, "-o", "NodeList", NULL};
    struct text first = {0};

    if (ask(queue, answer) == ANAX_OK)
        return ANAX_OK;
    text_add(&first, "%s", anax_last_error());

    const anax_status status = ask(accounts, answer);
    if (status == ANAX_OK)
        return ANAX_OK;
    return FAIL(status, "the nodes of job %s are unknown: %s; %s", job_id, first.chars,
                anax_last_error());
}

static anax_status read_answer(const anax_machine *machine, const char *job_id, const char *answer,
                               anax_allocation **allocation)
{
    struct source source;
    char origin[80];

    snprintf(origin, sizeof origin, "the nodes of job %s", job_id);
    anax_status status = source_from_memory(&source, origin, answer, strlen(answer));
    if (status == ANAX_OK)
        status = read_allocation(&source, machine, allocation);
    source_close(&source);
    return status;
}

anax_status anax_allocation_of_job(const anax_machine *machine, const char *job_id,
                                   anax_allocation **allocation)
{
    REQUIRE(machine);
    REQUIRE(job_id);
    REQUIRE(allocation);
    if (*job_id < '0' || *job_id > '9' || job_id[strspn(job_id, "0123456789_+")] ||
        strlen(job_id) > 40)
        return REFUSE("'%.60s' is not a job's id, such as 8785873, 8785873_4 or 8785873+1", job_id);

    char *answer = malloc(MAX_ANSWER_BYTES);
    if (!answer)
        return OUT_OF_MEMORY("Slurm's answer");
    anax_status status = ask_slurm(job_id, answer);
    if (status == ANAX_OK)
        status = read_answer(machine, job_id, answer, allocation);
    free(answer);
    return status;
}
