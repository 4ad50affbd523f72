/* What a block does without a communicator. */
#include "runtime/launch.h"

#include <anax/record.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_LINE_BYTES = 64 };

static _Thread_local struct block *running;

struct block *this_block(void)
{
    return running;
}

void block_enter(struct block *block)
{
    running = block;
}

anax_block_view *anax_block_self(void)
{
    static _Thread_local anax_block_view none;
    return running ? &running->view : &none;
}

const char *kind_name(anax_core_kind kind)
{
    return kind == ANAX_CORE_AIC ? "AIC" : "AIV";
}

/* ---- Sites and results ---- */

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

static const char *intern(anax_kernel_site site)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static void *texts;
    char *text;
    if (!site.file || asprintf(&text, "%s:%d", site.file, site.line) < 0)
        return NULL;
    pthread_mutex_lock(&mutex);
    char **node = tsearch(text, &texts, compare_texts);
    const char *kept = node ? *node : NULL;
    pthread_mutex_unlock(&mutex);
    if (kept != text)
        free(text);
    return kept;
}

const char *site_text(anax_kernel_site site)
{
    if (!running)
        return intern(site);
    struct cached_site *cached = &running->sites[(unsigned)site.line % CACHED_SITES];
    if (cached->site.file != site.file || cached->site.line != site.line)
        *cached = (struct cached_site){site, intern(site)};
    return cached->text;
}

int32_t block_result(const char *call, anax_kernel_site site, anax_status status, int32_t value)
{
    if (LIKELY(status == ANAX_OK))
        return value;
    if (!running) {
        report(call);
        return -1;
    }
    error_format("%s:%d: %s on %s block %u: %s", site.file, site.line, call,
                 kind_name(running->view.kind), running->view.index, anax_last_error());
    launch_fail(running->launch, status);
    return -1;
}

/* ---- SyncAll ---- */

static anax_status meet_locked(struct launch *launch, enum scope scope, uint32_t first)
{
    struct barrier *barrier = &launch->barriers[scope];
    const uint64_t number = ++running->barriers[scope];
    if (++barrier->arrived == launch->block_count - first) {
        *barrier = (struct barrier){.passed = number};
        pthread_cond_broadcast(&launch->changed);
    }
    while (barrier->passed < number) {
        TRY(launch_health(launch));
        for (uint32_t i = first; i < launch->block_count; i++)
            if (launch->blocks[i].has_ended)
                return NOT_NOW("%s block %u has returned without coming to this barrier",
                               kind_name(launch->blocks[i].view.kind),
                               launch->blocks[i].view.index);
        pthread_cond_wait(&launch->changed, &launch->mutex);
    }
    return ANAX_OK;
}

static anax_status sync_all(enum scope scope, const char *site)
{
    if (!running)
        return NOT_NOW("this thread is no block of a kernel");
    if (scope == AMONG_AIV && running->view.kind == ANAX_CORE_AIC)
        return ANAX_OK;
    struct launch *launch = running->launch;
    const uint32_t first = scope == AMONG_AIV ? launch->aic_count : 0;
    TRY(anax_notify_record_at(running->arrivals[scope], NULL, site));
    pthread_mutex_lock(&launch->mutex);
    const anax_status status = meet_locked(launch, scope, first);
    pthread_mutex_unlock(&launch->mutex);
    TRY(status);
    for (uint32_t i = first; i < launch->block_count; i++)
        TRY(anax_notify_wait_until_at(launch->blocks[i].arrivals[scope], running->barriers[scope],
                                      ANAX_FOREVER, NULL, site));
    return ANAX_OK;
}

void anax_block_sync(int is_aiv_only, anax_kernel_site site)
{
    block_result("SyncAll", site, sync_all(is_aiv_only ? AMONG_AIV : AMONG_ALL, site_text(site)),
                 0);
}

/* ---- Memory ---- */

static int compare_lines(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static const void *line_of(uintptr_t address)
{
    return (const void *)(address - address % DEVICE_LINE_BYTES);
}

bool is_flushed_locked(const struct launch *launch, uintptr_t address)
{
    return launch->is_all_flushed || tfind(line_of(address), &launch->flushed_lines, compare_lines);
}

void anax_block_flush(const void *address)
{
    /* A fence that ThreadSanitizer understands too. */
    static atomic_uint flushes;
    atomic_fetch_add(&flushes, 1);
    if (!running || !running->launch->strict)
        return;
    struct launch *launch = running->launch;
    pthread_mutex_lock(&launch->mutex);
    if (address)
        tsearch(line_of((uintptr_t)address), &launch->flushed_lines, compare_lines);
    else
        launch->is_all_flushed = true;
    pthread_mutex_unlock(&launch->mutex);
}

void anax_block_access(const void *address, size_t bytes, int is_store, anax_kernel_site site)
{
    block_result(is_store ? "SetValue" : "GetValue", site,
                 anax_declare_access_at(address, bytes, is_store, NULL, site_text(site)), 0);
}

static anax_status copy_tiling(void *to, const void *from, size_t bytes)
{
    if (!from)
        return REFUSE("the tiling argument is NULL; did the tiling function call GetTilingData?");
    if (running && from == running->launch->tiling && bytes > running->launch->spec.tiling_bytes)
        return REFUSE("the struct has %zu bytes, but the tiling function filled one of %zu", bytes,
                      running->launch->spec.tiling_bytes);
    memcpy(to, from, bytes);
    return ANAX_OK;
}

void anax_block_copy_tiling(void *to, const void *from, size_t bytes, anax_kernel_site site)
{
    if (block_result("GET_TILING_DATA_WITH_STRUCT", site, copy_tiling(to, from, bytes), 0) < 0)
        memset(to, 0, bytes);
}
