/* Memory(bytes): shareable memory, offered by the buffer protocol. */
#include "native.h"

struct memory {
    PyObject base;
    void *address;
    Py_ssize_t bytes;
};

static PyObject *memory_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    Py_ssize_t bytes;
    void *address;
    if (!PyArg_ParseTuple(args, "n", &bytes))
        return NULL;
    if (bytes < 0)
        return raise_error(ANAX_ERR_ARGUMENT, "cannot allocate %zd bytes", bytes);
    /* Consumers of a buffer expect an address even if it is empty. */
    const anax_status status = anax_mem_alloc(bytes ? (size_t)bytes : 1, &address);
    if (status != ANAX_OK)
        return outcome(status);
    struct memory *memory = (struct memory *)PyType_GenericAlloc(type, 0);
    if (!memory) {
        anax_mem_free(address);
        return NULL;
    }
    memory->address = address;
    memory->bytes = bytes;
    return &memory->base;
}

static void memory_destroy(struct memory *memory)
{
    anax_mem_free(memory->address);
    free_object(memory);
}

static int memory_view(struct memory *memory, Py_buffer *view, int flags)
{
    return PyBuffer_FillInfo(view, &memory->base, memory->address, memory->bytes, 0, flags);
}

static PyType_Slot slots[] = {
    {Py_tp_new, memory_new}, {Py_tp_dealloc, memory_destroy}, {Py_bf_getbuffer, memory_view}, {0}};

PyType_Spec memory_spec = {"anax._native.Memory", sizeof(struct memory), 0, Py_TPFLAGS_DEFAULT,
                           slots};
