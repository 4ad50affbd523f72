/* Partitions that follow the grid of a pattern. Their faces are flat, which those of a general
 * partitioner rarely are. Vertex v of the graph is rank `ranks[v]` of the pattern. */
#ifndef ANAX_TOOLS_PLACE_GEOMETRY_H
#define ANAX_TOOLS_PLACE_GEOMETRY_H

#include "tools/place/graph.h"

/* Splits the parts in two again and again, each time across the dimension that cuts least. Each
 * `variant` deals the parts to the two sides in another way. */
anax_status bisect_grid(const struct graph *graph, const anax_pattern *pattern, const int *ranks,
                        const struct parts *parts, unsigned variant, int *part);

/* Tiles the grid with the best box of the first part's size. Whole boxes are dealt out first. */
anax_status tile_grid(const struct graph *graph, const anax_pattern *pattern, const int *ranks,
                      const struct parts *parts, int *part);

#endif
