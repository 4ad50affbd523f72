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

static anax_status listen_on_named(struct pass *pass, const char *name)
{
    struct interface interface;
    TRY(interface_named(name, &interface));
    pass->addresses[0] = interface.ipv4;
    pass->addresses[1] = interface.ipv6;
    /* A new IPv6 address cannot be bound for a while, and IPv4 will do meanwhile. */
    if (interface.ipv6.family && rendezvous_listen(pass, &pass->addresses[1]) != ANAX_OK) {
        pass->addresses[1] = (struct address){0};
        if (!interface.ipv4.family)
            return ANAX_ERR_SYSTEM;
    }
    return interface.ipv4.family ? rendezvous_listen(pass, &pass->addresses[0]) : ANAX_OK;
}

static anax_status listen_on_all(struct pass *pass)
{
    struct address everywhere = {0};
    const int count = interfaces_outward(pass->addresses, MOST_ADDRESSES);
    if (count > 0)
        TRY(rendezvous_listen(pass, &everywhere));
    for (int i = 0; i < count; i++)
        pass->addresses[i].port = everywhere.port;
    return ANAX_OK;
}

anax_status pass_extend_to_network(struct pass *pass, const char *interface)
{
    const bool is_named = interface && interface[strspn(interface, " \t\r\n")];
    const anax_status status = is_named ? listen_on_named(pass, interface) : listen_on_all(pass);
    if (status != ANAX_OK)
        rendezvous_cancel(pass);
    return status;
}

void id_write(const struct pass *pass, anax_id *id)
{
    struct id_content content = blank;
    content.pass = *pass;
    *id = (anax_id){0};
    memcpy(id, &content, sizeof content);
}

anax_status anax_id_create_on(const char *interface, anax_id *id)
{
    REQUIRE(id);
    struct pass pass;
    TRY(rendezvous_open(&pass, NULL));
    TRY(pass_extend_to_network(&pass, interface ? interface : getenv("ANAX_INTERFACE")));
    id_write(&pass, id);
    return ANAX_OK;
}

anax_status anax_id_create(anax_id *id)
{
    return anax_id_create_on(NULL, id);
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

anax_status ticket_read(const char *ticket, struct pass *pass)
{
    anax_id id = {0};
    size_t bytes = 0;
    if (sodium_hex2bin(id.bytes, sizeof id, ticket, strlen(ticket), " \t\r\n", &bytes, NULL) != 0 ||
        bytes < sizeof(struct id_content))
        return REFUSE("ANAX_JOB is malformed; leave it as `anax run` set it");
    return error_in("ANAX_JOB", id_read(&id, pass));
}
