/* Notifies within a process: the runtime's, and those of threads. Their handles are their ids. */
#ifndef ANAX_HCCL_RUNTIME_NOTIFY_H
#define ANAX_HCCL_RUNTIME_NOTIFY_H

#include "runtime/stream.h"

anax_status notify_create(uint32_t *id);
anax_status notify_destroy(uint64_t id);
anax_status notify_check(uint64_t id);

anax_status notify_record(uint64_t id, struct stream *stream, const char *site);
anax_status notify_wait(uint64_t id, uint32_t seconds, struct stream *stream, const char *site);

/* The vendor's timeouts in Anax's terms. */
static inline double timeout_of(double seconds)
{
    return seconds == 0 ? ANAX_FOREVER : seconds;
}

#endif
