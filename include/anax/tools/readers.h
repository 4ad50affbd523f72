/* Reading what other tools say about a machine and about a job's nodes. In libanax-tools.
 *
 * Files may be gzipped, in UTF-8 or UTF-16, and with any line ends; "-" is standard input. Their
 * format is recognised from their content. An error gives the file and the line. */
#ifndef ANAX_TOOLS_READERS_H
#define ANAX_TOOLS_READERS_H

#include <anax/machine.h>

ANAX_BEGIN_DECLS

#define ANAX_MAX_DUMP_BYTES (256 << 20) /* after decompression */

/* Builds a machine from the output of xtdb2proc, xtprocadmin or meshcoords, an Aries link dump, a
 * host-to-xname table, Slurm's topology.conf or topology.yaml, or a JSON machine file.
 *
 * `base` may be NULL. It supplies what the file does not say: parameters, node types, the count of
 * cables and the shape. Whatever neither says is marked as assumed. */
ANAX_API anax_status anax_machine_read(const char *path, const anax_machine *base,
                                       anax_machine **machine);

/* The nodes of a job, as indices into the machine's nodes. It is never empty. */
typedef struct anax_allocation anax_allocation;

/* `nodes` is "all" for the compute nodes that are up, or a hostlist of host names, cnames, xnames
 * or NIDs, or a file: of hostlists, or a Slurm or MPI host file, or a table or dump that lists
 * nodes. A node that the machine does not have is refused. */
ANAX_API anax_status anax_allocation_read(const anax_machine *machine, const char *nodes,
                                          anax_allocation **allocation);

/* Asks Slurm's squeue, and for a job that has ended sacct. */
ANAX_API anax_status anax_allocation_of_job(const anax_machine *machine, const char *job_id,
                                            anax_allocation **allocation);

/* Each node once, in the order of first mention. The array lives as long as the allocation. */
ANAX_API const int *anax_allocation_nodes(const anax_allocation *allocation, int *count);

/* Every mention. A host file or a table with a line for each rank gives each rank's node. */
ANAX_API const int *anax_allocation_entries(const anax_allocation *allocation, int *count);

ANAX_API void anax_allocation_destroy(anax_allocation *allocation); /* accepts NULL */

ANAX_END_DECLS

#endif
