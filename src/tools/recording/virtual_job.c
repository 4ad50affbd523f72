/* Recording a job of virtual ranks while it runs. */
#include "base/sized.h"
#include "tools/recording/scribe.h"

#include <anax/channel.h>
#include <anax/window.h>
#include <string.h>

struct session {
    const anax_virtual_job *job;
    struct scribe scribe;
    struct failure failure; /* of the recording itself */
    uint64_t scratch;       /* the name of that window */
    uint64_t last_id;       /* of the stream that ran the last task */
    uint32_t last_stream;
};

static anax_address_info locate(void *context, const void *address)
{
    (void)context;
    return anax_address_locate(address);
}

static anax_status find_remote_post_limit(anax_comm *comm, struct recorded_comm *recorded)
{
    const int *hosts = recorded->domain_of_rank[ANAX_LAYER_HOST];
    for (int peer = 0; peer < recorded->size && !recorded->remote_post_limit; peer++) {
        anax_channel *channel;
        if (hosts[peer] == hosts[anax_comm_rank(comm)])
            continue;
        TRY(anax_channel_get(comm, peer, ANAX_LANE_COLLECTIVE, &channel));
        recorded->remote_post_limit = anax_channel_post_limit(channel);
    }
    return ANAX_OK;
}

static anax_status enrol_ranks(struct session *session, anax_comm *comm)
{
    anax_recording *recording = session->scribe.recording;
    const int size = anax_comm_size(comm);
    uint32_t index;
    TRY(recording_add_comm(recording, size, anax_post_limit(comm), &index));
    struct recorded_comm *recorded = &recording->comms[index];
    for (int layer = 0; layer < RECORDED_LAYERS; layer++) {
        const int *domains;
        TRY(anax_comm_domains(comm, (anax_layer)layer, &domains, &recorded->domains[layer]));
        memcpy(recorded->domain_of_rank[layer], domains, (size_t)size * sizeof *domains);
    }
    for (int rank = 0; rank < size; rank++) {
        const struct recorded_process process = {.rank = rank, .has_exited = true};
        TRY(recording_add_process(recording, process, &recorded->process_of_rank[rank]));
        TRY(recording_add_stream(recording, (uint32_t)rank, false, &index));
    }
    TRY(find_remote_post_limit(comm, recorded));
    void *scratch;
    TRY(anax_window_address(anax_comm_scratch(comm), 0, &scratch));
    session->scratch = anax_address_locate(scratch).name;
    return ANAX_OK;
}

static void keep_failure(struct session *session, anax_status status)
{
    if (UNLIKELY(status != ANAX_OK))
        failure_capture(&session->failure, status);
}

static anax_status run_rank(anax_comm *comm, void *context)
{
    struct session *session = context;
    if (session->scribe.recording->comm_count == 0 && session->failure.status == ANAX_OK)
        keep_failure(session, enrol_ranks(session, comm));
    if (session->failure.status != ANAX_OK)
        return failure_raise(&session->failure);
    return session->job->run(comm, session->job->context);
}

/* Any other stream has been named by the submission of its first task. */
static anax_status find_stream(struct session *session, const anax_task *task)
{
    uint32_t *known;
    TRY(names_find(&session->scribe.streams, (uint64_t)task->rank, task->stream, &known));
    if (*known == RECORDED_NONE)
        *known = (uint32_t)task->rank;
    session->last_id = task->stream;
    session->last_stream = *known;
    return ANAX_OK;
}

static anax_status write_down(struct session *session, const anax_task *task)
{
    if (task->stream != session->last_id)
        TRY(find_stream(session, task));
    const struct occasion occasion = {(uint32_t)task->rank, 0, session->last_stream,
                                      .failure = task->status ? anax_last_error() : NULL};
    return scribe_task(&session->scribe, task, &occasion);
}

/* Every task of a virtual rank ends, if only in failure. */
static void record_task(const anax_task *task, void *context)
{
    struct session *session = context;
    if ((task->ended || task->kind == ANAX_TASK_OPERATOR) && session->failure.status == ANAX_OK)
        keep_failure(session, write_down(session, task));
    if (session->job->recorder)
        session->job->recorder(task, session->job->context);
}

static anax_status run_session(struct session *session)
{
    anax_recording *recording = session->scribe.recording;
    anax_virtual_job job = *session->job;
    job.size = sizeof job;
    job.run = run_rank;
    job.recorder = record_task;
    job.context = session;
    recording->is_virtual = true;
    recording->status = anax_virtual_run(&job);
    if (session->failure.status != ANAX_OK)
        return failure_raise(&session->failure);
    if (recording->comm_count == 0)
        return recording->status;
    for (uint32_t i = 0; i < recording->memory_count; i++)
        if (recording->memories[i].kind == RECORDED_WINDOW &&
            recording->memories[i].name == session->scratch)
            recording->memories[i].kind = RECORDED_SCRATCH;
    recording_seal(recording);
    return recording_add_text(recording, recording->status ? anax_last_error() : "",
                              &recording->failure);
}

anax_status anax_record_job(const anax_virtual_job *job, anax_recording **recording)
{
    CHECK_SIZED(anax_virtual_job, job);
    REQUIRE(job->run);
    REQUIRE(recording);
    struct session session = {job, .scribe.locate = locate};
    TRY(recording_create(&session.scribe.recording));
    const anax_status status = run_session(&session);
    scribe_free(&session.scribe);
    if (status == ANAX_OK)
        *recording = session.scribe.recording;
    else
        anax_recording_destroy(session.scribe.recording);
    return status;
}
