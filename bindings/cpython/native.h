// taichi_go._native: the parts of the bindings that must not call Go, because they are too hot for it or must
// keep working in a forked child.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdbool.h>
#include <stdint.h>

// Each file adds its functions and types to the module, and returns -1 on failure.
int add_cells(PyObject *module);
int add_host(PyObject *module);
int add_signals(PyObject *module);

// Every shortcut remembers the epoch in which it was made, and is void in any other. It starts at 1.
extern uint64_t route_epoch;

// A scalar type as NumPy spells it: kind is 'b', 'i', 'u' or 'f'.
typedef struct {
    char kind;
    uint8_t size;
} ScalarType;

// Reads the type of a buffer's items. It fails for any format but a native bool, integer or float.
bool buffer_scalar_type(const Py_buffer *buffer, ScalarType *type);

// Reads an exact int that fits 64 bits, signed, and never raises.
static inline bool read_int(PyObject *object, int64_t *value) {
    if (!PyLong_CheckExact(object)) return false;
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow;
}
