#include "kernels/kernels.h"

#include <anax/info.h>

const char *anax_version(void)
{
    return ANAX_TEXT_(ANAX_VERSION_MAJOR) "." ANAX_TEXT_(ANAX_VERSION_MINOR) "." ANAX_TEXT_(
        ANAX_VERSION_PATCH);
}

const char *anax_instruction_set(void)
{
    return kernels_selected();
}

const char *anax_transport_name(int index)
{
#ifdef ANAX_HAVE_FABRIC
    if (index == 1)
        return "libfabric";
#endif
    return index == 0 ? "shm" : NULL;
}
