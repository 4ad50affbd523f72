#include "engine/workers.h"

#include "base/log.h"
#include "base/process.h"
#include "base/settings.h"

#include <stdlib.h>

anax_status crew_create(void *(*work)(void *crew), struct crew **crew)
{
    struct settings settings;
    TRY(settings_read(&settings));
    *crew = calloc(1, sizeof **crew);
    if (!*crew)
        return OUT_OF_MEMORY("the workers");
    (*crew)->work = work;
    (*crew)->limit = settings.workers;
    return ANAX_OK;
}

void crew_summon(struct crew *crew)
{
    if (crew->busy < crew->count) {
        bell_ring(&crew->bell);
    } else if (crew->count - crew->in_call < crew->limit && crew->count < MOST_WORKERS) {
        if (thread_start(&crew->threads[crew->count], "anax-worker", crew->work, crew) == ANAX_OK)
            crew->count++;
        else
            LOG(LOG_WARN, "%s; streams may run only while they are awaited", anax_last_error());
    }
}

void crew_dismiss(struct crew *crew)
{
    atomic_store(&crew->is_dismissed, true);
    bell_wake(&crew->bell);
    for (int i = 0; i < crew->count; i++)
        pthread_join(crew->threads[i], NULL);
    free(crew);
}
