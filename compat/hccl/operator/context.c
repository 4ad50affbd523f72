/* Engine contexts: named blocks in which operators keep their handles. */
#include "comm/comm.h"
#include "operator/engine.h"

#include <hccl/hccl_res.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

enum { ALIGNMENT = 64 };

struct context {
    CommEngine engine;
    const char *tag;
    size_t bytes;
    char *data;
};

struct contexts {
    void *tree;
};

static int compare(const void *a, const void *b)
{
    const struct context *x = a, *y = b;
    return x->engine != y->engine ? x->engine - y->engine : strcmp(x->tag, y->tag);
}

static void release_contexts(void *data)
{
    tdestroy(((struct contexts *)data)->tree, free);
    free(data);
}

struct access {
    struct context key;
    struct comm *comm;
    void **tree;
    struct context *found; /* or NULL */
};

/* On success the communicator's mutex is held until `end`. */
static anax_status begin(HcclComm comm, const char *ctxTag, CommEngine engine,
                         struct access *access)
{
    /* After the threads, whose tasks may use a context as memory. */
    static const struct part part = {sizeof(struct contexts), release_contexts, 1};
    struct contexts *contexts;
    TRY(comm_find(comm, &access->comm));
    TRY(engine_normalise(&engine));
    NEED(ctxTag);
    if (strnlen(ctxTag, HCCL_OP_TAG_LEN_MAX + 1) > HCCL_OP_TAG_LEN_MAX)
        return REFUSE("a tag may have up to %u bytes", HCCL_OP_TAG_LEN_MAX);
    pthread_mutex_lock(&access->comm->mutex);
    const anax_status status = comm_part_locked(access->comm, &part, (void **)&contexts);
    if (status != ANAX_OK) {
        pthread_mutex_unlock(&access->comm->mutex);
        return status;
    }
    access->key = (struct context){.engine = engine, .tag = ctxTag};
    access->tree = &contexts->tree;
    struct context **node = tfind(&access->key, access->tree, compare);
    access->found = node ? *node : NULL;
    return ANAX_OK;
}

static anax_status end(const struct access *access, anax_status status)
{
    pthread_mutex_unlock(&access->comm->mutex);
    return status;
}

static anax_status refuse_unknown(const struct access *access)
{
    return FAIL(STATUS_NOT_FOUND, "engine %d has no context \"%s\"", access->key.engine,
                access->key.tag);
}

static anax_status create(const struct access *access, uint64_t bytes, void **ctx)
{
    NEED(ctx);
    if (access->found)
        return REFUSE("the context \"%s\" exists; HcclEngineCtxGet gives it", access->key.tag);
    if (bytes == 0)
        return REFUSE("the size is 0");
    const size_t tag_bytes = strlen(access->key.tag) + 1;
    struct context *made =
        bytes < SIZE_MAX / 2 ? calloc(1, sizeof *made + tag_bytes + ALIGNMENT + bytes) : NULL;
    if (!made)
        return OUT_OF_MEMORY("the context");
    char *tag = memcpy(made + 1, access->key.tag, tag_bytes);
    *made = (struct context){access->key.engine, tag, bytes,
                             (char *)round_up((uintptr_t)tag + tag_bytes, ALIGNMENT)};
    if (!tsearch(made, access->tree, compare)) {
        free(made);
        return OUT_OF_MEMORY("the context");
    }
    *ctx = made->data;
    return ANAX_OK;
}

static anax_status get(const struct context *context, void **ctx, uint64_t *size)
{
    TRY(GIVE(ctx, context->data));
    return GIVE(size, context->bytes);
}

static anax_status copy(const struct access *access, const void *srcCtx, uint64_t bytes,
                        uint64_t offset)
{
    NEED(srcCtx);
    if (!access->found)
        return refuse_unknown(access);
    if (offset > access->found->bytes || bytes > access->found->bytes - offset)
        return REFUSE("%" PRIu64 " bytes at offset %" PRIu64 " do not fit a context of %zu", bytes,
                      offset, access->found->bytes);
    memmove(access->found->data + offset, srcCtx, bytes);
    return ANAX_OK;
}

static anax_status destroy(const struct access *access)
{
    if (!access->found)
        return refuse_unknown(access);
    tdelete(&access->key, access->tree, compare);
    free(access->found);
    return ANAX_OK;
}

HcclResult HcclEngineCtxCreate(HcclComm comm, const char *ctxTag, CommEngine engine, uint64_t size,
                               void **ctx)
{
    struct access access;
    HCCL_TRY(begin(comm, ctxTag, engine, &access));
    return HCCL_RESULT(end(&access, create(&access, size, ctx)));
}

HcclResult HcclEngineCtxGet(HcclComm comm, const char *ctxTag, CommEngine engine, void **ctx,
                            uint64_t *size)
{
    struct access access;
    HCCL_TRY(begin(comm, ctxTag, engine, &access));
    if (access.found)
        return HCCL_RESULT(end(&access, get(access.found, ctx, size)));
    end(&access, refuse_unknown(&access)); /* not logged: an operator's first call expects it */
    return HCCL_E_NOT_FOUND;
}

HcclResult HcclEngineCtxCopy(HcclComm comm, CommEngine engine, const char *ctxTag,
                             const void *srcCtx, uint64_t size, uint64_t dstCtxOffset)
{
    struct access access;
    HCCL_TRY(begin(comm, ctxTag, engine, &access));
    return HCCL_RESULT(end(&access, copy(&access, srcCtx, size, dstCtxOffset)));
}

HcclResult HcclEngineCtxDestroy(HcclComm comm, const char *ctxTag, CommEngine engine)
{
    struct access access;
    HCCL_TRY(begin(comm, ctxTag, engine, &access));
    return HCCL_RESULT(end(&access, destroy(&access)));
}
