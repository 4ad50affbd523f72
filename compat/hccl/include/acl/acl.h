/* Anax's stand-in for the AscendCL runtime. It runs on CPUs and drives no NPU. */
#ifndef ANAX_ACL_ACL_H
#define ANAX_ACL_ACL_H

#include "acl_rt.h"

ANAX_CANN_BEGIN

/* Once per process. `configPath` is NULL, "" or a JSON file, whose content has no effect. */
aclError aclInit(const char *configPath);
aclError aclFinalize(void);

ANAX_CANN_END

#endif
