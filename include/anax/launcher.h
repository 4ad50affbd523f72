/* For programs that start ranks on one host, as `anax run` does, or that may be ranks. */
#ifndef ANAX_LAUNCHER_H
#define ANAX_LAUNCHER_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

/* What started this process as a rank, such as "anax run", "Open MPI" or "srun", in words for a
 * message. NULL if nothing did; a Slurm step of one task counts as nothing. */
ANAX_API const char *anax_launcher_name(void);

typedef struct anax_job anax_job;

/* Opens the place where a job's ranks meet, as often as they call anax_comm_from_env. It is served
 * by a thread of this process and listens on no network port. */
ANAX_API anax_status anax_job_create(anax_job **job);

/* The value for ANAX_JOB in each rank's environment, beside ANAX_RANK and ANAX_SIZE. It holds the
 * job's secret, so keep it off command lines. It lives as long as the job. */
ANAX_API const char *anax_job_ticket(const anax_job *job);

/* Reports that a rank's process has ended, so that ranks which wait for it at start-up fail at
 * once. `how` completes "rank 3 ...", as in "was killed by signal 9". */
ANAX_API anax_status anax_job_rank_ended(anax_job *job, int rank, const char *how);

/* Communicators that were already made go on working. NULL is allowed. */
ANAX_API anax_status anax_job_destroy(anax_job *job);

ANAX_END_DECLS

#endif
