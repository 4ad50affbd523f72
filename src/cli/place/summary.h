/* What anax place prints. */
#ifndef ANAX_CLI_PLACE_SUMMARY_H
#define ANAX_CLI_PLACE_SUMMARY_H

#include "place/job.h"

/* Compares `order` with the job's own. */
void print_summary(const struct job_options *options, const struct job *job, const int *order,
                   bool json);

/* Says how to start the job with the file at `path`. */
void print_launch(anax_rank_order_format format, int ranks, const char *path);

#endif
