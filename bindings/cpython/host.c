// The function through which the Go transformer puts its questions to Python. The Go side is bindings/hostcall.

#include "native.h"

typedef struct {
    const char *bytes;
    size_t size;
} message;

// The state is a list with these items.
enum { HANDLER, REPLY, EXCEPTION };

// Whatever the handler raises, KeyboardInterrupt included, is kept for Python to raise again once Go has returned.
static message exchange(void *state, message request) {
    PyGILState_STATE gil = PyGILState_Ensure();
    message reply = {NULL, 0};
    PyObject *bytes = PyBytes_FromStringAndSize(request.bytes, (Py_ssize_t)request.size);
    PyObject *answer = bytes ? PyObject_CallOneArg(PyList_GetItem(state, HANDLER), bytes) : NULL;
    Py_XDECREF(bytes);
    if (answer && (reply.bytes = PyBytes_AsString(answer))) {
        reply.size = (size_t)PyBytes_GET_SIZE(answer);
        PyList_SetItem(state, REPLY, answer);
    } else {
        Py_XDECREF(answer);
        PyObject *type, *exception, *traceback;
        PyErr_Fetch(&type, &exception, &traceback);
        PyErr_NormalizeException(&type, &exception, &traceback);
        if (traceback) PyException_SetTraceback(exception, traceback);
        Py_XDECREF(type);
        Py_XDECREF(traceback);
        PyList_SetItem(state, EXCEPTION, exception);
    }
    PyGILState_Release(gil);
    return reply;
}

// For a thread that Python does not know, and could not be told of once the interpreter is gone.
static message run_errand(void *state, message request) { return Py_IsFinalizing() ? (message){NULL, 0} : exchange(state, request); }

static int add_address(PyObject *module, const char *name, void *function) {
    PyObject *address = PyLong_FromVoidPtr(function);
    int status = PyModule_AddObjectRef(module, name, address);
    Py_XDECREF(address);
    return status;
}

int add_host(PyObject *module) {
    return add_address(module, "HOST_EXCHANGE", exchange) < 0 ? -1 : add_address(module, "HOST_ERRAND", run_errand);
}
