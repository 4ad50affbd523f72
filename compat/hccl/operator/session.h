/* What a caller has open in the data plane: a batch, and locks on communicators. */
#ifndef ANAX_HCCL_OPERATOR_SESSION_H
#define ANAX_HCCL_OPERATOR_SESSION_H

#include "operator/task.h"

/* Queues the task, or holds it back while the caller has a batch open. */
anax_status session_submit(const struct task *task);

#endif
