#include "boot/search.h"

#include "base/clock.h"
#include "base/text.h"
#include "boot/approach.h"
#include "boot/service.h"

#include <poll.h>

/* How long an address has to itself before the next is tried too. */
#define HEAD_START (100 * MILLISECOND)

/* How long silent addresses are still waited for, once another has said that the desk is gone. */
#define LAST_HOPE (10 * SECOND)

#define LONGEST_PAUSE (100 * MILLISECOND)

/* A service that is crowded by strangers may hang up on a slow visitor. */
enum { MOST_HANG_UPS = 3 };

struct attempt {
    struct approach approach;
    struct approach before; /* the last one that got an answer */
    bool was_tried;
    int hang_ups;
    uint64_t again, pause;
};

struct search {
    const struct pass *pass;
    int untried; /* the first way of those */
    uint64_t next_way, give_up;
    struct attempt attempts[WAYS];
    struct pollfd sockets[WAYS];
};

static bool is_worth_repeating(const struct search *search, struct attempt *attempt)
{
    const enum answer answer = attempt->approach.answer;
    if (search->pass->traits & PASS_MAY_BE_EARLY)
        return answer != ANSWER_WRONG_SECRET && answer != ANSWER_NOT_ANAX;
    return answer == ANSWER_BUSY ||
           (answer == ANSWER_CLOSED && ++attempt->hang_ups < MOST_HANG_UPS);
}

/* Takes note of any answer but ANSWER_PENDING and ANSWER_ADMITTED. */
static anax_status on_refusal(struct search *search, int way)
{
    struct attempt *attempt = &search->attempts[way];
    const enum answer answer = attempt->approach.answer;
    const uint64_t now = clock_now();
    descriptor_close(&search->sockets[way].fd);
    if (answer == ANSWER_TROUBLE)
        return attempt->approach.trouble;
    attempt->before = attempt->approach;
    search->next_way = now;
    if (is_worth_repeating(search, attempt)) {
        attempt->pause = MIN(2 * attempt->pause + MILLISECOND, LONGEST_PAUSE);
        attempt->again = now + attempt->pause;
    } else if (search->pass->traits & PASS_MAY_BE_EARLY) {
        search->give_up = now;
    } else if (way != WAY_LOCAL && answer != ANSWER_UNREACHABLE) {
        search->give_up = MIN(search->give_up, now + LAST_HOPE);
    }
    return ANAX_OK;
}

static anax_status try_way(struct search *search, int way)
{
    struct attempt *attempt = &search->attempts[way];
    attempt->was_tried = true;
    attempt->again = NEVER;
    search->sockets[way].fd = approach_begin(&attempt->approach, search->pass, way);
    return search->sockets[way].fd < 0 ? on_refusal(search, way) : ANAX_OK;
}

static anax_status try_what_is_due(struct search *search)
{
    const struct attempt *local = &search->attempts[WAY_LOCAL];
    for (int way = 0; way < search->untried; way++)
        if (search->attempts[way].again <= clock_now())
            TRY(try_way(search, way));
    while (search->untried < WAYS && search->next_way <= clock_now()) {
        /* A Unix socket that takes the call is the service itself. */
        if (search->sockets[WAY_LOCAL].fd >= 0 || local->again != NEVER)
            break;
        const int way = search->untried++;
        if (way_is_worth_trying(search->pass, way, local->approach.answer)) {
            search->next_way = clock_now() + HEAD_START;
            TRY(try_way(search, way));
        }
    }
    return ANAX_OK;
}

static bool has_hope(const struct search *search)
{
    bool any_pending = false, any_proving = false;
    for (int way = 0; way < WAYS; way++) {
        const bool is_open = search->sockets[way].fd >= 0;
        any_pending |= is_open || search->attempts[way].again != NEVER;
        any_proving |= is_open && search->attempts[way].approach.has_proved;
    }
    return any_proving ||
           (clock_now() < search->give_up && (any_pending || search->untried < WAYS));
}

static anax_status explain(const struct search *search, anax_status status)
{
    struct text reasons = {0};
    bool tried_network = false;
    for (int way = WAY_LOCAL + 1; way < WAYS; way++)
        tried_network |= search->attempts[way].was_tried;
    for (int way = tried_network ? WAY_LOCAL + 1 : WAY_LOCAL; way < WAYS; way++) {
        if (!search->attempts[way].was_tried)
            continue;
        text_add(&reasons, "%s", reasons.length ? "; " : "");
        approach_describe(&search->attempts[way].before, search->pass, way, &reasons);
    }
    return FAIL(status, "%s", reasons.length ? reasons.chars : "it has no address");
}

static int milliseconds_to_wait(const struct search *search, int most)
{
    uint64_t next = NEVER;
    for (int way = 0; way < WAYS; way++)
        next = MIN(next, search->attempts[way].again);
    const uint64_t now = clock_now();
    return next <= now ? 0 : (int)MIN((uint64_t)most, divide_up(next - now, MILLISECOND));
}

/* Sets the visit's socket if one is admitted. */
static anax_status hear_answers(struct search *search, struct visit *visit)
{
    struct pollfd *sockets = search->sockets;
    /* poll refuses more entries than the process may have descriptors, so unused ones stay out. */
    if (poll(sockets, (nfds_t)search->untried, milliseconds_to_wait(search, visit_nap(visit))) <= 0)
        return ANAX_OK;
    for (int way = 0; way < search->untried; way++) {
        if (sockets[way].fd < 0 || !sockets[way].revents)
            continue;
        const enum answer answer =
            approach_advance(&search->attempts[way].approach, sockets[way].fd, search->pass);
        if (answer == ANSWER_ADMITTED) {
            visit->socket = sockets[way].fd;
            sockets[way].fd = -1;
            break;
        }
        if (answer != ANSWER_PENDING)
            TRY(on_refusal(search, way));
    }
    return ANAX_OK;
}

static anax_status run(struct search *search, struct visit *visit)
{
    for (;;) {
        TRY(try_what_is_due(search));
        if (!has_hope(search))
            return explain(search, ANAX_ERR_PEER);
        TRY(hear_answers(search, visit));
        if (visit->socket >= 0)
            return ANAX_OK;
        if (search->sockets[WAY_LOCAL].revents)
            continue;
        /* A service that is out of descriptors cannot say so, but its own process can find out. */
        if (!search->attempts[WAY_LOCAL].approach.has_proved)
            TRY(service_check(&search->pass->service));
        const anax_status status = visit_check_patience(visit);
        if (status != ANAX_OK)
            return visit->was_interrupted ? status : explain(search, status);
    }
}

anax_status search_for_desk(struct visit *visit, const struct pass *pass)
{
    struct search search = {.pass = pass, .give_up = NEVER};
    for (int way = 0; way < WAYS; way++) {
        search.attempts[way].again = NEVER;
        search.sockets[way] = (struct pollfd){-1, POLLIN, 0};
    }
    const anax_status status = run(&search, visit);
    for (int way = 0; way < WAYS; way++)
        descriptor_close(&search.sockets[way].fd);
    return status;
}
