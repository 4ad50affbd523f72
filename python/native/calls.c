/* Collectives and messages. Each method takes the arguments of its C function, in their order. To
 * queue the call, two more follow: the stream, and an object that keeps the buffers alive. */
#include "native.h"

enum { MOST_ARGUMENTS = 8 };

struct argument {
    void *address;
    size_t count;
    int number;
    void *array; /* owned; `count` is then its length */
};

struct call {
    /* A letter per argument: address, count, int, vector of a count per rank, messages. */
    const char *letters;
    Py_ssize_t length;
    enum call_kind kind;
    anax_status (*run)(anax_comm *comm, const struct argument *a, anax_stream *stream);
};

static bool parse_address(PyObject *object, void **address)
{
    *address = PyLong_AsVoidPtr(object);
    return *address || !PyErr_Occurred();
}

static bool parse_count(PyObject *object, size_t *count)
{
    *count = PyLong_AsSize_t(object);
    return *count != SIZE_MAX || !PyErr_Occurred();
}

static bool parse_int(PyObject *object, int *number)
{
    const long value = PyLong_AsLong(object);
    *number = (int)value;
    if (*number != value) {
        raise_error(ANAX_ERR_ARGUMENT, "%ld is too large for a rank or a tag", value);
        return false;
    }
    return value != -1 || !PyErr_Occurred();
}

static bool allocate_for_list(PyObject *list, size_t item_size, struct argument *argument)
{
    const Py_ssize_t length = PyList_Size(list);
    if (length < 0)
        return false;
    argument->count = (size_t)length;
    argument->array = PyMem_Calloc(argument->count + 1, item_size);
    if (!argument->array)
        PyErr_NoMemory();
    return argument->array != NULL;
}

static bool parse_vector(PyObject *list, int ranks, struct argument *argument)
{
    if (list == Py_None)
        return true;
    if (!allocate_for_list(list, sizeof(size_t), argument))
        return false;
    if (argument->count != (size_t)ranks) {
        raise_error(ANAX_ERR_ARGUMENT, "there are %zu counts for %d ranks", argument->count, ranks);
        return false;
    }
    size_t *counts = argument->array;
    for (int i = 0; i < ranks; i++)
        if (!parse_count(PyList_GetItem(list, i), &counts[i]))
            return false;
    return true;
}

static bool parse_messages(PyObject *list, struct argument *argument)
{
    if (!allocate_for_list(list, sizeof(anax_message), argument))
        return false;
    for (size_t i = 0; i < argument->count; i++) {
        anax_message *message = (anax_message *)argument->array + i;
        PyObject *tuple = PyList_GetItem(list, (Py_ssize_t)i), *address, *count;
        int direction, type;
        if (!tuple ||
            !PyArg_ParseTuple(tuple, "iOOiii", &direction, &address, &count, &type, &message->peer,
                              &message->tag) ||
            !parse_address(address, &message->buffer) || !parse_count(count, &message->count))
            return false;
        message->direction = (anax_direction)direction;
        message->type = (anax_dtype)type;
    }
    return true;
}

static bool parse(char letter, PyObject *object, int ranks, struct argument *argument)
{
    switch (letter) {
    case 'a':
        return parse_address(object, &argument->address);
    case 'c':
        return parse_count(object, &argument->count);
    case 'i':
        return parse_int(object, &argument->number);
    case 'v':
        return parse_vector(object, ranks, argument);
    default:
        return parse_messages(object, argument);
    }
}

static PyObject *run_now(const struct call *call, struct comm *comm, const struct argument *parsed)
{
    if (!comm_enter(comm, call->kind))
        return NULL;
    const anax_status status = call->run(comm->handle, parsed, NULL);
    comm_leave(comm, call->kind);
    return outcome(status);
}

/* Queueing waits for nobody, so it keeps the interpreter's lock. */
static PyObject *queue(const struct call *call, struct comm *comm, const struct argument *parsed,
                       PyObject *stream, PyObject *keep)
{
    anax_stream *handle;
    if (!stream_parse(stream, &handle) || !comm_is_ready(comm, call->kind) ||
        !stream_hold(stream, keep) || !stream_hold(stream, &comm->base))
        return NULL;
    return outcome(call->run(comm->handle, parsed, handle));
}

static PyObject *invoke(const struct call *call, struct comm *comm, PyObject *const *args,
                        Py_ssize_t given)
{
    const Py_ssize_t length = call->length;
    if (given != length && given != length + 2)
        return PyErr_Format(PyExc_TypeError, "expected %zd or %zd arguments", length, length + 2);

    struct argument parsed[MOST_ARGUMENTS] = {0};
    bool is_good = true;
    for (Py_ssize_t i = 0; is_good && i < length; i++)
        is_good = parse(call->letters[i], args[i], comm->size, &parsed[i]);
    PyObject *result = NULL;
    if (is_good && (given == length || args[length] == Py_None))
        result = run_now(call, comm, parsed);
    else if (is_good)
        result = queue(call, comm, parsed, args[length], args[length + 1]);
    for (Py_ssize_t i = 0; i < length; i++)
        if (parsed[i].array)
            PyMem_Free(parsed[i].array);
    return result;
}

#define ADDRESS(i) a[i].address
#define COUNT(i) a[i].count
#define INT(i) a[i].number
#define ARRAY(i) a[i].array

/* clang-format off */
#define EACH_CALL(X)                                                                               \
    X(barrier, COLLECTIVE, "", comm)                                                               \
    X(allreduce, COLLECTIVE, "aacii", comm, ADDRESS(0), ADDRESS(1), COUNT(2), INT(3), INT(4))      \
    X(reduce, COLLECTIVE, "aaciii", comm, ADDRESS(0), ADDRESS(1), COUNT(2), INT(3), INT(4), INT(5))\
    X(broadcast, COLLECTIVE, "acii", comm, ADDRESS(0), COUNT(1), INT(2), INT(3))                   \
    X(allgather, COLLECTIVE, "aaci", comm, ADDRESS(0), ADDRESS(1), COUNT(2), INT(3))               \
    X(allgatherv, COLLECTIVE, "aavvi", comm, ADDRESS(0), ADDRESS(1), ARRAY(2), ARRAY(3), INT(4))   \
    X(reduce_scatter, COLLECTIVE, "aacii", comm, ADDRESS(0), ADDRESS(1), COUNT(2), INT(3), INT(4)) \
    X(reduce_scatterv, COLLECTIVE, "aavvii", comm, ADDRESS(0), ADDRESS(1), ARRAY(2), ARRAY(3),     \
      INT(4), INT(5))                                                                              \
    X(gather, COLLECTIVE, "aacii", comm, ADDRESS(0), ADDRESS(1), COUNT(2), INT(3), INT(4))         \
    X(gatherv, COLLECTIVE, "acavvii", comm, ADDRESS(0), COUNT(1), ADDRESS(2), ARRAY(3), ARRAY(4),  \
      INT(5), INT(6))                                                                              \
    X(scatter, COLLECTIVE, "aacii", comm, ADDRESS(0), ADDRESS(1), COUNT(2), INT(3), INT(4))        \
    X(scatterv, COLLECTIVE, "avvacii", comm, ADDRESS(0), ARRAY(1), ARRAY(2), ADDRESS(3), COUNT(4), \
      INT(5), INT(6))                                                                              \
    X(alltoall, COLLECTIVE, "aaci", comm, ADDRESS(0), ADDRESS(1), COUNT(2), INT(3))                \
    X(alltoallv, COLLECTIVE, "avvavvi", comm, ADDRESS(0), ARRAY(1), ARRAY(2), ADDRESS(3),          \
      ARRAY(4), ARRAY(5), INT(6))                                                                  \
    X(send_tagged, INDEPENDENT, "aciii", comm, ADDRESS(0), COUNT(1), INT(2), INT(3), INT(4))       \
    X(recv_tagged, INDEPENDENT, "aciii", comm, ADDRESS(0), COUNT(1), INT(2), INT(3), INT(4))       \
    X(send_recv_batch, INDEPENDENT, "m", comm, ARRAY(0), COUNT(0))
/* clang-format on */

#define DEFINE(name, kind, letters, ...)                                                           \
    static anax_status run_##name(anax_comm *comm, const struct argument *a, anax_stream *stream)  \
    {                                                                                              \
        (void)a;                                                                                   \
        return anax_##name(__VA_ARGS__, stream);                                                   \
    }                                                                                              \
    static PyObject *method_##name(struct comm *comm, PyObject *const *args, Py_ssize_t given)     \
    {                                                                                              \
        static const struct call call = {letters, sizeof(letters) - 1, kind, run_##name};          \
        return invoke(&call, comm, args, given);                                                   \
    }
EACH_CALL(DEFINE)

#define LIST(name, ...) {#name, AS_METHOD(method_##name), METH_FASTCALL, NULL},
static PyMethodDef methods[] = {EACH_CALL(LIST)};

bool calls_add(void)
{
    bool is_good = true;
    for (size_t i = 0; is_good && i < sizeof methods / sizeof *methods; i++) {
        PyObject *method = PyDescr_NewMethod(comm_type, &methods[i]);
        is_good = method &&
                  PyObject_SetAttrString((PyObject *)comm_type, methods[i].ml_name, method) == 0;
        Py_XDECREF(method);
    }
    return is_good;
}
