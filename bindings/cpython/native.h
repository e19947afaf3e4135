// taichi_go._native: the parts of the bindings that must not call Go, because they are too hot for it or must
// keep working in a forked child.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdbool.h>
#include <stdint.h>

#if PY_VERSION_HEX < 0x030D0000
#define Py_IsFinalizing _Py_IsFinalizing
#endif

// Each file adds its functions and types to the module, and returns -1 on failure.
int add_callback(PyObject *module);
int add_cells(PyObject *module);
int add_dispatcher(PyObject *module);
int add_executable(PyObject *module);
int add_host(PyObject *module);
int add_numbers(PyObject *module);
int add_pages(PyObject *module);
int add_route(PyObject *module);
int add_sparse(PyObject *module);
int add_go_runtime(PyObject *module);
int add_visits(PyObject *module);

// These need no GIL. A thread may ask for it in the middle of a launch only during a visit, which may be refused.
bool is_main_thread(void);
bool begin_visit(void);
void end_visit(void);

// Every shortcut remembers the epoch in which it was made, and is void in any other. It starts at 1.
extern uint64_t route_epoch;

// These read a number of Python's or NumPy's, an integer only if it fits 64 bits signed. They never raise.
bool read_any_int(PyObject *object, int64_t *value);
bool read_any_float(PyObject *object, double *value);

static inline bool int_fits(int64_t value, int bits, bool is_signed) {
    return is_signed ? value >> (bits - 1) == value >> 63 : value >= 0 && value >> (bits - 1) <= 1;
}
