/* Reading the JSON files that users write. Without Jansson only json_file_read exists, and fails.
 */
#ifndef ANAX_HCCL_COMMON_JSON_H
#define ANAX_HCCL_COMMON_JSON_H

#include "common/result.h"

#ifdef ANAX_HAVE_JANSSON
#include <jansson.h>

/* The text of a member that must be there. */
anax_status json_member_text(const json_t *object, const char *key, const char **text);

/* Passes on `reader` as an argument of json_file_read. */
#define JSON_READER(reader) reader
#else
typedef struct json_t json_t;
#define JSON_READER(reader) NULL
#endif

/* Gives the object in a regular file of up to 16 MiB to `reader`, which may be NULL. The error
 * starts with the path. */
anax_status json_file_read(const char *path, anax_status (*reader)(json_t *root, void *context),
                           void *context);

#endif
