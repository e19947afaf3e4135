// What taichi_go._extension needs to keep a Go runtime in the process: room for it, and its share of the faults.
#include "native.h"

#include "guest/guest.h"
#include "runtime.h"
#include "system.h"

static PyObject *note_go_handler(PyObject *module, PyObject *unused) {
    ti_guest_note_handler();
    Py_RETURN_NONE;
}

static PyObject *borrow_faults(PyObject *module, PyObject *unused) {
    ti_guest_borrow_faults();
    Py_RETURN_NONE;
}

static PyObject *return_faults(PyObject *module, PyObject *unused) {
    ti_guest_return_faults();
    Py_RETURN_NONE;
}

static PyObject *create_memory_file(PyObject *module, PyObject *unused) {
    int descriptor = ti_memory_file();
    return descriptor < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyLong_FromLong(descriptor);
}

static PyObject *room(PyObject *module, PyObject *unused) {
    TiRoom left = ti_room();
    return Py_BuildValue("LL", (long long)left.addresses, (long long)left.writable);
}

static PyObject *economise_addresses(PyObject *module, PyObject *unused) {
    ti_economise_addresses();
    Py_RETURN_NONE;
}

static PyObject *set_memory_limit(PyObject *module, PyObject *bytes) {
    long long limit = PyLong_AsLongLong(bytes);
    if (PyErr_Occurred()) return NULL;
    ti_set_memory_limit(limit);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"room", room, METH_NOARGS, "Returns the bytes that the limits of the process leave it to reserve, and to write."},
    {"economise_addresses", economise_addresses, METH_NOARGS, "Has new threads share the C allocator's arenas."},
    {"set_memory_limit", set_memory_limit, METH_O, "Tells the runtime how much memory the process can have."},
    {"create_memory_file", create_memory_file, METH_NOARGS, "Returns the descriptor of a new file in memory."},
    {"note_go_handler", note_go_handler, METH_NOARGS, "Records the SIGSEGV handler of a Go runtime just loaded."},
    {"borrow_faults", borrow_faults, METH_NOARGS, "Makes sure that faults in Go code reach Go."},
    {"return_faults", return_faults, METH_NOARGS, "Undoes borrow_faults."},
    {NULL},
};

int add_go_runtime(PyObject *module) {
    if (PyModule_AddIntConstant(module, "THREAD_STACK_BYTES", (long)ti_guest_stack_bytes()) < 0) return -1;
    return PyModule_AddFunctions(module, functions);
}
