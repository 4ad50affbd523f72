#include "boot/pmix.h"

#include "base/process.h"

#define OTHER_WAY "or set ANAX_ROOT and ANAX_SECRET to start without it"

#ifdef ANAX_HAVE_PMIX

#include "base/atomics.h"
#include "base/clock.h"
#include "boot/rendezvous.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include <pmix.h>

#define LIBRARY "libpmix.so.2"

/* PMIx's macros are avoided: from one version to the next, they call different functions. */
static struct {
    __typeof__(PMIx_Init) *init;
    __typeof__(PMIx_Finalize) *finalize;
    __typeof__(PMIx_Put) *put;
    __typeof__(PMIx_Commit) *commit;
    __typeof__(PMIx_Fence_nb) *fence;
    __typeof__(PMIx_Get) *get;
    __typeof__(PMIx_Error_string) *describe;
    __typeof__(PMIx_Get_version) *version;
} pmix;

static struct {
    pthread_once_t once;
    struct failure failure;
    unsigned generation;
    bool is_connected, stays_connected;
    bool has_invitation;
    struct invitation invitation;
    pmix_proc_t self;
    uint32_t size, size_on_host;
    atomic_uint ids;           /* that were passed on so far */
    atomic_bool is_in_a_fence; /* for good, once a wait for one has been given up */
    sem_t fence_ended;
    atomic_int fence_status;
} client = {.once = PTHREAD_ONCE_INIT};

static anax_status check(pmix_status_t status, const char *action)
{
    if (status == PMIX_SUCCESS)
        return ANAX_OK;
    return FAIL(ANAX_ERR_SYSTEM, "PMIx could not %s: %s; see the launcher's output, " OTHER_WAY,
                action, pmix.describe(status));
}

/* By its plain name first, which finds the copy that an MPI library has loaded or will load. */
static anax_status load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library)
        library = dlopen(ANAX_PMIX_LIBDIR "/" LIBRARY, RTLD_NOW);
    if (!library)
        return FAIL(ANAX_ERR_UNSUPPORTED,
                    "the launcher speaks PMIx, which could not be loaded (%s); add its folder to "
                    "LD_LIBRARY_PATH, " OTHER_WAY,
                    dlerror());
    const struct {
        const char *name;
        void *pointer;
    } functions[] = {{"PMIx_Init", &pmix.init},
                     {"PMIx_Finalize", &pmix.finalize},
                     {"PMIx_Put", &pmix.put},
                     {"PMIx_Commit", &pmix.commit},
                     {"PMIx_Fence_nb", &pmix.fence},
                     {"PMIx_Get", &pmix.get},
                     {"PMIx_Get_version", &pmix.version},
                     {"PMIx_Error_string", &pmix.describe}};
    for (size_t i = 0; i < LENGTH(functions); i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function)
            return FAIL(ANAX_ERR_UNSUPPORTED, LIBRARY " lacks %s; update it, " OTHER_WAY,
                        functions[i].name);
        memcpy(functions[i].pointer, &function, sizeof function);
    }
    return ANAX_OK;
}

/* PMIx's thread must get none of the program's signals, and what it sets for them is undone. */
static pmix_status_t initialize(void)
{
    struct sigaction actions[NSIG] = {0}, now;
    sigset_t all, mask;
    sigfillset(&all);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &actions[number]);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    const pmix_status_t status = pmix.init(&client.self, NULL, 0);
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &now) == 0 && now.sa_handler != actions[number].sa_handler)
            sigaction(number, &actions[number], NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return status;
}

/* A launcher takes an exit without this for a crash. */
static void disconnect(void)
{
    if (client.is_connected && client.generation == process_generation &&
        !atomic_load(&client.is_in_a_fence)) {
        client.is_connected = false;
        pmix.finalize(NULL, 0);
    }
}

static pmix_status_t get(pmix_rank_t rank, const char *name, pmix_value_t **value)
{
    pmix_proc_t owner = client.self;
    pmix_key_t key;
    owner.rank = rank;
    snprintf(key, sizeof key, "%s", name);
    return pmix.get(&owner, key, NULL, 0, value);
}

static pmix_status_t get_count(const char *name, uint32_t *count)
{
    pmix_value_t *value;
    const pmix_status_t status = get(PMIX_RANK_WILDCARD, name, &value);
    if (status != PMIX_SUCCESS)
        return status;
    const bool is_count = value->type == PMIX_UINT32;
    *count = is_count ? value->data.uint32 : 0;
    free(value);
    return is_count ? PMIX_SUCCESS : PMIX_ERR_TYPE_MISMATCH;
}

/* MPI_Init may yet follow. Open MPI 4 with PMIx 4 fails if PMIx has been finalised before, and Open
 * MPI 5 with PMIx 5 fails if it has not. */
static bool must_stay_connected(void)
{
    const char *version = pmix.version();
    return strtol(version + strcspn(version, "0123456789"), NULL, 10) < 5;
}

static void prepare(void)
{
    process_notice_forks();
    client.generation = process_generation;
    sem_init(&client.fence_ended, 0, 0);
    failure_capture(&client.failure, load());
    if (client.failure.status == ANAX_OK)
        client.stays_connected = must_stay_connected();
}

static anax_status connect_to_launcher(void)
{
    if (!client.is_connected) {
        TRY(check(initialize(), "reach the launcher"));
        client.is_connected = true;
        if (client.stays_connected)
            atexit(disconnect);
    }
    get_count(PMIX_LOCAL_SIZE, &client.size_on_host); /* without it, ranks may be anywhere */
    return check(get_count(PMIX_JOB_SIZE, &client.size), "tell the size of the job");
}

static void on_fence_end(pmix_status_t status, void *unused)
{
    (void)unused;
    atomic_store(&client.fence_status, status);
    sem_post(&client.fence_ended);
}

static anax_status await_fence(const struct patience *patience)
{
    const uint64_t deadline = deadline_after(clock_now(), patience->timeout);
    for (;;) {
        const uint64_t nap = (patience->interrupt ? 1 : 20) * MILLISECOND;
        const struct timespec until = to_timespec(clock_now() + nap);
        if (sem_clockwait(&client.fence_ended, CLOCK_MONOTONIC, &until) == 0)
            return ANAX_OK;
        if (clock_now() >= deadline)
            return FAIL(ANAX_ERR_TIMEOUT,
                        "start-up timed out on rank %u: not all %u ranks called "
                        "anax_comm_from_env, and PMIx does not say which; check that they do, or "
                        "raise ANAX_TIMEOUT",
                        client.self.rank, client.size);
        if (patience->interrupt)
            TRY(patience->interrupt(patience->context));
    }
}

static anax_status fence(const struct patience *patience)
{
    static const pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                                        .value = {.type = PMIX_BOOL, .data.flag = true}};
    if (atomic_exchange(&client.is_in_a_fence, true))
        return FAIL(ANAX_ERR_STATE, "an earlier start-up through PMIx has not ended");
    pmix_status_t status = pmix.fence(NULL, 0, &collect, 1, on_fence_end, NULL);
    if (status == PMIX_SUCCESS) {
        TRY(await_fence(patience));
        status = atomic_load(&client.fence_status);
    }
    atomic_store(&client.is_in_a_fence, false);
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return ANAX_OK;
    return FAIL(ANAX_ERR_PEER,
                "PMIx could not bring the ranks together (%s); the launcher's output says which "
                "one ended",
                pmix.describe(status));
}

static anax_status carry_id(anax_id *id, void *patience)
{
    pmix_key_t key;
    snprintf(key, sizeof key, "anax.id.%u", atomic_fetch_add(&client.ids, 1));
    if (client.self.rank == 0) {
        pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)id, sizeof *id}};
        TRY(check(pmix.put(PMIX_GLOBAL, key, &value), "take the id"));
        TRY(check(pmix.commit(), "take the id"));
        return fence(patience);
    }
    pmix_value_t *value;
    TRY(fence(patience));
    TRY(check(get(0, key, &value), "pass on rank 0's id"));
    if (value->type == PMIX_BYTE_OBJECT) {
        memcpy(id, value->data.bo.bytes, MIN(value->data.bo.size, sizeof *id));
        free(value->data.bo.bytes);
    }
    free(value);
    return ANAX_OK;
}

static anax_status fetch_invitation(struct invitation *invitation, struct patience patience)
{
    struct rendezvous *kept = NULL;
    TRY(connect_to_launcher());
    invitation->rank = (int)client.self.rank;
    invitation->size = (int)client.size;
    const anax_status status = invitation_by_courier(invitation, client.size_on_host == client.size,
                                                     &kept, carry_id, &patience);
    if (status != ANAX_OK && kept)
        rendezvous_close(kept);
    return status;
}

/* One invitation serves all communicators, since a fence between hosts hangs once PMIx 5 has been
 * finalised and started again. */
anax_status invitation_through_pmix(struct invitation *invitation, const struct patience *patience)
{
    pthread_once(&client.once, prepare);
    if (client.failure.status != ANAX_OK)
        return failure_raise(&client.failure);
    TRY(check_generation(client.generation, "connection to the launcher"));
    if (!client.has_invitation) {
        client.invitation = *invitation;
        const anax_status status = fetch_invitation(&client.invitation, *patience);
        if (!client.stays_connected)
            disconnect();
        TRY(status);
        client.has_invitation = true;
    }
    client.invitation.interface = invitation->interface;
    *invitation = client.invitation;
    return ANAX_OK;
}

#else

anax_status invitation_through_pmix(struct invitation *invitation, const struct patience *patience)
{
    (void)invitation;
    (void)patience;
    return FAIL(ANAX_ERR_UNSUPPORTED, "the launcher speaks PMIx, but Anax was built without that; "
                                      "build it with PMIx's headers, " OTHER_WAY);
}

#endif
