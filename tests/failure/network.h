/* For test programs whose jobs span hosts. */
#ifndef ANAX_TESTS_FAILURE_NETWORK_H
#define ANAX_TESTS_FAILURE_NETWORK_H

#include "ranks.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef ANAX_HAVE_FABRIC
#include "transport/ofi/library.h"
#endif

/* Whether libfabric is there. Loading it takes some builds 0.3 s, which a call from main spares the
 * ranks of every job. */
static inline bool load_network(void)
{
#ifdef ANAX_HAVE_FABRIC
    struct fi_info *offers;
    return libfabric_offers(NULL, NULL, &offers) == ANAX_OK;
#else
    return false;
#endif
}

/* The same, but leaves the loading to the ranks. */
static inline bool has_network(void)
{
    int status;
    const pid_t child = fork();
    if (child == 0)
        _exit(!load_network());
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* ANAX_TEST_ROUNDS overrides the usual number. */
static inline int count_rounds(int usual)
{
    const char *text = getenv("ANAX_TEST_ROUNDS");
    return text ? (int)strtol(text, NULL, 10) : usual;
}

static inline void need_network(void)
{
    if (!load_network())
        ranks_skip("this needs libfabric");
}

#endif
