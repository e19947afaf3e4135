// The conditions of a route, as data from Go: core/launch/route.go says what each field means, and why.
#pragma once

#include "native.h"

enum { MAX_ARRAYS = 32, MAX_ARRAY_AXES = 16 };

typedef struct {
    long long least, most;
} Range;

typedef struct {
    unsigned long long start, end;
} Span;

typedef struct {
    int slot, float_bits;
    Range integers;
} NumberCondition;

typedef struct {
    int array, meets;
    Span span;
} Neighbour;

typedef struct {
    int slot, rank, twin, writable, changed, empty, packed;
    long long item_bytes;
    Range bytes;
    Py_ssize_t axis_count, stride_count, neighbour_count;
    Range extents[MAX_ARRAY_AXES];
    long long strides[MAX_ARRAY_AXES];
    Neighbour *neighbours;
} ArrayCondition;

typedef struct {
    const char *slots;
    Py_ssize_t slot_bytes, number_count, array_count;
    NumberCondition *numbers;
    ArrayCondition *arrays;
} Conditions;

// What is known of an array, whichever library it is from.
typedef struct {
    uint64_t address;
    bool writable;
    int axis_count;
    const int64_t *shape, *strides;
    int64_t stride_unit; // in bytes
} ArrayFacts;

// The conditions start zeroed, and must be freed even if reading fails. They borrow from the launch.Route.
bool read_conditions(Conditions *conditions, PyObject *route);
void free_conditions(Conditions *conditions);

// Each fills its slots, if the argument meets the condition. `spans` has those of the earlier arrays, and gets this one's.
bool admit_number(const NumberCondition *condition, PyObject *number, uint64_t *slots);
bool admit_array(const ArrayCondition *condition, const ArrayFacts *array, uint64_t *slots, Span *spans, int position);
