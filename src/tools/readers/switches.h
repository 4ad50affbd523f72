/* Slurm's tree of switches, as topology.conf and topology.yaml both describe it. A block counts as
 * a switch with none above it. */
#ifndef ANAX_TOOLS_READERS_SWITCHES_H
#define ANAX_TOOLS_READERS_SWITCHES_H

#include "tools/readers/source.h"

struct switch_tree;

anax_status switch_tree_add(struct switch_tree *tree, const char *name, int line);

/* These add a hostlist to the last switch. */
anax_status switch_tree_add_nodes(struct switch_tree *tree, const char *hostlist);
anax_status switch_tree_add_children(struct switch_tree *tree, const char *hostlist);

anax_status read_topology_conf(struct source *source, struct switch_tree *tree);
anax_status read_topology_yaml(struct source *source, struct switch_tree *tree);

#endif
