// The module's entry point.
#include "native.h"

static int (*const parts[])(PyObject *) = {
    add_callback, add_cells, add_dispatcher, add_executable, add_host, add_numbers, add_pages, add_route, add_sparse, add_go_runtime, add_visits,
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "taichi_go._native", .m_size = -1};

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < sizeof parts / sizeof *parts; i++)
        if (parts[i](module) < 0) Py_CLEAR(module);
    return module;
}
