/* Tells recordings which operators are collectives, and what they were asked to do. */
#include "coll/dispatch.h"

const anax_arguments *collective_arguments(const anax_operator *op, const char **algorithm)
{
    if (op->run != run_collective_call)
        return NULL;
    const struct collective_call *call = op->arguments;
    *algorithm = choice_name(call->choice);
    return &call->arguments;
}
