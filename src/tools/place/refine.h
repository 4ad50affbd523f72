/* Making a partition fit its sizes exactly, and then lowering its cut. */
#ifndef ANAX_TOOLS_PLACE_REFINE_H
#define ANAX_TOOLS_PLACE_REFINE_H

#include "tools/place/graph.h"

/* Passes the surplus of each part on, through its neighbours, to parts that lack vertices. */
anax_status fit_sizes(const struct graph *graph, const struct parts *parts, int *part);

/* Keeps the sizes. It ends when no two parts can improve, or after looking at about `most_work`
 * arcs. */
anax_status refine(const struct graph *graph, const struct parts *parts, int64_t most_work,
                   int *part);

#endif
