/* How calls report failure. */
#ifndef ANAX_STATUS_H
#define ANAX_STATUS_H

#ifdef __cplusplus
#define ANAX_BEGIN_DECLS extern "C" {
#define ANAX_END_DECLS }
#else
#define ANAX_BEGIN_DECLS
#define ANAX_END_DECLS
#endif

#define ANAX_API __attribute__((visibility("default")))

ANAX_BEGIN_DECLS

/* MISMATCH, TIMEOUT, PEER and ABORTED are sticky: the communicator stays failed on every rank, and
 * can only be shrunk or destroyed. */
typedef enum anax_status {
    ANAX_OK = 0,
    ANAX_ERR_ARGUMENT = 1,    /* a bad argument, setting or file */
    ANAX_ERR_MISMATCH = 2,    /* ranks disagree about a call */
    ANAX_ERR_TIMEOUT = 3,     /* a wait passed its deadline */
    ANAX_ERR_PEER = 4,        /* another rank died, or left too early */
    ANAX_ERR_ABORTED = 5,     /* a rank gave up on the communicator */
    ANAX_ERR_MEMORY = 6,      /* out of memory or of address space */
    ANAX_ERR_SYSTEM = 7,      /* the operating system refused something else */
    ANAX_ERR_UNSUPPORTED = 8, /* this build or this machine cannot do it */
    ANAX_ERR_STATE = 9        /* not allowed here or now, such as a handle inherited by fork() */
} anax_status;

/* This thread's last failure, as a sentence; "" if there was none. Valid until its next failure. */
ANAX_API const char *anax_last_error(void);

/* For libraries built on Anax: makes a copy of `text`, cut at 1019 bytes, this thread's last
 * failure. */
ANAX_API void anax_last_error_set(const char *text);

/* The enumerator as text, such as "ANAX_ERR_PEER". Never NULL. */
ANAX_API const char *anax_status_name(anax_status status);

ANAX_END_DECLS

#endif
