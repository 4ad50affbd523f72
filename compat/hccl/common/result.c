#include "common/result.h"

#include "common/variables.h"

#include <hccl/hccl_comm.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Anax's messages name its own settings and calls, which are of no use to an HCCL program. */
static void use_hccl_terms(void)
{
    static const char *const terms[][2] = {
        {"(ANAX_TIMEOUT)", "(HCCL_EXEC_TIMEOUT, or that of the call)"},
        {"raise ANAX_TIMEOUT", "raise HCCL_CONNECT_TIMEOUT"},
        {"from anax_mem_alloc", "from aclrtMalloc or aclrtMallocHost"},
    };
    for (size_t i = 0; i < LENGTH(terms); i++) {
        const char *text = anax_last_error(), *term = strstr(text, terms[i][0]);
        if (term)
            error_format("%.*s%s%s", (int)(term - text), text, terms[i][1],
                         term + strlen(terms[i][0]));
    }
}

void report(const char *call)
{
    use_hccl_terms();
    error_format("%s: %s", call, anax_last_error());
    if (!variable_is("ANAX_LOG", "off"))
        dprintf(STDERR_FILENO, "anax[%d]: %s\n", (int)getpid(), anax_last_error());
}

struct translation {
    anax_status status;
    HcclResult hccl;
    aclError acl;
};

static struct translation translate(anax_status status)
{
    static const struct translation table[] = {
        {ANAX_ERR_ARGUMENT, HCCL_E_PARA, ACL_ERROR_INVALID_PARAM},
        {ANAX_ERR_MISMATCH, HCCL_E_PARA, ACL_ERROR_INTERNAL_ERROR},
        {ANAX_ERR_TIMEOUT, HCCL_E_TIMEOUT, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT},
        {ANAX_ERR_PEER, HCCL_E_REMOTE, ACL_ERROR_INTERNAL_ERROR},
        {ANAX_ERR_ABORTED, HCCL_E_REMOTE, ACL_ERROR_INTERNAL_ERROR},
        {ANAX_ERR_MEMORY, HCCL_E_MEMORY, ACL_ERROR_BAD_ALLOC},
        {ANAX_ERR_SYSTEM, HCCL_E_SYSCALL, ACL_ERROR_INTERNAL_ERROR},
        {ANAX_ERR_UNSUPPORTED, HCCL_E_NOT_SUPPORT, ACL_ERROR_API_NOT_SUPPORT},
        {ANAX_ERR_STATE, HCCL_E_UNAVAIL, ACL_ERROR_UNINITIALIZE},
        {STATUS_NULL, HCCL_E_PTR, ACL_ERROR_INVALID_PARAM},
        {STATUS_NOT_FOUND, HCCL_E_NOT_FOUND, ACL_ERROR_INVALID_PARAM},
        {STATUS_NO_FILE, HCCL_E_OPEN_FILE_FAILURE, ACL_ERROR_INVALID_FILE},
        {STATUS_FILE_SIZE, HCCL_E_PARA, ACL_ERROR_INVALID_FILE_SIZE},
        {STATUS_SYNTAX, HCCL_E_PARA, ACL_ERROR_PARSE_FILE},
        {STATUS_MISSING_KEY, HCCL_E_PARA, ACL_ERROR_FILE_MISSING_ATTR},
        {STATUS_BAD_VALUE, HCCL_E_PARA, ACL_ERROR_FILE_ATTR_INVALID},
        {STATUS_REPEATED, HCCL_E_PARA, ACL_ERROR_REPEAT_INITIALIZE},
    };
    for (size_t i = 0; i < LENGTH(table); i++)
        if (table[i].status == status)
            return table[i];
    return (struct translation){status, HCCL_E_INTERNAL, ACL_ERROR_INTERNAL_ERROR};
}

HcclResult hccl_failure(const char *call, anax_status status)
{
    report(call);
    return translate(status).hccl;
}

aclError acl_failure(const char *call, anax_status status)
{
    report(call);
    return translate(status).acl;
}

const char *HcclGetErrorString(HcclResult code)
{
    static const char *const texts[] = {
        [HCCL_SUCCESS] = "success",
        [HCCL_E_PARA] = "bad argument",
        [HCCL_E_PTR] = "null pointer",
        [HCCL_E_MEMORY] = "out of memory",
        [HCCL_E_INTERNAL] = "internal error",
        [HCCL_E_NOT_SUPPORT] = "not supported",
        [HCCL_E_NOT_FOUND] = "not found",
        [HCCL_E_UNAVAIL] = "resource unavailable",
        [HCCL_E_SYSCALL] = "system call failed",
        [HCCL_E_TIMEOUT] = "timed out",
        [HCCL_E_OPEN_FILE_FAILURE] = "file could not be opened",
        [HCCL_E_TCP_CONNECT] = "TCP connection failed",
        [HCCL_E_ROCE_CONNECT] = "RoCE connection failed",
        [HCCL_E_TCP_TRANSFER] = "TCP transfer failed",
        [HCCL_E_ROCE_TRANSFER] = "RoCE transfer failed",
        [HCCL_E_RUNTIME] = "runtime call failed",
        [HCCL_E_DRV] = "driver call failed",
        [HCCL_E_PROFILING] = "profiling call failed",
        [HCCL_E_CCE] = "CCE call failed",
        [HCCL_E_NETWORK] = "network call failed",
        [HCCL_E_AGAIN] = "try again",
        [HCCL_E_REMOTE] = "the communicator failed on some rank",
        [HCCL_E_SUSPENDING] = "the communicator is suspended",
        [HCCL_E_OPRETRY_FAIL] = "retrying the operator failed",
    };
    return (size_t)code < LENGTH(texts) ? texts[code] : "unknown error";
}
