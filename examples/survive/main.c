/* A loop that survives the death of a rank.
 *
 *   anax run -n 4 --grace 60 survive [RANK STEP]...
 *
 * Each step sums a fixed set of items, which the ranks divide between them. The given ranks kill
 * themselves at the given steps; by default rank 0 does at step 3. --grace is how long the launcher
 * lets the others go on. */
#include <anax/anax.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 8, ITEMS = 1000 };

struct progress {
    int64_t step, total;
};

static anax_status take_step(anax_comm *comm, struct progress *progress)
{
    int64_t share = 0, sum;
    for (int item = anax_comm_rank(comm); item < ITEMS; item += anax_comm_size(comm))
        share += item * (progress->step + 1);
    const anax_status status = anax_allreduce(comm, &share, &sum, 1, ANAX_I64, ANAX_SUM, NULL);
    if (status == ANAX_OK) /* the output of a failed call is undefined */
        *progress = (struct progress){progress->step + 1, progress->total + sum};
    return status;
}

/* A call may succeed on some ranks and fail on others. Both fields only grow, so their maxima are
 * the state of the rank that got furthest. */
static anax_status catch_up(anax_comm *comm, struct progress *progress)
{
    struct progress furthest;
    const anax_status status =
        anax_allreduce(comm, progress, &furthest, 2, ANAX_I64, ANAX_MAX, NULL);
    if (status == ANAX_OK)
        *progress = furthest;
    return status;
}

static void die_if_asked(char **plan, int first_rank, int64_t step)
{
    for (; plan[0] && plan[1]; plan += 2)
        if (strtol(plan[0], NULL, 10) == first_rank && strtol(plan[1], NULL, 10) == step)
            raise(SIGKILL);
}

static anax_status work(anax_comm *comm, char **plan, int first_rank, struct progress *progress)
{
    anax_status status = catch_up(comm, progress);
    while (status == ANAX_OK && progress->step < STEPS) {
        die_if_asked(plan, first_rank, progress->step);
        status = take_step(comm, progress);
    }
    return status;
}

static anax_status replace(anax_comm **comm)
{
    anax_comm *survivors = NULL;
    const anax_status status = anax_comm_shrink(*comm, NULL, &survivors, NULL);
    anax_comm_destroy(*comm);
    *comm = survivors;
    if (status == ANAX_OK && anax_comm_rank(survivors) == 0)
        printf("going on with %d ranks after: %s\n", anax_comm_size(survivors), anax_last_error());
    fflush(stdout);
    return status;
}

int main(int argc, char **argv)
{
    char **plan = argc > 1 ? argv + 1 : (char *[]){"0", "3", NULL};
    struct progress progress = {0};
    anax_comm *comm = NULL;
    anax_status status = anax_comm_from_env(NULL, &comm);
    const int first_rank = anax_comm_rank(comm);
    while (status == ANAX_OK && (status = work(comm, plan, first_rank, &progress)) == ANAX_ERR_PEER)
        status = replace(&comm);

    if (status != ANAX_OK)
        fprintf(stderr, "%s\n", anax_last_error());
    else if (anax_comm_rank(comm) == 0)
        printf("the total after %d steps is %lld\n", STEPS, (long long)progress.total);
    anax_comm_destroy(comm);
    return status != ANAX_OK;
}
