#include "native.h"

#include <stdarg.h>

PyTypeObject *comm_type, *stream_type;

static PyObject *error_classes; /* a dict, by status */

void free_object(void *object)
{
    PyObject *type = (PyObject *)Py_TYPE((PyObject *)object);
    PyObject_Free(object);
    Py_DECREF(type);
}

PyObject *raise_error(anax_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    PyObject *key = message ? PyLong_FromLong(status) : NULL;
    if (key) {
        PyObject *known = PyDict_GetItem(error_classes, key);
        PyErr_SetObject(known ? known : PyExc_RuntimeError, message);
    }
    Py_XDECREF(key);
    Py_XDECREF(message);
    return NULL;
}

PyObject *outcome(anax_status status)
{
    if (PyErr_Occurred())
        return NULL;
    if (status == ANAX_OK)
        return Py_NewRef(Py_None);
    /* Ctrl-C reaches every rank, so a peer's exit may end a wait before this rank's handler has
     * run. The text is copied first, since a handler may call the library. */
    PyObject *message = PyUnicode_FromFormat("%s", anax_last_error());
    if (message && PyErr_CheckSignals() == 0)
        raise_error(status, "%U", message);
    Py_XDECREF(message);
    return NULL;
}

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    return PyUnicode_FromString(anax_version());
}

static PyObject *create_id(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *interface;
    anax_id id;
    if (!PyArg_ParseTuple(args, "z", &interface))
        return NULL;
    const anax_status status = anax_id_create_on(interface, &id);
    if (status != ANAX_OK)
        return outcome(status);
    return PyBytes_FromStringAndSize((const char *)id.bytes, sizeof id.bytes);
}

static PyObject *cancel_id(PyObject *Py_UNUSED(module), PyObject *bytes)
{
    anax_id id;
    return id_parse(bytes, &id) ? outcome(anax_id_cancel(&id)) : NULL;
}

static PyMethodDef functions[] = {
    {"version", version, METH_NOARGS, NULL},
    {"create_id", create_id, METH_VARARGS, NULL},
    {"cancel_id", cancel_id, METH_O, NULL},
    {"create", comm_create, METH_VARARGS, NULL},
    {"connect", comm_connect, METH_VARARGS, NULL},
    {"from_env", comm_from_env, METH_VARARGS, NULL},
    {0},
};

static bool find_error_classes(void)
{
    PyObject *errors = PyImport_ImportModule("anax._errors");
    error_classes = errors ? PyObject_GetAttrString(errors, "BY_STATUS") : NULL;
    Py_XDECREF(errors);
    return error_classes != NULL;
}

/* The type lives as long as the process. */
static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

static bool add_types(PyObject *module)
{
    comm_type = add_type(module, &comm_spec);
    stream_type = comm_type ? add_type(module, &stream_spec) : NULL;
    return stream_type && calls_add() && add_type(module, &event_spec) &&
           add_type(module, &buffer_spec) && add_type(module, &memory_spec);
}

/* NOLINTNEXTLINE(readability-identifier-naming): CPython looks for this name. */
PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "anax._native", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && !(find_error_classes() && add_types(module)))
        Py_CLEAR(module);
    return module;
}
