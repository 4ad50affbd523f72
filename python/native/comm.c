/* Making, dividing and ending communicators. */
#include "native.h"

#include <string.h>

bool comm_is_ready(const struct comm *comm, enum call_kind kind)
{
    if (!comm->handle)
        raise_error(ANAX_ERR_STATE, "the communicator is closed");
    else if (kind == COLLECTIVE && comm->is_in_collective)
        raise_error(ANAX_ERR_STATE, "a collective of this communicator is already under way; "
                                    "give each thread a communicator of its own");
    else
        return true;
    return false;
}

bool comm_enter(struct comm *comm, enum call_kind kind)
{
    if (!comm_is_ready(comm, kind))
        return false;
    comm->waiters++;
    if (kind == COLLECTIVE)
        comm->is_in_collective = true;
    if (wait_begin())
        return true;
    comm->waiters--;
    if (kind == COLLECTIVE)
        comm->is_in_collective = false;
    return false;
}

void comm_leave(struct comm *comm, enum call_kind kind)
{
    wait_end();
    comm->waiters--;
    if (kind == COLLECTIVE)
        comm->is_in_collective = false;
}

/* Takes over a new communicator. NULL gives None. */
static PyObject *adopt(anax_status status, anax_comm *handle)
{
    if (status != ANAX_OK || !handle)
        return outcome(status);
    struct comm *comm = PyErr_Occurred() ? NULL : (struct comm *)PyType_GenericAlloc(comm_type, 0);
    if (!comm) {
        anax_comm_destroy(handle);
        return NULL;
    }
    comm->handle = handle;
    comm->rank = anax_comm_rank(handle);
    comm->size = anax_comm_size(handle);
    return &comm->base;
}

bool id_parse(PyObject *bytes, anax_id *id)
{
    if (!PyBytes_Check(bytes) || PyBytes_Size(bytes) != sizeof id->bytes) {
        raise_error(ANAX_ERR_ARGUMENT, "an id is the %zu bytes that create_id() returns",
                    sizeof id->bytes);
        return false;
    }
    memcpy(id->bytes, PyBytes_AsString(bytes), sizeof id->bytes);
    return true;
}

/* A converter for "O&". The strings belong to the tuple. */
static int parse_config(PyObject *tuple, void *result)
{
    anax_config *config = result;
    int is_deterministic;
    *config = (anax_config)ANAX_CONFIG_INIT;
    if (!PyArg_ParseTuple(tuple, "ddzzp", &config->timeout, &config->start_timeout,
                          &config->algorithm, &config->interface, &is_deterministic))
        return 0;
    config->flags = is_deterministic ? ANAX_DETERMINISTIC : 0;
    config->wait_hook = wait_check_signals;
    return 1;
}

PyObject *comm_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *bytes;
    anax_id id;
    int rank, size;
    anax_config config;
    anax_comm *made = NULL;
    if (!PyArg_ParseTuple(args, "OiiO&", &bytes, &rank, &size, parse_config, &config) ||
        !id_parse(bytes, &id) || !wait_begin())
        return NULL;
    const anax_status status = anax_comm_create(&id, rank, size, &config, &made);
    wait_end();
    return adopt(status, made);
}

PyObject *comm_connect(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *root, *secret;
    int rank, size;
    anax_config config;
    anax_comm *made = NULL;
    if (!PyArg_ParseTuple(args, "ssiiO&", &root, &secret, &rank, &size, parse_config, &config) ||
        !wait_begin())
        return NULL;
    const anax_status status = anax_comm_connect(root, secret, rank, size, &config, &made);
    wait_end();
    return adopt(status, made);
}

PyObject *comm_from_env(PyObject *Py_UNUSED(module), PyObject *args)
{
    anax_config config;
    anax_comm *made = NULL;
    if (!PyArg_ParseTuple(args, "O&", parse_config, &config) || !wait_begin())
        return NULL;
    const anax_status status = anax_comm_from_env(&config, &made);
    wait_end();
    return adopt(status, made);
}

static PyObject *split(struct comm *comm, PyObject *args)
{
    int color, key;
    anax_comm *made = NULL;
    if (!PyArg_ParseTuple(args, "ii", &color, &key) || !comm_enter(comm, COLLECTIVE))
        return NULL;
    const anax_status status = anax_comm_split(comm->handle, color, key, NULL, &made);
    comm_leave(comm, COLLECTIVE);
    return adopt(status, made);
}

static PyObject *subset(struct comm *comm, PyObject *tuple)
{
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0)
        return NULL;
    int *ranks = PyMem_Calloc((size_t)count + 1, sizeof *ranks);
    if (!ranks)
        return PyErr_NoMemory();
    bool is_good = true;
    for (Py_ssize_t i = 0; is_good && i < count; i++)
        is_good = PyArg_Parse(PyTuple_GetItem(tuple, i), "i", &ranks[i]);
    PyObject *result = NULL;
    if (is_good && comm_enter(comm, COLLECTIVE)) {
        anax_comm *made = NULL;
        const anax_status status = anax_comm_subset(comm->handle, ranks, (int)count, NULL, &made);
        comm_leave(comm, COLLECTIVE);
        result = adopt(status, made);
    }
    PyMem_Free(ranks);
    return result;
}

static PyObject *list_of(const int *numbers, int count)
{
    PyObject *list = PyList_New(count);
    for (int i = 0; list && i < count; i++) {
        PyObject *number = PyLong_FromLong(numbers[i]);
        if (!number || PyList_SetItem(list, i, number) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *shrink(struct comm *comm, PyObject *args)
{
    anax_shrink_options options = ANAX_SHRINK_OPTIONS_INIT;
    if (!PyArg_ParseTuple(args, "ddi", &options.timeout, &options.silence, &options.min_ranks))
        return NULL;
    int *old_ranks = PyMem_Calloc((size_t)comm->size, sizeof *old_ranks);
    if (!old_ranks)
        return PyErr_NoMemory();
    PyObject *shrunk = NULL, *result = NULL;
    if (comm_enter(comm, COLLECTIVE)) {
        anax_comm *made = NULL;
        const anax_status status = anax_comm_shrink(comm->handle, &options, &made, old_ranks);
        comm_leave(comm, COLLECTIVE);
        shrunk = adopt(status, made);
    }
    if (shrunk)
        result = Py_BuildValue("NN", shrunk, list_of(old_ranks, ((struct comm *)shrunk)->size));
    PyMem_Free(old_ranks);
    return result;
}

static PyObject *domains(struct comm *comm, PyObject *args)
{
    int layer, count;
    const int *domain_of_rank;
    if (!PyArg_ParseTuple(args, "i", &layer) || !comm_is_ready(comm, INDEPENDENT))
        return NULL;
    const anax_status status =
        anax_comm_domains(comm->handle, (anax_layer)layer, &domain_of_rank, &count);
    return status == ANAX_OK ? list_of(domain_of_rank, comm->size) : outcome(status);
}

static PyObject *abort_comm(struct comm *comm, PyObject *args)
{
    const char *reason;
    if (!PyArg_ParseTuple(args, "z", &reason))
        return NULL;
    return outcome(comm->handle ? anax_comm_abort(comm->handle, reason) : ANAX_OK);
}

static PyObject *check(struct comm *comm, PyObject *Py_UNUSED(args))
{
    return comm_is_ready(comm, INDEPENDENT) ? outcome(anax_comm_status(comm->handle)) : NULL;
}

static PyObject *close_comm(struct comm *comm, PyObject *Py_UNUSED(args))
{
    if (comm->waiters)
        return raise_error(ANAX_ERR_STATE, "a call still waits on this communicator; abort it, "
                                           "and let that call return before you close it");
    anax_comm *handle = comm->handle;
    comm->handle = NULL;
    if (!wait_begin()) {
        comm->handle = handle;
        return NULL;
    }
    const anax_status status = anax_comm_destroy(handle);
    wait_end();
    return outcome(status);
}

static PyObject *place(struct comm *comm, PyObject *Py_UNUSED(args))
{
    return Py_BuildValue("ii", comm->rank, comm->size);
}

/* Streams hold the communicators of their work, so there is nothing to wait for. */
static void destroy(struct comm *comm)
{
    anax_comm_destroy(comm->handle);
    free_object(comm);
}

static PyMethodDef methods[] = {
    {"place", AS_METHOD(place), METH_NOARGS, NULL},
    {"domains", AS_METHOD(domains), METH_VARARGS, NULL},
    {"split", AS_METHOD(split), METH_VARARGS, NULL},
    {"subset", AS_METHOD(subset), METH_O, NULL},
    {"shrink", AS_METHOD(shrink), METH_VARARGS, NULL},
    {"abort", AS_METHOD(abort_comm), METH_VARARGS, NULL},
    {"check", AS_METHOD(check), METH_NOARGS, NULL},
    {"close", AS_METHOD(close_comm), METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {{Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}};

PyType_Spec comm_spec = {"anax._native.Comm", sizeof(struct comm), 0,
                         Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
