// Patterns, which taichi_go._launch.patterns writes and explains.
#pragma once

#include "arrays.h"
#include "conditions.h"

typedef enum { NOTHING, SAME, EQUAL, BITS, ITEMS, PARTS, NUMBER, NUMPY, TENSOR } PatternKind;

// The objects that it names are kept alive by the tuple that it was read from.
typedef struct Pattern {
    PatternKind kind;
    PyObject *class;  // which the value must have exactly, or NULL
    PyObject *getter; // by which the enclosing PARTS reaches the value
    PyObject *value;  // of EQUAL, or the dtype of NUMPY
    uint64_t word;    // of SAME and BITS
    Py_ssize_t count;
    struct Pattern *inner;

    const NumberCondition *number;
    const ArrayCondition *array;
    DLPackReader read_tensor;
    DLPackType tensor_type;
    PyObject *storage_of, *offset_of, *size_of, *count_changes;
} Pattern;

// Numbers and arrays take the conditions in order. These are the counts of those taken so far.
typedef struct {
    const Conditions *conditions;
    Py_ssize_t numbers, arrays;
} Reading;

// One attempt to fit arguments.
typedef struct {
    uint64_t *slots;
    int array_count, change_count;
    Span spans[MAX_ARRAYS];
    PyObject *memory[MAX_ARRAYS]; // a reference to what keeps each array's bytes alive
    struct {
        PyObject *tensor; // a reference to one that the launch will change
        PyObject *count;  // the function to tell
    } changes[MAX_ARRAYS];
} Filling;

// The pattern starts zeroed, and must be freed even if reading fails.
bool read_pattern(Pattern *pattern, PyObject *description, Reading *reading);
void free_pattern(Pattern *pattern);

// It may run Python code, but never raises.
bool fits(const Pattern *pattern, PyObject *value, Filling *filling);
