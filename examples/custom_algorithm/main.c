/* Adds a broadcast algorithm to Anax, selects it by name and checks it.
 *
 *   anax run -n N custom_algorithm */
#include <anax/anax.h>

#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if ((call) != ANAX_OK)                                                                     \
            die(anax_last_error());                                                                \
    } while (0)

static _Noreturn void die(const char *reason)
{
    fprintf(stderr, "custom_algorithm: %s\n", reason);
    exit(EXIT_FAILURE);
}

static int runs; /* of the algorithm, to show that it is the one in use */

/* The root has place 0, and place p passes each chunk on to places 2p + 1 and 2p + 2. */
static anax_status broadcast_down_binary_tree(anax_comm *comm, const anax_arguments *arguments,
                                              anax_stream *stream)
{
    runs++;
    enum { PARENT, LEFT, RIGHT, NEIGHBOURS };
    const int size = anax_comm_size(comm), root = arguments->root;
    const int place = (anax_comm_rank(comm) - root + size) % size;
    const int places[NEIGHBOURS] = {place ? (place - 1) / 2 : size, 2 * place + 1, 2 * place + 2};
    anax_channel *channels[NEIGHBOURS] = {NULL};
    anax_status status = ANAX_OK;
    for (int i = 0; i < NEIGHBOURS && status == ANAX_OK; i++)
        if (places[i] < size)
            status = anax_channel_get(comm, (root + places[i]) % size, ANAX_LANE_COLLECTIVE,
                                      &channels[i]);

    /* Even an empty buffer makes one trip, which lets Anax compare the ranks' arguments. */
    size_t left = arguments->count * anax_dtype_size(arguments->type);
    for (char *chunk = arguments->recv; status == ANAX_OK; chunk += anax_post_limit(comm)) {
        const size_t bytes = left < anax_post_limit(comm) ? left : anax_post_limit(comm);
        /* After a task fails, the later ones do nothing and return the same status. */
        if (channels[PARENT])
            status = anax_take(channels[PARENT], NULL, chunk, bytes, stream);
        for (int i = LEFT; i <= RIGHT && channels[i]; i++)
            status = anax_post(channels[i], NULL, chunk, bytes, stream);
        left -= bytes;
        if (left == 0)
            break;
    }
    return status;
}

static void check_broadcast(anax_comm *comm, size_t count, int root)
{
    int32_t *values = count ? calloc(count, sizeof *values) : NULL;
    if (count && !values)
        die("out of memory");
    for (size_t i = 0; i < count && anax_comm_rank(comm) == root; i++)
        values[i] = (int32_t)i + root + 1;
    CHECK(anax_broadcast(comm, values, count, ANAX_I32, root, NULL));
    for (size_t i = 0; i < count; i++)
        if (values[i] != (int32_t)i + root + 1)
            die("the broadcast gave a wrong value");
    free(values);
}

int main(void)
{
    const anax_algorithm algorithm = {.size = sizeof algorithm,
                                      .name = "binary_tree",
                                      .run = broadcast_down_binary_tree,
                                      .collective = ANAX_BROADCAST};
    CHECK(anax_algorithm_register(&algorithm));

    /* Setting ANAX_ALGO to the same text would do as well. */
    anax_config config = ANAX_CONFIG_INIT;
    config.algorithm = "broadcast=binary_tree";
    anax_comm *comm;
    CHECK(anax_comm_from_env(&config, &comm));

    static const size_t counts[] = {0, 1, 100003};
    int calls = 0;
    for (int root = 0; root < anax_comm_size(comm); root++)
        for (size_t i = 0; i < sizeof counts / sizeof *counts; i++, calls++)
            check_broadcast(comm, counts[i], root);
    if (runs != calls)
        die("another algorithm ran");

    CHECK(anax_barrier(comm, NULL));
    if (anax_comm_rank(comm) == 0)
        printf("binary_tree made %d correct broadcasts on %d ranks\n", calls, anax_comm_size(comm));
    CHECK(anax_comm_destroy(comm));
    return EXIT_SUCCESS;
}
