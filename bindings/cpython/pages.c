// Pages: zero bytes straight from the system, which cost memory only where they are touched.
#include "native.h"

#include "system.h"

typedef struct {
    PyObject_HEAD
    char *start;
    Py_ssize_t bytes;
} Pages;

static PyObject *new_pages(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    Py_ssize_t bytes, committed;
    if (!PyArg_ParseTuple(arguments, "nn", &bytes, &committed)) return NULL;
    if (committed < 1 || committed > bytes) return PyErr_Format(PyExc_ValueError, "cannot commit %zd bytes of %zd", committed, bytes);
    Pages *self = (Pages *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->bytes = bytes;
    self->start = ti_memory_reserve((size_t)bytes);
    if (self->start && ti_memory_commit(self->start, (size_t)committed)) return (PyObject *)self;
    Py_DECREF(self);
    return PyErr_NoMemory();
}

static void free_pages(Pages *self) {
    if (self->start) ti_memory_release(self->start, (size_t)self->bytes);
    Py_TYPE(self)->tp_free(self);
}

static int get_buffer(Pages *self, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, (PyObject *)self, self->start, self->bytes, 0, flags);
}

static PyObject *expect_use_throughout(Pages *self, PyObject *flag) {
    ti_memory_expect(self->start, (size_t)self->bytes, flag == Py_True ? TI_USED_THROUGHOUT : TI_USED_SPARSELY);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"expect_use_throughout", (PyCFunction)expect_use_throughout, METH_O, "Asks for large pages, or for small ones."},
    {NULL},
};

static PyBufferProcs buffer = {.bf_getbuffer = (getbufferproc)get_buffer};

static PyTypeObject pages_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "taichi_go._native.Pages",
    .tp_doc = "Pages(nbytes, committed): only the first so many bytes may be touched, until the runtime commits more.",
    .tp_basicsize = sizeof(Pages),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = new_pages,
    .tp_dealloc = (destructor)free_pages,
    .tp_as_buffer = &buffer,
    .tp_methods = methods,
};

int add_pages(PyObject *module) {
    PyObject *machine_bytes = PyLong_FromLongLong(ti_machine_bytes());
    int status = PyModule_AddObjectRef(module, "MACHINE_BYTES", machine_bytes);
    Py_XDECREF(machine_bytes);
    return status < 0 ? -1 : PyModule_AddType(module, &pages_type);
}
