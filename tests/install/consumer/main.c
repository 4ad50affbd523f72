/* A user's program, valid as C and as C++. */
#include <anax/anax.h>
#include <stdio.h>

/* The library has a function of this name too, and must go on using its own. */
const char *kernels_selected(void)
{
    return NULL;
}

int main(void)
{
    anax_config config = ANAX_CONFIG_INIT;
    anax_comm *comm = NULL;
    int32_t sum = 0;
    anax_status status = anax_comm_from_env(&config, &comm);

    if (status == ANAX_OK) {
        sum = anax_comm_rank(comm) + 1;
        status = anax_allreduce(comm, &sum, &sum, 1, ANAX_I32, ANAX_SUM, NULL);
    }
    if (status == ANAX_OK)
        printf("%d\n", (int)sum);
    else
        fprintf(stderr, "%s\n", anax_last_error());
    anax_comm_destroy(comm);
    return status != ANAX_OK || !anax_instruction_set();
}
