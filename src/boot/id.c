#include "boot/id.h"

#include "base/process.h"
#include "boot/handshake.h"
#include "boot/rendezvous.h"

#include <anax/launcher.h>
#include <sodium.h>
#include <stdlib.h>

/* The start of an anax_id. The rest is zeros. */
struct id_content {
    char magic[8];
    uint32_t version;
    struct pass pass;
};

_Static_assert(sizeof(struct id_content) <= sizeof(anax_id), "an id holds its content");

struct anax_job {
    unsigned generation;
    struct rendezvous *rendezvous;
    char ticket[2 * sizeof(struct id_content) + 1];
};

static const struct id_content blank = {.magic = "anax-id", .version = PROTOCOL_VERSION};

anax_status anax_id_create(anax_id *id)
{
    REQUIRE(id);
    struct id_content content = blank;
    TRY(rendezvous_open(&content.pass, NULL));
    *id = (anax_id){0};
    memcpy(id, &content, sizeof content);
    return ANAX_OK;
}

anax_status anax_id_cancel(const anax_id *id)
{
    REQUIRE(id);
    struct pass pass;
    TRY(id_read(id, &pass));
    rendezvous_cancel(&pass);
    return ANAX_OK;
}

anax_status id_read(const anax_id *id, struct pass *pass)
{
    struct id_content content;
    memcpy(&content, id, sizeof content);
    if (memcmp(content.magic, blank.magic, sizeof blank.magic) != 0)
        return REFUSE("the id was not made by anax_id_create, or was damaged on its way");
    if (content.version != PROTOCOL_VERSION)
        return REFUSE("the id is for Anax protocol %u, but this library speaks %d; use one version "
                      "of Anax for the launcher and all ranks",
                      content.version, PROTOCOL_VERSION);
    *pass = content.pass;
    return ANAX_OK;
}

anax_status anax_job_create(anax_job **job)
{
    REQUIRE(job);
    anax_job *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a job");
    struct id_content content = blank;
    const anax_status status = rendezvous_open(&content.pass, &made->rendezvous);
    if (status != ANAX_OK) {
        free(made);
        return status;
    }
    made->generation = process_generation;
    sodium_bin2hex(made->ticket, sizeof made->ticket, (unsigned char *)&content, sizeof content);
    *job = made;
    return ANAX_OK;
}

const char *anax_job_ticket(const anax_job *job)
{
    return job ? job->ticket : NULL;
}

anax_status anax_job_rank_ended(anax_job *job, int rank, const char *how)
{
    REQUIRE(job);
    REQUIRE(how);
    TRY(check_generation(job->generation, "job"));
    if (rank < 0 || rank >= MOST_RANKS)
        return REFUSE("the rank is %d, but a job's ranks are 0 to %d at most", rank,
                      MOST_RANKS - 1);
    struct failure before; /* a success leaves the last error alone */
    failure_capture(&before, ANAX_OK);
    rendezvous_rank_ended(job->rendezvous, rank, how);
    return failure_raise(&before);
}

anax_status anax_job_destroy(anax_job *job)
{
    if (!job)
        return ANAX_OK;
    TRY(check_generation(job->generation, "job"));
    rendezvous_close(job->rendezvous);
    free(job);
    return ANAX_OK;
}

/* Each process of another launcher's job would quietly compute alone, with wrong results. */
static anax_status check_really_alone(void)
{
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size && strtol(size, NULL, 10) > 1)
            return FAIL(ANAX_ERR_UNSUPPORTED,
                        "%s is %s, but Anax cannot find the ranks of that launcher; start them "
                        "with `anax run`, or send an id to them and call anax_comm_create",
                        sizes[i], size);
    }
    return ANAX_OK;
}

anax_status invitation_from_environment(const struct settings *settings,
                                        struct invitation *invitation)
{
    *invitation = (struct invitation){.rank = 0, .size = 1};
    if (settings->rank == UNSET && settings->size == UNSET && !*settings->job)
        return check_really_alone();
    if (settings->rank == UNSET || settings->size == UNSET)
        return REFUSE("%s is not set; `anax run` sets ANAX_RANK, ANAX_SIZE and ANAX_JOB together",
                      settings->rank == UNSET ? "ANAX_RANK" : "ANAX_SIZE");
    if (settings->rank >= settings->size)
        return REFUSE("ANAX_RANK is %d, but must be below ANAX_SIZE, which is %d", settings->rank,
                      settings->size);
    invitation->rank = settings->rank;
    invitation->size = settings->size;
    if (settings->size == 1)
        return ANAX_OK;
    if (!*settings->job)
        return REFUSE("ANAX_SIZE is %d, but ANAX_JOB is not set; start the ranks with `anax run`",
                      settings->size);
    anax_id id = {0};
    size_t bytes = 0;
    if (sodium_hex2bin(id.bytes, sizeof id, settings->job, strlen(settings->job), " \t\r\n", &bytes,
                       NULL) != 0 ||
        bytes < sizeof(struct id_content))
        return REFUSE("ANAX_JOB is malformed; leave it as `anax run` set it");
    return error_in("ANAX_JOB", id_read(&id, &invitation->pass));
}
