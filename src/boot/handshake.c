#include "boot/handshake.h"

#include "base/error.h"

#include <sodium.h>

static const char magic[4] = {'A', 'N', 'A', 'X'};

/* The speaker is part of it, so that neither side's answer can be played back as the other's. */
struct transcript {
    uint32_t speaker;
    struct challenge from_service, from_visitor;
    struct token desk;
};

enum speaker { VISITOR, SERVICE };

static void sign(enum speaker speaker, const struct challenge *challenge, const struct proof *proof,
                 const struct secret *secret, unsigned char mac[crypto_auth_BYTES])
{
    const struct transcript transcript = {speaker, *challenge, proof->challenge, proof->desk};
    crypto_auth(mac, (const unsigned char *)&transcript, sizeof transcript, secret->bytes);
}

static bool is_signed(enum speaker speaker, const struct challenge *challenge,
                      const struct proof *proof, const struct secret *secret,
                      const unsigned char mac[crypto_auth_BYTES])
{
    unsigned char expected[crypto_auth_BYTES];
    sign(speaker, challenge, proof, secret, expected);
    return crypto_verify_32(mac, expected) == 0;
}

anax_status challenge_make(struct challenge *challenge)
{
    memcpy(challenge->magic, magic, sizeof magic);
    challenge->version = PROTOCOL_VERSION;
    return random_fill(challenge->nonce, sizeof challenge->nonce);
}

anax_status proof_make(const struct challenge *challenge, const struct pass *pass,
                       struct proof *proof)
{
    if (memcmp(challenge->magic, magic, sizeof magic) != 0)
        return FAIL(ANAX_ERR_PEER, "what answered is not Anax");
    if (challenge->version != PROTOCOL_VERSION)
        return FAIL(ANAX_ERR_MISMATCH,
                    "the other side speaks Anax protocol %u and this one %d; use one version of "
                    "Anax for the launcher and all ranks",
                    challenge->version, PROTOCOL_VERSION);
    TRY(challenge_make(&proof->challenge));
    proof->desk = pass->desk;
    sign(VISITOR, challenge, proof, &pass->secret, proof->mac);
    return ANAX_OK;
}

struct verdict proof_judge(const struct challenge *challenge, const struct proof *proof,
                           const struct secret *secret)
{
    struct verdict verdict = {.ruling = secret ? RULING_WRONG_SECRET : RULING_NO_DESK};
    if (secret && proof->challenge.version == PROTOCOL_VERSION &&
        is_signed(VISITOR, challenge, proof, secret, proof->mac)) {
        verdict.ruling = RULING_ADMITTED;
        sign(SERVICE, challenge, proof, secret, verdict.mac);
    }
    return verdict;
}

bool verdict_is_good(const struct challenge *challenge, const struct proof *proof,
                     const struct secret *secret, const struct verdict *verdict)
{
    return verdict->ruling == RULING_ADMITTED &&
           is_signed(SERVICE, challenge, proof, secret, verdict->mac);
}
