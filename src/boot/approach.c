#include "boot/approach.h"

#include "base/text.h"
#include "boot/connection.h"
#include "boot/interfaces.h"

#include <errno.h>

bool way_is_worth_trying(const struct pass *pass, int way, enum answer local)
{
    if (way == WAY_LOCAL)
        return !token_equal(&pass->service, &(struct token){0});
    const struct address *address = &pass->addresses[way - 1];
    if (!address->family || local == ANSWER_NO_DESK || local == ANSWER_WRONG_SECRET)
        return false;
    return local != ANSWER_NOBODY || !interfaces_have(address);
}

static enum answer answer_for(int cause)
{
    switch (cause) {
    case ECONNREFUSED:
        return ANSWER_NOBODY;
    case 0:
    case ECONNRESET:
    case EPIPE:
        return ANSWER_CLOSED;
    case EAGAIN:
    case EINTR:
        return ANSWER_BUSY;
    case EMSGSIZE:
        return ANSWER_NOT_ANAX;
    case EMFILE:
    case ENFILE:
    case ENOMEM:
    case ENOBUFS:
        return ANSWER_TROUBLE;
    default:
        return ANSWER_UNREACHABLE;
    }
}

enum answer approach_broken(struct approach *approach)
{
    approach->cause = errno;
    approach->answer = answer_for(errno);
    if (approach->answer == ANSWER_TROUBLE)
        approach->trouble = FAIL_ERRNO("connect to another rank");
    return approach->answer;
}

int approach_begin(struct approach *approach, const struct pass *pass, int way)
{
    *approach = (struct approach){.is_local = way == WAY_LOCAL};
    const int fd = approach->is_local ? token_connect(&pass->service)
                                      : address_connect(&pass->addresses[way - 1]);
    if (fd < 0)
        approach_broken(approach);
    else if (!approach->is_local) /* a full backlog can forget a caller that has yet to speak */
        socket_probe(fd, true);
    return fd;
}

static bool has_read(struct approach *approach, int fd, void *message, size_t bytes)
{
    const enum arrival arrival = socket_read(fd, message, bytes, &approach->bytes_read);
    if (arrival == BROKEN)
        approach_broken(approach);
    return arrival == ARRIVED;
}

static void prove(struct approach *approach, int fd, const struct pass *pass)
{
    approach->trouble = proof_make(&approach->challenge, pass, &approach->proof);
    approach->has_proved = true;
    approach->bytes_read = 0;
    errno = 0; /* a new socket has room, so a short write is as good as a hang-up */
    if (approach->trouble)
        approach->answer = approach->trouble == ANAX_ERR_PEER ? ANSWER_NOT_ANAX : ANSWER_TROUBLE;
    else if (send(fd, &approach->proof, sizeof approach->proof, MSG_NOSIGNAL) !=
             sizeof approach->proof)
        approach_broken(approach);
}

static enum answer weigh_verdict(const struct approach *approach, const struct pass *pass)
{
    if (verdict_is_good(&approach->challenge, &approach->proof, &pass->secret, &approach->verdict))
        return ANSWER_ADMITTED;
    return approach->verdict.ruling == RULING_NO_DESK ? ANSWER_NO_DESK : ANSWER_WRONG_SECRET;
}

enum answer approach_advance(struct approach *approach, int fd, const struct pass *pass)
{
    if (!approach->has_proved) {
        if (has_read(approach, fd, &approach->challenge, sizeof approach->challenge))
            prove(approach, fd, pass);
    } else if (has_read(approach, fd, &approach->verdict, sizeof approach->verdict)) {
        approach->answer = weigh_verdict(approach, pass);
        if (!approach->is_local)
            socket_probe(fd, false);
    }
    return approach->answer;
}

static const char *words_for(const struct approach *approach, int way)
{
    switch (approach->answer) {
    case ANSWER_NOBODY:
        return way == WAY_LOCAL ? "nothing on this host listens at its socket" : "nothing listens";
    case ANSWER_NO_DESK:
        return "it does not expect this rank, or no longer";
    case ANSWER_CLOSED:
        return "the connection was closed";
    case ANSWER_UNREACHABLE:
        return strerror(approach->cause);
    case ANSWER_WRONG_SECRET:
        return "it does not know this secret";
    case ANSWER_NOT_ANAX:
        return "what answered is not Anax";
    case ANSWER_TROUBLE:
        return anax_last_error();
    default:
        return "it did not answer in time";
    }
}

void approach_describe(const struct approach *approach, const struct pass *pass, int way,
                       struct text *text)
{
    if (way != WAY_LOCAL)
        text_add(text, "at %s, ", address_text(&pass->addresses[way - 1]).chars);
    text_add(text, "%s", words_for(approach, way));
}
