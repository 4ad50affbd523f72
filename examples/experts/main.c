/* Dispatch and combine for a mixture of experts, with batched writes.
 *
 * Each rank has 128 tokens of 7168 bf16 values, and routes each to 8 of 256 experts; expert e lives
 * on rank e % N. One batch sends all 1024 rows. As each sender's rows arrive, their experts run and
 * the server returns the results while the next sender's are computed. The sums are checked against
 * the same arithmetic done without any communication.
 *
 *   anax run -n N experts */
#include <anax/anax.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if ((call) != ANAX_OK)                                                                     \
            die(anax_last_error());                                                                \
    } while (0)

enum { TOKENS = 128, HIDDEN = 7168, TOP = 8, EXPERTS = 256, CHOICES = TOKENS * TOP, LAYERS = 2 };
enum { DISPATCHED, COMBINED }; /* the notifies */

typedef uint16_t bf16;

struct row {
    bf16 values[HIDDEN];
};

/* Says what a sender's rows are. A choice is token * TOP + k, for the token's k-th expert. */
struct manifest {
    uint32_t count;
    uint16_t choices[CHOICES];
    uint16_t experts[CHOICES];
};

/* The in window holds one for each sender. It has room for the worst case, but only the pages that
 * are touched cost memory. */
struct inbox {
    struct manifest manifest;
    struct row rows[CHOICES];
};

/* The out window. */
struct answers {
    struct row rows[CHOICES];
    uint32_t counts[]; /* that each rank has answered */
};

struct model {
    anax_comm *comm;
    anax_server *server;
    int rank, ranks;
    struct row tokens[TOKENS];
    uint16_t experts[CHOICES];
    struct manifest *manifests; /* for each rank */
    anax_item32 *items;         /* room for any one batch */
};

static _Noreturn void die(const char *reason)
{
    fprintf(stderr, "experts: %s\n", reason);
    exit(EXIT_FAILURE);
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        die("out of memory");
    return memory;
}

/* ---- The arithmetic ---- */

static float widen(bf16 value)
{
    const uint32_t bits = (uint32_t)value << 16;
    float wide;
    memcpy(&wide, &bits, sizeof wide);
    return wide;
}

static bf16 narrow(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bf16)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static uint32_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*state >> 40);
}

/* Stands for a feed-forward network. */
static void run_expert(int expert, struct row *row)
{
    const float gain = 1 + (float)expert / EXPERTS;
    for (int i = 0; i < HIDDEN; i++)
        row->values[i] = narrow(widen(row->values[i]) * gain);
}

/* Earlier choices weigh more. */
static void mix(const struct row answers[TOP], struct row *result)
{
    float sums[HIDDEN] = {0};
    for (int k = 0; k < TOP; k++)
        for (int i = 0; i < HIDDEN; i++)
            sums[i] += widen(answers[k].values[i]) / (float)(2 << k);
    for (int i = 0; i < HIDDEN; i++)
        result->values[i] = narrow(sums[i]);
}

/* Stands for the gate. An odd step keeps a token's experts distinct. */
static void route(struct model *model, uint64_t *random)
{
    for (int token = 0; token < TOKENS; token++) {
        const uint32_t first = next_random(random), step = next_random(random) | 1;
        for (int k = 0; k < TOP; k++)
            model->experts[token * TOP + k] = (uint16_t)((first + (uint32_t)k * step) % EXPERTS);
    }
}

/* ---- The communication ---- */

static anax_item32 item(const void *local, void *remote, size_t count, anax_dtype type, int rank)
{
    return (anax_item32){(uintptr_t)local, (uintptr_t)remote, count, type, (uint32_t)rank};
}

/* Nobody waits for the handle: an answer shows that the sources are free again. */
static void post(struct model *model, size_t count, int notify)
{
    const anax_batch_spec spec = {.size = sizeof spec,
                                  .items = model->items,
                                  .count = count,
                                  .flags = ANAX_BATCH_NOTIFY | ANAX_BATCH_NO_FLUSH,
                                  .notify = notify};
    CHECK(anax_server_prepare_items(model->server, 0, &spec, ANAX_SERVER_COMMIT, NULL));
}

static void await_notify(const struct model *model, int peer, int notify)
{
    anax_channel *channel;
    CHECK(anax_channel_get(model->comm, peer, 0, &channel));
    CHECK(anax_channel_wait(channel, notify, ANAX_DEFAULT_TIMEOUT, NULL));
}

static struct inbox *inbox_at(const struct model *model, int rank, int sender)
{
    return (struct inbox *)anax_server_window_in(model->server, rank) + sender;
}

static void dispatch(struct model *model)
{
    for (int rank = 0; rank < model->ranks; rank++)
        model->manifests[rank].count = 0;
    for (int choice = 0; choice < CHOICES; choice++) {
        const int rank = model->experts[choice] % model->ranks;
        struct manifest *manifest = &model->manifests[rank];
        const uint32_t slot = manifest->count++;
        manifest->choices[slot] = (uint16_t)choice;
        manifest->experts[slot] = model->experts[choice];
        model->items[choice] =
            item(&model->tokens[choice / TOP], &inbox_at(model, rank, model->rank)->rows[slot],
                 HIDDEN, ANAX_BF16, rank);
    }
    for (int rank = 0; rank < model->ranks; rank++)
        model->items[CHOICES + rank] =
            item(&model->manifests[rank], &inbox_at(model, rank, model->rank)->manifest,
                 sizeof(struct manifest), ANAX_U8, rank);
    post(model, CHOICES + (size_t)model->ranks, DISPATCHED);
}

static void serve(struct model *model, int sender)
{
    struct inbox *inbox = inbox_at(model, model->rank, sender);
    const struct manifest *manifest = &inbox->manifest;
    struct answers *answers = anax_server_window_out(model->server, sender);
    await_notify(model, sender, DISPATCHED);
    for (uint32_t slot = 0; slot < manifest->count; slot++) {
        run_expert(manifest->experts[slot], &inbox->rows[slot]);
        model->items[slot] = item(&inbox->rows[slot], &answers->rows[manifest->choices[slot]],
                                  HIDDEN, ANAX_BF16, sender);
    }
    model->items[manifest->count] =
        item(&manifest->count, &answers->counts[model->rank], 1, ANAX_U32, sender);
    post(model, manifest->count + 1, COMBINED);
}

/* Replaces each token by the mix of its experts' answers. */
static void run_layer(struct model *model)
{
    const struct answers *answers = anax_server_window_out(model->server, model->rank);
    dispatch(model);
    for (int i = 0; i < model->ranks; i++)
        serve(model, (model->rank + i) % model->ranks);
    for (int rank = 0; rank < model->ranks; rank++) {
        await_notify(model, rank, COMBINED);
        if (answers->counts[rank] != model->manifests[rank].count)
            die("a rank answered for other rows than it was sent");
    }
    for (size_t token = 0; token < TOKENS; token++)
        mix(&answers->rows[token * TOP], &model->tokens[token]);
}

/* ---- The check ---- */

static void run_layer_alone(const struct model *model, struct row *tokens)
{
    static struct row answers[TOP];
    for (int token = 0; token < TOKENS; token++) {
        for (int k = 0; k < TOP; k++) {
            answers[k] = tokens[token];
            run_expert(model->experts[token * TOP + k], &answers[k]);
        }
        mix(answers, &tokens[token]);
    }
}

static bool is_right(struct model *model)
{
    static struct row expected[TOKENS];
    uint64_t random = (uint64_t)model->rank;
    for (int token = 0; token < TOKENS; token++)
        for (int i = 0; i < HIDDEN; i++)
            model->tokens[token].values[i] = narrow((float)next_random(&random) / (1 << 23) - 1);
    memcpy(expected, model->tokens, sizeof expected);
    for (int layer = 0; layer < LAYERS; layer++) {
        route(model, &random);
        run_layer(model);
        run_layer_alone(model, expected);
    }
    return memcmp(expected, model->tokens, sizeof expected) == 0;
}

int main(void)
{
    static struct model model;
    CHECK(anax_comm_from_env(NULL, &model.comm));
    model.rank = anax_comm_rank(model.comm);
    model.ranks = anax_comm_size(model.comm);
    const size_t ranks = (size_t)model.ranks;
    model.manifests = allocate(ranks, sizeof *model.manifests);
    model.items = allocate(CHOICES + ranks, sizeof *model.items);
    const anax_server_config config = {.size = sizeof config,
                                       .window_bytes = ranks * sizeof(struct inbox)};
    CHECK(anax_server_create(model.comm, &config, &model.server));

    int32_t wrong_ranks = !is_right(&model);
    CHECK(anax_allreduce(model.comm, &wrong_ranks, &wrong_ranks, 1, ANAX_I32, ANAX_SUM, NULL));
    CHECK(anax_server_destroy(model.server));
    CHECK(anax_comm_destroy(model.comm));
    free(model.manifests);
    free(model.items);
    if (wrong_ranks)
        die("the combined tokens are wrong");
    if (model.rank == 0)
        printf("%d layers of %d tokens x %d bf16, top %d, on %d ranks: verified\n", LAYERS, TOKENS,
               HIDDEN, TOP, model.ranks);
    return EXIT_SUCCESS;
}
