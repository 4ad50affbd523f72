/* A visitor's side of the handshake, step by step and without blocking. */
#ifndef ANAX_BOOT_APPROACH_H
#define ANAX_BOOT_APPROACH_H

#include "boot/handshake.h"

enum answer {
    ANSWER_PENDING,
    ANSWER_ADMITTED,
    ANSWER_NOBODY,       /* nothing listens there: the process has ended, or has not begun */
    ANSWER_NO_DESK,      /* a service listens, but does not have the desk */
    ANSWER_CLOSED,       /* the other side hung up */
    ANSWER_UNREACHABLE,  /* the network failed, which says nothing of the other side */
    ANSWER_BUSY,         /* its backlog is full */
    ANSWER_WRONG_SECRET, /* on one side or the other */
    ANSWER_NOT_ANAX,
    ANSWER_TROUBLE, /* a lack on this side, or another version of Anax on the other */
};

/* The ways to a desk, in the order to try them: its Unix socket, then each address of the pass. */
enum { WAY_LOCAL = 0, WAYS = 1 + MOST_ADDRESSES };

struct approach {
    enum answer answer;
    int cause;           /* an errno, for ANSWER_UNREACHABLE */
    anax_status trouble; /* for ANSWER_TROUBLE, whose reason is the last error */
    bool is_local, has_proved;
    size_t bytes_read;
    struct challenge challenge;
    struct proof proof;
    struct verdict verdict;
};

/* `local` is the answer that WAY_LOCAL got, if it was tried. A service that is not behind its Unix
 * socket is not at any address of this host either. */
bool way_is_worth_trying(const struct pass *pass, int way, enum answer local);

/* Returns a socket to watch for input, or -1 if the answer is there already. */
int approach_begin(struct approach *approach, const struct pass *pass, int way);

/* Goes on as far as the input allows. It reads nothing beyond the handshake. */
enum answer approach_advance(struct approach *approach, int fd, const struct pass *pass);

/* Sets the answer for a socket call that has failed with errno, or read the end with errno 0. */
enum answer approach_broken(struct approach *approach);

/* Adds the answer in words, after the address if the way has one. */
struct text;
void approach_describe(const struct approach *approach, const struct pass *pass, int way,
                       struct text *text);

#endif
