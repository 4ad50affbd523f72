#include "base/error.h"

#include <string.h>

static _Thread_local char last_error[ERROR_TEXT_BYTES];

const char *anax_last_error(void)
{
    return last_error;
}

void anax_last_error_set(const char *text)
{
    const size_t length = text ? strnlen(text, sizeof last_error - 1) : 0;
    if (text)
        memmove(last_error, text, length);
    last_error[length] = '\0';
}

const char *anax_status_name(anax_status status)
{
    static const char *const names[] = {
        [ANAX_OK] = "ANAX_OK",
        [ANAX_ERR_ARGUMENT] = "ANAX_ERR_ARGUMENT",
        [ANAX_ERR_MISMATCH] = "ANAX_ERR_MISMATCH",
        [ANAX_ERR_TIMEOUT] = "ANAX_ERR_TIMEOUT",
        [ANAX_ERR_PEER] = "ANAX_ERR_PEER",
        [ANAX_ERR_ABORTED] = "ANAX_ERR_ABORTED",
        [ANAX_ERR_MEMORY] = "ANAX_ERR_MEMORY",
        [ANAX_ERR_SYSTEM] = "ANAX_ERR_SYSTEM",
        [ANAX_ERR_UNSUPPORTED] = "ANAX_ERR_UNSUPPORTED",
        [ANAX_ERR_STATE] = "ANAX_ERR_STATE",
    };
    return (unsigned)status < LENGTH(names) ? names[status] : "an unknown status";
}
