/* Meeting at a "host:port" that all ranks were told, with a secret that is any text. */
#include "boot/invitation.h"
#include "boot/rendezvous.h"

#include <ctype.h>
#include <netdb.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* Whoever overhears a handshake can test guesses at the text, so each guess is made to cost. These
 * are part of the protocol. Every rank of a host pays them too, which keeps them modest. */
enum { STRETCH_PASSES = 3, STRETCH_BYTES = 4 << 20, MOST_HOST_BYTES = 256 };

struct root {
    char host[MOST_HOST_BYTES];
    uint16_t port;
};

struct span {
    const char *start;
    size_t length;
};

static struct span trim(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return (struct span){text, length};
}

static anax_status parse_root(const char *text, struct root *root)
{
    const struct span all = trim(text);
    const char *colon = memrchr(all.start, ':', all.length);
    struct span host = {all.start, colon ? (size_t)(colon - all.start) : 0};
    const bool has_brackets = host.length >= 2 && host.start[0] == '[' && colon[-1] == ']';
    if (has_brackets)
        host = (struct span){host.start + 1, host.length - 2};
    char *end = NULL;
    const long port = colon && isdigit((unsigned char)colon[1]) ? strtol(colon + 1, &end, 10) : 0;
    if (host.length == 0 || host.length >= sizeof root->host || end != all.start + all.length ||
        port < 1 || port > UINT16_MAX || (!has_brackets && memchr(host.start, ':', host.length)))
        return REFUSE("the root is \"%.*s\", but must be HOST:PORT with a port from 1 to 65535, as "
                      "in node0:29400, 10.0.0.1:29400 or [fd00::1]:29400",
                      (int)MIN(all.length, MOST_HOST_BYTES), all.start);
    snprintf(root->host, sizeof root->host, "%.*s", (int)host.length, host.start);
    root->port = (uint16_t)port;
    return ANAX_OK;
}

/* The desk's name is no secret, and does not depend on one: so a wrong secret is told apart from a
 * root that is not ready. */
static anax_status make_keys(const struct root *root, const char *secret, const char *job,
                             struct pass *pass)
{
    const struct span text = trim(secret);
    char label[128];
    if (text.length == 0)
        return REFUSE("the secret is empty");
    TRY(sodium_prepare());
    snprintf(label, sizeof label, "anax root %d %s", root->port, job);
    crypto_generichash(pass->desk.bytes, sizeof pass->desk, (unsigned char *)label, strlen(label),
                       NULL, 0);
    _Static_assert(sizeof pass->desk == crypto_pwhash_SALTBYTES, "the name is the salt");
    if (crypto_pwhash(pass->secret.bytes, sizeof pass->secret, text.start, text.length,
                      pass->desk.bytes, STRETCH_PASSES, STRETCH_BYTES,
                      crypto_pwhash_ALG_ARGON2ID13) != 0)
        return OUT_OF_MEMORY("stretching the secret");
    return ANAX_OK;
}

static void add_address(struct pass *pass, struct address address, uint16_t port)
{
    address.port = port;
    for (int i = 0; i < MOST_ADDRESSES && !address_is_link_local(&address); i++) {
        if (!pass->addresses[i].family)
            pass->addresses[i] = address;
        if (address_same_ip(&pass->addresses[i], &address))
            return;
    }
}

static anax_status resolve(const struct root *root, struct pass *pass)
{
    const struct address numeric = address_parse(root->host);
    if (numeric.family) {
        add_address(pass, numeric, root->port);
    } else {
        struct addrinfo *found;
        const int error =
            getaddrinfo(root->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
        if (error)
            return FAIL(error == EAI_NONAME ? ANAX_ERR_ARGUMENT : ANAX_ERR_SYSTEM,
                        "could not find the address of the root, \"%s\": %s", root->host,
                        gai_strerror(error));
        for (const struct addrinfo *entry = found; entry; entry = entry->ai_next)
            add_address(pass, address_from_socket(entry->ai_addr), root->port);
        freeaddrinfo(found);
    }
    if (!pass->addresses[0].family)
        return REFUSE("the root, \"%s\", has only a link-local address; give another", root->host);
    return ANAX_OK;
}

/* What a name means to other hosts cannot be known here, where it is often loopback. So a name has
 * rank 0 listen on every interface. */
static anax_status listen_as_root(const struct root *root, const struct pass *pass)
{
    const bool is_localhost = strcasecmp(root->host, "localhost") == 0;
    struct address address = is_localhost ? address_loopback(IPV4) : address_parse(root->host);
    address.port = root->port;
    const anax_status status = rendezvous_listen(pass, &address);
    if (status != ANAX_OK)
        return FAIL(status,
                    "rank 0 %s. The root must be on rank 0's host, with a port that nothing else "
                    "uses; and only one process may be rank 0",
                    anax_last_error());
    if (is_localhost) { /* ranks that prefer IPv6 fall back if this fails */
        address = address_loopback(IPV6);
        address.port = root->port;
        rendezvous_listen(pass, &address);
    }
    return ANAX_OK;
}

anax_status invitation_from_root(struct invitation *invitation, const char *root,
                                 const char *secret, const char *job)
{
    struct root parsed;
    struct pass *pass = &invitation->pass;
    TRY(invitation_check(invitation));
    TRY(parse_root(root, &parsed));
    *pass = (struct pass){.traits = PASS_LEADS_TO_RANK_0};
    TRY(make_keys(&parsed, secret, job, pass));
    if (invitation->size == 1)
        return ANAX_OK;
    if (invitation->rank != 0) {
        pass->traits |= PASS_MAY_BE_EARLY;
        return resolve(&parsed, pass);
    }
    TRY(rendezvous_open_as(pass));
    const anax_status status = listen_as_root(&parsed, pass);
    invitation->is_host = status == ANAX_OK;
    if (status != ANAX_OK)
        rendezvous_cancel(pass);
    return status;
}
