// The module's entry point, and what its files share.
#include "native.h"

uint64_t route_epoch = 1;

bool buffer_scalar_type(const Py_buffer *buffer, ScalarType *type) {
    const char *format = buffer->format;
    if (!format || !format[0] || format[1]) return false;
    type->size = buffer->itemsize;
    switch (format[0]) {
    case '?': type->kind = 'b'; return true;
    case 'b': case 'h': case 'i': case 'l': case 'q': type->kind = 'i'; return true;
    case 'B': case 'H': case 'I': case 'L': case 'Q': type->kind = 'u'; return true;
    case 'e': case 'f': case 'd': type->kind = 'f'; return true;
    default: return false;
    }
}

static PyObject *forget_routes(PyObject *module, PyObject *unused) {
    route_epoch++;
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"forget_routes", forget_routes, METH_NOARGS, "Sends the next launch and the next element access through Python."},
    {NULL},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "taichi_go._native", .m_size = -1, .m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && (add_cells(module) < 0 || add_host(module) < 0 || add_signals(module) < 0)) Py_CLEAR(module);
    return module;
}
