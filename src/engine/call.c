#include "base/sized.h"
#include "engine/operands.h"
#include "engine/scheduler.h"

static anax_status run_call(struct task *task, anax_stream *within)
{
    if (within)
        TRY(comm_health(within->comm, within->call));
    if (task->is_virtual)
        return ANAX_OK;
    scheduler_enter_call();
    const anax_status status = task->call->function(task->call->context);
    scheduler_leave_call();
    if (status == ANAX_OK)
        return ANAX_OK;
    return FAIL(status, "the function of the call at %s returned %s",
                task->site ? task->site : "an unknown place", anax_status_name(status));
}

static anax_status check_ranges(const char *name, const anax_range *ranges, int count,
                                bool *is_virtual)
{
    if (count < 0 || (count > 0 && !ranges))
        return REFUSE("the array of %s is NULL or has a negative count (%d)", name, count);
    for (int i = 0; i < count; i++)
        TRY(check_range("a declared range", ranges[i].address, ranges[i].bytes, is_virtual));
    return ANAX_OK;
}

static anax_status check_call(const anax_call_spec *spec, bool *is_virtual)
{
    CHECK_SIZED(anax_call_spec, spec);
    REQUIRE(spec->function);
    TRY(check_ranges("reads", spec->reads, spec->read_count, is_virtual));
    return check_ranges("writes", spec->writes, spec->write_count, is_virtual);
}

anax_status anax_call_at(const anax_call_spec *spec, anax_stream *stream, const char *site)
{
    static const struct task_type type = {ANAX_TASK_CALL, .run = run_call};
    struct task task = {.site = site, .call = spec};
    CHECK_TASK_AT("anax_call", stream, site, check_call(spec, &task.is_virtual));
    return task_issue(&type, &task, stream);
}

static anax_status run_declaration(struct task *task, anax_stream *within)
{
    (void)task, (void)within;
    return ANAX_OK;
}

anax_status anax_declare_access_at(const void *address, size_t bytes, int is_store,
                                   anax_stream *stream, const char *site)
{
    static const struct task_type type = {ANAX_TASK_CALL, .flags = ANAX_TASK_DECLARED,
                                          .run = run_declaration};
    if (LIKELY(!load_relaxed(&recorders)))
        return ANAX_OK;
    const anax_range range = {address, bytes};
    const anax_call_spec spec = {sizeof spec, .reads = &range, .writes = &range,
                                 .read_count = !is_store, .write_count = !!is_store};
    struct task task = {.site = site, .call = &spec};
    CHECK_TASK_AT(is_store ? "anax_declare_store" : "anax_declare_load", stream, site,
                  check_range("the declared range", address, bytes, &task.is_virtual));
    return task_issue(&type, &task, stream);
}
