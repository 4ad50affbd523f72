#include "base/sized.h"

anax_status check_other_size(const char *name, const void *object, size_t known)
{
    const size_t size = *(const size_t *)object;
    if (size < known || size > PAGE_BYTES)
        return REFUSE("the field `size` of the %s is %zu; set it to sizeof(%s)", name, size, name);
    for (size_t i = known; i < size; i++)
        if (((const char *)object)[i])
            return FAIL(ANAX_ERR_UNSUPPORTED, "the %s sets a field that only a newer Anax knows",
                        name);
    return ANAX_OK;
}
