/* Buffer(object, writable): the memory of an object, by the buffer protocol or by DLPack. */
#include "native.h"

#include "dlpack.h"

#include <string.h>
#include <structmember.h>

/* The same numbers are in _buffers.py. */
enum kind { NUMBER, BOOLEAN, COMPLEX, OPAQUE };

struct buffer {
    PyObject base;
    Py_buffer view;
    PyObject *capsule; /* left unconsumed, so that its destructor gives the tensor back */
    unsigned long long address;
    Py_ssize_t bytes;
    Py_ssize_t count; /* of the library's elements */
    Py_ssize_t width; /* elements in one of the object's items */
    int type, kind;
};

/* -1 if the library has no such type. */
static int element_type(int code, Py_ssize_t bytes)
{
    static const struct {
        int code;
        anax_dtype type;
    } types[] = {{DLPACK_INT, ANAX_I8},      {DLPACK_INT, ANAX_I16},   {DLPACK_INT, ANAX_I32},
                 {DLPACK_INT, ANAX_I64},     {DLPACK_UINT, ANAX_U8},   {DLPACK_UINT, ANAX_U16},
                 {DLPACK_UINT, ANAX_U32},    {DLPACK_UINT, ANAX_U64},  {DLPACK_FLOAT, ANAX_F16},
                 {DLPACK_BFLOAT, ANAX_BF16}, {DLPACK_FLOAT, ANAX_F32}, {DLPACK_FLOAT, ANAX_F64}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (types[i].code == code && anax_dtype_size(types[i].type) == (size_t)bytes)
            return (int)types[i].type;
    return -1;
}

/* Items of any other type are moved as bytes. */
static void describe(struct buffer *buffer, int code, Py_ssize_t item_bytes)
{
    const bool is_complex = code == DLPACK_COMPLEX;
    buffer->kind = is_complex ? COMPLEX : NUMBER;
    buffer->width = is_complex ? 2 : 1;
    buffer->type = element_type(is_complex ? DLPACK_FLOAT : code, item_bytes / buffer->width);
    if (buffer->type < 0) {
        buffer->kind = code == DLPACK_BOOL && item_bytes == 1 ? BOOLEAN : OPAQUE;
        buffer->width = item_bytes;
        buffer->type = ANAX_U8;
    }
    buffer->count = buffer->bytes / (Py_ssize_t)anax_dtype_size((anax_dtype)buffer->type);
}

/* Formats are those of the struct module. */
static int code_of_format(const char *format)
{
    if (*format == '@' || *format == '=' || *format == (PY_LITTLE_ENDIAN ? '<' : '>'))
        format++;
    if (!strcmp(format, "Zf") || !strcmp(format, "Zd") || !strcmp(format, "F") ||
        !strcmp(format, "D"))
        return DLPACK_COMPLEX;
    if (strlen(format) != 1)
        return DLPACK_OPAQUE;
    if (strchr("bhilqn", *format))
        return DLPACK_INT;
    if (strchr("BHILQN", *format))
        return DLPACK_UINT;
    if (strchr("efd", *format))
        return DLPACK_FLOAT;
    return *format == '?' ? DLPACK_BOOL : DLPACK_OPAQUE;
}

static bool holds_objects(const char *format)
{
    bool is_in_name = false; /* of a field, which stands between colons */
    for (; *format; format++) {
        is_in_name ^= *format == ':';
        if (*format == 'O' && !is_in_name)
            return true;
    }
    return false;
}

static bool refuse(const char *why)
{
    raise_error(ANAX_ERR_ARGUMENT, "%s", why);
    return false;
}

static bool check_layout(bool is_contiguous, bool is_read_only, bool will_write)
{
    if (!is_contiguous)
        return refuse("the array is not contiguous in C order; pass a contiguous copy");
    return !(is_read_only && will_write) || refuse("the array is read-only, but would be written");
}

static bool refuse_objects(void)
{
    return refuse("the array holds Python objects, which mean nothing to another process");
}

/* After a request with a format has failed. NumPy has none for some types, such as datetime64, but
 * tells whether they hold pointers. For any other object the first exception stands. */
static bool get_view_without_format(PyObject *object, Py_buffer *view)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *dtype = PyObject_GetAttrString(object, "dtype");
    PyObject *has_objects = dtype ? PyObject_GetAttrString(dtype, "hasobject") : NULL;
    const bool is_known = has_objects != NULL, is_plain = has_objects == Py_False;
    Py_XDECREF(has_objects);
    Py_XDECREF(dtype);
    PyErr_Restore(type, value, traceback);
    if (!is_known)
        return false;
    PyErr_Clear();
    return is_plain ? PyObject_GetBuffer(object, view, PyBUF_STRIDED_RO) == 0 : refuse_objects();
}

static bool open_view(struct buffer *buffer, PyObject *object, bool will_write)
{
    Py_buffer *view = &buffer->view;
    const char *format = "";
    if (PyObject_GetBuffer(object, view, PyBUF_FULL_RO) == 0)
        format = view->format ? view->format : "B";
    else if (!get_view_without_format(object, view))
        return false;
    if (holds_objects(format))
        return refuse_objects();
    buffer->address = (uintptr_t)view->buf;
    buffer->bytes = view->len;
    describe(buffer, code_of_format(format), view->itemsize);
    return check_layout(PyBuffer_IsContiguous(view, 'C'), view->readonly, will_write);
}

/* Producers from before version 1 take no keywords. */
static PyObject *export_capsule(PyObject *method)
{
    PyObject *none = PyTuple_New(0);
    PyObject *keywords = Py_BuildValue("{s(ii)sO}", "max_version", 1, 0, "copy", Py_False);
    PyObject *capsule = none && keywords ? PyObject_Call(method, none, keywords) : NULL;
    if (!capsule && PyErr_ExceptionMatches(PyExc_TypeError)) {
        PyErr_Clear();
        capsule = PyObject_CallNoArgs(method);
    }
    Py_XDECREF(none);
    Py_XDECREF(keywords);
    return capsule;
}

static bool open_tensor(struct buffer *buffer, const struct dlpack_tensor *tensor, uint64_t flags,
                        bool will_write)
{
    if (tensor->device_type != DLPACK_CPU && tensor->device_type != DLPACK_CUDA_HOST &&
        tensor->device_type != DLPACK_ROCM_HOST)
        return refuse("the array is not in the CPU's memory");
    if (tensor->bits % 8)
        return refuse("the array's items are not whole bytes");
    int64_t items = 1;
    bool is_contiguous = true;
    for (int i = tensor->dimensions - 1; i >= 0; i--) {
        if (tensor->strides && tensor->shape[i] > 1 && tensor->strides[i] != items)
            is_contiguous = false;
        items *= tensor->shape[i];
    }
    const Py_ssize_t item_bytes = (Py_ssize_t)(tensor->bits / 8) * tensor->lanes;
    buffer->address = (uintptr_t)tensor->data + tensor->byte_offset;
    buffer->bytes = items * item_bytes;
    describe(buffer, tensor->lanes == 1 ? tensor->code : DLPACK_OPAQUE, item_bytes);
    return check_layout(is_contiguous || !items, flags & (DLPACK_READ_ONLY | DLPACK_COPIED),
                        will_write);
}

static bool open_capsule(struct buffer *buffer, PyObject *object, bool will_write)
{
    PyObject *method = PyObject_GetAttrString(object, "__dlpack__");
    if (!method) {
        PyErr_Clear();
        PyErr_Format(PyExc_TypeError, "%R has neither the buffer protocol nor __dlpack__",
                     Py_TYPE(object));
        return false;
    }
    buffer->capsule = export_capsule(method);
    Py_DECREF(method);
    if (!buffer->capsule)
        return false;
    if (PyCapsule_IsValid(buffer->capsule, "dltensor"))
        return open_tensor(buffer, PyCapsule_GetPointer(buffer->capsule, "dltensor"), 0,
                           will_write);
    const struct dlpack_versioned *versioned =
        PyCapsule_GetPointer(buffer->capsule, "dltensor_versioned");
    if (!versioned)
        return false;
    if (versioned->major != 1)
        return refuse("the array uses a later version of DLPack than 1");
    return open_tensor(buffer, &versioned->tensor, versioned->flags, will_write);
}

static PyObject *buffer_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *object;
    int will_write;
    if (!PyArg_ParseTuple(args, "Op", &object, &will_write))
        return NULL;
    struct buffer *buffer = (struct buffer *)PyType_GenericAlloc(type, 0);
    if (!buffer)
        return NULL;
    if (PyObject_CheckBuffer(object) ? open_view(buffer, object, will_write)
                                     : open_capsule(buffer, object, will_write))
        return &buffer->base;
    Py_DECREF(&buffer->base);
    return NULL;
}

/* The exporter's destructor must not find an exception pending. */
static void buffer_destroy(struct buffer *buffer)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyBuffer_Release(&buffer->view);
    Py_XDECREF(buffer->capsule);
    PyErr_Restore(type, value, traceback);
    free_object(buffer);
}

static PyMemberDef members[] = {
    {"address", T_ULONGLONG, offsetof(struct buffer, address), READONLY, NULL},
    {"bytes", T_PYSSIZET, offsetof(struct buffer, bytes), READONLY, NULL},
    {"count", T_PYSSIZET, offsetof(struct buffer, count), READONLY, NULL},
    {"width", T_PYSSIZET, offsetof(struct buffer, width), READONLY, NULL},
    {"type", T_INT, offsetof(struct buffer, type), READONLY, NULL},
    {"kind", T_INT, offsetof(struct buffer, kind), READONLY, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, buffer_new}, {Py_tp_dealloc, buffer_destroy}, {Py_tp_members, members}, {0}};

PyType_Spec buffer_spec = {"anax._native.Buffer", sizeof(struct buffer), 0, Py_TPFLAGS_DEFAULT,
                           slots};
