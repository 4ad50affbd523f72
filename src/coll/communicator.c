#include "coll/communicator.h"

#include "base/sized.h"
#include "boot/id.h"
#include "boot/rendezvous.h"
#include "engine/task.h"
#include "engine/wait.h"
#include "engine/world.h"

#include <anax/info.h>
#include <anax/stream.h>
#include <stdlib.h>

anax_status refuse_call(const char *name, anax_status status, anax_stream *stream)
{
    return task_refuse(name, status, stream);
}

static anax_status check_config(const anax_config *config)
{
    CHECK_SIZED(anax_config, config);
    if (config->flags & ~ANAX_DETERMINISTIC)
        return REFUSE("the configuration has unknown flags %#llx",
                      (unsigned long long)config->flags);
    TRY(check_timeout(config->start_timeout));
    return check_timeout(config->timeout);
}

static anax_status read_forcing(const char *source, const char *text, bool is_deterministic,
                                struct forcing *forcing)
{
    TRY(error_in(source, forcing_parse(text, forcing)));
    return is_deterministic ? error_in(source, forcing_check_order(forcing)) : ANAX_OK;
}

static anax_status recipe_read(const anax_config *config, struct recipe *recipe)
{
    static const anax_config defaults = ANAX_CONFIG_INIT;
    config = config ? config : &defaults;
    TRY(check_config(config));
    TRY(settings_apply(&recipe->settings));
    const struct settings *settings = &recipe->settings;
    struct policy *policy = &recipe->policy;
    recipe->manners = (struct manners){config->timeout != 0 ? config->timeout : settings->timeout,
                                       config->wait_hook, config->wait_context};
    recipe->start_timeout =
        config->start_timeout != 0 ? config->start_timeout : recipe->manners.timeout;
    recipe->interface = config->interface ? config->interface : settings->interface;
    policy->is_deterministic = settings->deterministic || (config->flags & ANAX_DETERMINISTIC);
    TRY(read_forcing(config->algorithm ? "the configuration's algorithm" : "ANAX_ALGO",
                     config->algorithm ? config->algorithm : settings->algorithm,
                     policy->is_deterministic, &policy->forcing));
    return tuning_load(settings->tuning, &policy->tuning);
}

anax_status recipe_inherit(const anax_comm *parent, const anax_config *config,
                           struct recipe *recipe)
{
    if (config)
        return recipe_read(config, recipe);
    *recipe =
        (struct recipe){.manners = parent->manners, .policy = state_of(parent)->selector.policy};
    recipe->start_timeout = parent->manners.timeout;
    tuning_share(recipe->policy.tuning);
    return ANAX_OK;
}

anax_status recipe_finish(struct recipe *recipe, anax_status status)
{
    tuning_release(recipe->policy.tuning);
    return status;
}

anax_status communicator_start(const struct invitation *invitation, const struct recipe *recipe,
                               anax_comm *parent, anax_comm **comm)
{
    const struct term terms[TERMS] = {
        {"the choice of algorithms (ANAX_ALGO)", forcing_digest(&recipe->policy.forcing)},
        {"deterministic mode (ANAX_DETERMINISTIC)", recipe->policy.is_deterministic},
        {"their tuning (ANAX_TUNING)", recipe->policy.tuning->digest},
    };
    anax_comm *made;
    struct invitation full = *invitation;
    full.timeout = recipe->start_timeout;
    full.interface = recipe->interface;
    if (parent && memcmp(&full.pass.secret, &(struct secret){0}, sizeof parent->secret) == 0)
        pass_derive_secret(&full.pass, &parent->secret);
    TRY(comm_start(&full, &recipe->manners, terms, parent, &made));
    made->secret = full.pass.secret;
    const anax_status status = state_equip(made, &recipe->policy);
    if (status == ANAX_OK)
        *comm = made;
    else
        comm_end(made);
    return status;
}

anax_status anax_comm_create(const anax_id *id, int rank, int size, const anax_config *config,
                             anax_comm **comm)
{
    REQUIRE(id);
    REQUIRE(comm);
    struct invitation invitation = {.rank = rank, .size = size};
    struct recipe recipe;
    TRY(id_read(id, &invitation.pass));
    TRY(recipe_read(config, &recipe));
    TRY(recipe_finish(&recipe, communicator_start(&invitation, &recipe, NULL, comm)));
    if (size == 1) /* nobody came to the meeting */
        rendezvous_cancel(&invitation.pass);
    return ANAX_OK;
}

/* `status` is that of getting the invitation. */
static anax_status accept_invitation(const struct invitation *invitation, anax_status status,
                                     struct recipe *recipe, anax_comm **comm)
{
    if (status == ANAX_OK)
        status = communicator_start(invitation, recipe, NULL, comm);
    return recipe_finish(recipe, invitation_finish(invitation, status));
}

static anax_status ask_wait_hook(void *context)
{
    const struct manners *manners = context;
    return manners->hook(manners->hook_context)
               ? FAIL(ANAX_ERR_ABORTED, "the wait hook interrupted start-up")
               : ANAX_OK;
}

anax_status anax_comm_from_env(const anax_config *config, anax_comm **comm)
{
    REQUIRE(comm);
    struct recipe recipe;
    TRY(recipe_read(config, &recipe));
    struct invitation invitation = {.interface = recipe.interface};
    const struct patience patience = {recipe.start_timeout,
                                      recipe.manners.hook ? ask_wait_hook : NULL, &recipe.manners};
    const anax_status status =
        invitation_from_environment(&invitation, &recipe.settings, &patience);
    return accept_invitation(&invitation, status, &recipe, comm);
}

anax_status anax_comm_connect(const char *root, const char *secret, int rank, int size,
                              const anax_config *config, anax_comm **comm)
{
    REQUIRE(root);
    REQUIRE(secret);
    REQUIRE(comm);
    struct recipe recipe;
    TRY(recipe_read(config, &recipe));
    struct invitation invitation = {.rank = rank, .size = size};
    const anax_status status = invitation_from_root(&invitation, root, secret, "");
    return accept_invitation(&invitation, status, &recipe, comm);
}

struct gatherer {
    anax_allgather_callback allgather;
    void *context;
    int size;
};

static anax_status gather_id(anax_id *id, void *context)
{
    const struct gatherer *gatherer = context;
    anax_id *all = calloc((size_t)gatherer->size, sizeof *all);
    if (!all)
        return OUT_OF_MEMORY("the table of ranks");
    const int result = gatherer->allgather(id, all, sizeof *id, gatherer->context);
    *id = all[0];
    free(all);
    return result ? FAIL(ANAX_ERR_ABORTED, "the allgather callback returned %d", result) : ANAX_OK;
}

/* No timeout covers the others' allgather, so a rank that cannot start still takes part. */
static anax_status gather_in_vain(struct gatherer *gatherer, anax_status status)
{
    struct failure own;
    anax_id none = {0};
    failure_capture(&own, status);
    if (gatherer->size > 1)
        gather_id(&none, gatherer);
    return failure_raise(&own);
}

anax_status anax_comm_from_allgather(anax_allgather_callback allgather, void *context, int rank,
                                     int size, const anax_config *config, anax_comm **comm)
{
    REQUIRE(allgather);
    REQUIRE(comm);
    struct recipe recipe;
    struct gatherer gatherer = {allgather, context, size};
    struct invitation invitation = {.rank = rank, .size = size};
    TRY(invitation_check(&invitation));
    anax_status status = recipe_read(config, &recipe);
    if (status != ANAX_OK)
        return gather_in_vain(&gatherer, status);
    invitation.interface = recipe.interface;
    status = invitation_by_courier(&invitation, false, NULL, gather_id, &gatherer);
    return accept_invitation(&invitation, status, &recipe, comm);
}

anax_status anax_comm_destroy(anax_comm *comm)
{
    if (!comm)
        return ANAX_OK;
    TRY(check_comm(comm));
    if (comm->is_virtual)
        return FAIL(ANAX_ERR_STATE, "a virtual rank's communicator ends with its job");
    comm_leave(comm);
    state_unequip(comm);
    comm_end(comm);
    return ANAX_OK;
}

anax_status anax_virtual_run(const anax_virtual_job *job)
{
    CHECK_SIZED(anax_virtual_job, job);
    struct recipe recipe;
    TRY(recipe_read(job->config, &recipe));
    const struct outfitter outfitter = {state_equip, state_unequip, &recipe.policy};
    return recipe_finish(&recipe, world_run(job, &recipe.manners, &outfitter));
}

anax_status anax_settings_check(void)
{
    struct recipe recipe;
    TRY(recipe_read(NULL, &recipe));
    return recipe_finish(&recipe, ANAX_OK);
}

anax_status anax_comm_set_algorithm(anax_comm *comm, const char *choice)
{
    TRY(check_comm(comm));
    struct selector *selector = &state_of(comm)->selector;
    struct forcing forcing;
    TRY(read_forcing("anax_comm_set_algorithm", choice, selector->policy.is_deterministic,
                     &forcing));
    selector->policy.forcing = forcing;
    memset(selector->last, 0, sizeof selector->last);
    return ANAX_OK;
}

anax_status anax_comm_algorithm(anax_comm *comm, anax_collective collective, size_t count,
                                anax_dtype type, const char **name)
{
    TRY(check_comm(comm));
    REQUIRE(name);
    TRY(check_count(type, count));
    if ((unsigned)collective >= COLLECTIVES)
        return REFUSE("%d is not a collective", (int)collective);
    *name = choice_name(select_anew(&state_of(comm)->selector, collective, count, type, false));
    return ANAX_OK;
}
