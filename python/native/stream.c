/* Streams, which keep the buffers of their work alive, and events. */
#include "native.h"

#include <stdlib.h>

struct stream {
    PyObject base;
    anax_stream *handle;
    PyObject *held;      /* a list, in the order of the work */
    Py_ssize_t released; /* how many have left its front */
};

struct event {
    PyObject base;
    anax_event *handle;
    struct stream *stream;
    Py_ssize_t mark;
};

/* A stream that was dropped with work left. Waiting for it in a destructor could hang the program,
 * so its buffers are freed when a later stream is made, or never. */
static struct orphan {
    struct orphan *next;
    anax_stream *handle;
    PyObject *held;
} * orphans;

/* True also in a forked child, where nothing runs. */
static bool is_idle(anax_stream *handle)
{
    int idle = 1;
    anax_stream_query(handle, &idle);
    return idle;
}

static void bury_idle_orphans(void)
{
    struct orphan *rest = orphans; /* destructors may run below, and leave further orphans */
    orphans = NULL;
    while (rest) {
        struct orphan *orphan = rest;
        rest = orphan->next;
        if (is_idle(orphan->handle)) {
            anax_stream_detach(orphan->handle);
            Py_DECREF(orphan->held);
            free(orphan);
        } else {
            orphan->next = orphans;
            orphans = orphan;
        }
    }
}

/* Stands for the work queued so far. */
static Py_ssize_t mark_of(const struct stream *stream)
{
    return stream->released + PyList_Size(stream->held);
}

static void release_until(struct stream *stream, Py_ssize_t mark)
{
    const Py_ssize_t count = mark - stream->released;
    if (count <= 0)
        return;
    stream->released = mark; /* first, since destructors may use the stream */
    if (PyList_SetSlice(stream->held, 0, count, NULL) < 0) {
        stream->released -= count;
        PyErr_Clear();
    }
}

/* The result of a wait for the work before `mark`. What failed work held goes at a later wait, or
 * with the stream. */
static PyObject *conclude(struct stream *stream, Py_ssize_t mark, anax_status status)
{
    PyObject *result = outcome(status);
    if (result)
        release_until(stream, mark);
    return result;
}

bool stream_parse(PyObject *object, anax_stream **stream)
{
    if (object != Py_None && !Py_IS_TYPE(object, stream_type)) {
        PyErr_Format(PyExc_TypeError, "%R is not a stream", object);
        return false;
    }
    *stream = object == Py_None ? NULL : ((struct stream *)object)->handle;
    return true;
}

bool stream_hold(PyObject *stream, PyObject *object)
{
    return PyList_Append(((struct stream *)stream)->held, object) == 0;
}

/* Gives up an object that could not be made. */
static PyObject *discard(PyObject *object, anax_status status)
{
    outcome(status);
    Py_DECREF(object);
    return NULL;
}

static PyObject *stream_new(PyTypeObject *type, PyObject *Py_UNUSED(args),
                            PyObject *Py_UNUSED(keywords))
{
    bury_idle_orphans();
    struct stream *stream = (struct stream *)PyType_GenericAlloc(type, 0);
    if (!stream)
        return NULL;
    stream->held = PyList_New(0);
    const anax_status status = stream->held ? anax_stream_create(&stream->handle) : ANAX_ERR_MEMORY;
    return status == ANAX_OK ? &stream->base : discard(&stream->base, status);
}

static void stream_destroy(struct stream *stream)
{
    if (!stream->handle || is_idle(stream->handle)) {
        if (stream->handle)
            anax_stream_detach(stream->handle);
        Py_XDECREF(stream->held);
    } else {
        struct orphan *orphan = malloc(sizeof *orphan);
        if (orphan) {
            *orphan = (struct orphan){orphans, stream->handle, stream->held};
            orphans = orphan;
        }
    }
    free_object(stream);
}

static PyObject *stream_synchronize(struct stream *stream, PyObject *Py_UNUSED(args))
{
    const Py_ssize_t mark = mark_of(stream);
    if (!wait_begin())
        return NULL;
    const anax_status status = anax_stream_synchronize(stream->handle);
    wait_end();
    return conclude(stream, mark, status);
}

static PyObject *stream_query(struct stream *stream, PyObject *Py_UNUSED(args))
{
    int idle;
    const anax_status status = anax_stream_query(stream->handle, &idle);
    if (status != ANAX_OK)
        return outcome(status);
    if (idle)
        release_until(stream, mark_of(stream));
    return PyBool_FromLong(idle);
}

static PyMethodDef stream_methods[] = {
    {"synchronize", AS_METHOD(stream_synchronize), METH_NOARGS, NULL},
    {"query", AS_METHOD(stream_query), METH_NOARGS, NULL},
    {0},
};

static PyType_Slot stream_slots[] = {
    {Py_tp_new, stream_new}, {Py_tp_dealloc, stream_destroy}, {Py_tp_methods, stream_methods}, {0}};

PyType_Spec stream_spec = {"anax._native.Stream", sizeof(struct stream), 0, Py_TPFLAGS_DEFAULT,
                           stream_slots};

static PyObject *event_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *stream;
    if (!PyArg_ParseTuple(args, "O!", stream_type, &stream))
        return NULL;
    struct event *event = (struct event *)PyType_GenericAlloc(type, 0);
    if (!event)
        return NULL;
    event->stream = (struct stream *)Py_NewRef(stream);
    event->mark = mark_of(event->stream);
    anax_status status = anax_event_create(&event->handle);
    if (status == ANAX_OK)
        status = anax_event_record_at(event->handle, event->stream->handle, NULL);
    return status == ANAX_OK ? &event->base : discard(&event->base, status);
}

static void event_destroy(struct event *event)
{
    anax_event_destroy(event->handle);
    Py_DECREF(&event->stream->base);
    free_object(event);
}

static PyObject *event_wait(struct event *event, PyObject *object)
{
    anax_stream *stream;
    if (!stream_parse(object, &stream) || (!stream && !wait_begin()))
        return NULL;
    const anax_status status = anax_event_wait_at(event->handle, stream, NULL);
    if (stream)
        return outcome(status);
    wait_end();
    return conclude(event->stream, event->mark, status);
}

static PyObject *event_query(struct event *event, PyObject *Py_UNUSED(args))
{
    int reached;
    const anax_status status = anax_event_query(event->handle, &reached);
    if (status != ANAX_OK)
        return outcome(status);
    if (reached)
        release_until(event->stream, event->mark);
    return PyBool_FromLong(reached);
}

static PyMethodDef event_methods[] = {
    {"wait", AS_METHOD(event_wait), METH_O, NULL},
    {"query", AS_METHOD(event_query), METH_NOARGS, NULL},
    {0},
};

static PyType_Slot event_slots[] = {
    {Py_tp_new, event_new}, {Py_tp_dealloc, event_destroy}, {Py_tp_methods, event_methods}, {0}};

PyType_Spec event_spec = {"anax._native.Event", sizeof(struct event), 0, Py_TPFLAGS_DEFAULT,
                          event_slots};
