/* Recording a job, and what is made of the recording afterwards. */
#ifndef ANAX_CLI_LAUNCH_RECORDED_H
#define ANAX_CLI_LAUNCH_RECORDED_H

#include "launch/launch.h"

#include <stddef.h>

/* The paths are NULL unless that file is wanted. */
struct recording_uses {
    bool check;
    bool json;
    const char *recording_path, *trace_path, *traffic_path;
    size_t most_traced; /* tasks; 0 for the default */
};

bool is_recording_wanted(const struct recording_uses *uses);

/* Like launch(). However the job ends, its recording is used; a check that does not pass is a
 * failure. */
int launch_recorded(const struct launch_options *options, const struct recording_uses *uses);

/* The same uses for a recording that exists. */
int use_saved_recording(const char *path, const struct recording_uses *uses);

#endif
