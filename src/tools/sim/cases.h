/* Recording virtual ranks that sit on a machine's nodes, and what that will need. */
#ifndef ANAX_TOOLS_SIM_CASES_H
#define ANAX_TOOLS_SIM_CASES_H

#include "base/error.h"

#include <anax/tools/sim.h>

/* Records `call`, or if that is NULL, `run`. `setup` has been checked. */
anax_status record_on_machine(const anax_sim_setup *setup, const anax_collective_case *call,
                              anax_status (*run)(anax_comm *comm, void *context), void *context,
                              anax_recording **recording);

/* Leaves only the first two ranks in `setup`. */
anax_status record_pingpong(anax_sim_setup *setup, size_t bytes, anax_recording **recording);

/* Bytes of memory, for each flow. Such a route names every link that it uses. */
enum { MORE_FOR_MINIMAL_ROUTES = 1200 };

/* Refuses a call that would not fit in memory, judging by smaller jobs. */
anax_status check_case_fits(const anax_sim_setup *setup, const anax_collective_case *call);

/* Refuses what would need that many bytes, if the setup allows fewer. */
anax_status check_memory(const anax_sim_setup *setup, double bytes);

#endif
