/* What a recording says about time and traffic.
 *
 * Ranks are those of the largest communicator. A process outside it keeps the rank that it has in
 * its own first one. Times need real ranks, and JSON a build with Jansson: without either the
 * status is ANAX_ERR_UNSUPPORTED. */
#ifndef ANAX_TOOLS_TRACE_H
#define ANAX_TOOLS_TRACE_H

#include <anax/tools/recording.h>
#include <stdio.h>

ANAX_BEGIN_DECLS

/* Writes a timeline in the Trace Event Format, which Perfetto opens: a track for each stream, with
 * arrows from records to waits, from posts to takes and from queueing a task to its start.
 *
 * Viewers cope with only so much, so it ends at the time by which about `max_tasks` have begun; 0
 * stands for 500,000. `left_out`, which may be NULL, gets the count of the others. */
ANAX_API anax_status anax_trace_write(const anax_recording *recording, uint64_t max_tasks, FILE *to,
                                      uint64_t *left_out);

/* Writes the bytes that went from rank to rank as CSV, under the heading src,dst,bytes: posts, and
 * reads and writes of another rank's memory. It works for virtual ranks too. */
ANAX_API anax_status anax_trace_write_traffic(const anax_recording *recording, FILE *to);

#define ANAX_SUMMARY_JSON 1U /* one object, with all rows rather than the largest */

/* Prints the time per operator, and who waited for whom. `flags` is ANAX_SUMMARY_JSON or 0. */
ANAX_API anax_status anax_trace_summarize(const anax_recording *recording, FILE *to,
                                          uint32_t flags);

ANAX_END_DECLS

#endif
