/* Preloaded into the anax command to make its f32 AllReduce misbehave, as TEST_FAULT says:
 *
 *   flip        the last element is wrong on the last rank
 *   stale       only the first call does anything
 *   slow:NAME   the algorithm NAME takes very long
 *
 * or its batches:
 *
 *   lose        the last item is left out
 */
#include <anax/anax.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef anax_status allreduce_function(anax_comm *, const void *, void *, size_t, anax_dtype,
                                       anax_op, anax_stream *);

static void delay_if_using(anax_comm *comm, size_t count, const char *slow_algorithm)
{
    const char *name;

    if (anax_comm_algorithm(comm, ANAX_ALLREDUCE, count, ANAX_F32, &name) == ANAX_OK &&
        strcmp(name, slow_algorithm) == 0)
        usleep(50000);
}

anax_status anax_allreduce(anax_comm *comm, const void *send, void *recv, size_t count,
                           anax_dtype type, anax_op op, anax_stream *stream)
{
    static int calls;
    allreduce_function *real = (allreduce_function *)dlsym(RTLD_NEXT, "anax_allreduce");
    const char *fault = getenv("TEST_FAULT");

    if (!fault || type != ANAX_F32)
        return real(comm, send, recv, count, type, op, stream);
    if (strcmp(fault, "stale") == 0 && calls++ > 0)
        return ANAX_OK;
    if (strncmp(fault, "slow:", 5) == 0)
        delay_if_using(comm, count, fault + 5);

    anax_status status = real(comm, send, recv, count, type, op, stream);
    if (strcmp(fault, "flip") == 0 && anax_comm_rank(comm) == anax_comm_size(comm) - 1)
        ((float *)recv)[count - 1] += 1;
    return status;
}

anax_status anax_batch_issue_at(anax_comm *comm, const anax_batch_spec *spec, anax_stream *stream,
                                const char *site)
{
    __typeof__(anax_batch_issue_at) *real = dlsym(RTLD_NEXT, "anax_batch_issue_at");
    const char *fault = getenv("TEST_FAULT");
    anax_batch_spec shorter = *spec;

    shorter.count -= fault && strcmp(fault, "lose") == 0;
    return real(comm, &shorter, stream, site);
}
