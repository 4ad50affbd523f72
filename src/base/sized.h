/* Public structs that start with their own size, so that they can grow. */
#ifndef ANAX_BASE_SIZED_H
#define ANAX_BASE_SIZED_H

#include "base/error.h"

COLD anax_status check_other_size(const char *name, const void *object, size_t known);

/* `object` is not NULL. One from a newer header passes if its new fields are all zero. A shorter
 * one is refused, so a struct that grows must first be padded with zeros to its new size. */
static inline anax_status check_size(const char *name, const void *object, size_t known)
{
    return LIKELY(*(const size_t *)object == known) ? ANAX_OK
                                                    : check_other_size(name, object, known);
}

#define CHECK_SIZED(type, object)                                                                  \
    do {                                                                                           \
        REQUIRE(object);                                                                           \
        TRY(check_size(#type, object, sizeof(type)));                                              \
    } while (0)

#endif
