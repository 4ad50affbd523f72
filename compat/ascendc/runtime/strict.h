/* What A2 and A3 refuse in a kernel. Without strict mode every check passes. */
#ifndef ANAX_ASCENDC_RUNTIME_STRICT_H
#define ANAX_ASCENDC_RUNTIME_STRICT_H

#include "runtime/session.h"

anax_status strict_need_a3(const anax_mc2 *mc2, const char *what);
anax_status strict_check_init(anax_hccl_generation strict, const void *init_tiling);
anax_status strict_check_tiling(const anax_mc2 *mc2);
anax_status strict_check_command(const anax_mc2 *mc2, HcclCMDType command);
anax_status strict_check_queue(const anax_mc2 *mc2, uint32_t queue);
anax_status strict_check_items(const anax_mc2 *mc2, const anax_batch_spec *spec);
anax_status strict_check_finalize(const anax_mc2 *mc2, bool waits);

/* Before a Prepare or an InterHcclGroupSync. */
anax_status strict_check_calls(const anax_mc2 *mc2);

/* Before the first Wait for a handle. */
anax_status strict_check_wait(const anax_mc2 *mc2, int handle);

/* The AIC/AIV rule. Its second half can be judged only when all blocks have returned. */
anax_status strict_check_preparers_locked(const anax_mc2 *mc2);
void strict_note_use(anax_mc2 *mc2, const char *call, const char *site);
anax_status strict_check_uses(const struct context *context);

/* The manual's own samples break these two rules. Each warns once in a launch. */
void strict_warn_of_queues(const anax_mc2 *mc2);
void strict_warn_of_flush(const anax_mc2 *mc2, const anax_batch_spec *spec, const char *site);

#endif
