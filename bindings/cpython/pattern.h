// Patterns, which taichi_go._launch.patterns writes and explains.
#pragma once

#include "native.h"

typedef enum { NOTHING, SAME, EQUAL, BITS, ITEMS, PARTS } PatternKind;

// The objects that it names are kept alive by the tuple that it was read from.
typedef struct Pattern {
    PatternKind kind;
    PyObject *class;  // which the value must have exactly, or NULL
    PyObject *getter; // by which the enclosing PARTS reaches the value
    union {
        uint64_t word;   // SAME, BITS
        PyObject *value; // EQUAL
    };
    Py_ssize_t count;
    struct Pattern *inner;
} Pattern;

// The pattern starts zeroed, and must be freed even if reading fails.
bool read_pattern(Pattern *pattern, PyObject *description);
void free_pattern(Pattern *pattern);

// It may run Python code, but never raises.
bool fits(const Pattern *pattern, PyObject *value);
