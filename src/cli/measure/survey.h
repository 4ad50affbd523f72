/* The ranks' side of anax tune: contests over all collectives and sizes. */
#ifndef ANAX_CLI_MEASURE_SURVEY_H
#define ANAX_CLI_MEASURE_SURVEY_H

#include "common/table.h"

#include <anax/types.h>

/* Collective. Rank 0 shows the progress and adds the rules to `rules`, a row each. To keep to
 * about `seconds`, it may leave out the largest sizes. */
void survey_run(anax_comm *comm, size_t max_bytes, double seconds, struct table *rules);

#endif
