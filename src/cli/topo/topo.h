/* The subcommands of anax topo. Each gets an argv in which argv[1] is its name, and returns the
 * exit status. */
#ifndef ANAX_CLI_TOPO_TOPO_H
#define ANAX_CLI_TOPO_TOPO_H

#include "common/machine_options.h"

int topo_show(char **argv);
int topo_coords(char **argv);
int topo_links(char **argv);
int topo_route(char **argv);
int topo_export(char **argv);
int topo_discover(char **argv);
int topo_draw(char **argv);

#endif
