/* How a process learns from its environment which job it belongs to. */
#include "base/error.h"
#include "base/hash.h"
#include "boot/id.h"
#include "boot/pmix.h"

#include <anax/launcher.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Below the ports that the kernel hands out, so that only a server can be in the way. */
enum { FIRST_DERIVED_PORT = 20000, DERIVED_PORTS = 9000 };

/* Where a launcher's ranks can meet without being told. */
struct suggestion {
    char host[256];
    char job[64];
};

struct launcher {
    const char *name;
    const char *sign; /* the variable that gives it away */
    const char *rank, *size;
    anax_status (*suggest)(struct suggestion *suggestion); /* optional */
    const char *advice;
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

/* -1 unless it is a whole number. */
static int number(const char *name)
{
    char *end;
    const char *text = variable(name);
    const long value = strtol(text, &end, 10);
    return *text && !*end && value >= 0 && value <= INT_MAX ? (int)value : -1;
}

/* Of a list such as "rack[2-3]n[07,09],login". */
static void first_of_host_list(const char *list, char *host, size_t room)
{
    size_t length = 0;
    bool is_in_brackets = false;
    for (; *list && (*list != ',' || is_in_brackets) && length + 1 < room; list++) {
        if (*list == '[' || *list == ']')
            is_in_brackets = *list == '[';
        else if (is_in_brackets && (*list == '-' || *list == ','))
            list += strcspn(list, "]") - 1;
        else
            host[length++] = *list;
    }
    host[length] = '\0';
}

static anax_status suggest_for_slurm(struct suggestion *suggestion)
{
    if (number("SLURM_PROCID") == 0 && number("SLURM_NODEID") > 0)
        return REFUSE("task 0 is not on the step's first node; set ANAX_ROOT to its HOST:PORT");
    first_of_host_list(number("SLURM_STEP_NUM_NODES") == 1 ? "localhost"
                                                           : variable("SLURM_STEP_NODELIST"),
                       suggestion->host, sizeof suggestion->host);
    snprintf(suggestion->job, sizeof suggestion->job, "slurm %s.%s", variable("SLURM_JOB_ID"),
             variable("SLURM_STEP_ID"));
    return ANAX_OK;
}

/* MASTER_PORT itself belongs to PyTorch's store. */
static anax_status suggest_for_torch(struct suggestion *suggestion)
{
    const bool is_one_host = number("LOCAL_WORLD_SIZE") == number("WORLD_SIZE");
    snprintf(suggestion->host, sizeof suggestion->host, "%s",
             is_one_host ? "localhost" : variable("MASTER_ADDR"));
    snprintf(suggestion->job, sizeof suggestion->job, "torch %s", variable("MASTER_PORT"));
    return ANAX_OK;
}

#define SET_SECRET "set ANAX_SECRET to a random text that is the same on all ranks"
#define SET_BOTH "set ANAX_ROOT to a HOST:PORT on rank 0's host, and " SET_SECRET

/* One launcher often starts another, and leaves its variables to that one's ranks. Those that tend
 * to be the inner one come first. */
static const struct launcher launchers[] = {
    {"torchrun", "TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE", suggest_for_torch, SET_SECRET},
    {"Hydra", "MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE", NULL, SET_BOTH},
    {"Open MPI", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", NULL,
     SET_BOTH},
    {"srun", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", suggest_for_slurm,
     "use `srun --mpi=pmix`, or " SET_SECRET},
    {"a PMI launcher", "PMI_SIZE", "PMI_RANK", "PMI_SIZE", NULL, SET_BOTH},
    {"a PyTorch launcher", "MASTER_ADDR", "RANK", "WORLD_SIZE", suggest_for_torch, SET_SECRET},
};

/* Whether its ranks may use a PMIx server that they find: that of the others is not theirs. */
static bool may_offer_pmix(const struct launcher *launcher)
{
    return !launcher || launcher >= &launchers[2];
}

/* A step of one task is most often a shell, or holds another launcher. */
static const struct launcher *find_launcher(void)
{
    for (const struct launcher *at = launchers; at < launchers + LENGTH(launchers); at++) {
        const bool is_lone_task = at->suggest == suggest_for_slurm && number(at->size) == 1;
        if (*variable(at->sign) && *variable(at->size) && !is_lone_task)
            return at;
    }
    return NULL;
}

static bool has_pmix(const struct launcher *launcher)
{
    static const char of_slurm[] = "slurm.pmix.";
    const char *space = variable("PMIX_NAMESPACE");
    const bool is_lone_task =
        strncmp(space, of_slurm, strlen(of_slurm)) == 0 && number("SLURM_STEP_NUM_TASKS") == 1;
    return *space && !is_lone_task && may_offer_pmix(launcher);
}

const char *anax_launcher_name(void)
{
    if (*variable("ANAX_RANK"))
        return *variable("ANAX_JOB") ? "anax run" : "ANAX_RANK";
    const struct launcher *launcher = find_launcher();
    return launcher ? launcher->name : has_pmix(NULL) ? "a PMIx launcher" : NULL;
}

static anax_status meet_as_suggested(struct invitation *invitation, const struct launcher *launcher,
                                     const char *secret)
{
    struct suggestion suggestion;
    char root[sizeof suggestion.host + sizeof "[]:65535"];
    TRY(launcher->suggest(&suggestion));
    const uint64_t hash = hash_text(0, suggestion.job);
    snprintf(root, sizeof root, strchr(suggestion.host, ':') ? "[%s]:%d" : "%s:%d", suggestion.host,
             FIRST_DERIVED_PORT + (int)(hash % DERIVED_PORTS));
    const anax_status status = invitation_from_root(invitation, root, secret, suggestion.job);
    if (status == ANAX_OK)
        return ANAX_OK;
    return FAIL(status,
                "%s. The root was derived from the variables of %s; ANAX_ROOT names another",
                anax_last_error(), launcher->name);
}

static anax_status meet_at_root(struct invitation *invitation, const struct settings *settings)
{
    if (!*settings->secret)
        return REFUSE("ANAX_ROOT is set, but ANAX_SECRET is not; " SET_SECRET);
    return error_in("ANAX_ROOT",
                    invitation_from_root(invitation, settings->root, settings->secret, ""));
}

/* Left to themselves, the processes would each compute alone, with wrong results. */
static anax_status from_launcher(struct invitation *invitation, const struct launcher *launcher,
                                 const struct settings *settings)
{
    invitation->size = number(launcher->size);
    invitation->rank = invitation->size == 1 ? 0 : number(launcher->rank);
    if (invitation->size == 1)
        return ANAX_OK;
    if (!*settings->root && !(*settings->secret && launcher->suggest))
        return FAIL(ANAX_ERR_UNSUPPORTED,
                    "%s is %s, but %s gives its ranks no safe way to find each other; %s",
                    launcher->size, variable(launcher->size), launcher->name, launcher->advice);
    if (invitation->rank < 0 || invitation->rank >= invitation->size)
        return REFUSE("%s is \"%s\" and %s is \"%s\", which are not a rank and a size",
                      launcher->rank, variable(launcher->rank), launcher->size,
                      variable(launcher->size));
    return *settings->root ? meet_at_root(invitation, settings)
                           : meet_as_suggested(invitation, launcher, settings->secret);
}

static anax_status from_settings(struct invitation *invitation, const struct settings *settings)
{
    if (settings->rank == UNSET || settings->size == UNSET)
        return REFUSE("%s is not set; ANAX_RANK and ANAX_SIZE go with ANAX_JOB, as `anax run` sets "
                      "them, or with ANAX_ROOT and ANAX_SECRET",
                      settings->rank == UNSET ? "ANAX_RANK" : "ANAX_SIZE");
    if (settings->rank >= settings->size)
        return REFUSE("ANAX_RANK is %d, but must be below ANAX_SIZE, which is %d", settings->rank,
                      settings->size);
    invitation->rank = settings->rank;
    invitation->size = settings->size;
    if (settings->size == 1)
        return ANAX_OK;
    if (*settings->job)
        return ticket_read(settings->job, &invitation->pass);
    if (*settings->root)
        return meet_at_root(invitation, settings);
    return REFUSE("ANAX_SIZE is %d, but ANAX_JOB is not set, nor is ANAX_ROOT; start the ranks "
                  "with `anax run`, or " SET_BOTH,
                  settings->size);
}

anax_status invitation_from_environment(struct invitation *invitation,
                                        const struct settings *settings,
                                        const struct patience *patience)
{
    const struct launcher *launcher = find_launcher();
    if (settings->rank != UNSET || settings->size != UNSET || *settings->job)
        return from_settings(invitation, settings);
    if (has_pmix(launcher) && !(launcher && *settings->root))
        return invitation_through_pmix(invitation, patience);
    if (launcher)
        return from_launcher(invitation, launcher, settings);
    if (*settings->root) /* it was meant to have company */
        return from_settings(invitation, settings);
    invitation->rank = 0;
    invitation->size = 1;
    return ANAX_OK;
}
