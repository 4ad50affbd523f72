#include "check/plain_access.h"

#include <anax/record.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static struct sigaction former;

/* Locating an address takes no lock and allocates nothing. */
static void explain_fault(int number, siginfo_t *fault, void *context)
{
    static const char message[] =
        "anax check: the algorithm loads or stores a buffer or a window by itself, which virtual "
        "ranks cannot do. Use tasks such as anax_copy, or check a real program with "
        "`anax run --check`\n";

    (void)context;
    if (fault->si_code > 0 && anax_address_locate(fault->si_addr).rank >= 0) {
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
        _exit(EXIT_FAILURE);
    }
    sigaction(number, &former, NULL);
    if (fault->si_code <= 0) /* it was sent, so it will not come again by itself */
        raise(number);
}

void explain_plain_accesses(void)
{
    const struct sigaction action = {.sa_sigaction = explain_fault,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK};

    sigaction(SIGSEGV, &action, &former);
}
