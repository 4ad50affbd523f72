/* Filling a recording's tables. Each function gives the index of what it adds. */
#ifndef ANAX_TOOLS_RECORDING_BUILDING_H
#define ANAX_TOOLS_RECORDING_BUILDING_H

#include "tools/recording/packing.h"

/* It starts with the empty text and with RECORDED_PAYLOAD. */
anax_status recording_create(anax_recording **recording);

/* NULL is the empty text. */
anax_status recording_add_text(anax_recording *recording, const char *text, uint32_t *index);

anax_status recording_add_process(anax_recording *recording, struct recorded_process process,
                                  uint32_t *index);

/* No rank has a process yet, and each layer has one domain. */
anax_status recording_add_comm(anax_recording *recording, int size, size_t post_limit,
                               uint32_t *index);

anax_status recording_add_memory(anax_recording *recording, struct recorded_memory memory,
                                 uint32_t *index);
anax_status recording_add_stream(anax_recording *recording, uint32_t process, bool is_queue,
                                 uint32_t *index);

/* After the last task. */
void recording_seal(anax_recording *recording);

#endif
