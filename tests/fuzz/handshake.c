/* The input is a script for callers of a real rendezvous, and for a service that a real dial calls.
 * A step can send any bytes, or a good message, since no search would come upon a signature. Beyond
 * what the sanitizers see, nobody may be admitted without the secret.
 *
 * It holds the service's lock throughout and runs the callbacks itself, so an input always takes
 * the same path. All sockets are Unix sockets of its own. */
#include "handshake.h"

#include "boot/desk.h"
#include "boot/dial.h"
#include "boot/rendezvous.h"

#include <stdlib.h>
#include <unistd.h>

enum { CALLERS = 3 };

struct handshake_tally handshake_tally;

struct script {
    const uint8_t *next;
    size_t left;
};

/* The far end of a connection, which the script speaks for. */
struct party {
    int fd;
    bool is_admitted;
    struct challenge challenge;
};

struct stage {
    struct script script;
    struct pass pass;
    struct party callers[CALLERS], callee;
    int callee_listener;
    bool callee_has_signed;
    struct dial dial;
};

static void insist(bool condition)
{
    if (!condition)
        abort();
}

/* Zeros follow the end of the script. */
static void take(struct script *script, void *buffer, size_t bytes)
{
    const size_t there = MIN(bytes, script->left);
    memset(buffer, 0, bytes);
    if (there == 0)
        return;
    memcpy(buffer, script->next, there);
    script->next += there;
    script->left -= there;
}

static uint8_t take_byte(struct script *script)
{
    uint8_t byte;
    take(script, &byte, 1);
    return byte;
}

static void settle(void)
{
    while (service_run_ready())
        continue;
}

static void say(const struct party *party, const void *bytes, size_t count)
{
    if (party->fd >= 0)
        send(party->fd, bytes, count, MSG_NOSIGNAL);
    settle();
}

static bool hear(const struct party *party, void *buffer, size_t bytes)
{
    return party->fd >= 0 && recv(party->fd, buffer, bytes, 0) == (ssize_t)bytes;
}

static void hang_up(struct party *party)
{
    if (party->fd >= 0)
        close(party->fd);
    *party = (struct party){.fd = -1};
    settle();
}

/* Returns whether it changed anything. */
static bool maybe_spoil(struct script *script, void *message, size_t bytes)
{
    if (take_byte(script) % 4 != 3)
        return false;
    const size_t at = take_byte(script) % bytes;
    ((uint8_t *)message)[at] ^= (uint8_t)(1U << take_byte(script) % 8);
    return true;
}

static void call(struct party *caller)
{
    int ends[2];
    hang_up(caller);
    insist(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    caller->fd = ends[0];
    visitor_greet(OPEN_DESCRIPTOR(ends[1]));
    insist(hear(caller, &caller->challenge, sizeof caller->challenge));
}

static void call_and_prove(struct stage *stage, struct party *caller)
{
    struct proof proof;
    struct verdict verdict;
    call(caller);
    insist(proof_make(&caller->challenge, &stage->pass, &proof) == ANAX_OK);
    const bool is_spoilt = maybe_spoil(&stage->script, &proof, sizeof proof);
    say(caller, &proof, sizeof proof);
    insist(hear(caller, &verdict, sizeof verdict));
    caller->is_admitted = verdict.ruling == RULING_ADMITTED;
    insist(caller->is_admitted == !is_spoilt);
    ++*(is_spoilt ? &handshake_tally.refused : &handshake_tally.admitted);
}

static void say_anything(struct script *script, const struct party *party)
{
    uint8_t bytes[UINT8_MAX];
    const size_t count = take_byte(script);
    take(script, bytes, count);
    say(party, bytes, count);
}

static void say_frame(struct script *script, const struct party *party)
{
    struct {
        struct frame frame;
        union {
            struct excuse excuse;
            struct failure failure;
        };
    } message = {.frame.kind = take_byte(script) % (FRAME_ROOT + 1)};
    struct excuse *excuse = &message.excuse;
    excuse->header.size = 1 + take_byte(script) % (CALLERS + 1);
    excuse->header.rank = take_byte(script) % (CALLERS + 1);
    const uint8_t choices = take_byte(script);
    excuse->header.is_last = choices & 1;
    excuse->header.is_at_root = choices & 2;
    excuse->header.families = choices >> 2 & BOTH_FAMILIES;
    excuse->failure.status = (anax_status)(choices >> 4);
    memset(excuse->failure.text, 'x', sizeof excuse->failure.text); /* with no end */
    message.frame.bytes = message.frame.kind == FRAME_EXCUSE ? sizeof *excuse
                          : message.frame.kind == FRAME_FAILURE
                              ? sizeof message.failure
                              : sizeof excuse->header + choices / 64;
    if (message.frame.kind == FRAME_FAILURE)
        message.failure.status = (anax_status)(choices >> 4);
    const size_t bytes = sizeof message.frame + message.frame.bytes;
    maybe_spoil(script, &message, sizeof message.frame + sizeof excuse->header);
    say(party, &message, bytes);
}

/* A stranger may get a verdict that turns it away, and nothing else. */
static void check_replies(struct party *caller)
{
    struct verdict verdict;
    struct frame frame;
    char body[2 * MOST_REQUEST_BYTES * CALLERS];
    if (!caller->is_admitted) {
        if (hear(caller, &verdict, sizeof verdict))
            insist(verdict.ruling != RULING_ADMITTED && !hear(caller, body, 1));
        return;
    }
    while (hear(caller, &frame, sizeof frame)) {
        insist(frame.bytes <= sizeof body && hear(caller, body, frame.bytes));
        handshake_tally.tables += frame.kind == FRAME_TABLE;
        handshake_tally.failures += frame.kind == FRAME_FAILURE;
    }
}

static void on_dialled_frame(struct dial *dial, uint32_t kind, const void *body, size_t bytes)
{
    insist(CONTAINER_OF(dial, struct stage, dial)->callee_has_signed &&
           bytes <= MOST_REQUEST_BYTES);
    handshake_tally.dialled_frames++;
    dial_send(dial, kind, body, bytes);
}

static void on_dial_connected(struct dial *dial)
{
    insist(CONTAINER_OF(dial, struct stage, dial)->callee_has_signed);
}

static void on_dial_closed(struct dial *dial, enum answer why)
{
    insist(!dial->is_open && why != ANSWER_PENDING && why != ANSWER_ADMITTED);
}

static void answer_dial(struct stage *stage)
{
    struct party *callee = &stage->callee;
    struct proof proof;
    dial_close(&stage->dial);
    hang_up(callee);
    stage->callee_has_signed = false;
    insist(dial_open(&stage->dial) == ANAX_OK);
    callee->fd = accept4(stage->callee_listener, NULL, NULL, SOCK_NONBLOCK);
    if (take_byte(&stage->script) % 4 == 3)
        return;
    insist(challenge_make(&callee->challenge) == ANAX_OK);
    maybe_spoil(&stage->script, &callee->challenge, sizeof callee->challenge);
    say(callee, &callee->challenge, sizeof callee->challenge);
    if (!hear(callee, &proof, sizeof proof) || take_byte(&stage->script) % 4 == 3)
        return;
    struct verdict verdict = proof_judge(&callee->challenge, &proof, &stage->pass.secret);
    stage->callee_has_signed = !maybe_spoil(&stage->script, &verdict, sizeof verdict);
    say(callee, &verdict, sizeof verdict);
    insist(stage->dial.was_connected == stage->callee_has_signed);
}

enum step { PROVE, FRAME, ANYTHING, CALL, HANG_UP, STEPS };

static void take_step(struct stage *stage)
{
    const enum step step = take_byte(&stage->script) % STEPS;
    const int who = take_byte(&stage->script) % (CALLERS + 1);
    struct party *party = who < CALLERS ? &stage->callers[who] : &stage->callee;
    if (step == FRAME)
        say_frame(&stage->script, party);
    else if (step == ANYTHING)
        say_anything(&stage->script, party);
    else if (step == HANG_UP)
        hang_up(party);
    else if (party == &stage->callee)
        answer_dial(stage);
    else if (step == PROVE)
        call_and_prove(stage, party);
    else
        call(party);
    for (int i = 0; i < CALLERS; i++)
        check_replies(&stage->callers[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct stage stage = {
        {data, size}, .callers = {{.fd = -1}, {.fd = -1}, {.fd = -1}}, .callee.fd = -1};
    struct rendezvous *rendezvous;
    insist(rendezvous_open(&stage.pass, &rendezvous) == ANAX_OK);
    stage.dial = (struct dial){.pass = stage.pass,
                               .on_connected = on_dial_connected,
                               .on_frame = on_dialled_frame,
                               .on_closed = on_dial_closed};
    insist(random_fill(&stage.dial.pass.service, sizeof(struct token)) == ANAX_OK);
    stage.callee_listener = token_listen(&stage.dial.pass.service);

    process_lock(LOCK_SERVICE);
    while (stage.script.left > 0)
        take_step(&stage);
    dial_close(&stage.dial);
    hang_up(&stage.callee);
    for (int i = 0; i < CALLERS; i++)
        hang_up(&stage.callers[i]);
    process_unlock(LOCK_SERVICE);

    descriptor_close(&stage.callee_listener);
    rendezvous_close(rendezvous);
    return 0;
}
