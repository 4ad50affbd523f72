/* Making a described collective call on a virtual rank. */
#ifndef ANAX_TOOLS_RECORDING_COLLECTIVE_CASE_H
#define ANAX_TOOLS_RECORDING_COLLECTIVE_CASE_H

#include <anax/tools/recording.h>

anax_status collective_case_check(const anax_collective_case *call, int ranks);

/* Makes virtual buffers for a checked case, and its calls. A named algorithm stays chosen. */
anax_status collective_case_run(anax_comm *comm, const anax_collective_case *call);

#endif
