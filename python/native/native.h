/* The extension module anax._native: the public C API, almost word for word. It takes raw
 * addresses, which the Python layers above it have checked. _native.pyi lists what it offers. */
#ifndef ANAX_PYTHON_NATIVE_H
#define ANAX_PYTHON_NATIVE_H

#include <Python.h>
#include <anax/anax.h>
#include <stdbool.h>

/* CPython's tables hold functions of many types. */
#define AS_METHOD(function) ((PyCFunction)(void (*)(void))(function))

extern PyType_Spec buffer_spec, comm_spec, event_spec, memory_spec, stream_spec;
extern PyTypeObject *comm_type, *stream_type;

/* The last step of every destructor. */
void free_object(void *object);

/* Raises the exception that belongs to `status`, and returns NULL. */
PyObject *raise_error(anax_status status, const char *format, ...);

/* None for ANAX_OK. Otherwise raises the library's last error, or what a signal handler raised. */
PyObject *outcome(anax_status status);

/* ---- Waiting without the interpreter's lock ---- */

/* Releases the lock. False, with an exception, in a signal handler that interrupted a wait. */
bool wait_begin(void);
void wait_end(void);

/* The wait hook of every communicator. */
int wait_check_signals(void *context);

/* ---- Communicators ---- */

struct comm {
    PyObject base;
    anax_comm *handle; /* NULL once it is closed */
    int rank, size;
    int waiters; /* threads that are inside the library with the handle */
    bool is_in_collective;
};

enum call_kind { COLLECTIVE, INDEPENDENT };

/* Whether a call may be made now. False with an exception. */
bool comm_is_ready(const struct comm *comm, enum call_kind kind);

/* Like wait_begin and wait_end, and keeps other threads from closing the communicator between. */
bool comm_enter(struct comm *comm, enum call_kind kind);
void comm_leave(struct comm *comm, enum call_kind kind);

/* Reads the bytes of an id. False with an exception. */
bool id_parse(PyObject *bytes, anax_id *id);

PyObject *comm_create(PyObject *module, PyObject *args);
PyObject *comm_connect(PyObject *module, PyObject *args);
PyObject *comm_from_env(PyObject *module, PyObject *args);

/* Adds the collectives and the messages to comm_type. */
bool calls_add(void);

/* ---- Streams ---- */

/* Reads a Stream, or None as NULL. */
bool stream_parse(PyObject *object, anax_stream **stream);

/* Keeps an object alive until the work that is queued next is seen to be done. Queue that work
 * without running any Python code between. */
bool stream_hold(PyObject *stream, PyObject *object);

#endif
